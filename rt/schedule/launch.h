// One launch of a kernel, shared by the files of the scheduler. Iterations are numbered in raster order.
#ifndef VPI_RT_SCHEDULE_LAUNCH_H
#define VPI_RT_SCHEDULE_LAUNCH_H

#include "rt/schedule/code.h"
#include "rt/schedule/placement.h"
#include "rt/schedule/reach.h"

// Records of deferred work, in order. Zeroed is empty.
typedef struct {
    Scalar *records;
    size_t count, capacity;
    bool failed;
} EventLog;

typedef struct Fuser Fuser;

typedef struct {
    const Engine *engine;
    const Kernel *kernel;
    KernelCode *code;
    Scheduler *scheduler;
    Placer *placer;
    Fuser *fuser;
    Caller *caller;
    Scalar *slots;   // each side puts in its own addresses of the buffers
    Scalar *buffers; // by slot, since the variables may have changed by the time that a queued launch runs
    int64_t width, total;
    int64_t asked; // the script's percentage for the GPU, or -1
    size_t scratch_bytes;
    bool in_order, splitting;
    bool postpones;    // its deferred work waits until the evaluator needs what that changes
    Buffer *stand_in;  // for a buffer that was never made: its sizes are 0, so it is at most read at 0
    Scalar *results;   // of all that has been merged so far
    const Instr *exit; // the scope outside that an iteration has left, which ends the launch
} Launch;

// The part of a launch that CPU threads run, from `position` to the end.
typedef struct {
    int64_t position;
    bool shared; // the GPU runs the iterations before it at the same time, so all effects wait for
                 // cpu_conclude
    Scalar *results;
    EventLog log;
    int64_t rows_apart; // if not 0, items of this many rows scatter to other cells than the next but one
    Block *copies;      // of scatter buffers, by worker and use
    int workers;
} CpuPart;

// The records of a GPU's deferred work, after their count. The first few follow the kernel to the host.
typedef struct {
    Block device, head;
    int64_t room;
} GpuEvents;

// The part that the GPU runs.
typedef struct {
    int64_t from, to;
    GpuKernel code;
    Grid grid;
    unsigned blocks, threads;
    GpuEvents events;
    Block scratch, results, merged, far_slots;
    Block *saved; // by use, for a kernel with events: what to go back to if they overflow
    int64_t merged_count;
    bool keeps; // its results stay on the device
    bool timed; // so it runs alone, and the host waits for it
    double start;
    DeviceEvent *timers[2]; // round the kernel, when its own time is wanted
} GpuPart;

static inline bool is_shared_buffer(const Use *use) {
    return use->var->type == TYPE_BUFFER && use->slot >= 0 && use->role != ROLE_PRIVATE;
}

static inline Gpu *launch_gpu(const Launch *launch) {
    return launch->caller->accessor->gpu;
}

static inline int64_t launch_value(const Launch *launch, const Instr *value) {
    return launch->caller->values[value->id].i;
}

// Values that the planner made only for the launch are not in the evaluator's table when they are constants.
static inline int64_t launch_derived(const Launch *launch, const Instr *value) {
    return value->op == OP_CONST ? value->imm.i : launch_value(launch, value);
}

// reach.c
Buffer *launch_buffer(const Launch *launch, const Use *use);
Reach launch_reach(const Launch *launch, const Use *use);
// A split launch brings each side only the rows that it needs, where those lie together.
Reach launch_split_reach(const Launch *launch, const Use *use);
// Whether the launch stores every cell of the buffer, and reads none.
bool launch_covers(const Launch *launch, const Use *use);
// The rows of a buffer that the iterations before `position` can touch, and those that the rest can.
int64_t launch_rows_before(const Launch *launch, const Use *use, int64_t position);
int64_t launch_rows_from(const Launch *launch, const Use *use, int64_t position);

// launch.c
// For a launch that was queued. The GPU may still take over.
bool launch_run_on_cpu(Launch *launch);

// results.c
// What a part of the launch starts from.
void results_start(const Launch *launch, Scalar *results);
// `later` comes after `into` in raster order.
void results_merge(const Kernel *kernel, Scalar *into, const Scalar *later);
// Whether the results of the whole launch on the GPU are final as they are, and only KEEPs want them.
bool results_can_stay(const Launch *launch);
// Does those KEEPs, from merged results on the device.
bool results_keep(const Launch *launch, const Block *merged);
// Threads tell each other the least that an arg-min has found, in `bounds`, which has a place for each
// result. One that starts from there can give up on more candidates, and the merged result is the same.
void bounds_start(const Kernel *kernel, _Atomic int64_t *bounds);
void bounds_take(const Kernel *kernel, const _Atomic int64_t *bounds, Scalar *results);
// Returns whether it lowered any.
bool bounds_give(const Kernel *kernel, _Atomic int64_t *bounds, const Scalar *results);

// events.c
Scalar *log_append(EventLog *log, size_t size);
bool event_replay(Caller *caller, const Kernel *kernel, const Scalar *record);
// Empties the log.
bool log_replay(const Launch *launch, EventLog *log);

// cpu_part.c: cpu_run may stop early, at the start of a row, when the GPU should take the rest.
// Seconds of one thread for one iteration: as measured, or else a guess.
double cpu_pace(const KernelCode *code, bool optimised);
void cpu_note_pace(KernelCode *code, bool optimised, double pace);
// Counts time in libtcc's code, enough of which starts the system compiler.
void cpu_ran_slowly(KernelCode *code, JitCode *jit, double seconds);
bool cpu_prepare(const Launch *launch, const CpuPart *part);
bool cpu_run(Launch *launch, CpuPart *part);
// Frees the part; with `keep`, its effects take place first.
bool cpu_conclude(Launch *launch, CpuPart *part, bool keep);

// seeding.c: lowers the bounds for the rest of the part, where it can.
void seed_bounds(const Launch *launch, const CpuPart *part, JitEntry entry, const Scalar *slots,
                 _Atomic int64_t *bounds);

// gpu_part.c: nothing is changed until gpu_begin.
bool gpu_prepare(const Launch *launch, GpuPart *part);
bool gpu_begin(const Launch *launch, GpuPart *part);
// Frees the part; with `keep`, its effects take place first. It waits only if the host needs what they are.
bool gpu_conclude(Launch *launch, GpuPart *part, bool keep);
// Times the whole launch with this code, on copies of what it writes; infinity if there is no room for those.
// It must have no events or far slots.
bool gpu_time(const Launch *launch, GpuKernel code, double *seconds);

// tuning.c: for a launch that the GPU is about to run whole. May replace the code by better.
bool tuning_improve(const Launch *launch, GpuKernel *code);

// gpu_events.c
// Whether the launch, if the GPU runs all of it, may leave its deferred work for later.
bool events_can_wait(const Launch *launch);
bool events_prepare(const Launch *launch, GpuEvents *events);
// Before and after the kernel.
bool events_start(const Launch *launch, const GpuEvents *events);
bool events_fetch(const Launch *launch, const GpuEvents *events);
// These two are for a finished queue. The count may be more than there was room for.
int64_t events_count(const GpuEvents *events);
bool events_replay(Caller *caller, const Kernel *kernel, const GpuEvents *events);
// Takes the events' memory.
bool events_postpone(const Launch *launch, GpuEvents *events);
// Does the postponed work if the kernel uses what that does. Without `ordered`, the kernel's own deferred
// work does not count.
bool events_make_way(Caller *caller, const Kernel *kernel, bool ordered);
void events_free(Accessor *accessor, GpuEvents *events);

#endif
