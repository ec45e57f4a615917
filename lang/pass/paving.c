// A block that stores every pixel of its tiles may store every pixel of the image. Where the sizes show that
// it does, the plane is made afresh, so that a shared one need not be copied first.
#include "lang/pass/passes.h"

#include "lang/ir/build.h"
#include "lang/pass/uses.h"

enum { WIDEST_TILE = 64 };

// Whether the index is step * counter + offset, inside its tile.
static bool in_tile(const Instr *index, const Instr *counter, int64_t *step, int64_t *offset) {
    *step = 1, *offset = 0;
    if (index->op == OP_ADD && index->args[1]->op == OP_CONST)
        *offset = index->args[1]->imm.i, index = index->args[0];
    if (index->op == OP_MUL && index->args[1]->op == OP_CONST)
        *step = index->args[1]->imm.i, index = index->args[0];
    return index == counter && *step <= WIDEST_TILE && *offset >= 0 && *offset < *step;
}

// The stores must go through the tile in raster order.
static bool fills_tile(const Instr *block, const Use *use, int64_t size[2]) {
    for (int k = 0; k < use->sites.count; k++) {
        const Instr *store = use->sites.items[k];
        if (store->op != OP_STORE || store->parent != block->body || ir_index_count(store) != 2 ||
            !ir_is_int(store->args[0], 1))
            return false;
        for (int d = 0; d < 2; d++) {
            int64_t step = 0, offset = 0;
            if (!in_tile(store->args[1 + d], block->loop->iv[d], &step, &offset) || (k && step != size[d]))
                return false;
            size[d] = step;
            if (offset != (d ? k / size[0] : k % size[0])) return false;
        }
    }
    return use->sites.count == size[0] * size[1];
}

static void renew_if_covered(Program *program, Instr *block, Var *plane, const int64_t tile[2]) {
    Builder b = builder_before(program, block);
    Instr *size[2], *covered = build_op2(&b, OP_LT, build_int(&b, 0),
                                         build_op2(&b, OP_MIN, block->args[0], block->args[1]));
    for (int d = 0; d < 2; d++) {
        size[d] = build_op2(&b, OP_MUL, block->args[d], build_int(&b, tile[d]));
        covered = build_op2(&b, OP_AND, covered, build_op2(&b, OP_EQ, size[d], build_size(&b, plane, d)));
    }
    b = builder_in(&b, build_if(&b, covered)->body);
    build_new(&b, plane, 2, size)->flags |= FLAG_BARE;
}

void pass_paving(Program *program) {
    EACH_OUTSIDE_BLOCKS (block, program) {
        if (block->op != OP_BLOCK || block->loop->kind != WALK_BOX || ir_escapes(block)) continue;
        const Kernel *kernel = uses_collect(program, block);
        for (int k = 0; k < kernel->uses.count; k++) {
            const Use *use = kernel->uses.items[k];
            int64_t tile[2] = {0};
            if (use->var->type == TYPE_BUFFER && use->var->cell <= CELL_LEVEL && fills_tile(block, use, tile))
                renew_if_covered(program, block, use->var, tile);
        }
    }
}
