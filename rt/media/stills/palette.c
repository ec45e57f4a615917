// libimagequant chooses the colours. Its own mapping would refine them for each frame, which flickers.
#include "rt/media/stills/palette.h"

#include <libimagequant.h>
#include <stdlib.h>
#include <string.h>

enum {
    COLOURS = 255, // and one entry that is transparent
    CLEAR = COLOURS,
    CELL_BITS = 6, // of each channel
    CELLS = 1 << 3 * CELL_BITS,
    EXACT_SLOTS = 1024,
    QUANTISER_SPEED = 7, // of 10; from 8 it rounds colours off
};

struct Palette {
    uint8_t colour[COLOURS][3];
    int count;
    double fit;             // the mean squared error when the colours were chosen; negative if they were not
    int changes;            // of the colours, up to 2
    int16_t nearest[CELLS]; // -1 until it is needed
    AvframePool pool;
};

Palette *palette_create(void) {
    Palette *palette = calloc(1, sizeof *palette);
    if (palette) palette->fit = -1;
    return palette;
}

void palette_destroy(Palette *palette) {
    if (palette) avframe_pool_free(&palette->pool);
    free(palette);
}

static int cell_of(int r, int g, int b) {
    enum { DROPPED = 8 - CELL_BITS };
    return (r >> DROPPED) << 2 * CELL_BITS | (g >> DROPPED) << CELL_BITS | b >> DROPPED;
}

static int pixel_size(const AVFrame *frame) {
    return frame->format == AV_PIX_FMT_RGBA ? 4 : 3;
}

static uint8_t *row_of(const AVFrame *frame, int y) {
    return frame->data[0] + (ptrdiff_t)y * frame->linesize[0];
}

static bool is_clear(const uint8_t *pixel, int size) {
    return size == 4 && pixel[3] < 128;
}

// False as soon as there are too many colours.
static bool map_exactly(Palette *palette, const AVFrame *from, AVFrame *to) {
    uint8_t colours[COLOURS][3];
    uint32_t keys[EXACT_SLOTS] = {0};
    uint8_t indexes[EXACT_SLOTS] = {0};
    int count = 0, size = pixel_size(from);
    for (int y = 0; y < from->height; y++) {
        const uint8_t *pixel = row_of(from, y);
        uint8_t *out = row_of(to, y);
        for (int x = 0; x < from->width; x++, pixel += size) {
            out[x] = CLEAR;
            if (is_clear(pixel, size)) continue;
            uint32_t key = 1U << 24 | (uint32_t)(pixel[0] << 16 | pixel[1] << 8 | pixel[2]);
            uint32_t slot = (key * 0x9E3779B1U >> 16) % EXACT_SLOTS;
            while (keys[slot] && keys[slot] != key) slot = (slot + 1) % EXACT_SLOTS;
            if (!keys[slot]) {
                if (count == COLOURS) return false;
                keys[slot] = key;
                memcpy(colours[count], pixel, 3);
                indexes[slot] = (uint8_t)count++;
            }
            out[x] = indexes[slot];
        }
    }
    if (count != palette->count || memcmp(colours, palette->colour, (size_t)count * 3) != 0)
        palette->changes++;
    memcpy(palette->colour, colours, (size_t)count * 3);
    palette->count = count;
    palette->fit = -1;
    return true;
}

static void give_row(liq_color *out, int y, int width, void *frame) {
    const uint8_t *pixel = row_of(frame, y);
    for (int x = 0, size = pixel_size(frame); x < width; x++, pixel += size)
        out[x] = (liq_color){pixel[0], pixel[1], pixel[2], is_clear(pixel, size) ? 0 : 255};
}

static bool choose_colours(Palette *palette, const AVFrame *frame) {
    liq_attr *settings = liq_attr_create();
    if (!settings) return false;
    liq_set_max_colors(settings, COLOURS);
    liq_set_speed(settings, QUANTISER_SPEED);
    liq_image *image =
        liq_image_create_custom(settings, give_row, (void *)frame, frame->width, frame->height, 0);
    liq_result *result = NULL;
    bool chosen = image && liq_image_quantize(image, settings, &result) == LIQ_OK;
    if (chosen) {
        const liq_palette *found = liq_get_palette(result);
        palette->count = 0;
        for (const liq_color *entry = found->entries; entry < found->entries + found->count; entry++)
            if (entry->a >= 128)
                memcpy(palette->colour[palette->count++], (uint8_t[]){entry->r, entry->g, entry->b}, 3);
        palette->changes++;
        memset(palette->nearest, -1, sizeof palette->nearest);
        liq_result_destroy(result);
    }
    if (image) liq_image_destroy(image);
    liq_attr_destroy(settings);
    return chosen;
}

static int find_nearest(Palette *palette, const int colour[3]) {
    int16_t *known = &palette->nearest[cell_of(colour[0], colour[1], colour[2])];
    if (*known >= 0) return *known;
    for (int i = 0, best = INT_MAX; i < palette->count; i++) {
        int distance = 0;
        for (int c = 0; c < 3; c++)
            distance += (colour[c] - palette->colour[i][c]) * (colour[c] - palette->colour[i][c]);
        if (distance >= best) continue;
        best = distance;
        *known = (int16_t)i;
    }
    return *known;
}

static double measure_fit(Palette *palette, const AVFrame *frame) {
    int64_t error = 0, count = 1;
    for (int y = 0, size = pixel_size(frame); y < frame->height; y += 2)
        for (const uint8_t *pixel = row_of(frame, y), *end = pixel + (ptrdiff_t)frame->width * size;
             pixel < end; pixel += size) {
            if (is_clear(pixel, size)) continue;
            const uint8_t *entry =
                palette->colour[find_nearest(palette, (int[]){pixel[0], pixel[1], pixel[2]})];
            for (int c = 0; c < 3; c++) error += (int64_t)(pixel[c] - entry[c]) * (pixel[c] - entry[c]);
            count++;
        }
    return (double)error / (double)count;
}

// An ordered pattern stays put from frame to frame, where diffused error would crawl and compress badly.
static void dither(Palette *palette, const AVFrame *from, AVFrame *to) {
    static const int8_t pattern[4][4] = {{-4, 0, -3, 1}, {2, -2, 3, -1}, {-2, 2, -3, 1}, {4, 0, 3, -1}};
    int size = pixel_size(from);
    for (int y = 0; y < from->height; y++) {
        const uint8_t *pixel = row_of(from, y);
        uint8_t *out = row_of(to, y);
        for (int x = 0; x < from->width; x++, pixel += size) {
            int colour[3];
            for (int c = 0; c < 3; c++) colour[c] = av_clip_uint8(pixel[c] + pattern[y % 4][x % 4]);
            out[x] = (uint8_t)(is_clear(pixel, size) ? CLEAR : find_nearest(palette, colour));
        }
    }
}

bool palette_reduce(Palette *palette, AVFrame **frame, Error *error) {
    const AVFrame *from = *frame;
    AVFrame *to = avframe_pool_get(&palette->pool, AV_PIX_FMT_PAL8, from->width, from->height, error);
    if (!to) return false;
    if (!map_exactly(palette, from, to)) {
        if (palette->fit < 0 || measure_fit(palette, from) > palette->fit * 1.25 + 1) {
            if (!choose_colours(palette, from)) return av_frame_free(&to), media_no_memory(error);
            palette->fit = measure_fit(palette, from);
        }
        dither(palette, from, to);
    }
    uint32_t entries[AVPALETTE_COUNT] = {0};
    for (int i = 0; i < COLOURS; i++) {
        const uint8_t *colour = palette->colour[i < palette->count ? i : 0];
        entries[i] = 0xffU << 24 | (uint32_t)(colour[0] << 16 | colour[1] << 8 | colour[2]);
    }
    // FFmpeg takes a frame with the first palette to follow another such frame, and compares their indexes.
    // So the first palette never comes back.
    palette->changes = FFMIN(palette->changes, 2);
    entries[CLEAR] = palette->changes > 1;
    memcpy(to->data[1], entries, sizeof entries);
    av_frame_free(frame);
    *frame = to;
    return true;
}
