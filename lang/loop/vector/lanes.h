// Builds vector operations in the nest, and changes the size of lanes.
#ifndef VPI_LANG_LOOP_VECTOR_LANES_H
#define VPI_LANG_LOOP_VECTOR_LANES_H

#include "lang/loop/vector/vectoriser.h"

Node *vector_op(const Vectoriser *v, VectorOp op, LaneType type, Node *a, Node *b);
Node *vector_op3(const Vectoriser *v, VectorOp op, LaneType type, Node *a, Node *b, Node *c);
// Not yet in any body.
Node vector_model(VectorOp op, LaneType type, int position, Node *const *args);
Node *vector_bits(const Vectoriser *v, VectorOp op, Node *a, Node *b);
Node *vector_shift(const Vectoriser *v, VectorOp op, LaneType type, Node *a, int64_t count);
Node *vector_splat(const Vectoriser *v, int bytes, Node *scalar);
Node *vector_int(const Vectoriser *v, int bytes, int64_t value);
Node *vector_float(const Vectoriser *v, float value);
// Field `index` of each lane of `bytes`, of which only the first `filled` bytes are not 0.
Node *vector_field(const Vectoriser *v, Node *word, int bytes, int filled, LaneType field, int index);
// A scalar: whether a bit is set in any part.
Node *vector_any(const Vectoriser *v, const Parts *parts, int bytes);
// The narrowest that holds the range, and is allowed.
LaneType type_for(const Vectoriser *v, Range range, int least_bytes);
LaneType type_of(const Vectoriser *v, const Instr *value);

// Where a conversion gets its parts.
typedef struct LaneSource {
    Node *(*part)(Vectoriser *v, const struct LaneSource *source, int part);
    const void *context;
    int bytes;
    bool mask;
    Range range;
} LaneSource;

LaneSource lane_source_of(const Parts *parts, int bytes, bool mask, Range range);
Node *lanes_convert(Vectoriser *v, const LaneSource *from, int bytes, int part);

#endif
