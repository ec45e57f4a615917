// Which variables and values are used later: a backward walk, repeated in each loop until nothing is added.
//
//     t = n * 2;
//     c@a { s += c; }      ->      c@a { s += c; }
//     print(s);                    DROP a; print(s);
//
// pass_sweep removes what nothing uses, such as `t`. pass_release drops each buffer after its last use.
#include "lang/pass/passes.h"

#include "lang/ir/build.h"
#include "lang/ir/kernel.h"
#include "lang/ir/side_table.h"

#include <string.h>

typedef struct {
    Program *program;
    size_t words;
    VECTOR(uint64_t *) spare; // sets for the open branches and scopes
    int used;
    SideTable scopes; // where in `spare` each open one has what is live after it
    uint8_t *needed;  // by `id`: whether the instruction must stay
    int known;        // ids from here on are those of the DROPs that this pass adds
    bool keep_all, releasing;
} Liveness;

static bool walk(Liveness *l, Region *region, uint64_t *live, bool in_kernel);

static bool is_needed(const Liveness *l, const Instr *instr) {
    return instr->id < l->known && l->needed[instr->id];
}

static void need(const Liveness *l, const Instr *instr) {
    if (instr->id < l->known) l->needed[instr->id] = true;
}

static uint64_t *new_set(const Liveness *l) {
    return ARENA_ARRAY(l->program->arena, uint64_t, l->words);
}

static uint64_t *push_copy(Liveness *l, const uint64_t *live) {
    if (l->used == l->spare.count) VECTOR_PUSH(l->program->arena, l->spare, new_set(l));
    return memcpy(l->spare.items[l->used++], live, l->words * sizeof *live);
}

static bool merge(const Liveness *l, uint64_t *into, const uint64_t *from) {
    uint64_t added = 0;
    for (size_t k = 0; k < l->words; k++) {
        added |= from[k] & ~into[k];
        into[k] |= from[k];
    }
    return added != 0;
}

static void set_live(uint64_t *live, const Var *var, bool on) {
    uint64_t bit = UINT64_C(1) << var->id % 64;
    live[var->id / 64] = on ? live[var->id / 64] | bit : live[var->id / 64] & ~bit;
}

// A size, a format or a font that may be refused is an effect.
static bool may_fail(const Instr *instr) {
    if (instr->op == OP_FORMAT || (instr->op == OP_TEXT && instr->imm.i)) return true;
    if (instr->op != OP_NEW || instr->flags & FLAG_BARE) return instr->op == OP_BLANK;
    int64_t size[4];
    for (int d = 0; d < instr->count; d++) {
        if (instr->args[d]->op != OP_CONST) return true;
        size[d] = instr->args[d]->imm.i;
    }
    return ir_shape_problem(instr->var->cell, instr->count, size) != NULL;
}

// Each round follows one more link of a chain that is carried round the loop. Long chains are taken as live.
static void cut_short(const Instr *instr, int round) {
    enum { HISTORY_ROUNDS = 4, ALL_ROUNDS = 64 };
    if (round != HISTORY_ROUNDS && round != ALL_ROUNDS) return;
    EACH_NESTED (inner, instr->body)
        if (inner->from && (inner->from->history || round == ALL_ROUNDS))
            set_live(instr->loop->live_in, inner->from, true);
}

static bool walk_loop(Liveness *l, Instr *instr, uint64_t *live, bool in_kernel) {
    Loop *loop = instr->loop;
    bool ends = instr->op != OP_LOOP, needed = false;
    merge(l, loop->live_out, live);
    int round = 0;
    do {
        cut_short(instr, round++);
        memcpy(live, loop->live_in, l->words * sizeof *live);
        if (ends) merge(l, live, loop->live_out);
        needed = walk(l, instr->body, live, in_kernel || loop->kernel);
    } while (merge(l, loop->live_in, live));
    if (ends) merge(l, live, loop->live_out);
    for (int k = 0; loop->kernel && k < loop->kernel->derived.count; k++)
        need(l, loop->kernel->derived.items[k]);
    return needed || !ends;
}

static bool walk_inside(Liveness *l, Instr *instr, uint64_t *live, bool in_kernel) {
    if (instr->loop) return walk_loop(l, instr, live, in_kernel);
    uint64_t *after = push_copy(l, live);
    if (instr->op == OP_SCOPE) side_put(&l->scopes, instr, l->used - 1);
    bool needed = walk(l, instr->body, live, in_kernel);
    if (instr->other) {
        needed |= walk(l, instr->other, after, in_kernel);
        merge(l, live, after);
    }
    l->used--;
    return needed;
}

static void release(Liveness *l, Instr *after, Var *var, const uint64_t *live, SideTable *seen) {
    if (!var || var->type != TYPE_BUFFER || var_in(live, var) || !side_add(seen, var)) return;
    Builder builder = builder_after(l->program, after);
    if (var == after->from && (after->op == OP_COPY || after->op == OP_GIVE))
        after->flags |= FLAG_MOVE;
    else if (after->op != OP_DROP)
        build_transfer(&builder, OP_DROP, var, NULL, 0);
}

static void release_dead(Liveness *l, Instr *instr, const uint64_t *live) {
    SideTable seen = side_table(l->program);
    release(l, instr, instr->var, live, &seen);
    release(l, instr, instr->from, live, &seen);
    if (!instr->loop) return;
    EACH_NESTED (inner, instr->body) {
        if (inner->var && instr->loop->kernel) release(l, instr, inner->var, live, &seen);
        if (inner->from && var_in(instr->loop->live_in, inner->from))
            release(l, instr, inner->from, live, &seen);
    }
}

// A YUV image is converted whenever it changes, which even the evaluator does without if nothing looks.
static bool only_hands_on(const Instr *instr) {
    return instr->op == OP_CONVERT || instr->op == OP_PUT || instr->op == OP_PICK ||
           (instr->op == OP_COPY && instr->var->type == TYPE_BUFFER);
}

static bool walk(Liveness *l, Region *region, uint64_t *live, bool in_kernel) {
    bool any = false;
    for (Instr *instr = region->last; instr; instr = instr->prev) {
        if (l->releasing && !in_kernel) release_dead(l, instr, live);
        bool needed = (l->keep_all && !only_hands_on(instr)) || is_needed(l, instr) ||
                      ir_is(instr, IS_EFFECT) || may_fail(instr) || (instr->var && var_in(live, instr->var));
        if (instr->op == OP_EXIT) // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): its scope has a set
            memcpy(live, l->spare.items[side_get(&l->scopes, instr->target)], l->words * sizeof *live);
        if (instr->var && needed) set_live(live, instr->var, !ir_is(instr, IS_DEFINING));
        if (instr->body) needed |= walk_inside(l, instr, live, in_kernel);
        if (!needed) continue;
        any = true;
        need(l, instr);
        if (instr->from) set_live(live, instr->from, true);
        for (int k = 0; k < instr->count; k++) need(l, instr->args[k]);
    }
    return any;
}

static Liveness analyse(Program *program, bool sweep) {
    Liveness l = {.program = program, .words = (size_t)program->vars.count / 64 + 1, .keep_all = !sweep};
    l.scopes = side_table(program);
    l.known = program->value_count;
    l.needed = ARENA_ARRAY(program->arena, uint8_t, l.known);
    EACH_NESTED (instr, program->top)
        if (instr->loop) instr->loop->live_in = new_set(&l), instr->loop->live_out = new_set(&l);
    walk(&l, program->top, new_set(&l), false);
    for (Instr *instr = program->top->first, *next = NULL; instr; instr = next) {
        bool dead = !is_needed(&l, instr);
        next = dead ? ir_next_after(instr, program->top) : ir_next_nested(instr, program->top);
        if (dead) ir_remove(instr);
    }
    return l;
}

void pass_sweep(Program *program) {
    analyse(program, true);
}

void pass_release(Program *program, bool sweep) {
    Liveness l = analyse(program, sweep);
    l.releasing = true;
    walk(&l, program->top, new_set(&l), false);
}
