#include "lang/pass/indexes.h"

#include "lang/ir/apply.h"
#include "lang/ir/build.h"
#include "lang/ir/range.h"

// Numbers below SANE can be multiplied and summed over all terms without wrapping.
enum { MAX_TERMS = 6, MAX_STEPS = 64, MAX_SITES = 2000, SANE = 1 << 29 };

// base + offset + the sum of counter * scale
typedef struct {
    Instr *counter[MAX_TERMS], *scale[MAX_TERMS];
    int count;
    Instr *base, *offset; // `offset` is a constant
} Linear;

typedef struct {
    Builder b;
    const Instr *root, *deferred; // the nearest DEFER around the block, or NULL
    Instr *sane;
    int steps;
} Solver;

typedef struct {
    Instr *lo, *hi;
} Reach;

static Solver solver_for(Program *program, Instr *root) {
    Solver s = {.b = builder_before(program, root), .root = root};
    s.sane = build_int(&s.b, 1);
    for (const Instr *at = root->parent->owner; at && !s.deferred; at = at->parent->owner)
        if (at->op == OP_DEFER) s.deferred = at;
    return s;
}

static Instr *op(Solver *s, Op operation, Instr *a, Instr *b) {
    return build_op2(&s->b, operation, a, b);
}
static Instr *number(Solver *s, int64_t value) {
    return build_int(&s->b, value);
}

static Instr *both(Solver *s, Instr *a, Instr *b) {
    return ir_is_int(a, 1) ? b : ir_is_int(b, 1) ? a : op(s, OP_AND, a, b);
}

static Instr *checked(Solver *s, Instr *value) {
    if (!range_fits(value->range, -SANE, SANE))
        s->sane = both(s, s->sane,
                       op(s, OP_INSIDE, op(s, OP_ADD, value, number(s, SANE)), number(s, 2 * (int64_t)SANE)));
    return value;
}

static bool same_value(const Instr *a, const Instr *b) {
    if (a == b) return true;
    if (a->op != b->op || a->op == OP_CONST || !ir_is(a, IS_PURE))
        return a->op == OP_CONST && ir_is_int(b, a->imm.i);
    for (int k = 0; k < a->count; k++)
        if (a->args[k] != b->args[k] && !(a->args[k]->op == OP_CONST && same_value(a->args[k], b->args[k])))
            return false;
    return true;
}

static bool add_counter(Solver *s, Linear *linear, Instr *counter, Instr *scale) {
    if (ir_within(counter->target->args[counter->imm.i], s->root)) return false;
    int k = 0;
    while (k < linear->count && linear->counter[k] != counter) k++;
    if (k == MAX_TERMS) return false;
    linear->counter[k] = counter;
    linear->scale[k] = k < linear->count ? op(s, OP_ADD, linear->scale[k], scale) : scale;
    linear->count += k == linear->count;
    return true;
}

// Adds value * scale.
static bool add_value(Solver *s, Linear *linear, Instr *value, Instr *scale) {
    if (s->steps++ > MAX_STEPS) return false;
    Instr *a = value->count ? value->args[0] : NULL, *b = value->count > 1 ? value->args[1] : NULL;
    // Deferred work has the values that its kernel recorded, but not their operands.
    bool opens = !s->deferred || ir_within(value, s->deferred);
    if (b && value->op == OP_ADD && ((b->op == OP_CONST && opens) || ir_within(value, s->root)))
        return add_value(s, linear, a, scale) && add_value(s, linear, b, scale);
    if (!ir_within(value, s->root)) {
        Instr *product = op(s, OP_MUL, value, scale),
              **sum = product->op == OP_CONST ? &linear->offset : &linear->base;
        *sum = op(s, OP_ADD, *sum, product);
        return true;
    }
    if (value->op == OP_IV) return add_counter(s, linear, value, scale);
    if (!b) return false;
    if (value->op == OP_SUB)
        return add_value(s, linear, a, scale) && add_value(s, linear, b, op(s, OP_SUB, number(s, 0), scale));
    if (value->op == OP_SHL && b->op == OP_CONST) return add_value(s, linear, a, op(s, OP_SHL, scale, b));
    if (value->op != OP_MUL || (ir_within(a, s->root) && ir_within(b, s->root))) return false;
    return ir_within(a, s->root) ? add_value(s, linear, a, op(s, OP_MUL, scale, b))
                                 : add_value(s, linear, b, op(s, OP_MUL, scale, a));
}

static bool linear_of(Solver *s, Instr *value, Linear *linear) {
    *linear = (Linear){.base = number(s, 0), .offset = number(s, 0)};
    s->steps = 0;
    return add_value(s, linear, value, number(s, 1));
}

static Instr *scale_of(Solver *s, const Linear *linear, int dimension) {
    for (int k = 0; k < linear->count; k++)
        if (linear->counter[k] == s->root->loop->iv[dimension]) return linear->scale[k];
    return number(s, 0);
}

// The least and the greatest that the index can be when the block's counters in `fixed` are 0.
static Reach reach_of(Solver *s, const Linear *linear, unsigned fixed, bool with_base) {
    Instr *start = checked(s, linear->offset);
    if (with_base) start = op(s, OP_ADD, start, checked(s, linear->base));
    Reach reach = {start, start};
    for (int k = 0; k < linear->count; k++) {
        const Instr *counter = linear->counter[k];
        Instr *count = checked(s, counter->target->args[counter->imm.i]),
              *scale = checked(s, linear->scale[k]);
        if (counter->target == s->root && fixed >> counter->imm.i & 1) continue;
        Instr *far = op(s, OP_MUL, scale, op(s, OP_SUB, count, number(s, 1)));
        if (scale->range.lo < 0) reach.lo = op(s, OP_ADD, reach.lo, op(s, OP_MIN, far, number(s, 0)));
        if (scale->range.hi > 0) reach.hi = op(s, OP_ADD, reach.hi, op(s, OP_MAX, far, number(s, 0)));
    }
    return reach;
}

static Reach widen(Solver *s, Reach all, Reach one) {
    return all.lo ? (Reach){op(s, OP_MIN, all.lo, one.lo), op(s, OP_MAX, all.hi, one.hi)} : one;
}

// Whether index `position` tells counter `dimension`, given the counters in `known`: its step must be wider
// than all that the other terms can add.
static Instr *tells(Solver *s, const Use *use, int position, int dimension, unsigned known) {
    Linear first = {0}, linear;
    Reach all = {0};
    bool with_base = false;
    for (int round = 0; round < 2; round++)
        for (int k = 0; k < use->sites.count; k++) {
            const Instr *site = use->sites.items[k];
            if (site->op == OP_COPY || position >= ir_index_count(site) ||
                !linear_of(s, site->args[1 + position], &linear))
                return NULL;
            if (k == 0) first = linear;
            for (int d = 0; d < 4; d++)
                if ((d == dimension || known >> d & 1) &&
                    !same_value(scale_of(s, &first, d), scale_of(s, &linear, d)))
                    return NULL;
            if (ir_is_int(scale_of(s, &linear, dimension), 0)) return NULL;
            with_base |= !same_value(first.base, linear.base);
            if (round) all = widen(s, all, reach_of(s, &linear, known | 1U << dimension, with_base));
        }
    if (!all.lo) return NULL;
    Instr *step = build_op1(&s->b, OP_ABS, scale_of(s, &first, dimension)),
          *spread = op(s, OP_SUB, all.hi, all.lo);
    if (ir_is_int(step, 1) && !ir_is_int(spread, 0)) return NULL;
    Instr *wider = op(s, OP_LT, spread, step);
    return ir_is_int(wider, 0) ? NULL : wider;
}

Instr *indexes_distinct(Program *program, const Kernel *kernel, const Use *use) {
    Solver s = solver_for(program, kernel->root);
    Instr *all = number(&s, 1);
    unsigned known = 0;
    if (use->sites.count > MAX_SITES) return NULL;
    for (int d = 0; d < 4; d++) known |= (unsigned)(kernel->root->args[d]->range.hi <= 1) << d;
    // Certain proofs come first, then slower counters before faster ones, as in `a[y * width + x]`.
    for (int attempt = 0; attempt < 8 && known != 15; attempt++)
        for (int d = 3; d >= 0; d--)
            for (int position = 0; position < 4 && !(known >> d & 1); position++) {
                Instr *sane = s.sane, *condition = tells(&s, use, position, d, known);
                if (!condition || (attempt < 4 && condition->op != OP_CONST)) {
                    s.sane = sane;
                    continue;
                }
                all = both(&s, all, condition);
                known |= 1U << d;
            }
    return known == 15 ? both(&s, all, s.sane) : NULL;
}

void indexes_find_rows(Program *program, Kernel *kernel, Use *use) {
    Solver s = solver_for(program, kernel->root);
    Reach all = {0};
    int64_t scale = 0;
    if (kernel->root->loop->rank != 2) return;
    for (int k = 0; k < use->sites.count; k++) {
        const Instr *site = use->sites.items[k];
        Linear linear;
        if (site->op == OP_COPY || ir_index_count(site) != 2) return;
        Instr *row = site->args[2];
        if (row->op == OP_EDGE && ir_is_int(row->args[2], BORDER_CLAMP)) row = row->args[0];
        if (!linear_of(&s, row, &linear)) return;
        const Instr *step = scale_of(&s, &linear, 1);
        if (step->op != OP_CONST || step->imm.i < 1 || (k && step->imm.i != scale)) return;
        scale = step->imm.i;
        all = widen(&s, all, reach_of(&s, &linear, 2, true));
    }
    use->rows = (RowReach){scale, all.lo, all.hi};
    kernel->sane = both(&s, kernel->sane, s.sane);
}

// The quotient rounded up, for a dividend that matters only when it is positive.
static Instr *steps_for(Solver *s, Instr *distance, int64_t step) {
    return op(s, OP_DIV, op(s, OP_ADD, distance, number(s, step - 1)), number(s, step));
}

void indexes_find_interior(Program *program, Kernel *kernel) {
    Instr *root = kernel->root;
    Solver s = solver_for(program, root);
    Instr *bound[4] = {number(&s, 0), root->args[0], number(&s, 0), root->args[1]};
    bool any = false;
    EACH_COMPILED (instr, kernel) {
        Linear linear;
        if ((instr->op != OP_INSIDE && instr->op != OP_EDGE) || ir_within(instr->args[1], root) ||
            !linear_of(&s, instr->args[0], &linear))
            continue;
        // A row's border rule is worked out once for the row, so only its guards are worth removing.
        int d = ir_is_int(scale_of(&s, &linear, 0), 0), others = 0;
        for (int k = 0; k < linear.count; k++)
            others += linear.counter[k]->target == root && linear.counter[k]->imm.i != d;
        const Instr *step = scale_of(&s, &linear, d);
        if (others || (d && instr->op == OP_EDGE) || step->op != OP_CONST || !step->imm.i ||
            !range_fits(step->range, -SANE, SANE))
            continue;
        Reach reach = reach_of(&s, &linear, 1U << d, true);
        Instr **range = d ? bound + 2 : bound, *last = op(&s, OP_SUB, instr->args[1], number(&s, 1));
        // An index that falls is inside exactly where its mirror image, which rises, is.
        if (step->imm.i < 0) reach = (Reach){op(&s, OP_SUB, last, reach.hi), op(&s, OP_SUB, last, reach.lo)};
        int64_t pace = step->imm.i < 0 ? -step->imm.i : step->imm.i;
        range[0] = op(&s, OP_MAX, range[0], steps_for(&s, op(&s, OP_SUB, number(&s, 0), reach.lo), pace));
        range[1] = op(&s, OP_MIN, range[1], steps_for(&s, op(&s, OP_SUB, instr->args[1], reach.hi), pace));
        instr->flags |= FLAG_INTERIOR;
        any = true;
    }
    for (int k = 0; any && k < 4; k++) kernel->interior[k] = op(&s, OP_MUL, bound[k], s.sane);
}
