// Vector operations, and changes of a lane's size. Where a byte vector has iterations 0 1 2 3 ..., its two
// parts in 16 bits are `word & 255` with 0 2 ... and `word >> 8` with 1 3 ..., and `even | odd << 8` undoes
// that.
#include "lang/loop/vector/lanes.h"

#include "lang/ir/apply.h"
#include "lang/ir/range.h"

Node vector_model(VectorOp op, LaneType type, int position, Node *const *args) {
    const VectorInfo *info = &vector_info[op];
    Node model = {.kind = NODE_VECTOR,
                  .vector_op = op,
                  .lane = type,
                  .position = position,
                  .count = info->operands,
                  .vector = info->result == 'V',
                  .type = info->result == 'S' ? TYPE_INT : TYPE_VOID};
    for (int k = 0; k < info->operands && k < NODE_OPERANDS; k++) model.args[k] = args[k];
    return model;
}

Node *vector_op3(const Vectoriser *v, VectorOp op, LaneType type, Node *a, Node *b, Node *c) {
    v->nest->long_lanes |= lane_bytes(type) == 8;
    return node_share(v->nest, vector_model(op, type, 0, (Node *[NODE_OPERANDS]){a, b, c}), false);
}

Node *vector_op(const Vectoriser *v, VectorOp op, LaneType type, Node *a, Node *b) {
    return vector_op3(v, op, type, a, b, NULL);
}

Node *vector_bits(const Vectoriser *v, VectorOp op, Node *a, Node *b) {
    return !a ? b : !b ? a : vector_op(v, op, LANE_U32, a, b);
}

Node *vector_shift(const Vectoriser *v, VectorOp op, LaneType type, Node *a, int64_t count) {
    return count ? vector_op(v, op, type, a, node_int(v->nest, count)) : a;
}

Node *vector_splat(const Vectoriser *v, int bytes, Node *scalar) {
    if (scalar->type == TYPE_DOUBLE) scalar = node_scalar(v->nest, OP_TO_FLOAT, scalar, NULL, NULL);
    if (scalar->kind == NODE_NUMBER)
        return vector_int(v, bytes, scalar->type == TYPE_FLOAT ? vp_bits(scalar->imm.f) : scalar->imm.i);
    if (scalar->type == TYPE_FLOAT)
        scalar = node_share(v->nest,
                            (Node){.kind = NODE_BITS, .type = TYPE_INT, .count = 1, .args = {scalar}}, false);
    return vector_op(v, VECTOR_SPLAT, lane_type(bytes, false), scalar, NULL);
}

static int64_t low_bytes(int bytes) {
    return (INT64_C(1) << 8 * bytes) - 1;
}

// Constants of the same bits are then one value.
Node *vector_int(const Vectoriser *v, int bytes, int64_t value) {
    if (bytes < 8) value = (value & low_bytes(bytes)) * (UINT32_MAX / low_bytes(bytes));
    return vector_op(v, VECTOR_SPLAT, bytes < 8 ? LANE_U32 : LANE_U64, node_int(v->nest, value), NULL);
}

Node *vector_float(const Vectoriser *v, float value) {
    return vector_int(v, 4, vp_bits(value));
}

Node *vector_field(const Vectoriser *v, Node *word, int bytes, int filled, LaneType field, int index) {
    int size = lane_bytes(field);
    LaneType plain = lane_type(bytes, false);
    if (lane_is_signed(field)) {
        Node *top = vector_shift(v, VECTOR_SHL_BY, plain, word, INT64_C(8) * (bytes - size * (index + 1)));
        return vector_shift(v, VECTOR_SHR_BY, lane_type(bytes, true), top, INT64_C(8) * (bytes - size));
    }
    Node *low = vector_shift(v, VECTOR_SHR_BY, plain, word, INT64_C(8) * size * index);
    return size * (index + 1) == filled
               ? low
               : vector_bits(v, VECTOR_AND, low, vector_int(v, bytes, low_bytes(size)));
}

Node *vector_any(const Vectoriser *v, const Parts *parts, int bytes) {
    Node *all = NULL;
    for (int k = 0; k < part_count(v, bytes); k++) all = vector_bits(v, VECTOR_OR, all, parts->part[k]);
    return vector_op(v, VECTOR_ANY, LANE_U32, all, NULL);
}

LaneType type_for(const Vectoriser *v, Range range, int least_bytes) {
    for (int bytes = least_bytes > v->nest->narrowest ? least_bytes : v->nest->narrowest; bytes < 8;
         bytes *= 2) {
        if (range_fits(range, 0, low_bytes(bytes))) return lane_type(bytes, false);
        if (range_fits(range, ~(low_bytes(bytes) / 2), low_bytes(bytes) / 2)) return lane_type(bytes, true);
    }
    return range.lo < 0 ? LANE_I64 : LANE_U64;
}

// A double is a float on its way into a sum.
LaneType type_of(const Vectoriser *v, const Instr *value) {
    return value->type == TYPE_INT ? type_for(v, value->range, 1) : LANE_F32;
}

static Node *stored_part(Vectoriser *v, const LaneSource *source, int part) {
    (void)v;
    return ((const Parts *)source->context)->part[part];
}

LaneSource lane_source_of(const Parts *parts, int bytes, bool mask, Range range) {
    return (LaneSource){stored_part, parts, bytes, mask, range};
}

static Node *widen(Vectoriser *v, const LaneSource *from, int bytes, int part) {
    int before = from->bytes / v->nest->narrowest, after = bytes / v->nest->narrowest, turn = part % after;
    Node *word = from->part(v, from, part / after * before + turn % before);
    return vector_field(v, word, bytes, bytes, lane_type(from->bytes, from->mask || from->range.lo < 0),
                        turn / before);
}

static Node *narrow(Vectoriser *v, const LaneSource *from, int bytes, int part) {
    int after = bytes / v->nest->narrowest, fields = from->bytes / bytes;
    bool clean = !from->mask && range_fits(from->range, 0, low_bytes(bytes));
    Node *word = NULL;
    for (int k = 0; k < fields; k++) {
        Node *field = from->part(v, from, part / after * after * fields + part % after + after * k);
        int shift = 8 * bytes * k;
        int64_t place = (int64_t)((uint64_t)low_bytes(bytes) << shift);
        // Every field of a mask is alike, so none has to move.
        if (!from->mask) field = vector_shift(v, VECTOR_SHL_BY, lane_type(from->bytes, false), field, shift);
        if (from->mask || (!clean && k + 1 < fields))
            field = vector_bits(v, VECTOR_AND, field, vector_int(v, from->bytes, place));
        word = vector_bits(v, VECTOR_OR, word, field);
    }
    return word;
}

Node *lanes_convert(Vectoriser *v, const LaneSource *from, int bytes, int part) {
    if (bytes == from->bytes) return from->part(v, from, part);
    return bytes > from->bytes ? widen(v, from, bytes, part) : narrow(v, from, bytes, part);
}
