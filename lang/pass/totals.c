// Joins blocks of one size that only take totals, so that what they read passes through the cache once.
//
//     lo = min(a); hi = max(a);    ->    c@a { lo = min(lo, c); hi = max(hi, c); }
//
// The first moves down into the second, and what is computed from its totals moves below both.
#include "lang/pass/passes.h"

#include "lang/pass/motion.h"

enum { MOST_INSTRS = 400, FURTHEST = 200 };

typedef struct {
    Program *program;
    SideTable variables; // the first block's
    SideTable waiting;   // the set of values that come from its totals
} Joiner;

static bool only_totals(const Instr *block) {
    if (!ir_is_block(block) || (block->loop->kind != WALK_PIXEL && block->loop->kind != WALK_CELL))
        return false;
    int size = 0;
    EACH_INSTR (instr, block->body)
        // A sum of doubles goes in order, and would hold up the other block.
        if (++size > MOST_INSTRS ||
            (instr->op == OP_FOLD && instr->fold == OP_ADD && instr->var->type == TYPE_DOUBLE) ||
            !(instr->op == OP_FOLD || instr->op == OP_LOAD ||
              (ir_is(instr, IS_PURE) && instr->op != OP_NEIGHBOUR)))
            return false;
    return size > 0;
}

static bool depends(const Joiner *j, const Instr *instr) {
    for (int k = 0; k < instr->count; k++)
        if (side_get(&j->waiting, instr->args[k])) return true;
    return motion_reads_result(&j->variables, instr);
}

static bool fits(const Joiner *j, const Instr *first, const Instr *second) {
    if (!only_totals(second) || depends(j, second) || first->loop->rank != second->loop->rank) return false;
    for (int k = 0; k < BLOCK_ARGUMENTS; k++)
        if (!ir_same_int(first->args[k], second->args[k])) return false;
    EACH_INSTR (instr, second->body)
        if (depends(j, instr) || motion_overwrites(&j->variables, instr)) return false;
    return true;
}

// The next block, if the first can move down to it.
static Instr *find_partner(Joiner *j, const Instr *first) {
    j->variables = motion_variables(j->program, first);
    j->waiting = side_table(j->program);
    int steps = 0;
    for (Instr *instr = first->next; instr && steps++ < FURTHEST; instr = instr->next) {
        if (instr->body) return fits(j, first, instr) ? instr : NULL;
        if (motion_overwrites(&j->variables, instr) || ir_is(instr, IS_EFFECT)) return NULL;
        if (!depends(j, instr)) continue;
        if (instr->op != OP_GET && !ir_is(instr, IS_PURE)) return NULL;
        side_add(&j->waiting, instr);
    }
    return NULL;
}

static void join(const Joiner *j, Instr *first, Instr *second) {
    Instr *below = second->next;
    for (Instr *instr = first->next, *next = NULL; instr != second; instr = next) {
        next = instr->next;
        if (side_get(&j->waiting, instr)) ir_remove(instr), ir_insert(second->parent, below, instr);
    }
    for (int d = 0; d < 4; d++)
        ir_replace_uses(first->body->first, first->body, first->loop->iv[d], second->loop->iv[d]);
    ir_note_fused(j->program, first);
    ir_move_body(first, second->body, second->body->first);
}

static bool join_in(Joiner *j, const Region *region) {
    bool changed = false;
    for (Instr *instr = region ? region->first : NULL, *next = NULL; instr; instr = next) {
        Instr *partner = only_totals(instr) ? find_partner(j, instr) : NULL;
        next = partner ? partner : instr->next;
        if (partner)
            join(j, instr, partner), changed = true;
        else if (!ir_is_block(instr))
            changed |= join_in(j, instr->body) | join_in(j, instr->other);
    }
    return changed;
}

bool pass_totals(Program *program) {
    return join_in(&(Joiner){.program = program}, program->top);
}
