#include "lang/syntax/scanner.h"

bool code_within(uint32_t code, uint32_t first, uint32_t last) {
    return code >= first && code <= last;
}

// Undoes what word processors, PDFs and input methods do to code.
static uint32_t fold(uint32_t code) {
    switch (code) {
    case '\t':
    case '\v':
    case '\f':
    case 0xA0:
    case 0x202F:
    case 0x205F:
    case 0x2060:
    case 0x3000:
    case 0xFEFF: return ' ';
    case 0x2010:
    case 0x2011:
    case 0x2013:
    case 0x2212: return '-';
    case 0x2217: return '*';
    default: return code_within(code, 0x2000, 0x200F) ? ' ' : code;
    }
}

// ASCII, accented Latin, Greek, Cyrillic, kana, kanji and Hangul.
bool code_is_letter(uint32_t code) {
    if (code < 0x80) return code == '_' || code_within(code | 0x20, 'a', 'z');
    return (code_within(code, 0xC0, 0x24F) && code != 0xD7 && code != 0xF7) ||
           code_within(code, 0x386, 0x52F) || code_within(code, 0x3041, 0x30FF) ||
           code_within(code, 0x4E00, 0x9FFF) || code_within(code, 0xAC00, 0xD7A3);
}

bool code_is_digit(uint32_t code) {
    return code_within(code, '0', '9');
}

// The next character, with each typographic space, minus and asterisk as its ASCII form; 0 at the end.
uint32_t scanner_peek(const Scanner *scanner) {
    uint32_t bytes = 0;
    return fold(source_character(scanner->source, scanner->at, &bytes));
}

void scanner_advance(Scanner *scanner) {
    uint32_t bytes = 0;
    source_character(scanner->source, scanner->at, &bytes);
    scanner->at += bytes;
}

bool scanner_match(Scanner *scanner, const char *text) {
    char first = scanner->source->text[scanner->at];
    if (first != *text && (uint8_t)first < 0x80) return false;
    Scanner ahead = *scanner;
    for (; *text; text++) {
        if (scanner_peek(&ahead) != (uint8_t)*text) return false;
        scanner_advance(&ahead);
    }
    *scanner = ahead;
    return true;
}

const char *scanner_word(Scanner *scanner) {
    uint32_t start = scanner->at;
    while (code_is_letter(scanner_peek(scanner)) || code_is_digit(scanner_peek(scanner)))
        scanner_advance(scanner);
    if (scanner->at == start) return "";
    return arena_copy(scanner->arena, scanner->source->text + start, scanner->at - start);
}

Span scanner_span(const Scanner *scanner, uint32_t from) {
    return (Span){scanner->source, from, scanner->at - from};
}
