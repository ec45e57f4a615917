// One launch of a kernel. Iterations are numbered in raster order.
#ifndef VPI_RT_SCHEDULE_LAUNCH_H
#define VPI_RT_SCHEDULE_LAUNCH_H

#include "rt/schedule/code.h"
#include "rt/schedule/dispatcher.h"
#include "rt/schedule/reach.h"
#include "rt/schedule/scheduler.h"
#include "rt/schedule/unpacking.h"

typedef struct Fuser Fuser;

typedef struct {
    const Engine *engine;
    const Kernel *kernel;
    KernelCode *code;
    Dispatcher *dispatcher;
    Placer *placer;
    Fuser *fuser;
    Caller *caller;
    Scalar *slots;   // each side puts in its own addresses of the buffers
    Scalar *buffers; // by slot, since the variables may have changed by the time that a queued launch runs
    int64_t width, total;
    int64_t asked; // the script's percentage for the GPU, or -1
    size_t scratch_bytes;
    bool in_order, splitting;
    bool postpones;       // its deferred work waits until the evaluator needs what that changes
    Buffer *stand_in;     // for a buffer that was never made: its sizes are 0, so it is at most read at 0
    Scalar *results;      // of all that has been merged so far
    const Instr *exit;    // the scope outside that an iteration has left, which ends the launch
    Unpacking *unpacking; // that its code for the GPU loads from, or NULL
    GpuPacking *packing;  // that such code may do, or NULL
} Launch;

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

void launch_free(Launch *launch);
Buffer *launch_buffer(const Launch *launch, const Use *use);
Reach launch_reach(const Launch *launch, const Use *use);
// A split launch brings each side only the rows that it needs, where those lie together.
Reach launch_split_reach(const Launch *launch, const Use *use);
// Whether the launch stores every cell of the buffer, and reads none.
bool launch_covers(const Launch *launch, const Use *use);
// The rows of a buffer that the iterations before `position` can touch, and those that the rest can.
int64_t launch_rows_before(const Launch *launch, const Use *use, int64_t position);
int64_t launch_rows_from(const Launch *launch, const Use *use, int64_t position);

#endif
