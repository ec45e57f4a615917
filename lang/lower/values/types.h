// What types have in common, how they widen, and their names in messages.
#ifndef VPI_LANG_LOWER_VALUES_TYPES_H
#define VPI_LANG_LOWER_VALUES_TYPES_H

#include "lang/lower/lowerer.h"

const char *kind_phrase(Kind kind);
Type list_element_type(Type list);
// Of a number, a colour, a vector, a matrix, or an array's cell.
int type_components(Type type);
// With one row, a number.
Type vector_type(int rows, int columns);
Type type_of_element(Type container);
Type array_type(Type element, int rank);
const char *type_phrase(Lowerer *l, Type type);
// Whether the one can be assigned to the other, floats and ranks aside.
bool type_fits(Type from, Type to);
Type type_join(Type a, Type b);
Type type_with_dtype(Type array, Dtype dtype);
// Of a number, or of each component.
IrType type_scalar(Type type);
// Whether a value of it refers to its symbol, rather than having parts.
bool type_is_held(Type type);
bool type_equal(Type a, Type b);

#endif
