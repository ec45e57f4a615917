// The pipe stages that draw. Each stores into the image that it is given.
#ifndef VPI_LANG_LOWER_BUILTINS_DRAWING_H
#define VPI_LANG_LOWER_BUILTINS_DRAWING_H

#include "lang/lower/lowerer.h"

bool drawing_exists(const char *name);
void drawing_suggest(Suggestion *suggestion);
void lower_drawing(Lowerer *l, const PipeStage *stage, Symbol *image);

#endif
