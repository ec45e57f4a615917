// Lowers fields and methods: positions, sizes, channels and boxes.
#ifndef VPI_LANG_LOWER_FIELDS_H
#define VPI_LANG_LOWER_FIELDS_H

#include "lang/lower/lowerer.h"

Value lower_field(Lowerer *l, Value base, const char *name, Span span);
Value lower_method(Lowerer *l, const Expr *expr);
Value box_cut(Lowerer *l, Value box);
// The sizes in `[a, b]`, or those of the one thing in `[like]`. Returns their number, 0 after an error.
int value_sizes(Lowerer *l, Value list, Instr **size, Span span);

#endif
