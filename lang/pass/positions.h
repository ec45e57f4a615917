// Indexes that were computed in floats, as those of vectors are.
#ifndef VPI_LANG_PASS_POSITIONS_H
#define VPI_LANG_PASS_POSITIONS_H

#include "lang/pass/numbering.h"

// TO_INT of the float, in integers alone; NULL unless every step to it is known to be exact.
Instr *positions_to_int(Numbering *numbering, Instr *value);
// Likewise for the float less its floor.
Instr *positions_fraction(Numbering *numbering, Instr *value);

#endif
