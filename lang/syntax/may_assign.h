// Whether a piece of syntax may assign a name. These look at the tree alone, and build nothing.
#ifndef VPI_LANG_SYNTAX_MAY_ASSIGN_H
#define VPI_LANG_SYNTAX_MAY_ASSIGN_H

#include "lang/syntax/ast.h"

bool expr_assigns(const Expr *expr, const char *name);
bool stmt_assigns(const Stmt *stmt, const char *name);
// For an image or an array, which keeps its size when its elements are stored to.
bool stmt_may_resize(const Stmt *stmt, const char *name);

#endif
