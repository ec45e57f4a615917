#include "lang/syntax/may_assign.h"

#include <string.h>

// Which stores count: all, or all but those to `name[...]`.
typedef enum { STORES_ANY, STORES_BUT_ELEMENTS } Stores;

static bool is_target(const Expr *target, const char *name, Stores stores) {
    for (int k = 0; target->kind == EXPR_TUPLE && k < target->items.count; k++)
        if (is_target(target->items.items[k], name, stores)) return true;
    if (target->kind == EXPR_NAME) return strcmp(target->name, name) == 0;
    if (stores == STORES_BUT_ELEMENTS && target->kind == EXPR_INDEX) return false;
    return target->left && is_target(target->left, name, stores);
}

static bool assigns_in_expr(const Expr *expr, const char *name, Stores stores) {
    if (!expr) return false;
    if (expr->kind == EXPR_ASSIGN && is_target(expr->left, name, stores)) return true;
    for (int k = 0; k < expr->items.count; k++)
        if (assigns_in_expr(expr->items.items[k], name, stores)) return true;
    return assigns_in_expr(expr->left, name, stores) || assigns_in_expr(expr->right, name, stores);
}

static bool assigns_in_list(const ExprList *list, const char *name, Stores stores) {
    for (int k = 0; k < list->count; k++)
        if (assigns_in_expr(list->items[k], name, stores)) return true;
    return false;
}

static bool assigns_in_stmt(const Stmt *stmt, const char *name, Stores stores) {
    if (!stmt) return false;
    for (int k = 0; k < stmt->names.count; k++) {
        const Binding *binding = &stmt->names.items[k];
        if (strcmp(binding->name, name) == 0 || assigns_in_expr(binding->value, name, stores) ||
            assigns_in_list(&binding->size, name, stores))
            return true;
    }
    for (int k = 0; k < stmt->targets.count; k++)
        if (is_target(stmt->targets.items[k], name, stores) ||
            assigns_in_expr(stmt->targets.items[k], name, stores))
            return true;
    for (int k = 0; k < stmt->stages.count; k++)
        if (assigns_in_list(&stmt->stages.items[k].arguments, name, stores) ||
            assigns_in_expr(stmt->stages.items[k].placement, name, stores))
            return true;
    for (int k = 0; k < stmt->list.count; k++)
        if (assigns_in_stmt(stmt->list.items[k], name, stores)) return true;
    return assigns_in_expr(stmt->value, name, stores) || assigns_in_expr(stmt->first, name, stores) ||
           assigns_in_expr(stmt->next, name, stores) || assigns_in_list(&stmt->sources, name, stores) ||
           assigns_in_list(&stmt->step, name, stores) || assigns_in_stmt(stmt->body, name, stores) ||
           assigns_in_stmt(stmt->other, name, stores);
}

bool expr_assigns(const Expr *expr, const char *name) {
    return assigns_in_expr(expr, name, STORES_ANY);
}

bool stmt_assigns(const Stmt *stmt, const char *name) {
    return assigns_in_stmt(stmt, name, STORES_ANY);
}

bool stmt_may_resize(const Stmt *stmt, const char *name) {
    return assigns_in_stmt(stmt, name, STORES_BUT_ELEMENTS);
}
