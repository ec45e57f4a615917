// Lowers blocks over the frames of streams. Each frames_open needs its frames_close.
#ifndef VPI_LANG_LOWER_FRAMES_H
#define VPI_LANG_LOWER_FRAMES_H

#include "lang/lower/lists.h"
#include "lang/lower/lowerer.h"

bool lower_frame_block(Lowerer *l, const Stmt *stmt, const Value *sources);
void frames_read_time(Lowerer *l);
Value frames_read_mouse(Lowerer *l);

typedef struct {
    OpenLoop nest;
    Builder outer;
    Instr *frame, *time;
    int taken_at; // when the clock's frame got its value
} FramesState;

// Opens FRAMES over `clock`; frames_close returns to `outer`.
void frames_open(Lowerer *l, FramesState *state, Symbol *clock);
Value frames_take(Lowerer *l, Symbol *stream);
void lower_give(Lowerer *l, Symbol *symbol, int port);
void frames_close(Lowerer *l, FramesState *state);
Value frames_port(Lowerer *l, const FramesState *state, const Symbol *frame, int port);
// The stream of what the step makes of each frame, which keeps its size.
Value frames_map(Lowerer *l, Symbol *stream, ListStep *step, const void *context);

#endif
