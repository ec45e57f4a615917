// Moving over the tokens, reporting what is out of place, and recovering from it.
#include "lang/syntax/grammar.h"

#include "lang/syntax/parser.h"

#include <string.h>

Parser cursor_open(Arena *arena, Diagnostics *diag, const Source *source) {
    Parser p = {.arena = arena, .diag = diag, .source = source, .earlier_errors = diag->errors};
    p.tokens = lexer_scan(arena, diag, source);
    p.ended_early = p.tokens.open_comment;
    p.lost = p.stopped = diag->errors - p.earlier_errors > DIAG_MAX_MESSAGES;
    return p;
}

const Token *cursor_token(const Parser *p, int index) {
    int end = p->tokens.list.count - 1;
    return &p->tokens.list.items[p->lost || index > end ? end : index];
}

const Token *cursor_peek(const Parser *p) {
    return cursor_token(p, p->at);
}

const Token *cursor_take(Parser *p) {
    const Token *token = cursor_peek(p);
    p->at += token->kind != TOKEN_END;
    return token;
}

Span cursor_span(const Parser *p, const Token *token) {
    return (Span){p->source, token->offset, token->length};
}

bool cursor_is(const Parser *p, int index, TokenKind kind) {
    return cursor_token(p, index)->kind == kind;
}

bool cursor_is_operator(const Parser *p, int index, Operator op) {
    return cursor_is(p, index, TOKEN_OPERATOR) && cursor_token(p, index)->op == op;
}

bool cursor_is_equals(const Parser *p, int index) {
    return cursor_is(p, index, TOKEN_ASSIGN) && cursor_token(p, index)->op == OPERATOR_NONE;
}

bool cursor_is_word(const Parser *p, int index, const char *word) {
    return cursor_is(p, index, TOKEN_NAME) && strcmp(cursor_token(p, index)->text, word) == 0;
}

int cursor_past(const Parser *p, int index, TokenKind opener) {
    const Token *token = cursor_token(p, index);
    return token->kind == opener && token->closer ? token->closer + 1 : index;
}

bool cursor_accept(Parser *p, TokenKind kind) {
    if (!cursor_is(p, p->at, kind)) return false;
    cursor_take(p);
    return true;
}

bool cursor_accept_operator(Parser *p, Operator op) {
    return cursor_is_operator(p, p->at, op) && cursor_accept(p, TOKEN_OPERATOR);
}

void cursor_fail(Parser *p, Span span, const char *message) {
    if (!p->lost) diag_error(p->diag, span, "%s", message);
    p->lost = true;
}

// True when there is a message for a note to follow.
static bool report_expected(Parser *p, const char *what, const char *advice) {
    if (p->lost) return false;
    const Token *found = cursor_peek(p);
    Span span = cursor_span(p, found);
    p->lost = true;
    if (found->kind == TOKEN_INVALID) return false;
    if (found->kind == TOKEN_END) {
        p->stopped = p->ended_early = true;
        if (p->tokens.open_comment) return false;
        diag_error(p->diag, span, "expected %s before the end of the text", what);
        return true;
    }
    const char *text = arena_copy(p->arena, p->source->text + span.offset, span.length);
    bool reserved = found->kind >= TOKEN_IF && found->kind <= TOKEN_RETURN;
    diag_error(p->diag, span, "expected %s, found %s'%s'%s", what, reserved ? "the keyword " : "", text,
               advice);
    return true;
}

void cursor_expected(Parser *p, const char *what) {
    report_expected(p, what, "");
}

static bool report_missing(Parser *p, TokenKind kind) {
    if (p->lost) return false;
    const char *what = arena_format(p->arena, "'%s'", token_spelling(kind));
    return report_expected(p, what, cursor_is(p, p->at, TOKEN_COMMA) ? "; there is no comma operator" : "");
}

void cursor_expect(Parser *p, TokenKind kind) {
    if (!cursor_accept(p, kind)) report_missing(p, kind);
}

void cursor_expect_operator(Parser *p, Operator op) {
    if (!cursor_accept_operator(p, op))
        cursor_expected(p, arena_format(p->arena, "'%s'", operator_spelling(op)));
}

const char *cursor_expect_name(Parser *p, const char *what) {
    if (cursor_is(p, p->at, TOKEN_NAME)) return cursor_take(p)->text;
    cursor_expected(p, what);
    return "";
}

void cursor_expect_closer(Parser *p, const Token *opener) {
    TokenKind closer = (TokenKind)(opener->kind + 1);
    if (cursor_accept(p, closer)) return;
    if (report_missing(p, closer) && !opener->closer)
        diag_note(p->diag, cursor_span(p, opener), "this '%s' is not closed", token_spelling(opener->kind));
}

static bool starts_line(const Parser *p, int index) {
    if (index == 0) return true;
    const Token *before = cursor_token(p, index - 1);
    uint32_t from = before->offset + before->length;
    return memchr(p->source->text + from, '\n', cursor_token(p, index)->offset - from) != NULL;
}

// One that is missing at the end of a line is reported there, and the parser carries on as if it stood.
void cursor_expect_semicolon(Parser *p) {
    if (cursor_accept(p, TOKEN_SEMICOLON)) return;
    TokenKind found = cursor_peek(p)->kind;
    if (found == TOKEN_END && p->last_semicolon_optional) return;
    if (found == TOKEN_END || found == TOKEN_INVALID ||
        (found != TOKEN_CLOSE_BRACE && !starts_line(p, p->at))) {
        report_missing(p, TOKEN_SEMICOLON);
        return;
    }
    const Token *before = cursor_token(p, p->at - 1);
    diag_error(p->diag, (Span){p->source, before->offset + before->length, 0},
               "expected ';' after this statement");
}

void cursor_check_depth(Parser *p, int depth, Span span) {
    if (depth <= PARSE_MAX_DEPTH || p->lost) return;
    diag_error(p->diag, span, "this is nested or chained too deeply; the limit is %d levels",
               PARSE_MAX_DEPTH);
    p->lost = p->stopped = true;
}

// A tuple holds no semicolon, and a body nearly always ends in one.
static bool opens_body(const Parser *p, int index) {
    if (!cursor_is(p, index, TOKEN_OPEN_BRACE)) return false;
    int last = cursor_token(p, index)->closer - 1;
    if (last < 0 || cursor_is(p, last, TOKEN_SEMICOLON)) return true;
    TokenKind after = cursor_token(p, last + 2)->kind;
    return after != TOKEN_SEMICOLON && after != TOKEN_ASSIGN && after != TOKEN_OPERATOR &&
           after != TOKEN_OPEN_BRACE && after != TOKEN_COMMA && after != TOKEN_CLOSE_PAREN;
}

void cursor_recover(Parser *p, int start) {
    if (p->diag->errors - p->earlier_errors > DIAG_MAX_MESSAGES) p->lost = p->stopped = true;
    if (!p->lost || p->stopped) return;
    p->lost = false;
    int failed = p->at;
    int at = start;
    for (; !cursor_is(p, at, TOKEN_END); at++) {
        const Token *token = cursor_token(p, at);
        if (at >= failed && at > start && (token->kind == TOKEN_CLOSE_BRACE || opens_body(p, at))) break;
        // An open string has swallowed its statement's semicolon.
        bool open_string = token->kind == TOKEN_INVALID && p->source->text[token->offset] == '"';
        if (at >= failed &&
            (token->kind == TOKEN_SEMICOLON || token->kind == TOKEN_CLOSE_BRACE || open_string)) {
            at++;
            break;
        }
        bool skips = token->kind == TOKEN_OPEN_PAREN || token->kind == TOKEN_OPEN_BRACE;
        if (skips && token->closer) at = token->closer;
    }
    p->at = at;
    p->lost = p->stopped = cursor_is(p, at, TOKEN_END);
}
