#include "lang/compile.h"
#include "rt/media/path.h"
#include "src/console.h"
#include "src/options.h"
#include "src/signals.h"

#include <errno.h>
#include <fcntl.h>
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
    if (strcmp(path, "-") == 0) return false;
    return !*extension || strcasecmp(extension, "vp") == 0 || script_is_module(path) ||
           starts_with_interpreter(path);
}

static bool check_supported(const Command *command, Error *error) {
    const char *script = command->job.script;
    if (command->interactive) return error_set(error, "-i asks for the REPL, which is not built yet");
    if (command->watch) return error_set(error, "--watch is not built yet");
    if (command->preview) return error_set(error, "--preview is not built yet");
    if (command->job.pixel_body) return true;
    if (!script) return error_set(error, "give a script or -e; the REPL is not built yet");
    return is_script(script) ||
           error_set(error,
                     "'%s' is not a script (.vp): give a script first, or -e; the REPL is not built yet",
                     script);
}

static JobStatus show_about(const Command *command) {
    if (command->help)
        options_print_help(stdout);
    else
        puts("vpi " VPI_VERSION);
    if (fflush(stdout) == 0 && !ferror(stdout)) return JOB_DONE;
    fprintf(stderr, "vpi: cannot write to standard output: %s\n", strerror(errno));
    return JOB_FAULT;
}

static JobStatus run(const JobOptions *options) {
    Console console;
    JobConsole callbacks = console_open(&console);
    JobStatus status = job_run(options, &callbacks);
    console_close(&console);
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
    else if (parsed && check_supported(&command, &error))
        status = run(&command.job);
    else
        fprintf(stderr, "vpi: %s\nTry 'vpi --help'.\n", error.message);
    options_free(&command);
    return (int)status;
}
