// What the files that lower a module share. Each array node is a block of its own, and the common passes fuse
// them:
//
//     node k = k@last + 1                        k = get k@last + 1
//     gnode a@9 = k * self + a[self]@last   ->   new a[]; block 9 { a[][self] = k * self + a@last[self] }
//                                                set k@last = k; copy a@last = a[]
#ifndef VPI_LANG_XFRP_LOWERING_H
#define VPI_LANG_XFRP_LOWERING_H

#include "lang/ir/build.h"
#include "lang/syntax/diagnostics.h"
#include "lang/xfrp/tree.h"

// What a definition has become.
typedef struct {
    bool needed;
    Instr *value; // a constant, or a single value in this tick
    Var *array;   // in this tick
    Var *last;    // either, in the tick before; NULL if nothing reads that
    // For a port.
    Var *file; // an input's rows, or its video
    Var *plane[3];
    Instr *size[2];
} Lowered;

typedef struct {
    Builder b;
    Diagnostics *diag;
    const XfrpModule *module;
    Lowered *lowered; // by position
    Instr *self, *tick;
    Instr *frames; // the frame block that is being lowered, or NULL
    // The function that is being inlined, and what it is given.
    const Definition *function;
    Instr *const *arguments;
    int depth, calls;
    int64_t terms;
    bool deep; // an input picture is, and so the outputs are
} Lowering;

static inline Lowered *lowered(const Lowering *l, const Definition *definition) {
    return &l->lowered[definition->position];
}
static inline CellType cell_of(XfrpType type) {
    return type == XFRP_FLOAT ? CELL_FLOAT : CELL_INT;
}

// terms.c
Instr *term_convert(Builder *b, Instr *value, XfrpType from, XfrpType to);
// The term as that type. No term is 0.
Instr *term_value(Lowering *l, const Term *term, XfrpType type);

// tick.c
// Gives each @last its first value.
void tick_prepare(Lowering *l);
void tick_lower(Lowering *l);
// Stops the run with these numbers and strings, which end with NULL, unless the condition holds.
void tick_require(Lowering *l, Instr *condition, Instr *const *message);

// An array file with one dimension is a series of single values, or else one tick's row.
static inline bool is_flat(const Lowering *l, const Definition *input) {
    return l->b.program->inputs.items[input->file].rank == 1;
}

#endif
