// Statements, under a mask of the lanes that are running, as in ISPC. A loop with a varying `break`,
//
//     for (k = 0; k < 80; k++) { d = f(t); if (d < 0.001) break; t += d; }
//
// becomes
//
//     alive = all
//     for k:  d = f(t);  alive &= ~(d < 0.001);  if (!any(alive)) leave;  t = select(alive, t + d, t)
//
// Some statements depend on the order of iterations, and are seldom reached: a print, a drawing, a new best
// of an arg-min. When a lane reaches one, the trip bails out: it is dropped, and its iterations run one by
// one. So does a trip whose integers turn out larger than was speculated.
#include "lang/loop/vector/control.h"

#include "lang/base/integer.h"
#include "lang/ir/range.h"
#include "lang/loop/intervals.h"
#include "lang/loop/vector/lanes.h"
#include "lang/loop/vector/loads.h"
#include "lang/loop/vector/prefetch.h"
#include "lang/loop/vector/privates.h"
#include "lang/loop/vector/running.h"
#include "lang/loop/vector/speculation.h"
#include "lang/loop/vector/stores.h"
#include "lang/loop/vector/totals.h"
#include "lang/loop/vector/transpose.h"
#include "lang/loop/vector/values.h"
#include "lang/loop/vector/variables.h"
#include "lang/loop/vector/variation.h"

enum { LIGHT_BRANCH = 12 };
static const double taken = 0.7, rarely = 0.03;

static void visit_from(Vectoriser *v, const Instr *first);

static Parts *new_parts(const Vectoriser *v) {
    return ARENA_NEW(v->nest->arena, Parts);
}

static bool must_be_in_order(const Vectoriser *v, const Instr *instr) {
    if (instr->op == OP_DEFER) return true;
    Role role = instr->var ? use_of(v->kernel, instr->var)->role : ROLE_READ;
    if (role != ROLE_SCATTER) return role == ROLE_LAST || role == ROLE_BEST || role == ROLE_COMPANION;
    // Few lanes may be running, and each would pay for the whole vector's loop.
    for (const Instr *at = instr->parent->owner; v->mask && at != v->kernel->root; at = at->parent->owner)
        if (at->loop) return true;
    return false;
}

static bool bails_out_at_once(const Vectoriser *v, const Region *region) {
    EACH_INSTR (instr, region) {
        if (must_be_in_order(v, instr) || (instr->loop && bails_out_at_once(v, instr->body))) return true;
        if (instr->op == OP_EXIT || (instr->body && ir_escapes(instr))) break;
    }
    return false;
}

// Such a branch costs less than asking whether any lane takes it, and does no harm when none does.
static bool is_light(const Vectoriser *v, const Region *region) {
    int cost = 0;
    EACH_INSTR (instr, region) {
        bool harmless = ir_is(instr, IS_PURE) || instr->op == OP_GET || instr->op == OP_SET ||
                        instr->op == OP_FOLD || instr->op == OP_EXIT ||
                        (instr->op == OP_LOAD && instr->flags & FLAG_SAFE);
        if (!harmless || must_be_in_order(v, instr) || (cost += op_info[instr->op].cost) > LIGHT_BRANCH)
            return false;
    }
    return true;
}

static void visit_region(Vectoriser *v, const Region *region) {
    if (bails_out_at_once(v, region))
        v->ordered = true, running_bail_out_if(v, NULL);
    else
        visit_from(v, region->first);
}

static void visit_side(Vectoriser *v, const Instr *branch, bool otherwise) {
    const Region *region = otherwise ? branch->other : branch->body;
    const Parts *outer = v->mask;
    if (!region->first) return;
    Parts *mask = new_parts(v);
    for (int k = 0; k < part_count(v, v->mask_bytes); k++) {
        Node *test = value_mask(v, branch->args[0], v->mask_bytes, k),
             *running = outer ? outer->part[k] : NULL;
        mask->part[k] = !otherwise
                            ? vector_bits(v, VECTOR_AND, running, test)
                            : vector_bits(v, VECTOR_WITHOUT, running ? running : vector_int(v, 4, -1), test);
    }
    v->mask = mask;
    bool asks = !is_light(v, region);
    if (asks)
        node_open(v->nest, NODE_IF, vector_any(v, mask, v->mask_bytes),
                  branch->flags & FLAG_RARE ? rarely : taken);
    visit_region(v, region);
    if (asks) node_close(v->nest);
    v->mask = outer;
}

// What only this value needs is to be made in the present body.
static void sink(Vectoriser *v, const Instr *value, int depth) {
    if (!ir_is(value, IS_PURE) || variation_of(v, value) != VARYING || fact_of(v, value)->users != 1 ||
        !depth)
        return;
    fact_of(v, value)->home = v->nest->body;
    for (int k = 0; k < value->count; k++) sink(v, value->args[k], depth - 1);
}

// In `if (uniform && varying)`, the second is worked out only where the first holds.
static bool visit_short_circuit(Vectoriser *v, const Instr *branch) {
    enum { DEEPEST = 8 };
    const Instr *both = branch->args[0];
    if (both->op != OP_AND || branch->other->first) return false;
    const Instr *uniform = both->args[variation_of(v, both->args[0]) != UNIFORM];
    if (variation_of(v, uniform) != UNIFORM) return false;
    node_open(v->nest, NODE_IF, value_scalar(v, uniform), taken);
    sink(v, both, DEEPEST);
    visit_side(v, branch, false);
    node_close(v->nest);
    return true;
}

static void visit_if(Vectoriser *v, const Instr *branch) {
    if (variation_of(v, branch) != UNIFORM) {
        if (visit_short_circuit(v, branch)) return;
        visit_side(v, branch, false);
        visit_side(v, branch, true);
        return;
    }
    node_open(v->nest, NODE_IF, value_scalar(v, branch->args[0]), 0.5);
    visit_region(v, branch->body);
    if (branch->other->first) {
        node_otherwise(v->nest, 0.5);
        visit_region(v, branch->other);
    }
    node_close(v->nest);
}

// Takes the lanes that have left the scope around `instr` out of the mask, and asks whether any remain.
static Node *drop_leavers(Vectoriser *v, const Instr *instr) {
    const Instr *scope = scope_around(instr);
    Parts *mask = new_parts(v);
    for (int k = 0; k < part_count(v, v->mask_bytes); k++)
        mask->part[k] = vector_bits(v, VECTOR_AND, v->mask ? v->mask->part[k] : NULL,
                                    node_get(v->nest, fact_of(v, scope)->alive->part[k]));
    v->mask = mask;
    return vector_any(v, mask, v->mask_bytes);
}

static void visit_scope(Vectoriser *v, const Instr *scope) {
    Fact *fact = fact_of(v, scope);
    if (fact->masked) fact->alive = new_parts(v);
    for (int k = 0; fact->masked && k < part_count(v, v->mask_bytes); k++)
        fact->alive->part[k] = node_variable(v->nest, vector_int(v, 4, -1));
    fact->scalar = node_open(v->nest, NODE_SCOPE, NULL, 1);
    visit_from(v, scope->body->first);
    node_close(v->nest);
}

static void visit_exit(Vectoriser *v, const Instr *exit) {
    if (!fact_of(v, exit)->leaves) {
        node_exit(v->nest, fact_of(v, exit->target)->scalar);
        return;
    }
    for (const Instr *at = exit; at != exit->target;) {
        at = at->parent->owner;
        for (int k = 0; at->op == OP_SCOPE && k < part_count(v, v->mask_bytes); k++) {
            Node *alive = fact_of(v, at)->alive->part[k];
            node_set(v->nest, alive,
                     v->mask ? vector_bits(v, VECTOR_WITHOUT, alive, v->mask->part[k]) : vector_int(v, 4, 0));
        }
    }
}

static void leave_unless(const Vectoriser *v, Node *condition, Node *loop) {
    node_exit_if(v->nest, node_scalar(v->nest, OP_EQ, condition, node_int(v->nest, 0), NULL), loop);
}

// Narrows the mask to the lanes whose own count is above the counter.
static Node *any_below(Vectoriser *v, Node *counter, const Instr *count) {
    int bytes = lane_bytes(type_for(v, range_union(count->range, range_ints(-1, 0)), 1));
    Parts below = {0}, *mask = new_parts(v);
    for (int k = 0; k < part_count(v, bytes); k++)
        below.part[k] = vector_op(v, VECTOR_LT, lane_type(bytes, true), vector_splat(v, bytes, counter),
                                  value_lanes(v, count, bytes, k));
    LaneSource source = lane_source_of(&below, bytes, true, range_any());
    for (int k = 0; k < part_count(v, v->mask_bytes); k++)
        mask->part[k] = vector_bits(v, VECTOR_AND, v->mask ? v->mask->part[k] : NULL,
                                    lanes_convert(v, &source, v->mask_bytes, k));
    v->mask = mask;
    return vector_any(v, mask, v->mask_bytes);
}

static void visit_counted(Vectoriser *v, const Instr *block, int d);

// Runs one counter of a block from `from` up to `to`, or to each lane's own count.
static void visit_trips(Vectoriser *v, const Instr *block, int d, Node *from, Node *to, double trips) {
    Nest *nest = v->nest;
    const Parts *outer = v->mask;
    const Instr *iv = block->loop->iv[d];
    Node *next = node_variable(nest, from), *loop = node_open(nest, NODE_LOOP, NULL, trips);
    Node *counter = fact_of(v, iv)->scalar = node_get(nest, next);
    leave_unless(v, to ? node_scalar(nest, OP_LT, counter, to, NULL) : any_below(v, counter, block->args[d]),
                 loop);
    if (fact_of(v, block)->leaves) leave_unless(v, drop_leavers(v, block), loop);
    if (iv->range.hi > TRIPS_BETWEEN_POLLS || (d == 0 && ir_contains(block->body, OP_BLOCK)))
        node_append(nest, (Node){.kind = NODE_POLL});
    node_set(nest, next, node_scalar(nest, OP_ADD, counter, node_int(nest, 1), NULL));
    visit_counted(v, block, d - 1);
    node_close(nest);
    v->mask = outer;
}

static void visit_counted(Vectoriser *v, const Instr *block, int d) {
    Nest *nest = v->nest;
    if (d < 0) {
        visit_region(v, block->body);
        return;
    }
    const Instr *count = block->args[d];
    Node *to = variation_of(v, count) == UNIFORM ? value_scalar(v, count) : NULL, *zero = node_int(nest, 0);
    double trips = count->op == OP_CONST ? (double)greater(count->imm.i, 1) : GUESSED_TRIPS;
    int run = d == 0 && to ? transpose_plan(v, block) : 0;
    if (!run) {
        visit_trips(v, block, d, zero, to, trips);
        return;
    }
    Node *next = node_variable(nest, zero), *loop = node_open(nest, NODE_LOOP, NULL, trips / run);
    Node *first = node_get(nest, next);
    leave_unless(v, node_scalar(nest, OP_LT, first, to, NULL), loop);
    Node *end =
        node_scalar(nest, OP_MIN, node_scalar(nest, OP_ADD, first, node_int(nest, run), NULL), to, NULL);
    node_set(nest, next, end);
    transpose_enter(v, block, first, end);
    visit_trips(v, block, d, first, end, run);
    transpose_leave(v, block);
    node_close(nest);
}

static void visit_endless(Vectoriser *v, const Instr *instr) {
    const Parts *outer = v->mask;
    Node *loop = node_open(v->nest, NODE_LOOP, NULL, GUESSED_TRIPS);
    node_append(v->nest, (Node){.kind = NODE_POLL});
    if (fact_of(v, instr)->leaves) leave_unless(v, drop_leavers(v, instr), loop);
    visit_region(v, instr->body);
    node_close(v->nest);
    v->mask = outer;
}

static int carried_by(const Vectoriser *v, const Instr *loop) {
    int vectors = 0;
    for (int k = 0; k < v->kernel->uses.count; k++) {
        const Use *use = v->kernel->uses.items[k];
        bool assigned = false;
        for (int n = 0; v->vars[k].varies && !assigned && n < use->sites.count; n++)
            assigned = use->sites.items[n]->var && ir_within(use->sites.items[n], loop);
        if (assigned) vectors += part_count(v, lane_bytes(v->vars[k].type));
    }
    return vectors;
}

static void visit_loop(Vectoriser *v, const Instr *instr) {
    v->carried = (int)greater(v->carried, carried_by(v, instr));
    int bail_outs = v->bail_outs;
    v->divergent_loop |= fact_of(v, instr)->leaves || variation_of(v, instr) != UNIFORM;
    if (instr->op == OP_BLOCK)
        visit_counted(v, instr, instr->loop->rank - 1);
    else
        visit_endless(v, instr);
    if (v->bail_outs > bail_outs && v->commits)
        vectoriser_refuse(v, "work that must be in order, in a loop that updates cells");
}

static void visit(Vectoriser *v, const Instr *instr) {
    switch (instr->op) {
    case OP_GET: variable_get(v, instr); break;
    case OP_SET:
    case OP_FOLD: variable_assign(v, instr); break;
    case OP_LOAD:
        if (intervals_speculates_load(instr))
            speculation_load(v, instr);
        else if (variation_of(v, instr) != UNIFORM)
            load_visit(v, instr);
        break;
    case OP_STORE:
    case OP_UPDATE: store_visit(v, instr); break;
    case OP_NEW: private_clear(v, instr); break;
    case OP_IF: visit_if(v, instr); break;
    case OP_SCOPE: visit_scope(v, instr); break;
    case OP_EXIT: visit_exit(v, instr); break;
    case OP_TO_INT: speculation_check_truncation(v, instr); break;
    default:
        if (instr->loop) visit_loop(v, instr);
        break;
    }
}

static void visit_from(Vectoriser *v, const Instr *first) {
    const Parts *outer = v->mask;
    int opened = 0;
    for (const Instr *instr = first; instr && !v->nest->obstacle; instr = instr->next) {
        if (!speculation_may_wait_past(v, instr)) speculation_check_cells(v);
        if (must_be_in_order(v, instr) || (instr->loop && bails_out_at_once(v, instr->body))) {
            if (v->nest->body == v->trip) vectoriser_refuse(v, "work that every iteration must do in order");
            v->ordered = true, running_bail_out_if(v, NULL);
            break;
        }
        fact_of(v, instr)->home = v->nest->body;
        prefetch_visit(v, instr);
        visit(v, instr);
        if (!fact_of(v, instr)->leaves || !instr->next) continue;
        node_open(v->nest, NODE_IF, drop_leavers(v, instr), 1);
        opened++;
    }
    v->unchecked = NULL;
    while (opened--) node_close(v->nest);
    v->mask = outer;
}

// Masks have the lanes of the widest condition, up to those of a float.
static int mask_bytes(const Vectoriser *v) {
    int bytes = v->nest->narrowest;
    EACH_COMPILED (instr, v->kernel) {
        const Instr *test = instr->op == OP_IF || instr->op == OP_BLOCK ? instr->args[0] : NULL;
        while (test && variation_of(v, test) == VARYING && ir_is(test, IS_PURE) &&
               range_fits(test->range, 0, 1) && test->type == TYPE_INT)
            test = test->args[variation_of(v, test->args[0]) == UNIFORM && test->count > 1];
        if (test && variation_of(v, test) != UNIFORM)
            bytes = (int)greater(bytes, lane_bytes(type_of(v, test)));
    }
    return (int)lesser(bytes, 4);
}

void control_trip(Vectoriser *v) {
    const Kernel *kernel = v->kernel;
    v->trip = v->nest->body, v->mask_bytes = mask_bytes(v);
    for (int k = 0; k < kernel->uses.count; k++) variable_declare(v, kernel->uses.items[k]);
    visit_from(v, kernel->root->body->first);
    totals_end_trip(v);
}
