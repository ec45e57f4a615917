// Whether the iterations of a block may touch the same cell of a buffer.
#ifndef VPI_LANG_LOOP_INDEX_DEPENDENCE_H
#define VPI_LANG_LOOP_INDEX_DEPENDENCE_H

#include "lang/ir/kernel.h"

// A value that is 1 when no iteration touches a cell that another writes; NULL when that cannot be shown.
Instr *dependence_distinct(Program *program, const Kernel *kernel, const Use *use);
// The same from linear indexes alone. This decides which float sums are added in double
// precision, so it is part of the language, and a stronger test here would change results.
Instr *dependence_plainly_distinct(Program *program, const Kernel *kernel, const Use *use);
// For a buffer that is only updated: whether no cell is folded in two ways. If so, fills in `folds`.
bool dependence_folds_apart(Program *program, const Kernel *kernel, Use *use);

#endif
