// Gives images and arrays their cells: fresh ones, another's, or those of a literal.
#ifndef VPI_LANG_LOWER_BUFFERS_CELLS_H
#define VPI_LANG_LOWER_BUFFERS_CELLS_H

#include "lang/lower/lowerer.h"

// With their border and their tags. The symbol's type is wide enough already.
void symbol_copy_cells(Lowerer *l, Symbol *symbol, Symbol *from);
// Gives a temporary the cells of another image or array, in its own type.
void symbol_convert(Lowerer *l, Symbol *symbol, Symbol *from, Span span);
// Gives an image or an array fresh cells of zero. An image gets the tags of `like`, which may be NULL.
void symbol_create(Lowerer *l, Symbol *symbol, Type type, int rank, Instr *const *size, const Symbol *like,
                   Span span);
void symbol_zero(Lowerer *l, Symbol *symbol);
// For an image whose port planes have been set.
void symbol_adopt(Lowerer *l, Symbol *image, Instr *tags);
// An array with those cells; other values as they are.
Value value_with_dtype(Lowerer *l, Value value, Dtype dtype, Span span);
// Nested rows of numbers as an array, with those cells if they are named; other values as they are.
Value value_as_array(Lowerer *l, Value value, Dtype dtype, Span span);

#endif
