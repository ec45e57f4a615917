// The lexer's place in the text.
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

bool code_within(uint32_t code, uint32_t first, uint32_t last);
bool code_is_letter(uint32_t code);
bool code_is_digit(uint32_t code);

uint32_t scanner_peek(const Scanner *scanner);
void scanner_advance(Scanner *scanner);
// Passes `text` if it comes next.
bool scanner_match(Scanner *scanner, const char *text);
// Passes letters, digits and underscores, and returns them.
const char *scanner_word(Scanner *scanner);
Span scanner_span(const Scanner *scanner, uint32_t from);

// literal.c: each is called at the first character of its literal.
void literal_number(Scanner *scanner, Token *token);
void literal_string(Scanner *scanner, Token *token);
void literal_colour(Scanner *scanner, Token *token);

#endif
