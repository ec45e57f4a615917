// Work that must happen in raster order, but that no iteration waits for: printing, errors, drawing and
// appending. A kernel records the values that it needs, and the evaluator does it afterwards.
//
//     p@img { if (p.G > 250) print(p.x); }    ->    in parallel:  p@img { if (p.G > 250) record(p.x); }
//                                                   in order:     for each record x: print(x);
#ifndef VPI_LANG_PASS_DEFER_H
#define VPI_LANG_PASS_DEFER_H

#include "lang/ir/kernel.h"
#include "lang/ir/side_table.h"

// Fills the set `deferred` with that work, and gives ROLE_ORDERED to all that it writes. Returns false, with
// the set empty and the variable in `*cause`, when the rest of the kernel depends on that work.
bool defer_find(Program *program, Kernel *kernel, SideTable *deferred, const Var **cause);
// Wraps the work in DEFERs, and lists them in the kernel.
void defer_wrap(Program *program, Kernel *kernel, const SideTable *deferred);

#endif
