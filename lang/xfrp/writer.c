#include "lang/xfrp/writer.h"

static Expr *add_expr(const TreeWriter *w, Expr start) {
    Expr *expr = ARENA_NEW(w->arena, Expr);
    *expr = start;
    expr->span = w->span;
    return expr;
}

Expr *tree_int(const TreeWriter *w, int64_t value) {
    return add_expr(w, (Expr){.kind = EXPR_INT, .integer = value});
}
Expr *tree_float(const TreeWriter *w, float value) {
    return add_expr(w, (Expr){.kind = EXPR_FLOAT, .real = value});
}
Expr *tree_string(const TreeWriter *w, const char *text) {
    return add_expr(w, (Expr){.kind = EXPR_STRING, .name = text});
}
Expr *tree_name(const TreeWriter *w, const char *name) {
    return add_expr(w, (Expr){.kind = EXPR_NAME, .name = name});
}
Expr *tree_field(const TreeWriter *w, Expr *base, const char *name) {
    return add_expr(w, (Expr){.kind = EXPR_FIELD, .left = base, .name = name});
}
Expr *tree_binary(const TreeWriter *w, Expr *left, Operator op, Expr *right) {
    return add_expr(w, (Expr){.kind = EXPR_BINARY, .op = op, .left = left, .right = right});
}

Expr *tree_list(const TreeWriter *w, ExprKind kind, const char *name, Expr *left, Expr *const *items) {
    Expr *expr = add_expr(w, (Expr){.kind = kind, .name = name, .left = left});
    for (; items && *items; items++) VECTOR_PUSH(w->arena, expr->items, *items);
    return expr;
}

Stmt *tree_group(const TreeWriter *w) {
    Stmt *group = ARENA_NEW(w->arena, Stmt);
    *group = (Stmt){.kind = STMT_GROUP, .span = w->span};
    return group;
}

static Stmt *add_stmt(const TreeWriter *w, StmtKind kind, Expr *value) {
    Stmt *stmt = ARENA_NEW(w->arena, Stmt);
    *stmt = (Stmt){.kind = kind, .span = w->span, .value = value};
    VECTOR_PUSH(w->arena, w->group->list, stmt);
    return stmt;
}

void tree_do(const TreeWriter *w, Expr *effect) {
    add_stmt(w, STMT_EXPR, effect);
}

void tree_assign(const TreeWriter *w, Expr *target, Expr *value) {
    tree_do(w, add_expr(w, (Expr){.kind = EXPR_ASSIGN, .left = target, .right = value}));
}

void tree_declare(const TreeWriter *w, TypeTag tag, const char *name, Expr *const *size) {
    Stmt *stmt = add_stmt(w, STMT_DECLARE, NULL);
    Binding binding = {name, w->span, tag, tree_list(w, EXPR_SIZE, NULL, NULL, size)->items, NULL};
    VECTOR_PUSH(w->arena, stmt->names, binding);
}

TreeWriter tree_open(const TreeWriter *w, StmtKind kind, Expr *condition) {
    Stmt *stmt = add_stmt(w, kind, condition);
    stmt->body = tree_group(w);
    return (TreeWriter){w->arena, w->span, stmt->body};
}

void tree_walk(const TreeWriter *w, const char *unit, Expr *source) {
    Stmt *block = w->group->list.items[w->group->list.count - 1];
    VECTOR_PUSH(w->arena, block->names, ((Binding){.name = unit, .span = w->span}));
    VECTOR_PUSH(w->arena, block->sources, source);
}
