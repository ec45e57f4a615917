#include "rt/job/join.h"

#include "rt/job/overwrite.h"
#include "rt/media/join/join.h"

JobStatus join_run(const JobOptions *options, const JobConsole *console) {
    const char *const *files = options->files;
    FileUses uses = {
        .outputs = files, .output_count = 1, .inputs = files + 1, .input_count = options->file_count - 1};
    JoinOptions join = {.output = files[0],
                        .input = files[1],
                        .parts = files + 2,
                        .part_count = options->file_count - 2,
                        .format = options->encoder.format,
                        .first_frame = options->first_frame,
                        .end_frame = options->end_frame,
                        .threads = options->threads,
                        .stop = options->stop,
                        .notes = console_notes(console),
                        .progress = console->progress,
                        .context = console->context};
    Error error;
    if (overwrite_check(&uses, &error) && join_parts(&join, &error)) return JOB_DONE;
    if (*options->stop) return JOB_INTERRUPTED;
    console_note(console, error.message);
    return JOB_FAULT;
}
