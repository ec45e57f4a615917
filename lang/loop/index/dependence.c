// Iterations touch different cells when a cell's indexes tell which iteration touched it.
//
//     a[y * width + x]      the step of y is wider than all that x adds, so the index tells y, and then x
//     lut[k, t % 8, t / 8]  the indexes tell both digits of t, and so t
//     a[x] and a[half + x]  these are stretches that do not meet, if x stays below `half`
//     s[0, k] and s[1, k]   these lie in different slices, so each is judged alone; so do even and odd cells
//     a[x, now] and a[x + 1, old]   the load meets no store, if `old` turns out not to be `now`
#include "lang/loop/index/dependence.h"

#include "lang/base/integer.h"
#include "lang/ir/range.h"
#include "lang/loop/index/affine.h"

enum { MAX_SITES = 2000, MAX_UNKNOWNS = 12, MAX_SLICES = 64, COUNTERS = 15 };
// Instructions that are looked at for the conditions of all a buffer's accesses.
enum { CONDITION_SEARCH = 1 << 20 };
// Stretches are compared in pairs. One that starts nearer than this to another is a recurrence.
enum { MOST_STRETCHES = 8, LEAST_GAP = 16 };

// How much a proof may use: counters alone; digits and ranges too; also the branches around each access; or
// also how far apart the accesses start.
typedef enum { BY_COUNTERS, BY_RANGES, BY_CONDITIONS, BY_STRETCHES } Means;

typedef struct {
    Solver s;
    Affine *forms[4]; // by position and site; NULL where some site has none
    int count;
    AffineTerm unknowns[MAX_UNKNOWNS]; // the block's four counters, then digits of them
    int unknown_count;
    unsigned known;
    bool by_stretches;
    Instr *proof;
} Test;

static Affine *forms_at(Solver *s, const InstrList *sites, int position, Means means) {
    for (int k = 0; k < sites->count; k++)
        if (sites->items[k]->op == OP_COPY || position >= ir_index_count(sites->items[k])) return NULL;
    Affine *forms = ARENA_ARRAY(s->b.program->arena, Affine, sites->count);
    for (int k = 0; k < sites->count; k++) {
        Conditions conditions;
        if (means == BY_CONDITIONS)
            conditions = conditions_of(sites->items[k], s->root, CONDITION_SEARCH / sites->count),
            s->conditions = &conditions;
        bool found = affine_of(s, sites->items[k]->args[1 + position], &forms[k]);
        s->conditions = NULL;
        if (!found) return NULL;
    }
    return forms;
}

static int unknown_of(const Test *t, const AffineTerm *term) {
    for (int k = 0; k < t->unknown_count; k++)
        if (affine_same_term(&t->unknowns[k], term)) return k;
    return -1;
}

static void find_unknowns(Test *t) {
    const Instr *root = t->s.root;
    for (int d = 0; d < 4; d++) {
        t->unknowns[t->unknown_count++] = (AffineTerm){.kind = TERM_COUNTER, .value = root->loop->iv[d]};
        t->known |= (unsigned)(root->args[d]->range.hi <= 1) << d;
    }
    for (int position = 0; position < 4; position++)
        for (int k = 0; t->forms[position] && k < t->forms[position]->count; k++) {
            const AffineTerm *term = &t->forms[position]->terms[k];
            if (term->kind == TERM_DIGIT && term->value->target == root && unknown_of(t, term) < 0 &&
                t->unknown_count < MAX_UNKNOWNS)
                t->unknowns[t->unknown_count++] = *term;
        }
}

// As `a[x]` and `a[half + x]` do, when x stays below `half`: the sites' starts are equal, or further apart
// than the counter ever moves.
static Instr *start_apart(Solver *s, const Interval *starts, int count, Instr *reach) {
    Instr *apart = solver_int(s, 1);
    for (int k = 0; k < count; k++) {
        if (!affine_same_value(starts[k].lo, starts[k].hi)) return NULL;
        for (int n = 0; n < k; n++) {
            if (affine_same_value(starts[k].lo, starts[n].lo)) continue;
            Instr *gap = build_op1(&s->b, OP_ABS, solver_op(s, OP_SUB, starts[k].lo, starts[n].lo));
            if (gap->op == OP_CONST && gap->imm.i < LEAST_GAP) return NULL;
            apart = solver_both(s, apart, solver_op(s, OP_LT, reach, gap));
        }
    }
    return apart;
}

// Whether an index tells an unknown, given those that are known: its step must be wider than all that the
// other terms can add.
static Instr *tells(Test *t, const Affine *forms, int unknown) {
    Solver *s = &t->s;
    unsigned fixed = t->known | 1U << unknown;
    Instr *scale = affine_scale(s, forms, &t->unknowns[unknown]);
    if (ir_is_int(scale, 0)) return NULL;
    bool one_base = true;
    for (int k = 1; k < t->count; k++) {
        for (int n = 0; n < t->unknown_count; n++)
            if (fixed >> n & 1 && !affine_same_value(affine_scale(s, forms, &t->unknowns[n]),
                                                     affine_scale(s, &forms[k], &t->unknowns[n])))
                return NULL;
        one_base &= affine_same_value(forms->base, forms[k].base);
    }
    Interval all = {0}, starts[MOST_STRETCHES];
    for (int k = 0; k < t->count; k++) {
        Affine form = forms[k];
        unsigned omitted = 0;
        for (int n = 0; n < form.count; n++) {
            int place = unknown_of(t, &form.terms[n]);
            omitted |= (unsigned)(place >= 0 && fixed >> place & 1) << n;
        }
        if (one_base) form.base = solver_int(s, 0);
        all = interval_union(s, all, starts[k % MOST_STRETCHES] = affine_bounds(s, &form, omitted));
    }
    if (!all.lo) return NULL;
    Instr *step = build_op1(&s->b, OP_ABS, scale), *spread = solver_op(s, OP_SUB, all.hi, all.lo);
    if (ir_is_int(step, 1) && !ir_is_int(spread, 0)) {
        if (!t->by_stretches || unknown >= 4 || t->count > MOST_STRETCHES) return NULL;
        Instr *last = solver_op(s, OP_SUB, affine_trips(t->unknowns[unknown].value), solver_int(s, 1));
        Instr *apart = start_apart(s, starts, t->count, last);
        return apart && !ir_is_int(apart, 0) ? apart : NULL;
    }
    Instr *wider = solver_op(s, OP_LT, spread, step);
    return ir_is_int(wider, 0) || (!s->linear && ir_is_int(s->holds, 0)) ? NULL : wider;
}

// Whether the known digits of one dividend, from `digit` up, leave none out. The counter is then known.
static Instr *spells(Test *t, const AffineTerm *digit, unsigned left) {
    Solver *s = &t->s;
    if (!digit->modulus) return solver_op(s, OP_LE, solver_int(s, 0), digit->start);
    Instr *next = solver_op(s, OP_MUL, digit->divisor, digit->modulus);
    Instr *last = solver_op(s, OP_SUB, affine_trips(digit->value), solver_int(s, 1));
    // The digits so far are enough when the dividend does not come round again.
    Instr *any = solver_both(
        s, solver_op(s, OP_LE, solver_int(s, 0), digit->start),
        solver_op(s, OP_LT, solver_op(s, OP_ADD, digit->start, solver_op(s, OP_MUL, last, digit->step)),
                  next));
    for (int k = 4; k < t->unknown_count; k++) {
        const AffineTerm *higher = &t->unknowns[k];
        if (!(left >> k & 1) || higher->value != digit->value ||
            !affine_same_value(higher->step, digit->step) || !affine_same_value(higher->start, digit->start))
            continue;
        Instr *follows = solver_op(s, OP_EQ, higher->divisor, next);
        if (!ir_is_int(follows, 0))
            any = solver_op(s, OP_OR, any, solver_both(s, follows, spells(t, higher, left & ~(1U << k))));
    }
    return any;
}

static void join_digits(Test *t) {
    enum { MOST_DIGITS = 4 };
    unsigned digits = t->known & ~(unsigned)COUNTERS;
    for (int k = 4; k < t->unknown_count && __builtin_popcount(digits) <= MOST_DIGITS; k++) {
        const AffineTerm *lowest = &t->unknowns[k];
        unsigned counter = 1U << lowest->value->imm.i;
        if (!(digits >> k & 1) || t->known & counter || !ir_is_int(lowest->divisor, 1)) continue;
        // A remainder alone seldom tells a counter, and guessing so would keep a scatter from running in
        // parallel.
        bool more = !lowest->modulus;
        for (int n = 4; n < t->unknown_count; n++)
            more |= n != k && digits >> n & 1 && t->unknowns[n].value == lowest->value;
        Instr *whole = spells(t, lowest, digits & ~(1U << k));
        if (ir_is_int(whole, 0) || (!more && !ir_is_int(whole, 1))) continue;
        t->proof = solver_both(&t->s, t->proof, whole);
        t->known |= counter;
    }
}

static Instr *distinct_sites(Program *program, const Kernel *kernel, const InstrList *sites, Means means) {
    if (sites->count > MAX_SITES) return NULL;
    Test t = {.s = solver_for(program, kernel->root), .count = sites->count};
    t.s.linear = means == BY_COUNTERS, t.by_stretches = means == BY_STRETCHES;
    t.proof = solver_int(&t.s, 1);
    for (int position = 0; position < 4; position++)
        t.forms[position] = forms_at(&t.s, sites, position, means);
    find_unknowns(&t);
    // Certain proofs come first, then slower counters before faster ones, as in `a[y * width + x]`.
    for (int attempt = 0; attempt < 8 && (t.known & COUNTERS) != COUNTERS; attempt++) {
        for (int unknown = t.unknown_count - 1; unknown >= 0; unknown--)
            for (int position = 0; position < 4 && !(t.known >> unknown & 1); position++) {
                Instr *holds = t.s.holds;
                Instr *condition = t.forms[position] ? tells(&t, t.forms[position], unknown) : NULL;
                if (!condition || (attempt < 4 && condition->op != OP_CONST)) {
                    t.s.holds = holds;
                    continue;
                }
                t.proof = solver_both(&t.s, t.proof, condition);
                t.known |= 1U << unknown;
            }
        if (attempt >= 6) join_digits(&t);
    }
    return (t.known & COUNTERS) == COUNTERS ? solver_both(&t.s, t.proof, t.s.holds) : NULL;
}

// Gives each site the remainder of its index by a period, which is 0 where the indexes are constants. NULL
// when that tells no sites apart.
static int64_t *slices_at(Program *program, const Kernel *kernel, const Use *use, int position,
                          int64_t *period) {
    enum { MOST_SCALE = 1 << 20 }; // so that no index wraps
    Solver s = solver_for(program, kernel->root);
    const Affine *forms =
        use->sites.count <= MAX_SITES ? forms_at(&s, &use->sites, position, BY_RANGES) : NULL;
    if (!forms) return NULL;
    *period = 0;
    for (int k = 0; k < use->sites.count; k++) {
        if (!ir_is_int(forms[k].base, 0) || !range_fits(forms[k].offset->range, INT32_MIN, INT32_MAX))
            return NULL;
        for (int n = 0; n < forms[k].count; n++) {
            const AffineTerm *term = &forms[k].terms[n];
            if (term->scale->op != OP_CONST || !range_fits(term->scale->range, -MOST_SCALE, MOST_SCALE))
                return NULL;
            *period = common_divisor(*period, term->scale->imm.i);
        }
        Range range = use->sites.items[k]->args[1 + position]->range;
        if (range.lo == INT64_MIN || range.hi == INT64_MAX) return NULL;
    }
    int64_t *slices = ARENA_ARRAY(program->arena, int64_t, use->sites.count);
    bool several = false;
    for (int k = 0; k < use->sites.count; k++) {
        int64_t offset = forms[k].offset->imm.i;
        slices[k] = *period ? (offset % *period + *period) % *period : offset;
        several |= slices[k] != slices[0];
    }
    return several ? slices : NULL;
}

static int first_in_slice(const int64_t *slices, int k) {
    int first = 0;
    while (slices[first] != slices[k]) first++;
    return first;
}

static Instr *distinct_slices(Program *program, const Kernel *kernel, const Use *use, const int64_t *slices) {
    Solver s = solver_for(program, kernel->root);
    for (int first = 0, count = 0; first < use->sites.count; first++) {
        if (first_in_slice(slices, first) != first) continue;
        InstrList sites = {0};
        bool written = false;
        for (int k = first; k < use->sites.count; k++) {
            if (slices[k] != slices[first]) continue;
            VECTOR_PUSH(program->arena, sites, use->sites.items[k]);
            written |= use->sites.items[k]->op != OP_LOAD;
        }
        Instr *distinct = written ? distinct_sites(program, kernel, &sites, BY_RANGES) : solver_int(&s, 1);
        if (!distinct || ++count > MAX_SLICES) return NULL;
        solver_assume(&s, distinct);
    }
    return s.holds;
}

// The index at this position of every store, if that is one value from outside the block.
static Instr *stored_layer(const Kernel *kernel, const Use *use, int position) {
    Instr *layer = NULL;
    for (int k = 0; k < use->sites.count; k++) {
        const Instr *site = use->sites.items[k];
        if (!ir_is_access(site) || position >= ir_index_count(site)) return NULL;
        Instr *index = site->args[1 + position];
        if (site->op == OP_LOAD) continue;
        if (ir_within(index, kernel->root) || (layer && !ir_same_int(layer, index))) return NULL;
        layer = index;
    }
    return layer;
}

static Instr *distinct_in_layer(Program *program, const Kernel *kernel, const Use *use, int position) {
    Instr *layer = stored_layer(kernel, use, position);
    if (!layer) return NULL;
    Solver s = solver_for(program, kernel->root);
    InstrList sites = {0};
    for (int k = 0; k < use->sites.count; k++) {
        Instr *site = use->sites.items[k], *index = site->args[1 + position];
        if (ir_within(index, kernel->root) || ir_same_int(index, layer))
            VECTOR_PUSH(program->arena, sites, site);
        else
            solver_assume(&s, solver_op(&s, OP_NE, index, layer));
    }
    Instr *distinct =
        sites.count < use->sites.count ? distinct_sites(program, kernel, &sites, BY_RANGES) : NULL;
    return distinct ? solver_both(&s, distinct, s.holds) : NULL;
}

Instr *dependence_distinct(Program *program, const Kernel *kernel, const Use *use) {
    Instr *distinct = distinct_sites(program, kernel, &use->sites, BY_RANGES);
    for (int position = 0; position < 4 && !distinct; position++) {
        int64_t period = 0;
        const int64_t *slices = slices_at(program, kernel, use, position, &period);
        if (slices) distinct = distinct_slices(program, kernel, use, slices);
    }
    for (int position = 0; position < 4 && !distinct; position++)
        distinct = distinct_in_layer(program, kernel, use, position);
    if (!distinct) distinct = distinct_sites(program, kernel, &use->sites, BY_CONDITIONS);
    // Sizes often refute this one, and the blocks inside would then have lost their threads too.
    if (distinct || ir_has_blocks(kernel->root)) return distinct;
    return distinct_sites(program, kernel, &use->sites, BY_STRETCHES);
}

Instr *dependence_plainly_distinct(Program *program, const Kernel *kernel, const Use *use) {
    return distinct_sites(program, kernel, &use->sites, BY_COUNTERS);
}

bool dependence_folds_apart(Program *program, const Kernel *kernel, Use *use) {
    for (int position = 0; position < 4; position++) {
        SlicedFolds folds = {.position = position};
        const int64_t *slices = slices_at(program, kernel, use, position, &folds.period);
        bool apart = slices != NULL;
        for (int k = 0; apart && k < use->sites.count; k++) {
            int first = first_in_slice(slices, k);
            apart = use->sites.items[k]->fold == use->sites.items[first]->fold;
            if (first == k)
                VECTOR_PUSH(program->arena, folds.slices,
                            ((SliceFold){slices[k], use->sites.items[k]->fold}));
        }
        if (apart) return use->folds = folds, true;
    }
    return false;
}
