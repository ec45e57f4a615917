#include "lang/lower/builtins/words.h"

#include "lang/ir/format.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

#include <stdio.h>

static void add_words(Lowerer *l, InstrList *words, Value value, Span span) {
    Kind kind = value.type.kind;
    for (int k = 0; kind == KIND_TUPLE && k < value.count; k++) add_words(l, words, value.items[k], span);
    if (kind == KIND_TUPLE || kind == KIND_NONE) return;
    if (kind != KIND_STRING && !value_has_components(value))
        lower_error(l, span, "only numbers, colours and strings can be printed, not %s", kind_phrase(kind));
    else
        for (int k = 0; k < type_components(value.type); k++) VECTOR_PUSH(l->arena, *words, value.part[k]);
}

Instr *lower_words(Lowerer *l, Op op, const Value *values, int count, Span span) {
    InstrList words = {0};
    for (int k = 0; k < count; k++) add_words(l, &words, values[k], span);
    Instr *instr = build_instr(&l->b, op, TYPE_VOID, words.count, words.items);
    instr->turn = l->turn;
    instr->span = span;
    return instr;
}

Value words_lower_print(Lowerer *l, const BuiltinCall *call) {
    bool muted = false;
    for (const Call *outer = l->call; outer; outer = outer->caller)
        muted |= outer->function && outer->function->muted;
    if (!muted) lower_words(l, OP_PRINT, call->args, call->count, call->span);
    return (Value){.type.kind = KIND_NOTHING};
}

// A library's complaint is about what the script passed to it, so it is shown at that call.
Value words_lower_fail(Lowerer *l, const BuiltinCall *call) {
    Span span = call->span;
    InstrList words = {0}, spaced = {0};
    for (int k = 0; k < call->count; k++) add_words(l, &words, call->args[k], span);
    for (int k = 0; k < words.count; k++) {
        if (k) VECTOR_PUSH(l->arena, spaced, build_string(&l->b, " "));
        VECTOR_PUSH(l->arena, spaced, words.items[k]);
    }
    lower_fail_unless(l, build_int(&l->b, 0), lower_blame(l, span), spaced.count, spaced.items);
    return (Value){.type.kind = KIND_NOTHING};
}

Value words_lower_format(Lowerer *l, const BuiltinCall *call) {
    for (int k = 0; k < call->count; k++)
        if (call->args[k].type.kind == KIND_NONE) return no_value;
    if (!value_expect(l, call->args[0], KIND_STRING, call->span)) return no_value;
    Instr *format = lower_words(l, OP_FORMAT, call->args, call->count, call->span);
    format->type = TYPE_STRING;
    if (format->args[0]->op != OP_CONST) return (Value){.type.kind = KIND_STRING, .part = {format}};
    Text trial = {0};
    char problem[128] = "";
    if (!format_apply(&trial, format, NULL)) snprintf(problem, sizeof problem, "%s", text_string(&trial));
    text_free(&trial);
    if (*problem) return lower_error(l, call->span, "%s", problem);
    return (Value){.type.kind = KIND_STRING, .part = {format}};
}
