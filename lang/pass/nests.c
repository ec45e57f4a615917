// Chooses which loops of a nest are its block, since vectors and a GPU's threads run along a block's first
// dimension. Loops whose iterations are independent are collapsed into one block, with the rows along it:
//
//     for (y ...) for (x ...) b[x, y] = a[x, y];    ->    block x, y: b[x, y] = a[x, y];
//
// On a CPU, a dimension moves the other way when it is short, such as the channels of an interleaved picture,
// or when a loop along it can read through transposed tiles:
//
//     c@a[3, w, h] { ... }                          ->    block x, y: for k < 3: ...
//     p@out { p = img[p.y, p.x]; }                  ->    block x: for y: out[x, y] = img[y, x];
#include "lang/pass/passes.h"

#include "lang/ir/build.h"
#include "lang/pass/roles.h"
#include "lang/pass/uses.h"

enum { MOST_CHANNELS = 4, SHORT_ROW = 16, LONG_ROW = 64, MANY_ITERATIONS = 4096, MOST_INSTRS = 300 };
enum { DEEPEST = 5 }; // in an index or a count

static bool has_effects(const Instr *block) {
    EACH_NESTED (instr, block->body)
        if (instr->op == OP_NEIGHBOUR || ir_has_effect(instr)) return true;
    return false;
}

// The rows of a block set the order of its float sums, so such a block keeps them.
static bool is_plain(const Instr *block) {
    int size = 0;
    EACH_NESTED (instr, block->body) {
        const Var *var = instr->var;
        if (var && !var_is_local(block->loop, var) && instr->op != OP_STORE &&
            (instr->op != OP_FOLD || var->type != TYPE_INT))
            return false;
        if (++size > MOST_INSTRS) return false;
    }
    return !has_effects(block);
}

// Whether the index is the counter, or with NULL any, as sums, multiples and border rules move it.
static bool follows(const Instr *index, const Instr *counter, int depth) {
    bool moves = index->op == OP_ADD || index->op == OP_SUB || index->op == OP_MUL || index->op == OP_DIV ||
                 index->op == OP_SHR;
    for (int k = 0; depth && k < (moves ? 2 : index->op == OP_EDGE); k++)
        if (follows(index->args[k], counter, depth - 1)) return true;
    return counter ? index == counter : index->op == OP_IV;
}

static bool follows_size(const Instr *count, int depth) {
    for (int k = 0; depth && ir_is(count, IS_PURE) && k < count->count; k++)
        if (follows_size(count->args[k], depth - 1)) return true;
    return count->op == OP_SIZE;
}

// How many accesses of shared buffers the counter moves along a row, and how many from row to row.
typedef struct {
    int along, across;
} Moves;

static Moves moves_of(const Instr *block, const Instr *counter) {
    Moves moves = {0};
    EACH_NESTED (access, block->body) {
        if (!ir_is_access(access) || var_is_local(block->loop, ir_buffer(access))) continue;
        bool across = false;
        for (int k = 2; k <= ir_index_count(access); k++)
            across |= follows(access->args[k], counter, DEEPEST);
        moves.across += across;
        moves.along += !across && follows(access->args[1], counter, DEEPEST);
    }
    return moves;
}

static bool is_written_in(const Instr *block, const Var *var) {
    EACH_NESTED (instr, block->body)
        if (instr->var == var) return true;
    return false;
}

// The loop that ends the block, if it has the same count each time and what is before it can be done again.
static Instr *only_loop(const Instr *block) {
    Instr *inner = block->body->last;
    if (!inner || inner->op != OP_BLOCK || inner->loop->rank != 1 || inner->loop->kind > WALK_RANGE ||
        ir_within(inner->args[0], block))
        return NULL;
    for (const Instr *at = block->body->first; at != inner; at = at->next)
        if (!ir_is(at, IS_PURE) &&
            !((at->op == OP_LOAD || at->op == OP_GET) && !is_written_in(block, at->from)))
            return NULL;
    return inner;
}

// Whether every access is to one cell, which has all the block's counters among its indexes.
static bool keeps_to_own_cell(const Instr *block, const Use *use) {
    const Instr *first = use->sites.items[0];
    unsigned counters = 0;
    for (int n = 0; n < use->sites.count; n++) {
        const Instr *site = use->sites.items[n];
        if (!ir_is_access(site) || ir_index_count(site) != ir_index_count(first)) return false;
        for (int k = 1; k <= ir_index_count(site); k++) {
            const Instr *index = site->args[k];
            if (index != first->args[k]) return false;
            if (index->op == OP_IV && index->target == block) counters |= 1U << index->imm.i;
        }
    }
    return counters + 1 == 1U << block->loop->rank;
}

// A proof may rest on sizes, and the block then runs in order when they let it down. That will do only where
// the order is the script's, and where it costs no threads that the block had or is unlikely.
static bool has_independent_iterations(Program *program, Instr *block, bool reordered) {
    Kernel *kernel = roles_plan(program, block);
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->role == ROLE_READ || use->role == ROLE_PRIVATE ||
            (use->role == ROLE_FOLD && use->var->type == TYPE_INT))
            continue;
        // Where counters pick the cells, fewer of the loops have them distinct, which is faster.
        if (use->role == ROLE_SCATTER && !use->var->float_sum &&
            !follows(use->sites.items[0]->args[1], NULL, DEEPEST))
            continue;
        if (use->role != ROLE_STORE || use->var->float_sum) return false;
        bool may_wait = !reordered && (block->loop->kind == WALK_FOR || use_only(use, OP_STORE));
        if (!ir_is_int(kernel->distinct, 1) && !may_wait && !keeps_to_own_cell(block, use)) return false;
    }
    return true;
}

static void set_dimension(Instr *block, int d, Instr *counter, Instr *count) {
    block->loop->iv[d] = counter, block->args[d] = count;
    counter->target = block, counter->imm.i = d;
}

// Makes the inner loop dimension `place` of the block, or leaves both as they were.
static bool collapse(Program *program, Instr *block, Instr *inner, int place, bool reordered) {
    const Loop old = *block->loop;
    const unsigned flags = block->flags;
    Instr *counts[4], *first = inner->body->first;
    for (int d = 0; d < 4; d++) counts[d] = block->args[d];
    for (int d = 3; d > place; d--) set_dimension(block, d, old.iv[d - 1], counts[d - 1]);
    set_dimension(block, place, inner->loop->iv[0], inner->args[0]);
    block->loop->rank++, block->loop->trips = 0, block->flags &= ~(unsigned)FLAG_DISTINCT;
    ir_splice(inner, inner->body);
    if (has_independent_iterations(program, block, reordered)) return true;
    for (Instr *at = first, *next = NULL; at; at = next)
        next = at->next, ir_remove(at), ir_insert(inner->body, NULL, at);
    ir_insert(block->body, NULL, inner);
    *block->loop = old, block->flags = flags;
    for (int d = 0; d < 4; d++) set_dimension(block, d, old.iv[d], counts[d]);
    set_dimension(inner, 0, inner->loop->iv[0], inner->args[0]);
    return false;
}

static double most_iterations(const Instr *block) {
    double count = 1;
    for (int d = 0; d < block->loop->rank; d++) count *= (double)block->args[d]->range.hi;
    return count;
}

// A loop round the nest that is compiled whole would become the evaluator's, which pays for each launch. So
// the nest must be known to be long, or go by the sizes of inputs.
static bool repays_launch(const Instr *block, const Instr *count) {
    const Instr *outer = block->parent->owner;
    while (outer && !outer->loop) outer = outer->parent->owner;
    if (!outer || outer->loop->kind != WALK_FOR || block->loop->kind != WALK_FOR || ir_has_blocks(outer))
        return true;
    return count->op == OP_CONST || follows_size(count, DEEPEST);
}

// A transposition has rows along neither loop, and stays a walk along the rows of one side.
static bool collapse_next(Program *program, Instr *block, bool *reordered) {
    Instr *inner = block->loop->rank < 4 ? only_loop(block) : NULL;
    if (!inner || most_iterations(block) * most_iterations(inner) < MANY_ITERATIONS) return false;
    if (!repays_launch(block, inner->args[0])) return false;
    Moves outer = moves_of(block, block->loop->iv[0]), own = moves_of(block, inner->loop->iv[0]);
    if (outer.along && own.along && outer.across && own.across) return false;
    bool leads = inner->args[0]->range.hi >= SHORT_ROW && own.along - own.across > outer.along - outer.across;
    *reordered |= !leads;
    return collapse(program, block, inner, leads ? 0 : 1, *reordered);
}

// A `for` with the script's blocks in it is the evaluator's.
static bool is_open_nest(Instr *block) {
    if (block->op != OP_BLOCK || block->loop->kind > WALK_RANGE || ir_escapes(block)) return false;
    EACH_NESTED (instr, block->body)
        if (ir_is_block(instr) && (block->loop->kind == WALK_FOR || instr->loop->kind != WALK_RANGE))
            return false;
    return repays_launch(block, block->args[0]) && !has_effects(block);
}

// A `for` that is sure to be long, or has loops in it, is worth threads even as it stands.
static bool is_parallel_for(Program *program, Instr *block) {
    const Range count = block->args[0]->range;
    if (block->loop->kind != WALK_FOR) return false;
    bool nested = ir_contains(block->body, OP_BLOCK) || ir_contains(block->body, OP_LOOP);
    return (count.lo >= MANY_ITERATIONS || (nested && count.hi >= LONG_ROW)) &&
           has_independent_iterations(program, block, false);
}

bool pass_collapse(Program *program) {
    bool changed = false;
    EACH_OUTSIDE_BLOCKS (block, program) {
        bool reordered = false;
        int rank = block->op == OP_BLOCK ? block->loop->rank : 0;
        if (!is_open_nest(block)) continue;
        while (collapse_next(program, block, &reordered)) continue;
        if (block->loop->rank == rank && !is_parallel_for(program, block)) continue;
        ir_note_collapsed(program, block);
        block->loop->kind = WALK_RANGE;
        changed = true;
    }
    return changed;
}

static bool has_short_rows(Instr *block) {
    return block->op == OP_BLOCK && (block->loop->kind == WALK_CELL || block->loop->kind == WALK_RANGE) &&
           block->loop->rank > 1 && block->args[0]->op == OP_CONST && block->args[0]->imm.i > 0 &&
           block->args[0]->imm.i <= MOST_CHANNELS && block->args[1]->range.hi >= LONG_ROW &&
           block->args[BLOCK_SHARE]->range.lo <= 0 && !ir_escapes(block) && is_plain(block);
}

static bool transposes(Program *program, Instr *block) {
    if (!ir_is_block(block) || block->loop->rank != 2 || block->args[BLOCK_SHARE]->range.lo > 0 ||
        block->args[0]->range.hi < LONG_ROW || block->args[1]->range.hi < LONG_ROW)
        return false;
    int turned = 0;
    EACH_NESTED (instr, block->body) {
        if (instr->body) return false;
        turned += instr->op == OP_LOAD && ir_index_count(instr) > 1 &&
                  follows(instr->args[1], block->loop->iv[1], 3) &&
                  follows(instr->args[2], block->loop->iv[0], 3) &&
                  !follows(instr->args[1], block->loop->iv[0], 3) &&
                  !follows(instr->args[2], block->loop->iv[1], 3);
    }
    return turned && is_plain(block) && has_independent_iterations(program, block, true);
}

// The old block becomes the loop over that dimension, inside the new one.
static Instr *move_inside(Program *program, Instr *old, int moved) {
    Builder b = builder_before(program, old);
    Instr *counts[3];
    for (int d = 0; d < 3; d++) counts[d] = old->args[d + (d >= moved)];
    Instr *block = build_block(&b, moved ? WALK_RANGE : old->loop->kind, old->loop->rank - 1, counts,
                               old->args[BLOCK_SHARE]);
    block->flags = old->flags, block->loop->claim = old->loop->claim;
    EACH_NESTED (instr, old->body) {
        instr->flags &= ~(unsigned)FLAG_COVERS;
        for (int k = 0; k < instr->count; k++) {
            const Instr *value = instr->args[k];
            if (value->op != OP_IV || value->target != old) continue;
            instr->args[k] = value->imm.i == moved ? old->loop->iv[0]
                                                   : block->loop->iv[value->imm.i - (value->imm.i > moved)];
        }
    }
    old->args[0] = old->args[moved];
    old->loop->iv[0]->range = old->loop->iv[moved]->range;
    for (int d = 1; d < 4; d++) old->args[d] = build_int(&b, 1);
    old->args[BLOCK_SHARE] = build_int(&b, -1);
    old->flags = 0, old->loop->kind = WALK_FOR, old->loop->rank = 1, old->loop->trips = 0;
    ir_remove(old);
    ir_insert(block->body, NULL, old);
    return block;
}

bool pass_move_inside(Program *program) {
    bool changed = false;
    EACH_OUTSIDE_BLOCKS (instr, program) {
        int moved = has_short_rows(instr) ? 0 : transposes(program, instr) ? 1 : -1;
        if (moved >= 0) instr = move_inside(program, instr, moved), changed = true;
    }
    return changed;
}
