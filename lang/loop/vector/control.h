// Builds a trip's statements under the mask of the running lanes.
#ifndef VPI_LANG_LOOP_VECTOR_CONTROL_H
#define VPI_LANG_LOOP_VECTOR_CONTROL_H

#include "lang/loop/vector/vectoriser.h"

void control_trip(Vectoriser *v);

#endif
