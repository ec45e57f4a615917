// The part of a launch that the GPU runs.
#ifndef VPI_RT_SCHEDULE_GPU_PART_H
#define VPI_RT_SCHEDULE_GPU_PART_H

#include "rt/schedule/gpu_events.h"

typedef struct {
    int64_t from, to;
    GpuKernel code;
    Grid grid;
    unsigned blocks, threads;
    GpuEvents events;
    Allocation scratch, results, merged, far_slots;
    Allocation *saved; // by use, for a kernel with events: what to go back to if they overflow
    int64_t merged_count;
    bool keeps; // its results stay on the device
    bool timed; // so it runs alone, and the host waits for it
    double start;
    DeviceEvent *timers[2]; // round the kernel, when its own time is wanted
} GpuPart;

// Nothing is changed until gpu_part_begin.
bool gpu_part_prepare(const Launch *launch, GpuPart *part);
bool gpu_part_begin(const Launch *launch, GpuPart *part);
// Frees the part; with `keep`, its effects take place first. It waits only if the host needs what they are.
bool gpu_part_conclude(Launch *launch, GpuPart *part, bool keep);
// Times the whole launch with this code, on copies of what it writes; infinity if there is no room for those.
// It must have no events or far slots.
bool gpu_part_time(const Launch *launch, GpuKernel code, double *seconds);

#endif
