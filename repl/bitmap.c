#include "repl/bitmap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHEQUER = 8, LARGEST_MAP = 4096, BAR_RATIO = 8 };

bool bitmap_reserve(Bitmap *bitmap, int width, int height) {
    if (bitmap->rgb && bitmap->width == width && bitmap->height == height) return true;
    uint8_t *rgb = calloc((size_t)width * (size_t)height, 3);
    if (!rgb) return false;
    free(bitmap->rgb);
    bitmap->rgb = rgb, bitmap->width = width, bitmap->height = height;
    return true;
}

void bitmap_free(Bitmap *bitmap) {
    free(bitmap->rgb);
    *bitmap = (Bitmap){0};
}

static bool frame_is_array(const Frame *frame) {
    return !frame->plane[1];
}

double buffer_cell(const Buffer *buffer, int64_t x, int64_t row) {
    const void *cells = buffer->host.bytes;
    int64_t index = row * buffer->shape.stride[0] + x;
    switch (buffer->shape.cell) {
    case CELL_BYTE: return ((const uint8_t *)cells)[index];
    case CELL_INT: return ((const int32_t *)cells)[index];
    case CELL_LONG: return (double)((const int64_t *)cells)[index];
    case CELL_DOUBLE: return ((const double *)cells)[index];
    default: return (double)((const float *)cells)[index];
    }
}

void buffer_extremes(const Buffer *buffer, double *least, double *most) {
    *least = INFINITY, *most = -INFINITY;
    for (int64_t row = 0; row < buffer->shape.rows; row++)
        for (int64_t x = 0; x < buffer->shape.size[0]; x++) {
            double value = buffer_cell(buffer, x, row);
            if (isfinite(value)) *least = fmin(*least, value), *most = fmax(*most, value);
        }
    if (*least > *most) *least = *most = 0;
}

// From black through purple and orange to pale yellow, always rising in brightness. NaN is cyan.
static void heat(double share, uint8_t *rgb) {
    static const uint8_t stops[][3] = {
        {0, 0, 0}, {80, 20, 120}, {190, 55, 85}, {250, 145, 15}, {255, 255, 190}};
    enum { LAST = COUNT_OF(stops) - 1 };
    double place = fmin(fmax(share, 0), 1) * LAST;
    int below = place < LAST ? (int)place : LAST - 1;
    for (int k = 0; k < 3; k++)
        rgb[k] = isnan(share) ? (k ? 255 : 0)
                              : (uint8_t)lround(stops[below][k] +
                                                (place - below) * (stops[below + 1][k] - stops[below][k]));
}

// One row would be too thin to see, so it becomes a bar.
static bool heat_map(Bitmap *bitmap, const Buffer *array) {
    int64_t columns = array->shape.size[0], rows = array->shape.rows;
    if (shape_is_empty(&array->shape)) return bitmap_reserve(bitmap, 1, 1);
    int width = columns < LARGEST_MAP ? (int)columns : LARGEST_MAP;
    int height = rows == 1            ? (width + BAR_RATIO - 1) / BAR_RATIO
                 : rows < LARGEST_MAP ? (int)rows
                                      : LARGEST_MAP;
    if (!bitmap_reserve(bitmap, width, height)) return false;
    double least = 0, most = 0;
    buffer_extremes(array, &least, &most);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            double value = buffer_cell(array, x * columns / width, y * rows / height);
            heat((value - least) / (most > least ? most - least : 1), bitmap_at(bitmap, x, y));
        }
    return true;
}

// A float image may hold anything.
static uint8_t level_of(double value) {
    return (uint8_t)lrint(fmin(fmax(value, 0), 255));
}

static void copy_row(const Buffer *plane, int y, int width, uint8_t *out) {
    const char *row = plane->host.bytes + y * plane->shape.stride[0] * cell_bytes(plane->shape.cell);
    if (plane->shape.cell == CELL_BYTE)
        for (int x = 0; x < width; x++) out[3 * x] = (uint8_t)row[x];
    else
        for (int x = 0; x < width; x++) out[3 * x] = level_of(((const float *)row)[x]);
}

bool bitmap_from_frame(Bitmap *bitmap, const Frame *frame) {
    if (frame_is_array(frame)) return heat_map(bitmap, frame->plane[0]);
    const int64_t *size = frame->plane[0]->shape.size;
    if (!bitmap_reserve(bitmap, (int)size[0], (int)size[1])) return false;
    for (int y = 0; y < bitmap->height; y++) {
        uint8_t *row = bitmap_at(bitmap, 0, y);
        for (int k = 0; k < 3; k++) copy_row(frame->plane[k], y, bitmap->width, row + k);
        for (int x = 0; frame->plane[3] && x < bitmap->width; x++) {
            int alpha = level_of(buffer_cell(frame->plane[3], x, y)),
                background = (x / CHEQUER + y / CHEQUER) % 2 ? 102 : 153;
            for (int k = 3 * x; k < 3 * x + 3; k++)
                row[k] = (uint8_t)((row[k] * alpha + background * (255 - alpha)) / 255);
        }
    }
    return true;
}

void bitmap_paste(Bitmap *to, const Bitmap *from, int left, int width, int height, int columns) {
    for (int y = 0; y < height; y++) {
        const uint8_t *source = bitmap_at(from, 0, (int)((int64_t)y * from->height / height));
        uint8_t *target = bitmap_at(to, left, y);
        if (width == from->width) memcpy(target, source, 3 * (size_t)columns);
        for (int x = 0; width != from->width && x < columns; x++)
            memcpy(target + 3 * x, source + 3 * ((int64_t)x * from->width / width), 3);
    }
}

bool bitmap_side_by_side(Bitmap *bitmap, const Bitmap *left, const Bitmap *right) {
    enum { WIDEST = 1 << 14 };
    int height = left->height > right->height ? left->height : right->height, width[2];
    for (int k = 0; k < 2; k++) {
        const Bitmap *side = k ? right : left;
        width[k] = (int)fmin(WIDEST, ceil((double)side->width * height / side->height));
    }
    int gap = (width[0] + width[1]) / 64 + 1;
    if (!bitmap_reserve(bitmap, width[0] + gap + width[1], height)) return false;
    bitmap_paste(bitmap, left, 0, width[0], height, width[0]);
    bitmap_paste(bitmap, right, width[0] + gap, width[1], height, width[1]);
    return true;
}
