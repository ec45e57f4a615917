// Names for a program that joins steps. A session may give a name one value after another, and each may need
// a name of its own: `v`, `v_2`, `v_3`.
#ifndef VPI_REPL_SESSION_ALIASES_H
#define VPI_REPL_SESSION_ALIASES_H

#include "lang/base/table.h"
#include "repl/session/state.h"

// Zeroed, with its arena set, is empty.
typedef struct {
    Arena *arena;
    Table taken, by_variable;
} Aliases;

// The name, or that with a number if it is taken. The result is in the arena, and is then taken too.
const char *aliases_fresh(Aliases *aliases, const char *name);
// The alias is borrowed.
void aliases_set(Aliases *aliases, const Variable *variable, const char *alias);
const char *aliases_get(const Aliases *aliases, const Variable *variable);

#endif
