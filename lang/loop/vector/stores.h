// Builds a STORE or an UPDATE for the running lanes, as whole vectors or as a scatter.
#ifndef VPI_LANG_LOOP_VECTOR_STORES_H
#define VPI_LANG_LOOP_VECTOR_STORES_H

#include "lang/loop/vector/vectoriser.h"

void store_visit(Vectoriser *v, const Instr *store);

#endif
