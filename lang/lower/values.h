// Makes, checks, converts and combines numbers and colours.
#ifndef VPI_LANG_LOWER_VALUES_H
#define VPI_LANG_LOWER_VALUES_H

#include "lang/lower/lowerer.h"

extern const Value no_value;
const char *kind_phrase(Kind kind);
Value value_number(Instr *number);
Value value_colour(Lowerer *l, Instr *red, Instr *green, Instr *blue);
Value value_list(Lowerer *l, Kind kind, int count);
bool value_is_numeric(Value value);
// Reports a value of another kind, unless it comes from an earlier error.
bool value_expect(Lowerer *l, Value value, Kind kind, Span span);
bool value_expect_numeric(Lowerer *l, Value value, Span span);
Value value_as(Lowerer *l, Value value, Kind kind, bool real);
Instr *as_float(Lowerer *l, Instr *number);
Instr *as_int(Lowerer *l, Instr *number);
Instr *value_index(Lowerer *l, Value value, Span span);
Instr *value_truth(Lowerer *l, Value value, Span span);
// On two numbers, as floats if either is one.
Instr *number_op(Lowerer *l, Op op, Instr *a, Instr *b);
Value value_binary(Lowerer *l, Operator op, Value a, Value b, Span span);
Value value_unary(Lowerer *l, Operator op, Value a, Span span);
// Stops the program with a message made of `count` numbers and strings.
void lower_fail_unless(Lowerer *l, Instr *condition, Span span, int count, Instr *const *message);

#endif
