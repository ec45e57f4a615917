// The schedule for fused stencils: phases over a tile in shared memory.
#ifndef VPI_LANG_LOOP_GPU_HALOS_H
#define VPI_LANG_LOOP_GPU_HALOS_H

#include "lang/loop/gpu/thread.h"

// False for a kernel that has no NEIGHBOUR, or that cannot run in phases with this tile.
bool halos_fit(const Thread *t, Tile tile);
void halos_run(Thread *t);

#endif
