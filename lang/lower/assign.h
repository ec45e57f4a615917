// Lowers assignments to names, elements, channels and tuples, at the builder's place.
#ifndef VPI_LANG_LOWER_ASSIGN_H
#define VPI_LANG_LOWER_ASSIGN_H

#include "lang/lower/lowerer.h"

Value lower_assign(Lowerer *l, const Expr *expr, bool used);
void lower_store(Lowerer *l, const Expr *target, Value value);

#endif
