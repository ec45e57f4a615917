// Maths functions that are made of the IR's own operations, and so give the same bits on every back end.
// docs/language.md states their errors.
#ifndef VPI_LANG_LOWER_BUILTINS_FORMULAS_H
#define VPI_LANG_LOWER_BUILTINS_FORMULAS_H

#include "lang/ir/build.h"

// `op` tells apart the built-in functions that share one of these.
typedef Instr *Formula(Builder *b, Op op, Instr *const *args, int count);

Formula formula_step, formula_smoothstep, formula_fract, formula_mod, formula_sign, formula_fma;
// OP_MUL for radians, and OP_DIV for degrees.
Formula formula_angle;
// OP_SIN or OP_COS.
Formula formula_arc, formula_hyperbolic;
Formula formula_atan, formula_tanh, formula_exp2, formula_log2, formula_log10;

#endif
