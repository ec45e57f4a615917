// Which cells a kernel's iterations touch. The answers are values, computed just before the kernel.
#ifndef VPI_LANG_LOOP_INDEX_FOOTPRINT_H
#define VPI_LANG_LOOP_INDEX_FOOTPRINT_H

#include "lang/ir/kernel.h"

// Fills in the buffer's `rows`.
void footprint_rows(Program *program, const Kernel *kernel, Use *use);
// Fills in the buffer's `covered`.
void footprint_cover(Program *program, const Kernel *kernel, Use *use);
// Finds the rectangle of iterations in which accesses need no border or guard, and flags those.
void footprint_interior(Program *program, Kernel *kernel);

#endif
