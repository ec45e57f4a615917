// The dependence analysis: what each variable is to a block.
#ifndef VPI_LANG_PASS_ROLES_H
#define VPI_LANG_PASS_ROLES_H

#include "lang/ir/kernel.h"

// Gives each use its role in a parallel run, with ROLE_CARRIED for one that has none. A counter that only
// numbers appended items, and a buffer that is drawn on, get ROLE_ORDERED.
void roles_find(Program *program, Kernel *kernel);
// The same for a run in order.
void roles_sequential(Kernel *kernel);

#endif
