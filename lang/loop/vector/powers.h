// Estimates a constant power in lanes of floats, for a NEAR_POW.
#ifndef VPI_LANG_LOOP_VECTOR_POWERS_H
#define VPI_LANG_LOOP_VECTOR_POWERS_H

#include "lang/loop/vector/vectoriser.h"

Node *near_power_lanes(Vectoriser *v, const Instr *power, Node *x);

#endif
