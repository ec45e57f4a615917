// Indexes as affine forms in the counters of a block and of the loops inside it. With `n` from outside,
//
//     2 * (x + i) - 1 + n        is  n - 1 + 2 * x + 2 * i
//     (y + 1) / 2 - 1            is  -1 + 1 * digit((y + 1) / 2)
//     4 * (t / 8 % 8) + (v & 3)  is  4 * digit(t / 8 % 8) + 1 * opaque(0 to 3)
//
// Sizes and steps are often known only when the block starts, so coefficients and answers are values of the
// IR, built just before the block. Those that nothing uses are swept away later.
#ifndef VPI_LANG_LOOP_INDEX_AFFINE_H
#define VPI_LANG_LOOP_INDEX_AFFINE_H

#include "lang/ir/build.h"
#include "lang/loop/index/conditions.h"

enum { AFFINE_TERMS = 6 };

typedef enum {
    TERM_COUNTER,
    TERM_DIGIT,  // (counter * step + start) / divisor % modulus
    TERM_OPAQUE, // any other value of the block's, of which only the range is known
} AffineKind;

typedef struct {
    AffineKind kind;
    Instr *value; // the counter, or the opaque value
    Instr *scale;
    Instr *step, *start, *divisor, *modulus; // a plain quotient has no modulus
    bool floors;                             // a shift or a mask of a dividend that may be negative
    Range range;                             // of an opaque value
} AffineTerm;

// base + offset + the sum of the terms, each times its scale
typedef struct {
    AffineTerm terms[AFFINE_TERMS];
    int count;
    Instr *base, *offset; // `offset` is a constant
} Affine;

typedef struct {
    Builder b;
    const Instr *root, *deferred; // the nearest DEFER around the block, or NULL
    Instr *holds; // 0 when the answers so far cannot be trusted, as when the numbers are large enough to wrap
    bool linear;  // refuses digits and opaque terms
    const Conditions *conditions; // NULL, or those of the access whose indexes are being read
    int steps;
} Solver;

typedef struct {
    Instr *lo, *hi;
} Interval;

// Where a counter is c, an index is from (c * scale + lo) / divisor to (c * scale + hi) / divisor, rounded
// down.
typedef struct {
    Instr *scale, *divisor, *lo, *hi;
} Slope;

Solver solver_for(Program *program, Instr *root);
static inline Instr *solver_op(Solver *s, Op op, Instr *a, Instr *b) {
    return build_op2(&s->b, op, a, b);
}
static inline Instr *solver_int(Solver *s, int64_t value) {
    return build_int(&s->b, value);
}
// The conjunction of two truth values.
Instr *solver_both(Solver *s, Instr *a, Instr *b);
void solver_assume(Solver *s, Instr *condition);
// Returns the value, and assumes that it is small enough for sums of products of two such not to wrap.
Instr *solver_small(Solver *s, Instr *value);

// Whether two values are certainly equal. Either may be NULL.
bool affine_same_value(const Instr *a, const Instr *b);
// Apart from their scales.
bool affine_same_term(const AffineTerm *a, const AffineTerm *b);

bool affine_of(Solver *s, Instr *index, Affine *form);
// 0 when the form has no such term.
Instr *affine_scale(Solver *s, const Affine *form, const AffineTerm *term);
// Whether the index is the counter plus a constant.
bool affine_is_shift(Solver *s, Instr *index, const Instr *counter, int64_t *shift);
// These four add nothing to the program, so they serve while a kernel is scheduled. The first is the same for
// a shift of at most `reach`.
bool affine_is_near(const Instr *index, const Instr *counter, int64_t reach, int64_t *shift);
// Whether the index goes up or down by one in each trip of the counter.
bool affine_steps_by_one(const Instr *index, const Instr *counter);
// Whether it is the counter plus one value that the loop does not change, which goes in `*start`; NULL for 0.
bool affine_start_of(const Instr *index, const Instr *counter, const Instr **start);
// Whether it is the counter plus any number of those, at least in the kernel's interior.
bool affine_follows(const Instr *index, const Instr *counter);
Instr *affine_trips(const Instr *counter);
// Bounds on the form without the terms whose places are bits of `omitted`.
Interval affine_bounds(Solver *s, const Affine *form, unsigned omitted);
// `all.lo` is NULL at first.
Interval interval_union(Solver *s, Interval all, Interval one);
// False unless one term alone moves steadily with the counter.
bool affine_slope(Solver *s, const Affine *form, const Instr *counter, Slope *slope);

#endif
