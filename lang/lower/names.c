#include "lang/lower/names.h"

#include <string.h>

static bool is_target(const Expr *target, const char *name, bool whole) {
    for (int k = 0; target->kind == EXPR_TUPLE && k < target->items.count; k++)
        if (is_target(target->items.items[k], name, whole)) return true;
    if (target->kind == EXPR_NAME) return strcmp(target->name, name) == 0;
    return !whole && target->left && is_target(target->left, name, whole);
}

// With `whole`, a store to an element or a channel does not count.
static bool assigns_in_expr(const Expr *expr, const char *name, bool whole) {
    if (!expr) return false;
    if (expr->kind == EXPR_ASSIGN && is_target(expr->left, name, whole)) return true;
    for (int k = 0; k < expr->items.count; k++)
        if (assigns_in_expr(expr->items.items[k], name, whole)) return true;
    return assigns_in_expr(expr->left, name, whole) || assigns_in_expr(expr->right, name, whole);
}

static bool assigns_in_list(const ExprList *list, const char *name) {
    for (int k = 0; k < list->count; k++)
        if (assigns_in_expr(list->items[k], name, true)) return true;
    return false;
}

bool expr_assigns(const Expr *expr, const char *name) {
    return assigns_in_expr(expr, name, false);
}

bool stmt_assigns(const Stmt *stmt, const char *name) {
    if (!stmt) return false;
    for (int k = 0; k < stmt->names.count; k++) {
        const Binding *binding = &stmt->names.items[k];
        if (strcmp(binding->name, name) == 0 || expr_assigns(binding->value, name) ||
            assigns_in_list(&binding->size, name))
            return true;
    }
    for (int k = 0; k < stmt->targets.count; k++)
        if (is_target(stmt->targets.items[k], name, false) || expr_assigns(stmt->targets.items[k], name))
            return true;
    for (int k = 0; k < stmt->stages.count; k++)
        if (assigns_in_list(&stmt->stages.items[k].arguments, name) ||
            expr_assigns(stmt->stages.items[k].placement, name))
            return true;
    for (int k = 0; k < stmt->list.count; k++)
        if (stmt_assigns(stmt->list.items[k], name)) return true;
    return expr_assigns(stmt->value, name) || expr_assigns(stmt->first, name) ||
           expr_assigns(stmt->next, name) || assigns_in_list(&stmt->sources, name) ||
           assigns_in_list(&stmt->step, name) || stmt_assigns(stmt->body, name) ||
           stmt_assigns(stmt->other, name);
}
