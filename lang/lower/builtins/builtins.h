// The built-in functions: which names they have, and the lowering of a call of one.
#ifndef VPI_LANG_LOWER_BUILTINS_BUILTINS_H
#define VPI_LANG_LOWER_BUILTINS_BUILTINS_H

#include "lang/lower/lowerer.h"

// A call of a built-in function, whose arguments have been counted.
typedef struct {
    const char *name;
    const Value *args;
    int count;
    Span span;
    const Expr *expr;
} BuiltinCall;

bool builtin_exists(const char *name);
bool builtin_reads_cells(const Expr *call);
void builtin_suggest(Suggestion *suggestion);
Value lower_builtin(Lowerer *l, const Expr *call);
// The function must exist, and take that many numbers.
Instr *build_builtin(Builder *b, const char *name, Instr *const *args, int count);

#endif
