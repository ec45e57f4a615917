// An iteration's own variables: one scalar where every lane has the same value, and otherwise vectors. Under
// a mask, `t = t + d` becomes `t = select(mask, t + d, t)`, and `n += 1` becomes `n += mask & 1`.
#include "lang/loop/vector/variables.h"

#include "lang/ir/apply.h"
#include "lang/ir/range.h"
#include "lang/loop/intervals.h"
#include "lang/loop/vector/lanes.h"
#include "lang/loop/vector/privates.h"
#include "lang/loop/vector/running.h"
#include "lang/loop/vector/speculation.h"
#include "lang/loop/vector/totals.h"
#include "lang/loop/vector/values.h"

// A sum of terms of half its size takes them two at a time, as they lie in a lane. The part for the lower
// ones then has the upper ones' sum in its upper half too, until it is read.
static bool adds_halves(const VarFact *var, const Instr *site) {
    return site->op == OP_FOLD && site->fold == OP_ADD && var->type != LANE_F32 &&
           range_fits(site->args[0]->range, 0, (INT64_C(1) << 4 * lane_bytes(var->type)) - 1);
}

static bool gains_by_pairs(const Vectoriser *v, const Use *use) {
    const VarFact *var = &v->vars[use->index];
    bool gains = false;
    if (lane_bytes(var->type) == v->nest->narrowest || use->speculated) return false;
    for (int k = 0; k < use->sites.count; k++) {
        const Instr *site = use->sites.items[k], *loop = site->parent->owner;
        if (loop == v->kernel->root || !loop->loop || ir_contains(loop->body, OP_BLOCK)) continue;
        if (!adds_halves(var, site) || variation_of(v, site->args[0]) != VARYING) return false;
        gains = true;
    }
    return gains;
}

// With SUB the parts become plain, and with ADD paired.
static Parts change_pairing(const Vectoriser *v, const VarFact *var, Parts parts, VectorOp op) {
    int bytes = lane_bytes(var->type), half = bytes / 2 / v->nest->narrowest;
    LaneType type = lane_type(bytes, false);
    for (int k = 0; var->paired && k < part_count(v, bytes); k++)
        if (k % (2 * half) < half)
            parts.part[k] =
                vector_op(v, op, type, parts.part[k],
                          vector_shift(v, VECTOR_SHL_BY, type, parts.part[k + half], INT64_C(4) * bytes));
    return parts;
}

static void add_pairs(Vectoriser *v, const Instr *fold) {
    const VarFact *var = var_fact(v, fold->var);
    int bytes = lane_bytes(var->type), half = bytes / 2 / v->nest->narrowest;
    LaneType type = lane_type(bytes, false);
    for (int k = 0; k < part_count(v, bytes / 2); k++) {
        Node *pairs = vector_bits(v, VECTOR_AND, value_lanes(v, fold->args[0], bytes / 2, k),
                                  running_mask(v, bytes / 2, k));
        Node *uppers = vector_shift(v, VECTOR_SHR_BY, type, pairs, INT64_C(4) * bytes);
        Node *const *held = &var->held.part[k / half * 2 * half + k % half];
        node_set(v->nest, held[0], vector_op(v, VECTOR_ADD, type, held[0], pairs));
        node_set(v->nest, held[half], vector_op(v, VECTOR_ADD, type, held[half], uppers));
    }
}

void variable_get(Vectoriser *v, const Instr *instr) {
    const Use *use = use_of(v->kernel, instr->from);
    const VarFact *var = var_fact(v, instr->from);
    Fact *fact = fact_of(v, instr);
    if (use->role != ROLE_PRIVATE) {
        fact->scalar =
            use->role == ROLE_READ ? value_slot(v, use->slot, instr->type) : totals_read(v, instr->from);
    } else if (!var->varies) {
        fact->scalar = node_get(v->nest, var->held.part[0]);
    } else {
        Parts parts = {0};
        for (int k = 0; k < part_count(v, lane_bytes(var->type)); k++)
            parts.part[k] = node_get(v->nest, var->held.part[k]);
        parts = change_pairing(v, var, parts, VECTOR_SUB);
        value_define(v, instr, &parts);
    }
}

static void assign_uniform(Vectoriser *v, const Instr *instr) {
    Node *held = var_fact(v, instr->var)->held.part[0], *value = value_scalar(v, instr->args[0]);
    bool late = instr->flags & FLAG_LATE;
    if (instr->op == OP_FOLD)
        value = node_scalar(v->nest, instr->fold, late ? value : held, late ? held : value, NULL);
    if (use_of(v->kernel, instr->var)->speculated)
        speculation_check_scalar(v, value, -SPECULATED_INT, SPECULATED_INT - 1);
    node_set(v->nest, held, value);
}

// The range in which a variable's next value is worked out.
static Range working_range(const Use *use, const Instr *instr) {
    Range held = use->range, given = instr->args[0]->range;
    if (!use->speculated && (instr->op == OP_SET || instr->fold == OP_ADD)) return held;
    Range all = range_union(held, given);
    return instr->op == OP_SET ? all
                               : range_union(all, range_of_op(instr->fold, TYPE_INT, held, given, given));
}

static void assign_varying(Vectoriser *v, const Instr *instr) {
    const VarFact *var = var_fact(v, instr->var);
    const Use *use = use_of(v->kernel, instr->var);
    Range range = working_range(use, instr);
    LaneType type = var->type == LANE_F32 ? LANE_F32 : type_for(v, range, 1);
    int bytes = lane_bytes(type), own = lane_bytes(var->type);
    bool adds = instr->op == OP_FOLD && instr->fold == OP_ADD && type != LANE_F32;
    bool counts = adds && value_is_test(v, instr->args[0]), late = instr->flags & FLAG_LATE && !counts;
    bool speculated =
        use->speculated && (instr->op == OP_FOLD || !range_fits(range, -SPECULATED_INT, SPECULATED_INT - 1));
    Parts old = change_pairing(v, var, var->held, VECTOR_SUB), fresh = {0};
    LaneSource before = lane_source_of(&old, own, false, use->range);
    Parts values = {0};
    for (int k = 0; k < part_count(v, bytes); k++) {
        Node *value = (counts ? value_mask : value_lanes)(v, instr->args[0], bytes, k);
        if (adds) value = vector_bits(v, VECTOR_AND, value, running_mask(v, bytes, k));
        Node *held = instr->op == OP_FOLD ? lanes_convert(v, &before, bytes, k) : NULL;
        values.part[k] =
            !held ? value
                  : vector_op(v, counts ? VECTOR_SUB : vector_op_for(instr->fold),
                              fold_type(instr->fold, type), late ? value : held, late ? held : value);
    }
    if (speculated) speculation_check_lanes(v, &values, bytes);
    LaneSource after = lane_source_of(&values, bytes, false, range);
    for (int k = 0; k < part_count(v, own); k++) {
        Node *value = lanes_convert(v, &after, own, k);
        fresh.part[k] = adds ? value : running_select(v, own, k, value, old.part[k]);
        if (!var->paired) node_set(v->nest, var->held.part[k], fresh.part[k]);
    }
    fresh = change_pairing(v, var, fresh, VECTOR_ADD);
    for (int k = 0; var->paired && k < part_count(v, own); k++)
        node_set(v->nest, var->held.part[k], fresh.part[k]);
}

void variable_assign(Vectoriser *v, const Instr *instr) {
    const Use *use = use_of(v->kernel, instr->var);
    if (is_total(use))
        totals_add(v, instr);
    else if (use->role == ROLE_FOLD)
        totals_check_extreme(v, instr);
    else if (var_fact(v, instr->var)->paired && adds_halves(var_fact(v, instr->var), instr))
        add_pairs(v, instr);
    else if (var_fact(v, instr->var)->varies)
        assign_varying(v, instr);
    else
        assign_uniform(v, instr);
}

void variable_declare(Vectoriser *v, const Use *use) {
    VarFact *var = &v->vars[use->index];
    IrType type = use->var->type;
    if (use->role == ROLE_PRIVATE && type == TYPE_BUFFER) {
        private_declare(v, use);
    } else if (use->role == ROLE_PRIVATE && type == TYPE_DOUBLE) {
        vectoriser_refuse(
            v, arena_format(v->nest->arena, "'%s', which each iteration has its own of", use->var->name));
    } else if (is_total(use)) {
        for (int k = 0; k < part_count(v, lane_bytes(var->type)); k++)
            var->held.part[k] = node_variable(v->nest, var->totals.part[k]);
    } else if (use->role == ROLE_PRIVATE && !var->varies) {
        var->held.part[0] = node_variable(v->nest, node_number(v->nest, type, scalar_int(0)));
    } else if (use->role == ROLE_PRIVATE) {
        var->type = type == TYPE_FLOAT ? LANE_F32 : type_for(v, use->range, 1);
        var->paired = gains_by_pairs(v, use);
        for (int k = 0; k < part_count(v, lane_bytes(var->type)); k++)
            var->held.part[k] = node_variable(v->nest, vector_int(v, 4, 0));
    }
}
