// Tables, and the rows that `emit` adds to them.
#ifndef VPI_LANG_LOWER_BUILTINS_ROWS_H
#define VPI_LANG_LOWER_BUILTINS_ROWS_H

#include "lang/lower/builtins/builtins.h"
#include "lang/lower/lowerer.h"

void rows_declare(Lowerer *l, Symbol *symbol, Span span);
// Its arguments have names, so it lowers them itself.
Value rows_lower_emit(Lowerer *l, const BuiltinCall *call);

#endif
