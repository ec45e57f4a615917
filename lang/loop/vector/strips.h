// Prepares a nest for libtcc, whose vectors are strips of memory. The nest must have been swept.
#ifndef VPI_LANG_LOOP_VECTOR_STRIPS_H
#define VPI_LANG_LOOP_VECTOR_STRIPS_H

#include "lang/loop/loop.h"

// Joins operations in pairs, and gives each vector a strip. False when they would take too much of a thread's
// stack.
bool strips_allocate(Nest *nest);

#endif
