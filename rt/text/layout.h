// Shapes Unicode text in a font, and draws it as a mask of how much of each pixel is covered.
#ifndef VPI_RT_TEXT_LAYOUT_H
#define VPI_RT_TEXT_LAYOUT_H

#include "rt/error.h"

#include <stdint.h>

// Gives zeroed memory for the mask, or NULL with the error set.
typedef uint8_t *TextCanvas(void *context, int64_t width, int64_t height, int64_t *stride, Error *error);

typedef struct {
    const char *text, *font;
    float size; // of an em, in pixels
    int margin; // around the lines, for what reaches past them
    TextCanvas *canvas;
    void *context;
} TextRequest;

// Any thread.
bool layout_draw(const TextRequest *request, Error *error);

#endif
