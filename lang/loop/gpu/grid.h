// The code round a schedule's group of iterations, and a thread's place in the launch.
#ifndef VPI_LANG_LOOP_GPU_GRID_H
#define VPI_LANG_LOOP_GPU_GRID_H

#include "lang/loop/gpu/thread.h"

void grid_build(Thread *t, void (*run_group)(Thread *t));
// One of the block's counts, as an int.
Node *grid_count(Thread *t, int dimension);
// Gives the iteration the block's first counter, and the others from the number of a row.
void grid_place(Thread *t, Iteration *iteration, Node *column, Node *row);
// The counter's value where there are at least `room` more from it on.
Node *grid_counter(Thread *t, int dimension, Node *value, int room);
// Whether a rectangle is in the kernel's interior; 1 if it has none.
Node *grid_is_interior(Thread *t, Node *left, Node *right, Node *top, Node *bottom);
// Runs the iteration in that column of the thread's row. It can be a `body` below.
void grid_run_iteration(Thread *t, void *column);
// Runs `body` for each store set, in the groups that have it.
void grid_each_set(Thread *t, void (*body)(Thread *t, void *context), void *context);

#endif
