// A module's expressions as IR, whose integers have 64 bits. Every Int made here is within 32.
#include "lang/xfrp/lowering.h"

#include "lang/limits.h"
#include "lang/lower/builtins/builtins.h"
#include "lang/lower/values/numbers.h"
#include "lang/xfrp/maths.h"

static Instr *saturate(Builder *b, Instr *whole) {
    Instr *low = build_op2(b, OP_MAX, whole, build_int(b, INT32_MIN));
    return build_op2(b, OP_MIN, low, build_int(b, INT32_MAX));
}

Instr *term_convert(Builder *b, Instr *value, XfrpType from, XfrpType to) {
    if (to == XFRP_FLOAT) return build_as_float(b, value);
    if (from <= to) return value;
    if (to == XFRP_BOOL) return build_truth(b, value);
    if (from == XFRP_FLOAT) value = saturate(b, build_as_int(b, value));
    return to == XFRP_CHAR ? build_op2(b, OP_AND, value, build_int(b, 255)) : value;
}

static Instr *read_element(Lowering *l, const Term *read) {
    const Definition *target = read->target;
    Instr *index = term_value(l, read->index, XFRP_INT);
    Instr *inside = build_op2(&l->b, OP_INSIDE, index, build_int(&l->b, target->length));
    Var *array = read->last ? lowered(l, target)->last : lowered(l, target)->array;
    if (inside->range.lo) return build_load(&l->b, array, NULL, 1, &index);
    Instr *cell = build_load(&l->b, array, inside, 1, &index);
    cell->flags |= FLAG_SAFE;
    const Term *fallback = read->fallback ? read->fallback : target->fallback;
    return fallback ? build_op3(&l->b, OP_SELECT, inside, cell, term_value(l, fallback, target->type)) : cell;
}

static Instr *read_value(Lowering *l, const Term *read) {
    const Definition *target = read->target;
    if (target->kind == DEFINES_PARAMETER) {
        int k = 0;
        while (l->function->parameters.items[k] != target) k++;
        return l->arguments[k];
    }
    if (read->index) return read_element(l, read);
    return read->last ? build_get(&l->b, lowered(l, target)->last) : lowered(l, target)->value;
}

static Instr *inline_call(Lowering *l, const Definition *function, Instr *const *arguments) {
    const Definition *caller = l->function;
    Instr *const *callers = l->arguments;
    l->function = function, l->arguments = arguments, l->calls++;
    Instr *value = term_value(l, function->value, function->type);
    l->function = caller, l->arguments = callers, l->calls--;
    return value;
}

static Instr *call_value(Lowering *l, const Term *call) {
    const Definition *function = call->target;
    Instr **arguments = ARENA_ARRAY(l->b.program->arena, Instr *, call->items.count);
    for (int k = 0; k < call->items.count; k++) {
        const Term *item = call->items.items[k];
        arguments[k] = term_value(l, item, function ? function->parameters.items[k]->type : item->type);
    }
    if (function) return inline_call(l, function, arguments);
    Instr *value = build_builtin(&l->b, call->name, arguments, call->items.count);
    if (call->type == XFRP_FLOAT) return value;
    return maths_function(call->name)->result == XFRP_INT ? saturate(&l->b, value)
                                                          : build_op1(&l->b, OP_WRAP, value);
}

// `&&` and `||` are choices too: a NULL side is the constant that the condition implies.
static Instr *choice_value(Lowering *l, const Term *condition, const Term *yes, const Term *no,
                           XfrpType type) {
    Instr *branch = build_if(&l->b, term_value(l, condition, XFRP_BOOL));
    Var *result = ir_var(l->b.program, "if", cell_value_type(cell_of(type)), CELL_BYTE);
    const Builder outer = l->b;
    l->b = builder_in(&outer, branch->body);
    build_set(&l->b, result, yes ? term_value(l, yes, type) : build_int(&l->b, 1));
    l->b = builder_in(&outer, branch->other);
    build_set(&l->b, result, term_value(l, no, type));
    l->b = outer;
    return build_get(&l->b, result);
}

// The low 32 bits of these follow from those of their operands, so a chain of them wraps once, at its end.
static bool is_modular(const Term *term) {
    return term->type == XFRP_INT &&
           (term->op == OPERATOR_ADD || term->op == OPERATOR_SUB || term->op == OPERATOR_MUL);
}

static Instr *unwrapped_value(Lowering *l, const Term *term);

static Instr *operand_value(Lowering *l, const Term *term, int k) {
    const Term *item = term->items.items[k];
    return is_modular(term) && is_modular(item) ? unwrapped_value(l, item) : term_value(l, item, item->type);
}

static Instr *operator_value(Lowering *l, const Term *term) {
    Term *const *items = term->items.items;
    if (term->op == OPERATOR_AND) return choice_value(l, items[0], items[1], NULL, XFRP_BOOL);
    if (term->op == OPERATOR_OR) return choice_value(l, items[0], NULL, items[1], XFRP_BOOL);
    Instr *left = operand_value(l, term, 0);
    if (term->kind == TERM_UNARY) return build_unary(&l->b, term->op, left);
    Instr *right = operand_value(l, term, 1);
    if (term->op == OPERATOR_SHL || term->op == OPERATOR_SHR)
        right = build_op2(&l->b, OP_AND, right, build_int(&l->b, 31));
    return build_binary(&l->b, term->op, left, right);
}

static bool within_limits(Lowering *l, Span span) {
    if (l->diag->errors) return false;
    if (l->depth >= LIMIT_NESTING)
        diag_error(l->diag, span, "nested too deeply: the limit is %d levels, counted through calls",
                   LIMIT_NESTING);
    else if (l->calls > LIMIT_CALL_DEPTH)
        diag_error(l->diag, span, "calls are nested too deeply: the limit is %d", LIMIT_CALL_DEPTH);
    else if (l->b.program->value_count + l->terms++ > LIMIT_INSTRUCTIONS)
        diag_error(l->diag, span,
                   "the program is too large: with its calls expanded, it passes the limit of %d operations",
                   LIMIT_INSTRUCTIONS);
    return !l->diag->errors;
}

static Instr *own_value(Lowering *l, const Term *term) {
    Term *const *items = term->items.items;
    switch (term->kind) {
    case TERM_LITERAL:
        return term->type == XFRP_FLOAT ? build_float(&l->b, term->real) : build_int(&l->b, term->integer);
    case TERM_SELF: return l->self;
    case TERM_READ: return read_value(l, term);
    case TERM_CALL: return call_value(l, term);
    case TERM_IF: return choice_value(l, items[0], items[1], items[2], term->type);
    default: return operator_value(l, term);
    }
}

static Instr *zero(Builder *b, XfrpType type) {
    return type == XFRP_FLOAT ? build_float(b, 0) : build_int(b, 0);
}

static Instr *unwrapped_value(Lowering *l, const Term *term) {
    if (!within_limits(l, term->span)) return zero(&l->b, term->type);
    l->depth++;
    Instr *value = own_value(l, term);
    l->depth--;
    return value;
}

Instr *term_value(Lowering *l, const Term *term, XfrpType type) {
    if (!term) return zero(&l->b, type);
    Instr *value = unwrapped_value(l, term);
    if (is_modular(term) || term->op == OPERATOR_SHL || (term->op == OPERATOR_DIV && term->type == XFRP_INT))
        value = build_op1(&l->b, OP_WRAP, value);
    return term_convert(&l->b, value, term->type, type);
}
