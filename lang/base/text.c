#include "lang/base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(Text *text, size_t more) {
    if (text->failed) return false;
    if (text->length + more < text->capacity) return true;
    size_t capacity = 2 * (text->length + more) + 64;
    char *chars = realloc(text->chars, capacity);
    if (!chars) {
        text->failed = true;
        return false;
    }
    text->chars = chars;
    text->capacity = capacity;
    return true;
}

void text_append(Text *text, const char *chars, size_t length) {
    if (!reserve(text, length)) return;
    memcpy(text->chars + text->length, chars, length);
    text->length += length;
    text->chars[text->length] = '\0';
}

void text_add(Text *text, const char *string) {
    text_append(text, string, strlen(string));
}

void text_vformat(Text *text, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length < 0 || !reserve(text, (size_t)length)) return;
    vsnprintf(text->chars + text->length, (size_t)length + 1, format, args);
    text->length += (size_t)length;
}

void text_format(Text *text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    text_vformat(text, format, args);
    va_end(args);
}

// Beside a power of two the gap above is the wider one, so the decimal after the nearest may read back too.
static bool round_trips(float value, int digits, double *decimal) {
    char nearest[32];
    snprintf(nearest, sizeof nearest, "%.*e", digits - 1, (double)value);
    *decimal = strtod(nearest, NULL);
    if (strtof(nearest, NULL) == value) return true;
    double unit = pow(10, (double)(strtol(strchr(nearest, 'e') + 1, NULL, 10) - digits + 1));
    snprintf(nearest, sizeof nearest, "%.*e", digits - 1, *decimal + copysign(unit, *decimal));
    *decimal = strtod(nearest, NULL);
    return strtof(nearest, NULL) == value;
}

void text_add_float(Text *text, float value) {
    if (!isfinite(value)) {
        text_add(text, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
        return;
    }
    int digits = 1;
    double decimal = 0;
    while (!round_trips(value, digits, &decimal) && digits < 9) digits++;
    // Fifteen digits keep whole numbers out of exponent form, and %g drops the zeros that they add.
    text_format(text, "%.15g", decimal);
}

void text_add_double(Text *text, double value) {
    char decimal[32] = "nan";
    for (int digits = 15; digits <= 17 && !isnan(value); digits++) {
        snprintf(decimal, sizeof decimal, "%.*g", digits, value);
        if (strtod(decimal, NULL) == value) break;
    }
    text_add(text, decimal);
}

void text_keep_fraction(Text *text, size_t start) {
    const char *written = text_string(text) + start;
    if (!text->failed && !written[strspn(written, "-0123456789")]) text_add(text, ".0");
}

const char *text_string(const Text *text) {
    return text->length ? text->chars : "";
}

void text_clear(Text *text) {
    text->length = 0;
}

void text_free(Text *text) {
    free(text->chars);
    *text = (Text){0};
}
