// Sums that may stop early. Both need the ranges of intervals_find.
#ifndef VPI_LANG_LOOP_SCALAR_BOUNDS_H
#define VPI_LANG_LOOP_SCALAR_BOUNDS_H

#include "lang/ir/kernel.h"

// The arg-min that alone depends on the variable, and cannot improve once the variable is past it; or NULL.
const Use *sum_bound(const Kernel *kernel, const Var *var);
// Whether the kernel has a sum of differences with such a bound.
bool sums_stop_early(const Kernel *kernel);

#endif
