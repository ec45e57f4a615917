// Types follow C's promotions. A definition without one takes the widest that its value can have.
// That takes rounds, since `@last` may name a later definition:
//
//     node a = b@last;  node b = a + 0.5     ->     round 1: b is a Float;  round 2: so is a
#include "lang/xfrp/xfrp.h"

#include "lang/xfrp/maths.h"

// Each round carries a type across one more @last.
enum { MAX_ROUNDS = 64 };

static XfrpType wider(XfrpType a, XfrpType b) {
    return a > b ? a : b;
}

static XfrpType operator_result(Operator op, XfrpType operands) {
    switch (op) {
    case OPERATOR_ADD:
    case OPERATOR_SUB:
    case OPERATOR_MUL:
    case OPERATOR_DIV:
    case OPERATOR_MOD: return wider(operands, XFRP_INT);
    case OPERATOR_BIT_OR:
    case OPERATOR_BIT_XOR:
    case OPERATOR_BIT_AND:
    case OPERATOR_BIT_NOT:
    case OPERATOR_SHL:
    case OPERATOR_SHR: return XFRP_INT;
    default: return XFRP_BOOL;
    }
}

static XfrpType infer(Term *term) {
    XfrpType operands = XFRP_UNTYPED;
    if (term->index) infer(term->index);
    if (term->fallback) infer(term->fallback);
    for (int k = 0; k < term->items.count; k++) operands = wider(operands, infer(term->items.items[k]));
    if (term->target) {
        term->type = term->target->type;
    } else if (term->kind == TERM_CALL) {
        XfrpType result = maths_function(term->name)->result;
        term->type = result ? result : wider(operands, XFRP_INT);
    } else if (term->kind == TERM_IF) {
        term->type = wider(term->items.items[1]->type, term->items.items[2]->type);
    } else if (term->kind != TERM_LITERAL) {
        term->type = term->kind == TERM_SELF ? XFRP_INT : operator_result(term->op, operands);
    }
    return term->type;
}

// The last definition whose type widened, or NULL.
static const Definition *infer_round(const XfrpModule *module) {
    const Definition *changed = NULL;
    for (int k = 0; k < module->order.count; k++) {
        Definition *definition = module->order.items[k];
        XfrpType type = definition->value ? infer(definition->value) : XFRP_UNTYPED;
        if (!definition->inferred || type <= definition->type) continue;
        definition->type = type;
        changed = definition;
    }
    return changed;
}

static void check_fits(Diagnostics *diag, const Term *term, XfrpType wanted) {
    if (term && wanted == XFRP_BOOL && term->type == XFRP_FLOAT)
        diag_error(diag, term->span, "a Bool is needed here, but this is a Float; compare it with a number");
}

static void check_term(Diagnostics *diag, const Term *term) {
    if (!term) return;
    if (term->index && term->index->type == XFRP_FLOAT)
        diag_error(diag, term->index->span, "an index is an Int, but this is a Float; use int(...)");
    check_fits(diag, term->fallback, term->type);
    check_term(diag, term->index);
    check_term(diag, term->fallback);
    bool logical = term->op == OPERATOR_AND || term->op == OPERATOR_OR || term->op == OPERATOR_NOT;
    for (int k = 0; k < term->items.count; k++) {
        const Term *item = term->items.items[k];
        if (logical || (term->kind == TERM_IF && k == 0)) check_fits(diag, item, XFRP_BOOL);
        if (term->target) check_fits(diag, item, term->target->parameters.items[k]->type);
        if (item->type == XFRP_FLOAT && operator_result(term->op, XFRP_FLOAT) == XFRP_INT)
            diag_error(diag, term->span, "'%s' works on an Int, but is given a Float; use int(...)",
                       operator_spelling(term->op));
        check_term(diag, item);
    }
}

void xfrp_type(Diagnostics *diag, XfrpModule *module) {
    for (int k = 0; k < module->order.count; k++) {
        Definition *definition = module->order.items[k];
        definition->inferred = definition->type == XFRP_UNTYPED;
        if (definition->inferred) definition->type = definition->init ? definition->init->type : XFRP_BOOL;
    }
    const Definition *changed = infer_round(module);
    for (int round = 1; changed && round < MAX_ROUNDS; round++) changed = infer_round(module);
    if (changed)
        diag_error(diag, changed->span, "the type of '%s' takes too long to work out; write it",
                   changed->name);
    for (int k = 0; k < module->order.count; k++) {
        const Definition *definition = module->order.items[k];
        check_term(diag, definition->value);
        check_fits(diag, definition->value, definition->type);
        check_fits(diag, definition->init, definition->type);
        check_fits(diag, definition->fallback, definition->type);
    }
}
