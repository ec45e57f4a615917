// Lowers declarations: a name with a type, and perhaps a size or a value.
#ifndef VPI_LANG_LOWER_DECLARE_H
#define VPI_LANG_LOWER_DECLARE_H

#include "lang/lower/lowerer.h"

void lower_declare(Lowerer *l, const Binding *binding);
// The value of a `const`, as its type and its size have it.
Value lower_constant(Lowerer *l, const Binding *binding);

#endif
