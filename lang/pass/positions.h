// Indexes that were computed in floats, as those of vectors are.
#ifndef VPI_LANG_PASS_POSITIONS_H
#define VPI_LANG_PASS_POSITIONS_H

#include "lang/pass/numbering.h"

// TO_INT of a float, or a float less its floor, by way of integers. NULL for any other operation, and unless
// every step is known to be exact.
Instr *positions_rewrite(Numbering *numbering, Op op, Instr *a, Instr *b);

#endif
