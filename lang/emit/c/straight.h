// A body without branches that only computes and stores, with each iteration's cells next to the last one's.
// Its order is free, so it is cut into parts that share nothing, such as the planes of a filter, and each
// part sweeps the rows on its own. Iterations that collide at run time still store in order, since with words
// they are never in one row.
//
// Widening and narrowing bytes takes a vector unit more work than most filters do. So an iteration of the
// emitted loop loads and stores whole words, and takes the pixels in them apart by shifts.
//
// A value that neighbours read (see neighbour_code) is computed once, into a ring of the latest rows.
#ifndef VPI_LANG_EMIT_C_STRAIGHT_H
#define VPI_LANG_EMIT_C_STRAIGHT_H

#include "lang/emit/emitter.h"

enum { MOST_PARTS = 8, MOST_RINGS = 8 };

// The column of an access: step * x + offset, plus something that is the same along the row unless `exact`.
typedef struct {
    int step, offset;
    bool exact;
} Column;

typedef struct {
    uint16_t *sweeps; // by number: the sweeps that need the instruction
    int parts;
    const Instr *rings[MOST_RINGS];
    int ring_count;
    int left, right, up, down; // how far away a ring is read
    int lanes;                 // the iterations in one of the emitted loop's
    int word_bytes;            // of the widest word; 1 when cells are loaded one by one
} Straight;

// Each part has a sweep that fills its rings and one that stores.
static inline unsigned sweep_bit(int part, bool fills) {
    return 1U << (2 * part + fills);
}
static inline bool in_sweep(const Straight *straight, const Instr *instr, unsigned sweep) {
    return straight->sweeps[number_of(instr)] & sweep;
}

// straight.c: false for any other kind of body. Free `sweeps` either way.
bool straight_find(const Kernel *kernel, Straight *straight);
bool straight_column(const Instr *index, Column *column);
// The size of the words that an access with this step goes through.
int straight_word(const Straight *straight, int step);
// The ring that a storing sweep reads this value from, or -1.
int straight_ring(const Straight *straight, const Instr *value);

// sweeps.c: emits all the chunk's rows.
void emit_sweeps(Emitter *e, const Straight *straight);

// kernel.c: narrows `start` and `end` to the row's interior; with none, both are `right`.
void emit_interior_bounds(Emitter *e);
// Whether whole rows can be outside the interior. Otherwise its sides are not worth a compiler's vectors.
bool has_row_guard(const Kernel *kernel);

#endif
