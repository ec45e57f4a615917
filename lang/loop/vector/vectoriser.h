// The context that the files of the vectoriser share. It runs neighbouring iterations of a block's first
// dimension in the lanes of vectors, whatever loops and branches are inside.
//
// A trip of the loop does as many iterations as a vector has lanes of the `narrowest` size, `unroll` times.
// A value of wider lanes takes several vectors, its parts, and its iterations are dealt out to them in turn.
// With bytes as the narrowest, part 0 of a 16-bit value has the even iterations and part 1 the odd ones. So a
// mask or a shift widens a value, and no lane crosses the vector.
#ifndef VPI_LANG_LOOP_VECTOR_VECTORISER_H
#define VPI_LANG_LOOP_VECTOR_VECTORISER_H

#include "lang/loop/loop.h"

enum { MOST_PARTS = 16, MOST_ATOMS = 6 };

// From one lane to the next a value stays the same, grows by a constant, or does anything.
typedef enum { UNIFORM, LINEAR, VARYING } Variation;

// step * x + offset + the sum of scale * atom, where atoms are uniform.
typedef struct {
    const Instr *atom[MOST_ATOMS];
    int64_t scale[MOST_ATOMS], step, offset;
    int count;
} LaneForm;

// A number or a mask in all its parts.
typedef struct {
    Node *part[MOST_PARTS];
} Parts;

typedef struct LoadWindow LoadWindow;
typedef struct Transposed Transposed;

// What is known of an instruction, and what has been made of it.
typedef struct {
    Variation variation;
    LaneForm form;
    int users;
    bool certain; // an INSIDE or an EDGE whose index is in range, in the interior
    bool waits;   // a LOAD that is made when it is first asked for
    bool fetched; // a gather that has asked for the rows below
    bool masked;  // a SCOPE that lanes leave at different times
    bool leaves;  // some lanes may leave it for a scope outside
    Body *home;
    Node *scalar;      // a uniform value, or the node of a SCOPE
    Parts *made[2][4]; // as a number and as a mask, by the size of a lane
    Parts *alive;      // the lanes that have not left a masked SCOPE
    LoadWindow *window;
    const Instr *partner;        // a gather whose word holds this LOAD too
    const Instr *follower;       // the LOAD that has this one as its partner
    const Instr *first_of_group; // of the stores that are interleaved with this STORE
    Transposed *tile;
} Fact;

typedef struct {
    bool varies;
    LaneType type;
    bool paired;  // see add_pairs in variables.c
    Parts held;   // variables of the loop IR; only the first, for a uniform one
    Parts totals; // of a reduction: what the finished trips of this row came to
    Node *start;  // of a buffer's cells
} VarFact;

typedef struct {
    Nest *nest;
    const Kernel *kernel;
    Fact *facts;   // by number
    VarFact *vars; // by use
    bool interior; // FLAG_INTERIOR holds along the row
    int rows;      // that the trip runs, of which this is one
    int mask_bytes;
    const Parts *mask; // the lanes that are running; NULL for all

    Node *column;   // of the first lane
    Node *first;    // a column that is a whole number of trips before that, and changes less often
    Node *lanes;    // how many there are
    Node *bail_out; // a scope whose end runs this trip's iterations one by one instead
    const Body *trip;
    int bail_outs, commits, depth;
    bool ordered; // it also bails out for work that must be in order, which is less rare
    bool divergent_loop, transposes, has_privates;
    Node *unchecked; // the bits of the cells that are speculated to be small, and have not yet been checked
    const Var *gathered, *scattered;
    int carried; // vectors that pass from one trip of an inner loop to the next
} Vectoriser;

static inline Fact *fact_of(const Vectoriser *v, const Instr *value) {
    return &v->facts[number_of(v->kernel, value)];
}
static inline VarFact *var_fact(const Vectoriser *v, const Var *var) {
    return &v->vars[use_index(v->kernel, var)];
}
static inline Variation variation_of(const Vectoriser *v, const Instr *value) {
    return value->op == OP_CONST ? UNIFORM : fact_of(v, value)->variation;
}
static inline int part_count(const Vectoriser *v, int bytes) {
    return v->nest->unroll * bytes / v->nest->narrowest;
}
static inline Node *scalar_op(const Vectoriser *v, Op op, Node *a, Node *b) {
    return node_scalar(v->nest, op, a, b, NULL);
}
static inline void vectoriser_refuse(const Vectoriser *v, const char *obstacle) {
    if (!v->nest->obstacle) v->nest->obstacle = obstacle;
}

#endif
