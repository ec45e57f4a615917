// Script text, decoded once into UTF-8 with "\n" line ends, and places in it.
#ifndef VPI_LANG_SYNTAX_SOURCE_H
#define VPI_LANG_SYNTAX_SOURCE_H

#include "lang/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

enum { SOURCE_MAX_BYTES = 4 << 20 };

typedef struct {
    const char *name; // as messages show it
    const char *text; // NUL-terminated
    uint32_t length;
} Source;

// `source` is NULL where there is no place to show.
typedef struct {
    const Source *source;
    uint32_t offset, length;
} Span;

// Both give NULL and the cause in `*problem` on failure. Everything lives in the arena.
const Source *source_read(Arena *arena, const char *path, const char **problem);
const Source *source_decode(Arena *arena, const char *name, const char *bytes, size_t size,
                            const char **problem);

// The code point that starts at `offset`, 0 at the end; `*bytes` is its size.
uint32_t source_character(const Source *source, uint32_t offset, uint32_t *bytes);

// Both count from 1; the column is in characters.
void span_locate(Span span, int *line, int *column);

static inline bool span_same_place(Span a, Span b) {
    return a.source == b.source && a.offset == b.offset;
}

#endif
