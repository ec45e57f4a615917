#include "lang/ir/range.h"

#include "lang/base/integer.h"
#include "lang/ir/apply.h"
#include "lang/limits.h"

#include <float.h>
#include <math.h>

Range range_ints(int64_t lo, int64_t hi) {
    return (Range){lo, hi, -INFINITY, INFINITY, true};
}
static Range floats(float least, float most, bool nan) {
    return (Range){INT64_MIN, INT64_MAX, least, most, nan};
}

Range range_union(Range a, Range b) {
    return (Range){lesser(a.lo, b.lo), greater(a.hi, b.hi), fminf(a.least, b.least), fmaxf(a.most, b.most),
                   a.nan || b.nan};
}

bool range_equal(Range a, Range b) {
    return a.lo == b.lo && a.hi == b.hi && a.least == b.least && a.most == b.most && a.nan == b.nan;
}

bool range_fits(Range range, int64_t lo, int64_t hi) {
    return range.lo >= lo && range.hi <= hi;
}

static Range range_of_constant(IrType type, Scalar value) {
    if (type == TYPE_INT) return range_ints(value.i, value.i);
    return type == TYPE_FLOAT && !isnan(value.f) ? floats(value.f, value.f, false) : range_any();
}

static Range range_of_cell(CellType cell) {
    if (cell == CELL_BYTE) return range_ints(0, 255);
    if (cell == CELL_INT) return range_ints(INT32_MIN, INT32_MAX);
    return cell == CELL_LEVEL ? floats(0, 255, false) : range_any();
}

// For operations that are monotonic in each argument.
static Range int_corners(Op op, Range a, Range b) {
    Range result = range_ints(INT64_MAX, INT64_MIN);
    for (int corner = 0; corner < 4; corner++) {
        int64_t x = corner & 1 ? a.hi : a.lo, y = corner & 2 ? b.hi : b.lo, value = 0;
        bool wraps = op == OP_ADD   ? __builtin_add_overflow(x, y, &value)
                     : op == OP_SUB ? __builtin_sub_overflow(x, y, &value)
                                    : op == OP_MUL && __builtin_mul_overflow(x, y, &value);
        if (wraps) return range_any();
        value = apply_to_ints(op, x, y, 0).i;
        result = range_ints(lesser(result.lo, value), greater(result.hi, value));
    }
    return result;
}

static Range magnitude(Range a) {
    if (a.lo == INT64_MIN) return range_any();
    return range_ints(a.lo > 0 ? a.lo : a.hi < 0 ? -a.hi : 0, greater(-a.lo, a.hi));
}

static Range quotient(Range a, Range b) {
    if (b.lo > 0) return int_corners(OP_DIV, a, b);
    if (a.lo == INT64_MIN) return range_any();
    int64_t most = magnitude(a).hi;
    return range_ints(a.lo >= 0 && b.lo >= 0 ? 0 : -most, most);
}

static Range remainder_range(Range a, Range b) {
    int64_t most = b.lo == INT64_MIN ? INT64_MAX : greater(magnitude(b).hi - 1, 0);
    return range_ints(a.lo < 0 ? greater(a.lo, -most) : 0, a.hi > 0 ? lesser(a.hi, most) : 0);
}

static Range bitwise(Op op, Range a, Range b) {
    if (op == OP_AND && (a.lo >= 0 || b.lo >= 0))
        return range_ints(0, lesser(a.lo >= 0 ? a.hi : INT64_MAX, b.lo >= 0 ? b.hi : INT64_MAX));
    int64_t lo = lesser(a.lo, b.lo), reach = greater(greater(a.hi, b.hi), ~lo), mask = 0;
    while (mask < reach) mask = 2 * mask + 1;
    return range_ints(lo < 0 ? ~mask : op == OP_OR ? greater(a.lo, b.lo) : 0, mask);
}

static Range truth(bool always, bool never) {
    return range_ints(always, !never);
}

static Range of_ints(Op op, Range a, Range b, Range c) {
    bool apart = a.hi < b.lo || b.hi < a.lo;
    switch (op) {
    case OP_DIV: return quotient(a, b);
    case OP_MOD: return remainder_range(a, b);
    case OP_AND:
    case OP_OR:
    case OP_XOR: return bitwise(op, a, b);
    case OP_SHL:
        if (!range_fits(b, 0, 62)) return range_any();
        return int_corners(OP_MUL, a, range_ints(INT64_C(1) << b.lo, INT64_C(1) << b.hi));
    case OP_SHR: return int_corners(op, a, range_fits(b, 0, 63) ? b : range_ints(0, 63));
    case OP_EQ: return truth(false, apart);
    case OP_NE: return truth(apart, false);
    case OP_LT: return truth(a.hi < b.lo, a.lo >= b.hi);
    case OP_LE: return truth(a.hi <= b.lo, a.lo > b.hi);
    case OP_ABS: return magnitude(a);
    case OP_NEIGHBOUR: return c;
    case OP_SELECT: return a.lo > 0 ? b : range_union(b, c);
    case OP_TO_FLOAT: return floats((float)a.lo, (float)a.hi, false);
    case OP_TO_DOUBLE: return range_any();
    case OP_WRAP: return range_fits(a, INT32_MIN, INT32_MAX) ? a : range_of_cell(CELL_INT);
    case OP_HASH: return range_ints(0, UINT32_MAX);
    case OP_UNIT: return floats(0, 1, false);
    case OP_INSIDE: return truth(a.lo >= 0 && a.hi < b.lo, a.hi < 0 || a.lo >= b.hi);
    case OP_EDGE: return range_ints(0, lesser(greater(b.hi, 1), LIMIT_ARRAY_CELLS) - 1);
    default: return int_corners(op, a, b);
    }
}

static bool bounded(Range a) {
    return isfinite(a.least) && isfinite(a.most);
}

// Rounding keeps order, so the rounded results at the corners enclose all others.
static Range float_corners(Op op, Range a, Range b) {
    if (!bounded(a) || !bounded(b) || (op == OP_DIV && b.least <= 0 && b.most >= 0)) return range_any();
    Range result = floats(INFINITY, -INFINITY, a.nan || b.nan);
    for (int corner = 0; corner < 4; corner++) {
        float value = apply_to_floats(op, corner & 1 ? a.most : a.least, corner & 2 ? b.most : b.least).f;
        result = range_union(result, floats(value, value, false));
    }
    return result;
}

static Range power(Range a, Range b) {
    if (!bounded(a) || !bounded(b) || a.least < 0 || b.least <= 0) return range_any();
    float most = fmaxf(vp_pow(a.most, b.least), vp_pow(a.most, b.most));
    // Loose, so as not to lean on the approximation's last bits.
    return floats(0, most * 1.0001F + FLT_MIN, a.nan || b.nan);
}

static Range of_floats(Op op, Range a, Range b) {
    switch (op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_DIV: return float_corners(op, a, b);
    case OP_EQ:
    case OP_NE: return range_ints(0, 1);
    case OP_LT:
    case OP_LE: return truth(!a.nan && !b.nan && a.most<b.least, a.least> b.most);
    case OP_MIN: return floats(fminf(a.least, b.least), b.nan ? a.most : fminf(a.most, b.most), a.nan);
    case OP_MAX: return floats(b.nan ? a.least : fmaxf(a.least, b.least), fmaxf(a.most, b.most), a.nan);
    case OP_ABS: return floats(0, fmaxf(-a.least, a.most), a.nan);
    case OP_NEGATE: return floats(-a.most, -a.least, a.nan);
    case OP_FLOOR:
    case OP_CEIL: return floats(floorf(a.least), ceilf(a.most), a.nan);
    case OP_SQRT: return floats(0, sqrtf(fmaxf(a.most, 0)), a.nan || a.least < 0);
    case OP_SIN:
    case OP_COS: return floats(-2, 2, true); // loose, so as not to lean on the approximations' last bits
    case OP_POW: return power(a, b);
    case OP_NEAR_POW: return floats(0, 2 * power(a, b).most + 1, a.nan);
    case OP_ATAN2: return floats(-4, 4, true);
    case OP_TO_BYTE: return range_ints(0, 255);
    case OP_TO_INT: {
        Range whole = range_ints(vp_trunc(a.least), vp_trunc(a.most));
        return a.nan ? range_union(whole, range_ints(0, 0)) : whole;
    }
    default: return range_any();
    }
}

Range range_of_op(Op op, IrType type, Range a, Range b, Range c) {
    if (type == TYPE_INT) return of_ints(op, a, b, c);
    if (type == TYPE_FLOAT) return of_floats(op, a, b);
    return (op >= OP_EQ && op <= OP_LE) || op == OP_SAME ? range_ints(0, 1) : range_any();
}

// In a blend, `a * (255 - m) + b * m`, the products cannot both be at their greatest.
static bool find_blend(const Instr *sum, Range *range) {
    for (int k = 0; k < 8; k++) {
        const Instr *left = sum->args[k & 1], *right = sum->args[!(k & 1)];
        // Inside a kernel, only its own operands have ranges for its size classes.
        if (left->op != OP_MUL || right->op != OP_MUL ||
            (sum->parent && (left->parent != sum->parent || right->parent != sum->parent)))
            return false;
        const Instr *rest = left->args[k >> 1 & 1], *share = right->args[k >> 2];
        if (rest->op != OP_SUB || rest->args[0]->op != OP_CONST || rest->args[1] != share ||
            !range_fits(share->range, 0, rest->args[0]->imm.i))
            continue;
        Range ends = range_union(left->args[!(k >> 1 & 1)]->range, right->args[!(k >> 2)]->range);
        *range = int_corners(OP_MUL, ends, rest->args[0]->range);
        return true;
    }
    return false;
}

Range range_of_instr(const Instr *instr) {
    switch (instr->op) {
    case OP_CONST: return range_of_constant(instr->type, instr->imm);
    case OP_IV: {
        WalkKind kind = instr->target->loop->kind;
        int64_t most = instr->target->loop->short_side[instr->imm.i] ? LIMIT_VECTOR_SIDE
                       : kind == WALK_CELL                           ? LIMIT_ARRAY_CELLS
                       : kind == WALK_PIXEL || kind == WALK_BOX      ? LIMIT_IMAGE_SIDE
                                                                     : INT64_MAX;
        return range_ints(0, lesser(greater(instr->target->args[instr->imm.i]->range.hi, 1), most) - 1);
    }
    case OP_LOAD:
        if (instr->from->cell == CELL_LEVEL && instr->from->unclamped) return range_any();
        return instr->from->table ? instr->from->table->range : range_of_cell(instr->from->cell);
    case OP_SIZE:
        if (instr->from->type == TYPE_STREAM && instr->imm.i > FACT_HEIGHT) return range_any();
        return range_ints(0, instr->from->cell <= CELL_LEVEL ? LIMIT_IMAGE_SIDE : LIMIT_ARRAY_CELLS);
    default: break;
    }
    if (!ir_is(instr, IS_PURE)) return range_any();
    Instr *const *args = instr->args;
    if (instr->op == OP_MUL && instr->type == TYPE_INT && args[0] == args[1])
        return int_corners(OP_MUL, magnitude(args[0]->range), magnitude(args[0]->range));
    Range range = range_of_op(instr->op, args[0]->type, args[0]->range, args[instr->count > 1]->range,
                              args[instr->count - 1]->range),
          blend;
    if (instr->op != OP_ADD || instr->type != TYPE_INT || !find_blend(instr, &blend)) return range;
    return range_ints(greater(range.lo, blend.lo), lesser(range.hi, blend.hi));
}
