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

// How the code that runs iterations one by one goes along a row.
typedef enum {
    RUN_SHORT,    // beside vectors it runs few iterations, so one loop does, with every check
    RUN_PLAIN,    // the interior has a loop of its own
    RUN_SLIDING,  // which sums strips of windows
    RUN_COUNTING, // or counts in several copies of a histogram
} RowRun;
// Leaves the ranges that hold with no speculation, which that code goes by.
RowRun schedule_one_by_one(const Kernel *kernel, const SizeClass *classes, const Nest *nest);

#endif
