#include "rt/eval/machine.h"

#include "rt/clip/stream.h"
#include "rt/clip/traversal.h"
#include "rt/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void task_start(Task *task, const Run *run, KeptStrings *kept, FrameCaches *caches) {
    const Engine *engine = run->engine;
    Gpu *gpu = engine_working_gpu(engine);
    *task = (Task){
        .run = run,
        .kept = kept,
        .caches = caches,
        .accessor = {engine->memory, gpu ? gpu : engine->gpu, engine->profiler, .error = &task->fault.error}};
}

void task_end(Task *task) {
    accessor_close(&task->accessor);
    text_free(&task->printed);
    for (int k = 0; task->rows && k < task->run->program->outputs.count; k++) text_free(&task->rows[k]);
    free(task->rows);
}

Flow task_fault(Task *task, Span span, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(task->fault.error.message, sizeof task->fault.error.message, format, args);
    va_end(args);
    task->fault.span = span;
    return FLOW_FAULT;
}

Flow fault_never_made(Machine *machine, const Instr *instr, const Var *var) {
    return task_fault(machine->task, instr->span, "'%s' has no value here: it was never made", var->name);
}

Flow fault_at(Machine *machine, const Instr *instr) {
    if (!machine->task->fault.span.source) machine->task->fault.span = instr->span;
    return FLOW_FAULT;
}

bool task_flush(Task *task) {
    Text *printed = &task->printed;
    if (printed->failed) return error_set(&task->fault.error, "out of memory");
    if (!task->waiting) return true;
    const Run *run = task->run;
    Error *error = &task->fault.error;
    bool written = (!task->worker || worker_await_turn(task->worker)) &&
                   (!printed->length ||
                    run->options.print(run->options.context, printed->chars, printed->length, error));
    for (int k = 0; task->rows && k < run->program->outputs.count; k++) {
        Text *rows = &task->rows[k];
        written =
            written && (!rows->length || run->outputs[k]->add_rows(run->outputs[k], rows->chars, error));
        text_clear(rows);
    }
    text_clear(printed);
    task->waiting = 0;
    task->flushed = thread_clock();
    return written;
}

void task_take_back(Task *task) {
    text_clear(&task->printed);
    for (int k = 0; task->rows && k < task->run->program->outputs.count; k++) text_clear(&task->rows[k]);
    task->waiting = 0;
}

Scalar held_share(IrType type, Scalar value) {
    if (type == TYPE_BUFFER) buffer_share(value.p);
    if (type == TYPE_STREAM && value.p) ((Stream *)value.p)->references++;
    return value;
}

void held_release(IrType type, Scalar value) {
    if (type == TYPE_BUFFER) buffer_release(value.p);
    if (type == TYPE_STREAM) stream_release(value.p);
}

void machine_set(Machine *machine, const Var *var, Scalar value) {
    held_release(var->type, machine->caller.vars[var->id]);
    machine->caller.vars[var->id] = value;
}

static bool replay(Caller *caller, const Instr *defer) {
    return eval_deferred((Machine *)caller, defer) == FLOW_ON;
}

static int count_given(const Program *program) {
    int count = 4 * program->outputs.count;
    EACH_NESTED (instr, program->top)
        if (instr->op == OP_GIVE && instr->imm.i >= count) count = (int)instr->imm.i / 4 * 4 + 4;
    return count;
}

Machine *machine_create(Task *task, const Machine *from, const uint64_t *live) {
    const Program *program = task->run->program;
    int given = from ? from->given_count : count_given(program);
    size_t scalars =
        (size_t)program->value_count + (size_t)program->vars.count + (size_t)given + (size_t)given / 4;
    Machine *machine = calloc(1, sizeof *machine + scalars * sizeof(Scalar) + (size_t)given * sizeof(IrType));
    Text *strings = machine ? calloc((size_t)program->string_slots + 1, sizeof *strings) : NULL;
    if (!strings) return free(machine), error_set(task->accessor.error, "out of memory"), NULL;
    Scalar *values = (Scalar *)(machine + 1), *vars = values + program->value_count;
    *machine = (Machine){.caller = {task->run->engine, values, vars, &task->accessor, .replay = replay},
                         .task = task,
                         .program = program,
                         .prints = from ? from->prints : !task->run->options.silent,
                         .given_count = given,
                         .given = vars + program->vars.count,
                         .given_tags = (Tags *)(vars + program->vars.count + given),
                         .given_types = (IrType *)(values + scalars),
                         .strings = strings};
    if (from) memcpy(values, from->caller.values, (size_t)program->value_count * sizeof *values);
    for (int k = 0; !from && k < program->constants.count; k++)
        values[program->constants.items[k]->id] = program->constants.items[k]->imm;
    for (int k = 0; from && k < program->vars.count; k++) {
        const Var *var = program->vars.items[k];
        if (var_in(live, var)) vars[k] = held_share(var->type, from->caller.vars[k]);
    }
    return machine;
}

void machine_forget_given(Machine *machine) {
    frame_release(&machine->offered);
    machine->dropped = false;
    for (int k = 0; k < machine->given_count; k++) {
        held_release(machine->given_types[k], machine->given[k]);
        machine->given[k].p = NULL;
    }
}

void machine_destroy(Machine *machine) {
    if (!machine) return;
    machine_forget_given(machine);
    for (int k = 0; k < machine->program->vars.count; k++)
        held_release(machine->program->vars.items[k]->type, machine->caller.vars[k]);
    for (int k = 0; k <= machine->program->string_slots; k++) text_free(&machine->strings[k]);
    free(machine->strings), free(machine);
}
