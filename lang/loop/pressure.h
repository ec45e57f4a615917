#ifndef VPI_LANG_LOOP_PRESSURE_H
#define VPI_LANG_LOOP_PRESSURE_H

#include "lang/loop/loop.h"

// For a nest that has been swept.
void pressure_relieve(Nest *nest);

#endif
