#include "lang/lower/expressions.h"

#include "lang/lower/assign.h"
#include "lang/lower/buffers/assign_symbol.h"
#include "lang/lower/buffers/elements.h"
#include "lang/lower/buffers/frames.h"
#include "lang/lower/buffers/history.h"
#include "lang/lower/buffers/planes.h"
#include "lang/lower/buffers/wholes.h"
#include "lang/lower/calls.h"
#include "lang/lower/clips.h"
#include "lang/lower/declare.h"
#include "lang/lower/fields.h"
#include "lang/lower/selections.h"
#include "lang/lower/values/channels.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/nests.h"
#include "lang/lower/values/numbers.h"
#include "lang/lower/values/operators.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"
#include "lang/lower/warnings.h"
#include "lang/syntax/colours.h"

#include <string.h>

typedef struct {
    Value value;
    bool ready;
} Constant;

// Lowered once, at the program's start, so that a table is not made again in every iteration.
static Value read_constant(Lowerer *l, const Binding *binding, const Namespace *home, Span span) {
    const char *key = arena_format(l->arena, "%p", (const void *)binding);
    Constant *constant = table_get(&l->constants, key);
    if (constant)
        return constant->ready ? constant->value
                               : lower_error(l, span, "the constant '%s' depends on itself", binding->name);
    constant = ARENA_NEW(l->arena, Constant);
    table_put(l->arena, &l->constants, key, constant);
    const Lowerer outer = *l;
    Call call = {.space = home, .site = site_callee(l, l->root, binding), .depth = l->call->depth};
    l->b = builder_in(&outer.b, l->prologue->body);
    l->call = &call, l->nest = NULL, l->share = l->boundary = l->frame = l->time = NULL;
    // In a scope of its own, so that the constants it uses are placed before it.
    Instr *scope = build_nest(&l->b, OP_SCOPE);
    ir_remove(scope);
    l->b.region = scope->body;
    constant->value = lower_constant(l, binding);
    ir_insert(l->prologue->body, NULL, scope);
    scope_close(l, scope);
    constant->ready = true;
    l->b = outer.b, l->call = outer.call, l->nest = outer.nest;
    l->share = outer.share, l->boundary = outer.boundary, l->frame = outer.frame, l->time = outer.time;
    return constant->value;
}

static Value unknown_name(Lowerer *l, const Expr *expr) {
    if (l->round == 0) { // it may yet be assigned further down
        l->changed = true;
        return value_number(build_int(&l->b, 0));
    }
    const Namespace *home = NULL;
    if (namespace_function(l->call->space, expr->name, &home))
        return lower_error(l, expr->span, "'%s' is a function; call it with ( ) or use it in a pipe",
                           expr->name);
    if (diag_has_enough(l->diag, expr->span)) return no_value;
    Suggestion suggestion = {.wanted = expr->name};
    for (int k = 0; colour_name(k); k++)
        if (strcmp(colour_name(k), expr->name) == 0)
            return lower_error(l, expr->span, "'%s' is read but never assigned; the colour is written #%s",
                               expr->name, expr->name);
    const Table *names = &l->call->site->names;
    for (const Local *local = l->call->locals; local; local = local->outer)
        suggestion_offer(&suggestion, local->symbol->name);
    for (int k = 0; k < names->capacity; k++)
        if (names->entries[k].key) suggestion_offer(&suggestion, names->entries[k].key);
    namespace_suggest(l->call->space, false, &suggestion);
    suggestion_offer(&suggestion, "FRAME");
    suggestion_offer(&suggestion, "TIME");
    suggestion_offer(&suggestion, "MOUSE");
    suggestion_offer(&suggestion, "endless");
    return lower_error(l, expr->span, "'%s' is read but never assigned%s", expr->name,
                       suggestion_phrase(l->arena, &suggestion));
}

static Value lower_name(Lowerer *l, const Expr *expr) {
    Symbol *symbol = symbol_find(l, expr->name);
    if (symbol && symbol->type.kind == KIND_BOX && !symbol->container)
        return lower_error(l, expr->span, "the box '%s' is used before it is made", expr->name);
    if (symbol) return symbol_read(l, symbol);
    const Namespace *home = NULL;
    const Binding *constant = namespace_constant(l->call->space, expr->name, &home);
    if (constant) return read_constant(l, constant, home, expr->span);
    if (strcmp(expr->name, "FRAME") == 0) return value_number(l->frame ? l->frame : build_int(&l->b, 0));
    if (strcmp(expr->name, "TIME") == 0) return value_number(l->time ? l->time : build_float(&l->b, 0));
    if (strcmp(expr->name, "MOUSE") == 0) return frames_read_mouse(l);
    if (strcmp(expr->name, "endless") == 0) return value_number(build_int(&l->b, ENDLESS_FRAMES));
    return unknown_name(l, expr);
}

// The value of whichever of the two regions of `branch` runs.
static Value join_branches(Lowerer *l, Instr *branch, const Value side[2], Span span) {
    Kind first = side[0].type.kind, second = side[1].type.kind;
    if (first == KIND_NONE || second == KIND_NONE) return no_value;
    if (first != second && !(value_has_components(side[0]) && value_has_components(side[1])))
        return lower_error(l, span, "one side of '?' is %s and the other is %s", kind_phrase(first),
                           kind_phrase(second));
    if (first == KIND_NOTHING) return side[0];
    if (first == KIND_TUPLE) {
        if (side[0].count != side[1].count)
            return lower_error(l, span, "the two sides of '?' differ in length");
        Value tuple = value_tuple(l, KIND_TUPLE, side[0].count);
        for (int k = 0; k < tuple.count; k++)
            tuple.items[k] = join_branches(l, branch, (Value[]){side[0].items[k], side[1].items[k]}, span);
        return tuple;
    }
    if (value_has_components(side[0]) && values_agree(l, "?", side, 2, span).kind == KIND_NONE)
        return no_value;
    Type type = type_join(side[0].type, side[1].type);
    bool fit = type_fits(side[0].type, type) && type_fits(side[1].type, type);
    if (!fit && first == KIND_TABLE)
        return lower_error(l, span, "'?' cannot choose between two tables; emit to each under an 'if'");
    if (!fit && (first == KIND_ARRAY || first == KIND_LIST))
        return lower_error(l, span, "one side of '?' is %s; the other is %s", type_phrase(l, side[0].type),
                           type_phrase(l, side[1].type));
    Symbol *result = symbol_temporary(l, "?:", type);
    Builder outer = l->b;
    for (int k = 0; k < 2; k++) {
        l->b = builder_in(&outer, k ? branch->other : branch->body);
        symbol_assign(l, result, side[k], span);
    }
    l->b = outer;
    return symbol_read(l, result);
}

static Value apply_choice(Lowerer *l, const Whole *whole, const Value *elements) {
    Instr *test = value_truth(l, elements[0], whole->span);
    if (whole->count == 2)
        return value_number(number_op(l, whole->expr->op == OPERATOR_AND ? OP_AND : OP_OR, test,
                                      value_truth(l, elements[1], whole->span)));
    if (!value_expect_components(l, elements[1], whole->span)) return no_value;
    return join_branches(l, build_if(&l->b, test), elements + 1, whole->span);
}

// Each cell makes its own choice, so both sides are evaluated.
static Value defer_choice(Lowerer *l, const Expr *expr, Value condition, const Expr *yes, const Expr *no) {
    const Expr *sides[] = {yes ? yes : no, no};
    int count = yes && no ? 3 : 2;
    Value *operands = ARENA_ARRAY(l->arena, Value, count);
    operands[0] = condition;
    for (int k = 1; k < count; k++) {
        for (int earlier = 0; earlier < k; earlier++) whole_protect(l, &operands[earlier], sides[k - 1]);
        operands[k] = lower_operand(l, sides[k - 1]);
    }
    return whole_defer(l, (Whole){apply_choice, expr, operands, count, expr->span, count == 2, count == 3});
}

// `&&` and `||` are choices too. A NULL side is the constant that the condition implies.
static Value lower_choice(Lowerer *l, const Expr *choice, const Expr *condition, const Expr *yes,
                          const Expr *no) {
    Value test = lower_operand(l, condition);
    if (value_is_whole(test)) return defer_choice(l, choice, test, yes, no);
    bool may_be_whole = l->checking && test.type.kind == KIND_NONE;
    Instr *branch = build_if(&l->b, value_truth(l, test, condition->span));
    Builder outer = l->b;
    Value *side = ARENA_ARRAY(l->arena, Value, 2);
    for (int k = 0; k < 2; k++) {
        const Expr *expr = k ? no : yes;
        Region *region = k ? branch->other : branch->body;
        l->b = builder_in(&outer, region);
        side[k] = expr ? lower_expr(l, expr) : value_number(build_int(&l->b, !k));
        if (may_be_whole && value_is_whole(side[k])) side[k] = no_value;
        // A whole on the right gives the result its size, so it cannot be skipped.
        if (!(yes && no) && value_is_whole(side[k])) {
            ir_splice(branch, region);
            l->b = outer;
            return whole_defer(l, (Whole){apply_choice, choice, (Value[]){test, side[k]}, 2, choice->span,
                                          .gives_numbers = true});
        }
        if (expr && !(yes && no)) side[k] = value_number(value_truth(l, side[k], expr->span));
    }
    l->b = outer;
    Value chosen = join_branches(l, branch, side, choice->span);
    return may_be_whole ? no_value : chosen;
}

static Value apply_binary(Lowerer *l, const Whole *whole, const Value *elements) {
    return value_binary(l, whole->expr->op, elements[0], elements[1], whole->span);
}

Value operands_combine(Lowerer *l, const Expr *expr, const Value *operands) {
    if (value_is_whole(operands[0]) || value_is_whole(operands[1]))
        return whole_defer(l, (Whole){apply_binary, expr, operands, 2, .span = expr->span});
    return value_binary(l, expr->op, operands[0], operands[1], expr->span);
}

static Value lower_binary(Lowerer *l, const Expr *expr) {
    if (expr->op == OPERATOR_AND) return lower_choice(l, expr, expr->left, expr->right, NULL);
    if (expr->op == OPERATOR_OR) return lower_choice(l, expr, expr->left, NULL, expr->right);
    Value *operands = ARENA_ARRAY(l->arena, Value, 2);
    operands[0] = lower_operand(l, expr->left);
    whole_protect(l, operands, expr->right);
    operands[1] = lower_operand(l, expr->right);
    if (expr->op == OPERATOR_DIV) warn_of_division(l, expr, operands, operands + 1);
    if (expr->op == OPERATOR_BIT_XOR) warn_of_xor(l, expr, operands, operands + 1);
    return operands_combine(l, expr, operands);
}

static Value apply_unary(Lowerer *l, const Whole *whole, const Value *element) {
    return value_unary(l, whole->expr->op, *element, whole->span);
}

static Value lower_unary(Lowerer *l, const Expr *expr) {
    Value operand = lower_operand(l, expr->left);
    if (value_is_whole(operand))
        return whole_defer(l, (Whole){apply_unary, expr, &operand, 1, .span = expr->span});
    return value_unary(l, expr->op, operand, expr->span);
}

static Value apply_field(Lowerer *l, const Whole *whole, const Value *element) {
    return lower_field(l, *element, whole->expr->name, whole->span);
}

// An image's own planes aside, a channel or a swizzle of a whole is that of each element.
static Value lower_field_of(Lowerer *l, const Expr *expr) {
    Value base = lower_operand(l, expr->left);
    // Alpha belongs to the result, not to each element's arithmetic.
    if (base.pending && base.type.kind == KIND_IMAGE && strcmp(expr->name, "A") == 0)
        base = whole_compute(l, &base);
    bool own = base.type.kind == KIND_IMAGE && !base.pending && plane_number(base.type, expr->name) >= 0;
    bool part = channel_exists(expr->name) ||
                (base.type.kind == KIND_ARRAY && (base.pending || base.type.rows) && is_swizzle(expr->name));
    if (own) return symbol_read(l, plane_of(l, base.symbol, plane_number(base.type, expr->name)));
    if (value_is_whole(base) && part)
        return whole_defer(l, (Whole){apply_field, expr, &base, 1, expr->span, .gives_numbers = true});
    return lower_field(l, base.pending ? whole_compute(l, &base) : base, expr->name, expr->span);
}

Instr *lower_index(Lowerer *l, const Expr *expr) {
    return value_index(l, lower_expr(l, expr), expr->span);
}

static Symbol *offset_position(Lowerer *l, const Expr *expr, const Value *base, int *rank, Instr **at) {
    const Unit *unit = base->origin;
    if (!unit && base->type.kind != KIND_NONE)
        lower_error(l, expr->left->span, "an offset needs the pixel or cell of a block, but '%s' is %s",
                    expr->left->name, kind_phrase(base->type.kind));
    bool image = unit && unit->container->type.kind == KIND_IMAGE;
    int count = expr->items.count;
    if (unit && (image ? count < 2 || count > 3 : count > 4)) {
        lower_error(l, expr->span,
                    image ? "a pixel's offset is <dx, dy> or <dx, dy, -frames>"
                          : "a cell's offset has at most four numbers");
        return NULL;
    }
    for (int d = 0; d < 4; d++)
        at[d] = d < count ? lower_index(l, expr->items.items[d]) : build_int(&l->b, 0);
    if (!unit) return NULL;
    for (int d = 0; d < unit->rank; d++) at[d] = build_op2(&l->b, OP_ADD, unit->at[d], at[d]);
    *rank = image ? count : unit->rank;
    for (int d = *rank; d < count; d++)
        if (!ir_is_int(at[d], 0))
            lower_error(l, expr->span, "'%s' has no dimension %d%s", unit->container->name, d + 1,
                        unit->container->image
                            ? "; to read a plane's other frames, walk the pixels of an (any image)"
                            : "");
    return unit->container;
}

// One vector stands for all the indexes. Returns their number.
static int lower_indexes(Lowerer *l, const ExprList *items, Instr **at) {
    for (int d = 0; d < items->count && d < 4; d++) {
        Value index = lower_expr(l, items->items[d]);
        if (items->count == 1 && index.type.kind == KIND_VECTOR && index.type.columns == 1) {
            for (int k = 0; k < index.type.rows; k++) at[k] = as_int(l, index.part[k]);
            return index.type.rows;
        }
        at[d] = value_index(l, index, items->items[d]->span);
    }
    return items->count;
}

Symbol *lower_position(Lowerer *l, const Expr *expr, const Value *base, int *rank, Instr **at) {
    if (expr->kind == EXPR_OFFSET) return offset_position(l, expr, base, rank, at);
    Kind kind = base->type.kind;
    *rank = lower_indexes(l, &expr->items, at);
    if (kind == KIND_LIST && *rank == 1) return base->symbol;
    if (kind == KIND_LIST)
        return lower_error(l, expr->span, "a list takes one index, as in %s[k][x, y]", base->symbol->name)
            .symbol;
    if (kind != KIND_IMAGE && kind != KIND_ARRAY) {
        if (kind != KIND_NONE)
            lower_error(l, expr->span, "only images and arrays have indexes, but this is %s",
                        kind_phrase(kind));
        return NULL;
    }
    int wanted = symbol_rank(base->symbol);
    if (*rank == wanted || (kind == KIND_ARRAY && !base->type.rank && *rank >= 1 && *rank <= 4))
        return base->symbol;
    lower_error(l, expr->span, "'%s' has %d dimension%s, but is given %d index%s", base->symbol->name, wanted,
                wanted == 1 ? "" : "s", *rank, *rank == 1 ? "" : "es");
    return NULL;
}

static Value read_component(Lowerer *l, const Expr *expr, const Value *base) {
    VectorSelection *selection = ARENA_NEW(l->arena, VectorSelection);
    *selection = selection_all(l, base->type);
    return selection_index(l, selection, expr) ? selection_read(l, selection, *base) : no_value;
}

static Value lower_element(Lowerer *l, const Expr *expr) {
    Instr *at[4];
    int rank = 0;
    Value base = lower_expr(l, expr->left);
    if (expr->kind == EXPR_INDEX && base.type.kind == KIND_VECTOR) return read_component(l, expr, &base);
    if (expr->kind == EXPR_INDEX && base.type.kind == KIND_STREAM) return clip_frame(l, base.symbol, expr);
    Symbol *symbol = lower_position(l, expr, &base, &rank, at);
    if (!symbol) return no_value;
    if (symbol->type.kind == KIND_IMAGE && rank == 3) return lower_past(l, symbol, at, at[2], expr->span);
    if (expr->kind == EXPR_INDEX) warn_of_indexing(l, symbol, false, expr->span);
    return element_read(l, symbol, rank, at, expr->span);
}

Value lower_items(Lowerer *l, Kind kind, const ExprList *items) {
    Value list = value_tuple(l, kind, items->count);
    for (int k = 0; k < list.count; k++) {
        list.items[k] = lower_expr(l, items->items[k]);
        for (int later = k + 1; later < list.count && value_is_whole(list.items[k]); later++)
            whole_protect(l, &list.items[k], items->items[later]);
    }
    return list;
}

static Value lower_fields(Lowerer *l, const Expr *expr) {
    Value base = lower_expr(l, expr->left), tuple = value_tuple(l, KIND_TUPLE, expr->items.count);
    for (int k = 0; k < tuple.count; k++)
        tuple.items[k] = lower_field(l, base, expr->items.items[k]->name, expr->items.items[k]->span);
    return tuple;
}

static Value lower_literal(Lowerer *l, const Expr *expr) {
    Builder *b = &l->b;
    if (expr->kind == EXPR_INT) return value_number(build_int(b, expr->integer));
    // A float's twin as a double does not count toward the limit on operations.
    l->work -= expr->kind == EXPR_FLOAT;
    if (expr->kind == EXPR_FLOAT) return value_number(build_literal(b, expr->real, expr->precise));
    if (expr->kind == EXPR_STRING)
        return (Value){.type.kind = KIND_STRING, .part = {build_string(b, expr->name)}};
    int64_t rgb = expr->integer;
    return value_colour(l, build_int(b, rgb >> 16), build_int(b, rgb >> 8 & 255), build_int(b, rgb & 255));
}

static Value lower_by_kind(Lowerer *l, const Expr *expr) {
    Expr *const *items = expr->items.items;
    switch (expr->kind) {
    case EXPR_NAME: return lower_name(l, expr);
    case EXPR_UNARY: return lower_unary(l, expr);
    case EXPR_BINARY: return lower_binary(l, expr);
    case EXPR_CHOICE: return lower_choice(l, expr, items[0], items[1], items[2]);
    case EXPR_ASSIGN: return lower_assign(l, expr, true);
    case EXPR_CALL: return lower_call(l, expr);
    case EXPR_NAMED: return lower_error(l, expr->span, "there is no parameter '%s' here", expr->name);
    case EXPR_FIELD: return lower_field_of(l, expr);
    case EXPR_FIELDS: return lower_fields(l, expr);
    case EXPR_METHOD: return lower_method(l, expr);
    case EXPR_INDEX:
    case EXPR_OFFSET: return lower_element(l, expr);
    case EXPR_LAST: return lower_last(l, expr, lower_expr(l, expr->left));
    case EXPR_TUPLE: return lower_items(l, KIND_TUPLE, &expr->items);
    case EXPR_POINT: return lower_items(l, KIND_POINT, &expr->items);
    case EXPR_SIZE: return lower_items(l, KIND_SIZE, &expr->items);
    default: return lower_literal(l, expr);
    }
}

Value lower_operand(Lowerer *l, const Expr *expr) {
    if (!lower_enter(l, expr->span)) return no_value;
    Value value = lower_by_kind(l, expr);
    l->depth--;
    return value;
}

Value lower_expr(Lowerer *l, const Expr *expr) {
    Value value = lower_operand(l, expr);
    return value.pending ? whole_compute(l, &value) : value;
}
