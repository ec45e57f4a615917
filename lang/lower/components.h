// The types and values that have several components: colours, vectors, matrices and an array's cells.
#ifndef VPI_LANG_LOWER_COMPONENTS_H
#define VPI_LANG_LOWER_COMPONENTS_H

#include "lang/lower/lowerer.h"

// Of a number, a colour, a vector, a matrix, or an array's cell.
int type_components(Type type);
// With one row, a number.
Type vector_type(int rows, int columns);
Type type_of_element(Type whole);
Type array_type(Type element, int rank);
const char *type_phrase(Lowerer *l, Type type);
// Whether the one can be assigned to the other, floats and ranks aside.
bool type_fits(Type from, Type to);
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

#endif
