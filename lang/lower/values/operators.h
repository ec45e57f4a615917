// Unary and binary operators on numbers, colours, vectors and strings.
#ifndef VPI_LANG_LOWER_VALUES_OPERATORS_H
#define VPI_LANG_LOWER_VALUES_OPERATORS_H

#include "lang/lower/lowerer.h"

Value value_binary(Lowerer *l, Operator op, Value a, Value b, Span span);
Value value_unary(Lowerer *l, Operator op, Value a, Span span);

// Of `count` pairs, with `step` between those of `a`.
Instr *sum_of_products(Lowerer *l, Instr *const *a, int step, Instr *const *b, int count);

#endif
