// Expressions that a vector unit does in narrower lanes, or in fewer steps, than they are written:
//
//     abs(a - b)             max(a, b) - min(a, b), without widening
//     (a + b + 1) / 2        an average
//     a * b                  of 16-bit values, in 32 bits: a dot product whose other half is 0
//     a * b + c * d          of such values: a whole dot product
//     a * b >> 16            of such values: the upper half of the product, as fixed point has it
//     a * b >> 24 & 255      a field in the lower half of a 64-bit value, as hashes have it: only that half
#include "lang/loop/vector/idioms.h"

#include "lang/base/integer.h"
#include "lang/ir/range.h"
#include "lang/loop/vector/lanes.h"
#include "lang/loop/vector/values.h"
#include "lang/loop/vector/weighted.h"

static int bytes_of(const Vectoriser *v, const Instr *value) {
    return lane_bytes(type_of(v, value));
}

static LaneType pair_type(const Vectoriser *v, const Instr *pair) {
    return type_for(v, range_union(pair->args[0]->range, pair->args[1]->range), 1);
}

static int difference_bytes(const Vectoriser *v, const Instr *value) {
    if (value->op != OP_ABS || value->args[0]->op != OP_SUB) return 0;
    int bytes = lane_bytes(pair_type(v, value->args[0]));
    return bytes < bytes_of(v, value->args[0]) ? bytes : 0;
}

static int average_bytes(const Vectoriser *v, const Instr *value) {
    if (!(value->op == OP_DIV && ir_is_int(value->args[1], 2)) &&
        !(value->op == OP_SHR && ir_is_int(value->args[1], 1)))
        return 0;
    const Instr *rounded = value->args[0];
    if (rounded->op != OP_ADD || !ir_is_int(rounded->args[1], 1) || rounded->args[0]->op != OP_ADD) return 0;
    LaneType type = pair_type(v, rounded->args[0]);
    return type == LANE_U8 || type == LANE_U16 ? lane_bytes(type) : 0;
}

static bool is_short_product(const Vectoriser *v, const Instr *value, int bytes) {
    if (value->op != OP_MUL || lesser(bytes, bytes_of(v, value)) != 4 || value->args[1]->op == OP_CONST)
        return false;
    Range a = value->args[0]->range, b = value->args[1]->range;
    return range_fits(range_union(a, b), INT16_MIN, INT16_MAX) && (a.lo >= 0 || b.lo >= 0);
}

static bool is_lone_product(const Vectoriser *v, const Instr *value) {
    return value->op == OP_MUL && variation_of(v, value) == VARYING && fact_of(v, value)->users == 1 &&
           value->args[1]->op != OP_CONST &&
           range_fits(range_union(value->args[0]->range, value->args[1]->range), INT16_MIN, INT16_MAX);
}

static bool is_two_products(const Vectoriser *v, const Instr *value, int bytes) {
    return value->op == OP_ADD && v->nest->narrowest <= 2 && lesser(bytes, bytes_of(v, value)) == 4 &&
           is_lone_product(v, value->args[0]) && is_lone_product(v, value->args[1]);
}

// A part of 32-bit lanes that each hold one value in their lower half, and the other in their upper.
static Node *side_by_side(Vectoriser *v, const Instr *lower, const Instr *upper, int part) {
    int turns = 2 / v->nest->narrowest, from = part / (2 * turns) * turns + part % turns;
    Node *a = value_lanes(v, lower, 2, from), *b = value_lanes(v, upper, 2, from);
    if (part % (2 * turns) < turns)
        return vector_bits(v, VECTOR_OR, vector_bits(v, VECTOR_AND, a, vector_int(v, 4, UINT16_MAX)),
                           vector_shift(v, VECTOR_SHL_BY, LANE_U32, b, 16));
    return vector_bits(v, VECTOR_OR, vector_shift(v, VECTOR_SHR_BY, LANE_U32, a, 16),
                       vector_bits(v, VECTOR_WITHOUT, b, vector_int(v, 4, UINT16_MAX)));
}

static bool is_high_product(const Vectoriser *v, const Instr *value) {
    bool halves = (value->op == OP_SHR && ir_is_int(value->args[1], 16)) ||
                  (value->op == OP_DIV && ir_is_int(value->args[1], 1 << 16));
    if (!halves || value->args[0]->op != OP_MUL || v->nest->narrowest > 2) return false;
    const Instr *product = value->args[0];
    return range_fits(range_union(product->args[0]->range, product->args[1]->range), 0, UINT16_MAX);
}

static bool is_low_field(const Vectoriser *v, const Instr *value) {
    if (value->op != OP_AND || value->args[0]->op != OP_SHR || value->args[1]->op != OP_CONST) return false;
    Instr *const *shifted = value->args[0]->args;
    return bytes_of(v, shifted[0]) == 8 && shifted[1]->op == OP_CONST &&
           range_fits(shifted[1]->range, 0, 31) &&
           range_fits(value->args[1]->range, 0, UINT32_MAX >> shifted[1]->imm.i);
}

int idiom_bytes(Vectoriser *v, const Instr *value, int bytes) {
    int sum = weighted_bytes(v, value, bytes);
    if (sum) return sum;
    if (is_high_product(v, value)) return 2;
    return is_low_field(v, value) || is_short_product(v, value, bytes) || is_two_products(v, value, bytes)
               ? 4
               : difference_bytes(v, value) + average_bytes(v, value);
}

Node *idiom_lanes(Vectoriser *v, const Instr *value, int bytes, int part) {
    if (weighted_bytes(v, value, bytes)) return weighted_lanes(v, value, bytes, part);
    if (is_two_products(v, value, bytes)) {
        Instr *const *left = value->args[0]->args, *const *right = value->args[1]->args;
        Node *firsts = side_by_side(v, left[0], right[0], part);
        return vector_op(v, VECTOR_DOT_SHORTS, LANE_U32, firsts, side_by_side(v, left[1], right[1], part));
    }
    if (is_low_field(v, value)) {
        Instr *const *shifted = value->args[0]->args;
        Node *field =
            vector_shift(v, VECTOR_SHR_BY, LANE_U32, value_lanes(v, shifted[0], 4, part), shifted[1]->imm.i);
        return vector_bits(v, VECTOR_AND, field, vector_int(v, 4, value->args[1]->imm.i));
    }
    bool high = is_high_product(v, value);
    const Instr *pair = value->op == OP_MUL           ? value
                        : value->op == OP_ABS || high ? value->args[0]
                                                      : value->args[0]->args[0];
    Node *a = value_lanes(v, pair->args[0], bytes, part), *b = value_lanes(v, pair->args[1], bytes, part);
    if (value->op == OP_MUL) return vector_op(v, VECTOR_DOT_SHORTS, LANE_U32, a, b);
    if (high) return vector_op(v, VECTOR_HIGH_PRODUCT, LANE_U16, a, b);
    LaneType type = pair_type(v, pair);
    if (value->op != OP_ABS) return vector_op(v, VECTOR_AVERAGE, type, a, b);
    return vector_op(v, VECTOR_SUB, lane_type(bytes, false), vector_op(v, VECTOR_MAX, type, a, b),
                     vector_op(v, VECTOR_MIN, type, a, b));
}
