// A tick is a series of stages. A stage computes its single values, then one block for each length of array.
// Arrays of one length that read each other only at `self` can share a block, and pass their elements in
// locals.
#include "lang/xfrp/xfrp.h"

#include <limits.h>
#include <stdlib.h>

// A block is closed once it has this many, since a kernel has room for only so many arguments.
enum { ARRAYS_IN_A_BLOCK = 48 };

static void mark_needed(Arena *arena, const XfrpModule *module) {
    DefinitionList pending = {0};
    for (int k = 0; k < module->outputs.count; k++) {
        module->outputs.items[k]->needed = true;
        VECTOR_PUSH(arena, pending, module->outputs.items[k]);
    }
    while (pending.count) {
        const TermList *uses = &pending.items[--pending.count]->uses;
        for (int k = 0; k < uses->count; k++) {
            Definition *target = uses->items[k]->target;
            if (!target->needed) VECTOR_PUSH(arena, pending, target);
            target->needed = true;
        }
    }
}

// Lines are read before the stages, and all but pictures are written after them.
static bool is_step(const Definition *definition) {
    if (!definition->needed || !xfrp_varies(definition)) return false;
    return definition->kind == DEFINES_OUTPUT ? definition->medium == MEDIUM_PICTURES
                                              : definition->medium != MEDIUM_LINES;
}

static bool is_dependency(const Term *use) {
    return !use->last && is_step(use->target);
}

static bool can_share_block(const XfrpModule *module, const Definition *reader, const Term *use) {
    return !module->options.unfused && reader->length == use->target->length && use->index &&
           use->index->kind == TERM_SELF;
}

// The fewest stages by which the reader must follow.
static int distance(const XfrpModule *module, const Definition *reader, const Term *use) {
    return use->target->length && !can_share_block(module, reader, use);
}

// Each step goes as early as it can, and then as near to its readers as it can, where it may need no storing.
static void choose_stages(const XfrpModule *module) {
    for (int k = 0; k < module->steps.count; k++) {
        Definition *step = module->steps.items[k];
        step->latest = INT_MAX;
        for (int n = 0; n < step->uses.count; n++) {
            const Term *use = step->uses.items[n];
            int earliest = use->target->stage + distance(module, step, use);
            if (is_dependency(use) && earliest > step->stage) step->stage = earliest;
        }
    }
    for (int k = module->steps.count - 1; k >= 0; k--) {
        Definition *step = module->steps.items[k];
        if (step->latest != INT_MAX) step->stage = step->latest;
        for (int n = 0; n < step->uses.count; n++) {
            const Term *use = step->uses.items[n];
            int latest = step->stage - distance(module, step, use);
            if (is_dependency(use) && latest < use->target->latest) use->target->latest = latest;
        }
    }
}

static int by_stage_and_length(const void *first, const void *second) {
    const Definition *a = *(Definition *const *)first, *b = *(Definition *const *)second;
    if (a->stage != b->stage) return a->stage - b->stage;
    return a->length != b->length ? (int)(a->length - b->length) : a->position - b->position;
}

// How many arrays the step adds to its block: its own, and those that it is the first there to load.
static int count_arrays(const Definition *step) {
    int count = step->stored;
    for (int k = 0; k < step->uses.count; k++) {
        const Term *use = step->uses.items[k];
        int *loader = &use->target->loaded_by[use->last];
        count += use->index && *loader != step->block && (use->last || use->target->block != step->block);
        *loader = step->block;
    }
    return count;
}

static void number_blocks(const XfrpModule *module, bool bounded) {
    for (int k = 0, arrays = 0; k < module->steps.count; k++) {
        Definition *step = module->steps.items[k];
        const Definition *before = k ? module->steps.items[k - 1] : NULL;
        bool joins = before && !module->options.unfused && before->stage == step->stage &&
                     before->length == step->length && arrays < ARRAYS_IN_A_BLOCK;
        step->block = joins ? before->block : k + 1;
        if (bounded) arrays = (joins ? arrays : 0) + count_arrays(step);
    }
}

static void mark_stored(const XfrpModule *module) {
    for (int k = 0; k < module->order.count; k++) {
        const Definition *reader = module->order.items[k];
        for (int n = 0; reader->needed && n < reader->uses.count; n++) {
            const Term *use = reader->uses.items[n];
            use->target->remembered |= use->last;
            use->target->stored |= use->last || use->target->block != reader->block || !reader->block;
        }
    }
}

void xfrp_fuse(Arena *arena, XfrpModule *module) {
    mark_needed(arena, module);
    for (int k = 0; k < module->order.count; k++)
        if (is_step(module->order.items[k])) VECTOR_PUSH(arena, module->steps, module->order.items[k]);
    choose_stages(module);
    if (module->steps.count)
        qsort(module->steps.items, (size_t)module->steps.count, sizeof(Definition *), by_stage_and_length);
    // The first round finds what must be stored in any case, so that the second can count it.
    for (int round = 0; round < 2; round++) {
        number_blocks(module, round);
        mark_stored(module);
    }
}
