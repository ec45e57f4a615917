#include "rt/text/dots.h"

#include "lang/limits.h"
#include "rt/text/bitmap_font.h"

#include <stddef.h>

// Measures the text in letters, and draws it where there is a mask. A character outside ASCII is one letter.
static void lay_out(const char *text, uint8_t *mask, int64_t stride, int64_t size[2]) {
    enum { PITCH = FONT_WIDTH + 1, LINE = FONT_HEIGHT + 2 };
    int64_t left = 0, top = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '\n') left = 0, top += LINE;
        if (*at == '\n' || (*at & 0xC0) == 0x80 || left + PITCH > LIMIT_IMAGE_SIDE) continue;
        for (int y = 0; mask && y < FONT_HEIGHT; y++)
            for (int x = 0; x < FONT_WIDTH; x++)
                mask[(top + y) * stride + left + x] = (uint8_t)font_pixel(*at, x, y);
        left += PITCH;
        if (left > size[0]) size[0] = left;
    }
    size[1] = top + FONT_HEIGHT;
}

bool dots_draw(const char *text, TextCanvas *canvas, void *context, Error *error) {
    int64_t size[2] = {1, 1}, stride = 0;
    lay_out(text, NULL, 0, size);
    uint8_t *mask = canvas(context, size[0], size[1], &stride, error);
    if (mask) lay_out(text, mask, stride, size);
    return mask;
}
