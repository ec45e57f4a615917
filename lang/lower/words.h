// The built-in functions that turn values into text.
#ifndef VPI_LANG_LOWER_WORDS_H
#define VPI_LANG_LOWER_WORDS_H

#include "lang/lower/geometry.h"

Value words_lower_print(Lowerer *l, const BuiltinCall *call);
Value words_lower_fail(Lowerer *l, const BuiltinCall *call);
Value words_lower_format(Lowerer *l, const BuiltinCall *call);
// Its arguments have names, so it lowers them itself.
Value words_lower_emit(Lowerer *l, const Expr *call);

#endif
