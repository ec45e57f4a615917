#include "rt/job/batch.h"

#include "rt/job/files.h"
#include "rt/job/overwrite.h"
#include "rt/media/read/file_list.h"
#include "rt/media/write/formats.h"
#include "rt/path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const JobOptions *options;
    const JobConsole *console;
    Script script;
    FileList clips;
    int source; // the input that stands for the clips
    int input_count, output_count;
    FileList outputs; // clip by clip
    FileList made;    // folders
    Error error;
} Batch;

static bool find_clips(Batch *batch) {
    const JobOptions *options = batch->options;
    for (; batch->source < options->file_count; batch->source++) {
        if (file_list_clips(&batch->clips, options->files[batch->source])) return true;
        file_list_free(&batch->clips);
    }
    return false;
}

// Faults in the script and in the number of files are left for a plain job to report.
static bool is_batch(Batch *batch) {
    const JobOptions *options = batch->options;
    if (options->action != JOB_RUN || !find_clips(batch) ||
        files_read_script(&batch->script, options) != JOB_DONE)
        return false;
    batch->input_count = batch->script.program->inputs.count;
    batch->output_count = batch->script.program->outputs.count;
    return batch->source < batch->input_count &&
           options->file_count == batch->input_count + batch->output_count;
}

static bool check_options(Batch *batch) {
    const JobOptions *options = batch->options;
    const char *source = options->files[batch->source];
    if (options->trace) return error_set(&batch->error, "%s: --trace is for one clip at a time", source);
    for (int k = 0; k < options->file_count; k++) {
        const char *name = options->files[k];
        if (k < batch->input_count && strcmp(name, "-") == 0)
            return error_set(&batch->error, "%s: standard input cannot be read again for each clip", source);
        if (k >= batch->input_count && !path_names_folder(name))
            return error_set(&batch->error, "%s: each clip of %s needs a file, so give a folder such as out/",
                             name, source);
    }
    return true;
}

// The clip's own, where that suits the output and can be written.
static const char *ending_for(const Batch *batch, const char *clip, const Port *output) {
    const char *asked = batch->options->encoder.format;
    if (output->kind == PORT_ARRAY) return asked && strcmp(asked, "csv") == 0 ? "csv" : "npy";
    if (output->kind == PORT_TABLE) return asked && strcmp(asked, "jsonl") == 0 ? "jsonl" : "csv";
    if (asked) return asked;
    if (output->kind == PORT_IMAGE && batch->script.program->inputs.items[batch->source].kind == PORT_STREAM)
        return "png";
    Error ignored;
    return formats_find(clip, true, &ignored) ? path_extension(clip) : "mp4";
}

static bool name_outputs(Batch *batch) {
    for (int64_t n = 0; n < batch->clips.count; n++)
        for (int k = 0; k < batch->output_count; k++) {
            const char *clip = batch->clips.paths[n], *base = path_base(clip);
            const char *folder = batch->options->files[batch->input_count + k];
            Path path;
            if (!path_format(&path, "%s%s%.*s%s", folder, *path_base(folder) ? "/" : "",
                             (int)(path_extension(clip) - base), base,
                             ending_for(batch, clip, &batch->script.program->outputs.items[k])))
                return error_set(&batch->error, "%s: %s", clip, strerror(errno));
            if (!file_list_add(&batch->outputs, path.text, &batch->error)) return false;
        }
    return true;
}

// One clip's output must not replace another clip.
static bool check_overwrites(Batch *batch) {
    FileList inputs = {0};
    bool ok = true;
    for (int64_t n = 0; ok && n < batch->clips.count; n++)
        ok = file_list_add(&inputs, batch->clips.paths[n], &batch->error);
    for (int k = 0; ok && k < batch->input_count; k++)
        ok = k == batch->source || file_list_add(&inputs, batch->options->files[k], &batch->error);
    FileUses uses = {.inputs = (const char *const *)inputs.paths,
                     .input_count = (int)inputs.count,
                     .outputs = (const char *const *)batch->outputs.paths,
                     .output_count = (int)batch->outputs.count,
                     .script = batch->options->script,
                     .space = batch->script.space};
    ok = ok && overwrite_check(&uses, &batch->error);
    file_list_free(&inputs);
    return ok;
}

static bool make_folders(Batch *batch) {
    for (int k = batch->input_count; k < batch->options->file_count; k++) {
        const char *folder = batch->options->files[k];
        if (path_is_folder(folder)) continue;
        if (mkdir(folder, 0777) != 0)
            return error_set(&batch->error, "%s: cannot make the folder: %s", folder, strerror(errno));
        if (!file_list_add(&batch->made, folder, &batch->error)) return false;
    }
    return true;
}

static JobStatus run_clips(Batch *batch, const char **files) {
    JobOptions job = *batch->options;
    memcpy((void *)files, (const void *)job.files, (size_t)job.file_count * sizeof *files);
    job.files = files;
    Text failures = {0};
    long long done = 0, failed = 0, total = batch->clips.count;
    Notes notes = console_notes(batch->console);
    for (int64_t n = 0; n < total && !*job.stop; n++) {
        const char *clip = files[batch->source] = batch->clips.paths[n];
        for (int k = 0; k < batch->output_count; k++)
            files[batch->input_count + k] = batch->outputs.paths[n * batch->output_count + k];
        notes_say(&notes, "clip %lld of %lld: %s", (long long)n + 1, total, clip);
        JobStatus status = job_run(&job, batch->console);
        done += status == JOB_DONE;
        if (status != JOB_DONE && status != JOB_INTERRUPTED)
            text_format(&failures, "%s%s", failed++ ? ", " : "", clip);
    }
    Text summary = {0};
    text_format(&summary, "%lld of %lld clips done", done, total);
    if (failed) text_format(&summary, "; %lld failed: %s", failed, text_string(&failures));
    console_note(batch->console, text_string(&summary));
    text_free(&summary), text_free(&failures);
    return done + failed < total ? JOB_INTERRUPTED : failed ? JOB_FAULT : JOB_DONE;
}

static JobStatus perform(Batch *batch) {
    const char **files = (const char **)calloc((size_t)batch->options->file_count, sizeof *files);
    bool ready =
        files ? check_options(batch) && name_outputs(batch) && check_overwrites(batch) && make_folders(batch)
              : error_set(&batch->error, "out of memory");
    if (!ready) console_note(batch->console, batch->error.message);
    JobStatus status = ready && files ? run_clips(batch, files) : JOB_FAULT;
    // Only those that are still empty go.
    for (int64_t k = 0; k < batch->made.count; k++) rmdir(batch->made.paths[k]);
    free((void *)files);
    return status;
}

JobStatus batch_run(const JobOptions *options, const JobConsole *console) {
    Batch batch = {.options = options, .console = console};
    JobStatus status = is_batch(&batch) ? perform(&batch) : job_run(options, console);
    file_list_free(&batch.clips), file_list_free(&batch.outputs), file_list_free(&batch.made);
    script_free(&batch.script);
    return status;
}
