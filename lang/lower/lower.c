// Runs the rounds of type inference.
#include "lang/lower/lower.h"

#include "lang/lower/calls.h"
#include "lang/lower/entry.h"
#include "lang/lower/lowerer.h"
#include "lang/lower/values/nests.h"
#include "lang/lower/values/values.h"

// Instructions over all rounds. Only a long chain of variables that each feed an earlier one needs many.
enum { WORK_LIMIT = 12000000 };

static void check_function(Lowerer *l, const Namespace *space, const Function *function) {
    Invocation invocation = {.function = function, .space = space, .where = function, .span = function->span};
    invocation.inputs = value_tuple(l, KIND_TUPLE, function->inputs.count);
    invocation.parameters = ARENA_ARRAY(l->arena, Value, function->parameters.count);
    invocation.given = ARENA_ARRAY(l->arena, bool, function->parameters.count);
    for (int k = 0; k < function->parameters.count; k++) invocation.given[k] = true;
    lower_invoke(l, &invocation);
}

// Without inputs most types are unknown, but a misspelt name still shows. The code is thrown away.
static void check_uncalled(Lowerer *l, const Namespace *space) {
    Program kept = *l->b.program;
    l->checking = true;
    l->b.region = ir_region(l->b.program, NULL);
    for (int k = 0; k < space->file->functions.count; k++) {
        const Function *function = space->file->functions.items[k];
        if (!table_get(&l->called, function->name)) check_function(l, space, function);
    }
    l->b.program->blocks = kept.blocks;
    l->b.program->look_back = kept.look_back, l->b.program->look_ahead = kept.look_ahead;
    l->b.program->indexes = kept.indexes, l->b.program->retimes = kept.retimes;
}

static void lower_round(Lowerer *l, const Namespace *space, const Function *entry) {
    Program *program = ir_program(l->arena);
    l->b = (Builder){.program = program, .region = program->top};
    l->prologue = build_nest(&l->b, OP_SCOPE);
    l->call = ARENA_NEW(l->arena, Call);
    *l->call = (Call){.space = space, .site = l->root};
    if (entry) lower_entry(l, space, entry);
    check_uncalled(l, space);
    scope_close(l, l->prologue);
}

Program *lower_program(Arena *into, Diagnostics *diag, const Namespace *space, const Function *entry,
                       const LowerOptions *options) {
    const Lowerer start = {.arena = into,
                           .lasting = diag->arena,
                           .diag = diag,
                           .options = options,
                           .script = space,
                           .root = ARENA_NEW(diag->arena, Site)};
    const Diagnostics before = *diag;
    int64_t work = 0;
    for (int round = 0;; round++) {
        arena_free(into);
        *diag = before;
        Lowerer l = start;
        l.round = round;
        lower_round(&l, space, entry);
        if (l.mistaken && !l.changed) l.mistaken->taking++, l.changed = true;
        work += l.b.program->value_count + l.work;
        if (l.changed && !l.halted && work > WORK_LIMIT) {
            *diag = before;
            diag_error(diag, entry ? entry->span : (Span){space->file->source, 0, 0},
                       "the script is too complex: its variables' types take too long to work out");
        } else if (l.changed && !l.halted) {
            continue;
        }
        return diag->errors ? NULL : l.b.program;
    }
}
