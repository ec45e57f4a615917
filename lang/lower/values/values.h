// Makes, checks and converts numbers, colours and vectors. A number fits where any other is wanted, and a
// colour where a vec3 is.
#ifndef VPI_LANG_LOWER_VALUES_VALUES_H
#define VPI_LANG_LOWER_VALUES_VALUES_H

#include "lang/lower/lowerer.h"

Value value_number(Instr *number);
Value value_colour(Lowerer *l, Instr *red, Instr *green, Instr *blue);
Value value_tuple(Lowerer *l, Kind kind, int count);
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
bool value_has_components(Value value);
bool value_expect_components(Lowerer *l, Value value, Span span);
// What an array can hold: any of those but a matrix.
bool value_expect_cell(Lowerer *l, Value value, Span span);
// A number is each component.
Instr *value_component(const Value *value, int k);
Value value_of_components(Lowerer *l, Type like, Instr *const *components);
// To a type that it fits.
Value value_convert(Lowerer *l, Value value, Type type);
// A vec3 or a vec4 as a colour; other values as they are.
Value value_for_pixel(Lowerer *l, Value value);
// The type that all fit, for the function or operator `name`; KIND_NONE after an error.
Type values_agree(Lowerer *l, const char *name, const Value *values, int count, Span span);
// Whether a value of this kind is what the annotation says, without a conversion.
bool annotation_describes(Annotation annotation, Kind kind);
// Whether the value suits the annotation; reports when not.
bool lower_check_annotation(Lowerer *l, Annotation annotation, const char *name, Value value, Span span);

#endif
