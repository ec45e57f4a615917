// Lowers statements.
#ifndef VPI_LANG_LOWER_STATEMENTS_H
#define VPI_LANG_LOWER_STATEMENTS_H

#include "lang/lower/lowerer.h"

void lower_stmt(Lowerer *l, const Stmt *stmt);
// Lowers a body that `continue` leaves.
void nest_body(Lowerer *l, const Stmt *body);
// Ends what nest_open began, once the history and the snapshots that its body asked for are made.
void nest_close(Lowerer *l);

#endif
