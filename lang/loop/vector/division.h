// Integer division in lanes. division_bytes gives the size of lane to ask division_lanes for.
#ifndef VPI_LANG_LOOP_VECTOR_DIVISION_H
#define VPI_LANG_LOOP_VECTOR_DIVISION_H

#include "lang/loop/vector/vectoriser.h"

int division_bytes(const Vectoriser *v, const Instr *instr);
Node *division_lanes(Vectoriser *v, const Instr *instr, int bytes, int part);
// Whether it is a byte that is rounded from a float quotient, and can be made in 16-bit lanes instead.
bool division_is_mean(const Vectoriser *v, const Instr *value);
Node *division_mean_lanes(Vectoriser *v, const Instr *byte, int part);

#endif
