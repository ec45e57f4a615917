// The stack of open loops, blocks and scopes.
#ifndef VPI_LANG_LOWER_VALUES_NESTS_H
#define VPI_LANG_LOWER_VALUES_NESTS_H

#include "lang/lower/lowerer.h"

// The innermost or the outermost pixel, box or cell block around `nest` and including it.
const OpenLoop *nest_walk(const OpenLoop *nest, bool outermost);
bool lower_is_walked(const Lowerer *l, const Symbol *symbol);
// Removes a scope that nothing exits.
void scope_close(const Lowerer *l, Instr *scope);
void local_push(Lowerer *l, Symbol *symbol);
// Each needs its nest_close, of statements.h.
void nest_open(Lowerer *l, OpenLoop *nest, Instr *instr, Instr *break_scope);

#endif
