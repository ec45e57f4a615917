#ifndef VPI_LANG_LOOP_GPU_TEAMS_H
#define VPI_LANG_LOOP_GPU_TEAMS_H

#include "lang/loop/gpu/thread.h"

void teams_run(Thread *t);

#endif
