// In a weighted sum of integers, the terms of one weight are added before they are multiplied. A symmetric
// filter then has half the products.
//
//     3 * a + 5 * b + 3 * c    ->    (a + c) * 3 + b * 5
#include "lang/pass/passes.h"

#include "lang/ir/build.h"
#include "lang/ir/range.h"
#include "lang/ir/side_table.h"

#include <stdlib.h>

enum { MOST_TERMS = 128, HEAVIEST = 1 << 16 };

// How a link is used: ONCE when its only user is another link, in its own region.
enum { ONCE = 1, SHARED };

typedef struct {
    Instr *value[MOST_TERMS];
    int64_t weight[MOST_TERMS];
    int count, products, steps;
    const SideTable *links;
} FlatSum;

static bool is_link(const Instr *value) {
    if (value->type != TYPE_INT || !range_fits(value->range, INT32_MIN, INT32_MAX)) return false;
    return value->op == OP_ADD || value->op == OP_SUB ||
           (value->op == OP_MUL && value->args[1]->op == OP_CONST);
}

static bool add_operands(FlatSum *sum, const Instr *link, int64_t weight);

static bool add_term(FlatSum *sum, Instr *value, int64_t weight) {
    if (++sum->steps > 4 * MOST_TERMS || llabs(weight) > HEAVIEST) return false;
    if (side_get(sum->links, value) == ONCE) return add_operands(sum, value, weight);
    // Sums of positions are left as they are, for the passes that reason about indexes.
    if (sum->count == MOST_TERMS || value->op == OP_IV) return false;
    sum->value[sum->count] = value;
    sum->weight[sum->count++] = weight;
    return true;
}

static bool add_operands(FlatSum *sum, const Instr *link, int64_t weight) {
    if (link->op != OP_MUL)
        return add_term(sum, link->args[0], weight) &&
               add_term(sum, link->args[1], link->op == OP_SUB ? -weight : weight);
    sum->products++;
    return range_fits(link->args[1]->range, -HEAVIEST, HEAVIEST) &&
           add_term(sum, link->args[0], weight * link->args[1]->imm.i);
}

static bool is_first_of_weight(const FlatSum *sum, int k) {
    for (int earlier = 0; earlier < k; earlier++)
        if (llabs(sum->weight[earlier]) == llabs(sum->weight[k])) return false;
    return true;
}

static bool regroup(Program *program, Instr *root, const SideTable *links) {
    FlatSum sum = {.links = links};
    if (!add_operands(&sum, root, 1)) return false;
    int products = 0;
    for (int k = 0; k < sum.count; k++) products += llabs(sum.weight[k]) > 1 && is_first_of_weight(&sum, k);
    if (products >= sum.products) return false;
    Builder b = builder_before(program, root);
    Instr *total[2] = {build_int(&b, 0), build_int(&b, 0)};
    for (int k = 0; k < sum.count; k++) {
        if (!is_first_of_weight(&sum, k)) continue;
        Instr *group = sum.value[k];
        for (int n = k + 1; n < sum.count; n++)
            if (llabs(sum.weight[n]) == llabs(sum.weight[k]))
                group = build_op2(&b, sum.weight[n] == sum.weight[k] ? OP_ADD : OP_SUB, group, sum.value[n]);
        Instr **side = &total[sum.weight[k] < 0];
        *side =
            build_op2(&b, OP_ADD, *side, build_op2(&b, OP_MUL, group, build_int(&b, llabs(sum.weight[k]))));
    }
    root->op = OP_SUB, root->args[0] = total[0], root->args[1] = total[1];
    return true;
}

bool pass_regroup(Program *program) {
    bool changed = false;
    SideTable links = side_table(program);
    EACH_NESTED (instr, program->top)
        for (int k = 0; k < instr->count; k++) {
            Instr *used = instr->args[k];
            if (!is_link(used)) continue;
            bool once = !side_get(&links, used) && is_link(instr) && used->parent == instr->parent;
            side_put(&links, used, once ? ONCE : SHARED);
        }
    EACH_NESTED (instr, program->top)
        if (side_get(&links, instr) == SHARED && ir_in_block(instr))
            changed |= regroup(program, instr, &links);
    return changed;
}
