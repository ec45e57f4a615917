// Stores. Those that together fill a stretch of a row, such as `out[2 * x] = a; out[2 * x + 1] = b`, are
// interleaved and stored as whole vectors when every lane takes part. Any other store is a scatter.
#include "lang/loop/vector/stores.h"

#include "lang/base/integer.h"
#include "lang/ir/range.h"
#include "lang/loop/vector/addresses.h"
#include "lang/loop/vector/lanes.h"
#include "lang/loop/vector/loads.h"
#include "lang/loop/vector/privates.h"
#include "lang/loop/vector/running.h"
#include "lang/loop/vector/transpose.h"
#include "lang/loop/vector/values.h"
#include "lang/loop/vector/variation.h"

enum { MOST_STREAMS = 16, MOST_INTERLEAVED = 4, MOST_INLINE_SUMS = 4 };

// One store for each column of a step, in order.
typedef struct {
    const Instr *stores[MOST_STREAMS];
    int count;
    LaneForm column;
} StoreGroup;

static int lane_size(const Vectoriser *v, const Instr *store) {
    return (int)greater(cell_bytes(store->var->cell), v->nest->narrowest);
}

static Node *new_cells(Vectoriser *v, const Instr *store, int bytes, int part) {
    const Instr *value = ir_stored_value(store);
    Node *lanes = value_lanes(v, value, bytes, part);
    if (store->op == OP_UPDATE) {
        bool bitwise = store->fold == OP_AND || store->fold == OP_OR || store->fold == OP_ADD;
        LaneType type = store->var->cell != CELL_INT ? LANE_F32 : bitwise ? LANE_U32 : LANE_I32;
        return vector_op(v, vector_op_for(store->fold), type, load_lanes(v, store, bytes, part), lanes);
    }
    bool spills = store->var->cell == CELL_BYTE && bytes > 1 && !range_fits(value->range, 0, UINT8_MAX);
    return spills ? vector_field(v, lanes, bytes, bytes, LANE_U8, 0) : lanes;
}

static bool folds_into_cells(const Vectoriser *v, const Instr *store) {
    return use_of(v->kernel, store->var)->role == ROLE_SCATTER || store->var->cell == CELL_DOUBLE;
}

static void add_each(Vectoriser *v, const Instr *store, LaneType type) {
    Node *guard = address_guard(v, store, true).uniform;
    if (guard) node_open(v->nest, NODE_IF, guard, 1);
    for (int part = 0; part < part_count(v, 4); part++) {
        Node *args[] = {address_of_row(v, store, 0, NULL), NULL,
                        value_lanes(v, ir_stored_value(store), 4, part)};
        args[1] = address_offsets(v, store, args, part);
        node_append(v->nest, vector_model(VECTOR_ADD_EACH, type, 0, args));
    }
    if (guard) node_close(v->nest);
}

static void scatter(Vectoriser *v, const Instr *store) {
    static const VectorOp folds[] = {[OP_ADD] = VECTOR_SCATTER_ADD,
                                     [OP_AND] = VECTOR_SCATTER_AND,
                                     [OP_OR] = VECTOR_SCATTER_OR,
                                     [OP_MIN] = VECTOR_SCATTER_MIN,
                                     [OP_MAX] = VECTOR_SCATTER_MAX};
    CellType cell = store->var->cell;
    bool folds_in = store->op == OP_UPDATE && folds_into_cells(v, store);
    LaneType type = cell == CELL_BYTE ? LANE_U8 : cell == CELL_DOUBLE ? LANE_F32 : LANE_U32;
    if (folds_in && store->fold != OP_ADD) type = LANE_I32;
    if (folds_in && store->fold == OP_ADD && !address_has_holes(v, store, true) &&
        use_of(v->kernel, store->var)->sites.count <= MOST_INLINE_SUMS) {
        add_each(v, store, type);
        return;
    }
    for (int part = 0; part < part_count(v, 4); part++) {
        Node *mask = address_mask(v, store, true, part);
        Node *args[] = {address_of_row(v, store, 0, NULL), address_offsets(v, store, NULL, part),
                        folds_in ? value_lanes(v, ir_stored_value(store), 4, part)
                                 : new_cells(v, store, 4, part),
                        mask ? mask : vector_int(v, 4, -1)};
        node_append(v->nest, vector_model(folds_in ? folds[store->fold] : VECTOR_SCATTER, type, 0, args));
    }
}

static bool is_along_row(Vectoriser *v, const Instr *store) {
    return !folds_into_cells(v, store) && address_in_one_row(v, store) &&
           variation_of(v, store->args[1]) == LINEAR;
}

static bool continues(Vectoriser *v, const StoreGroup *group, const Instr *store) {
    const Instr *first = group->stores[0];
    if (store->op != OP_STORE || !address_same_rows(store, first) || !is_along_row(v, store)) return false;
    LaneForm column = form_of(v, store->args[1]);
    return forms_parallel(&column, &group->column) && column.offset == group->column.offset + group->count;
}

static bool in_other_rows(const Vectoriser *v, const Instr *a, const Instr *b) {
    for (int k = 2; a->op == OP_STORE && a->count == b->count && k <= ir_index_count(a); k++) {
        if (variation_of(v, a->args[k]) != UNIFORM || variation_of(v, b->args[k]) != UNIFORM) continue;
        LaneForm one = form_of(v, a->args[k]), other = form_of(v, b->args[k]);
        if (forms_parallel(&one, &other) && one.offset != other.offset) return true;
    }
    return false;
}

// The stores are all made at the last one's place, so nothing between may see the buffer or change the lanes
// that run.
static bool find_group(Vectoriser *v, const Instr *first, StoreGroup *group) {
    if (!is_along_row(v, first)) return false;
    *group = (StoreGroup){.stores = {first}, .count = 1, .column = form_of(v, first->args[1])};
    int64_t step = group->column.step;
    if (step == -1)
        return first->op == OP_STORE && v->nest->narrowest == 4 && v->nest->target == TARGET_VECTORS;
    if (step < 1 || step & (step - 1) ||
        step * cell_bytes(first->var->cell) > (int64_t)MOST_INTERLEAVED * v->nest->narrowest ||
        (step > 1 && first->op != OP_STORE))
        return false;
    for (const Instr *at = first->next; group->count < step; at = at->next) {
        if (!at || at->body || at->op == OP_EXIT || at->from == first->var) return false;
        if (at->var != first->var || in_other_rows(v, at, first)) continue;
        if (!continues(v, group, at)) return false;
        group->stores[group->count++] = at;
    }
    return true;
}

static void store_vectors(Vectoriser *v, const StoreGroup *group) {
    static const VectorOp narrower[] = {[2] = VECTOR_STORE_HALF, [4] = VECTOR_STORE_QUARTER};
    static const VectorOp denser[] = {[1] = VECTOR_STORE, [2] = VECTOR_STORE_2, [4] = VECTOR_STORE_4};
    const Instr *first = group->stores[0];
    int size = cell_bytes(first->var->cell), bytes = lane_size(v, first), turns = bytes / v->nest->narrowest;
    int streams = group->count * turns, fields = (int)lesser(bytes / size, streams);
    VectorOp op = fields * size < bytes ? narrower[bytes / size / fields] : denser[streams / fields];
    LaneType type = lane_type(bytes, false);
    for (int position = 0; position < v->nest->unroll; position++) {
        Node *args[1 + MOST_INTERLEAVED] = {
            address_of_cell(v, first, address_of_row(v, first, 1, NULL), &group->column)};
        for (int k = 0; k < streams; k++) {
            Node *cells =
                new_cells(v, group->stores[k % group->count], bytes, position * turns + k / group->count);
            Node **word = &args[1 + k / fields];
            *word =
                vector_bits(v, VECTOR_OR, *word,
                            vector_shift(v, VECTOR_SHL_BY, type, cells, INT64_C(8) * size * (k % fields)));
        }
        node_append(v->nest, vector_model(op, op == VECTOR_STORE ? LANE_U32 : type, position, args));
    }
}

// As for `out[w - 1 - x]`: the lanes are reversed, and stored from the last one's cell.
static void store_reversed(Vectoriser *v, const StoreGroup *group) {
    const Instr *store = group->stores[0];
    Nest *nest = v->nest;
    Node *lanes =
        node_scalar(nest, OP_DIV, node_name(nest, TYPE_INT, NAME_VECTOR_BYTES), node_int(nest, 4), NULL);
    Node *backwards =
        vector_bits(v, VECTOR_XOR, node_share(nest, vector_model(VECTOR_IOTA, LANE_U32, 0, NULL), false),
                    vector_int(v, 4, -1));
    Node *at = address_of_cell(v, store, address_of_row(v, store, 1, NULL), &group->column);
    at = address_plus_cells(v, store->var, at, node_int(nest, 1));
    for (int part = 0; part < nest->unroll; part++) {
        at = address_plus_cells(v, store->var, at, node_scalar(nest, OP_SUB, node_int(nest, 0), lanes, NULL));
        Node *cells = vector_op(v, VECTOR_PICK, LANE_U32, backwards, new_cells(v, store, 4, part));
        node_append(nest, vector_model(store->var->cell == CELL_BYTE ? VECTOR_STORE_QUARTER : VECTOR_STORE,
                                       LANE_U32, 0, (Node *[]){at, cells}));
    }
}

static Node *both(const Vectoriser *v, Node *a, Node *b) {
    return !a ? b : !b || a == b ? a : node_scalar(v->nest, OP_AND, a, b, NULL);
}

static void store_group(Vectoriser *v, const StoreGroup *group) {
    int bytes = v->mask ? v->mask_bytes : 4;
    Parts absent = {0};
    Node *whole = NULL;
    for (int n = 0; n < group->count; n++) {
        const Instr *store = group->stores[n];
        Guard guard = address_guard(v, store, true);
        whole = both(v, whole, guard.uniform);
        for (int k = 0; k < part_count(v, bytes); k++) {
            Node *present =
                vector_bits(v, VECTOR_AND, running_mask(v, bytes, k),
                            guard.size || guard.irregular ? value_mask(v, store->args[0], bytes, k) : NULL);
            if (present)
                absent.part[k] = vector_bits(v, VECTOR_OR, absent.part[k],
                                             vector_bits(v, VECTOR_XOR, present, vector_int(v, 4, -1)));
        }
    }
    if (absent.part[0])
        whole = both(v, whole,
                     node_scalar(v->nest, OP_EQ, vector_any(v, &absent, bytes), node_int(v->nest, 0), NULL));
    // A guard fails at the edges; a branch, anywhere.
    double partly = v->mask ? 0.5 : 0;
    if (whole) node_open(v->nest, NODE_IF, whole, 1 - partly);
    (group->column.step < 0 ? store_reversed : store_vectors)(v, group);
    if (absent.part[0] || (whole && group->count > 1)) {
        node_otherwise(v->nest, partly);
        for (int n = 0; n < group->count; n++) scatter(v, group->stores[n]);
    }
    if (whole) node_close(v->nest);
}

void store_visit(Vectoriser *v, const Instr *store) {
    Fact *fact = fact_of(v, store);
    StoreGroup group;
    if (is_private_access(v, store)) {
        for (int k = 0; k < part_count(v, 4); k++) private_store(v, store, new_cells(v, store, 4, k), k);
        return;
    }
    v->commits += !use_only_stores(use_of(v->kernel, store->var));
    if (fact->tile) {
        Node *guard = address_guard(v, store, true).uniform;
        if (guard) node_open(v->nest, NODE_IF, guard, 1);
        for (int k = 0; k < part_count(v, 4); k++) transpose_store(v, store, new_cells(v, store, 4, k), k);
        if (guard) node_close(v->nest);
    } else if (find_group(v, fact->first_of_group ? fact->first_of_group : store, &group)) {
        for (int n = 1; n < group.count; n++) fact_of(v, group.stores[n])->first_of_group = group.stores[0];
        if (store == group.stores[group.count - 1]) store_group(v, &group);
    } else {
        v->scattered = store->var;
        scatter(v, store);
    }
}
