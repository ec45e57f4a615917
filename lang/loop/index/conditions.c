#include "lang/loop/index/conditions.h"

#include "lang/base/integer.h"
#include "lang/ir/range.h"

enum { DEEPEST = 6 };

static void learn(Conditions *conditions, const Instr *condition, bool result, int depth) {
    Op op = condition->op;
    if (depth > DEEPEST || condition->count != 2 || condition->args[0]->type != TYPE_INT) return;
    const Instr *a = condition->args[0], *b = condition->args[1];
    if (op == (result ? OP_AND : OP_OR) && range_is_truth(a) && range_is_truth(b)) {
        learn(conditions, a, result, depth + 1);
        learn(conditions, b, result, depth + 1);
    } else if ((op == OP_EQ || op == OP_XOR) && range_is_truth(a) && ir_is_int(b, op == OP_XOR)) {
        learn(conditions, a, !result, depth + 1);
    } else if ((op == OP_LT || op == OP_LE) && conditions->count < MOST_CONDITIONS) {
        conditions->comparisons[conditions->count] = condition;
        conditions->results[conditions->count++] = result;
    }
}

static bool leaves(const Region *region) {
    return region && region->last && region->last->op == OP_EXIT;
}

Conditions conditions_of(const Instr *access, const Instr *root, int furthest) {
    Conditions conditions = {0};
    int steps = 0;
    learn(&conditions, access->args[0], true, 0);
    for (const Instr *at = access; at != root; at = at->parent->owner) {
        const Instr *owner = at->parent->owner;
        if (owner->op == OP_IF) learn(&conditions, owner->args[0], at->parent == owner->body, 0);
        for (const Instr *before = at->prev; before && steps++ < furthest; before = before->prev)
            if (before->op == OP_IF && leaves(before->body)) learn(&conditions, before->args[0], false, 0);
    }
    return conditions;
}

// The variable of `for (v = start; v < end; v++)` is its counter plus `start`.
static const Instr *end_of_loop(const Instr *value) {
    for (int k = 0; value->op == OP_ADD && k < 2; k++) {
        const Instr *counter = value->args[k];
        const Instr *trips = counter->op == OP_IV ? counter->target->args[counter->imm.i] : NULL;
        if (trips && trips->op == OP_SPAN && ir_same_int(trips->args[0], value->args[!k]))
            return trips->args[1];
    }
    return NULL;
}

static void keep_below(Range *range, const Instr *bound, bool strictly) {
    range->hi = lesser(range->hi, bound->range.hi - (strictly && bound->range.hi > INT64_MIN));
}

static void keep_above(Range *range, const Instr *bound, bool strictly) {
    range->lo = greater(range->lo, bound->range.lo + (strictly && bound->range.lo < INT64_MAX));
}

Range conditions_range(const Conditions *conditions, const Instr *value) {
    Range range = value->range;
    const Instr *end = end_of_loop(value);
    if (end) keep_below(&range, end, true);
    for (int k = 0; k < conditions->count; k++) {
        const Instr *comparison = conditions->comparisons[k];
        bool result = conditions->results[k], strictly = (comparison->op == OP_LT) == result;
        const Instr *low = comparison->args[!result], *high = comparison->args[result];
        if (value == low) keep_below(&range, high, strictly);
        if (value == high) keep_above(&range, low, strictly);
    }
    return range.lo <= range.hi ? range : value->range;
}
