// A float sum across the iterations of an outermost block adds in double precision and rounds once, so that
// the order of the additions does not show.
//
//     p@img { s += p.Y; }    ->    sum = double(s); p@img { sum += double(p.Y); } s = float(sum);
#include "lang/pass/passes.h"

#include "lang/ir/build.h"
#include "lang/loop/index/dependence.h"
#include "lang/pass/uses.h"

bool float_sums_need_indexes(const Program *program) {
    EACH_NESTED (instr, program->top)
        if (instr->op == OP_UPDATE && instr->var->cell == CELL_FLOAT && ir_in_block(instr)) return true;
    return false;
}

static void settle(Builder at, Var *var, Var *sum) {
    if (var->type == TYPE_BUFFER)
        build_transfer(&at, OP_SETTLE, var, sum, 0);
    else
        build_set(&at, var, build_op1(&at, OP_TO_FLOAT, build_get(&at, sum)));
}

static void start(Builder at, Var *var, Var *sum) {
    Instr *size[4];
    for (int d = 0; d < 4 && var->type == TYPE_BUFFER; d++) size[d] = build_size(&at, var, d);
    if (var->type == TYPE_BUFFER)
        build_new(&at, sum, 4, size);
    else
        build_set(&at, sum, build_op1(&at, OP_TO_DOUBLE, build_get(&at, var)));
}

static void add_in_double(Program *program, Instr *block, const Use *use) {
    Var *var = use->var;
    Var *sum = ir_var(program, var->name, var->type == TYPE_BUFFER ? TYPE_BUFFER : TYPE_DOUBLE, CELL_DOUBLE);
    sum->float_sum = true;
    start(builder_before(program, block), var, sum);
    for (int k = 0; k < use->sites.count; k++) {
        Instr *site = use->sites.items[k];
        Builder at = builder_before(program, site);
        site->var = sum;
        site->args[site->count - 1] = build_op1(&at, OP_TO_DOUBLE, site->args[site->count - 1]);
    }
    settle(builder_after(program, block), var, sum);
    EACH_NESTED (instr, block->body)
        if (instr->op == OP_EXIT && !ir_within(instr->target, block))
            settle(builder_before(program, instr), var, sum);
}

static bool needs_double(Program *program, const Kernel *kernel, const Use *use) {
    const Var *var = use->var;
    if (use->sites.items[0]->fold != OP_ADD) return false;
    if (var->type == TYPE_FLOAT) return use_only(use, OP_FOLD);
    return var->cell == CELL_FLOAT && use_only(use, OP_UPDATE) &&
           !dependence_plainly_distinct(program, kernel, use);
}

void pass_float_sums(Program *program) {
    EACH_OUTSIDE_BLOCKS (instr, program) {
        if (!ir_is_block(instr)) continue;
        const Kernel *kernel = uses_collect(program, instr);
        for (int k = 0; k < kernel->uses.count; k++)
            if (needs_double(program, kernel, kernel->uses.items[k]))
                add_in_double(program, instr, kernel->uses.items[k]);
    }
}
