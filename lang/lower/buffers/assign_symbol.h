// Gives a symbol a value of any kind.
#ifndef VPI_LANG_LOWER_BUFFERS_ASSIGN_SYMBOL_H
#define VPI_LANG_LOWER_BUFFERS_ASSIGN_SYMBOL_H

#include "lang/lower/lowerer.h"

void symbol_assign(Lowerer *l, Symbol *symbol, Value value, Span span);
// A value refers to its image or array, so it needs a copy before that may change, as in `{a, b} = {b, a}`.
Value value_detach(Lowerer *l, Value value, Span span);
// An image or a stream in the model that the binding names; other values as they are.
Value value_in_model(Lowerer *l, Value value, const Binding *binding, Span span);

#endif
