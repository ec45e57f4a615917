// Expressions that have a better form in lanes than their own operation's.
#ifndef VPI_LANG_LOOP_VECTOR_IDIOMS_H
#define VPI_LANG_LOOP_VECTOR_IDIOMS_H

#include "lang/loop/vector/vectoriser.h"

// The size of the lanes in which a value has a better form than its own operation's, or 0.
int idiom_bytes(Vectoriser *v, const Instr *value, int bytes);
Node *idiom_lanes(Vectoriser *v, const Instr *value, int bytes, int part);

#endif
