// The cost model that ranks a kernel's schedules.
#ifndef VPI_LANG_LOOP_GPU_COST_H
#define VPI_LANG_LOOP_GPU_COST_H

#include "lang/loop/gpu/schedule.h"

// Sweeps the schedule's nests, and measures them.
void cost_measure(GpuSchedule *schedule);

#endif
