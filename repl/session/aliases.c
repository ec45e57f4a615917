#include "repl/session/aliases.h"

const char *aliases_fresh(Aliases *aliases, const char *name) {
    int *uses = table_get(&aliases->taken, name);
    const char *alias = arena_format(aliases->arena, "%s", name);
    while (uses && table_get(&aliases->taken, alias))
        alias = arena_format(aliases->arena, "%s_%d", name, ++*uses + 1);
    table_put(aliases->arena, &aliases->taken, alias, ARENA_NEW(aliases->arena, int));
    return alias;
}

static const char *key_of(const Aliases *aliases, const Variable *variable) {
    return arena_format(aliases->arena, "%p %s", (const void *)variable->maker, variable->name);
}

void aliases_set(Aliases *aliases, const Variable *variable, const char *alias) {
    table_put(aliases->arena, &aliases->by_variable, key_of(aliases, variable), (void *)alias);
}

const char *aliases_get(const Aliases *aliases, const Variable *variable) {
    return table_get(&aliases->by_variable, key_of(aliases, variable));
}
