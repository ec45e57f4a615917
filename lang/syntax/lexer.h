// Text to tokens.
#ifndef VPI_LANG_SYNTAX_LEXER_H
#define VPI_LANG_SYNTAX_LEXER_H

#include "lang/syntax/ast.h"
#include "lang/syntax/diagnostics.h"

// Only these are reserved. `import`, `const`, `step`, `last` and the types are known by their places.
#define TOKEN_KEYWORDS(X)   \
    X(IF, "if")             \
    X(ELSE, "else")         \
    X(FOR, "for")           \
    X(WHILE, "while")       \
    X(BREAK, "break")       \
    X(CONTINUE, "continue") \
    X(RETURN, "return")

// Each closing bracket follows its opening one.
#define TOKEN_MARKS(X)    \
    X(OPEN_PAREN, "(")    \
    X(CLOSE_PAREN, ")")   \
    X(OPEN_BRACKET, "[")  \
    X(CLOSE_BRACKET, "]") \
    X(OPEN_BRACE, "{")    \
    X(CLOSE_BRACE, "}")   \
    X(COMMA, ",")         \
    X(SEMICOLON, ";")     \
    X(DOT, ".")           \
    X(AT, "@")            \
    X(QUESTION, "?")      \
    X(COLON, ":")

typedef enum {
    TOKEN_END,
    TOKEN_INVALID, // already reported
    TOKEN_NAME,
    TOKEN_INT,
    TOKEN_FLOAT,
    TOKEN_STRING,
    TOKEN_COLOUR,
    TOKEN_OPERATOR,  // op
    TOKEN_ASSIGN,    // op=
    TOKEN_INCREMENT, // ++ or --, by op
#define X(name, spelling) TOKEN_##name,
    TOKEN_KEYWORDS(X) TOKEN_MARKS(X)
#undef X
} TokenKind;

typedef struct {
    TokenKind kind;
    Operator op;
    uint32_t offset, length;
    union {
        const char *text; // of a name or a string
        int64_t integer;  // of an integer or a colour
        struct {
            float real;
            double precise;
        };
        int closer; // of an opening bracket: the index of the token that closes it, or 0
    };
} Token;

typedef struct {
    VECTOR(Token) list; // the last is TOKEN_END
    bool open_comment;  // the text ended inside a comment, which was reported
} Tokens;

Tokens lexer_scan(Arena *arena, Diagnostics *diag, const Source *source);
// Of the comments in the gap between two tokens, those just above the second, without markers; or NULL.
const char *lexer_comment_above(Arena *arena, const Source *source, uint32_t from, uint32_t to);
// Of a keyword or a mark; NULL for other kinds.
const char *token_spelling(TokenKind kind);

#endif
