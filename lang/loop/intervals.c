// Interval analysis of a kernel, for the sizes of its arguments. With `w` of at most 8191,
//
//     sum = 0; for (k = 0; k < 9; k++) sum += <k,0>p.G; at = w * sum;
//
// has `sum` from 0 to 2295, which fits 16-bit lanes, and `at` below 2^25.
#include "lang/loop/intervals.h"

#include "lang/base/integer.h"
#include "lang/ir/range.h"

enum { ROUNDS_BEFORE_WIDENING = 4 };

bool intervals_edge_clamps(const Instr *edge) {
    return edge->args[2]->range.hi < BORDER_MIRROR || edge->args[2]->range.lo > BORDER_WRAP;
}

static Range int_op(Op op, Range a, Range b) {
    return range_of_op(op, TYPE_INT, a, b, b);
}

Range intervals_total_added(const Kernel *kernel, const Instr *fold) {
    Range total = range_union(fold->args[0]->range, range_ints(0, 0));
    for (const Instr *at = fold->parent->owner; at != kernel->root; at = at->parent->owner) {
        if (at->op == OP_LOOP) return range_any();
        for (int d = 0; at->op == OP_BLOCK && d < 4; d++)
            total =
                int_op(OP_MUL, total, range_ints(0, at->args[d]->range.hi > 0 ? at->args[d]->range.hi : 0));
    }
    return total;
}

static Range private_range(const Kernel *kernel, const Use *use) {
    Range held = {0}, added = range_ints(0, 0);
    for (int k = 0; k < use->sites.count; k++) {
        const Instr *site = use->sites.items[k];
        if (site->op == OP_GET) continue;
        if (site->op == OP_SET || site->fold == OP_MIN || site->fold == OP_MAX)
            held = range_union(held, site->args[0]->range);
        else if (site->fold == OP_ADD && use->var->type == TYPE_INT)
            added = int_op(OP_ADD, added, intervals_total_added(kernel, site));
        else
            return range_any();
    }
    return use->var->type == TYPE_INT ? int_op(OP_ADD, held, added) : held;
}

static void bound_counters(const Instr *block) {
    for (int d = 0; block->op == OP_BLOCK && d < 4; d++)
        block->loop->iv[d]->range = range_of_instr(block->loop->iv[d]);
}

static Range instr_range(const Kernel *kernel, const Instr *instr, bool speculative, Range cells) {
    if (instr->op == OP_LOAD && instr->from->cell == CELL_INT && !instr->from->table &&
        use_of(kernel, instr->from)->role != ROLE_STORE)
        return cells;
    Range range = instr->op == OP_GET ? use_of(kernel, instr->from)->range : range_of_instr(instr);
    if (!speculative || instr->op != OP_TO_INT || range_fits(range, INT32_MIN, INT32_MAX)) return range;
    return range.lo > SPECULATED_FLOAT || range.hi < -SPECULATED_FLOAT
               ? range
               : range_ints(greater(range.lo, -SPECULATED_FLOAT), lesser(range.hi, SPECULATED_FLOAT));
}

static void bound(const Kernel *kernel, bool speculative, Range cells) {
    for (int k = 0; k < kernel->uses.count; k++) {
        Use *use = kernel->uses.items[k];
        use->range = use->role == ROLE_PRIVATE ? (Range){0} : range_any();
        use->speculated = false;
    }
    bound_counters(kernel->root);
    bool grew = true;
    for (int round = 0; grew; round++) {
        EACH_COMPILED (instr, kernel) {
            instr->range = instr_range(kernel, instr, speculative, cells);
            bound_counters(instr);
        }
        grew = false;
        for (int k = 0; k < kernel->uses.count; k++) {
            Use *use = kernel->uses.items[k];
            if (use->role != ROLE_PRIVATE || use->var->type == TYPE_BUFFER || use->speculated) continue;
            Range wider = range_union(use->range, private_range(kernel, use));
            if (range_equal(wider, use->range)) continue;
            use->range = round < ROUNDS_BEFORE_WIDENING ? wider : range_any();
            use->speculated = speculative && use->var->type == TYPE_INT && use->range.hi == INT64_MAX;
            if (use->speculated) use->range = range_ints(-SPECULATED_INT, SPECULATED_INT - 1);
            grew = true;
        }
    }
}

void intervals_find(const Kernel *kernel, const SizeClass *classes, Speculation speculation) {
    for (int k = 0; k < kernel->inputs.count; k++) {
        Instr *input = kernel->inputs.items[k];
        input->range =
            (input->flags & FLAG_RULE ? size_class_rule_range : size_class_range)(classes[FIXED_SLOTS + k]);
    }
    for (int d = 0; d < 4 && kernel->root->op == OP_BLOCK; d++)
        if (kernel->root->args[d]->op != OP_CONST)
            kernel->root->args[d]->range = size_class_range(classes[d]);
    bound(kernel, speculation != SPECULATE_NOTHING,
          speculation == SPECULATE_CELLS ? size_class_cell_range(classes[CLASS_OF_CELLS])
                                         : range_ints(INT32_MIN, INT32_MAX));
}
