// The dependence analysis: what each variable is to a block.
//
//     p@img {
//         p.R = p.G;                                    plane G is ROLE_READ, and plane R is ROLE_STORE
//         sum += p.G;                                   ROLE_FOLD
//         counts[p.G] += 1;                             ROLE_SCATTER
//         if (p.G > best) { best = p.G; at = p.x; }     ROLE_BEST, with `at` as its ROLE_COMPANION
//     }
#ifndef VPI_LANG_PASS_ROLES_H
#define VPI_LANG_PASS_ROLES_H

#include "lang/ir/kernel.h"

// A kernel with only its uses, whose iterations are taken to be distinct until roles_find says otherwise.
Kernel *roles_start(Program *program, Instr *root);
// Gives each use its role in a parallel run, with ROLE_CARRIED for one that has none. A counter that only
// numbers appended items, and a buffer that is drawn on, get ROLE_ORDERED.
void roles_find(Program *program, Kernel *kernel);
// For a pass that asks about a block: a kernel with only its uses, their roles, and `distinct`.
Kernel *roles_plan(Program *program, Instr *block);
// Gives the roles of a run in order.
void roles_sequential(Kernel *kernel);

#endif
