// Turns values into text: for the built-in functions that print, fail and format, and for drawing.
#ifndef VPI_LANG_LOWER_BUILTINS_WORDS_H
#define VPI_LANG_LOWER_BUILTINS_WORDS_H

#include "lang/lower/builtins/builtins.h"
#include "lang/lower/lowerer.h"

Value words_lower_print(Lowerer *l, const BuiltinCall *call);
Value words_lower_fail(Lowerer *l, const BuiltinCall *call);
Value words_lower_format(Lowerer *l, const BuiltinCall *call);

Instr *lower_words(Lowerer *l, Op op, const Value *values, int count, Span span);

#endif
