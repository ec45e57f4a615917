// The runtime's own work on all the cells of a buffer. Large buffers are shared between the engine's threads.
#ifndef VPI_RT_SCHEDULE_CELLS_H
#define VPI_RT_SCHEDULE_CELLS_H

#include "lang/ir/kernel.h"
#include "rt/device/buffer.h"
#include "rt/schedule/engine.h"

// Makes a thread's copy of a scatter's buffer neutral, and folds it into the buffer.
void cells_start(const Use *use, const Shape *shape, void *cells);
void cells_merge(const Use *use, const Shape *shape, void *into, const void *from);
// Writes the zeros of an owned buffer that has had no memory yet; leaves any other alone.
bool cells_clear(const Engine *engine, Accessor *accessor, Buffer *buffer);
// Adds a buffer of doubles to one of floats, which is replaced if it is shared.
bool cells_add_sums(const Engine *engine, Accessor *accessor, Buffer **array, Buffer *sums);

#endif
