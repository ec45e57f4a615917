// Cuts a parallel kernel's body into stages, each a loop over a strip of neighbouring iterations. A compiler
// vectorises only an innermost loop without lookups; so lookups get stages of their own, and an inner loop
// that is the same for all iterations goes outside the stages of its body.
#ifndef VPI_LANG_EMIT_C_STAGES_H
#define VPI_LANG_EMIT_C_STAGES_H

#include "lang/emit/emitter.h"

// A body of this weight is cut up as well, since a compiler's time for a loop grows faster than the loop.
enum { LONG_BODY = 800 };

typedef struct {
    bool varies; // from one iteration of the strip to the next
    int step;    // for an index that is cheap to compute again in each stage: its step, or 1; else 0
    bool again;  // a load that each stage makes for itself
    bool bulk;   // made for the whole strip by a function of strips.h
    bool rare;   // an IF whose stage visits only the iterations that take it
    int users;
    bool outside; // a loop that goes around stages
    int stage;    // from 1, in order; 0 for what does not vary
    bool kept;    // in an array, for later stages
} Staged;

typedef struct {
    Staged *values; // by number
    int *var_stage; // by use: the one stage of a private variable, or -1 when it is kept in an array
    int stages, arrays;
    // Strips are whole vectors, of which the last overlaps. A compiler then makes one copy of each stage, not
    // three.
    bool whole;
} Stages;

// False when it cannot be done, or would not pay. Free the result either way.
bool stages_find(const Kernel *kernel, Stages *stages);
void stages_free(Stages *stages);
static inline Staged *staged(const Stages *stages, const Instr *value) {
    return &stages->values[number_of(value)];
}
// Emits the iterations from `from` up to `to` of one row.
void emit_strips(Emitter *e, const Stages *stages, const char *from, const char *to);
// Emits a NEAR_POW from one of a strip's arrays to another.
void emit_near_powers(Emitter *e, const Instr *power, const char *from, const char *to);

#endif
