// What follows when indexes are linear in a block's counters. Sizes and steps are often known only when the
// block starts, so the answers are values, computed just before it.
#ifndef VPI_LANG_PASS_INDEXES_H
#define VPI_LANG_PASS_INDEXES_H

#include "lang/ir/kernel.h"

// A value that is 1 when no two iterations touch the same cell of the buffer; NULL when that cannot be shown.
Instr *indexes_distinct(Program *program, const Kernel *kernel, const Use *use);
// Fills in the buffer's `rows`.
void indexes_find_rows(Program *program, Kernel *kernel, Use *use);
// Finds the rectangle of iterations in which accesses need no border or guard, and flags those.
void indexes_find_interior(Program *program, Kernel *kernel);

#endif
