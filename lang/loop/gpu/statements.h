// Lowers a kernel's instructions to a thread's nodes, one trip at a time.
#ifndef VPI_LANG_LOOP_GPU_STATEMENTS_H
#define VPI_LANG_LOOP_GPU_STATEMENTS_H

#include "lang/loop/gpu/thread.h"

Trip *trip_of_kernel(Thread *t, const Trip *outer, bool interior);
Trip *trip_of_loop(Thread *t, const Trip *outer, const Instr *block);
Node *trip_value(Thread *t, const Trip *trip, const Instr *value);
static inline Node **trip_entry(Trip *trip, const Instr *value) {
    return &trip->nodes[number_of(trip->kernel, value) - trip->first];
}
// Does nothing for a value that the trip has been given.
void lower_instr(Thread *t, Trip *trip, const Instr *instr);
void lower_region(Thread *t, Trip *trip, const Region *region);
Node *lower_offset(Thread *t, const Trip *trip, const Instr *access);
// The value of a STORE or an UPDATE, as a cell holds it.
Node *lower_cell_value(Thread *t, const Trip *trip, const Instr *store);

#endif
