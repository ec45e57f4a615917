// The variable that holds an image's tags.
#ifndef VPI_LANG_LOWER_TAGS_H
#define VPI_LANG_LOWER_TAGS_H

#include "lang/lower/lowerer.h"
#include "lang/tags.h"

// Of an image or a stream; 0 for NULL or anything else.
Instr *tags_read(Lowerer *l, const Symbol *symbol);
// Also where the image came from, for its rate and its length. `from` may be NULL.
void tags_inherit(Lowerer *l, Symbol *image, const Symbol *from);
Instr *tags_field(Lowerer *l, Instr *tags, TagField field);

#endif
