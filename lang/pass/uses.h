// How a loop's body uses each variable, before any role is chosen.
//
//     i@range(n) { t = a[i]; s += t; }
//
// has `a` read, `t` defined and then read, and `s` written. Only `t` is not `exposed`: no iteration can see
// what it held before.
#ifndef VPI_LANG_PASS_USES_H
#define VPI_LANG_PASS_USES_H

#include "lang/ir/kernel.h"

// A kernel for `root` with only its `uses` filled in.
Kernel *uses_collect(Program *program, Instr *root);
// Whether every site is this operation, and all of them fold alike.
bool use_only(const Use *use, Op op);

#endif
