#include "lang/lower/values/nests.h"

const OpenLoop *nest_walk(const OpenLoop *nest, bool outermost) {
    const OpenLoop *found = NULL;
    for (; nest && (outermost || !found); nest = nest->outer)
        if (nest->kind == WALK_PIXEL || nest->kind == WALK_BOX || nest->kind == WALK_CELL) found = nest;
    return found;
}

bool lower_is_walked(const Lowerer *l, const Symbol *symbol) {
    for (const OpenLoop *nest = l->nest; nest; nest = nest->outer)
        for (int k = 0; k < nest->units.count; k++)
            if (nest->units.items[k]->container == symbol || nest->units.items[k]->container->image == symbol)
                return true;
    return false;
}

void scope_close(const Lowerer *l, Instr *scope) {
    // A program past a limit is thrown away, and each level around it would go through all of it again.
    if (l->halted) return;
    EACH_NESTED (instr, scope->body)
        if (instr->op == OP_EXIT && instr->target == scope) return;
    ir_splice(scope, scope->body);
}

void local_push(Lowerer *l, Symbol *symbol) {
    Local *local = ARENA_NEW(l->arena, Local);
    *local = (Local){l->call->locals, symbol};
    l->call->locals = local;
}

void nest_open(Lowerer *l, OpenLoop *nest, Instr *instr, Instr *break_scope) {
    *nest = (OpenLoop){.outer = l->nest,
                       .call = l->call,
                       .instr = instr,
                       .break_scope = break_scope,
                       .kind = instr->loop->kind};
    l->nest = nest;
    l->b = builder_in(&l->b, instr->body);
}
