// The lexer's place in the text, shared by lexer.c and literal.c.
#ifndef VPI_LANG_SYNTAX_SCANNER_H
#define VPI_LANG_SYNTAX_SCANNER_H

#include "lang/syntax/lexer.h"

typedef struct {
    Arena *arena;
    Diagnostics *diag;
    const Source *source;
    uint32_t at;
    bool after_minus; // the token before was `-`, so the smallest integer may follow
} Scanner;

void scanner_advance(Scanner *scanner);
// Passes `text` if it comes next.
bool scanner_match(Scanner *scanner, const char *text);
// Passes letters, digits and underscores, and returns them.
const char *scanner_word(Scanner *scanner);
Span scanner_span(const Scanner *scanner, uint32_t from);

// Each is called at the first character of its literal.
void literal_number(Scanner *scanner, Token *token);
void literal_string(Scanner *scanner, Token *token);
void literal_colour(Scanner *scanner, Token *token);

#endif
