// Makes a pure value when a statement first asks for it, in the narrowest lanes that give the bits wanted.
// For
//
//     p.G = (a.G + b.G + c.G) / 3
//
// the store asks for bytes; the division needs its whole dividend, which the intervals fit in 16 bits; so the
// sums ask the loads for 16 bits. With `& 255` in place of `/ 3`, everything would stay in bytes, since the
// low bits of a sum depend only on the low bits of its terms.
#include "lang/loop/vector/values.h"

#include "lang/base/integer.h"
#include "lang/ir/apply.h"
#include "lang/ir/range.h"
#include "lang/loop/intervals.h"
#include "lang/loop/vector/division.h"
#include "lang/loop/vector/idioms.h"
#include "lang/loop/vector/lanes.h"
#include "lang/loop/vector/loads.h"
#include "lang/loop/vector/powers.h"

// Each level of an expression takes some hundreds of bytes of the stack.
enum { DEEPEST = 1000 };

Node *value_slot(const Vectoriser *v, int slot, IrType type) {
    return node_name(v->nest, type, arena_format(v->nest->arena, "S(%d).%c", slot, scalar_member(type)));
}

static Node *input_scalar(const Vectoriser *v, const Instr *value) {
    int k = 0;
    while (v->kernel->inputs.items[k] != value) k++;
    return value_slot(v, FIXED_SLOTS + k, value->type);
}

// Such a row needs no border rule, and without one it is the same value for each row that reads it.
static bool is_row_of_trip(const Vectoriser *v, const Instr *size, const Node *index) {
    if (v->rows < 2 || size != v->kernel->root->args[1]) return false;
    const Node *first = v->nest->even_row;
    return index == first || (index->kind == NODE_SCALAR && index->op == OP_ADD && index->args[0] == first &&
                              node_is_int(index->args[1], 1));
}

static Node *compute_scalar(Vectoriser *v, const Instr *value) {
    if (!ir_within(value, v->kernel->root)) return input_scalar(v, value);
    if (fact_of(v, value)->certain) return node_int(v->nest, 1);
    if (value->op == OP_LOAD) return load_scalar(v, value);
    if (value->op == OP_NEIGHBOUR) return value_scalar(v, value->args[2]);
    Node *args[3] = {0};
    for (int k = 0; k < value->count; k++) args[k] = value_scalar(v, value->args[k]);
    if ((value->op == OP_EDGE || value->op == OP_INSIDE) && is_row_of_trip(v, value->args[1], args[0]))
        return value->op == OP_EDGE ? args[0] : node_int(v->nest, 1);
    return node_scalar(v->nest, value->op, args[0], args[1], args[2]);
}

// A value is made where it stands in the script, so that everything after it can share it.
static Body *enter_home(Vectoriser *v, const Fact *fact) {
    Body *before = v->nest->body;
    if (fact->home) v->nest->body = fact->home;
    if (++v->depth > DEEPEST) vectoriser_refuse(v, "the depth of an expression");
    return before;
}

static void leave_home(Vectoriser *v, Body *before) {
    v->nest->body = before;
    v->depth--;
}

Node *value_scalar(Vectoriser *v, const Instr *value) {
    if (value->op == OP_CONST) return node_number(v->nest, value->type, value->imm);
    if (value->type == TYPE_INT && value->range.lo == value->range.hi)
        return node_int(v->nest, value->range.lo);
    Fact *fact = fact_of(v, value);
    if (fact->scalar) return fact->scalar;
    Body *before = enter_home(v, fact);
    Node *scalar =
        v->depth > DEEPEST ? node_number(v->nest, value->type, scalar_int(0)) : compute_scalar(v, value);
    leave_home(v, before);
    return fact->scalar = scalar;
}

static Node *plus_product(const Vectoriser *v, Node *sum, Node *factor, int64_t scale) {
    return node_scalar(v->nest, OP_ADD, sum,
                       node_scalar(v->nest, OP_MUL, factor, node_int(v->nest, scale), NULL), NULL);
}

Node *value_origin(Vectoriser *v, const LaneForm *form) {
    Node *sum = node_int(v->nest, 0);
    for (int k = 0; k < form->count; k++)
        sum = plus_product(v, sum, value_scalar(v, form->atom[k]), form->scale[k]);
    return plus_product(v, sum, v->column, form->step);
}

static Node *linear_lanes(Vectoriser *v, const LaneForm *form, int bytes, int part) {
    int turns = bytes / v->nest->narrowest;
    LaneType type = lane_type(bytes, false);
    Node *places = node_share(v->nest, vector_model(VECTOR_IOTA, type, part / turns, NULL), false);
    if (form->step * turns != 1)
        places = vector_op(v, VECTOR_MUL, type, places, vector_int(v, bytes, form->step * turns));
    int64_t offset = form->offset + form->step * (part % turns);
    if (offset) places = vector_op(v, VECTOR_ADD, type, places, vector_int(v, bytes, offset));
    return vector_op(v, VECTOR_ADD, type, vector_splat(v, bytes, value_origin(v, form)), places);
}

static Node *not_mask(const Vectoriser *v, Node *mask) {
    return vector_bits(v, VECTOR_XOR, mask, vector_int(v, 4, -1));
}

static bool is_test(const Instr *value) {
    return value->op == OP_EQ || value->op == OP_NE || value->op == OP_LT || value->op == OP_LE ||
           value->op == OP_INSIDE;
}

static bool is_logic(const Instr *value) {
    if (value->op == OP_EQ || value->op == OP_NE)
        return range_is_truth(value->args[0]) && ir_is_int(value->args[1], 0);
    return (value->op == OP_AND || value->op == OP_OR || value->op == OP_XOR) &&
           range_is_truth(value->args[0]) && range_is_truth(value->args[1]);
}

static Range both_ranges(const Instr *instr) {
    return range_union(instr->args[0]->range, instr->args[1]->range);
}

static LaneType operand_type(const Vectoriser *v, const Instr *instr) {
    return instr->args[0]->type == TYPE_INT ? type_for(v, both_ranges(instr), 1) : LANE_F32;
}

bool value_is_test(const Vectoriser *v, const Instr *value) {
    return (is_test(value) || is_logic(value)) && variation_of(v, value) == VARYING &&
           value->range.lo != value->range.hi && !fact_of(v, value)->certain;
}

// x86 compares only signed lanes. Flipping the top bits is quicker than gcc's way, and is shared between
// tests.
static Node *less_than(const Vectoriser *v, LaneType type, Range range, Node *a, Node *b) {
    int bytes = lane_bytes(type);
    if (type != LANE_F32 && (bytes == 8 || range.hi < INT64_C(1) << (8 * bytes - 1)))
        type = lane_type(bytes, true);
    if (type == LANE_F32 || lane_is_signed(type) || v->nest->target != TARGET_VECTORS)
        return vector_op(v, VECTOR_LT, type, a, b);
    Node *top = vector_int(v, bytes, INT64_C(1) << (8 * bytes - 1));
    return vector_op(v, VECTOR_LT, lane_type(bytes, true), vector_bits(v, VECTOR_XOR, a, top),
                     vector_bits(v, VECTOR_XOR, b, top));
}

static Node *compare(Vectoriser *v, const Instr *test, int bytes, int part) {
    LaneType type = operand_type(v, test);
    Range range = both_ranges(test);
    Node *a = value_lanes(v, test->args[0], bytes, part), *b = value_lanes(v, test->args[1], bytes, part);
    switch (test->op) {
    case OP_LT: return less_than(v, type, range, a, b);
    case OP_LE:
        return type == LANE_F32 ? vector_op(v, VECTOR_LE, type, a, b)
                                : not_mask(v, less_than(v, type, range, b, a));
    case OP_INSIDE: {
        Node *below = less_than(v, type, range, a, b);
        if (test->args[0]->range.lo >= 0) return below;
        return vector_bits(v, VECTOR_WITHOUT, below, vector_op(v, VECTOR_LT, type, a, vector_int(v, 4, 0)));
    }
    default: break;
    }
    Node *equal = vector_op(v, VECTOR_EQ, type == LANE_F32 ? type : lane_type(bytes, false), a, b);
    return test->op == OP_EQ ? equal : not_mask(v, equal);
}

VectorOp vector_op_for(Op op) {
    static const VectorOp ops[] = {
        [OP_ADD] = VECTOR_ADD,  [OP_SUB] = VECTOR_SUB, [OP_MUL] = VECTOR_MUL,     [OP_DIV] = VECTOR_DIVIDE,
        [OP_MOD] = VECTOR_FMOD, [OP_AND] = VECTOR_AND, [OP_OR] = VECTOR_OR,       [OP_XOR] = VECTOR_XOR,
        [OP_MIN] = VECTOR_MIN,  [OP_MAX] = VECTOR_MAX, [OP_FLOOR] = VECTOR_FLOOR, [OP_SQRT] = VECTOR_SQRT,
        [OP_EXP] = VECTOR_EXP,  [OP_LOG] = VECTOR_LOG, [OP_SIN] = VECTOR_SIN,     [OP_COS] = VECTOR_COS,
        [OP_TAN] = VECTOR_TAN,  [OP_POW] = VECTOR_POW, [OP_ATAN2] = VECTOR_ATAN2, [OP_HYPOT] = VECTOR_HYPOT,
        [OP_HASH] = VECTOR_HASH};
    return ops[op];
}

static Node *compute_mask(Vectoriser *v, const Instr *value, int bytes, int part) {
    if (is_logic(value)) {
        Node *first = value_mask(v, value->args[0], bytes, part);
        if (is_test(value)) return value->op == OP_EQ ? not_mask(v, first) : first;
        return vector_bits(v, vector_op_for(value->op), first, value_mask(v, value->args[1], bytes, part));
    }
    if (is_test(value)) return compare(v, value, bytes, part);
    Node *number = value_lanes(v, value, bytes, part);
    return not_mask(v, vector_op(v, VECTOR_EQ, lane_type(bytes, false), number, vector_int(v, 4, 0)));
}

// The least of 4 and 8 whose signed lanes hold the range.
static int signed_bytes(Range range) {
    return range_fits(range, INT32_MIN, INT32_MAX) ? 4 : 8;
}

// Only 32-bit and 64-bit lanes shift each by a count of its own.
static int shift_bytes(const Vectoriser *v, const Instr *shift, int bytes) {
    const Instr *count = shift->args[1];
    if (variation_of(v, count) != UNIFORM && bytes < 4) bytes = 4;
    while (bytes < 8 && !range_fits(count->range, 0, 8 * bytes - 1)) bytes *= 2;
    return bytes;
}

static Node *shift(Vectoriser *v, const Instr *instr, int bytes, int part) {
    const Instr *count = instr->args[1];
    bool left = instr->op == OP_SHL, wraps = !range_fits(count->range, 0, 63);
    LaneType type = lane_type(bytes, !left && instr->args[0]->range.lo < 0);
    Node *a = value_lanes(v, instr->args[0], bytes, part);
    if (variation_of(v, count) == UNIFORM) {
        Node *by = value_scalar(v, count);
        if (wraps) by = node_scalar(v->nest, OP_AND, by, node_int(v->nest, 63), NULL);
        return vector_op(v, left ? VECTOR_SHL_BY : VECTOR_SHR_BY, type, a, by);
    }
    Node *by = value_lanes(v, count, bytes, part);
    if (wraps) by = vector_bits(v, VECTOR_AND, by, vector_int(v, bytes, 63));
    return vector_op(v, left ? VECTOR_SHL : VECTOR_SHR, type, a, by);
}

static int edge_bytes(const Vectoriser *v, const Instr *edge) {
    Range range = range_union(both_ranges(edge), range_ints(-1, 0));
    if (intervals_edge_clamps(edge)) return lane_bytes(type_for(v, range, 1));
    return range_fits(range, -SPECULATED_INT, SPECULATED_INT - 1) ? 4 : 8;
}

static Node *edge(Vectoriser *v, const Instr *instr, int bytes, int part) {
    Node *at = value_lanes(v, instr->args[0], bytes, part),
         *size = value_lanes(v, instr->args[1], bytes, part);
    LaneType type = lane_type(bytes, true);
    if (!intervals_edge_clamps(instr))
        return vector_op3(v, VECTOR_EDGE, type, at, size, value_lanes(v, instr->args[2], bytes, part));
    Node *last = vector_op(v, VECTOR_SUB, lane_type(bytes, false), size, vector_int(v, bytes, 1));
    return vector_op(v, VECTOR_MAX, type, vector_op(v, VECTOR_MIN, type, at, last), vector_int(v, 4, 0));
}

static Range span_range(const Instr *span) {
    Range ends = span->args[1]->range;
    return range_union(range_of_op(OP_SUB, TYPE_INT, ends, span->args[0]->range, ends), range_ints(-1, 0));
}

static Node *to_float(Vectoriser *v, const Instr *whole, int bytes, int part) {
    const int64_t exact = (INT64_C(1) << 51) - 1;
    VectorOp op = range_fits(whole->range, -exact, exact) ? VECTOR_TO_FLOAT : VECTOR_LONG_TO_FLOAT;
    return vector_op(v, op, lane_type(bytes, true), value_lanes(v, whole, bytes, part), NULL);
}

static Node *on_ints(Vectoriser *v, const Instr *instr, int bytes, int part) {
    const Instr *first = instr->args[0];
    LaneType plain = lane_type(bytes, false), type = plain;
    switch (instr->op) {
    case OP_DIV:
    case OP_MOD: return division_lanes(v, instr, bytes, part);
    case OP_SHL:
    case OP_SHR: return shift(v, instr, bytes, part);
    case OP_EDGE: return edge(v, instr, bytes, part);
    case OP_TO_FLOAT: return to_float(v, first, bytes, part);
    case OP_NEIGHBOUR: return value_lanes(v, instr->args[2], bytes, part);
    case OP_SELECT: {
        Node *test = value_mask(v, first, bytes, part), *yes = value_lanes(v, instr->args[1], bytes, part);
        Node *no = value_lanes(v, instr->args[2], bytes, part), *zero = vector_int(v, 4, 0);
        if (yes == zero) return vector_bits(v, VECTOR_WITHOUT, no, test);
        return no == zero ? vector_bits(v, VECTOR_AND, test, yes)
                          : vector_op3(v, VECTOR_SELECT, LANE_U32, test, yes, no);
    }
    case OP_AND:
    case OP_OR:
    case OP_XOR: type = LANE_U32; break;
    case OP_MIN:
    case OP_MAX: type = operand_type(v, instr); break;
    case OP_HASH: type = lane_type(bytes, true); break;
    case OP_ADD:
        for (int k = 0; k < 2; k++)
            if (value_is_test(v, instr->args[k])) {
                Node *count = value_lanes(v, instr->args[!k], bytes, part);
                return vector_op(v, VECTOR_SUB, plain, count, value_mask(v, instr->args[k], bytes, part));
            }
        break;
    default: break;
    }
    Node *a = value_lanes(v, first, bytes, part);
    if (instr->op == OP_WRAP) return a;
    if (instr->op == OP_ABS)
        return first->range.lo < 0 ? vector_op(v, VECTOR_ABS, lane_type(bytes, true), a, NULL) : a;
    if (instr->op == OP_UNIT) {
        Node *whole =
            vector_op(v, VECTOR_TO_FLOAT, LANE_I32, vector_shift(v, VECTOR_SHR_BY, plain, a, 8), NULL);
        return vector_op(v, VECTOR_MUL, LANE_F32, whole, vector_float(v, vp_unit(1U << 8)));
    }
    Range by = instr->args[1]->range;
    if (instr->op == OP_MUL && by.lo == by.hi && by.lo > 0 && by.lo < INT64_C(1) << (8 * bytes - 2) &&
        !(by.lo & (by.lo - 1)))
        return by.lo == 2 ? vector_op(v, VECTOR_ADD, plain, a, a)
                          : vector_shift(v, VECTOR_SHL_BY, plain, a, __builtin_ctzll((uint64_t)by.lo));
    Node *b = value_lanes(v, instr->args[1], bytes, part);
    if (instr->op == OP_MUL && bytes == 8) {
        Range factors = both_ranges(instr);
        if (range_fits(factors, 0, UINT32_MAX) || range_fits(factors, INT32_MIN, INT32_MAX))
            return vector_op(v, VECTOR_LONG_PRODUCT, lane_type(8, factors.lo < 0), a, b);
    }
    if (instr->op != OP_SPAN) return vector_op(v, vector_op_for(instr->op), type, a, b);
    if (bytes == 8) return vector_op(v, VECTOR_SPAN, LANE_I64, a, b);
    return vector_op(v, VECTOR_MAX, lane_type(bytes, true), vector_op(v, VECTOR_SUB, plain, b, a),
                     vector_int(v, 4, 0));
}

// Adding the float just below a half rounds every number rightly, that one included.
static Node *to_byte(const Vectoriser *v, Node *x, Range range) {
    Node *half = vector_float(v, 0x1.fffffep-2F);
    // Not from 0 up, or a factor that turned negative would change the code.
    if (range.nan || !(range.least > 0)) x = vector_op(v, VECTOR_MAX, LANE_F32, vector_float(v, 0), x);
    if (!(range.most <= UINT8_MAX)) x = vector_op(v, VECTOR_MIN, LANE_F32, x, vector_float(v, UINT8_MAX));
    return vector_op(v, VECTOR_TO_INT, LANE_I32, vector_op(v, VECTOR_ADD, LANE_F32, x, half), NULL);
}

static bool has_exact_inverse(const Instr *divisor) {
    enum { FRACTION = 0x7FFFFF };
    float size = vp_fabs(divisor->imm.f);
    return divisor->op == OP_CONST && !(vp_bits(size) & FRACTION) && size > 0x1p-100F && size < 0x1p100F;
}

static Node *on_floats(Vectoriser *v, const Instr *instr, int bytes, int part) {
    const Instr *first = instr->args[0];
    Node *a = value_lanes(v, first, bytes, part), *sign = vector_int(v, 4, VP_SIGN);
    switch (instr->op) {
    case OP_TO_DOUBLE: return a;
    case OP_ABS: return vector_bits(v, VECTOR_WITHOUT, a, sign);
    case OP_NEGATE: return vector_bits(v, VECTOR_XOR, a, sign);
    case OP_CEIL:
        a = vector_op(v, VECTOR_FLOOR, LANE_F32, vector_bits(v, VECTOR_XOR, a, sign), NULL);
        return vector_bits(v, VECTOR_XOR, a, sign);
    case OP_TO_BYTE: return to_byte(v, a, first->range);
    case OP_NEAR_POW: return near_power_lanes(v, instr, a);
    case OP_TO_INT:
        if (bytes == 8) return vector_op(v, VECTOR_TO_LONG, LANE_I64, a, NULL);
        // One that is only speculated to be small has been checked, for NaN too.
        if (first->range.nan && range_equal(instr->range, range_of_instr(instr)))
            a = vector_bits(v, VECTOR_AND, a, vector_op(v, VECTOR_EQ, LANE_F32, a, a));
        return vector_op(v, VECTOR_TO_INT, LANE_I32, a, NULL);
    case OP_DIV:
        if (!has_exact_inverse(instr->args[1])) break;
        return vector_op(v, VECTOR_MUL, LANE_F32, a, vector_float(v, 1 / instr->args[1]->imm.f));
    default: break;
    }
    Node *b = instr->count > 1 ? value_lanes(v, instr->args[1], bytes, part) : NULL;
    return vector_op(v, vector_op_for(instr->op), LANE_F32, a, b);
}

// The size of the lanes in which a value is computed, when `bytes` of it are wanted.
static int own_bytes(Vectoriser *v, const Instr *value, int bytes) {
    int whole = lane_bytes(type_of(v, value)), low = (int)lesser(whole, bytes);
    if (value->op == OP_LOAD && fact_of(v, value)->waits) return load_bytes(v, value, bytes);
    if (!ir_is(value, IS_PURE)) return whole;
    if (is_test(value) || is_logic(value)) return bytes;
    if (division_is_mean(v, value)) return 2;
    const Instr *first = value->args[0];
    if (first->type != TYPE_INT) return value->op == OP_TO_INT ? signed_bytes(value->range) : 4;
    if (value->op == OP_TO_FLOAT) return signed_bytes(first->range);
    if (value->type != TYPE_INT) return 4;
    int better = idiom_bytes(v, value, bytes);
    if (better) return better;
    switch (value->op) {
    case OP_MUL: return (int)greater(low, 2);
    case OP_SHL: return shift_bytes(v, value, low);
    case OP_SHR: return shift_bytes(v, value, lane_bytes(type_of(v, first)));
    case OP_DIV:
    case OP_MOD: return division_bytes(v, value);
    case OP_MIN:
    case OP_MAX: return lane_bytes(operand_type(v, value));
    case OP_ABS: return lane_bytes(type_of(v, first));
    case OP_HASH: return signed_bytes(value->args[1]->range);
    case OP_SPAN: return lane_bytes(type_for(v, span_range(value), 1));
    case OP_EDGE: return edge_bytes(v, value);
    default: return low;
    }
}

static Node *compute(Vectoriser *v, const Instr *value, int bytes, int part) {
    if (value->op == OP_LOAD) return load_lanes(v, value, bytes, part);
    if (is_test(value) || is_logic(value))
        return vector_bits(v, VECTOR_AND, value_mask(v, value, bytes, part), vector_int(v, bytes, 1));
    if (division_is_mean(v, value)) return division_mean_lanes(v, value, part);
    if (value->args[0]->type != TYPE_INT) return on_floats(v, value, bytes, part);
    return value->type == TYPE_INT && idiom_bytes(v, value, bytes) == bytes
               ? idiom_lanes(v, value, bytes, part)
               : on_ints(v, value, bytes, part);
}

static Parts *made_parts(const Vectoriser *v, const Instr *value, bool mask, int bytes) {
    Parts **made = &fact_of(v, value)->made[mask][__builtin_ctz((unsigned)bytes)];
    return *made ? *made : (*made = ARENA_NEW(v->nest->arena, Parts));
}

void value_define(Vectoriser *v, const Instr *value, const Parts *parts) {
    *made_parts(v, value, false, lane_bytes(type_of(v, value))) = *parts;
}

static Node *made_part(Vectoriser *v, const LaneSource *source, int part) {
    const Instr *value = source->context;
    Node **made = &made_parts(v, value, source->mask, source->bytes)->part[part];
    if (*made) return *made;
    Body *before = enter_home(v, fact_of(v, value));
    *made = v->depth > DEEPEST ? vector_int(v, 4, 0)
            : source->mask     ? compute_mask(v, value, source->bytes, part)
                               : compute(v, value, source->bytes, part);
    leave_home(v, before);
    return *made;
}

Node *value_lanes(Vectoriser *v, const Instr *value, int bytes, int part) {
    if (value->type == TYPE_INT && value->range.lo == value->range.hi)
        return vector_int(v, bytes, value->range.lo);
    if (variation_of(v, value) == UNIFORM) return vector_splat(v, bytes, value_scalar(v, value));
    if (value->op == OP_SELECT && value->args[0]->range.lo > 0)
        return value_lanes(v, value->args[1], bytes, part);
    if (variation_of(v, value) == LINEAR) return linear_lanes(v, &fact_of(v, value)->form, bytes, part);
    if (fact_of(v, value)->certain) return value_lanes(v, value->args[0], bytes, part);
    LaneSource own = {made_part, value, own_bytes(v, value, bytes), false,
                      value->type == TYPE_INT ? value->range : range_ints(0, UINT32_MAX)};
    return lanes_convert(v, &own, bytes, part);
}

Node *value_mask(Vectoriser *v, const Instr *value, int bytes, int part) {
    if (variation_of(v, value) == UNIFORM) {
        Node *zero = node_int(v->nest, 0),
             *set = node_scalar(v->nest, OP_NE, value_scalar(v, value), zero, NULL);
        return vector_splat(v, 4, node_scalar(v->nest, OP_SUB, zero, set, NULL));
    }
    int own =
        is_logic(value) ? bytes : lane_bytes(is_test(value) ? operand_type(v, value) : type_of(v, value));
    return lanes_convert(v, &(LaneSource){made_part, value, own, true, value->range}, bytes, part);
}
