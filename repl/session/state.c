#include "repl/session/state.h"

#include <stdlib.h>
#include <string.h>

static int by_offset(const void *a, const void *b) {
    uint32_t first = ((const Mention *)a)->span.offset, second = ((const Mention *)b)->span.offset;
    return (first > second) - (first < second);
}

Fragment fragment_make(Arena *arena, const char *text, MentionList mentions) {
    Fragment fragment = {arena_format(arena, "%s", text), ARENA_ARRAY(arena, Mention, mentions.count),
                         mentions.count};
    for (int k = 0; k < mentions.count; k++) {
        fragment.mentions[k] = mentions.items[k];
        fragment.mentions[k].name = arena_format(arena, "%s", mentions.items[k].name);
        fragment.mentions[k].span.source = NULL;
    }
    qsort(fragment.mentions, (size_t)fragment.count, sizeof(Mention), by_offset);
    return fragment;
}

Defined *undo_new_definition(UndoStack *undo) {
    Arena arena = {.on_full = undo->on_full};
    Defined *definition = ARENA_NEW(&arena, Defined);
    *definition = (Defined){.arena = arena, .older = undo->definitions};
    return undo->definitions = definition;
}

Step *undo_new_step(UndoStack *undo) {
    Arena arena = {.on_full = undo->on_full};
    Step *step = ARENA_NEW(&arena, Step);
    *step = (Step){.arena = arena, .older = undo->steps};
    return undo->steps = step;
}

Variable *state_variable(const State *state, const char *name) {
    for (int k = 0; k < state->variables.count; k++)
        if (strcmp(state->variables.items[k].name, name) == 0) return &state->variables.items[k];
    return NULL;
}

Defined *state_definition(const State *state, ItemKind kind, const char *name) {
    for (int k = 0; k < state->definitions.count; k++) {
        Defined *definition = state->definitions.items[k];
        if (definition->kind == kind && strcmp(definition->name, name) == 0) return definition;
    }
    return NULL;
}

const char *state_literal(const State *state, const Step *step) {
    for (int k = 0; k < state->tunings.count; k++)
        if (state->tunings.items[k].step == step) return state->tunings.items[k].literal;
    return step->literal;
}

Variable *state_picture(const State *state) {
    for (int k = state->variables.count - 1; k >= 0; k--)
        if (variable_is_picture(&state->variables.items[k])) return &state->variables.items[k];
    return NULL;
}

static void add_variable(State *state, Variable variable) {
    variable.name = arena_format(&state->arena, "%s", variable.name);
    VECTOR_PUSH(&state->arena, state->variables, variable);
    vplang_value_retain(variable.value);
}

static void remove_variable(State *state, const char *name) {
    Variable *old = state_variable(state, name);
    if (!old) return;
    vplang_value_release(old->value);
    memmove(old, old + 1, (size_t)(state->variables.items + --state->variables.count - old) * sizeof *old);
}

void undo_assign(UndoStack *undo, const Variable *variable) {
    State *state = undo->state;
    // The first of two with one name is the old one.
    bool replaces = state_variable(state, variable->name);
    const char *name = variable->name;
    add_variable(state, *variable);
    if (replaces) remove_variable(state, name);
    undo->changed = true;
}

void undo_forget(UndoStack *undo, const char *name) {
    remove_variable(undo->state, name);
    undo->changed = true;
}

void undo_define(UndoStack *undo, Defined *definition) {
    State *state = undo->state;
    const Defined *old = state_definition(state, definition->kind, definition->name);
    for (int k = 0; k < state->definitions.count; k++)
        if (state->definitions.items[k] == old) state->definitions.items[k] = definition;
    if (!old) VECTOR_PUSH(&state->arena, state->definitions, definition);
    if (definition->kind == ITEM_CONSTANT) remove_variable(state, definition->name);
    undo->changed = true;
}

static void add_tuning(State *state, Tuning tuning) {
    tuning.literal = arena_format(&state->arena, "%s", tuning.literal);
    for (int k = 0; k < state->tunings.count; k++)
        if (state->tunings.items[k].step == tuning.step) {
            state->tunings.items[k] = tuning;
            return;
        }
    VECTOR_PUSH(&state->arena, state->tunings, tuning);
}

void undo_tune(UndoStack *undo, Step *step, const char *literal) {
    add_tuning(undo->state, (Tuning){step, literal});
    undo->changed = true;
}

static void drop_state(State **link) {
    State *state = *link;
    *link = state->older;
    for (int k = 0; k < state->variables.count; k++) vplang_value_release(state->variables.items[k].value);
    arena_free(&state->arena);
    free(state);
}

void undo_begin(UndoStack *undo) {
    const State *before = undo->state;
    State *state = malloc(sizeof *state);
    if (!state) longjmp(*undo->on_full, 1);
    *state = (State){.arena.on_full = undo->on_full, .older = undo->state};
    undo->state = state;
    undo->changed = undo->amends = false;
    if (!before) return;
    state->position = before->position;
    for (int k = 0; k < before->definitions.count; k++)
        VECTOR_PUSH(&state->arena, state->definitions, before->definitions.items[k]);
    for (int k = 0; k < before->variables.count; k++) add_variable(state, before->variables.items[k]);
    for (int k = 0; k < before->tunings.count; k++) add_tuning(state, before->tunings.items[k]);
}

static void mark_makers(const Variable *variables, int count) {
    for (int k = 0; k < count; k++) variables[k].maker->marked = true;
}

// A step's inputs come from older steps, so one walk finds them all.
static void mark_ancestors(const UndoStack *undo) {
    for (const Step *step = undo->steps; step; step = step->older)
        if (step->marked) mark_makers(step->inputs, step->input_count);
}

static void mark_only(const UndoStack *undo, const Variable *variables, int count) {
    for (Step *step = undo->steps; step; step = step->older) step->marked = false;
    mark_makers(variables, count);
    mark_ancestors(undo);
}

StepList undo_dependencies(const UndoStack *undo, Arena *arena, const Variable *variables, int count) {
    StepList steps = {0};
    mark_only(undo, variables, count);
    for (const Step *step = undo->steps; step; step = step->older) steps.count += step->marked;
    steps.items = ARENA_ARRAY(arena, const Step *, steps.capacity = steps.count);
    int left = steps.count;
    for (const Step *step = undo->steps; step; step = step->older)
        if (step->marked) steps.items[--left] = step;
    return steps;
}

// By value, since the arena lives in its own first page.
static void free_own(Arena arena) {
    arena_free(&arena);
}

static void collect(UndoStack *undo) {
    mark_only(undo, NULL, 0);
    if (undo->pinned) undo->pinned->marked = true;
    for (Defined *definition = undo->definitions; definition; definition = definition->older)
        definition->marked = false;
    for (const State *state = undo->state; state; state = state->older) {
        mark_makers(state->variables.items, state->variables.count);
        for (int k = 0; k < state->definitions.count; k++) state->definitions.items[k]->marked = true;
        for (int k = 0; k < state->tunings.count; k++) state->tunings.items[k].step->marked = true;
    }
    mark_ancestors(undo);
    for (Step **link = &undo->steps, *step = *link; step; step = *link) {
        for (int k = 0; step->marked && k < step->definition_count; k++) step->definitions[k]->marked = true;
        if (step->marked)
            link = &step->older;
        else
            *link = step->older, free_own(step->arena);
    }
    for (Defined **link = &undo->definitions, *definition = *link; definition; definition = *link) {
        if (definition->marked)
            link = &definition->older;
        else
            *link = definition->older, free_own(definition->arena);
    }
}

void undo_end(UndoStack *undo, bool keep) {
    if (!keep || !undo->changed)
        drop_state(&undo->state);
    else if (undo->amends)
        drop_state(&undo->state->older);
    // The oldest state that is kept is the one that the last undo returns to.
    State **link = &undo->state;
    for (int depth = 0; *link && depth <= UNDO_DEPTH; depth++) link = &(*link)->older;
    while (*link) drop_state(link);
    collect(undo);
}

bool undo_step_back(UndoStack *undo) {
    State **before = &undo->state->older;
    if (!*before || !(*before)->older) return false;
    drop_state(before);
    undo->changed = false;
    return true;
}

void undo_free(UndoStack *undo) {
    while (undo->state) drop_state(&undo->state);
    undo->pinned = NULL;
    collect(undo);
}
