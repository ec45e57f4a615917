// Lists. An element is read into a temporary, which the caller puts back after a store.
#ifndef VPI_LANG_LOWER_BUFFERS_LISTS_H
#define VPI_LANG_LOWER_BUFFERS_LISTS_H

#include "lang/lower/lowerer.h"

// Of the items of a tuple.
Value list_of(Lowerer *l, Value items, Span span);
Instr *list_length(Lowerer *l, const Symbol *list);
Value list_read(Lowerer *l, Symbol *list, Instr *index, Span span);
void list_write(Lowerer *l, Symbol *list, Instr *index, Value value, Span span);
// Reads an element again, and leaves its place empty, so that a store to it copies nothing.
void list_take_out(Lowerer *l, Symbol *element);
// Does nothing unless the symbol is an element that was stored to, or a plane of one.
void list_put_back(Lowerer *l, Symbol *element, Span span);
typedef Symbol *SymbolStep(Lowerer *l, Symbol *element, const void *context);
Symbol *list_map(Lowerer *l, Symbol *list, SymbolStep *step, const void *context);
void list_assign(Lowerer *l, Symbol *list, Symbol *from);

#endif
