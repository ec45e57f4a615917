#include "repl/session/frame_block.h"

#include <string.h>

static void add_once(Arena *arena, Names *names, const char *name) {
    for (int k = 0; k < names->count; k++)
        if (strcmp(names->items[k], name) == 0) return;
    VECTOR_PUSH(arena, *names, name);
}

void frame_block_join(FrameBlock *block, const Aliases *aliases, const Step *step) {
    for (int k = 0; k < step->input_count; k++)
        if (variable_is_video(&step->inputs[k]))
            add_once(block->arena, &block->walked, aliases_get(aliases, &step->inputs[k]));
    if (!frame_block_is_open(block) && block->clock) add_once(block->arena, &block->walked, block->clock);
}

void frame_block_note_output(FrameBlock *block, const Step *step, const Variable *output, const char *alias) {
    if (!variable_is_video(output)) return;
    if (!block->clock) block->clock = alias;
    if (!frame_block_is_open(block) || step->path) return;
    add_once(block->arena, &block->walked, alias);
    add_once(block->arena, &block->made, alias);
}

void frame_block_close(FrameBlock *block) {
    block->walked.count = block->made.count = 0;
}
