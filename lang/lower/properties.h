// The properties of images and streams, and the variable that holds an image's tags.
#ifndef VPI_LANG_LOWER_PROPERTIES_H
#define VPI_LANG_LOWER_PROPERTIES_H

#include "lang/lower/lowerer.h"
#include "lang/tags.h"

// From the next round on, every image has a variable for its tags.
void tags_require(Lowerer *l);
// Of an image or a stream; 0 for NULL or anything else.
Instr *tags_read(Lowerer *l, const Symbol *symbol);
// Also where the image came from, for its rate and its length. `from` may be NULL.
void tags_inherit(Lowerer *l, Symbol *image, const Symbol *from);
Instr *tags_field(Lowerer *l, Instr *tags, TagField field);
// Whether it is one; others are offered to the suggestion.
bool property_read(Lowerer *l, const Symbol *picture, const char *name, Suggestion *suggestion, Value *value);
bool property_is_settable(const char *name);
Value property_assign(Lowerer *l, const Expr *expr, Symbol *picture);
// Whether the language declares this constant as a value of some property.
bool property_names(const char *constant);

#endif
