// Rewrites of single pure operations.
//
//     (x + 1) + 2      ->    x + 3
//     a < b ? a : b    ->    min(b, a)
//     x * 8 / 4        ->    x * 2        where the product cannot wrap
#ifndef VPI_LANG_PASS_ALGEBRA_H
#define VPI_LANG_PASS_ALGEBRA_H

#include "lang/ir/build.h"

// An existing value or a new, detached one that equals the detached `instr`; NULL when none is simpler.
Instr *algebra_rewrite(Builder *builder, Instr *instr);

#endif
