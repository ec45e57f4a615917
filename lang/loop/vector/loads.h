// Loads in a trip, all planned by loads_plan before any is made. An UPDATE counts as a load too.
#ifndef VPI_LANG_LOOP_VECTOR_LOADS_H
#define VPI_LANG_LOOP_VECTOR_LOADS_H

#include "lang/loop/vector/vectoriser.h"

static inline bool load_is_safe(const Instr *load) {
    return load->flags & (FLAG_SAFE | FLAG_COVERS);
}

static inline bool load_is_written(const Vectoriser *v, const Instr *load) {
    return use_of(v->kernel, ir_buffer(load))->written;
}

static inline bool load_needs_mask(const Vectoriser *v, const Instr *load) {
    return !fact_of(v, load)->waits && !load_is_safe(load) && v->mask;
}

void loads_plan(Vectoriser *v);
// A row that is outside the buffer can be a row of zeros instead, which saves masking each vector; or NULL.
Node *load_zero_row(const Vectoriser *v, const Instr *load);
// Adds the read, which is shared and hoisted where that is right.
Node *load_memory(Vectoriser *v, const Instr *load, Node model);
// At the place of a varying load, which is made there unless it can wait until it is asked for.
void load_visit(Vectoriser *v, const Instr *load);
Node *load_scalar(Vectoriser *v, const Instr *load);
int load_bytes(Vectoriser *v, const Instr *load, int bytes);
Node *load_lanes(Vectoriser *v, const Instr *load, int bytes, int part);
// For a load of bytes: the lanes of `bytes` that hold it, and in which of their fields; or NULL.
Node *load_word(Vectoriser *v, const Instr *load, int bytes, int part, int *field);
// For a load of bytes that are `step` apart, in 32-bit lanes: the address of the first lane's stretch of that
// many, and its place in that. Otherwise NULL.
Node *load_start(Vectoriser *v, const Instr *load, int64_t step, int *cell);
// Whether each lane reads the cell after that of the lane before, in columns that are a constant away from
// those of `like`.
bool load_slides(Vectoriser *v, const Instr *load, const Instr *like, int64_t *offset);

#endif
