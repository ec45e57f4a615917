#include "lang/pass/algebra.h"

#include "lang/ir/apply.h"
#include "lang/ir/range.h"

static bool counts_to(const Instr *index, const Instr *size) {
    if (index->op != OP_IV) return false;
    const Instr *count = index->target->args[index->imm.i];
    return count == size || (count->op == OP_SPAN && count->args[0]->range.lo >= 0 && count->args[1] == size);
}

static Instr *rewrite_select(Builder *builder, Instr *test, Instr *yes, Instr *no) {
    if (range_is_truth(test) && range_is_truth(yes) && ir_is_int(no, 0))
        return build_detached(builder, OP_AND, test, yes, NULL);
    if (range_is_truth(test) && range_is_truth(no) && ir_is_int(yes, 1))
        return build_detached(builder, OP_OR, test, no, NULL);
    if (test->op != OP_LT && (test->op != OP_LE || yes->type != TYPE_INT)) return NULL;
    if (test->args[0] == yes && test->args[1] == no) return build_detached(builder, OP_MIN, no, yes, NULL);
    if (test->args[0] == no && test->args[1] == yes) return build_detached(builder, OP_MAX, no, yes, NULL);
    return NULL;
}

static bool commutes(Op op) {
    return op == OP_ADD || op == OP_MUL || op == OP_AND || op == OP_OR || op == OP_XOR || op == OP_EQ ||
           op == OP_NE || op == OP_MIN || op == OP_MAX;
}

// As in `grid[w.x / 8, w.y / 8]` for boxes that step by 8, whose cells are then seen to be distinct.
static Instr *divide_product(Builder *builder, const Instr *product, int64_t divisor) {
    if (product->op != OP_MUL || product->args[1]->op != OP_CONST || product->range.hi == INT64_MAX ||
        divisor < 1 || product->args[1]->imm.i % divisor)
        return NULL;
    return build_detached(builder, OP_MUL, product->args[0],
                          build_int(builder, product->args[1]->imm.i / divisor), NULL);
}

static Instr *rewrite_ints(Builder *builder, Instr *instr, Instr *a, Instr *b) {
    Op op = instr->op;
    if (commutes(op) && a->op == OP_CONST) return build_detached(builder, op, b, a, NULL);
    switch (op) {
    case OP_SUB:
        if (b->op != OP_CONST) return NULL;
        return build_detached(builder, OP_ADD, a, build_int(builder, apply_to_ints(op, 0, b->imm.i, 0).i),
                              NULL);
    case OP_ADD:
        if (b->op != OP_CONST || a->op != OP_ADD || a->args[1]->op != OP_CONST) return NULL;
        return build_detached(builder, op, a->args[0], build_detached(builder, op, a->args[1], b, NULL),
                              NULL);
    case OP_DIV: return b->op == OP_CONST ? divide_product(builder, a, b->imm.i) : NULL;
    case OP_SHR:
        return b->op == OP_CONST && range_fits(b->range, 0, 62)
                   ? divide_product(builder, a, INT64_C(1) << b->imm.i)
                   : NULL;
    case OP_NEIGHBOUR:
        // Sharing saves nothing where the value is the same, or is only a load.
        return b == instr->args[2] || b->op == OP_LOAD ? instr->args[2] : NULL;
    case OP_NE: return range_is_truth(a) && ir_is_int(b, 0) ? a : NULL;
    case OP_OR: return range_is_truth(a) && ir_is_int(b, 1) ? b : NULL;
    case OP_AND: return range_is_truth(a) && ir_is_int(b, 1) ? a : NULL;
    case OP_MIN: return a->range.hi <= b->range.lo ? a : b->range.hi <= a->range.lo ? b : NULL;
    case OP_MAX: return a->range.hi <= b->range.lo ? b : b->range.hi <= a->range.lo ? a : NULL;
    case OP_ABS: return a->range.lo >= 0 ? a : NULL;
    case OP_WRAP: return range_fits(a->range, INT32_MIN, INT32_MAX) ? a : NULL;
    case OP_SPAN: return ir_is_int(a, 0) && b->range.lo >= 0 ? b : NULL;
    case OP_INSIDE: return counts_to(a, b) ? build_int(builder, 1) : NULL;
    case OP_EDGE: return counts_to(a, b) || (a->range.lo >= 0 && a->range.hi < b->range.lo) ? a : NULL;
    default: return NULL;
    }
}

Instr *algebra_rewrite(Builder *builder, Instr *instr) {
    Instr *a = instr->args[0], *b = instr->args[instr->count > 1];
    if (instr->type == TYPE_INT && instr->range.lo == instr->range.hi)
        return build_int(builder, instr->range.lo);
    if (instr->op == OP_SELECT) return rewrite_select(builder, a, b, instr->args[2]);
    if (a->type == TYPE_INT) return rewrite_ints(builder, instr, a, b);
    // vp_pow gives the same, after working out the general case.
    if (instr->op == OP_POW && b->op == OP_CONST && (b->type == TYPE_FLOAT ? b->imm.f : b->imm.d) == 2)
        return build_detached(builder, OP_MUL, a, a, NULL);
    Instr *whole = a->op == OP_TO_FLOAT && a->args[0]->type == TYPE_INT ? a->args[0] : NULL;
    if (!whole) return NULL;
    if (instr->op == OP_FLOOR || instr->op == OP_CEIL) return a;
    if (instr->op == OP_TO_INT && range_fits(whole->range, -(1 << 24), 1 << 24)) return whole;
    return instr->op == OP_TO_BYTE && range_fits(whole->range, 0, 255) ? whole : NULL;
}
