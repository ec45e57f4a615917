#include "lang/loop/index/affine.h"

#include "lang/ir/range.h"

enum { MAX_STEPS = 64, SMALL = 1 << 29 };

Solver solver_for(Program *program, Instr *root) {
    Solver s = {.b = builder_before(program, root), .root = root};
    s.holds = solver_int(&s, 1);
    for (const Instr *at = root->parent->owner; at && !s.deferred; at = at->parent->owner)
        if (at->op == OP_DEFER) s.deferred = at;
    return s;
}

static Instr *add(Solver *s, Instr *a, Instr *b) {
    return solver_op(s, OP_ADD, a, b);
}
static Instr *mul(Solver *s, Instr *a, Instr *b) {
    return solver_op(s, OP_MUL, a, b);
}
static Instr *less_one(Solver *s, Instr *a) {
    return solver_op(s, OP_SUB, a, solver_int(s, 1));
}
static Instr *negated(Solver *s, Instr *a) {
    return solver_op(s, OP_SUB, solver_int(s, 0), a);
}

Instr *solver_both(Solver *s, Instr *a, Instr *b) {
    return ir_is_int(a, 1) ? b : ir_is_int(b, 1) ? a : solver_op(s, OP_AND, a, b);
}

void solver_assume(Solver *s, Instr *condition) {
    s->holds = solver_both(s, s->holds, condition);
}

Instr *solver_small(Solver *s, Instr *value) {
    if (!range_fits(value->range, -SMALL, SMALL))
        solver_assume(s, solver_op(s, OP_INSIDE, add(s, value, solver_int(s, SMALL)),
                                   solver_int(s, 2 * (int64_t)SMALL)));
    return value;
}

static Instr *positive(Solver *s, Instr *value) {
    if (value->range.lo < 1) solver_assume(s, solver_op(s, OP_LT, solver_int(s, 0), value));
    return solver_small(s, value);
}

bool affine_same_value(const Instr *a, const Instr *b) {
    if (a == b || !a || !b) return a == b;
    if (a->op != b->op || !ir_is(a, IS_PURE)) return ir_same_int(a, b);
    for (int k = 0; k < a->count; k++)
        if (!ir_same_int(a->args[k], b->args[k])) return false;
    return true;
}

bool affine_same_term(const AffineTerm *a, const AffineTerm *b) {
    return a->kind == b->kind && a->value == b->value && a->floors == b->floors &&
           affine_same_value(a->step, b->step) && affine_same_value(a->start, b->start) &&
           affine_same_value(a->divisor, b->divisor) && affine_same_value(a->modulus, b->modulus);
}

Instr *affine_trips(const Instr *counter) {
    return counter->target->args[counter->imm.i];
}

static bool add_term(Solver *s, Affine *form, AffineTerm term) {
    if (s->linear && term.kind != TERM_COUNTER) return false;
    int k = 0;
    while (k < form->count && !affine_same_term(&form->terms[k], &term)) k++;
    if (k == AFFINE_TERMS) return false;
    if (k < form->count) term.scale = add(s, form->terms[k].scale, term.scale);
    form->terms[k] = term;
    form->count += k == form->count;
    return true;
}

static bool add_value(Solver *s, Affine *form, Instr *value, Instr *scale);

static bool parse(Solver *s, Instr *value, Affine *form) {
    *form = (Affine){.base = solver_int(s, 0), .offset = solver_int(s, 0)};
    return add_value(s, form, value, solver_int(s, 1));
}

// What the operation divides by, with shifts and masks as powers of two; or NULL.
static Instr *divisor_of(Solver *s, const Instr *value) {
    Instr *by = value->count == 2 ? value->args[1] : NULL;
    if (!by) return NULL;
    if (value->op == OP_DIV || value->op == OP_MOD)
        return by->range.hi > 0 && !ir_within(by, s->root) ? by : NULL;
    if (by->op != OP_CONST || !range_fits(by->range, 0, SMALL)) return NULL;
    if (value->op == OP_SHR) return by->imm.i < 29 ? solver_int(s, INT64_C(1) << by->imm.i) : NULL;
    return value->op == OP_AND && !(by->imm.i & (by->imm.i + 1)) ? solver_int(s, by->imm.i + 1) : NULL;
}

static bool digit_of(Solver *s, const Instr *value, AffineTerm *digit) {
    Instr *by = s->linear ? NULL : divisor_of(s, value);
    Affine dividend;
    if (!by || !parse(s, value->args[0], &dividend) || dividend.count != 1) return false;
    *digit = dividend.terms[0];
    Instr *start = add(s, dividend.base, dividend.offset);
    if (digit->kind == TERM_COUNTER && digit->scale->range.hi > 0)
        *digit = (AffineTerm){.kind = TERM_DIGIT,
                              .value = digit->value,
                              .step = digit->scale,
                              .start = start,
                              .divisor = solver_int(s, 1),
                              .floors = start->range.lo < 0 && (value->op == OP_SHR || value->op == OP_AND)};
    else if (digit->kind != TERM_DIGIT || !ir_is_int(digit->scale, 1) || !ir_is_int(start, 0) ||
             digit->start->range.lo < 0) // shifts and divisions round negative numbers differently
        return false;
    Instr *modulus = digit->modulus;
    if (modulus && (modulus->op != OP_CONST || by->op != OP_CONST || modulus->imm.i % by->imm.i))
        return false;
    if (value->op == OP_MOD || value->op == OP_AND) return digit->modulus = by, true;
    if (modulus) digit->modulus = solver_op(s, OP_DIV, modulus, by);
    digit->divisor = ir_is_int(digit->divisor, 1) ? by : mul(s, positive(s, digit->divisor), positive(s, by));
    return true;
}

// Where a guard bounds a value that does not move with the block, its range says more than its form.
static bool is_guarded(Solver *s, Instr *value, Range *range) {
    const Conditions *conditions = s->conditions;
    if (!conditions || !ir_within(value, s->root)) return false;
    *range = conditions_range(conditions, value);
    if (range_equal(*range, value->range) || !range_fits(*range, INT32_MIN, INT32_MAX)) return false;
    Affine form;
    int steps = s->steps;
    s->conditions = NULL;
    bool parsed = parse(s, value, &form), still = true;
    s->conditions = conditions, s->steps = steps;
    for (int k = 0; parsed && k < form.count; k++)
        still &= form.terms[k].kind == TERM_OPAQUE || form.terms[k].value->target != s->root;
    return still;
}

// Adds value * scale.
static bool add_value(Solver *s, Affine *form, Instr *value, Instr *scale) {
    if (s->steps++ > MAX_STEPS) return false;
    Instr *a = value->count ? value->args[0] : NULL, *b = value->count > 1 ? value->args[1] : NULL;
    Range guarded;
    if (is_guarded(s, value, &guarded))
        return add_term(s, form,
                        (AffineTerm){.kind = TERM_OPAQUE, .value = value, .scale = scale, .range = guarded});
    // Deferred work has the values that its kernel recorded, but not their operands.
    bool opens = !s->deferred || ir_within(value, s->deferred);
    if (b && value->op == OP_ADD && ((b->op == OP_CONST && opens) || ir_within(value, s->root)))
        return add_value(s, form, a, scale) && add_value(s, form, b, scale);
    if (!ir_within(value, s->root)) {
        Instr *product = mul(s, value, scale), **sum = product->op == OP_CONST ? &form->offset : &form->base;
        *sum = add(s, *sum, product);
        return true;
    }
    if (b && value->op == OP_SUB)
        return add_value(s, form, a, scale) && add_value(s, form, b, negated(s, scale));
    if (b && value->op == OP_SHL && b->op == OP_CONST)
        return add_value(s, form, a, solver_op(s, OP_SHL, scale, b));
    if (b && value->op == OP_MUL && !ir_within(b, s->root)) return add_value(s, form, a, mul(s, scale, b));
    if (b && value->op == OP_MUL && !ir_within(a, s->root)) return add_value(s, form, b, mul(s, scale, a));
    AffineTerm term;
    if (value->op == OP_IV && !ir_within(affine_trips(value), s->root))
        term = (AffineTerm){.kind = TERM_COUNTER, .value = value};
    else if (!digit_of(s, value, &term))
        term = (AffineTerm){.kind = TERM_OPAQUE, .value = value, .range = value->range};
    term.scale = scale;
    return (term.kind != TERM_OPAQUE || range_fits(value->range, INT32_MIN, INT32_MAX)) &&
           add_term(s, form, term);
}

bool affine_of(Solver *s, Instr *index, Affine *form) {
    s->steps = 0;
    return parse(s, index, form);
}

Instr *affine_scale(Solver *s, const Affine *form, const AffineTerm *term) {
    for (int k = 0; k < form->count; k++)
        if (affine_same_term(&form->terms[k], term)) return form->terms[k].scale;
    return solver_int(s, 0);
}

bool affine_is_shift(Solver *s, Instr *index, const Instr *counter, int64_t *shift) {
    Affine form;
    if (!affine_of(s, index, &form) || form.count != 1 || !ir_is_int(form.base, 0)) return false;
    *shift = form.offset->imm.i;
    return form.terms[0].kind == TERM_COUNTER && form.terms[0].value == counter &&
           ir_is_int(form.terms[0].scale, 1);
}

// Simplifying leaves a sum's constant last.
bool affine_is_near(const Instr *index, const Instr *counter, int64_t reach, int64_t *shift) {
    bool moved = index->op == OP_ADD && index->args[1]->op == OP_CONST;
    *shift = moved ? index->args[1]->imm.i : 0;
    return (moved ? index->args[0] : index) == counter && *shift >= -reach && *shift <= reach;
}

bool affine_steps_by_one(const Instr *index, const Instr *counter) {
    bool sums = index->op == OP_ADD || index->op == OP_SUB;
    for (int k = 0; k < 2 && (sums || index->op == OP_MUL); k++)
        if (sums ? !ir_within(index->args[k], counter->target) : ir_is_int(index->args[k], -1))
            return affine_steps_by_one(index->args[!k], counter);
    return index == counter;
}

// Which operand of a sum stays the same throughout the counter's loop, or -1.
static int invariant_addend(const Instr *index, const Instr *counter) {
    for (int k = 1; k >= 0 && index->op == OP_ADD; k--)
        if (!ir_within(index->args[k], counter->target)) return k;
    return -1;
}

bool affine_start_of(const Instr *index, const Instr *counter, const Instr **start) {
    int k = invariant_addend(index, counter);
    *start = k < 0 ? NULL : index->args[k];
    return (k < 0 ? index : index->args[!k]) == counter;
}

bool affine_follows(const Instr *index, const Instr *counter) {
    if (index->op == OP_EDGE && index->flags & FLAG_INTERIOR) return affine_follows(index->args[0], counter);
    int k = invariant_addend(index, counter);
    return k < 0 ? index == counter : affine_follows(index->args[!k], counter);
}

// Of a term before it is scaled.
static Interval term_bounds(Solver *s, const AffineTerm *term) {
    if (term->kind == TERM_OPAQUE)
        return (Interval){solver_small(s, solver_int(s, term->range.lo)),
                          solver_small(s, solver_int(s, term->range.hi))};
    Instr *zero = solver_int(s, 0), *last = less_one(s, solver_small(s, affine_trips(term->value)));
    if (term->kind == TERM_COUNTER) return (Interval){zero, last};
    Instr *start = solver_small(s, term->start), *divisor = positive(s, term->divisor);
    Instr *end = solver_small(s, add(s, mul(s, positive(s, term->step), last), start));
    Instr *below = start->range.lo < 0 ? solver_op(s, OP_LT, start, zero) : zero;
    if (!term->modulus)
        return (Interval){solver_op(s, OP_SUB, solver_op(s, OP_DIV, start, divisor), below),
                          solver_op(s, OP_DIV, end, divisor)};
    Instr *most = less_one(s, positive(s, term->modulus));
    return (Interval){mul(s, below, negated(s, most)), most};
}

Interval affine_bounds(Solver *s, const Affine *form, unsigned omitted) {
    Instr *start = add(s, solver_small(s, form->offset), solver_small(s, form->base));
    Interval sum = {start, start};
    for (int k = 0; k < form->count; k++) {
        Interval own = term_bounds(s, &form->terms[k]);
        Instr *scale = solver_small(s, form->terms[k].scale);
        if (omitted >> k & 1) continue;
        Instr *a = mul(s, scale, own.lo), *b = mul(s, scale, own.hi);
        bool rises = scale->range.lo >= 0, falls = scale->range.hi <= 0;
        sum.lo = add(s, sum.lo, rises ? a : falls ? b : solver_op(s, OP_MIN, a, b));
        sum.hi = add(s, sum.hi, rises ? b : falls ? a : solver_op(s, OP_MAX, a, b));
    }
    return sum;
}

Interval interval_union(Solver *s, Interval all, Interval one) {
    return all.lo ? (Interval){solver_op(s, OP_MIN, all.lo, one.lo), solver_op(s, OP_MAX, all.hi, one.hi)}
                  : one;
}

bool affine_slope(Solver *s, const Affine *form, const Instr *counter, Slope *slope) {
    const AffineTerm *term = NULL;
    for (int k = 0; k < form->count; k++) {
        if (form->terms[k].value != counter || form->terms[k].modulus) continue;
        if (term) return false;
        term = &form->terms[k];
    }
    if (!term || term->kind == TERM_OPAQUE || (term->kind == TERM_DIGIT && term->scale->range.lo < 1))
        return false;
    Interval rest = affine_bounds(s, form, 1U << (term - form->terms));
    *slope = (Slope){term->scale, solver_int(s, 1), rest.lo, rest.hi};
    if (term->kind == TERM_COUNTER) return true;
    // Scaling a quotient scales what it rounded off, and a negative dividend may round up.
    Instr *slack = less_one(s, term->divisor), *start = mul(s, term->scale, term->start);
    Instr *up = solver_op(s, OP_MIN, slack, solver_op(s, OP_MAX, negated(s, term->start), solver_int(s, 0)));
    slope->scale = solver_small(s, mul(s, term->scale, term->step));
    slope->divisor = term->divisor;
    slope->lo = add(s, mul(s, solver_small(s, rest.lo), term->divisor),
                    solver_op(s, OP_SUB, start, mul(s, less_one(s, term->scale), slack)));
    slope->hi =
        add(s, mul(s, solver_small(s, rest.hi), term->divisor), add(s, start, mul(s, term->scale, up)));
    return true;
}
