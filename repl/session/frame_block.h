// When a program that joins steps takes whole streams, neighbouring steps that run for each frame share one
// frame block. This works out which videos that block walks.
#ifndef VPI_REPL_SESSION_FRAME_BLOCK_H
#define VPI_REPL_SESSION_FRAME_BLOCK_H

#include "repl/session/aliases.h"

typedef VECTOR(const char *) Names;

// Zeroed, with its arena set, is closed.
typedef struct {
    Arena *arena;
    const char *clock; // the program's first video, which a block walks if its steps read none
    Names walked;
    Names made; // those of `walked` that start as copies of the first, whose frames the block then replaces
} FrameBlock;

static inline bool frame_block_is_open(const FrameBlock *block) {
    return block->walked.count > 0;
}
// Opens the block, or widens it, for a step that runs for each frame. Without any video it stays closed.
void frame_block_join(FrameBlock *block, const Aliases *aliases, const Step *step);
// For every output of every step, in a block or not.
void frame_block_note_output(FrameBlock *block, const Step *step, const Variable *output, const char *alias);
void frame_block_close(FrameBlock *block);

#endif
