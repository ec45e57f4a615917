// Work that must happen in raster order, but that no iteration waits for: printing, errors, drawing and
// appending. A kernel records the values that it needs, and the evaluator does it afterwards.
#ifndef VPI_LANG_PASS_DEFER_H
#define VPI_LANG_PASS_DEFER_H

#include "lang/ir/kernel.h"

// Marks that work, and gives ROLE_ORDERED to all that it writes. Returns the mark; or 0, with the variable in
// `*cause`, when the rest of the kernel depends on that work.
int defer_mark(Program *program, Kernel *kernel, const Var **cause);
// Wraps the marked work in DEFERs, and lists them in the kernel.
void defer_wrap(Program *program, Kernel *kernel, int mark);

#endif
