#include "lang/lower/buffers/frames.h"

#include "lang/lower/buffers/bundles.h"
#include "lang/lower/buffers/cells.h"
#include "lang/lower/buffers/yuv.h"
#include "lang/lower/values/nests.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/types.h"

void frames_read_time(Lowerer *l) {
    l->frame = build_instr(&l->b, OP_FRAME, TYPE_INT, 0, NULL);
    l->time = build_instr(&l->b, OP_TIME, TYPE_FLOAT, 0, NULL);
}

// At the start of the frame, or of the program, since a kernel cannot ask for it.
Value frames_read_mouse(Lowerer *l) {
    Builder start =
        l->frame ? builder_after(l->b.program, l->frame) : builder_before(l->b.program, l->prologue);
    Value mouse = {.type = vector_type(4, 1)};
    for (int k = 0; k < 4; k++)
        (mouse.part[k] = build_instr(&start, OP_MOUSE, TYPE_FLOAT, 0, NULL))->imm.i = k;
    return mouse;
}

void frames_open(Lowerer *l, FramesState *state, Symbol *clock) {
    state->taken_at = -1;
    state->outer = l->b, state->frame = l->frame, state->time = l->time;
    Instr *frames = build_nest(&l->b, OP_FRAMES);
    frames->from = clock->plane[0];
    frames->var = ir_var(l->b.program, clock->name, TYPE_STREAM, CELL_BYTE);
    nest_open(l, &state->nest, frames, NULL);
    frames_read_time(l);
}

Value frames_take(Lowerer *l, Symbol *stream) {
    Type type = stream->type;
    type.kind = KIND_IMAGE;
    Symbol *frame = symbol_temporary(l, stream->name, type);
    for (int k = 0; k < 4 && frame->plane[k]; k++)
        build_transfer(&l->b, OP_TAKE, symbol_port_plane(frame, k), stream->plane[0], k);
    Instr *tags = frame->tags ? build_instr(&l->b, OP_TAGS, TYPE_INT, 0, NULL) : NULL;
    if (tags) tags->from = stream->plane[0];
    symbol_adopt(l, frame, tags);
    frame->clip = stream;
    return symbol_read(l, frame);
}

void lower_give(Lowerer *l, Symbol *symbol, int port) {
    Instr *tags = symbol->tags ? tags_read(l, symbol) : NULL;
    for (int k = 0; k < 4 && symbol->plane[k]; k++) {
        Instr *give = build_instr(&l->b, OP_GIVE, TYPE_VOID, tags && !k, &tags);
        give->from = symbol_port_plane(symbol, k), give->imm.i = 4 * port + k;
    }
}

void frames_close(Lowerer *l, FramesState *state) {
    l->nest = state->nest.outer;
    l->b = state->outer, l->frame = state->frame, l->time = state->time;
}

Value frames_port(Lowerer *l, const FramesState *state, const Symbol *frame, int port) {
    Type type = {.kind = KIND_STREAM,
                 .yuv = frame->type.yuv,
                 .real = frame->type.real,
                 .alpha = frame->type.alpha,
                 .unclamped = frame->type.unclamped};
    Symbol *stream = symbol_temporary(l, frame->name, type);
    Instr *instr = build_transfer(&l->b, OP_PORT, stream->plane[0], state->nest.instr->var, port);
    if (port == 0 && frame->made_at == state->taken_at) instr->flags |= FLAG_SAME_SIZE;
    return symbol_read(l, stream);
}

Value frames_map(Lowerer *l, Symbol *stream, SymbolStep *step, const void *context) {
    FramesState state;
    frames_open(l, &state, stream);
    Symbol *frame = step(l, frames_take(l, stream).symbol, context);
    yuv_end_statement(l, NULL, 0);
    state.taken_at = frame->made_at;
    lower_give(l, frame, 0);
    frames_close(l, &state);
    return frames_port(l, &state, frame, 0);
}

Symbol *frames_fetch(Lowerer *l, const Symbol *like, Var *stream, Instr *number, int offer) {
    Type type = like->type;
    type.kind = KIND_IMAGE;
    Symbol *frame = symbol_temporary(l, like->name, type);
    Instr *args[] = {number, stream ? NULL : build_int(&l->b, offer)},
          *fetch = build_instr(&l->b, OP_FETCH, TYPE_VOID, stream ? 1 : 2, args);
    fetch->imm.i = (type.real ? FETCH_DEEP : 0) | (type.alpha ? FETCH_ALPHA : 0);
    fetch->from = stream, fetch->var = ir_var(l->b.program, like->name, TYPE_BUFFER, CELL_LIST);
    Var *planes[4];
    for (int k = 0; k < 4; k++) planes[k] = symbol_port_plane(frame, k);
    bundle_pick(l, planes, 4, fetch->var);
    symbol_adopt(l, frame, frame->tags ? bundle_tags(l, fetch->var) : NULL);
    frame->made_at = l->b.program->value_count;
    return frame;
}
