// The schedule that suits any block: one column for each thread.
#ifndef VPI_LANG_LOOP_GPU_COLUMNS_H
#define VPI_LANG_LOOP_GPU_COLUMNS_H

#include "lang/loop/gpu/thread.h"

bool columns_fold_in_warps(const Kernel *kernel);
void columns_run(Thread *t);

#endif
