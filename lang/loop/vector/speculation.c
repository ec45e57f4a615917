// Checks what the interval analysis speculated. `c = <-1,0>c * <1,0>c / 4` on an array of integers needs
// 64-bit lanes, unless its cells are small. So they are taken to be, and a trip that loads a larger one bails
// out.
#include "lang/loop/vector/speculation.h"

#include "lang/ir/apply.h"
#include "lang/ir/range.h"
#include "lang/loop/intervals.h"
#include "lang/loop/vector/lanes.h"
#include "lang/loop/vector/loads.h"
#include "lang/loop/vector/running.h"
#include "lang/loop/vector/values.h"

void speculation_check_scalar(Vectoriser *v, Node *value, int64_t lo, int64_t hi) {
    Nest *nest = v->nest;
    Node *inside = node_scalar(nest, OP_INSIDE, node_scalar(nest, OP_SUB, value, node_int(nest, lo), NULL),
                               node_int(nest, hi - lo + 1), NULL);
    running_bail_out_if(v, node_scalar(nest, OP_EQ, inside, node_int(nest, 0), NULL));
}

void speculation_check_lanes(Vectoriser *v, const Parts *values, int bytes) {
    Parts beyond = {0};
    for (int k = 0; k < part_count(v, bytes); k++) {
        Node *lifted = vector_op(v, VECTOR_ADD, lane_type(bytes, false), values->part[k],
                                 vector_int(v, bytes, SPECULATED_INT));
        Node *high = vector_bits(v, VECTOR_AND, lifted, vector_int(v, bytes, INT32_MIN));
        beyond.part[k] = vector_bits(v, VECTOR_AND, high, running_mask(v, bytes, k));
    }
    running_bail_out_if(v, vector_any(v, &beyond, bytes));
}

// Every lane is checked, since those that do not run must keep to their intervals too.
void speculation_check_truncation(Vectoriser *v, const Instr *instr) {
    if (range_equal(instr->range, range_of_instr(instr))) return;
    if (variation_of(v, instr) == UNIFORM) {
        Node *whole = node_scalar(v->nest, OP_TO_INT, value_scalar(v, instr->args[0]), NULL, NULL);
        speculation_check_scalar(v, whole, instr->range.lo, instr->range.hi);
        return;
    }
    Parts beyond = {0};
    for (int k = 0; k < part_count(v, 4); k++) {
        Node *size =
            vector_bits(v, VECTOR_WITHOUT, value_lanes(v, instr->args[0], 4, k), vector_int(v, 4, VP_SIGN));
        beyond.part[k] = vector_op(v, VECTOR_LT, LANE_I32, vector_float(v, SPECULATED_FLOAT), size);
    }
    running_bail_out_if(v, vector_any(v, &beyond, 4));
}

// The value is made anew here, or clamped, so that nothing that trusts it can move to before its check.
void speculation_load(Vectoriser *v, const Instr *load) {
    Nest *nest = v->nest;
    Range speculated = load->range;
    Parts cells = {0}, own = {0};
    int count = 1, bytes = lane_bytes(type_of(v, load));
    if (variation_of(v, load) == UNIFORM) {
        Node *cell = load_scalar(v, load),
             *low = node_scalar(nest, OP_MAX, cell, node_int(nest, speculated.lo), NULL);
        fact_of(v, load)->scalar = node_scalar(nest, OP_MIN, low, node_int(nest, speculated.hi), NULL);
        cells.part[0] = vector_splat(v, 4, cell);
    } else {
        for (int k = 0; k < (count = part_count(v, 4)); k++) {
            Node **cell = &cells.part[k];
            *cell = load_lanes(v, load, 4, k);
            if ((*cell)->parent != nest->body)
                *cell = node_append(nest, vector_model(VECTOR_COPY, LANE_U32, 0, cell));
        }
        LaneSource loaded = lane_source_of(&cells, 4, false, speculated);
        for (int k = 0; k < part_count(v, bytes); k++) own.part[k] = lanes_convert(v, &loaded, bytes, k);
        value_define(v, load, &own);
    }
    for (int k = 0; k < count; k++) {
        Node *lifted =
            speculated.lo ? vector_op(v, VECTOR_SUB, LANE_U32, cells.part[k], vector_int(v, 4, speculated.lo))
                          : cells.part[k];
        v->unchecked = vector_bits(v, VECTOR_OR, v->unchecked, lifted);
    }
}

void speculation_check_cells(Vectoriser *v) {
    Nest *nest = v->nest;
    Range speculated = size_class_cell_range(nest->cells);
    if (!v->unchecked) return;
    Node *high = vector_bits(v, VECTOR_AND, v->unchecked, vector_int(v, 4, ~(speculated.hi - speculated.lo)));
    node_open(nest, NODE_IF, vector_op(v, VECTOR_ANY, LANE_U32, high, NULL), 0);
    Node *args[] = {node_name(nest, TYPE_INT, "(long long)&c->beyond"),
                    vector_bits(v, VECTOR_OR, high, vector_int(v, 4, nest->cells))};
    node_append(nest, vector_model(VECTOR_FOLD_OR, LANE_U32, 0, args));
    running_bail_out_if(v, NULL);
    node_close(nest);
    v->unchecked = NULL;
}

// Whether it can come between a load and its check, since it neither acts nor forms an address from lanes.
bool speculation_may_wait_past(const Vectoriser *v, const Instr *instr) {
    if (instr->op == OP_LOAD) return variation_of(v, instr) == UNIFORM || fact_of(v, instr)->window;
    return instr->op == OP_GET || (ir_is(instr, IS_PURE) && instr->op != OP_TO_INT);
}
