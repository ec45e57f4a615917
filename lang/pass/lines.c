// Joins two blocks in which each iteration keeps to its own row or column, as scans do. What only passes from
// the first to the second then needs one line for each iteration, which stays in the cache:
//
//     y@range(h) { for x: b[x, y] = f(a[x, y]); }            y@range(h) { (array)line[w];
//     y@range(h) { for x: c[x, y] = g(b[w - x, y]); }    ->               for x: line[x] = f(a[x, y]);
//                                                                         for x: c[x, y] = g(line[w - x]); }
#include "lang/pass/passes.h"

#include "lang/ir/build.h"
#include "lang/pass/motion.h"

#include <string.h>

enum { MOST_INSTRS = 1000, FURTHEST = 2000 };

typedef struct {
    Program *program;
    Instr *block[2];
} Pair;

// Whether it has loops, and leaves nothing behind but cells.
static bool is_scan(Instr *block) {
    if (block->op != OP_BLOCK || block->loop->kind != WALK_RANGE || block->loop->rank != 1 ||
        block->args[BLOCK_SHARE]->range.lo > 0 || ir_escapes(block) || !ir_contains(block->body, OP_BLOCK))
        return false;
    int size = 0;
    EACH_NESTED (instr, block->body) {
        Op op = instr->op;
        bool plain = op == OP_SET || op == OP_FOLD || op == OP_NEW
                         ? var_is_local(block->loop, instr->var)
                         : ir_is_access(instr) || op == OP_GET || op == OP_IF || op == OP_SCOPE ||
                               op == OP_EXIT || (op == OP_BLOCK && !ir_is_block(instr)) ||
                               ir_is(instr, IS_PURE);
        if (!plain || ++size > MOST_INSTRS) return false;
    }
    return true;
}

static Instr *first_obstacle(const Program *program, const Instr *block) {
    SideTable variables = motion_variables(program, block);
    return motion_first_obstacle(&variables, block);
}

// The dimension whose index is the iteration's number in every access to the buffer, or -1.
static int line_dimension(const Pair *pair, const Var *buffer) {
    unsigned dimensions = ~0U;
    for (int side = 0; side < 2; side++)
        EACH_NESTED (instr, pair->block[side]->body) {
            if (!ir_is_access(instr) || ir_buffer(instr) != buffer) continue;
            unsigned own = 0;
            for (int d = 0; d < ir_index_count(instr); d++)
                own |= (unsigned)(instr->args[1 + d] == pair->block[side]->loop->iv[0]) << d;
            dimensions &= own;
        }
    return dimensions ? __builtin_ctz(dimensions) : -1;
}

static bool defines(const Instr *block, const Var *buffer) {
    EACH_NESTED (instr, block->body)
        if (instr->op == OP_NEW && instr->var == buffer) return true;
    return false;
}

static bool keeps_to_lines(const Pair *pair) {
    SideTable seen = side_table(pair->program);
    for (int side = 0; side < 2; side++)
        EACH_NESTED (instr, pair->block[side]->body) {
            if (!ir_is_access(instr) || !instr->var || !side_add(&seen, instr->var)) continue;
            if (!defines(pair->block[side], instr->var) && line_dimension(pair, instr->var) < 0) return false;
        }
    return true;
}

// The NEW that gives the buffer, if nothing comes between that and the first block.
static const Instr *fresh_before(const Instr *block, const Var *buffer) {
    int steps = 0;
    for (const Instr *at = block->prev; at && steps++ < FURTHEST && !at->body; at = at->prev)
        if (at->var == buffer || at->from == buffer) return at->op == OP_NEW ? at : NULL;
    return NULL;
}

static bool has_rank(const Pair *pair, const Var *buffer, int rank) {
    for (int side = 0; side < 2; side++)
        EACH_NESTED (instr, pair->block[side]->body)
            if (ir_is_access(instr) && ir_buffer(instr) == buffer && ir_index_count(instr) != rank)
                return false;
    return true;
}

// Whether one loop of the first block stores every cell of the line, and nothing there reads it.
static bool is_filled(const Instr *block, const Var *line, const Instr *length) {
    bool filled = false;
    EACH_NESTED (instr, block->body) {
        Instr *loop = instr->parent->owner;
        if (instr->from == line || (instr->var == line && instr->op == OP_UPDATE)) return false;
        filled |= instr->op == OP_STORE && instr->var == line && ir_is_int(instr->args[0], 1) &&
                  loop->op == OP_BLOCK && loop->parent == block->body && loop->loop->rank == 1 &&
                  loop->args[0] == length && instr->args[1] == loop->loop->iv[0] && !ir_escapes(loop);
    }
    return filled;
}

static void take_out(Instr **list, int *count, int index) {
    memmove(list + index, list + index + 1, (size_t)(--*count - index) * sizeof(Instr *));
}

// The whole buffer's NEW stays, since its size may be an error. It never gets memory.
static void shrink_to_line(const Pair *pair, const Var *buffer) {
    const Instr *whole = fresh_before(pair->block[0], buffer);
    int dimension = line_dimension(pair, buffer), rank = whole ? whole->count : 0;
    if (rank < 2 || dimension < 0 || var_in(pair->block[1]->loop->live_out, buffer) || buffer->table ||
        !has_rank(pair, buffer, rank))
        return;
    Var *line = ir_var(pair->program, buffer->name, TYPE_BUFFER, buffer->cell);
    for (int side = 0; side < 2; side++)
        EACH_NESTED (instr, pair->block[side]->body) {
            if (!ir_is_access(instr) || ir_buffer(instr) != buffer) continue;
            *(instr->op == OP_LOAD ? &instr->from : &instr->var) = line;
            take_out(instr->args, &instr->count, 1 + dimension);
        }
    Instr *size[4];
    for (int d = 0; d < rank; d++) size[d] = whole->args[d];
    take_out(size, &rank, dimension);
    Builder first = builder_before(pair->program, pair->block[0]->body->first);
    bool filled = rank == 1 && is_filled(pair->block[0], line, size[0]);
    size[rank++] = build_int(&first, 1);
    build_new(&first, line, rank, size)->flags |= filled ? FLAG_BARE : 0;
}

static void join(const Pair *pair) {
    Instr *first = pair->block[0], *second = pair->block[1];
    VarList written = {0};
    SideTable seen = side_table(pair->program);
    EACH_NESTED (instr, first->body) {
        if (!ir_is_access(instr) || !instr->var || !side_add(&seen, instr->var)) continue;
        VECTOR_PUSH(pair->program->arena, written, instr->var);
    }
    for (int k = 0; k < written.count; k++)
        if (!defines(first, written.items[k])) shrink_to_line(pair, written.items[k]);
    ir_replace_uses(first->body->first, first->body, first->loop->iv[0], second->loop->iv[0]);
    ir_move_body(first, second->body, second->body->first);
    ir_note_fused(pair->program, first);
}

static bool join_in(Program *program, const Region *region) {
    bool changed = false;
    for (Instr *instr = region ? region->first : NULL; instr; instr = instr->next) {
        if (!ir_is_block(instr)) changed |= join_in(program, instr->body) | join_in(program, instr->other);
        Pair pair = {program, {instr, is_scan(instr) ? first_obstacle(program, instr) : NULL}};
        if (!pair.block[1] || !is_scan(pair.block[1]) ||
            !ir_same_int(instr->args[0], pair.block[1]->args[0]) ||
            !ir_same_int(instr->args[BLOCK_SHARE], pair.block[1]->args[BLOCK_SHARE]) ||
            !keeps_to_lines(&pair))
            continue;
        join(&pair);
        // Its liveness is out of date, so it waits for the next round.
        instr = pair.block[1], changed = true;
    }
    return changed;
}

bool pass_lines(Program *program) {
    return join_in(program, program->top);
}
