// A growing string on the heap.
#ifndef VPI_LANG_BASE_TEXT_H
#define VPI_LANG_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

// Zeroed is empty. When memory runs out, `failed` is set and later additions are ignored.
typedef struct {
    char *chars;
    size_t length, capacity;
    bool failed;
} Text;

void text_append(Text *text, const char *chars, size_t length);
void text_add(Text *text, const char *string);
void text_format(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vformat(Text *text, const char *format, va_list args) __attribute__((format(printf, 2, 0)));
// The shortest decimal that reads back as `value`; `nan`, `inf` and `-inf` for the rest.
void text_add_float(Text *text, float value);
void text_add_double(Text *text, double value);
// Ends the number that begins at `start` in ".0" if it is whole, so that it reads back as a float.
void text_keep_fraction(Text *text, size_t start);
// Never NULL; valid until the next change.
const char *text_string(const Text *text);
void text_clear(Text *text);
void text_free(Text *text);

#endif
