// Runs a program's kernels on CPU threads, on a GPU, or on both. Several threads may launch at once.
#ifndef VPI_RT_SCHEDULE_SCHEDULER_H
#define VPI_RT_SCHEDULE_SCHEDULER_H

#include "lang/ir/kernel.h"
#include "lang/prelude/yuv_pixel.h"
#include "rt/device/buffer.h"
#include "rt/schedule/engine.h"

typedef struct Pipeline Pipeline;
typedef struct Postponed Postponed;
typedef struct HeldLaunch HeldLaunch;

// The evaluator's state, as a launch sees it.
typedef struct Caller {
    const Engine *engine; // the scheduler's, but for `stop`, which is each run's own
    Scalar *values, *vars;
    Accessor *accessor;
    // Does one piece of deferred work, whose arguments are in `values`; false after a failure.
    bool (*replay)(struct Caller *caller, const Instr *defer);
    const Instr *exit;    // set to the scope that the kernel left for, if it did
    Pipeline *pipeline;   // launches that are waiting to be fused, or NULL
    Postponed *postponed; // deferred work of launches on the GPU that is still to do, or NULL
    HeldLaunch *held;     // a last stage on the GPU that waits for scheduler_pack or a flush, or NULL
    bool may_hold;        // its frame goes straight to a sink that can call that
    bool replaying;
    const Instr *kept; // a block whose last launch left its results on the GPU, and so did its KEEPs
} Caller;

// Moves an image between its planes and host memory in another layout.
typedef struct RowConversion RowConversion;
struct RowConversion {
    // Does `count` rows from `top`, the first of which is at these addresses. Strides are in cells. Threads
    // call it at once, and may fill a row more than once.
    void (*run)(const RowConversion *conversion, char *const planes[4], const int64_t strides[4], int64_t top,
                int64_t count);
    int planes;
    bool fills; // the planes, rather than the other memory
    int group;  // 2 or 4 if it reads that many rows at a time, which then divides the height
    // If it only copies one plane of bytes out: where to, so that a kernel may store there instead.
    char *target;
    int64_t target_stride;
};

// Where a held launch may store YUV in place of a frame's planes. It has no alpha or fields, an even width,
// and whole pairs of the rows that share chroma.
typedef struct {
    Buffer *planes[3];
    YuvTask task;
    const char *target, *origin; // the allocations that the task's samples are in; the second may be NULL
    bool done;                   // the planes then have no cells, and the work is queued
} GpuPacking;

typedef enum {
    LAUNCH_DONE,
    LAUNCH_DECLINED, // nothing was run, and the evaluator must do it
    LAUNCH_FAILED,   // the cause is in the accessor, unless it was deferred work or an interruption
} LaunchStatus;

typedef struct Scheduler Scheduler;

// NULL when memory runs out.
Scheduler *scheduler_create(const Engine *engine, const Program *program);
void scheduler_destroy(Scheduler *scheduler);
// The launch may only be queued. The caller then flushes before it reads a buffer that is awaited, writes a
// shared one, or lets any leave its variables; after a failure it discards.
LaunchStatus scheduler_launch(Scheduler *scheduler, const Kernel *kernel, Caller *caller);
// Compiles a kernel that has no code yet for such a launch, on the CPU. Only the buffers' shapes are read.
void scheduler_anticipate(Scheduler *scheduler, const Kernel *kernel, Caller *caller);
// True once for each instruction, among all the runs and threads that share the scheduler.
bool scheduler_is_first_at(Scheduler *scheduler, const Instr *instr);
// Is queued like a launch, so that the planes need never be whole. Those that it fills must be new.
bool scheduler_convert(Scheduler *scheduler, const RowConversion *conversion, Buffer *const planes[4],
                       Caller *caller);
bool scheduler_awaits(const Caller *caller, const Buffer *buffer);
bool scheduler_flush(Caller *caller);
// A flush in which a held launch does the packing, if it can and that pays.
bool scheduler_pack(Caller *caller, GpuPacking *packing);
void scheduler_discard(Caller *caller);
// Deferred work may be postponed. The caller catches up before it touches a variable that such work uses.
bool scheduler_postpones(const Caller *caller, const Var *var);
bool scheduler_catch_up(Caller *caller);
// Does all that is queued or postponed, or without `keep` drops what it can, and waits for the GPU. The
// caller must, before any buffer of its own can reach another thread.
bool scheduler_finish(Caller *caller, bool keep);
// One more frame, or one more repeat, is complete. Automatic placement steers by the rate of these.
void scheduler_tick(Scheduler *scheduler);
// Whether kernels may run on the GPU now or later.
bool scheduler_may_use_gpu(const Scheduler *scheduler);
// How many frames should be in flight now, where `usual` are enough for one device.
int scheduler_workers(Scheduler *scheduler, int usual);
// Waits for a device that has room for a frame, and sets the accessor for it until the frame has been
// computed.
void scheduler_acquire_device(Scheduler *scheduler, int usual, Accessor *accessor);
void scheduler_release_device(Scheduler *scheduler, const Accessor *accessor);
// Says which GPUs have failed, each once.
void scheduler_note_gpu_failure(Scheduler *scheduler);
// What was chosen, for --stats.
void scheduler_report(Scheduler *scheduler, Text *out);

#endif
