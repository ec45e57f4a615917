// A kernel's reductions: their start and end in each group, and the kernel that merges the groups.
#ifndef VPI_LANG_LOOP_GPU_RESULTS_H
#define VPI_LANG_LOOP_GPU_RESULTS_H

#include "lang/loop/gpu/thread.h"

void results_start_group(Thread *t);
void results_end_group(Thread *t);
void results_build_merge(Thread *t);

#endif
