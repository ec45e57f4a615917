// The frames of streams, and the recipes over them. Each frames_open needs its frames_close.
#ifndef VPI_LANG_LOWER_BUFFERS_FRAMES_H
#define VPI_LANG_LOWER_BUFFERS_FRAMES_H

#include "lang/lower/buffers/lists.h"
#include "lang/lower/lowerer.h"

void frames_read_time(Lowerer *l);
Value frames_read_mouse(Lowerer *l);

typedef struct {
    OpenLoop nest;
    Builder outer;
    Instr *frame, *time;
    int taken_at; // when the clock's frame got its value
} FramesState;

// Opens FRAMES over `clock`; frames_close returns to `outer`. Code that may have had history keeps its delays
// first.
void frames_open(Lowerer *l, FramesState *state, Symbol *clock);
Value frames_take(Lowerer *l, Symbol *stream);
void lower_give(Lowerer *l, Symbol *symbol, int port);
void frames_close(Lowerer *l, FramesState *state);
Value frames_port(Lowerer *l, const FramesState *state, const Symbol *frame, int port);
// The stream of what the step makes of each frame, which keeps its size.
Value frames_map(Lowerer *l, Symbol *stream, SymbolStep *step, const void *context);
// An image of the type of `like`: that frame of the stream, or with no stream, what is offered so much later.
Symbol *frames_fetch(Lowerer *l, const Symbol *like, Var *stream, Instr *number, int offer);

#endif
