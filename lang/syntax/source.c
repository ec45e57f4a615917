#include "lang/syntax/source.h"

#include "lang/base/encoding.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { REPLACEMENT = 0xFFFD, DOS_END = 0x1A };

static const char TOO_LARGE[] = "the script is larger than the limit of 4 MiB";
static const char NOT_TEXT[] = "this is not a script: it holds binary data";

// ISO-2022-JP spells kanji in ASCII bytes, which could close a comment. Each run of them becomes U+FFFD.
static size_t drop_kanji_runs(char *text) {
    char *out = text;
    for (const char *at = text; *at;) {
        if (*at != '\x1B' || strncmp(at, "\x1B$B", 3) != 0) {
            *out++ = *at++;
            continue;
        }
        for (at++; (uint8_t)*at > ' ';) at++;
        if (strncmp(at, "\x1B(B", 3) == 0 || strncmp(at, "\x1B(J", 3) == 0) at += 3;
        out = mempcpy(out, "\uFFFD", 3);
    }
    return (size_t)(out - text);
}

const Source *source_decode(Arena *arena, const char *name, const char *bytes, size_t size,
                            const char **problem) {
    if (size > SOURCE_MAX_BYTES) {
        *problem = TOO_LARGE;
        return NULL;
    }
    TextDecoder decoder = {0};
    char *text = arena_alloc(arena, size + 1, TEXT_DECODER_GROWTH);
    char *copy = arena_copy(arena, bytes, size);
    ptrdiff_t decoded = text_decoder_run(&decoder, copy, &size, true, text);
    if (decoded < 0 || memchr(text, 0, (size_t)decoded)) {
        *problem = decoded < 0 ? "this system cannot convert the script's text; save it as UTF-8" : NOT_TEXT;
        return NULL;
    }
    text[decoded - (decoded && text[decoded - 1] == DOS_END)] = '\0';
    uint32_t length = (uint32_t)drop_kanji_runs(text);
    text[length] = '\0';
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
    *bytes = utf8_read(source->text + offset, source->length - offset, &code);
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
