// The schedule for sums of absolute differences: a strip of windows for each thread.
#ifndef VPI_LANG_LOOP_GPU_WINDOWS_H
#define VPI_LANG_LOOP_GPU_WINDOWS_H

#include "lang/loop/gpu/thread.h"

enum { WINDOWS_IN_STRIP = 8 }; // VP_WINDOWS in sums_gpu.h
void windows_run(Thread *t);

#endif
