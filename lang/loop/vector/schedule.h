// From a kernel to its loop IR.
#ifndef VPI_LANG_LOOP_VECTOR_SCHEDULE_H
#define VPI_LANG_LOOP_VECTOR_SCHEDULE_H

#include "lang/loop/loop.h"

// The cheapest nest for a chunk of the kernel. Its `top` is NULL when iterations are best run one by one, and
// its `obstacle` then says why. The kernel's intervals must be found again afterwards.
Nest *schedule_kernel(Arena *arena, const Kernel *kernel, const SizeClass *classes, LoopTarget target);
// How many iterations a trip does, with vectors of this size.
static inline int nest_lanes(const Nest *nest, int vector_bytes) {
    return nest->top ? nest->unroll * vector_bytes / nest->narrowest : 1;
}

#endif
