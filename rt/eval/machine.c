#include "rt/eval/machine.h"

#include "rt/eval/pass.h"
#include "rt/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_CACHE_BYTES = 1 << 30 };

void strand_start(Strand *strand, const Run *run, KeptStrings *kept, Shelves *shelves) {
    const Engine *engine = run->engine;
    Gpu *gpu = engine_working_gpu(engine);
    *strand = (Strand){
        .run = run,
        .kept = kept,
        .shelves = shelves,
        .link = {engine->memory, gpu ? gpu : engine->gpu, engine->ledger, .error = &strand->fault.error}};
}

void strand_end(Strand *strand) {
    link_close(&strand->link);
    text_free(&strand->printed);
    for (int k = 0; strand->rows && k < strand->run->program->outputs.count; k++) text_free(&strand->rows[k]);
    free(strand->rows);
}

Flow strand_fault(Strand *strand, Span span, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(strand->fault.error.message, sizeof strand->fault.error.message, format, args);
    va_end(args);
    strand->fault.span = span;
    return FLOW_FAULT;
}

bool strand_flush(Strand *strand) {
    Text *printed = &strand->printed;
    if (printed->failed) return error_set(&strand->fault.error, "out of memory");
    if (!strand->waiting) return true;
    const Run *run = strand->run;
    Error *error = &strand->fault.error;
    bool written = (!strand->lane || lane_await_turn(strand->lane)) &&
                   (!printed->length || run->print(run->context, printed->chars, printed->length, error));
    for (int k = 0; strand->rows && k < run->program->outputs.count; k++) {
        Text *rows = &strand->rows[k];
        written =
            written && (!rows->length || run->outputs[k]->add_rows(run->outputs[k], rows->chars, error));
        text_clear(rows);
    }
    text_clear(printed);
    strand->waiting = 0;
    strand->flushed = thread_clock();
    return written;
}

void strand_take_back(Strand *strand) {
    text_clear(&strand->printed);
    for (int k = 0; strand->rows && k < strand->run->program->outputs.count; k++)
        text_clear(&strand->rows[k]);
    strand->waiting = 0;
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

Machine *machine_create(Strand *strand, const Machine *from, const uint64_t *live) {
    const Program *program = strand->run->program;
    int given = from ? from->given_count : count_given(program);
    size_t scalars =
        (size_t)program->value_count + (size_t)program->vars.count + (size_t)given + (size_t)given / 4;
    Machine *machine = calloc(1, sizeof *machine + scalars * sizeof(Scalar) + (size_t)given * sizeof(IrType));
    Text *strings = machine ? calloc((size_t)program->string_slots + 1, sizeof *strings) : NULL;
    if (!strings) return free(machine), error_set(strand->link.error, "out of memory"), NULL;
    Scalar *values = (Scalar *)(machine + 1), *vars = values + program->value_count;
    *machine = (Machine){.caller = {strand->run->engine, values, vars, &strand->link, .replay = replay},
                         .strand = strand,
                         .program = program,
                         .loud = from ? from->loud : !strand->run->silent,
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

bool run_program(const Run *run, Fault *fault) {
    Strand strand;
    KeptStrings kept = {.lock = PTHREAD_MUTEX_INITIALIZER};
    Shelves shelves = {.lock = PTHREAD_MUTEX_INITIALIZER,
                       .budget.bytes = run->cache_bytes ? run->cache_bytes : USUAL_CACHE_BYTES};
    strand_start(&strand, run, &kept, &shelves);
    Machine *machine = machine_create(&strand, NULL, NULL);
    bool done = machine && eval_range(machine, run->program->top->first, NULL) == FLOW_ON &&
                stream_monitor(machine) == FLOW_ON;
    *fault = strand.fault;
    // What was printed before a fault is still shown.
    if (!strand_flush(&strand) && done) *fault = strand.fault, done = false;
    shelves_clear(&shelves);
    machine_destroy(machine);
    strand_end(&strand);
    strings_free(&kept);
    for (int k = 0; k < run->engine->gpu_count; k++) gpu_forget_stop(run->engine->gpus[k], run->engine->stop);
    return done;
}
