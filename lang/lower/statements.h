// Lowers statements, and keeps the stack of open loops. Each nest_open needs its nest_close.
#ifndef VPI_LANG_LOWER_STATEMENTS_H
#define VPI_LANG_LOWER_STATEMENTS_H

#include "lang/lower/lowerer.h"

void lower_stmt(Lowerer *l, const Stmt *stmt);
void nest_open(Lowerer *l, OpenLoop *nest, Instr *instr, Instr *break_scope);
// Lowers a body that `continue` leaves.
void nest_body(Lowerer *l, const Stmt *body);
void nest_close(Lowerer *l);
// Removes a scope that nothing exits.
void scope_close(const Lowerer *l, Instr *scope);
void local_push(Lowerer *l, Symbol *symbol);

#endif
