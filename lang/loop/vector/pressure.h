#ifndef VPI_LANG_LOOP_VECTOR_PRESSURE_H
#define VPI_LANG_LOOP_VECTOR_PRESSURE_H

#include "lang/loop/loop.h"

// How many vectors a trip can keep in registers.
enum { REGISTERS = 12 };

// For a nest that has been swept.
void pressure_relieve(Nest *nest);

#endif
