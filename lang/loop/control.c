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
// of an arg-min. When a lane reaches one, the trip retreats: it is dropped, and its iterations run one by
// one. So does a trip whose integers turn out larger than was hoped.
#include "lang/loop/vectoriser.h"

#include "lang/base/integer.h"
#include "lang/ir/apply.h"
#include "lang/ir/range.h"

enum { LIGHT_BRANCH = 12, GUESSED_TRIPS = 32 };
static const double taken = 0.7, rarely = 0.03;

static void visit_from(Vectoriser *v, const Instr *first);

static Parts *new_parts(const Vectoriser *v) {
    return ARENA_NEW(v->nest->arena, Parts);
}

Node *control_mask(Vectoriser *v, int bytes, int part) {
    if (!v->mask) return NULL;
    Supply mask = supply_of(v->mask, v->mask_bytes, true, range_any());
    return lanes_convert(v, &mask, bytes, part);
}

static void retreat_if(Vectoriser *v, Node *condition) {
    if (v->commits) vectoriser_refuse(v, "work that must be in order, after a cell has been updated");
    v->retreats++;
    v->ordered |= !condition;
    if (condition)
        node_exit_if(v->nest, condition, v->retreat);
    else
        node_exit(v->nest, v->retreat);
}

// Reductions.

static bool is_total(const Use *use) {
    return use->role == ROLE_FOLD && use->var->type != TYPE_FLOAT;
}

static Node *result_address(const Vectoriser *v, const Use *use) {
    Node *results = node_name(v->nest, TYPE_INT, "(long long)c->results");
    return node_scalar(v->nest, OP_ADD, results, node_int(v->nest, use->result * (int64_t)sizeof(Scalar)),
                       NULL);
}

// A minimum or a maximum has room for one more value, which stands for none.
static LaneType total_type(const Vectoriser *v, const Use *use) {
    if (use->var->type == TYPE_DOUBLE) return LANE_F32;
    Range range = range_ints(use->fold == OP_AND ? -1 : 0, 0);
    for (int k = 0; k < use->sites.count; k++) {
        const Instr *site = use->sites.items[k];
        range = use->fold != OP_ADD
                    ? range_union(range, site->args[0]->range)
                    : range_of_op(OP_ADD, TYPE_INT, range, intervals_total_added(v->kernel, site), range);
    }
    Range by = use->fold == OP_ADD ? range_ints(0, v->kernel->root->loop->iv[0]->range.hi / 2 + 1)
                                   : range_ints(-(use->fold == OP_MAX), use->fold == OP_MIN);
    return type_for(v, range_of_op(use->fold == OP_ADD ? OP_MUL : OP_ADD, TYPE_INT, range, by, by), 1);
}

static Node *neutral(const Vectoriser *v, const Use *use, int bytes) {
    LaneType type = v->vars[use->var->use].type;
    if (type == LANE_F32) return vector_int(v, bytes, bytes == 8 ? INT64_MIN : (int64_t)VP_SIGN);
    int64_t most = (int64_t)(UINT64_MAX >> (64 - 8 * bytes + lane_is_signed(type)));
    return vector_int(v, bytes,
                      use->fold == OP_MIN                           ? most
                      : use->fold == OP_MAX && lane_is_signed(type) ? ~most
                                                                    : -(use->fold == OP_AND));
}

void control_start_row(Vectoriser *v) {
    for (int k = 0; k < v->kernel->uses.count; k++) {
        const Use *use = v->kernel->uses.items[k];
        VarFact *var = &v->vars[k];
        if (!is_total(use)) continue;
        var->type = total_type(v, use);
        if (var->type == LANE_U64) var->type = LANE_I64;
        for (int n = 0; n < part_count(v, lane_bytes(var->type)); n++)
            var->totals.part[n] =
                node_variable(v->nest, neutral(v, use, var->type == LANE_F32 ? 8 : lane_bytes(var->type)));
    }
}

void control_end_row(Vectoriser *v) {
    static const VectorOp folds[] = {[OP_ADD] = VECTOR_FOLD_ADD,
                                     [OP_AND] = VECTOR_FOLD_AND,
                                     [OP_OR] = VECTOR_FOLD_OR,
                                     [OP_MIN] = VECTOR_FOLD_MIN,
                                     [OP_MAX] = VECTOR_FOLD_MAX};
    for (int k = 0; k < v->kernel->uses.count; k++) {
        const Use *use = v->kernel->uses.items[k];
        const VarFact *var = &v->vars[k];
        for (int n = 0; is_total(use) && n < part_count(v, lane_bytes(var->type)); n++)
            node_append(v->nest,
                        vector_model(var->type == LANE_F32 ? VECTOR_FOLD_DOUBLES : folds[use->fold],
                                     var->type, 0, (Node *[]){result_address(v, use), var->totals.part[n]}));
    }
}

static LaneType fold_type(Op fold, LaneType type) {
    if (type == LANE_F32 || fold == OP_MIN || fold == OP_MAX) return type;
    return fold == OP_ADD ? lane_type(lane_bytes(type), false) : LANE_U32;
}

static Node *where_running(Vectoriser *v, int bytes, int part, Node *value, Node *otherwise) {
    Node *mask = control_mask(v, bytes, part);
    if (!mask || otherwise == vector_int(v, 4, 0)) return vector_bits(v, VECTOR_AND, value, mask);
    return vector_op3(v, VECTOR_SELECT, LANE_U32, mask, value, otherwise);
}

static void add_to_total(Vectoriser *v, const Instr *fold) {
    const VarFact *var = &v->vars[fold->var->use];
    int bytes = lane_bytes(var->type);
    VectorOp op = var->type == LANE_F32 ? VECTOR_ADD_DOUBLES : vector_op_for(fold->fold);
    for (int k = 0; k < part_count(v, bytes); k++) {
        Node *amount = where_running(v, bytes, k, value_lanes(v, fold->args[0], bytes, k),
                                     neutral(v, use_of(v->kernel, fold->var), bytes));
        node_set(v->nest, var->held.part[k],
                 vector_op(v, op, fold_type(fold->fold, var->type), var->held.part[k], amount));
    }
}

static Node *read_result(Vectoriser *v, const Var *var) {

    return node_append(v->nest, (Node){.kind = NODE_READ,
                                       .type = var->type,
                                       .imm.i = var->type == TYPE_INT ? 8 : 4,
                                       .count = 1,
                                       .args = {result_address(v, use_of(v->kernel, var))}});
}

// Which of two zeros or NaNs wins depends on their order, so only a trip that changes nothing goes on.
static void check_extreme(Vectoriser *v, const Instr *fold) {
    Node *held = vector_splat(v, 4, read_result(v, fold->var));
    Parts changes = {0};
    for (int k = 0; k < part_count(v, 4); k++) {
        Node *amount = value_lanes(v, fold->args[0], 4, k);
        Node *low = fold->fold == OP_MIN ? amount : held, *high = fold->fold == OP_MIN ? held : amount;
        Node *change = fold->flags & FLAG_LATE
                           ? vector_bits(v, VECTOR_XOR, vector_op(v, VECTOR_LT, LANE_F32, high, low),
                                         vector_int(v, 4, -1))
                           : vector_op(v, VECTOR_LT, LANE_F32, low, high);
        if (fold->flags & FLAG_LATE) {
            Node *same = vector_bits(v, VECTOR_AND, vector_op(v, VECTOR_EQ, LANE_U32, low, high),
                                     vector_op(v, VECTOR_EQ, LANE_F32, low, high));
            change = vector_bits(v, VECTOR_WITHOUT, change, same);
        }
        changes.part[k] = vector_bits(v, VECTOR_AND, change, control_mask(v, 4, k));
    }
    v->ordered = true;
    retreat_if(v, vector_any(v, &changes, 4));
}

// Variables.

static void get(Vectoriser *v, const Instr *instr) {
    const Use *use = use_of(v->kernel, instr->from);
    const VarFact *var = &v->vars[instr->from->use];
    Fact *fact = fact_of(v, instr);
    if (use->role != ROLE_PRIVATE) {
        fact->scalar =
            use->role == ROLE_READ ? value_slot(v, use->slot, instr->type) : read_result(v, instr->from);
    } else if (!var->varies) {
        fact->scalar = node_get(v->nest, var->held.part[0]);
    } else {
        Parts parts = {0};
        for (int k = 0; k < part_count(v, lane_bytes(var->type)); k++)
            parts.part[k] = node_get(v->nest, var->held.part[k]);
        value_define(v, instr, &parts);
    }
}

static void check_scalar(Vectoriser *v, Node *value, int64_t lo, int64_t hi) {
    Nest *nest = v->nest;
    Node *inside = node_scalar(nest, OP_INSIDE, node_scalar(nest, OP_SUB, value, node_int(nest, lo), NULL),
                               node_int(nest, hi - lo + 1), NULL);
    retreat_if(v, node_scalar(nest, OP_EQ, inside, node_int(nest, 0), NULL));
}

static void assign_uniform(Vectoriser *v, const Instr *instr) {
    Node *held = v->vars[instr->var->use].held.part[0], *value = value_scalar(v, instr->args[0]);
    bool late = instr->flags & FLAG_LATE;
    if (instr->op == OP_FOLD)
        value = node_scalar(v->nest, instr->fold, late ? value : held, late ? held : value, NULL);
    if (intervals_hope_for(instr->var)) check_scalar(v, value, -HOPED_INT, HOPED_INT - 1);
    node_set(v->nest, held, value);
}

// The range in which a variable's next value is worked out.
static Range working_range(const Instr *instr) {
    Range held = instr->var->range, given = instr->args[0]->range;
    if (!intervals_hope_for(instr->var) && (instr->op == OP_SET || instr->fold == OP_ADD)) return held;
    Range all = range_union(held, given);
    return instr->op == OP_SET ? all
                               : range_union(all, range_of_op(instr->fold, TYPE_INT, held, given, given));
}

static void check_hope(Vectoriser *v, const Parts *values, int bytes) {
    Parts beyond = {0};
    for (int k = 0; k < part_count(v, bytes); k++) {
        Node *lifted = vector_op(v, VECTOR_ADD, lane_type(bytes, false), values->part[k],
                                 vector_int(v, bytes, HOPED_INT));
        Node *high = vector_bits(v, VECTOR_AND, lifted, vector_int(v, bytes, INT32_MIN));
        beyond.part[k] = vector_bits(v, VECTOR_AND, high, control_mask(v, bytes, k));
    }
    retreat_if(v, vector_any(v, &beyond, bytes));
}

static void assign_varying(Vectoriser *v, const Instr *instr) {
    const VarFact *var = &v->vars[instr->var->use];
    Range range = working_range(instr);
    LaneType type = var->type == LANE_F32 ? LANE_F32 : type_for(v, range, 1);
    int bytes = lane_bytes(type), own = lane_bytes(var->type);
    bool late = instr->flags & FLAG_LATE,
         adds = instr->op == OP_FOLD && instr->fold == OP_ADD && type != LANE_F32;
    bool hoped = intervals_hope_for(instr->var) &&
                 (instr->op == OP_FOLD || !range_fits(range, -HOPED_INT, HOPED_INT - 1));
    Supply before = supply_of(&var->held, own, false, instr->var->range);
    Parts values = {0};
    for (int k = 0; k < part_count(v, bytes); k++) {
        Node *value = value_lanes(v, instr->args[0], bytes, k);
        if (adds) value = vector_bits(v, VECTOR_AND, value, control_mask(v, bytes, k));
        Node *held = instr->op == OP_FOLD ? lanes_convert(v, &before, bytes, k) : NULL;
        values.part[k] = !held ? value
                               : vector_op(v, vector_op_for(instr->fold), fold_type(instr->fold, type),
                                           late ? value : held, late ? held : value);
    }
    if (hoped) check_hope(v, &values, bytes);
    Supply after = supply_of(&values, bytes, false, range);
    for (int k = 0; k < part_count(v, own); k++) {
        Node *value = lanes_convert(v, &after, own, k);
        node_set(v->nest, var->held.part[k],
                 adds ? value : where_running(v, own, k, value, var->held.part[k]));
    }
}

// Every lane is checked, since those that do not run must keep to their intervals too.
static void check_truncation(Vectoriser *v, const Instr *instr) {
    if (range_equal(instr->range, range_of_instr(instr))) return;
    if (variation_of(v, instr) == UNIFORM) {
        Node *whole = node_scalar(v->nest, OP_TO_INT, value_scalar(v, instr->args[0]), NULL, NULL);
        check_scalar(v, whole, instr->range.lo, instr->range.hi);
        return;
    }
    Parts beyond = {0};
    for (int k = 0; k < part_count(v, 4); k++) {
        Node *size =
            vector_bits(v, VECTOR_WITHOUT, value_lanes(v, instr->args[0], 4, k), vector_int(v, 4, VP_SIGN));
        beyond.part[k] = vector_op(v, VECTOR_LT, LANE_I32, vector_float(v, HOPED_FLOAT), size);
    }
    retreat_if(v, vector_any(v, &beyond, 4));
}

// Branches and loops.

static bool must_be_in_order(const Vectoriser *v, const Instr *instr) {
    if (instr->op == OP_DEFER) return true;
    Role role = instr->var ? use_of(v->kernel, instr->var)->role : ROLE_READ;
    if (role != ROLE_SCATTER) return role == ROLE_LAST || role == ROLE_BEST || role == ROLE_COMPANION;
    // Few lanes may be running, and each would pay for the whole vector's loop.
    for (const Instr *at = instr->parent->owner; v->mask && at != v->kernel->root; at = at->parent->owner)
        if (at->loop) return true;
    return false;
}

static bool retreats_at_once(const Vectoriser *v, const Region *region) {
    EACH_INSTR (instr, region) {
        if (must_be_in_order(v, instr) || (instr->loop && retreats_at_once(v, instr->body))) return true;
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
    if (retreats_at_once(v, region))
        retreat_if(v, NULL);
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

static void visit_if(Vectoriser *v, const Instr *branch) {
    if (variation_of(v, branch) != UNIFORM) {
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

static Parts *alive_in(const Vectoriser *v, const Instr *scope) {
    return fact_of(v, scope)->made[1][0];
}

// Takes the lanes that have left the scope around `instr` out of the mask, and asks whether any remain.
static Node *drop_leavers(Vectoriser *v, const Instr *instr) {
    do instr = instr->parent->owner;
    while (instr->op != OP_SCOPE);
    Parts *mask = new_parts(v);
    for (int k = 0; k < part_count(v, v->mask_bytes); k++)
        mask->part[k] = vector_bits(v, VECTOR_AND, v->mask ? v->mask->part[k] : NULL,
                                    node_get(v->nest, alive_in(v, instr)->part[k]));
    v->mask = mask;
    return vector_any(v, mask, v->mask_bytes);
}

static void visit_scope(Vectoriser *v, const Instr *scope) {
    Fact *fact = fact_of(v, scope);
    if (fact->masked) fact->made[1][0] = new_parts(v);
    for (int k = 0; fact->masked && k < part_count(v, v->mask_bytes); k++)
        alive_in(v, scope)->part[k] = node_variable(v->nest, vector_int(v, 4, -1));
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
            Node *alive = alive_in(v, at)->part[k];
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
    Supply supply = supply_of(&below, bytes, true, range_any());
    for (int k = 0; k < part_count(v, v->mask_bytes); k++)
        mask->part[k] = vector_bits(v, VECTOR_AND, v->mask ? v->mask->part[k] : NULL,
                                    lanes_convert(v, &supply, v->mask_bytes, k));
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
    if (iv->range.hi >= INT32_MAX - 1 || (d == 0 && ir_contains(block->body, OP_BLOCK)))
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

static void visit_loop(Vectoriser *v, const Instr *instr) {
    int retreats = v->retreats;
    v->divergent_loop |= fact_of(v, instr)->leaves || variation_of(v, instr) != UNIFORM;
    if (instr->op == OP_BLOCK)
        visit_counted(v, instr, instr->loop->rank - 1);
    else
        visit_endless(v, instr);
    if (v->retreats > retreats && v->commits)
        vectoriser_refuse(v, "work that must be in order, in a loop that updates cells");
}

static void visit_assignment(Vectoriser *v, const Instr *instr) {
    const Use *use = use_of(v->kernel, instr->var);
    if (is_total(use))
        add_to_total(v, instr);
    else if (use->role == ROLE_FOLD)
        check_extreme(v, instr);
    else if (v->vars[instr->var->use].varies)
        assign_varying(v, instr);
    else
        assign_uniform(v, instr);
}

static void visit(Vectoriser *v, const Instr *instr) {
    switch (instr->op) {
    case OP_GET: get(v, instr); break;
    case OP_SET:
    case OP_FOLD: visit_assignment(v, instr); break;
    case OP_LOAD:
        if (variation_of(v, instr) != UNIFORM) load_visit(v, instr);
        break;
    case OP_STORE:
    case OP_UPDATE: store_visit(v, instr); break;
    case OP_IF: visit_if(v, instr); break;
    case OP_SCOPE: visit_scope(v, instr); break;
    case OP_EXIT: visit_exit(v, instr); break;
    case OP_LOOP:
    case OP_BLOCK: visit_loop(v, instr); break;
    case OP_TO_INT: check_truncation(v, instr); break;
    default: break;
    }
}

static void visit_from(Vectoriser *v, const Instr *first) {
    const Parts *outer = v->mask;
    int opened = 0;
    for (const Instr *instr = first; instr && !v->nest->obstacle; instr = instr->next) {
        if (must_be_in_order(v, instr) || (instr->loop && retreats_at_once(v, instr->body))) {
            if (v->nest->body == v->trip) vectoriser_refuse(v, "work that every iteration must do in order");
            retreat_if(v, NULL);
            break;
        }
        fact_of(v, instr)->home = v->nest->body;
        prefetch_visit(v, instr);
        visit(v, instr);
        if (!fact_of(v, instr)->leaves || !instr->next) continue;
        node_open(v->nest, NODE_IF, drop_leavers(v, instr), 1);
        opened++;
    }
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

static void declare(Vectoriser *v, const Use *use) {
    VarFact *var = &v->vars[use->var->use];
    IrType type = use->var->type;
    if (use->role == ROLE_PRIVATE && (type == TYPE_BUFFER || type == TYPE_DOUBLE)) {
        vectoriser_refuse(
            v, arena_format(v->nest->arena, "'%s', which each iteration has its own of", use->var->name));
    } else if (is_total(use)) {
        for (int k = 0; k < part_count(v, lane_bytes(var->type)); k++)
            var->held.part[k] = node_variable(v->nest, var->totals.part[k]);
    } else if (use->role == ROLE_PRIVATE && !var->varies) {
        var->held.part[0] = node_variable(v->nest, node_number(v->nest, type, scalar_int(0)));
    } else if (use->role == ROLE_PRIVATE) {
        var->type = type == TYPE_FLOAT ? LANE_F32 : type_for(v, use->var->range, 1);
        for (int k = 0; k < part_count(v, lane_bytes(var->type)); k++, v->carried++)
            var->held.part[k] = node_variable(v->nest, vector_int(v, 4, 0));
    }
}

void control_trip(Vectoriser *v) {
    const Kernel *kernel = v->kernel;
    v->trip = v->nest->body, v->mask_bytes = mask_bytes(v);
    for (int k = 0; k < kernel->uses.count; k++) declare(v, kernel->uses.items[k]);
    visit_from(v, kernel->root->body->first);
    // A total takes a trip's share only once that can no longer retreat.
    for (int k = 0; k < kernel->uses.count; k++) {
        const VarFact *var = &v->vars[k];
        for (int n = 0; is_total(kernel->uses.items[k]) && n < part_count(v, lane_bytes(var->type)); n++)
            node_set(v->nest, var->totals.part[n], var->held.part[n]);
    }
}
