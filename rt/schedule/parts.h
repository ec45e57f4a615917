// Runs a launch's iterations on the GPU, in slices, and on the CPU, and hands over between them.
#ifndef VPI_RT_SCHEDULE_PARTS_H
#define VPI_RT_SCHEDULE_PARTS_H

#include "rt/schedule/launch.h"

// A GPU gets at most this many iterations at once, which bounds its results and its 32-bit positions.
enum { MOST_IN_A_SLICE = 1 << 25 };

bool parts_suit_gpu(const Launch *launch);
// The iterations that stay together: a row, where there are rows.
int64_t parts_unit(const Launch *launch);
// How many the GPU is to get at once.
int64_t parts_slice(const Launch *launch);
// The GPU starts with the iterations before `gpu_end`. With none it may still take over from the CPU.
bool parts_run(Launch *launch, GpuKernel code, int64_t gpu_end, bool split);
// With `--device gpu` the failure is the job's; otherwise the CPU carries on, with one note.
bool parts_give_up_gpu(const Launch *launch);

#endif
