// Loops over a row's trips, which are cut into subloops where that lets their work overlap.
#ifndef VPI_LANG_LOOP_FISSION_H
#define VPI_LANG_LOOP_FISSION_H

#include "lang/loop/vectoriser.h"

enum { TRIPS_IN_A_SUBLOOP = 16 };

typedef struct {
    Node *from, *to, *step;
    Node *column, *head; // in the loop: its counter, and the last of the nodes that keep that
} Trips;

// Starts a loop over columns.
Trips trips_open(Nest *nest, Trips trips);
// Ends one of at most TRIPS_IN_A_SUBLOOP trips, as several if that pays. Returns how many; 0 when the nest
// would need too much room.
int fission_close(Nest *nest, const Trips *trips);

#endif
