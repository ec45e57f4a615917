// A first bound for sums that stop early.
#ifndef VPI_RT_SCHEDULE_SEEDING_H
#define VPI_RT_SCHEDULE_SEEDING_H

#include "rt/schedule/cpu_part.h"

// Lowers the bounds for the rest of the part, where it can.
void seed_bounds(const Launch *launch, const CpuPart *part, JitEntry entry, const Scalar *slots,
                 _Atomic int64_t *bounds);

#endif
