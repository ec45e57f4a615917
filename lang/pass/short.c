// Moves a short first dimension, such as the channels of an interleaved picture, into the block's body. Rows
// of a few iterations cost more to start than to run, and vectors can now run along the second:
//
//     c@a[3, w, h] { ... }    ->    for y, x: for k < 3: ...
#include "lang/pass/passes.h"

#include "lang/ir/build.h"

enum { MOST_CHANNELS = 4, LONG_ROW = 64, MOST_INSTRS = 300 };

// The rows of a block set the order of its float sums, so such a block keeps them.
static bool is_plain(const Instr *block) {
    int size = 0;
    EACH_NESTED (instr, block->body) {
        const Var *var = instr->var;
        if (var && !var_is_local(block->loop, var) && instr->op != OP_STORE &&
            (instr->op != OP_FOLD || var->type != TYPE_INT))
            return false;
        if (instr->op == OP_NEIGHBOUR || (ir_is(instr, IS_EFFECT | IS_HOST) && instr->op != OP_EXIT) ||
            ++size > MOST_INSTRS)
            return false;
    }
    return true;
}

static bool has_short_rows(Instr *block) {
    return block->op == OP_BLOCK && (block->loop->kind == WALK_CELL || block->loop->kind == WALK_RANGE) &&
           block->loop->rank > 1 && block->args[0]->op == OP_CONST && block->args[0]->imm.i > 0 &&
           block->args[0]->imm.i <= MOST_CHANNELS && block->args[1]->range.hi >= LONG_ROW &&
           block->args[BLOCK_SHARE]->range.lo <= 0 && !ir_escapes(block) && is_plain(block);
}

// The old block becomes the loop inside the new one.
static Instr *turn(Program *program, Instr *old) {
    Builder b = builder_before(program, old);
    Instr *block =
        build_block(&b, old->loop->kind, old->loop->rank - 1, old->args + 1, old->args[BLOCK_SHARE]);
    block->flags = old->flags, block->loop->claim = old->loop->claim;
    EACH_NESTED (instr, old->body) {
        instr->flags &= ~(unsigned)FLAG_COVERS;
        for (int k = 0; k < instr->count; k++) {
            const Instr *value = instr->args[k];
            if (value->op == OP_IV && value->target == old && value->imm.i)
                instr->args[k] = block->loop->iv[value->imm.i - 1];
        }
    }
    for (int d = 1; d < 4; d++) old->args[d] = build_int(&b, 1);
    old->args[BLOCK_SHARE] = build_int(&b, -1);
    old->flags = 0, old->loop->kind = WALK_FOR, old->loop->rank = 1, old->loop->trips = 0;
    ir_remove(old);
    ir_insert(block->body, NULL, old);
    return block;
}

bool pass_short(Program *program) {
    bool changed = false;
    EACH_OUTSIDE_BLOCKS (instr, program)
        if (has_short_rows(instr)) instr = turn(program, instr), changed = true;
    return changed;
}
