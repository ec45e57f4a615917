// Stores that have no data in common can go to different threads, each of which then holds less. In
//
//     p.R = <0,-1>p.R + <0,1>p.R;   p.G = <0,-1>p.G + <0,1>p.G;   p.B = p.G;
//
// the store of R is one part, and those of G and B are another. What depends on no cell, such as an index or
// a weight, is computed in every part that needs it.
#include "lang/loop/gpu/parts.h"

enum { MOST_PARTS = 4 };

// Sets of instructions by their numbers, and after those of variables and buffers by their uses.
typedef struct {
    const Kernel *kernel;
    int count;
    int *leaders;
} Sets;

static int set_of(const Sets *sets, int member) {
    while (sets->leaders[member] != member)
        member = sets->leaders[member] = sets->leaders[sets->leaders[member]];
    return member;
}

static void join(const Sets *sets, const Instr *instr, int member) {
    sets->leaders[set_of(sets, number_of(sets->kernel, instr))] = set_of(sets, member);
}

static bool has_data(const Sets *sets, const bool *data, const Instr *value) {
    return value->op != OP_CONST && ir_within(value, sets->kernel->root) &&
           data[number_of(sets->kernel, value)];
}

static void join_users(Arena *arena, const Sets *sets) {
    bool *data = ARENA_ARRAY(arena, bool, sets->count);
    EACH_COMPILED (instr, sets->kernel) {
        const Var *vars[] = {instr->var, instr->from};
        bool *own = &data[number_of(sets->kernel, instr)];
        for (int k = 0; k < COUNT_OF(vars); k++) {
            if (!vars[k] || var_is_constant(vars[k])) continue;
            if (vars[k]->type != TYPE_BUFFER && use_of(sets->kernel, vars[k])->role == ROLE_READ) continue;
            join(sets, instr, sets->count + use_index(sets->kernel, vars[k])), *own = true;
        }
        for (int k = 0; k <= instr->count; k++) {
            const Instr *source = k < instr->count ? instr->args[k] : instr->parent->owner;
            if (source != sets->kernel->root && has_data(sets, data, source))
                join(sets, instr, number_of(sets->kernel, source)), *own = true;
        }
    }
}

int parts_find(Arena *arena, const Kernel *kernel, int count, int8_t *parts) {
    if (kernel->result_count || kernel->events.count) return 1;
    Sets sets = {kernel, count, ARENA_ARRAY(arena, int, count + kernel->uses.count)};
    for (int k = 0; k < count + kernel->uses.count; k++) sets.leaders[k] = k;
    join_users(arena, &sets);
    int found[MOST_PARTS], total = 0;
    EACH_COMPILED (store, kernel) {
        if (store->op != OP_STORE && store->op != OP_UPDATE) continue;
        int set = set_of(&sets, number_of(kernel, store)), part = 0;
        while (part < total && found[part] != set) part++;
        if (part == MOST_PARTS) return 1;
        if (part == total) found[total++] = set;
        parts[number_of(kernel, store)] = (int8_t)part;
    }
    return total ? total : 1;
}
