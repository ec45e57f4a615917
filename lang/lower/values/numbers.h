// Arithmetic on single numbers, as both languages define it.
#ifndef VPI_LANG_LOWER_VALUES_NUMBERS_H
#define VPI_LANG_LOWER_VALUES_NUMBERS_H

#include "lang/ir/build.h"
#include "lang/syntax/ast.h"

Instr *build_as_float(Builder *b, Instr *number);
Instr *build_as_int(Builder *b, Instr *number);
Instr *build_as(Builder *b, IrType type, Instr *number);
// An integer becomes a float, and a double stays one.
Instr *build_as_real(Builder *b, Instr *number);
// A float, which is as precise as a double if it meets one.
Instr *build_literal(Builder *b, float value, double precise);
// In the wider of their types.
Instr *build_promoted(Builder *b, Op op, Instr *left, Instr *right);
// 0 or 1.
Instr *build_truth(Builder *b, Instr *number);
// Any but `&&` and `||`, which are branches.
Instr *build_binary(Builder *b, Operator op, Instr *left, Instr *right);
Instr *build_unary(Builder *b, Operator op, Instr *number);
// What a load from the buffer stands for.
Instr *build_loaded_form(Builder *b, Instr *load, const Var *buffer);
// The value that a cell holds once the number is stored in it.
Instr *build_cell_form(Builder *b, Instr *number, CellType cell);
// Likewise, by the buffer's own rule: a float image's plane is not clamped, and a narrow array's cells wrap.
Instr *build_stored_form(Builder *b, Instr *number, const Var *buffer);

#endif
