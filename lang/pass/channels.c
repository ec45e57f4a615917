// Planes are counted references, so one that a block copies unchanged, or fills like another, costs nothing.
//
//     (p, q)@(a, b) {                  b.R = a.R;
//         q.R = p.R;                   (p, q)@(a, b) { q.G = p.G / 2; }
//         q.G = p.G / 2;       ->      b.B = b.G;
//         q.B = p.G / 2;
//     }
#include "lang/pass/passes.h"

#include "lang/ir/build.h"

static bool is_covering(const Instr *instr, Op op) {
    return instr->op == op && instr->flags & FLAG_COVERS;
}

static bool alike(const Instr *a, const Instr *b) {
    if (ir_buffer(a)->cell != ir_buffer(b)->cell || ir_index_count(a) != ir_index_count(b)) return false;
    for (int k = 1; k <= ir_index_count(a); k++)
        if (a->args[k] != b->args[k]) return false;
    return true;
}

static bool share_plane(Program *program, Instr *block, Instr *store) {
    const Instr *value = ir_stored_value(store);
    if (is_covering(value, OP_LOAD) && alike(value, store)) {
        Builder before = builder_before(program, block);
        build_transfer(&before, OP_COPY, store->var, value->from, 0);
        return true;
    }
    for (const Instr *earlier = store->prev; earlier; earlier = earlier->prev) {
        if (!is_covering(earlier, OP_STORE) || ir_stored_value(earlier) != value || !alike(earlier, store))
            continue;
        Builder after = builder_after(program, block);
        build_transfer(&after, OP_COPY, store->var, earlier->var, 0);
        return true;
    }
    return false;
}

bool pass_channels(Program *program) {
    bool changed = false;
    EACH_OUTSIDE_BLOCKS (block, program) {
        if (!ir_is_block(block)) continue;
        for (Instr *store = block->body->first, *next = NULL; store; store = next) {
            next = store->next;
            if (!is_covering(store, OP_STORE) || !share_plane(program, block, store)) continue;
            ir_remove(store);
            changed = true;
        }
    }
    return changed;
}
