// The grammar of expressions.
#include "lang/syntax/grammar.h"

static const int PRECEDENCES[] = {
#define X(name, spelling, precedence) precedence,
    AST_OPERATORS(X)
#undef X
};

static Expr *unary(Parser *p);
static Expr *binary(Parser *p, Expr *left, Operator loosest);

Expr *grammar_leaf(Parser *p, ExprKind kind, Span span) {
    Expr *expr = ARENA_NEW(p->arena, Expr);
    *expr = (Expr){.kind = kind, .span = span, .height = 1};
    return expr;
}

static Expr *from_token(Parser *p, ExprKind kind) {
    const Token *token = cursor_take(p);
    Expr *expr = grammar_leaf(p, kind, cursor_span(p, token));
    expr->op = token->op;
    return expr;
}

static Expr *name(Parser *p, ExprKind kind, const char *what) {
    Expr *expr = grammar_leaf(p, kind, cursor_span(p, cursor_peek(p)));
    expr->name = cursor_expect_name(p, what);
    return expr;
}

static void raise_above(Expr *expr, const Expr *child) {
    if (child && child->height >= expr->height) expr->height = child->height + 1;
}

// Chains such as `a + b + c` grow deep without the parser recursing, so each node is measured.
static Expr *finish(Parser *p, Expr *expr) {
    raise_above(expr, expr->left);
    raise_above(expr, expr->right);
    for (int i = 0; i < expr->items.count; i++) raise_above(expr, expr->items.items[i]);
    cursor_check_depth(p, p->statement_depth + expr->height, expr->span);
    return expr;
}

static Expr *nested(Parser *p, Expr *(*rule)(Parser *)) {
    cursor_check_depth(p, ++p->depth, cursor_span(p, cursor_peek(p)));
    Expr *expr = p->lost ? from_token(p, EXPR_INT) : rule(p);
    p->depth--;
    return expr;
}

// list(item) = OPEN (item ("," item)* ","?)? CLOSE
static ExprList list_of(Parser *p, Expr *(*item)(Parser *)) {
    ExprList list = {0};
    const Token *opener = cursor_take(p);
    while (!p->lost && cursor_peek(p)->kind != opener->kind + 1) {
        Expr *expr = item(p);
        VECTOR_PUSH(p->arena, list, expr);
        if (!cursor_accept(p, TOKEN_COMMA)) break;
    }
    cursor_expect_closer(p, opener);
    return list;
}

ExprList grammar_list(Parser *p) {
    if (cursor_peek(p)->kind != TOKEN_OPEN_BRACE &&
        cursor_is(p, p->at + 1, (TokenKind)(cursor_peek(p)->kind + 1))) {
        cursor_take(p);
        cursor_expected(p, "an expression");
    }
    return list_of(p, grammar_expression);
}

static Expr *bracketed(Parser *p, ExprKind kind, Expr *left) {
    Expr *expr = grammar_leaf(p, kind, cursor_span(p, cursor_peek(p)));
    expr->left = left;
    expr->items = grammar_list(p);
    return finish(p, expr);
}

static Expr *sum(Parser *p) {
    return binary(p, unary(p), OPERATOR_ADD);
}

// point = "<" sum ("," sum)* ">"
static Expr *point(Parser *p) {
    Expr *expr = from_token(p, EXPR_POINT);
    expr->op = OPERATOR_NONE;
    do {
        Expr *item = nested(p, sum);
        VECTOR_PUSH(p->arena, expr->items, item);
    } while (cursor_accept(p, TOKEN_COMMA));
    if (!cursor_accept_operator(p, OPERATOR_GT))
        cursor_expected(p, "',' or '>' (inside '<...>', what is looser than '+' needs parentheses)");
    return finish(p, expr);
}

// offset = point NAME
static Expr *offset(Parser *p, Expr *expr) {
    expr->kind = EXPR_OFFSET;
    expr->left = name(p, EXPR_NAME, "the name of a pixel or a cell after the offset");
    return finish(p, expr);
}

static Expr *suffixes(Parser *p, Expr *expr);

// value = point | list(expression) in "[" "]" | expression
static Expr *value(Parser *p) {
    if (cursor_is(p, p->at, TOKEN_OPEN_BRACKET)) return bracketed(p, EXPR_SIZE, NULL);
    if (!cursor_is_operator(p, p->at, OPERATOR_LT)) return grammar_expression(p);
    Expr *expr = point(p);
    if (!cursor_is(p, p->at, TOKEN_NAME)) return expr;
    // A method's arguments come back here without passing through `nested`.
    cursor_check_depth(p, ++p->depth, expr->span);
    expr = suffixes(p, offset(p, expr));
    p->depth--;
    return grammar_expression_after(p, expr);
}

// argument = (NAME "=")? value
static Expr *argument(Parser *p) {
    if (!cursor_is(p, p->at, TOKEN_NAME) || !cursor_is_equals(p, p->at + 1)) return value(p);
    Expr *expr = name(p, EXPR_NAMED, "a name");
    cursor_take(p);
    expr->left = value(p);
    return finish(p, expr);
}

// arguments = list(argument) in "(" ")"
ExprList grammar_arguments(Parser *p) {
    return list_of(p, argument);
}

// In vp, nothing else puts an operand straight after a name in parentheses.
static void refuse_cast(Parser *p) {
    if (!cursor_is(p, p->at + 1, TOKEN_NAME) || !cursor_is(p, p->at + 2, TOKEN_CLOSE_PAREN)) return;
    TokenKind next = cursor_token(p, p->at + 3)->kind;
    if (next != TOKEN_NAME && next != TOKEN_INT && next != TOKEN_FLOAT && next != TOKEN_OPEN_PAREN &&
        !(cursor_is_operator(p, p->at + 3, OPERATOR_LT) && cursor_is_word(p, p->at + 1, "float")))
        return;
    static const char *const types[] = {"float", "double", "int", "long", "short", "char", "unsigned"};
    Span span = cursor_span(p, cursor_token(p, p->at + 1));
    for (int i = 0; i < COUNT_OF(types); i++)
        if (cursor_is_word(p, p->at + 1, types[i]))
            cursor_fail(p, span,
                        i == 0   ? "there are no casts; write 'float(x)'"
                        : i == 1 ? "there are no casts; write 'double(x)' or 'float(x)'"
                                 : "there are no casts; write 'int(x)'");
    for (Annotation annotation = ANNOTATION_PIXEL; annotation <= ANNOTATION_CELL; annotation++)
        if (cursor_is_word(p, p->at + 1, annotation_spelling(annotation)))
            cursor_fail(
                p, span,
                "a type cannot stand inside an expression; declare the name in a statement of its own");
}

static Expr *parenthesised(Parser *p) {
    refuse_cast(p);
    const Token *opener = cursor_take(p);
    Expr *expr = grammar_expression(p);
    cursor_expect_closer(p, opener);
    return expr;
}

static Expr *literal(Parser *p, ExprKind kind) {
    const Token *token = cursor_peek(p);
    Expr *expr = from_token(p, kind);
    if (kind == EXPR_FLOAT)
        expr->real = token->real, expr->precise = token->precise;
    else if (kind == EXPR_STRING)
        expr->name = token->text;
    else
        expr->integer = token->integer;
    return expr;
}

// named = NAME arguments | NAME "@" "last" | NAME
static Expr *named(Parser *p) {
    Expr *expr = name(p, EXPR_NAME, "an expression");
    if (cursor_is(p, p->at, TOKEN_OPEN_PAREN)) {
        expr->kind = EXPR_CALL;
        expr->items = grammar_arguments(p);
    } else if (cursor_is(p, p->at, TOKEN_AT)) {
        Expr *variable = expr;
        expr = from_token(p, EXPR_LAST);
        expr->left = variable;
        if (!cursor_is_word(p, p->at, "last")) cursor_expected(p, "'last' after '@'");
        cursor_take(p);
    }
    return finish(p, expr);
}

// primary = INT | FLOAT | STRING | COLOUR | "(" expression ")" | list(expression) in "{" "}" | offset | named
static Expr *primary(Parser *p) {
    switch (cursor_peek(p)->kind) {
    case TOKEN_INT: return literal(p, EXPR_INT);
    case TOKEN_FLOAT: return literal(p, EXPR_FLOAT);
    case TOKEN_STRING: return literal(p, EXPR_STRING);
    case TOKEN_COLOUR: return literal(p, EXPR_COLOUR);
    case TOKEN_OPEN_PAREN: return parenthesised(p);
    case TOKEN_OPEN_BRACE: return bracketed(p, EXPR_TUPLE, NULL);
    default: return cursor_is_operator(p, p->at, OPERATOR_LT) ? offset(p, point(p)) : named(p);
    }
}

static Expr *field_name(Parser *p) {
    return name(p, EXPR_NAME, "a field's name");
}

// member = list(NAME) in "{" "}" | NAME arguments?
static Expr *member(Parser *p, Expr *left) {
    Expr *expr = NULL;
    if (cursor_is(p, p->at, TOKEN_OPEN_BRACE)) {
        expr = grammar_leaf(p, EXPR_FIELDS, cursor_span(p, cursor_peek(p)));
        expr->items = list_of(p, field_name);
        if (!expr->items.count) cursor_fail(p, expr->span, "expected fields' names inside '.{}'");
    } else {
        expr = name(p, EXPR_FIELD, "a field's name after '.'");
        if (cursor_is(p, p->at, TOKEN_OPEN_PAREN)) {
            expr->kind = EXPR_METHOD;
            expr->items = grammar_arguments(p);
        }
    }
    expr->left = left;
    return finish(p, expr);
}

static Expr *assign(Parser *p, Expr *expr, Expr *target, Expr *source) {
    ExprKind kind = target->kind;
    bool storable = kind == EXPR_NAME || kind == EXPR_FIELD || kind == EXPR_FIELDS || kind == EXPR_INDEX ||
                    kind == EXPR_TUPLE || kind == EXPR_OFFSET || kind == EXPR_LAST;
    if (!storable)
        cursor_fail(p, expr->span, "only a variable, a field, an element or a tuple can be assigned to");
    expr->left = target;
    expr->right = source;
    return finish(p, expr);
}

static Expr *increment(Parser *p, Expr *expr, Expr *target) {
    Expr *one = grammar_leaf(p, EXPR_INT, expr->span);
    one->integer = 1;
    return assign(p, expr, target, one);
}

// suffixes = ("." member | list(expression) in "[" "]" | "++" | "--")*
static Expr *suffixes(Parser *p, Expr *expr) {
    for (;;) {
        if (cursor_accept(p, TOKEN_DOT)) {
            expr = member(p, expr);
        } else if (cursor_is(p, p->at, TOKEN_OPEN_BRACKET)) {
            expr = bracketed(p, EXPR_INDEX, expr);
        } else if (cursor_is(p, p->at, TOKEN_INCREMENT)) {
            expr = increment(p, from_token(p, EXPR_ASSIGN), expr);
            expr->postfix = true;
        } else {
            return expr;
        }
    }
}

// postfix = primary suffixes
Expr *grammar_postfix(Parser *p) {
    return suffixes(p, primary(p));
}

// unary = ("+" | "-" | "!" | "~" | "++" | "--") unary | postfix
static Expr *unary(Parser *p) {
    if (cursor_is(p, p->at, TOKEN_INCREMENT)) {
        Expr *expr = from_token(p, EXPR_ASSIGN);
        return increment(p, expr, nested(p, unary));
    }
    Operator op = cursor_is(p, p->at, TOKEN_OPERATOR) ? cursor_peek(p)->op : OPERATOR_NONE;
    if (op == OPERATOR_MUL && p->at > 0 && cursor_is_operator(p, p->at - 1, OPERATOR_MUL))
        cursor_fail(p, cursor_span(p, cursor_peek(p)), "there is no '**'; write 'pow(x, y)'");
    if (op != OPERATOR_ADD && op != OPERATOR_SUB && op != OPERATOR_NOT && op != OPERATOR_BIT_NOT)
        return grammar_postfix(p);
    Expr *expr = from_token(p, EXPR_UNARY);
    expr->left = nested(p, unary);
    return finish(p, expr);
}

static int next_precedence(const Parser *p) {
    return cursor_is(p, p->at, TOKEN_OPERATOR) ? PRECEDENCES[cursor_peek(p)->op] : 0;
}

static Expr *climb(Parser *p, Expr *left, int least) {
    for (int precedence = next_precedence(p); precedence >= least; precedence = next_precedence(p)) {
        Expr *expr = from_token(p, EXPR_BINARY);
        expr->left = left;
        cursor_check_depth(p, ++p->depth, expr->span);
        expr->right = climb(p, unary(p), precedence + 1);
        p->depth--;
        left = finish(p, expr);
    }
    return left;
}

// binary = unary (OPERATOR unary)*, by the precedences of AST_OPERATORS
static Expr *binary(Parser *p, Expr *left, Operator loosest) {
    return climb(p, left, PRECEDENCES[loosest]);
}

Expr *grammar_operand(Parser *p) {
    return binary(p, unary(p), OPERATOR_SHL);
}

static Expr *choice(Parser *p);

static Expr *choice_after(Parser *p, Expr *operand) {
    Expr *condition = binary(p, operand, OPERATOR_OR);
    if (!cursor_is(p, p->at, TOKEN_QUESTION)) return condition;
    Expr *expr = from_token(p, EXPR_CHOICE);
    Expr *chosen = grammar_expression(p);
    cursor_expect(p, TOKEN_COLON);
    Expr *other = nested(p, choice);
    VECTOR_PUSH(p->arena, expr->items, condition);
    VECTOR_PUSH(p->arena, expr->items, chosen);
    VECTOR_PUSH(p->arena, expr->items, other);
    return finish(p, expr);
}

// choice = binary ("?" expression ":" choice)?
static Expr *choice(Parser *p) {
    return choice_after(p, unary(p));
}

Expr *grammar_expression_after(Parser *p, Expr *operand) {
    Expr *target = choice_after(p, operand);
    if (!cursor_is(p, p->at, TOKEN_ASSIGN)) return target;
    Expr *expr = from_token(p, EXPR_ASSIGN);
    return assign(p, expr, target, grammar_expression(p));
}

// expression = choice (ASSIGN expression)?
static Expr *expression(Parser *p) {
    return grammar_expression_after(p, unary(p));
}

Expr *grammar_expression(Parser *p) {
    return nested(p, expression);
}
