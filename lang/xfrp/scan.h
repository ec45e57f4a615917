// The tokens of an XFRP module, read one at a time.
#ifndef VPI_LANG_XFRP_SCAN_H
#define VPI_LANG_XFRP_SCAN_H

#include "lang/xfrp/tree.h"

typedef enum { LEXEME_END, LEXEME_WORD, LEXEME_LITERAL, LEXEME_MARK, LEXEME_BAD } LexemeKind;

typedef struct {
    LexemeKind kind;
    Span span;
    XfrpType type; // of a literal
    int64_t integer;
    float real;
    const char *problem; // with a bad one
} Lexeme;

// The token that follows `before`, which may be empty.
Lexeme lexeme_after(Span before);
bool lexeme_is(const Lexeme *lexeme, const char *spelling);

#endif
