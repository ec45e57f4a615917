#include "lang/base/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

enum { LONGEST_CHARACTER = 4 };

static const char REPLACEMENT[] = "\uFFFD", BYTE_ORDER_MARK[] = "\uFEFF", FULL_WIDTH_SPACE[] = "\u3000";

typedef struct {
    char *at, *end, *out;
    bool last;
} Piece;

uint32_t utf8_read(const char *bytes, size_t available, uint32_t *code) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = (uint8_t)bytes[0];
    if (*code < 0x80) return 1;
    uint32_t size = *code >= 0xF0 ? 4 : *code >= 0xE0 ? 3 : 2;
    if (*code < 0xC2 || *code > 0xF4 || size > available) return 0;
    *code &= 0x7FU >> size;
    for (uint32_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        *code = *code << 6 | ((uint8_t)bytes[i] & 0x3FU);
    }
    bool surrogate = *code >= 0xD800 && *code < 0xE000;
    return *code < smallest[size] || *code > 0x10FFFF || surrogate ? 0 : size;
}

int utf8_fit(const char *text, int most) {
    int length = (int)strnlen(text, (size_t)most);
    while (length && (text[length] & 0xC0) == 0x80) length--;
    return length;
}

void plain_minus(char *word) {
    if (strncmp(word, "\u2212", 3) != 0 && strncmp(word, "\u2013", 3) != 0) return;
    word[0] = '-';
    memmove(word + 1, word + 3, strlen(word + 3) + 1);
}

static size_t left(const Piece *piece) {
    return (size_t)(piece->end - piece->at);
}

static bool starts_with(const Piece *piece, const char *prefix, size_t length) {
    return left(piece) >= length && memcmp(piece->at, prefix, length) == 0;
}

// Without a mark, UTF-16 shows in the zero bytes of its ASCII characters.
static TextDecoder decoder_for(const Piece *piece) {
    if (starts_with(piece, "\xFF\xFE\0\0", 4)) return (TextDecoder){.wide = "UTF-32LE", .unit = 4};
    if (starts_with(piece, "\0\0\xFE\xFF", 4)) return (TextDecoder){.wide = "UTF-32BE", .unit = 4};
    size_t size = left(piece), zeros[2] = {0, 0};
    for (size_t i = 0; i < size; i++) zeros[i % 2] += piece->at[i] == 0;
    bool big = starts_with(piece, "\xFE\xFF", 2), marked = big || starts_with(piece, "\xFF\xFE", 2);
    if (!marked && (size % 2 || zeros[0] + zeros[1] <= size / 16)) return (TextDecoder){.unit = 1};
    return (TextDecoder){.wide = (marked ? big : zeros[0] > zeros[1]) ? "UTF-16BE" : "UTF-16LE", .unit = 2};
}

static void put(Piece *piece, const char *character, size_t size, size_t taken) {
    memcpy(piece->out, character, size);
    piece->out += size, piece->at += taken;
}

// Converts up to `end`. A unit that is no character becomes U+FFFD.
static void convert(iconv_t converter, size_t unit, Piece *piece, const char *end) {
    while (piece->at < end) {
        size_t size = (size_t)(end - piece->at), room = TEXT_DECODER_GROWTH * size;
        if (iconv(converter, &piece->at, &size, &piece->out, &room) != (size_t)-1) return;
        if (errno == EINVAL && !piece->last) return;
        put(piece, REPLACEMENT, sizeof REPLACEMENT - 1, size < unit ? size : unit);
    }
}

static iconv_t open_converter(const char *from) {
    iconv_t converter = iconv_open("UTF-8", from);
    return (intptr_t)converter == -1 ? NULL : converter;
}

static bool read_wide(const TextDecoder *decoder, Piece *piece) {
    iconv_t converter = open_converter(decoder->wide);
    if (!converter) return false;
    convert(converter, decoder->unit, piece, piece->end);
    iconv_close(converter);
    return true;
}

// Bytes that are not UTF-8 are taken as Windows-1252, which leaves the ASCII around them intact.
static bool read_narrow(Piece *piece) {
    iconv_t windows = NULL;
    while (piece->at < piece->end) {
        uint32_t code, size = utf8_read(piece->at, left(piece), &code);
        if (size == 1)
            *piece->out++ = *piece->at++;
        else if (size)
            put(piece, piece->at, size, size);
        else if (!piece->last && left(piece) < LONGEST_CHARACTER && !memchr(piece->at, '\n', left(piece)))
            break;
        else if (starts_with(piece, "\x81\x40", 2) || starts_with(piece, "\xA1\xA1", 2)) // Shift JIS, EUC
            put(piece, FULL_WIDTH_SPACE, sizeof FULL_WIDTH_SPACE - 1, 2);
        else if (windows || (windows = open_converter("WINDOWS-1252")))
            convert(windows, 1, piece, piece->at + 1);
        else
            return false;
    }
    if (windows) iconv_close(windows);
    return true;
}

// Drops the byte order mark, and makes every line end "\n".
static ptrdiff_t tidy(TextDecoder *decoder, char *text, const char *end) {
    const char *at = text;
    while (!decoder->begun && end - at >= 3 && memcmp(at, BYTE_ORDER_MARK, 3) == 0) at += 3;
    decoder->begun |= at < end;
    ptrdiff_t length = 0;
    for (; at < end; at++) {
        char next = *at;
        if (next != '\n' || !decoder->after_return) text[length++] = (char)(next == '\r' ? '\n' : next);
        decoder->after_return = next == '\r';
    }
    return length;
}

ptrdiff_t text_decoder_run(TextDecoder *decoder, char *bytes, size_t *size, bool last, char *text) {
    Piece piece = {bytes, bytes + *size, text, last};
    if (!decoder->unit) {
        // A short line may be all that comes until it is answered.
        if (!last && *size < LONGEST_CHARACTER && !memchr(bytes, '\n', *size)) return 0;
        *decoder = decoder_for(&piece);
    }
    if (!(decoder->wide ? read_wide(decoder, &piece) : read_narrow(&piece))) return -1;
    memmove(bytes, piece.at, *size = left(&piece));
    return tidy(decoder, text, piece.out);
}
