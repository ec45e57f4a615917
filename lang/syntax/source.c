#include "lang/syntax/source.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { REPLACEMENT = 0xFFFD, BYTE_ORDER_MARK = 0xFEFF, FULL_WIDTH_SPACE = 0x3000, DOS_END = 0x1A };

static const char TOO_LARGE[] = "the script is larger than the limit of 4 MiB";
static const char NOT_TEXT[] = "this is not a script: it holds binary data";

typedef struct {
    const uint8_t *at, *end;
    int unit; // bytes: 1, 2 or 4
    bool big_endian;
} Decoder;

// The size of the well-formed UTF-8 sequence at `bytes`, or 0.
static uint32_t utf8_read(const uint8_t *bytes, size_t available, uint32_t *code) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = bytes[0];
    if (*code < 0x80) return 1;
    uint32_t size = *code >= 0xF0 ? 4 : *code >= 0xE0 ? 3 : 2;
    if (*code < 0xC2 || *code > 0xF4 || size > available) return 0;
    *code &= 0x7FU >> size;
    for (uint32_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    bool surrogate = *code >= 0xD800 && *code < 0xE000;
    return *code < smallest[size] || *code > 0x10FFFF || surrogate ? 0 : size;
}

static uint32_t utf8_write(uint32_t code, char *out) {
    static const uint32_t marker[] = {0, 0, 0xC0, 0xE0, 0xF0};
    uint32_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (uint32_t i = size - 1; i > 0; i--, code >>= 6) out[i] = (char)(0x80 | (code & 0x3F));
    out[0] = (char)(marker[size] | code);
    return size;
}

static bool starts_with(const Decoder *decoder, const char *prefix, size_t length) {
    return (size_t)(decoder->end - decoder->at) >= length && memcmp(decoder->at, prefix, length) == 0;
}

// Without a mark, UTF-16 shows in the zero bytes of its ASCII characters.
static void detect_encoding(Decoder *decoder) {
    size_t size = (size_t)(decoder->end - decoder->at);
    size_t zeros[2] = {0, 0};
    for (size_t i = 0; i < size; i++) zeros[i % 2] += decoder->at[i] == 0;
    if (starts_with(decoder, "\xFF\xFE\0\0", 4) || starts_with(decoder, "\0\0\xFE\xFF", 4)) {
        decoder->unit = 4;
        decoder->big_endian = decoder->at[0] == 0;
    } else if (starts_with(decoder, "\xFF\xFE", 2) || starts_with(decoder, "\xFE\xFF", 2)) {
        decoder->unit = 2;
        decoder->big_endian = decoder->at[0] == 0xFE;
    } else if (size % 2 == 0 && zeros[0] + zeros[1] > size / 16) {
        decoder->unit = 2;
        decoder->big_endian = zeros[0] > zeros[1];
    }
}

static uint32_t read_unit(Decoder *decoder) {
    if (decoder->end - decoder->at < decoder->unit) {
        decoder->at = decoder->end;
        return REPLACEMENT;
    }
    uint32_t value = 0;
    for (int i = 0; i < decoder->unit; i++)
        value = value << 8 | decoder->at[decoder->big_endian ? i : decoder->unit - 1 - i];
    decoder->at += decoder->unit;
    return value;
}

static uint32_t read_wide(Decoder *decoder) {
    uint32_t code = read_unit(decoder);
    if (code < 0xD800 || code >= 0xE000) return code > 0x10FFFF ? REPLACEMENT : code;
    Decoder ahead = *decoder;
    uint32_t low = read_unit(&ahead);
    if (code >= 0xDC00 || low < 0xDC00 || low >= 0xE000) return REPLACEMENT;
    *decoder = ahead;
    return 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
}

// Bytes that are not UTF-8 are taken as Windows-1252, which leaves the ASCII around them intact.
static uint32_t read_legacy(Decoder *decoder) {
    static const uint16_t windows[32] = {0x20AC, 0xFFFD, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021,
                                         0x02C6, 0x2030, 0x0160, 0x2039, 0x0152, 0xFFFD, 0x017D, 0xFFFD,
                                         0xFFFD, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
                                         0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xFFFD, 0x017E, 0x0178};
    if (starts_with(decoder, "\x81\x40", 2) || starts_with(decoder, "\xA1\xA1", 2)) { // Shift JIS, EUC
        decoder->at += 2;
        return FULL_WIDTH_SPACE;
    }
    uint8_t byte = *decoder->at++;
    return byte < 0xA0 ? windows[byte - 0x80] : byte;
}

static uint32_t read_narrow(Decoder *decoder) {
    // ISO-2022-JP spells kanji in ASCII bytes, which could close a comment.
    if (starts_with(decoder, "\x1B$B", 3)) {
        decoder->at++;
        while (decoder->at<decoder->end && * decoder->at> ' ') decoder->at++;
        if (starts_with(decoder, "\x1B(B", 3) || starts_with(decoder, "\x1B(J", 3)) decoder->at += 3;
        return REPLACEMENT;
    }
    uint32_t code = 0;
    uint32_t size = utf8_read(decoder->at, (size_t)(decoder->end - decoder->at), &code);
    decoder->at += size;
    return size ? code : read_legacy(decoder);
}

const Source *source_decode(Arena *arena, const char *name, const char *bytes, size_t size,
                            const char **problem) {
    if (size > SOURCE_MAX_BYTES) {
        *problem = TOO_LARGE;
        return NULL;
    }
    Decoder decoder = {.at = (const uint8_t *)bytes, .end = (const uint8_t *)bytes + size, .unit = 1};
    detect_encoding(&decoder);
    char *text = arena_alloc(arena, size + 1, 3); // no byte decodes to more than three
    uint32_t length = 0;
    uint32_t previous = 0;
    while (decoder.at < decoder.end) {
        uint32_t code = decoder.unit == 1 ? read_narrow(&decoder) : read_wide(&decoder);
        if (code == 0) {
            *problem = NOT_TEXT;
            return NULL;
        }
        bool silent = (code == BYTE_ORDER_MARK && length == 0) || (code == '\n' && previous == '\r') ||
                      (code == DOS_END && decoder.at == decoder.end);
        if (!silent) length += utf8_write(code == '\r' ? '\n' : code, text + length);
        previous = code;
    }
    Source *source = ARENA_NEW(arena, Source);
    *source = (Source){arena_copy(arena, name, strlen(name)), text, length};
    return source;
}

const Source *source_read(Arena *arena, const char *path, const char **problem) {
    // The buffer comes first: a full arena jumps away, and would leave the file open.
    struct stat status;
    bool sized = stat(path, &status) == 0 && status.st_size > 0 && status.st_size < SOURCE_MAX_BYTES;
    size_t capacity = (sized && S_ISREG(status.st_mode) ? (size_t)status.st_size : SOURCE_MAX_BYTES) + 1;
    char *bytes = arena_alloc(arena, capacity, 1);
    FILE *file = fopen(path, "rb");
    if (!file) {
        *problem = arena_format(arena, "%s", strerror(errno));
        return NULL;
    }
    size_t size = fread(bytes, 1, capacity, file);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause) {
        *problem = arena_format(arena, "%s", strerror(cause));
        return NULL;
    }
    if (size == capacity && size <= SOURCE_MAX_BYTES) {
        *problem = "the file grew while it was being read";
        return NULL;
    }
    return source_decode(arena, path, bytes, size, problem);
}

uint32_t source_character(const Source *source, uint32_t offset, uint32_t *bytes) {
    uint32_t code = 0;
    *bytes = 0;
    if (offset >= source->length) return 0;
    *bytes = utf8_read((const uint8_t *)source->text + offset, source->length - offset, &code);
    if (*bytes) return code;
    *bytes = 1;
    return REPLACEMENT;
}

void span_locate(Span span, int *line, int *column) {
    *line = *column = 1;
    for (uint32_t i = 0; span.source && i < span.offset && i < span.source->length; i++) {
        uint8_t byte = (uint8_t)span.source->text[i];
        *line += byte == '\n';
        *column = byte == '\n' ? 1 : *column + ((byte & 0xC0) != 0x80);
    }
}
