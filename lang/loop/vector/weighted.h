// Weighted sums of integers, whose terms may be taken in any order.
#ifndef VPI_LANG_LOOP_VECTOR_WEIGHTED_H
#define VPI_LANG_LOOP_VECTOR_WEIGHTED_H

#include "lang/loop/vector/vectoriser.h"

// The size of the lanes in which the value is best made as such a sum, or 0.
int weighted_bytes(Vectoriser *v, const Instr *value, int bytes);
Node *weighted_lanes(Vectoriser *v, const Instr *value, int bytes, int part);

#endif
