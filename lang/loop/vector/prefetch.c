// A processor fetches ahead along a row, but not from one row to the next. So in
//
//     x@range(w) { for (y = 0; y < h; y++) { s += a[x, y]; b[x, y] = s; } }
//
// each trip of the inner loop asks for the cells of both buffers some rows further on. Where the rows are the
// kernel's own, it asks for the next one.
#include "lang/loop/vector/prefetch.h"

#include "lang/loop/vector/addresses.h"
#include "lang/loop/vector/privates.h"
#include "lang/loop/vector/variation.h"

// The rows of a short loop are still in the cache from the last time.
enum { SHORT_LOOP = 255, TRIPS_AHEAD = 8, MOST_VECTORS = 16, FURTHEST_ALIKE = 512, CACHED_CELLS = 1 << 17 };

typedef struct {
    LaneForm column, row;
    int64_t rows; // ahead
} PrefetchStream;

// Nothing is known of the operands of a value from outside.
static const Instr *unruled(const Vectoriser *v, const Instr *index) {
    return index->op == OP_EDGE && ir_within(index, v->kernel->root) ? index->args[0] : index;
}

// A kernel that reads bytes does too little with each to hide the request, and a small one's buffers are in
// the cache.
static bool worth_a_row(const Vectoriser *v, const Instr *access) {
    double cells = 1;
    for (int d = 0; d < 4; d++) cells *= (double)v->kernel->root->args[d]->range.hi;
    return cells > CACHED_CELLS && (access->op != OP_LOAD || cell_bytes(ir_buffer(access)->cell) > 1);
}

static bool find_stream(Vectoriser *v, const Instr *access, PrefetchStream *stream) {
    if (!ir_is_access(access) || ir_index_count(access) < 2 || is_private_access(v, access) ||
        variation_of(v, access->args[1]) != LINEAR || !address_in_one_row(v, access))
        return false;
    *stream = (PrefetchStream){form_of(v, access->args[1]), form_of(v, unruled(v, access->args[2])), 0};
    for (int k = 0; k < stream->row.count; k++) {
        const Instr *counter = stream->row.atom[k];
        if (counter->op != OP_IV || !ir_within(access, counter->target)) continue;
        if (counter->target == v->kernel->root) {
            if (!stream->rows && counter->imm.i == 1 && worth_a_row(v, access))
                stream->rows = stream->row.scale[k];
        } else if (ir_within(counter->target, v->kernel->root)) {
            stream->rows = counter->range.hi > SHORT_LOOP ? stream->row.scale[k] * TRIPS_AHEAD : 0;
            break;
        }
    }
    return stream->rows && stream->column.step > 0;
}

// Whether another access asks for the row, or has been there.
static bool is_covered(Vectoriser *v, const Instr *access, const PrefetchStream *own) {
    const Use *use = use_of(v->kernel, ir_buffer(access));
    bool earlier = true;
    for (int k = 0; k < use->sites.count && k < FURTHEST_ALIKE; k++) {
        const Instr *site = use->sites.items[k];
        PrefetchStream other;
        earlier &= site != access;
        if (site->parent != access->parent || !find_stream(v, site, &other) ||
            !forms_parallel(&own->row, &other.row))
            continue;
        bool level = true;
        for (int d = 3; d <= ir_index_count(access); d++)
            level &= ir_same_int(site->args[d], access->args[d]);
        int64_t gap = other.row.offset - own->row.offset;
        if (level && (gap ? gap % own->rows == 0 && gap / own->rows > 0 : earlier)) return true;
    }
    return false;
}

void prefetch_visit(Vectoriser *v, const Instr *access) {
    Nest *nest = v->nest;
    PrefetchStream stream;
    if (nest->target != TARGET_VECTORS || !find_stream(v, access, &stream) || is_covered(v, access, &stream))
        return;
    const Var *buffer = ir_buffer(access);
    int64_t size = cell_bytes(buffer->cell),
            vectors = (nest->unroll * stream.column.step * size - 1) / nest->narrowest + 1;
    if (vectors > MOST_VECTORS) return;
    Node *ahead = node_scalar(nest, OP_MUL, address_stride(v, buffer, 1),
                              node_int(nest, stream.rows * v->rows * size), NULL);
    // A ring is in the cache already, and asking for memory beyond it costs a walk of the page tables.
    Node *ring = address_ring(v, buffer, 1), *zero = node_int(nest, 0);
    if (ring) ahead = node_scalar(nest, OP_SELECT, node_scalar(nest, OP_LT, ring, zero, NULL), ahead, zero);
    Node *row = node_scalar(nest, OP_ADD, address_of_row(v, access, 1, NULL), ahead, NULL);
    node_append(nest,
                (Node){.kind = NODE_CALL,
                       .text = "fetch",
                       .count = 2,
                       .args = {address_of_cell(v, access, row, &stream.column), node_int(nest, vectors)}});
}
