// Values as text: printed, as a fault's message, or as a mask of letters.
#include "rt/eval/machine.h"

#include "lang/limits.h"
#include "lang/prelude/font.h"
#include "rt/thread.h"

#include <inttypes.h>

static void add_words(const Machine *machine, const Instr *instr, const char *between, Text *out) {
    for (int k = 0; k < instr->count; k++) {
        Scalar value = machine->caller.values[instr->args[k]->id];
        if (k) text_add(out, between);
        if (instr->args[k]->type == TYPE_INT)
            text_format(out, "%" PRId64, (int64_t)value.i);
        else if (instr->args[k]->type == TYPE_FLOAT)
            text_add_float(out, value.f);
        else if (value.s)
            text_add(out, value.s);
    }
}

// Lines are written in batches, but a slow script's appear as they come.
Flow words_print(Machine *machine, const Instr *print) {
    enum { BATCH = 1 << 16, LANE_BATCH = 1 << 22 };
    Strand *strand = machine->strand;
    if (!machine->loud) return FLOW_ON;
    add_words(machine, print, " ", &strand->printed);
    text_add(&strand->printed, print->op == OP_SAY ? " " : "\n");
    if (print->op == OP_SAY) return FLOW_ON;
    bool due = strand->lane ? strand->printed.length > LANE_BATCH
                            : strand->printed.length > BATCH || thread_clock() - strand->flushed > 0.02;
    return !due || strand_flush(strand) ? FLOW_ON : FLOW_FAULT;
}

Flow words_fail(Machine *machine, const Instr *fail) {
    Text message = {0};
    add_words(machine, fail, "", &message);
    strand_fault(machine->strand, fail->span, "%s", text_string(&message));
    text_free(&message);
    return FLOW_FAULT;
}

// Measures the text in letters, and draws it where there is a mask. A character outside ASCII is one letter.
static void lay_out(const char *text, Buffer *mask, int64_t size[2]) {
    enum { PITCH = FONT_WIDTH + 1, LINE = FONT_HEIGHT + 2 };
    int64_t left = 0, top = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '\n') left = 0, top += LINE;
        if (*at == '\n' || (*at & 0xC0) == 0x80 || left + PITCH > LIMIT_IMAGE_SIDE) continue;
        for (int y = 0; mask && y < FONT_HEIGHT; y++)
            for (int x = 0; x < FONT_WIDTH; x++)
                mask->host.bytes[(top + y) * mask->shape.stride[0] + left + x] = (char)font_pixel(*at, x, y);
        left += PITCH;
        if (left > size[0]) size[0] = left;
    }
    size[1] = top + FONT_HEIGHT;
}

Flow words_draw(Machine *machine, const Instr *text) {
    Link *link = machine->caller.link;
    Text words = {0};
    int64_t size[2] = {1, 1};
    add_words(machine, text, " ", &words);
    lay_out(text_string(&words), NULL, size);
    const char *problem = ir_shape_problem(CELL_BYTE, 2, size);
    Buffer *mask = problem ? NULL : buffer_create(link, shape_make(CELL_BYTE, 2, size), true);
    bool drawn = mask && buffer_to_host(link, mask, 0);
    if (drawn) lay_out(text_string(&words), mask, size);
    machine_set(machine, text->var, (Scalar){.p = mask});
    text_free(&words);
    if (problem) return strand_fault(machine->strand, text->span, "this is too much text to draw");
    return drawn ? FLOW_ON : FLOW_FAULT;
}
