// Loops over a row's trips, which are cut into subloops where that lets their work overlap.
#ifndef VPI_LANG_LOOP_VECTOR_FISSION_H
#define VPI_LANG_LOOP_VECTOR_FISSION_H

#include "lang/loop/loop.h"

enum { TRIPS_IN_A_SUBLOOP = 16 };

// Ends a counted loop of at most TRIPS_IN_A_SUBLOOP trips, as several if that pays. Returns how many; 0 when
// the nest would need too much room.
int fission_close(Nest *nest, const CountedLoop *loop);

#endif
