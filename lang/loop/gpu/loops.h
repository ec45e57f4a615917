// Loops that load ahead, alone or in a team of threads that shares each iteration.
#ifndef VPI_LANG_LOOP_GPU_LOOPS_H
#define VPI_LANG_LOOP_GPU_LOOPS_H

#include "lang/loop/gpu/thread.h"

// Neighbours in a warp touch eight neighbouring cells: a team does along a row, and eight teams do down
// columns.
enum { TEAM_ALONG = 8, TEAM_DOWN = 4 };

// Marks, by number, what the trips of a loop or a thread's rows can do before the first has run, and
// returns how many loads that is; -1 if their order matters.
int early_find(const Kernel *kernel, const Region *body, bool *early);
// False, with nothing built, for a loop whose loads are best left where they are.
bool loop_ahead(Thread *t, Iteration *iteration, const Instr *block);
// The threads that could run each iteration together, or 1.
int teams_size(const Thread *t);

#endif
