// Writes vp syntax trees whose places are those of a module.
#ifndef VPI_LANG_XFRP_WRITER_H
#define VPI_LANG_XFRP_WRITER_H

#include "lang/xfrp/tree.h"

typedef struct {
    Arena *arena;
    Span span;   // of what is written next
    Stmt *group; // where statements go
} TreeWriter;

// writer.c
Expr *tree_int(const TreeWriter *w, int64_t value);
Expr *tree_float(const TreeWriter *w, float value);
Expr *tree_string(const TreeWriter *w, const char *text);
Expr *tree_name(const TreeWriter *w, const char *name);
Expr *tree_field(const TreeWriter *w, Expr *base, const char *name);
Expr *tree_binary(const TreeWriter *w, Expr *left, Operator op, Expr *right);
// `items` ends with NULL.
Expr *tree_list(const TreeWriter *w, ExprKind kind, const char *name, Expr *left, Expr *const *items);
#define TREE_CALL(w, name, ...) tree_list((w), EXPR_CALL, (name), NULL, (Expr *[]){__VA_ARGS__, NULL})
#define TREE_INDEX(w, base, ...) tree_list((w), EXPR_INDEX, NULL, (base), (Expr *[]){__VA_ARGS__, NULL})

Stmt *tree_group(const TreeWriter *w);
void tree_do(const TreeWriter *w, Expr *effect);
void tree_assign(const TreeWriter *w, Expr *target, Expr *value);
void tree_declare(const TreeWriter *w, TypeTag tag, const char *name, Expr *const *size);
// Adds an IF, a LOOP or a BLOCK, and returns a writer for its body.
TreeWriter tree_open(const TreeWriter *w, StmtKind kind, Expr *condition);
// Adds a unit to the block that was opened last.
void tree_walk(const TreeWriter *w, const char *unit, Expr *source);

// terms.c. A definition is several variables, whose suffixes keep them apart from each other and from vp's
// own names.
Expr *term_variable(const TreeWriter *w, const Definition *definition, const char *suffix);
// Its array, or its single value, in this tick or in the one before.
Expr *term_stored(const TreeWriter *w, const Definition *definition, bool last);
// Its element at `self`, within its own block; or its single value.
Expr *term_element(const TreeWriter *w, const Definition *definition);
Expr *term_convert(const TreeWriter *w, Expr *value, XfrpType from, XfrpType to);
// The term, in the definition `user`, as that type. No term is 0.
Expr *term_value(const TreeWriter *w, const Definition *user, const Term *term, XfrpType type);

#endif
