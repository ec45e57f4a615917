// A scan along rows, such as
//
//     y@range(h) { for (x = 0; x < w; x++) { s = mix(s, a[x, y], k); b[x, y] = s; } }
//
// has a row in each lane, so each access would be a gather. Instead the loop runs some columns at a time.
// Before each run, those columns of `a` are transposed into a tile, where a column is a vector; after it, the
// tile of `b` is transposed back.
#include "lang/loop/vector/transpose.h"

#include "lang/base/integer.h"
#include "lang/loop/intervals.h"
#include "lang/loop/vector/addresses.h"
#include "lang/loop/vector/lanes.h"
#include "lang/loop/vector/values.h"
#include "lang/loop/vector/variation.h"

enum { RUN = 64, WIDEST_REACH = 32 };

// All the accesses of one loop to some rows of a buffer.
struct Transposed {
    const Instr *access; // the first
    LaneForm column;     // without the loop's counter, and with the least offset
    int64_t last, direction;
    const Instr *size;
    bool read, written;
    Node *cells, *origin, *from, *to; // the tile, its first column, and the columns of this run
    Transposed *next;
};

static bool is_steady(const LaneForm *form, const Instr *block) {
    for (int k = 0; k < form->count; k++)
        if (ir_within(form->atom[k], block)) return false;
    return true;
}

static bool only_tests_column(const Vectoriser *v, const Instr *test, const Instr *column,
                              const Instr **size) {
    if (test->range.lo > 0 || (test->op != OP_CONST && fact_of(v, test)->certain)) return true;
    if (!ir_within(test, v->kernel->root)) return false;
    if (test->op == OP_AND)
        return only_tests_column(v, test->args[0], column, size) &&
               only_tests_column(v, test->args[1], column, size);
    if (test->op != OP_INSIDE || test->args[0] != column) return false;
    *size = test->args[1];
    return true;
}

static bool describe(const Vectoriser *v, const Instr *access, const Instr *block, Transposed *tile) {
    const Instr *column = access->args[1];
    *tile = (Transposed){.access = access, .read = access->op != OP_STORE, .written = access->op != OP_LOAD};
    const Use *use = use_of(v->kernel, ir_buffer(access));
    if (ir_index_count(access) < 2 || use->ring || use->role == ROLE_SCATTER || use->role == ROLE_PRIVATE ||
        use->var->cell == CELL_DOUBLE || variation_of(v, column) != UNIFORM ||
        variation_of(v, access->args[2]) != LINEAR ||
        !only_tests_column(v, access->args[0], column, &tile->size))
        return false;
    LaneForm row = form_of(v, access->args[2]);
    for (int k = 3; k <= ir_index_count(access); k++)
        if (ir_within(access->args[k], block) || variation_of(v, access->args[k]) != UNIFORM) return false;
    if (column->op == OP_EDGE && ir_within(column, block) && intervals_edge_clamps(column))
        tile->size = column->args[1], column = column->args[0];
    LaneForm form = form_of(v, column);
    tile->last = tile->column.offset = form.offset;
    for (int k = 0; k < form.count; k++) {
        if (form.atom[k] == block->loop->iv[0])
            tile->direction = form.scale[k];
        else
            tile->column.atom[tile->column.count] = form.atom[k],
            tile->column.scale[tile->column.count++] = form.scale[k];
    }
    return (tile->direction == 1 || tile->direction == -1) && row.step != 0 && is_steady(&row, block) &&
           is_steady(&tile->column, block) && (!tile->size || !ir_within(tile->size, block)) &&
           (access->parent == block->body || (!tile->written && access->flags & FLAG_SAFE));
}

static bool merge(Transposed *tile, const Transposed *more) {
    int64_t first = lesser(tile->column.offset, more->last), last = greater(tile->last, more->last);
    if (!address_same_rows(tile->access, more->access) || !forms_parallel(&tile->column, &more->column) ||
        tile->direction != more->direction || last - first > WIDEST_REACH ||
        (tile->size && more->size && !ir_same_int(tile->size, more->size)))
        return false;
    // A tile that is not stored whole starts as what the rows held.
    tile->read |= more->read || first != last;
    tile->written |= more->written;
    tile->column.offset = first, tile->last = last;
    if (more->size) tile->size = more->size;
    return true;
}

// A tile that goes back must be the only way to its buffer during the loop, and hold only the lanes' own
// rows.
static bool is_private(const Vectoriser *v, const Transposed *tile, const Instr *block) {
    const Use *use = use_of(v->kernel, ir_buffer(tile->access));
    for (int k = 0; use->written && k < use->sites.count; k++) {
        const Instr *site = use->sites.items[k];
        if (!address_same_rows(site, tile->access) ||
            (ir_within(site, block) && fact_of(v, site)->tile != tile))
            return false;
    }
    return true;
}

int transpose_plan(Vectoriser *v, const Instr *block) {
    Transposed **tiles = &fact_of(v, block)->tile;
    if (v->nest->target != TARGET_VECTORS || v->nest->narrowest != 4 || v->mask || ir_escapes(block))
        return 0;
    EACH_NESTED (instr, block->body)
        if (instr->loop || instr->op == OP_DEFER) return 0;
    EACH_NESTED (access, block->body) {
        Transposed own, *tile = *tiles;
        if (!ir_is_access(access) || !describe(v, access, block, &own)) continue;
        while (tile && !merge(tile, &own)) tile = tile->next;
        if (!tile) own.next = *tiles, *(tile = *tiles = ARENA_NEW(v->nest->arena, Transposed)) = own;
        fact_of(v, access)->tile = tile;
    }
    for (Transposed **link = tiles; *link;) {
        if (is_private(v, *link, block)) {
            link = &(*link)->next;
            continue;
        }
        EACH_NESTED (access, block->body)
            if (fact_of(v, access)->tile == *link) fact_of(v, access)->tile = NULL;
        *link = (*link)->next;
    }
    v->transposes |= *tiles != NULL;
    return *tiles ? RUN : 0;
}

// Of the columns from `from` up to `to`.
static void move(Vectoriser *v, const Transposed *tile, const char *way, Node *from, Node *to) {
    Nest *nest = v->nest;
    const Var *buffer = ir_buffer(tile->access);
    LaneForm row = form_of(v, tile->access->args[2]);
    Node *stride = address_stride(v, buffer, 1), *size = node_int(nest, cell_bytes(buffer->cell));
    Node *top = scalar_op(v, OP_ADD, value_origin(v, &row), node_int(nest, row.offset));
    Node *corner = scalar_op(v, OP_MUL, scalar_op(v, OP_ADD, scalar_op(v, OP_MUL, top, stride), from), size);
    node_append(
        nest,
        (Node){.kind = NODE_CALL,
               .text = way,
               .count = 7,
               .args = {tile->cells, scalar_op(v, OP_ADD, address_of_row(v, tile->access, 2, NULL), corner),
                        scalar_op(v, OP_MUL, stride, node_int(nest, row.step * cell_bytes(buffer->cell))),
                        scalar_op(v, OP_SUB, to, from), node_int(nest, nest->unroll), size,
                        node_int(nest, tile->direction * RUN)}});
}

void transpose_enter(Vectoriser *v, const Instr *block, Node *first, Node *end) {
    Nest *nest = v->nest;
    Node *zero = node_int(nest, 0), *one = node_int(nest, 1);
    for (Transposed *tile = fact_of(v, block)->tile; tile; tile = tile->next) {
        Node *base = value_origin(v, &tile->column);
        Node *size = tile->size ? value_scalar(v, tile->size) : address_stride(v, ir_buffer(tile->access), 1);
        Node *low = tile->direction > 0 ? scalar_op(v, OP_ADD, base, first)
                                        : scalar_op(v, OP_ADD, scalar_op(v, OP_SUB, base, end), one);
        Node *high = scalar_op(v, OP_ADD, low, scalar_op(v, OP_SUB, end, first));
        tile->from =
            scalar_op(v, OP_MAX, scalar_op(v, OP_ADD, low, node_int(nest, tile->column.offset)), zero);
        tile->to = scalar_op(v, OP_MIN, scalar_op(v, OP_ADD, high, node_int(nest, tile->last)), size);
        // Beyond the row's ends, a clamped column is still the nearest one.
        tile->origin =
            scalar_op(v, OP_MAX, scalar_op(v, OP_MIN, tile->from, scalar_op(v, OP_SUB, size, one)), zero);
        int64_t room = (RUN + tile->last - tile->column.offset) * nest->unroll;
        tile->cells =
            node_append(nest, (Node){.kind = NODE_CALL, .type = TYPE_INT, .text = "tile", .imm.i = room});
        if (tile->read)
            move(v, tile, "transpose_in", tile->origin,
                 scalar_op(v, OP_MAX, tile->to, scalar_op(v, OP_ADD, tile->origin, one)));
    }
}

void transpose_leave(Vectoriser *v, const Instr *block) {
    for (const Transposed *tile = fact_of(v, block)->tile; tile; tile = tile->next)
        if (tile->written) move(v, tile, "transpose_out", tile->from, tile->to);
}

static Node *column_address(Vectoriser *v, const Instr *access, Node *guard) {
    const Transposed *tile = fact_of(v, access)->tile;
    Node *column = scalar_op(v, OP_SUB, value_scalar(v, access->args[1]), tile->origin);
    if (guard) column = node_scalar(v->nest, OP_SELECT, guard, column, node_int(v->nest, 0));
    Node *bytes = scalar_op(v, OP_MUL, node_name(v->nest, TYPE_INT, NAME_VECTOR_BYTES),
                            node_int(v->nest, v->nest->unroll));
    return scalar_op(v, OP_ADD, tile->cells, scalar_op(v, OP_MUL, column, bytes));
}

Node *transpose_load(Vectoriser *v, const Instr *load, int part) {
    Node *guard = address_guard(v, load, true).uniform, *at = column_address(v, load, guard);
    Node *cells = node_append(v->nest, vector_model(VECTOR_LOAD, LANE_U32, part, &at));
    return guard ? vector_bits(v, VECTOR_AND, cells,
                               vector_splat(v, 4, scalar_op(v, OP_SUB, node_int(v->nest, 0), guard)))
                 : cells;
}

void transpose_store(Vectoriser *v, const Instr *store, Node *value, int part) {
    node_append(v->nest, vector_model(VECTOR_STORE, LANE_U32, part,
                                      (Node *[]){column_address(v, store, NULL), value}));
}
