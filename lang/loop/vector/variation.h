// Tells uniform, linear and varying values apart. variation_find fills the facts that the rest of the
// vectoriser reads.
#ifndef VPI_LANG_LOOP_VECTOR_VARIATION_H
#define VPI_LANG_LOOP_VECTOR_VARIATION_H

#include "lang/loop/vector/vectoriser.h"

void variation_find(Vectoriser *v);
LaneForm form_of(const Vectoriser *v, const Instr *value);
// Whether they differ by a constant.
bool forms_parallel(const LaneForm *a, const LaneForm *b);
// The innermost SCOPE, which is the one that a lane leaves.
const Instr *scope_around(const Instr *instr);

#endif
