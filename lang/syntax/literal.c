// Numbers, strings and colours.
#include "lang/syntax/colours.h"
#include "lang/syntax/scanner.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

static size_t skip_digits(Scanner *scanner, const char *digits) {
    size_t count = strspn(scanner->source->text + scanner->at, digits);
    scanner->at += (uint32_t)count;
    return count;
}

// Passes `e`, a sign and digits if all come next, and returns them in ASCII.
static const char *scan_exponent(Scanner *scanner) {
    Scanner ahead = *scanner;
    if (!scanner_match(&ahead, "e") && !scanner_match(&ahead, "E")) return "";
    bool negative = !scanner_match(&ahead, "+") && scanner_match(&ahead, "-");
    const char *digits = ahead.source->text + ahead.at;
    int count = (int)skip_digits(&ahead, DIGITS);
    if (!count) return "";
    *scanner = ahead;
    return arena_format(scanner->arena, "e%c%s", negative ? '-' : '+',
                        arena_copy(ahead.arena, digits, (size_t)count));
}

// Each of these returns what is wrong with the number, or NULL.
static const char *scan_bits(Scanner *scanner, Token *token, const char *digits, int base) {
    const char *start = scanner->source->text + scanner->at;
    size_t count = skip_digits(scanner, digits);
    if (!count) return "this number has no digits";
    const char *text = arena_copy(scanner->arena, start, count);
    errno = 0;
    token->integer = (int64_t)strtoull(text, NULL, base);
    return errno ? "this integer does not fit in 64 bits" : NULL;
}

static const char *convert_integer(const char *text, Token *token, bool after_minus) {
    errno = 0;
    uint64_t value = strtoull(text, NULL, 10);
    token->integer = (int64_t)value;
    if (errno || value > (uint64_t)INT64_MAX + after_minus)
        return "this integer does not fit in 64 bits; end it with '.0' for a float";
    if (text[0] == '0' && value > 7) return "a leading zero would mean octal in C; leave it out";
    return NULL;
}

static const char *scan_decimal(Scanner *scanner, Token *token) {
    skip_digits(scanner, DIGITS);
    bool fraction = scanner_match(scanner, ".");
    skip_digits(scanner, DIGITS);
    const char *text =
        arena_copy(scanner->arena, scanner->source->text + token->offset, scanner->at - token->offset);
    const char *exponent = scan_exponent(scanner);
    if (!fraction && !*exponent) return convert_integer(text, token, scanner->after_minus);
    if (!scanner_match(scanner, "f")) scanner_match(scanner, "F");
    token->kind = TOKEN_FLOAT;
    const char *spelling = arena_format(scanner->arena, "%s%s", text, exponent);
    token->real = strtof(spelling, NULL), token->precise = strtod(spelling, NULL);
    return isinf(token->real) ? "this number is too large for a 32-bit float" : NULL;
}

void literal_number(Scanner *scanner, Token *token) {
    const char *problem = NULL;
    token->kind = TOKEN_INT;
    if (scanner_match(scanner, "0x") || scanner_match(scanner, "0X"))
        problem = scan_bits(scanner, token, "0123456789abcdefABCDEF", 16);
    else if (scanner_match(scanner, "0b") || scanner_match(scanner, "0B"))
        problem = scan_bits(scanner, token, "01", 2);
    else
        problem = scan_decimal(scanner, token);
    const char *suffix = scanner_word(scanner);
    Span span = scanner_span(scanner, token->offset);
    if (*suffix)
        diag_error(scanner->diag, span, "a number cannot end in '%s'", suffix);
    else if (problem)
        diag_error(scanner->diag, span, "%s", problem);
}

static char resolve_escape(Scanner *scanner, uint32_t backslash) {
    char letter = scanner->source->text[backslash + 1];
    switch (letter) {
    case 'n': return '\n';
    case 't': return '\t';
    case 'r': return '\r';
    case '"':
    case '\'':
    case '\\': return letter;
    default:
        if (!scanner->diag->overflowed)
            diag_error(scanner->diag, (Span){scanner->source, backslash, 1},
                       "unknown escape; a string knows \\n, \\t, \\r, \\\" and \\\\");
        return letter;
    }
}

void literal_string(Scanner *scanner, Token *token) {
    const char *text = scanner->source->text;
    uint32_t end = scanner->at + 1;
    while (text[end] && text[end] != '"' && text[end] != '\n')
        end += text[end] == '\\' && text[end + 1] && text[end + 1] != '\n' ? 2 : 1;
    scanner->at = end;
    if (!scanner_match(scanner, "\"")) {
        token->kind = TOKEN_INVALID;
        diag_error(scanner->diag, scanner_span(scanner, token->offset), "this string has no closing '\"'");
        return;
    }
    char *out = arena_alloc(scanner->arena, end - token->offset, 1);
    token->kind = TOKEN_STRING;
    token->text = out;
    for (uint32_t at = token->offset + 1; at < end; at++, out++) {
        *out = text[at];
        if (*out == '\\') *out = resolve_escape(scanner, at++);
    }
}

void literal_colour(Scanner *scanner, Token *token) {
    scanner_advance(scanner);
    const char *word = scanner_word(scanner);
    token->kind = *word ? TOKEN_COLOUR : TOKEN_INVALID;
    token->integer = colour_value(word);
    if (token->integer >= 0) return;
    Span span = scanner_span(scanner, token->offset);
    Suggestion suggestion = {.wanted = word};
    for (int i = 0; colour_name(i); i++) suggestion_offer(&suggestion, colour_name(i));
    if (!*word)
        diag_error(scanner->diag, span, "expected a colour after '#'; a comment starts with '//'");
    else if (strcmp(word, "include") == 0 || strcmp(word, "define") == 0)
        diag_error(scanner->diag, span, "there is no '#%s'; use 'import \"file.vp\";' or 'const n = 1;'",
                   word);
    else if (suggestion.best)
        diag_error(scanner->diag, span, "unknown colour '#%s'; did you mean '#%s'?", word, suggestion.best);
    else
        diag_error(scanner->diag, span, "unknown colour '#%s'; use a CSS name, or 3 or 6 hexadecimal digits",
                   word);
    if (!suggestion.best) token->kind = TOKEN_INVALID;
}
