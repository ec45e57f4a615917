// Tiles for an inner loop that walks along rows, with a row in each lane.
#ifndef VPI_LANG_LOOP_VECTOR_TRANSPOSE_H
#define VPI_LANG_LOOP_VECTOR_TRANSPOSE_H

#include "lang/loop/vector/vectoriser.h"

// Returns how many trips of the inner loop then run at a time, or 0 where there are no tiles.
int transpose_plan(Vectoriser *v, const Instr *block);
void transpose_enter(Vectoriser *v, const Instr *block, Node *first, Node *end);
void transpose_leave(Vectoriser *v, const Instr *block);
Node *transpose_load(Vectoriser *v, const Instr *load, int part);
void transpose_store(Vectoriser *v, const Instr *store, Node *value, int part);

#endif
