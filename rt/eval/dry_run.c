#include "rt/eval/dry_run.h"

#include "lang/ir/apply.h"

#include <string.h>

// A shortage of memory leaves the variable empty, and its kernels uncompiled.
static void make_without_cells(Machine *m, const Var *var, const Shape *shape) {
    Error ignored;
    Accessor accessor = {.memory = m->caller.accessor->memory, .error = &ignored};
    bool plain = shape && shape->cell != CELL_LIST;
    machine_set(m, var, (Scalar){.p = plain ? buffer_create(&accessor, *shape, false) : NULL});
}

static const Shape *shape_in(const Machine *m, const Var *var) {
    const Buffer *buffer = var->type == TYPE_BUFFER ? m->caller.vars[var->id].p : NULL;
    return buffer ? &buffer->shape : NULL;
}

Machine *dry_run_begin(const Machine *machine, const Instr *tuned) {
    const Program *program = machine->program;
    if (!scheduler_is_first_at(machine->task->run->scheduler, tuned)) return NULL;
    Machine *before = machine_create(machine->task, NULL, NULL);
    if (!before) return NULL;
    memcpy(before->caller.values, machine->caller.values, (size_t)program->value_count * sizeof(Scalar));
    for (int k = 0; k < program->vars.count; k++) {
        const Var *var = program->vars.items[k];
        if (var->type == TYPE_BUFFER) make_without_cells(before, var, shape_in(machine, var));
        if (var->type < TYPE_BUFFER) before->caller.vars[k] = machine->caller.vars[k];
    }
    return before;
}

static void make_new(Machine *m, const Instr *instr) {
    int64_t size[4] = {0};
    for (int d = 0; d < instr->count; d++) size[d] = m->caller.values[instr->args[d]->id].i;
    if (ir_shape_problem(instr->var->cell, instr->count, size)) return;
    Shape shape = shape_make(instr->var->cell, instr->count, size);
    make_without_cells(m, instr->var, &shape);
}

// Each loop has one trip, nothing exits, and what would come from cells or files is 0.
static void dry_run(Machine *m, const Instr *instr) {
    Scalar *values = m->caller.values, *vars = m->caller.vars;
    Instr *const *args = instr->args;
    const Shape *shape = instr->from ? shape_in(m, instr->from) : NULL;
    if (instr->op == OP_FRAMES) return;
    if (instr->loop && instr->loop->kernel)
        scheduler_anticipate(m->task->run->scheduler, instr->loop->kernel, &m->caller);
    else if (instr->body) {
        bool both = instr->op != OP_IF || instr->flags & FLAG_TUNED;
        if (both || values[args[0]->id].i)
            EACH_INSTR (inner, instr->body) dry_run(m, inner);
        if (both || !values[args[0]->id].i)
            EACH_INSTR (inner, instr->other) dry_run(m, inner);
    } else if (ir_is(instr, IS_PURE) && !ir_is(instr, IS_HOST))
        values[instr->id] = op_apply(instr->op, args[0]->type, values[args[0]->id],
                                     values[args[instr->count > 1]->id], values[args[instr->count - 1]->id]);
    else if (instr->op == OP_GET && instr->from)
        values[instr->id] = vars[instr->from->id];
    else if (instr->op == OP_SET)
        vars[instr->var->id] = values[args[0]->id];
    else if (instr->op == OP_NEW)
        make_new(m, instr);
    else if (instr->op == OP_COPY && shape)
        make_without_cells(m, instr->var, shape);
    else if (instr->op == OP_SIZE && shape)
        values[instr->id].i = shape->size[instr->imm.i];
}

void dry_run_end(Machine *before, const Instr *tuned) {
    if (before) dry_run(before, tuned);
    machine_destroy(before);
}
