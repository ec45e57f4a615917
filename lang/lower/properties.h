// The properties of images and streams.
#ifndef VPI_LANG_LOWER_PROPERTIES_H
#define VPI_LANG_LOWER_PROPERTIES_H

#include "lang/lower/lowerer.h"

// Whether it is one; others are offered to the suggestion.
bool property_read(Lowerer *l, const Symbol *picture, const char *name, Suggestion *suggestion, Value *value);
void properties_list(void (*take)(const char *name));
bool property_is_settable(const char *name);
bool property_is_read_only(const char *name);
Value property_assign(Lowerer *l, const Expr *expr, Symbol *picture);
// Whether the language declares this constant as a value of some property.
bool property_names(const char *constant);

#endif
