// Streams as clips: any frame of one, edits of its timeline, and functions of images that are given one.
//
//     soft = Blur(video, 2);    ->    soft = video; f@soft { f = Blur(f, 2); }
#include "lang/lower/clips.h"

#include "lang/lower/arguments.h"
#include "lang/lower/buffers/assign_symbol.h"
#include "lang/lower/buffers/frames.h"
#include "lang/lower/buffers/history.h"
#include "lang/lower/expressions.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/nests.h"
#include "lang/lower/values/numbers.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

#include <string.h>

Value clip_frame(Lowerer *l, Symbol *stream, const Expr *expr) {
    if (expr->items.count != 1)
        return lower_error(l, expr->span, "a stream takes one index, a frame's number, as in %s[n][x, y]",
                           stream->name);
    Instr *number = lower_index(l, expr->items.items[0]);
    l->b.span = lower_blame(l, expr->span), l->b.program->indexes = true;
    Symbol *frame = frames_fetch(l, stream, stream->plane[0], number, 0);
    frame->clip = stream;
    return symbol_read(l, frame);
}

typedef struct {
    const char *name, *form;
    int least, most;
    const char *parameters[4];
} Method;

enum { METHOD_FRAME_AT = EDIT_JOIN + 1 };

static const Method methods[] = {
    [EDIT_CUT] = {"cut", "from, to, step = 1, speed = 1", 2, 4, {"from", "to", "step", "speed"}},
    [EDIT_RESAMPLE] = {"resample", "fps", 1, 1, {"fps"}},
    [EDIT_JOIN] = {"then", "other, overlap = 0", 1, 2, {"other", "overlap"}},
    [METHOD_FRAME_AT] = {"frame_at", "seconds", 1, 1, {"seconds"}}};

void clip_methods_list(void (*take)(const char *name)) {
    for (int k = 0; k < COUNT_OF(methods); k++) take(methods[k].name);
}

static Value join(Lowerer *l, Value first, Value second, Instr *overlap, Span span) {
    if (!value_expect(l, second, KIND_STREAM, span)) return no_value;
    Type type = type_join(first.symbol->type, second.symbol->type);
    Symbol *both = symbol_temporary(l, first.symbol->name, type),
           *other = symbol_temporary(l, second.symbol->name, type);
    symbol_assign(l, both, first, span);
    symbol_assign(l, other, second, span);
    l->b.span = lower_blame(l, span);
    Instr *append = build_instr(&l->b, OP_APPEND, TYPE_VOID, 1, &overlap);
    append->var = both->plane[0], append->from = other->plane[0], append->imm.i = EDIT_JOIN;
    return symbol_read(l, both);
}

static bool place_arguments(Lowerer *l, const Method *method, const Expr *call, int *places) {
    bool given[COUNT_OF(method->parameters)] = {0}, fits = call->items.count <= method->most;
    ArgumentMatch match = {method->name, method->parameters, method->most, .given = given};
    for (int k = 0; fits && k < call->items.count; k++)
        if ((places[k] = argument_match(l, &match, call->items.items[k])) < 0) return false;
    for (int k = 0; k < method->least; k++) fits &= given[k];
    if (!fits)
        lower_error(l, call->span, "'%s' is called as %s(%s)", method->name, method->name, method->form);
    return fits;
}

Value clip_method(Lowerer *l, Value base, const Expr *expr) {
    Suggestion suggestion = {.wanted = expr->name};
    int which = 0;
    while (which < COUNT_OF(methods) && strcmp(methods[which].name, expr->name) != 0)
        suggestion_offer(&suggestion, methods[which++].name);
    if (which == COUNT_OF(methods))
        return lower_error(l, expr->span, "a stream has no method '%s'%s", expr->name,
                           suggestion_phrase(l->arena, &suggestion));
    const Method *method = &methods[which];
    int places[COUNT_OF(method->parameters)] = {0};
    if (!place_arguments(l, method, expr, places)) return no_value;
    Value other = no_value;
    Instr *numbers[COUNT_OF(method->parameters)] = {0};
    for (int k = 0; k < expr->items.count; k++) {
        const Expr *argument = expr->items.items[k];
        Value value = lower_expr(l, argument_value(argument));
        if (which == EDIT_JOIN && places[k] == 0)
            other = value;
        else if (value_expect(l, value, KIND_NUMBER, argument->span))
            numbers[places[k]] = build_as(&l->b, TYPE_DOUBLE, value.part[0]);
        else
            return no_value;
    }
    for (int k = method->least; k < method->most; k++)
        if (!numbers[k]) numbers[k] = build_as(&l->b, TYPE_DOUBLE, build_int(&l->b, which == EDIT_CUT));
    l->b.span = lower_blame(l, expr->span), l->b.program->indexes = true;
    l->b.program->retimes |= which != METHOD_FRAME_AT;
    if (which == EDIT_JOIN) return join(l, base, other, numbers[1], expr->span);
    bool asks = which == METHOD_FRAME_AT;
    Instr *instr =
        build_instr(&l->b, asks ? OP_FRAME_AT : OP_EDIT, asks ? TYPE_INT : TYPE_VOID, method->most, numbers);
    instr->from = base.symbol->plane[0];
    if (asks) return value_number(instr);
    Symbol *made = symbol_temporary(l, base.symbol->name, base.symbol->type);
    instr->var = made->plane[0], instr->imm.i = which;
    return symbol_read(l, made);
}

Value lower_drop(Lowerer *l, const BuiltinCall *call) {
    if (nest_walk(l->nest, false))
        return lower_error(l, call->span, "'drop' is for a whole frame, so it belongs outside the block");
    OpenLoop *nest = l->nest;
    while (nest && nest->kind != WALK_FRAME) nest = nest->outer;
    if (nest) nest->drops = true;
    build_instr(&l->b, OP_SKIP, TYPE_VOID, 0, NULL);
    return (Value){.type.kind = KIND_NOTHING};
}

Value clip_map(Lowerer *l, Value inputs, const bool *walked, FrameStep *step, const void *context,
               Span span) {
    if (nest_walk(l->nest, false))
        return lower_error(l, span, "a stream cannot be filtered inside a pixel, box or cell block");
    FramesState state;
    Value frames = value_tuple(l, KIND_TUPLE, inputs.count);
    int clock = 0;
    while (!walked[clock]) clock++;
    l->b.span = span;
    frames_open(l, &state, inputs.items[clock].symbol);
    for (int k = 0; k < inputs.count; k++)
        frames.items[k] = walked[k] ? frames_take(l, inputs.items[k].symbol) : inputs.items[k];
    Value outputs = step(l, frames, context);
    for (int k = 0; k < outputs.count; k++) {
        if (outputs.items[k].type.kind == KIND_IMAGE)
            lower_give(l, outputs.items[k].symbol, k);
        else if (outputs.items[k].type.kind != KIND_NONE)
            outputs.items[k] = lower_error(
                l, span, "this gives %s for each frame, which no stream can hold; call it in a frame block",
                type_phrase(l, outputs.items[k].type));
    }
    history_keep_delays(l, &state.nest.delays);
    frames_close(l, &state);
    for (int k = 0; k < outputs.count; k++)
        if (outputs.items[k].type.kind == KIND_IMAGE)
            outputs.items[k] = frames_port(l, &state, outputs.items[k].symbol, k);
    return outputs;
}
