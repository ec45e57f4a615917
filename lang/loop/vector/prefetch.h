// Asks early for the row that an access will reach next. It changes no value.
#ifndef VPI_LANG_LOOP_VECTOR_PREFETCH_H
#define VPI_LANG_LOOP_VECTOR_PREFETCH_H

#include "lang/loop/vector/vectoriser.h"

void prefetch_visit(Vectoriser *v, const Instr *access);

#endif
