// Divides a kernel's stores into sets that can go to different threads.
#ifndef VPI_LANG_LOOP_GPU_STORE_SETS_H
#define VPI_LANG_LOOP_GPU_STORE_SETS_H

#include "lang/ir/kernel.h"

// Fills `set_of_store` by number, and returns how many sets there are.
int store_sets_find(Arena *arena, const Kernel *kernel, int count, int8_t *set_of_store);

#endif
