// Pictures as a screen wants them: 8-bit RGB, with no gaps between rows.
#ifndef VPI_REPL_BITMAP_H
#define VPI_REPL_BITMAP_H

#include "rt/api/host.h"

// Zeroed is empty. Functions that fill one reuse its memory, and give false when there is no more.
typedef struct {
    int width, height;
    uint8_t *rgb;
} Bitmap;

bool bitmap_reserve(Bitmap *bitmap, int width, int height);
void bitmap_free(Bitmap *bitmap);
static inline uint8_t *bitmap_at(const Bitmap *bitmap, int x, int y) {
    return bitmap->rgb + 3 * ((size_t)y * (size_t)bitmap->width + (size_t)x);
}

// An image over a chequerboard, or an array as a heat map. The planes must be on the host.
bool bitmap_from_frame(Bitmap *bitmap, const Frame *frame);
// Stretches `from` over a rectangle of `to`, but fills only that rectangle's first `columns`.
void bitmap_paste(Bitmap *to, const Bitmap *from, int left, int width, int height, int columns);
// Both at the greater height, with a gap between.
bool bitmap_side_by_side(Bitmap *bitmap, const Bitmap *left, const Bitmap *right);

// Cells on the host, by column and row. A row numbers all dimensions but the first.
double buffer_cell(const Buffer *buffer, int64_t x, int64_t row);
// Of the finite cells; both 0 when there is none.
void buffer_extremes(const Buffer *buffer, double *least, double *most);

#endif
