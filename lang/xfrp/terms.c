// A module's expressions as vp's, whose integers have 64 bits. Every Int made here is within 32.
#include "lang/xfrp/writer.h"

#include "lang/xfrp/maths.h"

Expr *term_variable(const TreeWriter *w, const Definition *definition, const char *suffix) {
    return tree_name(w, arena_format(w->arena, "%s%s", definition->name, suffix));
}

Expr *term_stored(const TreeWriter *w, const Definition *definition, bool last) {
    return term_variable(w, definition, last ? "@last" : definition->length ? "[]" : "@now");
}

Expr *term_element(const TreeWriter *w, const Definition *definition) {
    return term_variable(w, definition, definition->length ? "[self]" : "@now");
}

static Expr *saturate(const TreeWriter *w, Expr *whole) {
    return TREE_CALL(w, "clamp", whole, tree_int(w, INT32_MIN), tree_int(w, INT32_MAX));
}

Expr *term_convert(const TreeWriter *w, Expr *value, XfrpType from, XfrpType to) {
    if (to == XFRP_FLOAT) return from == to ? value : TREE_CALL(w, "float", value);
    if (from <= to) return value;
    if (to == XFRP_BOOL) return tree_binary(w, value, OPERATOR_NE, tree_int(w, 0));
    if (from == XFRP_FLOAT) value = saturate(w, TREE_CALL(w, "int", value));
    return to == XFRP_CHAR ? tree_binary(w, value, OPERATOR_BIT_AND, tree_int(w, 255)) : value;
}

static Expr *read_value(const TreeWriter *w, const Definition *user, const Term *read) {
    const Definition *target = read->target;
    if (target->known) return tree_int(w, target->integer);
    if (!xfrp_varies(target)) return tree_name(w, target->name);
    if (!read->index) return term_stored(w, target, read->last);
    if (!read->last && target->block == user->block) return term_element(w, target);
    Expr *array = term_stored(w, target, read->last), *index = term_value(w, user, read->index, XFRP_INT);
    if (read->index->kind == TERM_SELF && user->length <= target->length)
        return TREE_CALL(w, "#load", array, index);
    const Term *fallback = read->fallback ? read->fallback : target->fallback;
    return TREE_CALL(w, "#load", array, index, tree_int(w, target->length),
                     fallback ? term_value(w, user, fallback, target->type) : NULL);
}

static Expr *call_value(const TreeWriter *w, const Definition *user, const Term *call) {
    const Definition *function = call->target;
    Expr *expr =
        tree_list(w, EXPR_CALL, function ? term_variable(w, function, "()")->name : call->name, NULL, NULL);
    for (int k = 0; k < call->items.count; k++) {
        const Term *item = call->items.items[k];
        Expr *argument =
            term_value(w, user, item, function ? function->parameters.items[k]->type : item->type);
        VECTOR_PUSH(w->arena, expr->items, argument);
    }
    if (function || call->type == XFRP_FLOAT) return expr;
    return maths_function(call->name)->result == XFRP_INT ? saturate(w, expr) : TREE_CALL(w, "#wrap", expr);
}

// The low 32 bits of these follow from those of their operands, so a chain of them wraps once, at its end.
static bool is_modular(const Term *term) {
    return term->type == XFRP_INT &&
           (term->op == OPERATOR_ADD || term->op == OPERATOR_SUB || term->op == OPERATOR_MUL);
}

static Expr *operator_value(const TreeWriter *w, const Definition *user, const Term *term) {
    TreeWriter here = {w->arena, term->span, NULL};
    Expr *operand[2] = {0};
    for (int k = 0; k < 2 && k < term->items.count; k++) {
        const Term *item = term->items.items[k];
        operand[k] = is_modular(term) && is_modular(item) ? operator_value(w, user, item)
                                                          : term_value(w, user, item, item->type);
    }
    if (term->op == OPERATOR_SHL || term->op == OPERATOR_SHR)
        operand[1] = tree_binary(&here, operand[1], OPERATOR_BIT_AND, tree_int(&here, 31));
    Expr *expr = tree_binary(&here, operand[0], term->op, operand[1]);
    if (term->kind == TERM_UNARY) expr->kind = EXPR_UNARY;
    return expr;
}

static Expr *own_value(const TreeWriter *w, const Definition *user, const Term *term) {
    Term *const *items = term->items.items;
    switch (term->kind) {
    case TERM_LITERAL:
        return term->type == XFRP_FLOAT ? tree_float(w, term->real) : tree_int(w, term->integer);
    case TERM_SELF: return tree_name(w, "self");
    case TERM_READ: return read_value(w, user, term);
    case TERM_CALL: return call_value(w, user, term);
    case TERM_IF:
        return tree_list(w, EXPR_CHOICE, NULL, NULL,
                         (Expr *[]){term_value(w, user, items[0], items[0]->type),
                                    term_value(w, user, items[1], term->type),
                                    term_value(w, user, items[2], term->type), NULL});
    default: break;
    }
    Expr *value = operator_value(w, user, term);
    bool overflows =
        is_modular(term) || term->op == OPERATOR_SHL || (term->op == OPERATOR_DIV && term->type == XFRP_INT);
    return overflows ? TREE_CALL(w, "#wrap", value) : value;
}

Expr *term_value(const TreeWriter *w, const Definition *user, const Term *term, XfrpType type) {
    if (!term) return type == XFRP_FLOAT ? tree_float(w, 0) : tree_int(w, 0);
    TreeWriter here = {w->arena, term->span, NULL};
    return term_convert(&here, own_value(&here, user, term), term->type, type);
}
