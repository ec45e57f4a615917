// Puts together what the parts of a launch found, in raster order.
#ifndef VPI_RT_SCHEDULE_RESULTS_H
#define VPI_RT_SCHEDULE_RESULTS_H

#include "rt/schedule/launch.h"

// What a part of the launch starts from.
void results_start(const Launch *launch, Scalar *results);
// `later` comes after `into` in raster order.
void results_merge(const Kernel *kernel, Scalar *into, const Scalar *later);
// Whether the results of the whole launch on the GPU are final as they are, and only KEEPs want them.
bool results_can_stay(const Launch *launch);
// Does those KEEPs, from merged results on the device.
bool results_keep(const Launch *launch, const Allocation *merged);
// Threads tell each other the least that an arg-min has found, in `bounds`, which has a place for each
// result. One that starts from there can give up on more candidates, and the merged result is the same.
void bounds_start(const Kernel *kernel, _Atomic int64_t *bounds);
void bounds_take(const Kernel *kernel, const _Atomic int64_t *bounds, Scalar *results);
// Returns whether it lowered any.
bool bounds_give(const Kernel *kernel, _Atomic int64_t *bounds, const Scalar *results);

#endif
