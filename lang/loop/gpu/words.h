// The schedule for pixel blocks on bytes: neighbouring pixels as whole words.
#ifndef VPI_LANG_LOOP_GPU_WORDS_H
#define VPI_LANG_LOOP_GPU_WORDS_H

#include "lang/loop/gpu/thread.h"

// The rows apart that the kernel reads from one plane; 0 if a thread can only run one row, and -1 if
// the kernel gains nothing by words.
int words_reach(const Thread *t);
void words_run(Thread *t);

#endif
