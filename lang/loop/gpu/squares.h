// The schedule for any last stage that packs YUV.
#ifndef VPI_LANG_LOOP_GPU_SQUARES_H
#define VPI_LANG_LOOP_GPU_SQUARES_H

#include "lang/loop/gpu/thread.h"

enum { SQUARE_COLUMNS = 2 };

void squares_run(Thread *t);

#endif
