// Scalar promotion. A cell that every iteration folds into is a total in disguise, and so is a flag. Vectors
// take totals in their lanes, where a scatter or a last value goes lane by lane.
//
//     p@img { s[1] += p.G; }                ->    t = 0; p@img { t += p.G; } s[1] += t;
//     c@a { if (c > 9) changed = 1; }       ->    t = 0; c@a { if (c > 9) t |= 1; } if (t) changed = 1;
#include "lang/pass/passes.h"

#include "lang/ir/apply.h"
#include "lang/ir/build.h"
#include "lang/pass/roles.h"
#include "lang/pass/uses.h"

enum { MOST_TOTALS = 64 };

static bool has_fixed_place(const Instr *update, const Instr *block) {
    for (int k = 0; k <= ir_index_count(update); k++)
        if (ir_within(update->args[k], block)) return false;
    return true;
}

static Instr *neutral(Builder *b, const Var *total, Op fold) {
    if (total->float_sum) return build_constant(b, TYPE_DOUBLE, scalar_double(-0.0));
    return build_int(b, fold == OP_MIN ? INT32_MAX : fold == OP_MAX ? INT32_MIN : -(fold == OP_AND));
}

static void promote_cell(Program *program, Instr *block, Instr *update) {
    Var *total = ir_var(program, update->var->name, cell_value_type(update->var->cell), update->var->cell);
    total->float_sum = update->var->float_sum;
    Builder before = builder_before(program, block), here = builder_before(program, update);
    build_set(&before, total, neutral(&before, total, update->fold));
    build_fold(&here, total, update->fold, ir_stored_value(update));
    ir_remove(update);
    Builder after = builder_after(program, block);
    // The guard may rest on there being an iteration.
    update->args[0] = build_op2(&after, OP_AND, update->args[0], build_has_iterations(&after, block));
    update->args[update->count - 1] = build_get(&after, total);
    ir_insert(after.region, after.before, update);
}

static bool is_flag(const Use *use, const Instr *block) {
    if (use->role != ROLE_LAST || !use_only(use, OP_SET)) return false;
    const Instr *value = use->sites.items[0]->args[0];
    for (int k = 1; k < use->sites.count; k++)
        if (use->sites.items[k]->args[0] != value) return false;
    return !ir_within(value, block);
}

static void promote_flag(Program *program, Instr *block, const Use *use) {
    Var *raised = ir_var(program, use->var->name, TYPE_INT, CELL_INT);
    raised->purpose = PURPOSE_LAST_VALUE;
    Builder b = builder_before(program, block);
    build_set(&b, raised, build_int(&b, 0));
    for (int k = 0; k < use->sites.count; k++) {
        b = builder_before(program, use->sites.items[k]);
        build_fold(&b, raised, OP_OR, build_int(&b, 1));
        ir_remove(use->sites.items[k]);
    }
    b = builder_after(program, block);
    b = builder_in(&b, build_if(&b, build_get(&b, raised))->body);
    build_set(&b, use->var, use->sites.items[0]->args[0]);
}

static bool promote_block(Program *program, Instr *block) {
    const Kernel *kernel = roles_plan(program, block);
    int totals = 0;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (is_flag(use, block)) promote_flag(program, block, use), totals++;
        for (int n = 0; use->role == ROLE_SCATTER && n < use->sites.count && totals < MOST_TOTALS; n++)
            if (has_fixed_place(use->sites.items[n], block))
                promote_cell(program, block, use->sites.items[n]), totals++;
    }
    return totals;
}

// A quick look, since most blocks have nothing to plan for.
static bool may_promote(const Instr *block) {
    EACH_NESTED (instr, block->body)
        if (instr->op == OP_UPDATE ? has_fixed_place(instr, block)
                                   : instr->op == OP_SET && !ir_within(instr->args[0], block) &&
                                         var_in(block->loop->live_out, instr->var))
            return true;
    return false;
}

bool pass_promote(Program *program) {
    bool changed = false;
    EACH_OUTSIDE_BLOCKS (block, program)
        if (ir_is_block(block) && !(block->flags & FLAG_RERUN) && !ir_escapes(block) && may_promote(block))
            changed |= promote_block(program, block);
    return changed;
}
