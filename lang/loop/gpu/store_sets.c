// Stores that have no data in common can go to different threads, each of which then holds less. In
//
//     p.R = <0,-1>p.R + <0,1>p.R;   p.G = <0,-1>p.G + <0,1>p.G;   p.B = p.G;
//
// the store of R is one *store set*, and those of G and B are another. What depends on no cell, such as an
// index or a weight, is computed for every set that needs it.
#include "lang/loop/gpu/store_sets.h"

enum { MOST_SETS = 4 };

// Connected instructions by their numbers, and after those variables and buffers by their uses.
typedef struct {
    const Kernel *kernel;
    int count;
    int *leaders;
} Components;

static int leader_of(const Components *components, int member) {
    while (components->leaders[member] != member)
        member = components->leaders[member] = components->leaders[components->leaders[member]];
    return member;
}

static void join(const Components *components, const Instr *instr, int member) {
    components->leaders[leader_of(components, number_of(components->kernel, instr))] =
        leader_of(components, member);
}

static bool has_data(const Components *components, const bool *data, const Instr *value) {
    return value->op != OP_CONST && ir_within(value, components->kernel->root) &&
           data[number_of(components->kernel, value)];
}

static void join_users(Arena *arena, const Components *components) {
    bool *data = ARENA_ARRAY(arena, bool, components->count);
    EACH_COMPILED (instr, components->kernel) {
        const Var *vars[] = {instr->var, instr->from};
        bool *own = &data[number_of(components->kernel, instr)];
        for (int k = 0; k < COUNT_OF(vars); k++) {
            if (!vars[k] || var_is_constant(vars[k])) continue;
            if (vars[k]->type != TYPE_BUFFER && use_of(components->kernel, vars[k])->role == ROLE_READ)
                continue;
            join(components, instr, components->count + use_index(components->kernel, vars[k])), *own = true;
        }
        for (int k = 0; k <= instr->count; k++) {
            const Instr *source = k < instr->count ? instr->args[k] : instr->parent->owner;
            if (source != components->kernel->root && has_data(components, data, source))
                join(components, instr, number_of(components->kernel, source)), *own = true;
        }
    }
}

int store_sets_find(Arena *arena, const Kernel *kernel, int count, int8_t *set_of_store) {
    if (kernel->result_count || kernel->events.count) return 1;
    Components components = {kernel, count, ARENA_ARRAY(arena, int, count + kernel->uses.count)};
    for (int k = 0; k < count + kernel->uses.count; k++) components.leaders[k] = k;
    join_users(arena, &components);
    int found[MOST_SETS], total = 0;
    EACH_COMPILED (store, kernel) {
        if (store->op != OP_STORE && store->op != OP_UPDATE) continue;
        int leader = leader_of(&components, number_of(kernel, store)), set = 0;
        while (set < total && found[set] != leader) set++;
        if (set == MOST_SETS) return 1;
        if (set == total) found[total++] = leader;
        set_of_store[number_of(kernel, store)] = (int8_t)set;
    }
    return total ? total : 1;
}
