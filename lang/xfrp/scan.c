#include "lang/xfrp/scan.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";

bool lexeme_is(const Lexeme *lexeme, const char *spelling) {
    Span span = lexeme->span;
    return span.length == strlen(spelling) &&
           memcmp(span.source->text + span.offset, spelling, span.length) == 0;
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_') length++;
    return length;
}

// No-break and full-width spaces come with text that is pasted from a document.
static uint32_t skip_space(const Source *source, uint32_t at) {
    bool comment = false;
    for (uint32_t bytes = 0; at < source->length; at += bytes ? bytes : 1) {
        uint32_t c = source_character(source, at, &bytes);
        comment = c == '#' || (comment && c != '\n');
        if (!comment && !(c < 128 && isspace((int)c)) && c != 0xA0 && c != 0x3000) break;
    }
    return at;
}

static size_t scan_number(const char *text, Lexeme *lexeme) {
    bool hex = text[0] == '0' && tolower((unsigned char)text[1]) == 'x' && isxdigit((unsigned char)text[2]);
    char *end = NULL;
    char after = text[strspn(text, digits)];
    if (!hex && (after == '.' || after == 'e' || after == 'E')) {
        lexeme->type = XFRP_FLOAT;
        lexeme->real = strtof(text, &end);
        end += *end == 'f';
        if (isinf(lexeme->real)) lexeme->problem = "this number is too large for a Float";
    } else {
        // The parser allows 2147483648 only after a minus sign.
        unsigned long long value = strtoull(text, &end, hex ? 16 : 10);
        lexeme->type = XFRP_INT;
        if (value > (hex ? UINT32_MAX : 1ULL << 31))
            lexeme->problem = "this number does not fit in an Int, which has 32 bits";
        else
            lexeme->integer = hex ? (int32_t)(uint32_t)value : (int64_t)value;
    }
    size_t rest = word_length(end);
    if (rest || *end == '.') lexeme->problem = "this is not a number";
    return (size_t)(end - text) + rest;
}

static size_t scan_character(const char *text, Lexeme *lexeme) {
    static const char escapes[] = "ntr0\\'", meanings[] = "\n\t\r\0\\'";
    const char *escape = text[1] == '\\' && text[2] ? strchr(escapes, text[2]) : NULL;
    size_t close = escape ? 3 : 2;
    if (!isprint((unsigned char)text[1]) || (text[1] == '\\' && !escape) || text[close] != '\'') {
        lexeme->problem = "a Char is one ASCII character in quotes, such as 'a' or '\\n'";
        return 1;
    }
    lexeme->type = XFRP_CHAR;
    lexeme->integer = (unsigned char)(escape ? meanings[escape - escapes] : text[1]);
    return close + 1;
}

static size_t mark_length(const char *text) {
    static const char *const pairs[] = {"||", "&&", "==", "!=", "<=", ">=", "<<", ">>"};
    for (int k = 0; k < COUNT_OF(pairs); k++)
        if (strncmp(text, pairs[k], 2) == 0) return 2;
    return *text && strchr("()[],:=@+-*/%<>&|^!~", *text);
}

Lexeme lexeme_after(Span before) {
    const Source *source = before.source;
    Lexeme lexeme = {.kind = LEXEME_LITERAL,
                     .span = {source, skip_space(source, before.offset + before.length), 0}};
    const char *text = source->text + lexeme.span.offset;
    uint32_t *length = &lexeme.span.length;
    if (lexeme.span.offset >= source->length)
        return (Lexeme){.kind = LEXEME_END, .span = {source, before.offset + before.length, 0}};
    if (isdigit((unsigned char)text[*text == '.'])) {
        *length = (uint32_t)scan_number(text, &lexeme);
    } else if (*text == '\'') {
        *length = (uint32_t)scan_character(text, &lexeme);
    } else if ((*length = (uint32_t)word_length(text))) {
        lexeme.integer = lexeme_is(&lexeme, "True") || lexeme_is(&lexeme, "true");
        if (lexeme.integer || lexeme_is(&lexeme, "False") || lexeme_is(&lexeme, "false"))
            lexeme.type = XFRP_BOOL;
        else
            lexeme.kind = LEXEME_WORD;
    } else if ((*length = (uint32_t)mark_length(text))) {
        lexeme.kind = LEXEME_MARK;
    } else {
        source_character(source, lexeme.span.offset, length);
        lexeme.problem = "this character has no meaning in a module";
    }
    if (lexeme.problem) lexeme.kind = LEXEME_BAD;
    return lexeme;
}
