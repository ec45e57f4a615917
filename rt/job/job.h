// One run of a script over files: what the command line asks for.
#ifndef VPI_RT_JOB_JOB_H
#define VPI_RT_JOB_JOB_H

#include "rt/api/host.h"
#include "rt/job/console.h"
#include "rt/job/instant.h"
#include "rt/media/write/writer.h"

typedef enum {
    JOB_RUN,
    JOB_CHECK,
    JOB_EXPLAIN,
    JOB_EMIT_C,
    JOB_EMIT_CUDA,
    JOB_EMIT_IR,
    JOB_EMIT_LOOPS,
    JOB_EMIT_PASSES,
    JOB_PREVIEW
} JobAction;
// The values are the command's exit statuses.
typedef enum { JOB_DONE = 0, JOB_FAULT = 1, JOB_USAGE = 2, JOB_INTERRUPTED = 130 } JobStatus;

typedef struct {
    JobAction action;
    const char *script;     // a path, or NULL with `pixel_body`
    const Script *parsed;   // in place of either, a script that has been parsed already
    const char *pixel_body; // -e
    const char *planes;     // letters of those that it runs on; NULL for pixels
    const char *const *files;
    int file_count;
    const char *const *settings; // NAME=VALUE
    int setting_count;
    const char *capture; // the kind of device that the first input is, or NULL
    XfrpOptions xfrp;
    JitMode jit;
    PlaceMode place;
    int split;   // the GPU's percentage of every parallel block, or -1
    int threads; // 0 for all cores
    GpuList gpus;
    DecodeSide decode;
    int64_t first_frame, end_frame; // 0 and INT64_MAX for all
    Instant from, to;               // in place of those
    int cache_mebibytes;            // 0 for the default
    int shard, shard_count;         // part `shard`, from 1, of those frames; 0 for the whole
    int repeat;                     // 0 for one untimed run
    bool bounds, floats, stats;
    const char *trace; // a path, or NULL
    EncoderOptions encoder;
    const atomic_int *stop; // set by a signal handler to interrupt
} JobOptions;

// A preview is not run here, but shares the options.
JobStatus job_run(const JobOptions *options, const JobConsole *console);
// Gives a run the options' cache, and has it print and show its progress on the console, which is borrowed.
void job_configure_run(RunOptions *run, const JobOptions *options, const JobConsole *console);

#endif
