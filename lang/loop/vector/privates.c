// An array that each iteration has its own of. The lanes' copies are interleaved, so in
//
//     (array)seen[9]; for (k = 0; k < 9; k++) seen[k] = <k,0>p.G;
//
// `seen[k]` is one vector. Only an index that varies makes a gather or a scatter.
#include "lang/loop/vector/privates.h"

#include "lang/loop/vector/addresses.h"
#include "lang/loop/vector/lanes.h"
#include "lang/loop/vector/running.h"
#include "lang/loop/vector/values.h"

enum { MOST_STACK_VECTORS = 2048 };

static Node *number(const Vectoriser *v, int64_t value) {
    return node_int(v->nest, value);
}

static Node *lanes_in_part(const Vectoriser *v) {
    const char *bytes = v->nest->target == TARGET_STRIPS ? NAME_STRIP_BYTES : NAME_VECTOR_BYTES;
    return scalar_op(v, OP_DIV, node_name(v->nest, TYPE_INT, bytes), number(v, 4));
}

static Node *all_lanes(const Vectoriser *v) {
    return scalar_op(v, OP_MUL, lanes_in_part(v), number(v, part_count(v, 4)));
}

static const char *obstacle_to(const Vectoriser *v, const Use *use) {
    const Nest *nest = v->nest;
    for (int k = 0; k < use->sites.count; k++)
        if (use->sites.items[k]->op == OP_COPY) return "which is copied in each iteration";
    bool fits = use->stack_cells
                    ? use->stack_cells * part_count(v, 4) <= MOST_STACK_VECTORS
                    : nest->small_scratch && (nest->target == TARGET_VECTORS || nest->narrowest == 4);
    return fits && use->var->cell != CELL_DOUBLE ? NULL : "which is too large for each lane to have its own";
}

void private_declare(Vectoriser *v, const Use *use) {
    Nest *nest = v->nest;
    Node **start = &v->vars[use->index].start;
    const char *obstacle = obstacle_to(v, use);
    if (obstacle) vectoriser_refuse(v, arena_format(nest->arena, "'%s', %s", use->var->name, obstacle));
    v->has_privates = true;
    if (use->stack_cells) {
        int64_t vectors = (int64_t)use->stack_cells * part_count(v, 4);
        *start =
            node_append(nest, (Node){.kind = NODE_CALL, .type = TYPE_INT, .text = "tile", .imm.i = vectors});
        return;
    }
    nest->uses_scratch = true;
    *start = scalar_op(v, OP_ADD, node_name(nest, TYPE_INT, "(long long)c->scratch"),
                       scalar_op(v, OP_MUL, value_slot(v, use->slot, TYPE_INT), all_lanes(v)));
}

static Node *stride_of(const Vectoriser *v, const Var *buffer, int dimension) {
    const Use *use = use_of(v->kernel, buffer);
    if (!use->stack_cells) return dimension ? address_stride(v, buffer, dimension) : number(v, 1);
    return number(v, use_stack_stride(use, dimension));
}

static Node *address_of(const Vectoriser *v, const Var *buffer, Node *cell, int part) {
    Node *at =
        address_plus_cells(v, buffer, var_fact(v, buffer)->start, scalar_op(v, OP_MUL, cell, all_lanes(v)));
    return address_plus_cells(v, buffer, at, scalar_op(v, OP_MUL, lanes_in_part(v), number(v, part)));
}

// What the uniform indexes come to; the first cell where a uniform guard fails.
static Node *uniform_cell(Vectoriser *v, const Instr *access) {
    Node *cell = number(v, 0), *guard = address_guard(v, access, true).uniform;
    for (int d = 0; d < ir_index_count(access); d++)
        if (variation_of(v, access->args[1 + d]) == UNIFORM)
            cell = scalar_op(v, OP_ADD, cell,
                             scalar_op(v, OP_MUL, value_scalar(v, access->args[1 + d]),
                                       stride_of(v, ir_buffer(access), d)));
    return guard ? node_scalar(v->nest, OP_SELECT, guard, cell, number(v, 0)) : cell;
}

static bool is_one_vector(Vectoriser *v, const Instr *access) {
    return address_in_one_row(v, access) && variation_of(v, access->args[1]) == UNIFORM &&
           !address_has_holes(v, access, false);
}

// Of each lane's cell; 0 where it has none.
static Node *offsets(Vectoriser *v, const Instr *access, Node *mask, int part) {
    Node *cells = vector_splat(v, 4, scalar_op(v, OP_MUL, uniform_cell(v, access), all_lanes(v)));
    for (int d = 0; d < ir_index_count(access); d++) {
        if (variation_of(v, access->args[1 + d]) == UNIFORM) continue;
        Node *step =
            vector_splat(v, 4, scalar_op(v, OP_MUL, stride_of(v, ir_buffer(access), d), all_lanes(v)));
        cells =
            vector_op(v, VECTOR_ADD, LANE_U32, cells,
                      vector_op(v, VECTOR_MUL, LANE_U32, value_lanes(v, access->args[1 + d], 4, part), step));
    }
    return vector_op(v, VECTOR_ADD, LANE_U32, vector_bits(v, VECTOR_AND, cells, mask),
                     vector_op(v, VECTOR_IOTA, LANE_U32, NULL, NULL));
}

static Node *load_vector(const Vectoriser *v, const Var *buffer, Node *at) {
    return node_append(v->nest, vector_model(buffer->cell == CELL_BYTE ? VECTOR_LOAD_QUARTER : VECTOR_LOAD,
                                             LANE_U32, 0, &at));
}

static void store_vector(Vectoriser *v, const Var *buffer, Node *cell, Node *value, int part) {
    Node *args[] = {address_of(v, buffer, cell, part), value}, *mask = running_mask(v, 4, part);
    if (mask) args[1] = vector_op3(v, VECTOR_SELECT, LANE_U32, mask, value, load_vector(v, buffer, args[0]));
    node_append(v->nest, vector_model(buffer->cell == CELL_BYTE ? VECTOR_STORE_QUARTER : VECTOR_STORE,
                                      LANE_U32, 0, args));
}

Node *private_load(Vectoriser *v, const Instr *load, int part) {
    const Var *buffer = ir_buffer(load);
    bool whole = is_one_vector(v, load);
    Node *mask = address_mask(v, load, !whole, part);
    if (whole)
        return vector_bits(v, VECTOR_AND,
                           load_vector(v, buffer, address_of(v, buffer, uniform_cell(v, load), part)), mask);
    LaneType type = buffer->cell == CELL_BYTE ? LANE_U8 : LANE_U32;
    Node *args[] = {address_of(v, buffer, number(v, 0), part), offsets(v, load, mask, part)};
    Node *word =
        vector_bits(v, VECTOR_AND, node_append(v->nest, vector_model(VECTOR_GATHER, type, 0, args)), mask);
    v->gathered = buffer;
    return type == LANE_U8 ? vector_field(v, word, 4, 4, LANE_U8, 0) : word;
}

void private_store(Vectoriser *v, const Instr *store, Node *value, int part) {
    const Var *buffer = store->var;
    if (is_one_vector(v, store)) {
        Node *guard = address_guard(v, store, true).uniform, *cell = uniform_cell(v, store);
        if (guard) node_open(v->nest, NODE_IF, guard, 1);
        store_vector(v, buffer, cell, value, part);
        if (guard) node_close(v->nest);
        return;
    }
    Node *mask = address_mask(v, store, true, part);
    Node *args[] = {address_of(v, buffer, number(v, 0), part), offsets(v, store, NULL, part), value,
                    mask ? mask : vector_int(v, 4, -1)};
    node_append(v->nest,
                vector_model(VECTOR_SCATTER, buffer->cell == CELL_BYTE ? LANE_U8 : LANE_U32, 0, args));
    v->scattered = buffer;
}

void private_clear(Vectoriser *v, const Instr *definition) {
    enum { GUESSED_CELLS = 32 };
    const Use *use = use_of(v->kernel, definition->var);
    if (definition->flags & FLAG_BARE) return;
    Node *cells =
        use->stack_cells ? number(v, use->stack_cells) : value_slot(v, use->slot + SLOT_CELLS, TYPE_INT);
    Node *cell =
        node_open_counted(v->nest, (CountedLoop){.from = number(v, 0), .to = cells, .step = number(v, 1)})
            .counter;
    v->nest->body->weight =
        v->nest->body->outer->weight * (use->stack_cells ? use->stack_cells : GUESSED_CELLS);
    for (int k = 0; k < part_count(v, 4); k++) store_vector(v, use->var, cell, vector_int(v, 4, 0), k);
    node_close(v->nest);
}
