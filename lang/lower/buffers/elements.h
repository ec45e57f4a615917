// Reads and stores single pixels and cells. Every access is guarded, or moved inside its buffer.
#ifndef VPI_LANG_LOWER_BUFFERS_ELEMENTS_H
#define VPI_LANG_LOWER_BUFFERS_ELEMENTS_H

#include "lang/lower/lowerer.h"

// In a block over all of the symbol.
Value element_covered(Lowerer *l, Symbol *symbol, int rank, Instr *const *at);
Value element_read(Lowerer *l, Symbol *symbol, int rank, Instr *const *at, Span span);
// As element_read, for the border of `symbol` around the pixels of `from`.
Value pixel_read(Lowerer *l, Symbol *symbol, Symbol *from, Instr *const *at);
// With a `fold` other than OP_CONST, combines the value with an array's cell.
void element_write(Lowerer *l, Symbol *symbol, int rank, Instr *const *at, Value value, unsigned planes,
                   Op fold, Span span);
void unit_load(Lowerer *l, Unit *unit);
void unit_write(Lowerer *l, Unit *unit, Value value, unsigned planes, Span span);
// Of an image or a 2-D array.
Value image_sample(Lowerer *l, Symbol *image, Instr *x, Instr *y);

#endif
