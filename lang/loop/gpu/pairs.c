// Integers that come from the bytes of words, and fit 16 bits, are computed for two columns in each word:
//
//     (<-1,0>p.G + <1,0>p.G) / 2     ->     (left + right) >> 1 & 0x7FFF7FFF
//
// A pair holds the values a and b as a + 65536 * b modulo 2^32. So sums, differences and multiples of pairs
// are those of their values, whatever the signs. What cannot be paired is computed a column at a time.
#include "lang/loop/gpu/pairs.h"

#include "lang/ir/range.h"
#include "lang/loop/gpu/statements.h"
#include "lang/loop/gpu/values.h"

typedef struct {
    Thread *t;
    const Iteration *row;
    Node *const *pairs;
} Pairing;

Node *word_op(Thread *t, VectorOp op, Node *a, Node *b) {
    bool in_halves = op == VECTOR_MIN || op == VECTOR_MAX || op == VECTOR_HIGH_PRODUCT;
    Node model = {.kind = NODE_VECTOR, .vector = true, .vector_op = op, .count = 2, .args = {a, b}};
    model.lane = in_halves ? LANE_U16 : LANE_U32;
    return node_share(t->nest, model, false);
}

Node *word_permute(Thread *t, Node *low, Node *high, Node *choice) {
    return thread_call(t, CALL_PURE,
                       (Node){.text = "permute", .vector = true, .args = {low, high, choice}, .cost = 1});
}

static Node *both(Thread *t, int64_t value) {
    return thread_int(t, (uint32_t)(value * 0x10001));
}

static Node *pair_of(const Pairing *p, const Instr *value) {
    if (value->op == OP_CONST) return both(p->t, value->imm.i);
    if (!fixed_in_row(p->t->kernel, value)) return p->pairs[number_of(p->t->kernel, value)];
    return word_op(p->t, VECTOR_MUL, iteration_value(p->t, p->row, value), both(p->t, 1));
}

static bool is_narrow(Range range) {
    return range_fits(range, -UINT16_MAX, UINT16_MAX) && range.hi - range.lo <= UINT16_MAX;
}

static bool is_unsigned(const Instr *value) {
    return range_fits(value->range, 0, UINT16_MAX);
}

// Values in this range are raised to be unsigned with VECTOR_ADD, and lowered again with VECTOR_SUB.
static Node *biased(Thread *t, VectorOp op, Node *pair, Range range) {
    return range.lo < 0 ? word_op(t, op, pair, both(t, -range.lo)) : pair;
}

static Node *extreme(Thread *t, VectorOp op, Node *a, Node *b, Range range) {
    if (!is_narrow(range)) return NULL;
    return biased(t, VECTOR_SUB,
                  word_op(t, op, biased(t, VECTOR_ADD, a, range), biased(t, VECTOR_ADD, b, range)), range);
}

static Node *shifted_down(Thread *t, Node *pair, int bits) {
    return word_op(t, VECTOR_AND, word_op(t, VECTOR_SHR_BY, pair, thread_int(t, bits)),
                   both(t, UINT16_MAX >> bits));
}

// Rounding the reciprocal up is exact while the error that it brings stays under one step.
static Node *quotient(const Pairing *p, const Instr *value, const Instr *divisor) {
    if (divisor->op != OP_CONST || divisor->imm.i < 1 || !is_unsigned(divisor) || !is_unsigned(value))
        return NULL;
    int64_t by = divisor->imm.i, factor = (UINT16_MAX + by) / by;
    if (!(by & (by - 1))) return shifted_down(p->t, pair_of(p, value), __builtin_ctz((unsigned)by));
    if (value->range.hi * (factor * by - UINT16_MAX - 1) > UINT16_MAX) return NULL;
    return word_op(p->t, VECTOR_HIGH_PRODUCT, pair_of(p, value), both(p->t, factor));
}

// 1 for each column in which `b - a` is at least `least`. The difference must fit a short.
static Node *exceeds(Thread *t, Node *b, Node *a, int least) {
    return shifted_down(t, word_op(t, VECTOR_ADD, word_op(t, VECTOR_SUB, b, a), both(t, 0x8000 - least)), 15);
}

static Node *comparison(const Pairing *p, Op op, const Instr *left, const Instr *right) {
    Thread *t = p->t;
    Node *a = pair_of(p, left), *b = pair_of(p, right);
    if (!range_fits(range_of_op(OP_SUB, TYPE_INT, left->range, right->range, right->range), -INT16_MAX,
                    INT16_MAX))
        return NULL;
    if (op == OP_LE || op == OP_LT) return exceeds(t, b, a, op == OP_LT);
    Node *equal = word_op(t, VECTOR_AND, exceeds(t, b, a, 0), exceeds(t, a, b, 0));
    return op == OP_EQ ? equal : word_op(t, VECTOR_XOR, equal, both(t, 1));
}

static Node *choice(const Pairing *p, const Instr *condition, const Instr *yes, const Instr *no) {
    Thread *t = p->t;
    Node *a = pair_of(p, yes), *b = pair_of(p, no), *truths = NULL;
    Range range = range_union(yes->range, no->range);
    if (fixed_in_row(t->kernel, condition)) {
        Node *holds = thread_op(t, OP_NE, iteration_value(t, p->row, condition), thread_int(t, 0));
        return word_op(t, VECTOR_ADD, b, word_op(t, VECTOR_MUL, word_op(t, VECTOR_SUB, a, b), holds));
    }
    if (!range_fits(condition->range, 0, 1) || !is_narrow(range)) return NULL;
    truths = pair_of(p, condition);
    if (fixed_in_row(t->kernel, yes) && fixed_in_row(t->kernel, no)) {
        Node *step = thread_op(t, OP_SUB, iteration_value(t, p->row, yes), iteration_value(t, p->row, no));
        return word_op(t, VECTOR_ADD, b, word_op(t, VECTOR_MUL, truths, step));
    }
    Node *mask = word_op(t, VECTOR_MUL, truths, thread_int(t, UINT16_MAX));
    a = word_op(t, VECTOR_AND, biased(t, VECTOR_ADD, a, range), mask);
    b = word_op(t, VECTOR_WITHOUT, biased(t, VECTOR_ADD, b, range), mask);
    return biased(t, VECTOR_SUB, word_op(t, VECTOR_OR, a, b), range);
}

static Node *paired(const Pairing *p, const Instr *instr) {
    static const VectorOp alike[] = {
        [OP_ADD] = VECTOR_ADD, [OP_SUB] = VECTOR_SUB, [OP_AND] = VECTOR_AND, [OP_OR] = VECTOR_OR,
        [OP_XOR] = VECTOR_XOR, [OP_MIN] = VECTOR_MIN, [OP_MAX] = VECTOR_MAX};
    Thread *t = p->t;
    const Instr *x = instr->args[0], *y = instr->args[instr->count > 1];
    Node *a = pair_of(p, x), *b = pair_of(p, y), *whole = NULL;
    bool small_count = y->op == OP_CONST && range_fits(y->range, 0, 15);
    switch (instr->op) {
    case OP_ADD:
    case OP_SUB: return word_op(t, alike[instr->op], a, b);
    case OP_MUL:
        if (fixed_in_row(t->kernel, x)) return word_op(t, VECTOR_MUL, b, iteration_value(t, p->row, x));
        return fixed_in_row(t->kernel, y) ? word_op(t, VECTOR_MUL, a, iteration_value(t, p->row, y)) : NULL;
    case OP_SHL: return small_count ? word_op(t, VECTOR_SHL_BY, a, thread_int(t, y->imm.i)) : NULL;
    case OP_SHR: return small_count && is_unsigned(x) ? shifted_down(t, a, (int)y->imm.i) : NULL;
    case OP_DIV: return quotient(p, x, y);
    case OP_MOD:
        whole = quotient(p, x, y);
        return whole ? word_op(t, VECTOR_SUB, a, word_op(t, VECTOR_MUL, whole, thread_int(t, y->imm.i)))
                     : NULL;
    case OP_AND:
    case OP_OR:
    case OP_XOR: return is_unsigned(x) && is_unsigned(y) ? word_op(t, alike[instr->op], a, b) : NULL;
    case OP_EQ:
    case OP_NE:
    case OP_LT:
    case OP_LE: return comparison(p, instr->op, x, y);
    case OP_MIN:
    case OP_MAX: return extreme(t, alike[instr->op], a, b, range_union(x->range, y->range));
    case OP_ABS:
        return extreme(t, VECTOR_MAX, a, word_op(t, VECTOR_SUB, thread_int(t, 0), a),
                       range_ints(-instr->range.hi, instr->range.hi));
    case OP_SELECT: return choice(p, x, y, instr->args[2]);
    case OP_NEIGHBOUR: return pair_of(p, instr->args[2]);
    default: return NULL;
    }
}

Node *pair_of_instr(Thread *t, const Iteration *row, Node *const *pairs, const Instr *instr) {
    if (!ir_is(instr, IS_PURE) || fixed_in_row(t->kernel, instr) || instr->type != TYPE_INT ||
        !is_narrow(instr->range))
        return NULL;
    for (int k = 0; k < instr->count; k++) {
        const Instr *value = instr->args[k];
        if (value->type != TYPE_INT ||
            !(fixed_in_row(t->kernel, value) || pairs[number_of(t->kernel, value)]))
            return NULL;
    }
    return paired(&(Pairing){t, row, pairs}, instr);
}
