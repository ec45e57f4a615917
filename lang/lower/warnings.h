// Warns of code that has a meaning, but seldom the one that was meant. These build nothing.
#ifndef VPI_LANG_LOWER_WARNINGS_H
#define VPI_LANG_LOWER_WARNINGS_H

#include "lang/lower/lowerer.h"

void warn_of_division(Lowerer *l, const Expr *expr, const Value *left, const Value *right);
void warn_of_xor(Lowerer *l, const Expr *expr, const Value *left, const Value *right);
// For a statement that is only this expression, or a pipe without a target.
void warn_of_discarding(Lowerer *l, const Stmt *stmt, const Value *result);
void warn_of_target(Lowerer *l, const Expr *name);
// For each read or store of an image by index, since one block may do both.
void warn_of_indexing(Lowerer *l, Symbol *image, bool store, Span span);
// For an outermost pixel block.
void warn_of_running_sums(Lowerer *l, const Stmt *block);

#endif
