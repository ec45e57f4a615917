// Divides a kernel's stores into parts that can go to different threads.
#ifndef VPI_LANG_LOOP_GPU_PARTS_H
#define VPI_LANG_LOOP_GPU_PARTS_H

#include "lang/loop/gpu/thread.h"

// Fills `parts` by number, and returns how many there are.
int parts_find(Arena *arena, const Kernel *kernel, int count, int8_t *parts);

#endif
