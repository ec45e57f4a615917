#include "lang/compile.h"
#include "repl/repl.h"
#include "rt/job/batch.h"
#include "rt/job/join.h"
#include "rt/path.h"
#include "src/cli/options.h"
#include "src/cli/signals.h"
#include "src/cli/streams.h"
#include "src/frei0r/make.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

// A closed standard stream's number would go to the next file opened, and prints would land in that file.
// Each stand-in is opened the wrong way round, so that using it fails as it should.
static void hold_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static bool starts_with_interpreter(const char *path) {
    struct stat status;
    char start[2];
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file) return false;
    bool found =
        fread(start, 1, sizeof start, file) == sizeof start && memcmp(start, "#!", sizeof start) == 0;
    fclose(file);
    return found;
}

static bool is_script(const char *path) {
    const char *extension = path_extension(path);
    if (strcmp(path, "-") == 0 || path_is_folder(path)) return false;
    return !*extension || strcasecmp(extension, "vp") == 0 || script_is_xfrp(path) ||
           starts_with_interpreter(path);
}

static bool wants_repl(const Command *command) {
    const JobOptions *job = &command->job;
    return command->interactive || (!job->pixel_body && (!job->script || !is_script(job->script)));
}

// The first option that asks for one run of a script, or NULL.
static const char *single_run_option(const JobOptions *job) {
    return job->action == JOB_CHECK     ? "--check"
           : job->action == JOB_EXPLAIN ? "--explain"
           : job->action != JOB_RUN     ? "--emit"
           : job->shard_count           ? "--shard"
           : job->from.text             ? "--from"
           : job->to.text               ? "--to"
           : job->repeat                ? "--repeat"
           : job->stats                 ? "--stats"
           : job->trace                 ? "--trace"
                                        : NULL;
}

static bool check_repl(const Command *command, Error *error) {
    const JobOptions *job = &command->job;
    const char *misfit = command->watch                                   ? "--watch"
                         : command->preview                               ? "--preview"
                         : job->capture                                   ? "--capture"
                         : job->pixel_body                                ? "-e"
                         : job->setting_count                             ? "--set"
                         : job->first_frame || job->end_frame < INT64_MAX ? "--frames"
                                                                          : single_run_option(job);
    if (misfit && command->interactive) return error_set(error, "%s does not go with -i", misfit);
    if (misfit) return error_set(error, "%s needs a script (.vp) before the other files, or -e", misfit);
    for (int k = 0; k < command->operand_count && !command->interactive; k++) {
        const char *file = command->operands[k];
        // A missing file after the first was meant as an output.
        bool missing = k > 0 && !path_exists(file) && !strpbrk(file, "%*?[");
        if (missing || strcmp(file, "-") == 0 || strcasecmp(path_extension(file), "vp") == 0)
            return error_set(error, "'%s' is not a script (.vp): give a script first, or -e", job->script);
    }
    return true;
}

static bool check_mode(const Command *command, Error *error) {
    const JobOptions *job = &command->job;
    if (command->join || command->plugin) return true;
    if (wants_repl(command)) return check_repl(command, error);
    if (command->preview && single_run_option(job))
        return error_set(error, "%s does not go with --preview", single_run_option(job));
    for (int k = 0; command->watch && !command->preview && k < job->file_count; k++)
        if (strcmp(job->files[k], "-") == 0)
            return error_set(error, "--watch runs many times, so it cannot use '-'");
    return !command->watch || job->script || error_set(error, "--watch needs a script file to watch");
}

static JobStatus show_about(const Command *command) {
    if (command->help)
        options_print_help(stdout);
    else
        printf("vpi %s\n", vplang_version());
    if (fflush(stdout) == 0 && !ferror(stdout)) return JOB_DONE;
    fprintf(stderr, "vpi: cannot write to standard output: %s\n", strerror(errno));
    return JOB_FAULT;
}

static JobStatus run_repl(const Command *command, const JobConsole *console) {
    StartFile *files = calloc((size_t)command->operand_count + 1, sizeof *files);
    if (!files) return console->report(console->context, "vpi: out of memory\n"), JOB_FAULT;
    for (int k = 0; k < command->operand_count; k++) {
        const char *path = command->operands[k];
        files[k] = (StartFile){path, is_script(path)};
    }
    JobStatus status = repl_run(&command->job, console, options_set, files, command->operand_count);
    free(files);
    return status;
}

static JobStatus run(const Command *command) {
    StandardStreams streams;
    JobConsole console = streams_open(&streams);
    JobStatus status = command->join         ? join_run(&command->job, &console)
                       : command->plugin     ? frei0r_make(&command->job, &console)
                       : wants_repl(command) ? run_repl(command, &console)
                       : command->preview    ? preview_run(&command->job, &console, command->watch)
                       : command->watch      ? watch_run(&command->job, &console)
                                             : batch_run(&command->job, &console);
    streams_close(&streams);
    return status;
}

int main(int argc, char **argv) {
    hold_standard_streams();
    const atomic_int *stop = signals_install();
    Command command;
    Error error;
    JobStatus status = JOB_USAGE;
    bool parsed = options_parse(&command, argc, (const char *const *)argv, &error);
    command.job.stop = stop;
    if (parsed && (command.help || command.version))
        status = show_about(&command);
    else if (parsed && check_mode(&command, &error))
        status = run(&command);
    else
        fprintf(stderr, "vpi: %s\nTry 'vpi --help'.\n", error.message);
    options_free(&command);
    return (int)status;
}
