#include "lang/loop/vector/running.h"

#include "lang/ir/range.h"
#include "lang/loop/vector/lanes.h"

Node *running_mask(Vectoriser *v, int bytes, int part) {
    if (!v->mask) return NULL;
    LaneSource mask = lane_source_of(v->mask, v->mask_bytes, true, range_any());
    return lanes_convert(v, &mask, bytes, part);
}

void running_bail_out_if(Vectoriser *v, Node *condition) {
    if (v->commits) vectoriser_refuse(v, "work that must be in order, after a cell has been updated");
    v->bail_outs++;
    if (condition)
        node_exit_if(v->nest, condition, v->bail_out);
    else
        node_exit(v->nest, v->bail_out);
}

Node *running_select(Vectoriser *v, int bytes, int part, Node *value, Node *otherwise) {
    Node *mask = running_mask(v, bytes, part);
    if (!mask || otherwise == vector_int(v, 4, 0)) return vector_bits(v, VECTOR_AND, value, mask);
    return vector_op3(v, VECTOR_SELECT, LANE_U32, mask, value, otherwise);
}
