// For `c@b { c = a[2 * c.x - 1, c.y / 2] + a[2 * c.x + 1, (c.y + 1) / 2]; }`:
//
//     rows      row y of the block reads rows y / 2 to (y + 1) / 2 of `a`, and stores to row y of `b`
//     cover     every cell of `b` below the block's counts is stored, so its old cells are not needed
//     interior  from column 1 to a.size(0) / 2 no read of `a` needs a guard
#include "lang/loop/index/footprint.h"

#include "lang/base/integer.h"
#include "lang/ir/range.h"
#include "lang/loop/index/affine.h"

enum { MAX_SITES = 4096 };

// Takes a border rule, or the script's own clamp, off a row's index, and notes it in `rows`.
static Instr *unbordered(Solver *s, Instr *row, RowReach *rows) {
    while (ir_within(row, s->root) && (row->op == OP_EDGE || row->op == OP_MIN || row->op == OP_MAX)) {
        int inner = row->op != OP_EDGE && !ir_within(row->args[0], s->root);
        Instr *limit = row->args[!inner],
              *border = row->op == OP_EDGE ? row->args[2] : solver_int(s, BORDER_CLAMP);
        if (ir_within(limit, s->root) || ir_within(border, s->root)) break;
        if (row->op == OP_MAX) solver_assume(s, solver_op(s, OP_LE, limit, solver_int(s, 0)));
        if (row->op == OP_MIN) limit = solver_op(s, OP_ADD, limit, solver_int(s, 1));
        if (row->op != OP_MAX && !rows->count) rows->count = limit;
        if (row->op != OP_MAX) solver_assume(s, solver_op(s, OP_EQ, limit, rows->count));
        if (!rows->border) rows->border = border;
        solver_assume(s, solver_op(s, OP_EQ, border, rows->border));
        row = row->args[inner];
    }
    return row;
}

void footprint_rows(Program *program, const Kernel *kernel, Use *use) {
    const Loop *loop = kernel->root->loop;
    if (loop->rank < 2 || use->sites.count > MAX_SITES) return;
    Solver s = solver_for(program, kernel->root);
    RowReach rows = {0};
    Interval all = {0};
    const Instr *previous = NULL;
    for (int k = 0; k < use->sites.count; k++) {
        const Instr *site = use->sites.items[k];
        if (site->op == OP_COPY || ir_index_count(site) < 2) return;
        if (site->args[2] == previous) continue;
        previous = site->args[2];
        Affine form;
        Slope slope;
        if (!affine_of(&s, unbordered(&s, site->args[2], &rows), &form) ||
            !affine_slope(&s, &form, loop->iv[1], &slope) || slope.scale->range.hi < 1)
            return;
        if (k &&
            !(affine_same_value(slope.scale, rows.scale) && affine_same_value(slope.divisor, rows.divisor)))
            return;
        rows.scale = slope.scale, rows.divisor = slope.divisor;
        all = interval_union(&s, all, (Interval){slope.lo, slope.hi});
    }
    rows.lo = solver_small(&s, all.lo), rows.hi = solver_small(&s, all.hi);
    rows.holds = s.holds;
    if (!ir_is_int(rows.holds, 0) && !(use->written && rows.border)) use->rows = rows;
}

static bool same_place(const Instr *a, const Instr *b) {
    if (a->count != b->count) return false;
    for (int d = 1; d <= ir_index_count(a); d++)
        if (!affine_same_value(a->args[d], b->args[d])) return false;
    return true;
}

// The stores of one form, which differ only by constants.
typedef struct {
    Solver s;
    Affine form[4];
    Instr *limit[4];         // what their guards keep the indexes below
    VECTOR(int64_t) offsets; // four for each
} Cover;

// Whether the guard fails only for cells beyond some limits, which it then records.
static bool only_limits(Cover *c, const Instr *store, Instr *guard) {
    Solver *s = &c->s;
    if (!ir_within(guard, s->root))
        return solver_assume(s, solver_op(s, OP_EQ, guard, solver_int(s, 1))), true;
    if (guard->op == OP_AND)
        return only_limits(c, store, guard->args[0]) && only_limits(c, store, guard->args[1]);
    if (guard->op != OP_INSIDE || ir_within(guard->args[1], s->root)) return false;
    for (int d = 0; d < ir_index_count(store); d++) {
        if (guard->args[0] != store->args[1 + d]) continue;
        c->limit[d] = c->limit[d] ? solver_op(s, OP_MIN, c->limit[d], guard->args[1]) : guard->args[1];
        return true;
    }
    return false;
}

// Whether every way through a side of a branch stores to the same cell as `store`.
static bool always_stores(Cover *c, const Region *region, const Instr *store) {
    EACH_INSTR (instr, region) {
        if (instr->var == store->var && same_place(instr, store))
            return only_limits(c, instr, instr->args[0]);
        if (instr->op == OP_IF && always_stores(c, instr->body, store) &&
            always_stores(c, instr->other, store))
            return true;
    }
    return false;
}

// Whether its cell is stored for every value of the counters around it. A `break` or a `continue` that may
// skip it leads to a SCOPE around it.
static bool is_certain(Cover *c, const Instr *store) {
    Solver *s = &c->s;
    for (const Instr *at = store; at->parent->owner != s->root; at = at->parent->owner) {
        const Instr *owner = at->parent->owner;
        if (owner->op == OP_IF &&
            always_stores(c, at->parent == owner->body ? owner->other : owner->body, store))
            continue;
        if (owner->op != OP_BLOCK) return false;
        for (int d = 0; d < owner->loop->rank; d++) {
            if (ir_within(owner->args[d], s->root)) return false;
            solver_assume(s, solver_op(s, OP_LT, solver_int(s, 0), owner->args[d]));
        }
    }
    return only_limits(c, store, store->args[0]);
}

static bool same_but_offset(Solver *s, const Affine *a, const Affine *b) {
    if (a->count != b->count || !affine_same_value(a->base, b->base)) return false;
    for (int k = 0; k < a->count; k++)
        if (!affine_same_value(a->terms[k].scale, affine_scale(s, b, &a->terms[k]))) return false;
    return true;
}

// The first store that is certain sets the form.
static void add_store(Cover *c, const Instr *store) {
    Solver *s = &c->s;
    Affine form[4];
    for (int d = 0; d < 4; d++)
        if (!affine_of(s, d < ir_index_count(store) ? store->args[1 + d] : solver_int(s, 0), &form[d]) ||
            !range_fits(form[d].offset->range, INT32_MIN, INT32_MAX) ||
            (c->offsets.count && !same_but_offset(s, &c->form[d], &form[d])))
            return;
    Instr *holds = s->holds;
    if (!is_certain(c, store)) {
        s->holds = holds;
        return;
    }
    for (int d = 0; d < 4; d++) {
        c->form[d] = form[d];
        VECTOR_PUSH(s->b.program->arena, c->offsets, form[d].offset->imm.i);
    }
}

// Whether the offsets are all those of one box, as an unrolled tile's are.
static bool fills_box(const Cover *c, int64_t first[4], int64_t size[4]) {
    int64_t cells = 1, found = 0;
    for (int d = 0; d < 4; d++) {
        int64_t last = first[d] = c->offsets.items[d];
        for (int k = d; k < c->offsets.count; k += 4)
            first[d] = lesser(first[d], c->offsets.items[k]), last = greater(last, c->offsets.items[k]);
        size[d] = last - first[d] + 1;
        if ((cells *= size[d]) > c->offsets.count / 4) return false;
    }
    bool seen[MAX_SITES] = {0};
    for (int k = 0; k < c->offsets.count; k += 4) {
        int64_t cell = 0;
        for (int d = 0; d < 4; d++) cell = cell * size[d] + c->offsets.items[k + d] - first[d];
        found += !seen[cell];
        seen[cell] = true;
    }
    return found == cells;
}

static bool counts_twice(const Cover *c) {
    for (int d = 0; d < 4; d++)
        for (int k = 0; k < c->form[d].count; k++)
            for (int other = 0; other < d; other++)
                for (int n = 0; n < c->form[other].count; n++)
                    if (c->form[other].terms[n].value == c->form[d].terms[k].value) return true;
    return false;
}

// A step that is known comes before one that is not, and the smaller first.
static int64_t step_order(const AffineTerm *term) {
    if (term->scale->op != OP_CONST || term->scale->imm.i == INT64_MIN) return INT64_MAX;
    return greater(term->scale->imm.i, -term->scale->imm.i);
}

// How far the index runs without a gap, from 0 or before. Each step must be within the run of the smaller
// ones.
static Instr *dense_run(Solver *s, Affine form, int64_t first, int64_t size) {
    form.offset = solver_int(s, first);
    Instr *start = affine_bounds(s, &form, 0).lo, *length = solver_int(s, size);
    solver_assume(s, solver_op(s, OP_LE, start, solver_int(s, 0)));
    while (form.count) {
        int next = 0;
        for (int k = 1; k < form.count; k++)
            if (step_order(&form.terms[k]) < step_order(&form.terms[next])) next = k;
        Instr *step = build_op1(&s->b, OP_ABS, form.terms[next].scale);
        Instr *more = solver_op(s, OP_SUB, affine_trips(form.terms[next].value), solver_int(s, 1));
        solver_assume(s, solver_op(s, OP_LE, step, length));
        length = solver_op(s, OP_ADD, length, solver_op(s, OP_MUL, step, more));
        form.terms[next] = form.terms[--form.count];
    }
    return solver_op(s, OP_ADD, start, length);
}

void footprint_cover(Program *program, const Kernel *kernel, Use *use) {
    if (kernel->root->op != OP_BLOCK || kernel->exits.count || use->sites.count > MAX_SITES) return;
    for (int k = 0; k < use->sites.count; k++)
        if (use->sites.items[k]->op != OP_STORE) return;
    Cover c = {.s = solver_for(program, kernel->root)};
    c.s.linear = true;
    for (int k = 0; k < use->sites.count; k++) add_store(&c, use->sites.items[k]);
    int64_t first[4], size[4];
    if (!c.offsets.count || !fills_box(&c, first, size) || counts_twice(&c)) return;
    Instr *end[4];
    for (int d = 0; d < 4; d++) {
        end[d] = dense_run(&c.s, c.form[d], first[d], size[d]);
        if (c.limit[d]) end[d] = solver_op(&c.s, OP_MIN, end[d], c.limit[d]);
    }
    if (ir_is_int(c.s.holds, 0)) return;
    end[0] = solver_op(&c.s, OP_MUL, end[0], c.s.holds);
    for (int d = 0; d < 4; d++) use->covered[d] = end[d];
}

// The quotient rounded up, for a dividend that matters only when it is positive.
static Instr *steps_for(Solver *s, Instr *distance, int64_t step) {
    return solver_op(s, OP_DIV, solver_op(s, OP_ADD, distance, solver_int(s, step - 1)), solver_int(s, step));
}

// The block's dimension along which the index moves at a constant rate; -1 when it moves in any other way.
static int steady_dimension(const Solver *s, const Affine *form) {
    int dimension = -1;
    for (int k = 0; k < form->count; k++) {
        const AffineTerm *term = &form->terms[k];
        if (term->kind == TERM_COUNTER && term->value->target != s->root) continue;
        if (term->kind == TERM_OPAQUE || term->modulus || term->value->target != s->root || dimension >= 0 ||
            term->scale->op != OP_CONST || !term->scale->imm.i ||
            (term->kind == TERM_DIGIT && (term->step->op != OP_CONST || term->divisor->op != OP_CONST)))
            return -1;
        dimension = (int)term->value->imm.i;
    }
    return dimension < 2 ? dimension : -1;
}

void footprint_interior(Program *program, Kernel *kernel) {
    Instr *root = kernel->root;
    Solver s = solver_for(program, root);
    Instr *zero = solver_int(&s, 0), *bound[4] = {zero, root->args[0], zero, root->args[1]};
    bool any = false;
    EACH_COMPILED (instr, kernel) {
        if ((instr->op != OP_INSIDE && instr->op != OP_EDGE) || ir_within(instr->args[1], root)) continue;
        Instr *holds = s.holds;
        Affine form;
        Slope slope;
        int d = affine_of(&s, instr->args[0], &form) ? steady_dimension(&s, &form) : -1;
        // A row's border rule is worked out once for the row, so only its guards are worth removing.
        if (d < 0 || (d && instr->op == OP_EDGE) || !affine_slope(&s, &form, root->loop->iv[d], &slope) ||
            ir_is_int(s.holds, 0)) {
            s.holds = holds;
            continue;
        }
        Instr **range = d ? bound + 2 : bound, *size = solver_op(&s, OP_MUL, instr->args[1], slope.divisor);
        Instr *last = solver_op(&s, OP_SUB, size, solver_int(&s, 1));
        int64_t stride = slope.scale->imm.i;
        Interval reach = {slope.lo, slope.hi};
        // An index that falls is inside exactly where its mirror image, which rises, is.
        if (stride < 0) {
            reach = (Interval){solver_op(&s, OP_SUB, last, reach.hi), solver_op(&s, OP_SUB, last, reach.lo)};
            stride = -stride;
        }
        range[0] =
            solver_op(&s, OP_MAX, range[0], steps_for(&s, solver_op(&s, OP_SUB, zero, reach.lo), stride));
        range[1] =
            solver_op(&s, OP_MIN, range[1], steps_for(&s, solver_op(&s, OP_SUB, size, reach.hi), stride));
        instr->flags |= FLAG_INTERIOR | (d ? FLAG_BY_ROW : 0);
        any = true;
    }
    for (int k = 0; any && k < 4; k++) kernel->interior[k] = solver_op(&s, OP_MUL, bound[k], s.holds);
}
