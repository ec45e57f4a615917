// Values as text: printed, as a fault's message, or as a mask of letters.
#include "rt/eval/machine.h"

#include "lang/ir/format.h"
#include "lang/limits.h"
#include "rt/eval/table.h"
#include "rt/text/dots.h"
#include "rt/text/layout.h"
#include "rt/thread.h"

#include <stdlib.h>

static Scalar word(const Machine *machine, const Instr *instr, int k) {
    return machine->caller.values[instr->args[k]->id];
}

static void add_words(const Machine *machine, const Instr *instr, int first, const char *between, Text *out) {
    for (int k = first; k < instr->count; k++) {
        if (k > first) text_add(out, between);
        format_plainly(out, instr->args[k]->type, word(machine, instr, k));
    }
}

// Lines are written in batches, but a slow script's appear as they come.
static Flow note_printed(Task *task, const Instr *print, const Text *out, size_t before) {
    enum { BATCH = 1 << 16, WORKER_BATCH = 1 << 22 };
    if (out->failed) return task_fault(task, print->span, "out of memory");
    task->waiting += out->length - before;
    if (print->op == OP_SAY) return FLOW_ON;
    bool due = task->worker ? task->waiting > WORKER_BATCH
                            : task->waiting > BATCH || thread_clock() - task->flushed > 0.02;
    return !due || task_flush(task) ? FLOW_ON : FLOW_FAULT;
}

Flow words_result(Machine *machine, const Instr *result, const Scalar *parts) {
    Task *task = machine->task;
    size_t before = task->printed.length;
    if (!machine->prints) return FLOW_ON;
    task->run->options.result_line(&machine->program->results.items[result->imm.i].type, parts,
                                   &task->printed);
    return note_printed(task, result, &task->printed, before);
}

Flow words_print(Machine *machine, const Instr *print) {
    Task *task = machine->task;
    const RowTable *table = print->imm.p;
    if (!machine->prints || (table && table->port < 0)) return FLOW_ON;
    if (table && !task->rows && !(task->rows = calloc((size_t)machine->program->outputs.count, sizeof(Text))))
        return task_fault(task, print->span, "out of memory");
    Text *out = table ? &task->rows[table->port] : &task->printed;
    size_t before = out->length;
    if (table) {
        table_add_row(out, print, machine->caller.values);
    } else {
        add_words(machine, print, 0, " ", out);
        text_add(out, print->op == OP_SAY ? " " : "\n");
    }
    return note_printed(task, print, out, before);
}

Flow words_fail(Machine *machine, const Instr *fail) {
    Text message = {0};
    add_words(machine, fail, 0, "", &message);
    task_fault(machine->task, fail->span, "%s", text_string(&message));
    text_free(&message);
    return FLOW_FAULT;
}

typedef struct {
    Machine *machine;
    const Var *var;
} MaskTarget;

static uint8_t *make_mask(void *context, int64_t width, int64_t height, int64_t *stride, Error *error) {
    const MaskTarget *canvas = context;
    Accessor *accessor = canvas->machine->caller.accessor;
    const int64_t size[] = {width, height};
    if (ir_shape_problem(CELL_BYTE, 2, size)) return error_set(error, "this is too much text to draw"), NULL;
    Buffer *mask = buffer_create(accessor, shape_make(CELL_BYTE, 2, size), true);
    machine_set(canvas->machine, canvas->var, (Scalar){.p = mask});
    if (!mask || !buffer_to_host(accessor, mask, 0)) return NULL;
    *stride = mask->shape.stride[0];
    return (uint8_t *)mask->host.bytes;
}

static bool draw_in_font(MaskTarget *canvas, const Instr *text, const char *words, Error *error) {
    const char *font = word(canvas->machine, text, 0).s;
    float size = word(canvas->machine, text, 1).f;
    if (!(size >= 1 && size <= LIMIT_FONT_SIZE))
        return error_set(error, "a font's size must be from 1 to %d, but is %g", LIMIT_FONT_SIZE,
                         (double)size);
    int margin = (int)word(canvas->machine, text, 2).i;
    return layout_draw(&(TextRequest){words, font ? font : "", size, margin, make_mask, canvas}, error);
}

Flow words_draw(Machine *machine, const Instr *text) {
    MaskTarget canvas = {machine, text->var};
    Fault *fault = &machine->task->fault;
    Text words = {0};
    add_words(machine, text, text->imm.i ? 3 : 0, " ", &words);
    bool drawn = text->imm.i ? draw_in_font(&canvas, text, text_string(&words), &fault->error)
                             : dots_draw(text_string(&words), make_mask, &canvas, &fault->error);
    text_free(&words);
    if (!drawn) fault->span = text->span;
    return drawn ? FLOW_ON : FLOW_FAULT;
}
