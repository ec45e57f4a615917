// For :export: writes the steps that lead to some variables as one script. Where a name has had several
// meanings, each gets a name of its own, so the script computes what the session did.
//
// Unlike chain.c, which calls each step's tree as a function in order to run it, this keeps the text as it
// was typed: the steps become statements of `main`, and the definitions share one scope, so both are renamed.
#ifndef VPI_REPL_SESSION_COMPOSE_H
#define VPI_REPL_SESSION_COMPOSE_H

#include "repl/session/state.h"

typedef struct {
    const char *text;
    VECTOR(const char *) files; // its inputs
} Composition;

// The `targets` are the outputs of `main`; with none there is no `main`. A step that only gives a number a
// name becomes a parameter. Definitions that nothing uses are there too.
Composition compose(Arena *arena, const UndoStack *undo, const Variable *targets, int count);

#endif
