// Times a kernel's schedules for the GPU.
#ifndef VPI_RT_SCHEDULE_TUNING_H
#define VPI_RT_SCHEDULE_TUNING_H

#include "rt/schedule/launch.h"

// For a launch that the GPU is about to run whole. May replace the code by better.
bool tuning_improve(const Launch *launch, GpuKernel *code);

#endif
