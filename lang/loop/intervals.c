// Interval analysis of a kernel, for the sizes of its arguments. With `w` of at most 8191,
//
//     sum = 0; for (k = 0; k < 9; k++) sum += <k,0>p.G; at = w * sum;
//
// has `sum` from 0 to 2295, which fits 16-bit lanes, and `at` below 2^25.
#include "lang/loop/intervals.h"

#include "lang/base/integer.h"
#include "lang/ir/apply.h"
#include "lang/ir/range.h"

#include <math.h>

// A class has one bit for each of these bounds that the value passes, and one for a negative sign.
static const int64_t class_bounds[] = {255, 8191, 131071, 16777215, INT32_MAX};
enum { CLASS_NEGATIVE = 128, ROUNDS_BEFORE_WIDENING = 4 };

SizeClass size_class(IrType type, Scalar value) {
    if (type != TYPE_INT && type != TYPE_FLOAT) return 0;
    double number = type == TYPE_INT ? (double)value.i : (double)value.f;
    unsigned bits = number < 0 ? CLASS_NEGATIVE : 0;
    for (int k = 0; k < COUNT_OF(class_bounds); k++)
        bits |= (unsigned)!(fabs(number) <= (double)class_bounds[k]) << k;
    return (SizeClass)bits;
}

static bool strides_differ(const Kernel *kernel, const Scalar *slots) {
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        for (int d = SLOT_STRIDES; use->like && d < SLOT_CELLS; d++)
            if (slots[use->slot + d].i != slots[use->like->slot + d].i) return true;
    }
    return false;
}

bool intervals_scratch_is_small(const Kernel *kernel, const Scalar *slots) {
    int64_t bytes = 0;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use_needs_scratch(use)) bytes += slots[use->slot + SLOT_CELLS].i * cell_bytes(use->var->cell);
    }
    return bytes <= SMALL_SCRATCH;
}

SizeClass size_class_of_slot(const Kernel *kernel, const Scalar *slots, int slot) {
    if (slot < SLOT_LEFT) return size_class(TYPE_INT, slots[slot]);
    if (slot == CLASS_OF_STRIDES) return strides_differ(kernel, slots) ? CLASS_UNUSUAL : 0;
    if (slot == CLASS_OF_SCRATCH) return intervals_scratch_is_small(kernel, slots) ? 0 : CLASS_UNUSUAL;
    if (slot < FIXED_SLOTS) return 0;
    const Instr *input = kernel->inputs.items[slot - FIXED_SLOTS];
    Scalar value = slots[slot];
    if (!(input->flags & FLAG_RULE))
        return size_class(input->type, value) | kernel->least_classes[slot - FIXED_SLOTS];
    return (SizeClass)(value.i >= 0 && value.i <= BORDER_CONSTANT ? 1 << value.i : CLASS_NEGATIVE);
}

// The product of two small cells fits 32 bits, and so does the sum of many medium ones.
// CELLS_SAMPLES is for 16-bit pictures, whose products then fit 32 bits.
enum { CELLS_SIGNED = 2, CELLS_MEDIUM = 4, CELLS_LARGE = 8, CELLS_SAMPLES = 16 };
enum { SMALL_CELL = 1 << 14, MEDIUM_CELL = 1 << 22 };

Range intervals_speculated_cells(SizeClass cells) {
    if (cells & CELLS_LARGE) return range_ints(INT32_MIN, INT32_MAX);
    if (cells & CELLS_MEDIUM || (cells & CELLS_SAMPLES && cells & CELLS_SIGNED))
        return range_ints(-MEDIUM_CELL, MEDIUM_CELL - 1);
    if (cells & CELLS_SAMPLES) return range_ints(0, UINT16_MAX);
    return range_ints(cells & CELLS_SIGNED ? -SMALL_CELL : 0, SMALL_CELL - 1);
}

SizeClass intervals_wider_cells(int64_t beyond) {
    bool negative = beyond > INT32_MAX;
    if (beyond & CELLS_MEDIUM || (!negative && beyond >= MEDIUM_CELL)) return CELLS_LARGE;
    if (beyond & (CELLS_SIGNED | CELLS_SAMPLES)) return CELLS_MEDIUM;
    return negative ? CELLS_SIGNED : beyond <= UINT16_MAX ? CELLS_SAMPLES : CELLS_MEDIUM;
}

static Range rule_range(SizeClass bits) {
    if (!bits || bits & CLASS_NEGATIVE) return range_any();
    return range_ints(__builtin_ctz(bits), 31 - __builtin_clz(bits));
}

bool intervals_edge_clamps(const Instr *edge) {
    return edge->args[2]->range.hi < BORDER_MIRROR || edge->args[2]->range.lo > BORDER_WRAP;
}

static Range class_range(SizeClass bits) {
    for (int k = 0; k < COUNT_OF(class_bounds); k++) {
        int64_t most = class_bounds[k], least = bits & CLASS_NEGATIVE ? -most : 0;
        if (!(bits >> k & 1)) return (Range){least, most, (float)least, (float)most, false};
    }
    return range_any();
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
        input->range = (input->flags & FLAG_RULE ? rule_range : class_range)(classes[FIXED_SLOTS + k]);
    }
    for (int d = 0; d < 4 && kernel->root->op == OP_BLOCK; d++)
        if (kernel->root->args[d]->op != OP_CONST) kernel->root->args[d]->range = class_range(classes[d]);
    bound(kernel, speculation != SPECULATE_NOTHING,
          intervals_speculated_cells(speculation == SPECULATE_CELLS ? classes[CLASS_OF_CELLS] : CELLS_LARGE));
}
