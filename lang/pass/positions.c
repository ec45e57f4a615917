// A float that is made from small integers by sums, products and halving is an exact fraction, so it can be
// cut to an integer without leaving them. Fusion and vector loads can then follow the index.
//
//     a[2 * c.xy - 1]            to_int(to_float(x) * 2.0 - 1.0)     ->    x * 2 - 1
//     sample(a, c.xy / 2)        to_int(floor(to_float(x) / 2.0))    ->    x >> 1
//                                and what the floor leaves           ->    to_float(x & 1) * 0.5
#include "lang/pass/positions.h"

#include "lang/ir/range.h"

#include <math.h>

enum { EXACT = 1 << 24, MOST_SHIFT = 8, DEEPEST = 10, MOST_STEPS = 64 };

// top / 2^shift. There is none if `top` is NULL.
typedef struct {
    Instr *top;
    int shift;
} Fraction;

typedef struct {
    Numbering *n;
    int steps;
} FractionSearch;

static Instr *integer(const FractionSearch *s, int64_t value) {
    return numbering_share(s->n, build_int(&s->n->b, value), 0);
}

static Instr *combine(const FractionSearch *s, Op op, Instr *a, Instr *b) {
    return numbering_op(s->n, op, a, b, NULL);
}

static Fraction fraction(Instr *top, int shift) {
    return (Fraction){shift <= MOST_SHIFT && range_fits(top->range, -EXACT, EXACT) ? top : NULL, shift};
}

static Fraction of_constant(const FractionSearch *s, float value) {
    for (int shift = 0; shift <= MOST_SHIFT; shift++) {
        float top = ldexpf(value, shift);
        if (fabsf(top) <= EXACT && top == floorf(top)) return (Fraction){integer(s, (int64_t)top), shift};
    }
    return (Fraction){0};
}

static Instr *top_at(const FractionSearch *s, Fraction f, int shift) {
    return combine(s, OP_MUL, f.top, integer(s, INT64_C(1) << (shift - f.shift)));
}

static Fraction of_pair(const FractionSearch *s, Op op, Fraction a, Fraction b) {
    if (op == OP_MUL) return fraction(combine(s, op, a.top, b.top), a.shift + b.shift);
    if (op == OP_DIV) {
        int64_t by = b.top->op == OP_CONST ? b.top->imm.i : 0;
        if (by < 1 || by & (by - 1)) return (Fraction){0};
        return fraction(top_at(s, a, a.shift + b.shift), a.shift + __builtin_ctzll((uint64_t)by));
    }
    int shift = a.shift > b.shift ? a.shift : b.shift;
    Instr *left = top_at(s, a, shift);
    return fraction(combine(s, op, left, top_at(s, b, shift)), shift);
}

// The operand that a MIN or a MAX is certain to give, as with the bounds that `sample` sets; or NULL.
static Instr *certain_side(const Instr *value) {
    Instr *a = value->args[0], *b = value->args[1];
    if (a->range.nan || b->range.nan) return NULL;
    if (a->range.most <= b->range.least) return value->op == OP_MIN ? a : b;
    if (b->range.most <= a->range.least) return value->op == OP_MIN ? b : a;
    return NULL;
}

static Fraction find(FractionSearch *s, Instr *value, int depth) {
    Op op = value->op;
    if (depth > DEEPEST || ++s->steps > MOST_STEPS) return (Fraction){0};
    if (op == OP_CONST) return of_constant(s, value->imm.f);
    if (op == OP_TO_FLOAT)
        return value->args[0]->type == TYPE_INT ? fraction(value->args[0], 0) : (Fraction){0};
    bool bound = op == OP_MIN || op == OP_MAX;
    if (bound && certain_side(value)) return find(s, certain_side(value), depth + 1);
    bool pair = bound || op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_DIV;
    Fraction a =
        pair || op == OP_FLOOR || op == OP_NEGATE ? find(s, value->args[0], depth + 1) : (Fraction){0};
    if (!a.top) return a;
    if (op == OP_FLOOR) return fraction(combine(s, OP_SHR, a.top, integer(s, a.shift)), 0);
    if (op == OP_NEGATE) return fraction(combine(s, OP_SUB, integer(s, 0), a.top), a.shift);
    Fraction b = find(s, value->args[1], depth + 1);
    return b.top ? of_pair(s, op, a, b) : b;
}

// Ranges tell of most values that they are no such fraction, before any integer is made for them.
static Fraction search(FractionSearch *s, Instr *value) {
    if (value->type != TYPE_FLOAT || value->range.nan || value->range.least < -EXACT ||
        value->range.most > EXACT)
        return (Fraction){0};
    return find(s, value, 0);
}

static Instr *fraction_of(Numbering *numbering, Instr *value) {
    FractionSearch s = {numbering, 0};
    Fraction found = search(&s, value);
    if (!found.top) return NULL;
    Instr *rest = combine(&s, OP_AND, found.top, integer(&s, (INT64_C(1) << found.shift) - 1));
    Instr *unit = numbering_share(numbering, build_float(&numbering->b, ldexpf(1, -found.shift)), 0);
    return combine(&s, OP_MUL, combine(&s, OP_TO_FLOAT, rest, NULL), unit);
}

Instr *positions_rewrite(Numbering *numbering, Op op, Instr *a, Instr *b) {
    if (op == OP_SUB && b->op == OP_FLOOR && b->args[0] == a) return fraction_of(numbering, a);
    FractionSearch s = {numbering, 0};
    Fraction found = op == OP_TO_INT ? search(&s, a) : (Fraction){0};
    return found.top ? combine(&s, OP_DIV, found.top, integer(&s, INT64_C(1) << found.shift)) : NULL;
}
