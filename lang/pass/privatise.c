// Speculative privatisation. A search seldom gives its result a value first, so nothing proves that an
// iteration does not read what the one before it left:
//
//     p@img {                                  saved = img; missed = 0;
//         best = 1e9;                          p@img {                        parallel
//         for (k ...)                              own = 0; has = 0; best = 1e9;
//             if (d < best)             ->         for (k ...) if (d < best) { best = d; own = k; has = 1; }
//                 { best = d; at = k; }            missed |= !has; p = own;
//         p = at;                              }
//     }                                        if (missed) { img = saved; the block as it was, in order }
//
// A variable that every iteration sets needs no guess. If it is used afterwards, only the last one hands it
// on.
#include "lang/pass/passes.h"

#include "lang/ir/copy.h"
#include "lang/pass/roles.h"

static bool in_inner_loop(const Instr *site, const Instr *block) {
    for (const Instr *at = site->parent->owner; at != block; at = at->parent->owner)
        if (at->loop) return true;
    return false;
}

// One assignment under one condition is how a script keeps a value on purpose. A search or a chain of cases
// is more likely to assign on every path that is taken.
static bool is_likely_private(const Use *use, const Instr *block) {
    int chances = 0;
    for (int k = 0; k < use->sites.count; k++)
        if (use->sites.items[k]->op == OP_SET) chances += 1 + in_inner_loop(use->sites.items[k], block);
    return use->var->type < TYPE_STRING && use->sites.items[0]->op == OP_SET && chances > 1;
}

// Whether the iteration's own values decide when a loop ends, by its count or by a `break`, and it may be
// long.
static bool has_open_count(Instr *instr, const Instr *block) {
    enum { FEW_TRIPS = 1024 };
    double trips = 1;
    bool open = instr->op == OP_BLOCK && ir_escapes(instr);
    for (int d = 0; instr->op == OP_BLOCK && d < 4; d++)
        open |= ir_within(instr->args[d], block), trips *= (double)instr->args[d]->range.hi;
    return instr->op == OP_LOOP || (open && trips > FEW_TRIPS);
}

// After a wrong guess the iteration goes on with a wrong value, on which a loop might never end.
static bool may_prolong(const Use *use, const Instr *block) {
    Instr *read = NULL;
    for (int k = 0; !read && k < use->sites.count; k++)
        if (use->sites.items[k]->op != OP_SET) read = use->sites.items[k];
    for (Instr *at = read; at && at != block; at = at->parent->owner)
        if (at->loop) read = at;
    for (; read; read = ir_next_nested(read, block->body))
        if (has_open_count(read, block)) return true;
    return false;
}

// A size that comes of a wrong value might be refused.
static bool may_be_seen(const Instr *instr, const Instr *block) {
    for (int d = 0; instr->op == OP_NEW && d < instr->count; d++)
        if (ir_within(instr->args[d], block)) return true;
    return ir_has_effect(instr);
}

// The block's plan, if nothing but such variables makes it sequential, and all that it does can be undone.
static Kernel *undoable_plan(Program *program, Instr *block) {
    if (!ir_is_block(block) || ir_escapes(block)) return NULL;
    EACH_NESTED (instr, block->body)
        if (may_be_seen(instr, block)) return NULL;
    Kernel *kernel = roles_plan(program, block);
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->role == ROLE_ORDERED ||
            (use->role == ROLE_CARRIED && (!is_likely_private(use, block) || may_prolong(use, block))))
            return NULL;
    }
    return kernel;
}

static void save(Builder *before, Builder *undo, Var *var) {
    if (var->type < TYPE_BUFFER) {
        build_set(undo, var, build_get(before, var));
        return;
    }
    Var *saved = copy_var(before->program, var);
    build_transfer(before, OP_COPY, saved, var, 0);
    build_transfer(undo, OP_COPY, var, saved, 0);
}

// Gives each iteration a variable of its own in that one's place.
static Var *privatise(Program *program, const Use *use) {
    Var *own = copy_var(program, use->var);
    for (int k = 0; k < use->sites.count; k++) {
        Instr *site = use->sites.items[k];
        *(site->op == OP_GET ? &site->from : &site->var) = own;
    }
    return own;
}

// The variable takes its value from the last iteration alone, in the branch that this returns. An integer
// leaves as a total, since vectors can take those.
static Builder keep_last(Program *program, Instr *block, Var *var, Var *own) {
    Builder before = builder_before(program, block), b = builder_in(&before, block->body);
    Instr *last = build_int(&b, 1), *runs = build_has_iterations(&before, block), *zero = build_int(&b, 0);
    for (int d = 0; d < block->loop->rank; d++) {
        Instr *end = build_op2(&before, OP_SUB, block->args[d], build_int(&b, 1));
        last = build_op2(&b, OP_AND, last, build_op2(&b, OP_EQ, block->loop->iv[d], end));
    }
    b = builder_in(&b, build_if(&b, last)->body);
    if (var->type != TYPE_INT) return build_set(&b, var, build_get(&b, own)), b;
    Var *total = copy_var(program, var);
    total->purpose = PURPOSE_LAST_VALUE;
    build_set(&before, total, zero);
    build_fold(&b, total, OP_OR, build_get(&b, own));
    Builder after = builder_after(program, block);
    build_set(&after, var,
              build_op3(&after, OP_SELECT, runs, build_get(&after, total), build_get(&after, var)));
    return b;
}

static void check_set(Builder *b, Var *has, Var *missed) {
    build_fold(b, missed, OP_OR, build_op2(b, OP_XOR, build_get(b, has), build_int(b, 1)));
}

static void guess_private(Program *program, Instr *block, const Use *use, Var *missed) {
    Var *own = privatise(program, use), *has = ir_var(program, use->var->name, TYPE_INT, CELL_INT);
    Builder b = builder_before(program, block->body->first);
    build_set(&b, own, build_constant(&b, own->type, (Scalar){0}));
    build_set(&b, has, build_int(&b, 0));
    for (int k = 0; k < use->sites.count; k++) {
        b = builder_before(program, use->sites.items[k]);
        if (use->sites.items[k]->op == OP_SET)
            build_set(&b, has, build_int(&b, 1));
        else
            check_set(&b, has, missed);
    }
    if (!var_in(block->loop->live_out, use->var)) return;
    b = keep_last(program, block, use->var, own);
    check_set(&b, has, missed);
}

// Adds the branch that undoes a wrong guess, and returns the variable that leads there.
static Var *add_rerun(Program *program, const Kernel *kernel) {
    Instr *block = kernel->root;
    Var *missed = ir_var(program, "missed", TYPE_INT, CELL_INT);
    Builder before = builder_before(program, block), after = builder_after(program, block);
    missed->purpose = PURPOSE_GUESS;
    Builder undo = builder_in(&after, build_if(&after, build_get(&after, missed))->body);
    build_set(&before, missed, build_int(&before, 0));
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->written && use->role != ROLE_PRIVATE) save(&before, &undo, use->var);
    }
    Renaming renaming = renaming_none(program);
    copy_whole(&undo, &renaming, block)->flags |= FLAG_RERUN;
    return missed;
}

static bool is_always_set(const Use *use, const Instr *block) {
    for (int k = 0; use->role == ROLE_LAST && use->var->type < TYPE_STRING && k < use->sites.count; k++)
        if (use->sites.items[k]->op == OP_SET && use->sites.items[k]->parent == block->body) return true;
    return false;
}

static bool privatise_block(Program *program, const Kernel *kernel) {
    Instr *block = kernel->root;
    Var *missed = NULL;
    bool changed = false;
    for (int k = 0; !missed && k < kernel->uses.count; k++)
        if (kernel->uses.items[k]->role == ROLE_CARRIED) missed = add_rerun(program, kernel);
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->role == ROLE_CARRIED)
            guess_private(program, block, use, missed);
        else if (is_always_set(use, block))
            keep_last(program, block, use->var, privatise(program, use));
        else
            continue;
        changed = true;
    }
    return changed;
}

bool pass_privatise(Program *program) {
    bool changed = false;
    EACH_OUTSIDE_BLOCKS (block, program) {
        const Kernel *kernel = block->flags & FLAG_RERUN ? NULL : undoable_plan(program, block);
        if (kernel) changed |= privatise_block(program, kernel);
    }
    return changed;
}
