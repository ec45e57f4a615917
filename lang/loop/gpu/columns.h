// The schedules that run whole iterations: one column for each thread, which suits any block, or for each
// team.
#ifndef VPI_LANG_LOOP_GPU_COLUMNS_H
#define VPI_LANG_LOOP_GPU_COLUMNS_H

#include "lang/loop/gpu/thread.h"

bool columns_fold_in_warps(const Kernel *kernel);
void columns_run(Thread *t);
// Each iteration has a team of threads, for its loop.
void teams_run(Thread *t);

#endif
