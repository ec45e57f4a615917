// Chooses a kernel's lanes, and builds the loops around its vectors. A 3x3 filter of bytes becomes
//
//     for each row of the chunk:
//         one by one, the columns before the interior
//         vectors over the interior: the first and the last overlap the rest, which are then aligned
//         one by one, the columns after it
//
// Where a loop inside reaches far, the sides are wide, so they get vectors of their own, through padded rows.
// A stencil may take two rows in each trip (unroll and jam). Equal nodes are built once, so the two share the
// rows that both read, and all that follows from those alone.
// The cost model is the nest itself: it is built for each size of lane, and its operations are counted.
#include "lang/loop/vector/schedule.h"

#include "lang/loop/differences.h"
#include "lang/loop/index/affine.h"
#include "lang/loop/intervals.h"
#include "lang/loop/vector/control.h"
#include "lang/loop/vector/fission.h"
#include "lang/loop/vector/loads.h"
#include "lang/loop/vector/pressure.h"
#include "lang/loop/vector/strips.h"
#include "lang/loop/vector/totals.h"
#include "lang/loop/vector/values.h"
#include "lang/loop/vector/variation.h"
#include "lang/loop/vector/vectoriser.h"

// Costs are those of vectors of this size.
enum { MODEL_BYTES = 32, MOST_VALUES = 20000, LONGEST_UNROLLED = 1500, SHORT_TRIP = 60 };
// Calling a row primitive takes as long as its work on this much of a strip.
enum { CALL_BYTES = 512 };
enum { LONGEST_JAMMED = 160, SHORT_ROW = 255 };

typedef struct {
    Vectoriser totals; // for what lasts through a row
    bool overlaps;     // iterations may be run twice
    Node *row, *done, *least;
    Node *first; // of the interior's trips
    Node *counters[4];
    Vectoriser main;
} NestBuilder;

static Node *op(Nest *nest, Op operation, Node *a, Node *b) {
    return node_scalar(nest, operation, a, b, NULL);
}

static Node *name(Nest *nest, const char *text) {
    return node_name(nest, TYPE_INT, text);
}

static bool can_overlap(const Kernel *kernel) {
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->role == ROLE_SCATTER || (use->role == ROLE_FOLD && use->var->type != TYPE_FLOAT))
            return false;
        if (use->role == ROLE_STORE && !use_only_stores(use)) return false;
    }
    return true;
}

static void iterate(Nest *nest, Node *left, Node *right, Node *top, Node *bottom) {
    node_append(nest, (Node){.kind = NODE_ITERATE, .count = 4, .args = {left, right, top, bottom}});
}

static void iterate_in_row(const NestBuilder *b, Node *left, Node *right) {
    Nest *nest = b->totals.nest;
    iterate(nest, left, right, b->row, op(nest, OP_ADD, b->row, node_int(nest, b->totals.rows)));
}

// For the row that is `down` from the trip's first.
static Vectoriser start_row(const NestBuilder *b, Node *column, Node *lanes, bool interior, int down) {
    Vectoriser v = b->totals;
    Nest *nest = v.nest;
    v.facts = ARENA_ARRAY(nest->arena, Fact, v.kernel->values.count);
    v.vars = ARENA_ARRAY(nest->arena, VarFact, v.kernel->uses.count);
    for (int k = 0; k < v.kernel->uses.count; k++) v.vars[k] = b->totals.vars[k];
    v.interior = interior, v.column = column, v.lanes = lanes, v.first = interior ? b->first : column;

    variation_find(&v);
    for (int d = 1; d < v.kernel->root->loop->rank; d++)
        fact_of(&v, v.kernel->root->loop->iv[d])->scalar =
            op(nest, OP_ADD, b->counters[d], node_int(nest, d == 1 ? down : 0));
    loads_plan(&v);
    return v;
}

// The iterations from `column` on; those before `fresh` have been run already.
static void build_trip(NestBuilder *b, Node *column, Node *lanes, Node *fresh, bool interior, bool main) {
    Vectoriser v = start_row(b, column, lanes, interior, 0);
    Nest *nest = v.nest;
    Node *end = op(nest, OP_ADD, column, lanes);
    nest->body->weight = main && v.rows == nest->rows;
    Node *trip = node_open(nest, NODE_SCOPE, NULL, 1);
    v.bail_out = node_open(nest, NODE_SCOPE, NULL, 1);
    if (interior && nest->subloops) {
        CountedLoop loop =
            node_open_counted(nest, (CountedLoop){.from = column, .to = end, .step = v.lanes = b->least});
        v.column = loop.counter, nest->body->weight = 1;
        control_trip(&v);
        nest->subloops = fission_close(nest, &loop);
    } else {
        control_trip(&v);
    }
    for (int down = 1; down < v.rows; down++) {
        Vectoriser next = start_row(b, column, lanes, interior, down);
        control_trip(&next);
    }
    if (v.bail_outs) node_exit(nest, trip);
    node_close(nest);
    if (v.bail_outs) iterate_in_row(b, op(nest, OP_MAX, column, fresh), end);
    node_close(nest);
    if (main) b->main = v;
}

static Node *whole_trips(const NestBuilder *b, Node *columns) {
    Nest *nest = b->totals.nest;
    return op(nest, OP_AND, columns, op(nest, OP_SUB, node_int(nest, 0), b->least));
}

static void build_strip(NestBuilder *b, Node *x, Node *end) {
    Nest *nest = b->totals.nest;
    Node *column = op(nest, OP_MIN, x, op(nest, OP_SUB, end, b->least));
    Node *narrowest = node_int(nest, nest->narrowest),
         *most = op(nest, OP_DIV, name(nest, NAME_STRIP_BYTES), narrowest);
    Node *lanes = op(nest, OP_MIN, whole_trips(b, op(nest, OP_SUB, end, column)), most);
    nest->bytes = node_variable(nest, op(nest, OP_MUL, lanes, narrowest));
    build_trip(b, column, lanes, x, false, true);
    node_set(nest, b->done, op(nest, OP_ADD, column, lanes));
}

static void build_side(NestBuilder *b, Node *x, Node *end) {
    Nest *nest = b->totals.nest;
    Node *column = op(nest, OP_MIN, x, op(nest, OP_SUB, end, b->least));
    build_trip(b, column, b->least, x, false, false);
    node_set(nest, b->done, op(nest, OP_ADD, column, b->least));
}

static void build_interior(NestBuilder *b, Node *x, Node *start, Node *end) {
    Nest *nest = b->totals.nest;
    Node *first = x, *aligned = whole_trips(b, x);
    if (b->overlaps) {
        first = node_scalar(nest, OP_SELECT, op(nest, OP_LE, start, aligned), aligned, x);
        first = op(nest, OP_MIN, first, op(nest, OP_SUB, end, b->least));
    }
    Node *length = whole_trips(b, op(nest, OP_SUB, end, first));
    if (b->overlaps)
        length =
            node_scalar(nest, OP_SELECT, op(nest, OP_EQ, whole_trips(b, first), first), length, b->least);
    Node *stop = op(nest, OP_ADD, b->first = first, length);
    Node *step = op(nest, OP_MUL, b->least, node_int(nest, nest->subloops ? TRIPS_IN_A_SUBLOOP : 1));
    Node *column = node_open_counted(nest, (CountedLoop){.from = first, .to = stop, .step = step}).counter;
    build_trip(b, column, nest->subloops ? op(nest, OP_MIN, step, op(nest, OP_SUB, stop, column)) : step, x,
               true, true);
    node_close(nest);
    node_set(nest, b->done, stop);
}

static bool has_wide_sides(const Kernel *kernel) {
    EACH_COMPILED (instr, kernel) {
        if (!(instr->flags & FLAG_INTERIOR)) continue;
        for (const Instr *at = instr->parent->owner; at != kernel->root; at = at->parent->owner)
            if (at->loop && kernel->root->loop->rank > 1) return true;
    }
    return false;
}

// Whether a trip can start at `x`, in a stretch that ends at `end` and is at least one trip long.
static Node *trip_fits(const NestBuilder *b, Node *x, Node *end) {
    Nest *nest = b->totals.nest;
    return b->overlaps ? op(nest, OP_LT, x, end) : op(nest, OP_LE, op(nest, OP_ADD, x, b->least), end);
}

static void build_row(NestBuilder *b) {
    const Kernel *kernel = b->totals.kernel;
    Nest *nest = b->totals.nest;
    bool strips = nest->target == TARGET_STRIPS, sides = !strips && has_wide_sides(kernel);
    Node *left = name(nest, "c->left"), *right = name(nest, "c->right"), *start = left, *end = right;
    if (kernel->interior[0] && !strips) {
        start = op(nest, OP_MAX, left, value_slot(&b->totals, SLOT_LEFT, TYPE_INT));
        end = op(nest, OP_MIN, right, value_slot(&b->totals, SLOT_RIGHT, TYPE_INT));
        Node *fits = op(nest, OP_LE, b->least, op(nest, OP_SPAN, start, end));
        start = node_scalar(nest, OP_SELECT, fits, start, right);
        end = node_scalar(nest, OP_SELECT, fits, end, right);
    }
    totals_start_row(&b->totals);
    b->done = node_variable(nest, left);
    Node *loop = node_open(nest, NODE_LOOP, NULL, 0), *x = node_get(nest, b->done);
    node_exit_if(nest, op(nest, OP_LE, right, x), loop);
    Node *inside = op(nest, OP_AND, op(nest, OP_LE, start, x), trip_fits(b, x, end));
    // The trip for the right side takes the interior's last columns too.
    if (sides)
        inside = op(nest, OP_AND, inside,
                    op(nest, OP_OR, op(nest, OP_EQ, end, right),
                       op(nest, OP_LT, op(nest, OP_ADD, x, b->least), right)));
    node_open(nest, NODE_IF, inside, 0);
    if (strips)
        build_strip(b, x, end);
    else
        build_interior(b, x, start, end);
    node_otherwise(nest, 0);
    if (sides) {
        node_open(nest, NODE_IF, trip_fits(b, x, right), 0);
        build_side(b, x, right);
        node_otherwise(nest, 0);
    }
    Node *until = sides ? right : node_scalar(nest, OP_SELECT, op(nest, OP_LT, x, start), start, right);
    iterate_in_row(b, x, until);
    node_set(nest, b->done, until);
    for (int k = 0; k < 2 + sides; k++) node_close(nest);
    totals_end_row(&b->totals);
}

static void build_rows(NestBuilder *b) {
    const Instr *root = b->totals.kernel->root;
    Nest *nest = b->totals.nest;
    Node *left = name(nest, "c->left"), *right = name(nest, "c->right");
    Node *top = name(nest, "c->top"), *bottom = name(nest, "c->bottom");
    b->least = op(nest, OP_DIV, op(nest, OP_MUL, name(nest, NAME_VECTOR_BYTES), node_int(nest, nest->unroll)),
                  node_int(nest, nest->narrowest));
    Node *narrow = op(nest, OP_LT, op(nest, OP_SUB, right, left), b->least);
    node_open(nest, NODE_IF, op(nest, OP_OR, name(nest, "c->in_order"), narrow), 0);
    iterate(nest, left, right, top, bottom);
    node_otherwise(nest, 0);
    Node *next = node_variable(nest, top), *loop = node_open(nest, NODE_LOOP, NULL, 0);
    Node *rest = b->row = node_get(nest, next);
    node_exit_if(nest, op(nest, OP_LE, bottom, b->row), loop);
    node_set(nest, next, op(nest, OP_ADD, b->row, node_int(nest, 1)));
    for (int d = 1; d < root->loop->rank; d++) {
        Node *count = value_slot(&b->totals, d, TYPE_INT);
        b->counters[d] = d + 1 < root->loop->rank ? op(nest, OP_MOD, rest, count) : rest;
        rest = op(nest, OP_DIV, rest, count);
    }
    if (nest->rows > 1) {
        Node *after = op(nest, OP_ADD, b->row, node_int(nest, nest->rows));
        Node *fits = op(nest, OP_LE, op(nest, OP_ADD, b->counters[1], node_int(nest, nest->rows)),
                        value_slot(&b->totals, 1, TYPE_INT));
        Node *row = b->counters[1], *half = op(nest, OP_SHR, row, node_int(nest, 1));
        b->counters[1] = nest->even_row = op(nest, OP_MUL, half, node_int(nest, 2));
        fits = op(nest, OP_AND, fits, op(nest, OP_EQ, row, nest->even_row));
        node_open(nest, NODE_IF, op(nest, OP_AND, op(nest, OP_LE, after, bottom), fits), 0);
        node_set(nest, next, after);
        b->totals.rows = nest->rows;
        build_row(b);
        node_otherwise(nest, 0);
        b->counters[1] = row;
    }
    b->totals.rows = 1;
    build_row(b);
    if (nest->rows > 1) node_close(nest);
    node_close(nest);
    node_close(nest);
}

typedef struct {
    Nest *nest;
    double cost; // of one iteration
    Vectoriser main;
} NestCandidate;

// A trip that bails out has made some of its stores again, and runs again only the iterations that are new.
static bool stores_twice(const Kernel *kernel) {
    for (int k = 0; k < kernel->uses.count; k++)
        if (kernel->uses.items[k]->role == ROLE_STORE && kernel->uses.items[k]->sites.count > 1) return true;
    return false;
}

static NestCandidate build_with(Nest model, const Kernel *kernel, bool overlaps) {
    Nest *nest = ARENA_NEW(model.arena, Nest);
    *nest = model;
    *(nest->top = nest->body = ARENA_NEW(nest->arena, Body)) = (Body){.open = true};
    NestBuilder b = {.totals = {.nest = nest, .kernel = kernel}, .overlaps = overlaps};
    b.totals.vars = ARENA_ARRAY(nest->arena, VarFact, kernel->uses.count);
    build_rows(&b);
    double cost = nest->obstacle ? 0 : nest_sweep(nest) / nest_lanes(nest, MODEL_BYTES);
    if (!nest->obstacle && nest->target == TARGET_STRIPS) {
        if (!strips_allocate(nest)) nest->obstacle = "its length";
        cost *= 1 + (double)CALL_BYTES / nest->strip_bytes;
    }
    return (NestCandidate){nest, cost, b.main};
}

static NestCandidate build(Nest model, const Kernel *kernel) {
    bool overlaps = can_overlap(kernel);
    NestCandidate made = build_with(model, kernel, overlaps);
    return overlaps && made.main.bail_outs && stores_twice(kernel) ? build_with(model, kernel, false) : made;
}

static bool touches_bytes(const Kernel *kernel) {
    for (int k = 0; k < kernel->uses.count; k++)
        if (kernel->uses.items[k]->var->type == TYPE_BUFFER && kernel->uses.items[k]->var->cell == CELL_BYTE)
            return true;
    return false;
}

static bool has_columns_for(const Kernel *kernel, int narrowest, int unroll) {
    return kernel->root->loop->iv[0]->range.hi + 1 >= unroll * MODEL_BYTES / narrowest;
}

// An inner loop's trips wait for each other, so several vectors go through it side by side, as far as their
// variables fit the registers. Lanes that leave a loop early waste more, the more there are. In a scan, more
// rows than one vector's crowd each other out of the cache; a plain transposition gains longer stores.
static int choose_unroll(const Kernel *kernel, const NestCandidate *plain) {
    int most = plain->main.divergent_loop ? 2 : plain->nest->narrowest, unroll = 1;
    if (!kernel->loops || (plain->main.transposes && plain->main.carried) ||
        plain->nest->target == TARGET_STRIPS)
        return 1;
    while (unroll < most &&
           (2 * unroll * plain->main.carried <= REGISTERS ||
            (plain->main.divergent_loop && plain->nest->narrowest == 4)) &&
           2 * unroll * plain->nest->count <= 2 * LONGEST_UNROLLED &&
           has_columns_for(kernel, plain->nest->narrowest, 2 * unroll))
        unroll *= 2;
    return unroll;
}

// When one trip of a subloop bails out, all of them run again.
static bool may_have_subloops(const Kernel *kernel, const NestCandidate *whole) {
    return !whole->nest->obstacle && whole->nest->target == TARGET_VECTORS && !kernel->loops &&
           whole->cost * nest_lanes(whole->nest, MODEL_BYTES) > SHORT_TRIP && !whole->main.ordered &&
           !whole->main.has_privates && !(whole->main.bail_outs && whole->main.commits);
}

// A stencil's rows of 32-bit cells overflow the first-level cache, so a load counts twice.
static double vector_work(const Body *body) {
    double work = 0;
    EACH_NODE(node, body) {
        bool loads = node->vector_op >= VECTOR_LOAD && node->vector_op <= VECTOR_LOAD_8TH;
        if (node->kind == NODE_VECTOR) work += body->weight * (1 + loads) * node_cost(node);
        work += vector_work(node->body) + vector_work(node->other);
    }
    return work;
}

// Short rows and rows of bytes stay in that cache, and two long trips would only crowd the registers.
static bool may_jam(const Kernel *kernel, const NestCandidate *one) {
    const Nest *nest = one->nest;
    const Vectoriser *v = &one->main;
    return !nest->obstacle && nest->target == TARGET_VECTORS && nest->narrowest == 4 &&
           kernel->root->loop->rank > 1 && kernel->root->args[0]->range.hi > SHORT_ROW && !kernel->loops &&
           !kernel->result_count && !v->bail_outs && !v->has_privates && !v->scattered &&
           vector_work(nest->top) <= LONGEST_JAMMED;
}

static NestCandidate cheapest(Nest model, const Kernel *kernel) {
    model.narrowest = 4, model.unroll = model.rows = 1;
    NestCandidate best = build(model, kernel);
    for (model.narrowest = 2; !best.nest->obstacle && model.narrowest && touches_bytes(kernel) &&
                              has_columns_for(kernel, model.narrowest, 1);
         model.narrowest /= 2) {
        NestCandidate other = build(model, kernel);
        // More lanes make longer code and longer tails, so they must be clearly better.
        if (!other.nest->obstacle && other.cost < 0.95 * best.cost) best = other;
    }
    model.narrowest = best.nest->narrowest;
    model.unroll = best.nest->obstacle ? 1 : choose_unroll(kernel, &best);
    if (model.unroll > 1) return build(model, kernel);
    if (may_jam(kernel, &best)) {
        model.rows = 2;
        NestCandidate jammed = build(model, kernel);
        jammed.cost = best.cost;
        if (!jammed.nest->obstacle && vector_work(jammed.nest->top) < 2 * 0.86 * vector_work(best.nest->top))
            return jammed;
        model.rows = 1;
    }
    if (!may_have_subloops(kernel, &best)) return best;
    model.subloops = 1;
    NestCandidate split = build(model, kernel);
    split.cost = best.cost;
    return split.nest->subloops > 1 ? split : best;
}

static const char *obstacle_to(const Kernel *kernel) {
    if (!kernel->parallel) return "the order of its iterations";
    if (kernel->values.count > MOST_VALUES) return "its length";
    if (kernel->wide) return "its doubles or 64-bit cells";
    if (!has_columns_for(kernel, 4, 1)) return "the few iterations along its first dimension";
    EACH_COMPILED (instr, kernel)
        if (is_sum_of_differences(instr)) return "a sum over a window, which has vectors of its own";
    return NULL;
}

static const char *limit_to(const Kernel *kernel, const Nest *nest) {
    if (nest->narrowest == 1) return NULL;
    if (!touches_bytes(kernel)) return "its 32-bit cells";
    return has_columns_for(kernel, nest->narrowest / 2, 1) ? "the wider values that most of its work is on"
                                                           : "the few iterations along its first dimension";
}

static bool speculates_cells(const Kernel *kernel, const SizeClass *classes) {
    intervals_find(kernel, classes, SPECULATE_CELLS);
    EACH_COMPILED (instr, kernel)
        if (intervals_speculates_load(instr)) return true;
    return false;
}

static bool walks_row(const Instr *access, const Instr *block) {
    bool fixed = access->op == OP_LOAD && !ir_within(access->args[1], block);
    if (access->args[0]->range.lo <= 0 || !(fixed || affine_follows(access->args[1], block->loop->iv[0])))
        return false;
    // Another cell of what it stores to would make it a recurrence.
    EACH_INSTR (other, access->op == OP_LOAD ? NULL : block->body)
        if (ir_is_access(other) && ir_buffer(other) == access->var && other->args[1] != access->args[1])
            return false;
    return true;
}

// Integer totals and stores along rows, which the system compiler vectorises in the code that runs one by
// one.
static bool vectorises_alone(const Instr *block) {
    enum { FEWEST_LANES = 8, DEAREST = 8 };
    if (block->op != OP_BLOCK || block->args[0]->range.hi < FEWEST_LANES) return false;
    EACH_INSTR (instr, block->body) {
        bool plain = ir_is_access(instr)    ? walks_row(instr, block)
                     : instr->op == OP_FOLD ? instr->var->type == TYPE_INT
                                            : ir_is(instr, IS_PURE) && op_info[instr->op].cost <= DEAREST;
        if (!plain) return false;
    }
    return true;
}

// How much of the kernel's weight that takes off. It decides for tiles that lie far apart, as in block
// matching.
static double saved_by_rows(const Region *region) {
    double saved = 0;
    EACH_INSTR (instr, region) {
        double inner = saved_by_rows(instr->body) + saved_by_rows(instr->other);
        if (vectorises_alone(instr))
            EACH_INSTR (part, instr->body) inner += 0.8 * op_info[part->op].cost;
        saved += instr->loop ? inner * (double)loop_guessed_trips(instr) : inner;
    }
    return saved;
}

Nest *schedule_kernel(Arena *arena, const Kernel *kernel, const SizeClass *classes, LoopTarget target) {
    Nest model = {.arena = arena,
                  .target = target,
                  .like_strides = !(classes[CLASS_OF_STRIDES] & CLASS_UNUSUAL),
                  .small_scratch = !(classes[CLASS_OF_SCRATCH] & CLASS_UNUSUAL),
                  .cells = classes[CLASS_OF_CELLS]};
    intervals_find(kernel, classes, SPECULATE_NUMBERS);
    if ((model.obstacle = obstacle_to(kernel))) {
        Nest *none = ARENA_NEW(arena, Nest);
        return *none = model, none;
    }
    NestCandidate best = cheapest(model, kernel);
    if (best.nest->obstacle) {
        intervals_find(kernel, classes, SPECULATE_NOTHING);
        best = cheapest(model, kernel);
    }
    if (best.nest->long_lanes && speculates_cells(kernel, classes)) {
        NestCandidate small = cheapest(model, kernel);
        if (!small.nest->obstacle && small.cost < 0.85 * best.cost) best = small;
    }
    Nest *nest = best.nest;
    double saved = saved_by_rows(kernel->root->body);
    if (!nest->obstacle && target == TARGET_VECTORS && best.cost > (double)kernel->weight - saved)
        nest->obstacle = saved > 0 ? "its inner loops, which take vectors better"
                         : best.main.gathered || best.main.scattered || best.main.has_privates
                             ? "the cost of its scattered accesses"
                             : "the cost of its vectors";
    if (nest->obstacle) nest->top = NULL;
    if (nest->top && target == TARGET_VECTORS) pressure_relieve(nest);
    nest->divergent = best.main.divergent_loop, nest->transposes = best.main.transposes;
    nest->gathered = best.main.gathered, nest->scattered = best.main.scattered;
    nest->limit = limit_to(kernel, nest);
    return nest;
}
