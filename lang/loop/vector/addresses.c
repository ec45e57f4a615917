// The address and the guard of an access, split into what is uniform and what varies. In `a[c.x / 2, c.y, 3]`
// the row is one scalar address, guarded by a scalar test of c.y, and only c.x / 2 and its test take lanes.
#include "lang/loop/vector/addresses.h"

#include "lang/ir/range.h"
#include "lang/loop/vector/lanes.h"
#include "lang/loop/vector/running.h"
#include "lang/loop/vector/values.h"

// Of a test made before the kernel, the range is only that of its size class.
static bool is_truth(const Instr *test) {
    return range_is_truth(test) || test->op == OP_INSIDE ||
           (test->op == OP_AND && is_truth(test->args[0]) && is_truth(test->args[1]));
}

static void require(const Vectoriser *v, Guard *guard, Node *test) {
    guard->uniform = guard->uniform ? node_scalar(v->nest, OP_AND, guard->uniform, test, NULL) : test;
}

static Node *holds_in_any_lane(Vectoriser *v, const Instr *test) {
    Parts holds = {0};
    for (int k = 0; k < part_count(v, 4); k++) holds.part[k] = value_mask(v, test, 4, k);
    return node_scalar(v->nest, OP_NE, vector_any(v, &holds, 4), node_int(v->nest, 0), NULL);
}

static void split_guard(Vectoriser *v, const Instr *access, const Instr *test, bool made, Guard *guard) {
    if (test->range.lo > 0 || (test->op != OP_CONST && fact_of(v, test)->certain)) return;
    // The index of one that never holds may be anywhere, be it in the lanes or in the row's address.
    if (test->range.hi < 1) {
        guard->irregular = true;
        if (made) require(v, guard, node_int(v->nest, 0));
    } else if (test->op == OP_AND && is_truth(test->args[0]) && is_truth(test->args[1]) &&
               ir_within(test, v->kernel->root)) {
        split_guard(v, access, test->args[0], made, guard);
        split_guard(v, access, test->args[1], made, guard);
    } else if (variation_of(v, test) == UNIFORM) {
        if (made) require(v, guard, value_scalar(v, test));
    } else if (test->op == OP_INSIDE && test->args[0] == access->args[1] && !guard->size &&
               variation_of(v, test->args[1]) == UNIFORM) {
        guard->size = test->args[1];
    } else {
        guard->irregular = true;
        // A test that cannot be taken apart may hide that of a uniform index.
        if (made && (test->op != OP_INSIDE || variation_of(v, test->args[0]) == UNIFORM))
            require(v, guard, holds_in_any_lane(v, test));
    }
}

Guard address_guard(Vectoriser *v, const Instr *access, bool made) {
    Guard guard = {0};
    split_guard(v, access, access->args[0], made, &guard);
    return guard;
}

bool address_in_one_row(const Vectoriser *v, const Instr *access) {
    for (int k = 2; k <= ir_index_count(access); k++)
        if (variation_of(v, access->args[k]) != UNIFORM) return false;
    return true;
}

bool address_same_rows(const Instr *a, const Instr *b) {
    bool same = ir_buffer(a) == ir_buffer(b) && ir_index_count(a) == ir_index_count(b);
    for (int k = 2; same && k <= ir_index_count(a); k++) same = ir_same_int(a->args[k], b->args[k]);
    return same;
}

bool address_has_holes(Vectoriser *v, const Instr *access, bool running) {
    Guard guard = address_guard(v, access, false);
    return guard.size || guard.irregular || (running && v->mask);
}

const Instr *address_index(const Vectoriser *v, const Instr *access, int dimension) {
    const Instr *index = access->args[1 + dimension];
    return index->op == OP_EDGE && fact_of(v, index)->certain ? index->args[0] : index;
}

// With room for a whole vector after the last cell, as buffers have.
static Node *constant_table(const Vectoriser *v, const Var *table) {
    enum { SPARE_WORDS = 16 };
    Node model = node_table(v->nest, table, SPARE_WORDS);
    model.type = TYPE_INT;
    return node_share(v->nest, model, false);
}

static Node *start_of(const Vectoriser *v, const Var *buffer) {
    Node **start = &var_fact(v, buffer)->start;
    if (*start) return *start;
    if (var_is_constant(buffer)) return *start = constant_table(v, buffer);
    const char *text = arena_format(v->nest->arena, "(long long)S(%d).p", use_of(v->kernel, buffer)->slot);
    return *start = node_name(v->nest, TYPE_INT, text);
}

Node *address_stride(const Vectoriser *v, const Var *buffer, int dimension) {
    const Use *use = use_of(v->kernel, buffer);
    if (use->like && v->nest->like_strides && !use->ring && !use->like->ring) use = use->like;
    return value_slot(v, use->slot + SLOT_STRIDES + dimension - 1, TYPE_INT);
}

Node *address_ring(const Vectoriser *v, const Var *buffer, int dimension) {
    const Use *use = use_of(v->kernel, buffer);
    return dimension == 1 && use->ring ? value_slot(v, use->slot + SLOT_RING, TYPE_INT) : NULL;
}

Node *address_plus_cells(const Vectoriser *v, const Var *buffer, Node *address, Node *cells) {
    Node *bytes = node_scalar(v->nest, OP_MUL, cells, node_int(v->nest, cell_bytes(buffer->cell)), NULL);
    return node_scalar(v->nest, OP_ADD, address, bytes, NULL);
}

Node *address_of_row(Vectoriser *v, const Instr *access, int first, Node *guard) {
    const Var *buffer = ir_buffer(access);
    Nest *nest = v->nest;
    Node *cells = node_int(nest, 0);
    for (int d = ir_index_count(access) - 1; d >= first; d--) {
        if (variation_of(v, access->args[1 + d]) != UNIFORM) continue;
        Node *index = value_scalar(v, access->args[1 + d]), *ring = address_ring(v, buffer, d);
        if (ring) index = node_scalar(nest, OP_AND, index, ring, NULL);
        if (d) index = node_scalar(nest, OP_MUL, address_stride(v, buffer, d), index, NULL);
        cells = node_scalar(nest, OP_ADD, cells, index, NULL);
    }
    if (guard) cells = node_scalar(nest, OP_SELECT, guard, cells, node_int(nest, 0));
    return address_plus_cells(v, buffer, start_of(v, buffer), cells);
}

// What changes least often is added first, so that it leaves the most loops.
Node *address_of_cell(Vectoriser *v, const Instr *access, Node *row, const LaneForm *column) {
    const Var *buffer = ir_buffer(access);
    LaneForm invariant = *column;
    invariant.step = 0;
    Node *at = address_plus_cells(v, buffer, row, value_origin(v, &invariant));
    at = address_plus_cells(v, buffer, at, value_origin(v, &(LaneForm){.step = column->step}));
    return address_plus_cells(v, buffer, at, node_int(v->nest, column->offset));
}

// What is left when the constant is taken off is still inside the buffer.
static bool adds_constant(const Vectoriser *v, const Instr *index) {
    return index->op == OP_ADD && ir_within(index, v->kernel->root) && index->args[0]->range.lo >= 0 &&
           index->args[1]->op == OP_CONST && index->args[1]->imm.i >= 0 && index->range.lo >= 0;
}

Node *address_offsets(Vectoriser *v, const Instr *access, Node **row, int part) {
    const Var *buffer = ir_buffer(access);
    Node *sum = NULL;
    for (int d = ir_index_count(access) - 1; d >= 0; d--) {
        if (variation_of(v, access->args[1 + d]) == UNIFORM) continue;
        const Instr *value = address_index(v, access, d);
        Node *ring = address_ring(v, buffer, d);
        if (row && !ring && !buffer->table && adds_constant(v, value)) {
            Node *cells = value_scalar(v, value->args[1]);
            if (d) cells = node_scalar(v->nest, OP_MUL, address_stride(v, buffer, d), cells, NULL);
            *row = address_plus_cells(v, buffer, *row, cells), value = value->args[0];
        }
        Node *index = value_lanes(v, value, 4, part);
        if (ring) index = vector_bits(v, VECTOR_AND, index, vector_splat(v, 4, ring));
        if (d)
            index =
                vector_op(v, VECTOR_MUL, LANE_U32, index, vector_splat(v, 4, address_stride(v, buffer, d)));
        sum = sum ? vector_op(v, VECTOR_ADD, LANE_U32, sum, index) : index;
    }
    return sum ? sum : vector_int(v, 4, 0);
}

Node *address_mask(Vectoriser *v, const Instr *access, bool running, int part) {
    Guard guard = address_guard(v, access, true);
    Node *allowed =
        guard.uniform || guard.size || guard.irregular ? value_mask(v, access->args[0], 4, part) : NULL;
    return vector_bits(v, VECTOR_AND, allowed, running ? running_mask(v, 4, part) : NULL);
}
