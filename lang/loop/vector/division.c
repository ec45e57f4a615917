// Vectors have no division of integers. For n below 766, n / 3 is the upper half of n * 21846 in 16 bits.
// Where no such factor is exact, a quotient of floats is, for small numbers, and one of doubles for the rest.
#include "lang/loop/vector/division.h"

#include "lang/base/integer.h"
#include "lang/ir/range.h"
#include "lang/loop/vector/lanes.h"
#include "lang/loop/vector/values.h"

#include <math.h>

static const int64_t exact_in_double = INT64_C(1) << 50;

// n / d is n * factor >> shift.
typedef struct {
    int64_t factor;
    int shift;
} Inverse;

// 16-bit lanes give the upper half of a product, and 32-bit ones the lower.
static bool find_inverse(Range top, Range bottom, int bytes, Inverse *inverse) {
    int64_t divisor = bottom.lo;
    if (divisor < 1 || divisor != bottom.hi || top.lo == INT64_MIN) return false;
    *inverse = (Inverse){1, __builtin_ctzll((uint64_t)divisor)};
    if (!(divisor & (divisor - 1))) return true;
    int64_t most = greater(top.hi, -top.lo);
    for (int shift = bytes == 2 ? 16 : 1; bytes < 8 && most <= UINT32_MAX && shift < 32; shift++) {
        int64_t scale = INT64_C(1) << shift, factor = (scale + divisor - 1) / divisor;
        if (bytes == 2 ? factor > UINT16_MAX : factor * most > UINT32_MAX) return false;
        *inverse = (Inverse){factor, shift};
        if (factor > 1 && most <= (scale - 1) / (factor * divisor - scale)) return true;
    }
    return false;
}

int division_bytes(const Vectoriser *v, const Instr *instr) {
    Range range = range_union(instr->args[0]->range, instr->args[1]->range);
    Inverse inverse;
    int bytes = lane_bytes(type_for(v, range, 2));
    if (find_inverse(instr->args[0]->range, instr->args[1]->range, bytes, &inverse)) return bytes;
    return range_fits(range, -INT32_MAX, INT32_MAX) ? 4 : 8;
}

static Node *by_constant(const Vectoriser *v, Node *a, bool negative, int bytes, Inverse inverse) {
    LaneType plain = lane_type(bytes, false), type = lane_type(bytes, true);
    Node *size = negative ? vector_op(v, VECTOR_ABS, type, a, NULL) : a;
    if (inverse.factor > 1)
        size = vector_op(v, bytes == 2 ? VECTOR_HIGH_PRODUCT : VECTOR_MUL, plain, size,
                         vector_int(v, bytes, inverse.factor));
    size = vector_shift(v, VECTOR_SHR_BY, plain, size,
                        inverse.shift - (inverse.factor > 1 && bytes == 2 ? 16 : 0));
    if (!negative) return size;
    Node *sign = vector_op(v, VECTOR_LT, type, a, vector_int(v, 4, 0));
    return vector_op(v, VECTOR_SUB, plain, vector_bits(v, VECTOR_XOR, size, sign), sign);
}

// `sum / 9.0` on its way to a byte is (sum + 4) / 9. So is `sum * (1.0 / 9)`, unless a quotient can end in a
// half that the factor's rounding would move.
typedef struct {
    const Instr *sum;
    int64_t count;
    Inverse inverse;
} Mean;

static bool find_mean(const Vectoriser *v, const Instr *byte, Mean *mean) {
    enum { MOST_TERMS = 1 << 10 };
    const Instr *share = byte->args[0];
    if (byte->op != OP_TO_BYTE || v->nest->narrowest > 2 || variation_of(v, share) != VARYING ||
        (share->op != OP_MUL && share->op != OP_DIV) || share->args[1]->op != OP_CONST ||
        share->args[0]->op != OP_TO_FLOAT || share->args[0]->args[0]->type != TYPE_INT)
        return false;
    float by = share->args[1]->imm.f, count = roundf(share->op == OP_DIV ? by : 1 / by);
    if (!(count >= 2 && count <= MOST_TERMS) || by != (share->op == OP_DIV ? count : 1 / count)) return false;
    *mean = (Mean){.sum = share->args[0]->args[0], .count = (int64_t)count};
    int64_t n = mean->count;
    if (share->op == OP_MUL && n % 2 == 0 && n & (n - 1)) return false;
    return range_fits(mean->sum->range, 0, UINT16_MAX - n / 2) &&
           find_inverse(range_ints(0, mean->sum->range.hi + n / 2), range_ints(n, n), 2, &mean->inverse);
}

bool division_is_mean(const Vectoriser *v, const Instr *value) {
    return find_mean(v, value, &(Mean){0});
}

Node *division_mean_lanes(Vectoriser *v, const Instr *byte, int part) {
    Mean mean;
    if (!find_mean(v, byte, &mean)) return NULL;
    Node *sum = vector_op(v, VECTOR_ADD, LANE_U16, value_lanes(v, mean.sum, 2, part),
                          vector_int(v, 2, mean.count / 2));
    Node *level = by_constant(v, sum, false, 2, mean.inverse);
    if ((mean.sum->range.hi + mean.count / 2) / mean.count <= UINT8_MAX) return level;
    return vector_op(v, VECTOR_MIN, LANE_U16, level, vector_int(v, 2, UINT8_MAX));
}

static Node *by_floats(const Vectoriser *v, Node *a, Node *b) {
    Node *ratio = vector_op(v, VECTOR_DIVIDE, LANE_F32, vector_op(v, VECTOR_TO_FLOAT, LANE_I32, a, NULL),
                            vector_op(v, VECTOR_TO_FLOAT, LANE_I32, b, NULL));
    return vector_op(v, VECTOR_TO_INT, LANE_I32, ratio, NULL);
}

// Half way between two dividends, a quotient is further from a whole number than its rounding can take it.
static Node *by_reciprocal(const Vectoriser *v, Node *a, int64_t divisor) {
    Node *middle = vector_op(v, VECTOR_ADD, LANE_F32, vector_op(v, VECTOR_TO_FLOAT, LANE_I32, a, NULL),
                             vector_float(v, 0.5F));
    Node *ratio = vector_op(v, VECTOR_MUL, LANE_F32, middle, vector_float(v, 1 / (float)divisor));
    return vector_op(v, VECTOR_TO_INT, LANE_I32, ratio, NULL);
}

Node *division_lanes(Vectoriser *v, const Instr *instr, int bytes, int part) {
    Range top = instr->args[0]->range, bottom = instr->args[1]->range;
    LaneType plain = lane_type(bytes, false);
    Node *a = value_lanes(v, instr->args[0], bytes, part), *b = value_lanes(v, instr->args[1], bytes, part);
    Node *quotient = NULL, *by_zero = NULL;
    Inverse inverse;
    if (find_inverse(top, bottom, bytes, &inverse)) {
        if (instr->op == OP_MOD && inverse.factor == 1 && top.lo >= 0)
            return vector_bits(v, VECTOR_AND, a, vector_int(v, bytes, bottom.lo - 1));
        quotient = by_constant(v, a, top.lo < 0, bytes, inverse);
    } else if (bytes == 4 && bottom.lo == bottom.hi && range_fits(bottom, 1, EXACT_IN_FLOAT) &&
               range_fits(top, 0, EXACT_IN_FLOAT / 2)) {
        quotient = by_reciprocal(v, a, bottom.lo);
    } else if (!range_fits(range_union(top, bottom), -exact_in_double, exact_in_double)) {
        return vector_op(v, instr->op == OP_DIV ? VECTOR_LONG_DIVIDE : VECTOR_LONG_MODULO, LANE_I64, a, b);
    } else {
        if (bottom.lo <= 0 && bottom.hi >= 0)
            by_zero = vector_op(v, VECTOR_EQ, plain, b, vector_int(v, 4, 0));
        if (by_zero) b = vector_bits(v, VECTOR_OR, b, by_zero);
        quotient = bytes == 4 && range_fits(top, -EXACT_IN_FLOAT, EXACT_IN_FLOAT)
                       ? by_floats(v, a, b)
                       : vector_op(v, VECTOR_QUOTIENT, lane_type(bytes, true), a, b);
    }
    // Dividing by -1 in place of 0 leaves no remainder either.
    if (instr->op == OP_MOD)
        return vector_op(v, VECTOR_SUB, plain, a, vector_op(v, VECTOR_MUL, plain, quotient, b));
    return vector_bits(v, VECTOR_WITHOUT, quotient, by_zero);
}
