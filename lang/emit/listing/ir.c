// A line for each instruction, indented by region:
//
//     block %3 %4 -> %5 %6  # pixel at 2:5, kernel 0
//       %7 = load a.1 1 %5 %6
#include "lang/emit/listing/listing.h"

#include "lang/ir/side_table.h"

#include <ctype.h>
#include <inttypes.h>

void list_op(Op op, Text *out) {
    static const char *const names[] = {
#define X(name, flags, cost, spelling) #name,
        IR_OPS(X)
#undef X
    };
    for (const char *at = names[op]; *at; at++) text_format(out, "%c", tolower((unsigned char)*at));
}

void list_number(IrType type, Scalar value, Text *out) {
    if (type == TYPE_INT)
        text_format(out, "%" PRId64, (int64_t)value.i);
    else if (type == TYPE_STRING)
        text_add(out, "\"...\"");
    else if (type == TYPE_FLOAT)
        text_format(out, "%.9gf", (double)value.f);
    else
        text_format(out, "%.17gd", value.d);
}

// Values are numbered in the order of the listing.
static int number_next(SideTable *numbers, const Instr *value) {
    int number = numbers->count;
    side_put(numbers, value, number);
    return number;
}

static void list_value(const SideTable *numbers, const Instr *value, Text *out) {
    text_add(out, " ");
    if (value->op == OP_CONST)
        list_number(value->type, value->imm, out);
    else
        text_format(out, "%%%d", side_get(numbers, value));
}

static void list_var(const Var *var, Text *out) {
    if (var) text_format(out, " %s.%d", var->name && *var->name ? var->name : "_", var->id);
}

static void list_loop(const Instr *instr, SideTable *numbers, Text *out) {
    const Loop *loop = instr->loop;
    if (instr->op == OP_BLOCK) text_add(out, " ->");
    for (int d = 0; instr->op == OP_BLOCK && d < 4; d++) {
        number_next(numbers, loop->iv[d]);
        if (d < loop->rank) list_value(numbers, loop->iv[d], out);
    }
    int line = 0, column = 0;
    if (instr->span.source) span_locate(instr->span, &line, &column);
    text_format(out, "  # %s at %d:%d", walk_names[loop->kind], line, column);
    if (loop->kernel) text_format(out, ", kernel %d", loop->kernel->id);
}

static void list_region(const Region *region, int depth, SideTable *numbers, Text *out) {
    EACH_INSTR (instr, region) {
        text_format(out, "%*s", 2 * depth, "");
        if (instr->type != TYPE_VOID || instr->op == OP_SCOPE)
            text_format(out, "%%%d = ", number_next(numbers, instr));
        list_op(instr->op, out);
        if (instr->op == OP_FOLD || instr->op == OP_UPDATE) text_add(out, " "), list_op(instr->fold, out);
        list_var(instr->var, out);
        list_var(instr->from, out);
        for (int k = 0; k < (instr->op == OP_BLOCK ? instr->loop->rank : instr->count); k++)
            list_value(numbers, instr->args[k], out);
        if (instr->op == OP_EXIT) list_value(numbers, instr->target, out);
        if (ir_is(instr, IS_HOST) && instr->imm.i) text_format(out, " [%" PRId64 "]", (int64_t)instr->imm.i);
        if (instr->flags & FLAG_INTERIOR) text_add(out, "  # in range in the interior");
        if (instr->loop) list_loop(instr, numbers, out);
        text_add(out, "\n");
        list_region(instr->body, depth + 1, numbers, out);
        if (instr->other && instr->other->first) text_format(out, "%*selse\n", 2 * depth, "");
        list_region(instr->other, depth + 1, numbers, out);
    }
}

void list_ir(const Program *program, Text *out) {
    SideTable numbers = side_table(program);
    list_region(program->top, 0, &numbers, out);
}
