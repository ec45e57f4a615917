// Loads that have no window. They come in lanes of gather_bytes.
#ifndef VPI_LANG_LOOP_VECTOR_GATHERS_H
#define VPI_LANG_LOOP_VECTOR_GATHERS_H

#include "lang/loop/vector/vectoriser.h"

void gather_plan(Vectoriser *v, const Instr *load);
int gather_bytes(Vectoriser *v, const Instr *load);
Node *gather_lanes(Vectoriser *v, const Instr *load, int part);

#endif
