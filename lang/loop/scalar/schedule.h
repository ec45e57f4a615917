// How the code that runs iterations one by one goes along a row.
#ifndef VPI_LANG_LOOP_SCALAR_SCHEDULE_H
#define VPI_LANG_LOOP_SCALAR_SCHEDULE_H

#include "lang/loop/loop.h"

typedef enum {
    RUN_SHORT,    // beside vectors it runs few iterations, so one loop does, with every check
    RUN_PLAIN,    // the interior has a loop of its own
    RUN_SLIDING,  // which sums strips of windows
    RUN_COUNTING, // or counts in several copies of a histogram
} RowRun;
// Leaves the ranges that hold with no speculation, which that code goes by.
RowRun schedule_one_by_one(const Kernel *kernel, const SizeClass *classes, const Nest *nest);

#endif
