#include "lang/pass/uses.h"

#include <string.h>

typedef struct {
    Arena *arena;
    Kernel *kernel;
    size_t bytes;
    VECTOR(uint8_t *) at_exits; // for each scope, what is assigned at all of its exits so far
    SideTable scopes;           // their places there
} Exposure;

bool use_only(const Use *use, Op op) {
    const Instr *first = use->sites.items[0];
    for (int k = 0; k < use->sites.count; k++) {
        const Instr *site = use->sites.items[k];
        if (site->op != op || site->fold != first->fold || (site->flags ^ first->flags) & FLAG_LATE)
            return false;
    }
    return true;
}

static uint8_t *copy_set(const Exposure *e, const uint8_t *set) {
    return memcpy(arena_alloc(e->arena, e->bytes, 1), set, e->bytes);
}

static void intersect(const Exposure *e, uint8_t *into, const uint8_t *from) {
    for (size_t k = 0; k < e->bytes; k++) into[k] &= from[k];
}

static void touch(const Exposure *e, const uint8_t *assigned, const Var *var) {
    Use *use = use_of(e->kernel, var);
    if (!(assigned[use->index / 8] >> use->index % 8 & 1)) use->exposed = true;
}

// `assigned` has the variables that are assigned on every path from the iteration's start.
static void find_exposed(Exposure *e, const Region *region, uint8_t *assigned) {
    EACH_INSTR (instr, region) {
        if (instr->from) touch(e, assigned, instr->from);
        int index = instr->var ? use_index(e->kernel, instr->var) : 0;
        if (instr->var && ir_is(instr, IS_DEFINING))
            assigned[index / 8] |= (uint8_t)(1U << index % 8);
        else if (instr->var)
            touch(e, assigned, instr->var);
        if (instr->op == OP_EXIT) {
            if (ir_within(instr->target, e->kernel->root))
                // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): its scope has a set
                intersect(e, e->at_exits.items[side_get(&e->scopes, instr->target)], assigned);
            memset(assigned, 0xFF, e->bytes);
        } else if (instr->loop) {
            find_exposed(e, instr->body, copy_set(e, assigned));
            if (instr->op == OP_LOOP) memset(assigned, 0xFF, e->bytes);
        } else if (instr->body) {
            uint8_t *other = copy_set(e, assigned);
            if (instr->op == OP_SCOPE) {
                side_put(&e->scopes, instr, e->at_exits.count);
                VECTOR_PUSH(e->arena, e->at_exits, memset(other, 0xFF, e->bytes));
            }
            find_exposed(e, instr->body, assigned);
            find_exposed(e, instr->other, other);
            if (instr->op != OP_DEFER) intersect(e, assigned, other);
        }
    }
}

static Use *add_site(Arena *arena, Kernel *kernel, Var *var, Instr *site) {
    if (!side_get(&kernel->use_numbers, var)) {
        Use *first = ARENA_NEW(arena, Use);
        *first = (Use){.var = var, .index = kernel->uses.count, .slot = -1, .result = -1};
        VECTOR_PUSH(arena, kernel->uses, first);
        side_put(&kernel->use_numbers, var, kernel->uses.count);
    }
    Use *use = use_of(kernel, var);
    VECTOR_PUSH(arena, use->sites, site);
    return use;
}

Kernel *uses_collect(Program *program, Instr *root) {
    Arena *arena = program->arena;
    Kernel *kernel = ARENA_NEW(arena, Kernel);
    kernel->root = root, kernel->use_numbers = side_table(program);
    EACH_NESTED (instr, root->body) {
        if (instr->from) add_site(arena, kernel, instr->from, instr)->read = true;
        if (!instr->var) continue;
        Use *use = add_site(arena, kernel, instr->var, instr);
        use->written = true;
        use->defined |= ir_is(instr, IS_DEFINING);
    }
    Exposure exposure = {arena, kernel, (size_t)kernel->uses.count / 8 + 1, .scopes = side_table(program)};
    find_exposed(&exposure, root->body, arena_alloc(arena, exposure.bytes, 1));
    return kernel;
}
