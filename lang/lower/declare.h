// Lowers declarations of images, arrays and streams, and makes arrays of literals.
#ifndef VPI_LANG_LOWER_DECLARE_H
#define VPI_LANG_LOWER_DECLARE_H

#include "lang/lower/lowerer.h"

void lower_declare(Lowerer *l, const Binding *binding);
// Nested rows of numbers as an array, with those cells if they are named; other values as they are.
Value value_settle(Lowerer *l, Value value, Dtype dtype, Span span);
// An array with those cells; other values as they are.
Value value_with_dtype(Lowerer *l, Value value, Dtype dtype, Span span);

#endif
