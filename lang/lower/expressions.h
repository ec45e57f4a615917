// Lowers expressions, at the builder's place. After an error, which is reported, a value has KIND_NONE.
#ifndef VPI_LANG_LOWER_EXPRESSIONS_H
#define VPI_LANG_LOWER_EXPRESSIONS_H

#include "lang/lower/lowerer.h"

Value lower_expr(Lowerer *l, const Expr *expr);
Instr *lower_index(Lowerer *l, const Expr *expr);
// As a tuple, a point or a size. No item sees what a later one assigns.
Value lower_items(Lowerer *l, Kind kind, const ExprList *items);
// The positions that an INDEX or an OFFSET names in `base`, its left side; NULL after an error.
Symbol *lower_position(Lowerer *l, const Expr *expr, const Value *base, int *rank, Instr **at);
// As lower_expr, but the value may be pending.
Value lower_operand(Lowerer *l, const Expr *expr);
// As value_binary, for whole operands too.
Value operands_combine(Lowerer *l, const Expr *expr, const Value *operands);

#endif
