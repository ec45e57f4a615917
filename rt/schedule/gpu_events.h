// Deferred work that a GPU has recorded.
#ifndef VPI_RT_SCHEDULE_GPU_EVENTS_H
#define VPI_RT_SCHEDULE_GPU_EVENTS_H

#include "rt/schedule/launch.h"

// The records of a GPU's deferred work, after their count. The first few follow the kernel to the host.
typedef struct {
    Allocation device, head;
    int64_t room;
} GpuEvents;

// Whether the postponed work uses the variable, which may be NULL.
bool gpu_events_use(const Caller *caller, const Var *var);
// Ends the postponed work: does it, or without `keep` drops it. Waits for the GPU.
bool gpu_events_end_postponed(Caller *caller, bool keep);
// Whether the launch, if the GPU runs all of it, may leave its deferred work for later.
bool gpu_events_can_wait(const Launch *launch);
bool gpu_events_prepare(const Launch *launch, GpuEvents *events);
// Before and after the kernel.
bool gpu_events_start(const Launch *launch, const GpuEvents *events);
bool gpu_events_fetch(const Launch *launch, const GpuEvents *events);
// These two are for a finished queue. The count may be more than there was room for.
int64_t gpu_events_count(const GpuEvents *events);
bool gpu_events_replay(Caller *caller, const Kernel *kernel, const GpuEvents *events);
// Takes the events' memory.
bool gpu_events_postpone(const Launch *launch, GpuEvents *events);
// Does the postponed work if the kernel uses what that does. Without `ordered`, the kernel's own deferred
// work does not count.
bool gpu_events_make_way(Caller *caller, const Kernel *kernel, bool ordered);
void gpu_events_free(Accessor *accessor, GpuEvents *events);

#endif
