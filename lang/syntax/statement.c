// The grammar of statements. A rule's `_at` function tells from a few tokens whether it applies.
#include "lang/syntax/grammar.h"

Stmt *grammar_node(Parser *p, StmtKind kind) {
    Stmt *stmt = ARENA_NEW(p->arena, Stmt);
    stmt->kind = kind;
    stmt->span = cursor_span(p, cursor_peek(p));
    return stmt;
}

// Any one to three words count, so that a misspelt type gets a message about types. `index` if there is no
// annotation.
static int past_annotation(const Parser *p, int index) {
    if (!cursor_is(p, index, TOKEN_OPEN_PAREN) || !cursor_is(p, index + 1, TOKEN_NAME)) return index;
    int closer = index + 2;
    while (closer < index + 4 && cursor_is(p, closer, TOKEN_NAME)) closer++;
    bool annotation = cursor_is(p, closer, TOKEN_CLOSE_PAREN) &&
                      cursor_is(p, cursor_past(p, closer + 1, TOKEN_OPEN_BRACKET), TOKEN_NAME);
    return annotation ? closer + 1 : index;
}

bool grammar_annotation_at(const Parser *p, int index) {
    return past_annotation(p, index) != index;
}

// The index after one binding, or several in braces; `index` if there is none.
static int past_ends(const Parser *p, int index) {
    if (grammar_annotation_at(p, index))
        index = cursor_past(p, past_annotation(p, index), TOKEN_OPEN_BRACKET);
    if (cursor_is(p, index, TOKEN_NAME)) return cursor_past(p, index + 1, TOKEN_OPEN_BRACKET);
    return cursor_past(p, index, TOKEN_OPEN_BRACE);
}

// The word before a type's last. Returns whether it goes with that.
static bool qualify(const Parser *p, int index, Binding *binding) {
    for (Dtype dtype = DTYPE_UINT8; binding->annotation == ANNOTATION_ARRAY && dtype <= DTYPE_DOUBLE; dtype++)
        if (cursor_is_word(p, index, dtype_name(dtype))) return binding->dtype = dtype, true;
    if (binding->annotation != ANNOTATION_IMAGE && binding->annotation != ANNOTATION_STREAM) return false;
    if (cursor_is_word(p, index, "float")) return binding->floats = true;
    if (binding->model != MODEL_RGB) return false;
    binding->model = cursor_is_word(p, index, "yuv") ? MODEL_YUV : MODEL_EITHER;
    return binding->model == MODEL_YUV || cursor_is_word(p, index, "any");
}

// annotation = "(" ("pixel" | "box" | "cell" | "list" | "table" | DTYPE? "array" | "float"? "yuv"
//            | ("float"? "yuv" | "float" | "any")? ("image" | "stream")) ")"
static void parse_annotation(Parser *p, Binding *binding) {
    int first = p->at + 1, index = (p->at = past_annotation(p, p->at)) - 2;
    const Token *word = cursor_token(p, index);
    Suggestion suggestion = {.wanted = word->text};
    suggestion_offer(&suggestion, "yuv");
    if (cursor_is_word(p, index, "yuv")) binding->annotation = ANNOTATION_IMAGE, binding->model = MODEL_YUV;
    for (Annotation annotation = ANNOTATION_PIXEL; annotation <= ANNOTATION_TABLE; annotation++) {
        if (cursor_is_word(p, index, annotation_spelling(annotation))) binding->annotation = annotation;
        suggestion_offer(&suggestion, annotation_spelling(annotation));
    }
    if (index == first + 2) {
        binding->floats = cursor_is_word(p, first, "float");
        if (!binding->floats || !cursor_is_word(p, first + 1, "yuv") || !qualify(p, first + 1, binding))
            diag_error(
                p->diag, cursor_span(p, cursor_token(p, first)),
                "unknown type '%s %s %s'; the types of three words are float yuv image and float yuv stream",
                cursor_token(p, first)->text, cursor_token(p, first + 1)->text, word->text);
    } else if (index != first && !qualify(p, first, binding)) {
        diag_error(p->diag, cursor_span(p, cursor_token(p, first)), "unknown type '%s %s'; %s",
                   cursor_token(p, first)->text, word->text,
                   binding->annotation == ANNOTATION_ARRAY
                       ? "an array's cells are uint8, int16, uint16, int, int64, float or double"
                       : "image and stream may follow float or yuv, and array may follow a type of cell");
    } else if (!binding->annotation) {
        diag_error(p->diag, cursor_span(p, word), "unknown type '%s'%s", word->text,
                   suggestion.best
                       ? suggestion_phrase(p->arena, &suggestion)
                       : "; the types are pixel, box, image, stream, array and cell, or yuv, list and "
                         "table, and a number needs none");
    }
}

// binding = annotation? (size NAME | NAME size?)
// size = list(expression) in "[" "]"
Binding grammar_binding(Parser *p, const char *what) {
    Binding binding = {0};
    if (grammar_annotation_at(p, p->at)) parse_annotation(p, &binding);
    if (cursor_is(p, p->at, TOKEN_OPEN_BRACKET)) binding.size = grammar_list(p);
    binding.span = cursor_span(p, cursor_peek(p));
    binding.name = cursor_expect_name(p, what);
    if (!binding.size.count && cursor_is(p, p->at, TOKEN_OPEN_BRACKET)) binding.size = grammar_list(p);
    return binding;
}

// declaration = binding ("=" expression)? ";"
static Stmt *declaration(Parser *p) {
    Stmt *stmt = grammar_node(p, STMT_DECLARE);
    Binding binding = grammar_binding(p, "a name");
    if (cursor_is_equals(p, p->at)) {
        cursor_take(p);
        binding.value = grammar_expression(p);
    }
    VECTOR_PUSH(p->arena, stmt->names, binding);
    cursor_expect_semicolon(p);
    return stmt;
}

static bool block_at(const Parser *p, int index) {
    index = past_annotation(p, index);
    int past = cursor_past(p, index, TOKEN_OPEN_PAREN);
    if (past == index) {
        past = cursor_past(p, index, TOKEN_OPEN_BRACKET);
        if (!cursor_is(p, past, TOKEN_NAME)) return false;
        past = cursor_past(p, past + 1, TOKEN_OPEN_BRACKET);
    }
    return cursor_is(p, past, TOKEN_AT) && !cursor_is_word(p, past + 1, "last");
}

// units = binding | "(" binding ("," binding)* ")"
static void units(Parser *p, Stmt *stmt) {
    const Token *opener = cursor_peek(p);
    bool several = !grammar_annotation_at(p, p->at) && cursor_accept(p, TOKEN_OPEN_PAREN);
    do {
        Binding unit = grammar_binding(p, "a unit's name");
        if (unit.size.count && unit.annotation == ANNOTATION_NONE) unit.annotation = ANNOTATION_BOX;
        VECTOR_PUSH(p->arena, stmt->names, unit);
    } while (several && cursor_accept(p, TOKEN_COMMA));
    if (several) cursor_expect_closer(p, opener);
}

// block = units "@" (list(expression) in "(" ")" | postfix) ("step" size)? statement
static Stmt *block(Parser *p) {
    Stmt *stmt = grammar_node(p, STMT_BLOCK);
    units(p, stmt);
    Span at = cursor_span(p, cursor_peek(p));
    cursor_expect(p, TOKEN_AT);
    if (cursor_is(p, p->at, TOKEN_OPEN_PAREN)) {
        stmt->sources = grammar_list(p);
    } else {
        if (!cursor_is(p, p->at, TOKEN_NAME)) cursor_expected(p, "something to walk after '@'");
        Expr *source = grammar_postfix(p);
        VECTOR_PUSH(p->arena, stmt->sources, source);
    }
    if (!p->lost && stmt->sources.count != stmt->names.count)
        diag_error(p->diag, at, "each unit needs one range, but there are %d before '@' and %d after it",
                   stmt->names.count, stmt->sources.count);
    if (cursor_is_word(p, p->at, "step") && !cursor_is(p, p->at + 1, TOKEN_ASSIGN)) {
        cursor_take(p);
        if (!cursor_is(p, p->at, TOKEN_OPEN_BRACKET)) cursor_expected(p, "'[' as in 'step [8, 8]'");
        stmt->step = grammar_list(p);
    }
    TokenKind next = cursor_peek(p)->kind;
    if (next == TOKEN_SEMICOLON || next == TOKEN_ASSIGN || next == TOKEN_END)
        cursor_expected(p, "the block's '{'");
    stmt->body = grammar_statement(p);
    return stmt;
}

// The index after `stage ("|" stage)*`; `index` if there is none.
static int past_stages(const Parser *p, int index) {
    int past = index;
    while (cursor_is(p, index, TOKEN_NAME)) {
        past = cursor_past(p, index + 1, TOKEN_OPEN_BRACKET);
        past = cursor_past(p, cursor_past(p, past, TOKEN_OPEN_PAREN), TOKEN_OPEN_BRACKET);
        if (!cursor_is_operator(p, past, OPERATOR_BIT_OR)) break;
        index = past + 1;
    }
    return past;
}

static bool is_function(const Parser *p, int index) {
    if (!cursor_is(p, index, TOKEN_NAME)) return false;
    const char *name = cursor_token(p, index)->text;
    return table_get(&p->functions, name) || (p->others && table_get(p->others, name));
}

static bool ends_statement(const Parser *p, int index) {
    return cursor_is(p, index, TOKEN_SEMICOLON) ||
           (p->last_semicolon_optional && cursor_is(p, index, TOKEN_END));
}

// `a > b > c` is never a useful comparison, but `a > b` may be, unless `b` is a function.
static bool stages_at(const Parser *p, int index) {
    int past = past_stages(p, index);
    if (past == index) return false;
    if (cursor_is_operator(p, past, OPERATOR_GT)) return true;
    return is_function(p, index) && (ends_statement(p, past) || cursor_is_operator(p, past, OPERATOR_BIT_OR));
}

// `Make(3) > out;`, as opposed to `Square(3) > Half > out;`.
static bool sourceless_pipe_at(const Parser *p, int index) {
    if (!is_function(p, index)) return false;
    int past = past_stages(p, index);
    return cursor_is_operator(p, past, OPERATOR_GT) && !is_function(p, past + 1) &&
           ends_statement(p, past_ends(p, past + 1));
}

// placement = "[" expression "]"
static Expr *placement(Parser *p) {
    if (!cursor_is(p, p->at, TOKEN_OPEN_BRACKET)) return NULL;
    const Token *opener = cursor_take(p);
    Expr *expr = grammar_expression(p);
    cursor_expect_closer(p, opener);
    return expr;
}

// stage = NAME (placement arguments? | arguments? placement?)
static PipeStage stage(Parser *p) {
    PipeStage stage = {.span = cursor_span(p, cursor_peek(p))};
    stage.name = cursor_expect_name(p, "a function's name");
    stage.placement = placement(p);
    if (cursor_is(p, p->at, TOKEN_OPEN_PAREN)) stage.arguments = grammar_arguments(p);
    if (!stage.placement) stage.placement = placement(p);
    return stage;
}

// end = annotation NAME | operand
static Expr *pipe_end(Parser *p, BindingList *annotated, Expr *(*plain)(Parser *)) {
    if (!grammar_annotation_at(p, p->at)) return plain(p);
    Binding binding = grammar_binding(p, "a name");
    if (binding.size.count) cursor_fail(p, binding.size.items[0]->span, "a name in a pipe takes no size");
    VECTOR_PUSH(p->arena, *annotated, binding);
    Expr *expr = grammar_leaf(p, EXPR_NAME, binding.span);
    expr->name = binding.name;
    return expr;
}

// ends = end | "{" (end ("," end)*)? "}"
static void pipe_ends(Parser *p, ExprList *ends, BindingList *annotated) {
    const Token *opener = cursor_peek(p);
    bool several = cursor_accept(p, TOKEN_OPEN_BRACE);
    if (several && cursor_accept(p, TOKEN_CLOSE_BRACE)) return;
    do {
        Expr *end = pipe_end(p, annotated, several ? grammar_expression : grammar_operand);
        VECTOR_PUSH(p->arena, *ends, end);
    } while (several && cursor_accept(p, TOKEN_COMMA));
    if (several) cursor_expect_closer(p, opener);
}

// pipe = (ends ">")? stage ("|" stage)* (">" ends)? ";", from its first stage on
static Stmt *pipe_stages(Parser *p, Stmt *stmt) {
    stmt->kind = STMT_PIPE;
    do {
        PipeStage next = stage(p);
        VECTOR_PUSH(p->arena, stmt->stages, next);
    } while (cursor_accept_operator(p, OPERATOR_BIT_OR));
    if (cursor_accept_operator(p, OPERATOR_GT)) pipe_ends(p, &stmt->targets, &stmt->names);
    if (cursor_is_operator(p, p->at, OPERATOR_GT))
        cursor_fail(p, cursor_span(p, cursor_peek(p)), "stages are joined by '|', as in 'a > F | G > b;'");
    cursor_expect_semicolon(p);
    return stmt;
}

static Stmt *pipe_with_ends(Parser *p) {
    Stmt *stmt = grammar_node(p, STMT_PIPE);
    pipe_ends(p, &stmt->sources, &stmt->annotated_sources);
    cursor_expect_operator(p, OPERATOR_GT);
    return pipe_stages(p, stmt);
}

// Habits from C and its relatives, which would otherwise get only "expected ';'".
static void refuse_foreign(Parser *p) {
    static const char *const declarers[] = {"int",      "float", "double", "long", "char",
                                            "unsigned", "bool",  "auto",   "var",  "let"};
    Span span = cursor_span(p, cursor_peek(p));
    if (cursor_is(p, cursor_past(p, p->at + 1, TOKEN_OPEN_PAREN), TOKEN_OPEN_BRACE)) {
        if (cursor_is_word(p, p->at, "do")) cursor_fail(p, span, "there is no 'do'; use 'while' or 'for'");
        if (cursor_is_word(p, p->at, "switch"))
            cursor_fail(p, span, "there is no 'switch'; use 'if' and 'else'");
    }
    if (cursor_is_word(p, p->at, "import") &&
        (cursor_is(p, p->at + 1, TOKEN_STRING) || cursor_is(p, p->at + 1, TOKEN_NAME)))
        cursor_fail(p, span, "'import' belongs at the top level of a file");
    if (!cursor_is(p, p->at + 1, TOKEN_NAME)) return;
    if (cursor_is_word(p, p->at, "const")) cursor_fail(p, span, "'const' belongs at the top level of a file");
    for (int i = 0; i < COUNT_OF(declarers); i++)
        if (cursor_is_word(p, p->at, declarers[i]))
            cursor_fail(
                p, span,
                arena_format(p->arena, "a variable needs no declaration; leave out '%s'", declarers[i]));
    for (Annotation annotation = ANNOTATION_PIXEL; annotation <= ANNOTATION_CELL; annotation++)
        if (cursor_is_word(p, p->at, annotation_spelling(annotation)))
            cursor_fail(p, span,
                        arena_format(p->arena, "a type goes in parentheses: '(%s)'",
                                     annotation_spelling(annotation)));
}

// simple = pipe | expression ";"
static Stmt *simple(Parser *p) {
    Stmt *stmt = grammar_node(p, STMT_EXPR);
    refuse_foreign(p);
    if (sourceless_pipe_at(p, p->at)) return pipe_stages(p, stmt);
    Expr *operand = grammar_operand(p);
    if (cursor_is_operator(p, p->at, OPERATOR_GT) && stages_at(p, p->at + 1)) {
        cursor_take(p);
        VECTOR_PUSH(p->arena, stmt->sources, operand);
        return pipe_stages(p, stmt);
    }
    stmt->value = grammar_expression_after(p, operand);
    cursor_expect_semicolon(p);
    return stmt;
}

// group = "{" statement* "}"
Stmt *grammar_group(Parser *p) {
    Stmt *stmt = grammar_node(p, STMT_GROUP);
    const Token *opener = cursor_take(p);
    while (!cursor_is(p, p->at, TOKEN_CLOSE_BRACE) && !cursor_is(p, p->at, TOKEN_END)) {
        if (cursor_accept(p, TOKEN_SEMICOLON)) continue;
        Stmt *inner = grammar_statement(p);
        VECTOR_PUSH(p->arena, stmt->list, inner);
    }
    cursor_expect_closer(p, opener);
    return stmt;
}

// condition = "(" expression ")"
static Expr *condition(Parser *p) {
    const Token *opener = cursor_peek(p);
    cursor_expect(p, TOKEN_OPEN_PAREN);
    Expr *expr = grammar_expression(p);
    cursor_expect_closer(p, opener);
    return expr;
}

// if = "if" condition statement ("else" statement)?
static Stmt *if_statement(Parser *p) {
    Stmt *stmt = grammar_node(p, STMT_IF);
    cursor_take(p);
    stmt->value = condition(p);
    stmt->body = grammar_statement(p);
    if (cursor_accept(p, TOKEN_ELSE)) stmt->other = grammar_statement(p);
    return stmt;
}

// while = "while" condition statement
static Stmt *while_statement(Parser *p) {
    Stmt *stmt = grammar_node(p, STMT_LOOP);
    cursor_take(p);
    stmt->value = condition(p);
    stmt->body = grammar_statement(p);
    return stmt;
}

static Expr *optional_before(Parser *p, TokenKind end) {
    refuse_foreign(p);
    Expr *expr = cursor_is(p, p->at, end) ? NULL : grammar_expression(p);
    cursor_expect(p, end);
    return expr;
}

// for = "for" "(" expression? ";" expression? ";" expression? ")" statement
static Stmt *for_statement(Parser *p) {
    Stmt *stmt = grammar_node(p, STMT_LOOP);
    cursor_take(p);
    cursor_expect(p, TOKEN_OPEN_PAREN);
    stmt->first = optional_before(p, TOKEN_SEMICOLON);
    stmt->value = optional_before(p, TOKEN_SEMICOLON);
    stmt->next = optional_before(p, TOKEN_CLOSE_PAREN);
    stmt->body = grammar_statement(p);
    return stmt;
}

// jump = ("break" | "continue" | "return" expression?) ";"
static Stmt *jump(Parser *p, StmtKind kind) {
    Stmt *stmt = grammar_node(p, kind);
    cursor_take(p);
    TokenKind next = cursor_peek(p)->kind;
    if (kind == STMT_RETURN && next != TOKEN_SEMICOLON && next != TOKEN_CLOSE_BRACE && next != TOKEN_END)
        stmt->value = grammar_expression(p);
    cursor_expect_semicolon(p);
    return stmt;
}

static Stmt *empty(Parser *p) {
    Stmt *stmt = grammar_node(p, STMT_GROUP);
    cursor_take(p);
    return stmt;
}

// A brace group followed by an assignment or by `>` is a tuple.
static Stmt *braced(Parser *p) {
    int past = cursor_past(p, p->at, TOKEN_OPEN_BRACE);
    if (cursor_is_operator(p, past, OPERATOR_GT)) return pipe_with_ends(p);
    return cursor_is(p, past, TOKEN_ASSIGN) ? simple(p) : grammar_group(p);
}

// Whether `NAME parameters? (">" ends)? "{"` starts at `index`.
static bool signature_at(const Parser *p, int index) {
    if (!cursor_is(p, index, TOKEN_NAME)) return false;
    int past = cursor_past(p, index + 1, TOKEN_OPEN_PAREN);
    if (cursor_is_operator(p, past, OPERATOR_GT)) past = past_ends(p, past + 1);
    return cursor_is(p, past, TOKEN_OPEN_BRACE);
}

int grammar_function_at(const Parser *p, int index) {
    if (cursor_is_word(p, index, "main") && signature_at(p, index)) return index;
    int past = past_ends(p, index);
    if (past > index && cursor_is_operator(p, past, OPERATOR_GT) && signature_at(p, past + 1))
        return past + 1;
    if (cursor_is_word(p, index, "do") || cursor_is_word(p, index, "switch")) return -1;
    return signature_at(p, index) ? index : -1;
}

// statement = if | while | for | jump | group | block | declaration | simple | ";"
static Stmt *statement(Parser *p) {
    Span span = cursor_span(p, cursor_peek(p));
    int function = grammar_function_at(p, p->at);
    if (function > p->at)
        cursor_fail(p, span, "a function is defined at the top level of a file; is a '}' or a ';' missing?");
    switch (cursor_peek(p)->kind) {
    case TOKEN_IF: return if_statement(p);
    case TOKEN_WHILE: return while_statement(p);
    case TOKEN_FOR: return for_statement(p);
    case TOKEN_BREAK: return jump(p, STMT_BREAK);
    case TOKEN_CONTINUE: return jump(p, STMT_CONTINUE);
    case TOKEN_RETURN: return jump(p, STMT_RETURN);
    case TOKEN_OPEN_BRACE: return braced(p);
    case TOKEN_SEMICOLON: return empty(p);
    case TOKEN_ELSE:
        // After an error its `if` may have been skipped.
        if (p->diag->errors == p->earlier_errors) diag_error(p->diag, span, "this 'else' has no 'if'");
        return empty(p);
    case TOKEN_END:
    case TOKEN_CLOSE_BRACE: cursor_expected(p, "a statement"); break;
    default: break;
    }
    if (block_at(p, p->at)) return block(p);
    if (!grammar_annotation_at(p, p->at)) return simple(p);
    return cursor_is_operator(p, past_annotation(p, p->at) + 1, OPERATOR_GT) ? pipe_with_ends(p)
                                                                             : declaration(p);
}

Stmt *grammar_statement(Parser *p) {
    // One level is kept for the leaf that the statement may hold.
    cursor_check_depth(p, p->depth + 2, cursor_span(p, cursor_peek(p)));
    if (p->lost) return grammar_node(p, STMT_GROUP);
    int start = p->at;
    p->depth++;
    p->statement_depth++;
    Stmt *stmt = statement(p);
    p->depth--;
    p->statement_depth--;
    cursor_recover(p, start);
    return stmt;
}
