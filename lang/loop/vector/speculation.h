// Checks what the interval analysis speculated. A trip bails out when a check fails.
#ifndef VPI_LANG_LOOP_VECTOR_SPECULATION_H
#define VPI_LANG_LOOP_VECTOR_SPECULATION_H

#include "lang/loop/vector/vectoriser.h"

void speculation_check_scalar(Vectoriser *v, Node *value, int64_t lo, int64_t hi);
void speculation_check_lanes(Vectoriser *v, const Parts *values, int bytes);
void speculation_check_truncation(Vectoriser *v, const Instr *instr);
// Such loads are checked together, before the first instruction that cannot wait.
void speculation_load(Vectoriser *v, const Instr *load);
void speculation_check_cells(Vectoriser *v);
bool speculation_may_wait_past(const Vectoriser *v, const Instr *instr);

#endif
