#include "lang/syntax/lexer.h"

#include "lang/syntax/scanner.h"

#include <string.h>

static const char *const SPELLINGS[] = {
#define X(name, spelling) [TOKEN_##name] = (spelling),
    TOKEN_KEYWORDS(X) TOKEN_MARKS(X)
#undef X
};

const char *token_spelling(TokenKind kind) {
    return SPELLINGS[kind];
}

static void skip_line(Scanner *scanner) {
    scanner->at += (uint32_t)strcspn(scanner->source->text + scanner->at, "\n");
}

// Returns the number of line ends passed.
static int skip_spaces(Scanner *scanner) {
    int lines = 0;
    for (uint32_t code = scanner_peek(scanner); code == ' ' || code == '\n'; code = scanner_peek(scanner)) {
        lines += code == '\n';
        scanner_advance(scanner);
    }
    return lines;
}

typedef enum { COMMENT_NONE, COMMENT_CLOSED, COMMENT_OPEN } CommentState;

// `*inside` is the text between the markers.
static CommentState skip_comment(Scanner *scanner, Span *inside) {
    bool is_line = scanner_match(scanner, "//");
    if (!is_line && !scanner_match(scanner, "/*")) return COMMENT_NONE;
    uint32_t start = scanner->at;
    if (is_line) skip_line(scanner);
    for (;; scanner_advance(scanner)) {
        *inside = scanner_span(scanner, start);
        if (is_line || scanner_match(scanner, "*/")) return COMMENT_CLOSED;
        if (scanner->at == scanner->source->length) return COMMENT_OPEN;
    }
}

// False when the text ends inside a comment.
static bool skip_gap(Scanner *scanner) {
    for (;;) {
        skip_spaces(scanner);
        Span inside = {scanner->source, scanner->at, 1};
        Span opening = inside;
        CommentState state = skip_comment(scanner, &inside);
        if (state == COMMENT_NONE) return true;
        if (state == COMMENT_OPEN) {
            diag_error(scanner->diag, opening, "this comment has no closing '*/'");
            return false;
        }
    }
}

static void scan_name(Scanner *scanner, Token *token) {
    token->kind = TOKEN_NAME;
    token->text = scanner_word(scanner);
    for (TokenKind kind = TOKEN_IF; kind <= TOKEN_RETURN; kind++)
        if (strcmp(token->text, SPELLINGS[kind]) == 0) token->kind = kind;
}

static bool has_assigning_form(Operator op) {
    return (op >= OPERATOR_BIT_OR && op <= OPERATOR_BIT_AND) || (op >= OPERATOR_SHL && op <= OPERATOR_MOD);
}

// The longest spelling wins.
static bool scan_operator(Scanner *scanner, Token *token) {
    size_t longest = 0;
    for (int i = 0; i <= OPERATOR_BIT_NOT; i++) {
        Scanner ahead = *scanner;
        const char *spelling = operator_spelling((Operator)i);
        if (!scanner_match(&ahead, spelling) || strlen(spelling) <= longest) continue;
        longest = strlen(spelling);
        token->op = (Operator)i;
    }
    if (!longest) return false;
    scanner_match(scanner, operator_spelling(token->op));
    if ((token->op == OPERATOR_ADD || token->op == OPERATOR_SUB) &&
        scanner_match(scanner, operator_spelling(token->op)))
        token->kind = TOKEN_INCREMENT;
    else if (token->op == OPERATOR_NONE || (has_assigning_form(token->op) && scanner_match(scanner, "=")))
        token->kind = TOKEN_ASSIGN;
    else
        token->kind = TOKEN_OPERATOR;
    return true;
}

static bool scan_mark(Scanner *scanner, Token *token) {
    for (TokenKind kind = TOKEN_OPEN_PAREN; kind <= TOKEN_COLON; kind++) {
        token->kind = kind;
        if (scanner_match(scanner, SPELLINGS[kind])) return true;
    }
    return false;
}

static const char *advice_for(Arena *arena, uint32_t code) {
    if (code_within(code, 0xFF01, 0xFF5E))
        return arena_format(arena, "; did you mean '%c'?", (char)(code - 0xFEE0));
    if (code == '\'' || code_within(code, 0x2018, 0x201F)) return "; a string goes in plain double quotes";
    if (code == 0xD7 || code == 0xB7) return "; did you mean '*'?";
    if (code == 0x2264) return "; did you mean '<='?";
    if (code == 0x2265) return "; did you mean '>='?";
    return "";
}

static void scan_invalid(Scanner *scanner, Token *token) {
    uint32_t code = scanner_peek(scanner);
    scanner_advance(scanner);
    token->kind = TOKEN_INVALID;
    Span span = scanner_span(scanner, token->offset);
    bool visible = code_within(code, ' ', '~') || code > 0xA0;
    diag_error(scanner->diag, span, "unexpected character '%.*s' (U+%04X)%s", visible ? (int)span.length : 1,
               visible ? scanner->source->text + span.offset : "?", code, advice_for(scanner->arena, code));
}

static Token scan_token(Scanner *scanner) {
    Token token = {.offset = scanner->at};
    uint32_t code = scanner_peek(scanner);
    if (code_is_letter(code))
        scan_name(scanner, &token);
    else if (code_is_digit(code) ||
             (code == '.' && code_is_digit((uint8_t)scanner->source->text[scanner->at + 1])))
        literal_number(scanner, &token);
    else if (code == '"')
        literal_string(scanner, &token);
    else if (code == '#')
        literal_colour(scanner, &token);
    else if (!scan_mark(scanner, &token) && !scan_operator(scanner, &token))
        scan_invalid(scanner, &token);
    token.length = scanner->at - token.offset;
    scanner->after_minus = token.kind == TOKEN_OPERATOR && token.op == OPERATOR_SUB;
    return token;
}

// Lets the parser look past a bracketed part in one step. A `}` also ends any `(` or `[` left open inside.
static void pair_brackets(Arena *arena, Token *tokens, int count) {
    VECTOR(int) open = {0};
    for (int i = 0; i < count; i++) {
        TokenKind kind = tokens[i].kind;
        if (kind == TOKEN_OPEN_PAREN || kind == TOKEN_OPEN_BRACKET || kind == TOKEN_OPEN_BRACE)
            VECTOR_PUSH(arena, open, i);
        if (kind != TOKEN_CLOSE_PAREN && kind != TOKEN_CLOSE_BRACKET && kind != TOKEN_CLOSE_BRACE) continue;
        while (kind == TOKEN_CLOSE_BRACE && open.count &&
               tokens[open.items[open.count - 1]].kind != TOKEN_OPEN_BRACE)
            open.count--;
        if (open.count && tokens[open.items[open.count - 1]].kind + 1 == kind)
            tokens[open.items[--open.count]].closer = i;
    }
}

Tokens lexer_scan(Arena *arena, Diagnostics *diag, const Source *source) {
    Scanner scanner = {.arena = arena, .diag = diag, .source = source};
    Tokens tokens = {0};
    // The end stands just after the last token, which is where a missing one belongs.
    Token end = {.kind = TOKEN_END};
    int earlier_errors = diag->errors;
    if (scanner_match(&scanner, "#!")) skip_line(&scanner);
    while (diag->errors - earlier_errors <= DIAG_MAX_MESSAGES) {
        tokens.open_comment = !skip_gap(&scanner);
        if (scanner.at == source->length) break;
        Token token = scan_token(&scanner);
        VECTOR_PUSH(arena, tokens.list, token);
        end.offset = scanner.at;
    }
    VECTOR_PUSH(arena, tokens.list, end);
    pair_brackets(arena, tokens.list.items, tokens.list.count);
    return tokens;
}

// Appends each line without the spaces, slashes and stars that decorate it.
static size_t append_comment(char *out, size_t length, Span inside) {
    const char *at = inside.source->text + inside.offset;
    const char *end = at + inside.length;
    while (at < end) {
        while (at < end && strchr(" \t*/", *at)) at++;
        while (at < end && *at != '\n') out[length++] = *at++;
        while (length && (out[length - 1] == ' ' || out[length - 1] == '\t')) length--;
        if (length) out[length++] = '\n';
        at++;
    }
    return length;
}

const char *lexer_comment_above(Arena *arena, const Source *source, uint32_t from, uint32_t to) {
    Scanner scanner = {.source = source, .at = from};
    char *text = arena_alloc(arena, to - from + 1, 1);
    size_t length = 0;
    bool beside_code = from > 0;
    if (from == 0 && scanner_match(&scanner, "#!")) skip_line(&scanner);
    for (;;) {
        int lines = skip_spaces(&scanner);
        if (lines > 0) beside_code = false;
        if (lines > 1) length = 0;
        Span inside = {0};
        if (scanner.at >= to || skip_comment(&scanner, &inside) != COMMENT_CLOSED) break;
        if (!beside_code) length = append_comment(text, length, inside);
    }
    while (length && text[length - 1] == '\n') length--;
    text[length] = '\0';
    return length ? text : NULL;
}
