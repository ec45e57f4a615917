// Loads whose column is not linear, from the cheapest form to the dearest:
//
//     a[(c.x + 1) / 2, c.y]      one vector from the first lane's cell, with its lanes repeated
//     a[c.x * 2 / 3, c.y]        the same, once a test has shown that every lane's cell is in that vector
//     curve[p.G]                 byte shuffles, for a table of 256 bytes
//     a[i, j], a[i + 1, j]       one load of both cells for each lane
//     a[i, j]                    one load for each lane
#include "lang/loop/vector/gathers.h"

#include "lang/ir/range.h"
#include "lang/loop/intervals.h"
#include "lang/loop/vector/addresses.h"
#include "lang/loop/vector/lanes.h"
#include "lang/loop/vector/loads.h"
#include "lang/loop/vector/values.h"
#include "lang/loop/vector/variation.h"

enum { FURTHEST_PARTNER = 256 };

// The index less a constant, under a border rule that clamps, or under none. NULL under any other.
static const Instr *base_of(const Instr *column, int64_t *offset) {
    bool ruled = column->op == OP_EDGE;
    if (ruled && !intervals_edge_clamps(column)) return NULL;
    const Instr *at = ruled ? column->args[0] : column;
    bool shifted = at->op == OP_ADD && at->args[1]->op == OP_CONST && at->range.lo > INT64_MIN;
    *offset = shifted ? at->args[1]->imm.i : 0;
    return shifted ? at->args[0] : at;
}

static bool same_rule(const Instr *a, const Instr *b) {
    return a->op == OP_EDGE ? b->op == OP_EDGE && a->args[1] == b->args[1] : b->op != OP_EDGE;
}

// As for `x / 2`: a column that is worked out from positions alone tends to move slowly along one row.
static bool stays_near(const Vectoriser *v, const Instr *load) {
    const Instr *column = load->args[1];
    return v->nest->narrowest == 4 && address_in_one_row(v, load) && variation_of(v, column) == VARYING &&
           !comes_from_cells(v->kernel, column);
}

// Such a guard can be worked out as soon as the indexes can.
static bool only_tests_indexes(const Vectoriser *v, const Instr *load, const Instr *test) {
    if (test->op == OP_CONST || !ir_within(test, v->kernel->root)) return true;
    if (test->op == OP_AND)
        return only_tests_indexes(v, load, test->args[0]) && only_tests_indexes(v, load, test->args[1]);
    bool own = false;
    for (int k = 1; test->op == OP_INSIDE && k <= ir_index_count(load); k++)
        own |= test->args[0] == load->args[k];
    return own && (test->args[1]->op == OP_CONST || !ir_within(test->args[1], v->kernel->root));
}

static bool may_pair(const Vectoriser *v, const Instr *load) {
    return load->op == OP_LOAD && variation_of(v, load) == VARYING && load_is_safe(load) &&
           !load_is_written(v, load) && !fact_of(v, load)->window && !fact_of(v, load)->partner &&
           !stays_near(v, load) && variation_of(v, load->args[1]) != UNIFORM &&
           ir_within(load->args[1], v->kernel->root) && only_tests_indexes(v, load, load->args[0]);
}

// A gather of bytes brings the next three too, and one of words can bring the next one.
static const Instr *find_partner(const Vectoriser *v, const Instr *load) {
    int64_t own = 0, other = 0, reach = load->from->cell == CELL_BYTE ? 3 : 1;
    const Instr *base = base_of(load->args[1], &own), *at = load->prev;
    for (int steps = 0; base && at && steps < FURTHEST_PARTNER; at = at->prev, steps++)
        if (may_pair(v, at) && address_same_rows(at, load) && base_of(at->args[1], &other) == base &&
            same_rule(at->args[1], load->args[1]) && own > other && own - other <= reach &&
            (reach == 1 || (at->args[0]->range.lo > 0 && load->args[0]->range.lo > 0)) &&
            (reach > 1 || !fact_of(v, at)->follower))
            return at;
    return NULL;
}

void gather_plan(Vectoriser *v, const Instr *load) {
    Fact *fact = fact_of(v, load);
    if (may_pair(v, load) && (fact->partner = find_partner(v, load)))
        fact_of(v, fact->partner)->follower = load;
}

// A column of (dividend >> shift) + addend.
typedef struct {
    LaneForm dividend;
    int shift, bytes;
    const Instr *addend;
} Steps;

static bool find_steps(Vectoriser *v, const Instr *load, Steps *steps) {
    const Instr *column = address_index(v, load, 0);
    *steps = (Steps){0};
    if (!address_in_one_row(v, load) || address_has_holes(v, load, load_needs_mask(v, load))) return false;
    if (column->op == OP_ADD && variation_of(v, column) == VARYING) {
        int uniform = variation_of(v, column->args[1]) == UNIFORM;
        steps->addend = column->args[uniform], column = column->args[!uniform];
        if (variation_of(v, steps->addend) != UNIFORM) return false;
    }
    if ((column->op != OP_DIV && column->op != OP_SHR) || variation_of(v, column) != VARYING ||
        variation_of(v, column->args[0]) != LINEAR || column->args[1]->op != OP_CONST)
        return false;
    int64_t by = column->args[1]->imm.i;
    if (by < 1 || (column->op == OP_DIV ? by & (by - 1) || column->args[0]->range.lo < 0 : by > 62))
        return false;
    steps->shift = column->op == OP_DIV ? __builtin_ctzll((uint64_t)by) : (int)by;
    steps->dividend = form_of(v, column->args[0]);
    if (steps->shift > 20) return false;
    int64_t period = INT64_C(1) << steps->shift, stride = steps->dividend.step;
    steps->bytes =
        ir_buffer(load)->cell == CELL_BYTE && v->nest->narrowest == 1 && period == 2 * stride ? 2 : 4;
    stride *= steps->bytes / v->nest->narrowest;
    return stride == period || (stride > 0 && stride < period && v->nest->target == TARGET_VECTORS);
}

// Where a trip moves on by whole periods, the lanes repeat as they did in the first, so the pattern is made
// once for the row.
static Node *repeated(Vectoriser *v, const Instr *load, const Steps *steps, int part) {
    Nest *nest = v->nest;
    int turns = steps->bytes / nest->narrowest, size = cell_bytes(ir_buffer(load)->cell);
    int64_t period = INT64_C(1) << steps->shift, stride = steps->dividend.step;
    LaneForm still = steps->dividend;
    still.step = 0;
    Node *lanes = scalar_op(v, OP_DIV, v->lanes, node_int(nest, nest->unroll)),
         *last = node_int(nest, period - 1);
    Node *start = scalar_op(v, OP_ADD, scalar_op(v, OP_MUL, lanes, node_int(nest, stride * (part / turns))),
                            scalar_op(v, OP_ADD, value_origin(v, &still),
                                      node_int(nest, still.offset + stride * (part % turns))));
    Node *cell = scalar_op(
        v, OP_SHR, scalar_op(v, OP_ADD, start, scalar_op(v, OP_MUL, v->column, node_int(nest, stride))),
        node_int(nest, steps->shift));
    Node *guard = address_guard(v, load, true).uniform, *zeros = guard ? load_zero_row(v, load) : NULL;
    Node *row = address_of_row(v, load, 1, zeros ? NULL : guard);
    if (zeros) row = node_scalar(nest, OP_SELECT, guard, row, zeros);
    if (steps->addend) row = address_plus_cells(v, ir_buffer(load), row, value_scalar(v, steps->addend));
    Node *at = address_plus_cells(v, ir_buffer(load), row, cell);
    VectorOp way = size == steps->bytes ? VECTOR_LOAD
                   : steps->bytes == 2  ? VECTOR_LOAD_HALF
                                        : VECTOR_LOAD_QUARTER;
    Node *cells = load_memory(v, load, vector_model(way, lane_type(steps->bytes, false), 0, &at));
    if (stride * turns < period) {
        Node *drift = scalar_op(v, OP_AND, scalar_op(v, OP_MUL, v->lanes, node_int(nest, stride)), last);
        Node *column =
            node_scalar(nest, OP_SELECT, scalar_op(v, OP_EQ, drift, node_int(nest, 0)), v->first, v->column);
        Node *phase = scalar_op(
            v, OP_AND, scalar_op(v, OP_ADD, start, scalar_op(v, OP_MUL, column, node_int(nest, stride))),
            last);
        Node *places = vector_op(v, VECTOR_MUL, LANE_U32, vector_op(v, VECTOR_IOTA, LANE_U32, NULL, NULL),
                                 vector_int(v, 4, stride * turns));
        places = vector_op(v, VECTOR_ADD, LANE_U32, places, vector_splat(v, 4, phase));
        cells = vector_op(v, VECTOR_PICK, LANE_U32,
                          vector_shift(v, VECTOR_SHR_BY, LANE_U32, places, steps->shift), cells);
    }
    return zeros ? cells : vector_bits(v, VECTOR_AND, cells, address_mask(v, load, false, 0));
}

static bool is_look_up(const Vectoriser *v, const Instr *load) {
    const Var *table = ir_buffer(load);
    return table->table && table->cell == CELL_BYTE && v->nest->narrowest == 1 &&
           load->args[0]->range.lo > 0 && range_fits(load->args[1]->range, 0, TABLE_CELLS - 1) &&
           !load_is_written(v, load);
}

static Node *look_up(Vectoriser *v, const Instr *load, int part) {
    enum { ROWS = 16 };
    Node arranged = {.kind = NODE_CALL, .type = TYPE_INT, .text = "shuffles", .imm.i = ROWS, .count = 1};
    arranged.args[0] = address_of_row(v, load, 1, NULL);
    return vector_op(v, VECTOR_LOOK_UP, LANE_U8, node_share(v->nest, arranged, false),
                     value_lanes(v, load->args[1], 1, part));
}

// A warp reads a picture at a slant, which a processor does not follow. The next rows will read a little
// further down, so the last load of each plane asks for that.
static void fetch_below(Vectoriser *v, const Instr *load, Node *at, Node *offsets) {
    enum { ROWS_AHEAD = 2 };
    const Var *buffer = ir_buffer(load);
    const InstrList *sites = &use_of(v->kernel, buffer)->sites;
    const Instr *last = sites->items[sites->count - 1];
    if (v->nest->target != TARGET_VECTORS || v->kernel->loops || v->kernel->root->loop->rank < 2 ||
        buffer->table || last->op != OP_LOAD || ir_index_count(load) != 2 || address_in_one_row(v, load) ||
        address_ring(v, buffer, 1) || (load != last && load != fact_of(v, last)->partner) ||
        fact_of(v, last)->fetched)
        return;
    fact_of(v, last)->fetched = true;
    Node *ahead = scalar_op(v, OP_MUL, address_stride(v, buffer, 1), node_int(v->nest, ROWS_AHEAD));
    node_append(v->nest, (Node){.kind = NODE_CALL,
                                .text = "fetch_lane",
                                .count = 3,
                                .args = {address_plus_cells(v, buffer, at, ahead), offsets,
                                         node_int(v->nest, cell_bytes(buffer->cell))}});
}

static Node *gather(Vectoriser *v, const Instr *load, int part, bool near) {
    bool running = load_needs_mask(v, load), holes = address_has_holes(v, load, running);
    Node *mask = address_mask(v, load, running, part);
    Node *args[] = {address_of_row(v, load, 0, address_guard(v, load, true).uniform), NULL};
    args[1] =
        vector_bits(v, VECTOR_AND, address_offsets(v, load, holes ? NULL : args, part), holes ? mask : NULL);
    LaneType type = ir_buffer(load)->cell == CELL_BYTE ? LANE_U8 : LANE_U32;
    if (!near) v->gathered = ir_buffer(load);
    fetch_below(v, load, args[0], args[1]);
    bool table = ir_buffer(load)->table && type == LANE_U32 && variation_of(v, load->args[1]) != UNIFORM &&
                 range_fits(load->args[1]->range, 0, TABLE_CELLS - 1);
    int place = 0;
    Node *bytes = table && !mask && ir_within(load->args[1], v->kernel->root)
                      ? load_start(v, load->args[1], 1, &place)
                      : NULL;
    if (bytes)
        return load_memory(v, load->args[1],
                           vector_model(VECTOR_ENTRIES, type, part, (Node *[]){args[0], bytes}));
    VectorOp way = near ? VECTOR_GATHER_NEAR : table ? VECTOR_GATHER_TABLE : VECTOR_GATHER;
    return vector_bits(v, VECTOR_AND, load_memory(v, load, vector_model(way, type, 0, args)), mask);
}

// Of two words in a row, the first's guard fails at column -1, and the pair then starts at the second.
static Node *gather_pair(Vectoriser *v, const Instr *first, const Instr *second, bool wants_second,
                         int part) {
    Node *masks[] = {address_mask(v, first, false, part), address_mask(v, second, false, part)};
    Node *one = address_guard(v, first, true).uniform, *other = address_guard(v, second, true).uniform;
    Node *row = address_of_row(v, first, 0, one && other ? scalar_op(v, OP_OR, one, other) : NULL);
    bool holes = address_has_holes(v, first, false) || !one != !other;
    bool adjacent =
        !holes && address_index(v, first, 0)->op != OP_EDGE && address_index(v, second, 0)->op != OP_EDGE;
    Node *start = address_offsets(v, first, adjacent ? &row : NULL, part);
    Node *next = adjacent ? NULL : address_offsets(v, second, NULL, part);
    if (holes && masks[0])
        start = vector_op3(v, VECTOR_SELECT, LANE_U32, masks[0], start,
                           vector_bits(v, VECTOR_AND, next, masks[1]));
    Node *low = load_memory(v, first, vector_model(VECTOR_LOW_PAIRS, LANE_U32, 0, (Node *[]){row, start}));
    Node *high = load_memory(v, first, vector_model(VECTOR_HIGH_PAIRS, LANE_U32, 0, (Node *[]){row, start}));
    Node *word = vector_op(v, VECTOR_FIRSTS, LANE_U32, low, high);
    v->gathered = first->from;
    fetch_below(v, first, row, start);
    if (!wants_second) return vector_bits(v, VECTOR_AND, word, masks[0]);
    Node *after = vector_op(v, VECTOR_SECONDS, LANE_U32, low, high);
    if (!adjacent)
        after = vector_op3(v, VECTOR_SELECT, LANE_U32, vector_op(v, VECTOR_EQ, LANE_U32, start, next), word,
                           after);
    return vector_bits(v, VECTOR_AND, after, masks[1]);
}

int gather_bytes(Vectoriser *v, const Instr *load) {
    Steps steps;
    return is_look_up(v, load) ? 1 : find_steps(v, load, &steps) ? steps.bytes : 4;
}

static Node *gather_word(Vectoriser *v, const Instr *load, int part) {
    const Instr *partner = fact_of(v, load)->partner, *follower = fact_of(v, load)->follower;
    if (load->op != OP_LOAD || !(partner || follower)) return gather(v, load, part, stays_near(v, load));
    return gather_pair(v, partner ? partner : load, partner ? load : follower, partner, part);
}

Node *gather_lanes(Vectoriser *v, const Instr *load, int part) {
    const Instr *partner = fact_of(v, load)->partner;
    Steps steps;
    if (is_look_up(v, load)) return look_up(v, load, part);
    if (find_steps(v, load, &steps)) return repeated(v, load, &steps, part);
    if (ir_buffer(load)->cell != CELL_BYTE) return gather_word(v, load, part);
    Node *word = gather(v, partner ? partner : load, part, stays_near(v, load));
    if (partner) {
        Node *ahead = vector_op(v, VECTOR_SUB, LANE_U32, value_lanes(v, load->args[1], 4, part),
                                value_lanes(v, partner->args[1], 4, part));
        word = vector_op(v, VECTOR_SHR, LANE_U32, word, vector_shift(v, VECTOR_SHL_BY, LANE_U32, ahead, 3));
    }
    return vector_field(v, word, 4, 4, LANE_U8, 0);
}
