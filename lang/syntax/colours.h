// What may follow `#`: a CSS colour name in any case, or 3 or 6 hexadecimal digits.
#ifndef VPI_LANG_SYNTAX_COLOURS_H
#define VPI_LANG_SYNTAX_COLOURS_H

#include <stdint.h>

// 0xRRGGBB, or -1 when `text` is no colour.
int32_t colour_value(const char *text);
// The names in alphabetical order; NULL past the last.
const char *colour_name(int index);

#endif
