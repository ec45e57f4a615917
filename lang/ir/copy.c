#include "lang/ir/copy.h"

static Var *renamed_var(const Program *program, const Renaming *renaming, Var *var) {
    Var *other = side_get_var(program, &renaming->vars, var);
    return other ? other : var;
}

static Instr *copy_detached(Program *program, Renaming *renaming, const Instr *old) {
    Instr *instr = ir_instr(program, old->op, old->type, old->count, old->span);
    for (int k = 0; k < old->count; k++) {
        Instr *other = side_get_instr(&renaming->values, old->args[k]);
        instr->args[k] = other ? other : old->args[k];
    }
    Instr *target = side_get_instr(&renaming->values, old->target);
    instr->target = target ? target : old->target;
    instr->fold = old->fold, instr->flags = old->flags, instr->imm = old->imm, instr->range = old->range;
    instr->var = renamed_var(program, renaming, old->var),
    instr->from = renamed_var(program, renaming, old->from);
    return side_put_instr(&renaming->values, old, instr);
}

Instr *copy_shell(Builder *builder, Renaming *renaming, const Instr *old) {
    Program *program = builder->program;
    Instr *instr = copy_detached(program, renaming, old);
    if (old->body) instr->body = ir_region(program, instr);
    if (old->other) instr->other = ir_region(program, instr);
    if (old->loop) *(instr->loop = ARENA_NEW(program->arena, Loop)) = *old->loop;
    for (int d = 0; old->loop && old->op == OP_BLOCK && d < 4; d++)
        instr->loop->iv[d] = copy_detached(program, renaming, old->loop->iv[d]);
    ir_insert(builder->region, builder->before, instr);
    return instr;
}

Instr *copy_whole(Builder *builder, Renaming *renaming, const Instr *old) {
    Instr *instr = copy_shell(builder, renaming, old);
    Builder body = builder_in(builder, instr->body), other = builder_in(builder, instr->other);
    EACH_INSTR (inner, old->body) copy_whole(&body, renaming, inner);
    EACH_INSTR (inner, old->other) copy_whole(&other, renaming, inner);
    return instr;
}

Var *copy_var(Program *program, const Var *var) {
    Var *copy = ir_var(program, var->name, var->type, var->cell);
    copy->unclamped = var->unclamped, copy->narrow = var->narrow, copy->float_sum = var->float_sum;
    return copy;
}
