#include "lang/loop/scalar/schedule.h"

#include "lang/loop/differences.h"
#include "lang/loop/intervals.h"
#include "lang/loop/scalar/histograms.h"

RowRun schedule_one_by_one(const Kernel *kernel, const SizeClass *classes, const Nest *nest) {
    intervals_find(kernel, classes, SPECULATE_NOTHING);
    if (nest->top) return RUN_SHORT;
    return has_sliding_windows(kernel)      ? RUN_SLIDING
           : histograms_take_copies(kernel) ? RUN_COUNTING
                                            : RUN_PLAIN;
}
