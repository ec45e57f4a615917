// What the parts of the parser share: the cursor over the tokens, and each other's rules.
//
// After an error the parser is `lost`: the current token then reads as the end, so every rule returns at
// once with a placeholder, up to the statement, which finds its feet again.
#ifndef VPI_LANG_SYNTAX_GRAMMAR_H
#define VPI_LANG_SYNTAX_GRAMMAR_H

#include "lang/base/table.h"
#include "lang/syntax/lexer.h"

typedef struct {
    Arena *arena;
    Diagnostics *diag;
    const Source *source;
    Tokens tokens;
    int at;
    int depth;           // rules that are open
    int statement_depth; // those of them that are statements
    int earlier_errors;  // in `diag` before this text
    bool lost;
    bool stopped; // lost for good
    bool ended_early;
    bool last_semicolon_optional;
    Table functions;     // the names that this file defines
    const Table *others; // those defined elsewhere, where they are known
} Parser;

// cursor.c. An index past the last token reads as the end.
Parser cursor_open(Arena *arena, Diagnostics *diag, const Source *source);
const Token *cursor_token(const Parser *p, int index);
const Token *cursor_peek(const Parser *p);
const Token *cursor_take(Parser *p);
Span cursor_span(const Parser *p, const Token *token);
bool cursor_is(const Parser *p, int index, TokenKind kind);
bool cursor_is_operator(const Parser *p, int index, Operator op);
bool cursor_is_equals(const Parser *p, int index);
bool cursor_is_word(const Parser *p, int index, const char *word);
// The index after the bracket of this kind at `index` and all it holds; `index` if there is none.
int cursor_past(const Parser *p, int index, TokenKind opener);
bool cursor_accept(Parser *p, TokenKind kind);
bool cursor_accept_operator(Parser *p, Operator op);
void cursor_expect(Parser *p, TokenKind kind);
void cursor_expect_operator(Parser *p, Operator op);
const char *cursor_expect_name(Parser *p, const char *what);
void cursor_expect_semicolon(Parser *p);
void cursor_expect_closer(Parser *p, const Token *opener);
void cursor_expected(Parser *p, const char *what);
void cursor_fail(Parser *p, Span span, const char *message);
// Stops the parser when a tree of this depth would pass the limit.
void cursor_check_depth(Parser *p, int depth, Span span);
// After an error, moves past the rest of the statement that began at `start`, or up to its body.
void cursor_recover(Parser *p, int start);

// expression.c
Expr *grammar_leaf(Parser *p, ExprKind kind, Span span);
Expr *grammar_expression(Parser *p);
// What binds tighter than `>`, and the rest of an expression that began with that.
Expr *grammar_operand(Parser *p);
Expr *grammar_expression_after(Parser *p, Expr *operand);
Expr *grammar_postfix(Parser *p);
ExprList grammar_arguments(Parser *p);
// Expressions between commas, from the current opening bracket to its closing one.
ExprList grammar_list(Parser *p);

// statement.c
bool grammar_annotation_at(const Parser *p, int index);
Binding grammar_binding(Parser *p, const char *what);
Stmt *grammar_node(Parser *p, StmtKind kind);
Stmt *grammar_statement(Parser *p);
Stmt *grammar_group(Parser *p);
// The index of the name, if a function's definition starts at `index`; else -1.
int grammar_function_at(const Parser *p, int index);

#endif
