// What one pass notes about some instructions or variables: a number for each, which is 0 until it is put.
// Its cost follows how many are put, not the program's size, so a pass may make one for each block.
#ifndef VPI_LANG_IR_SIDE_TABLE_H
#define VPI_LANG_IR_SIDE_TABLE_H

#include "lang/ir/ir.h"

typedef struct {
    const void *key; // NULL in an unused entry
    union {
        Instr *instr;
        int value;
    };
} SideEntry;

typedef struct {
    Arena *arena;
    SideEntry *entries;
    int count, capacity;
} SideTable;

// An empty one, which lives in the program's arena.
static inline SideTable side_table(const Program *program) {
    return (SideTable){.arena = program->arena};
}
// A key is an Instr, a Var or a Region. That of `side_get` may be NULL, which gives 0.
int side_get(const SideTable *table, const void *key);
void side_put(SideTable *table, const void *key, int value);
// For a table that is a set: puts 1, and returns whether the key is new.
bool side_add(SideTable *table, const void *key);

// For a table that gives each key an instruction instead of a number. NULL where there is none.
Instr *side_get_instr(const SideTable *table, const void *key);
// Returns `instr`, which may be NULL.
Instr *side_put_instr(SideTable *table, const void *key, Instr *instr);

// For a table that gives each variable another in its place. NULL where there is none.
static inline Var *side_get_var(const Program *program, const SideTable *table, const Var *key) {
    int number = side_get(table, key);
    return number ? program->vars.items[number - 1] : NULL;
}
static inline void side_put_var(SideTable *table, const Var *key, const Var *value) {
    side_put(table, key, value->id + 1);
}

#endif
