// Fuses a frame's conversions from and to YUV into the launches that a GPU runs whole.
#ifndef VPI_RT_SCHEDULE_GPU_YUV_H
#define VPI_RT_SCHEDULE_GPU_YUV_H

#include "rt/schedule/launch.h"

// The code for such a launch. It sets the launch's `unpacking` if that code uses one.
GpuKernel gpu_yuv_code(Launch *launch, CodeNeed need);

// Whether it is a frame's last stage, whose planes might be packed instead of stored.
bool gpu_yuv_may_hold(const Launch *launch);
// Keeps the launch back until the caller says where its pixels go. It takes the launch's memory if it
// succeeds.
bool gpu_yuv_hold(Launch *launch, CodeNeed need);
// Lets the held launch, if there is one, do this packing when it is released.
void gpu_yuv_offer(Caller *caller, GpuPacking *packing);
// Runs the held launch as it is, or without `keep` drops it. There need not be one.
bool gpu_yuv_release(Caller *caller, bool keep);
// Whether the held launch has yet to write the buffer.
bool gpu_yuv_awaits(const Caller *caller, const Buffer *buffer);

#endif
