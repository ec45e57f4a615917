// Writes the steps that lead to some variables as one script. Where a name has had several meanings, each
// gets a name of its own, so the script computes what the session did.
#ifndef VPI_REPL_COMPOSE_H
#define VPI_REPL_COMPOSE_H

#include "repl/state.h"

typedef struct {
    const char *text;
    VECTOR(const char *) files; // its inputs
    uint32_t last_step;         // where that step starts in the text
    bool streaming;             // `main` takes whole streams, rather than running for each frame
} Composition;

typedef struct {
    bool everything; // definitions that nothing uses are there too
    int64_t frame;   // the clock is the oldest video that is long enough to have this one
} Wishes;

// The `targets` are the outputs of `main`; with none there is no `main`, and one without a name only asks for
// its maker. A step that only gives a number a name becomes a parameter.
Composition compose(Arena *arena, const History *history, const Variable *targets, int count, Wishes wishes);

#endif
