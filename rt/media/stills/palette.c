// libavfilter could do this, but loading it and what it links would slow the start of every run.
#include "rt/media/stills/palette.h"

#include <stdlib.h>
#include <string.h>

enum {
    COLOURS = 255, // and one entry that is transparent
    CLEAR = COLOURS,
    CELL_BITS = 6, // of each channel
    CELLS = 1 << 3 * CELL_BITS,
    EXACT_SLOTS = 1024,
};

// The pixels whose colours fall in one cell.
typedef struct {
    float colour[3];
    float weight;
} Sample;

typedef struct {
    int first, count; // samples
    int axis;         // along which it varies most
    double spread, mean[3];
} Box;

struct Palette {
    uint8_t colour[COLOURS][3];
    int count;
    double fit;             // the mean squared error when the colours were chosen; negative if they were not
    int changes;            // of the colours, up to 2
    int16_t nearest[CELLS]; // -1 until it is needed
    uint64_t sums[CELLS][4];
    Sample samples[CELLS];
    FramePool pool;
};

Palette *palette_create(void) {
    Palette *palette = calloc(1, sizeof *palette);
    if (palette) palette->fit = -1;
    return palette;
}

void palette_destroy(Palette *palette) {
    if (palette) frame_pool_free(&palette->pool);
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

static int gather_samples(Palette *palette, const AVFrame *frame) {
    int size = pixel_size(frame), count = 0;
    for (int y = 0; y < frame->height; y++) {
        const uint8_t *pixel = row_of(frame, y);
        for (int x = 0; x < frame->width; x++, pixel += size) {
            if (is_clear(pixel, size)) continue;
            uint64_t *sum = palette->sums[cell_of(pixel[0], pixel[1], pixel[2])];
            for (int c = 0; c < 3; c++) sum[c] += pixel[c];
            sum[3]++;
        }
    }
    for (int cell = 0; cell < CELLS; cell++) {
        uint64_t *sum = palette->sums[cell];
        if (!sum[3]) continue;
        Sample *sample = &palette->samples[count++];
        sample->weight = (float)sum[3];
        for (int c = 0; c < 3; c++) sample->colour[c] = (float)((double)sum[c] / (double)sum[3]);
        memset(sum, 0, sizeof palette->sums[cell]);
    }
    return count;
}

static Box measure_box(const Sample *samples, int first, int count) {
    Box box = {.first = first, .count = count};
    double weight = 0, sum[3] = {0}, squares[3] = {0};
    for (int i = first; i < first + count; i++) {
        weight += samples[i].weight;
        for (int c = 0; c < 3; c++) {
            double value = samples[i].colour[c];
            sum[c] += samples[i].weight * value;
            squares[c] += samples[i].weight * value * value;
        }
    }
    for (int c = 0; c < 3; c++) {
        box.mean[c] = sum[c] / weight;
        double spread = squares[c] - sum[c] * box.mean[c];
        if (count < 2 || spread <= box.spread) continue;
        box.spread = spread;
        box.axis = c;
    }
    return box;
}

// Moves the samples below the mean to the front, and returns how many they are.
static int partition(Sample *samples, const Box *box) {
    int low = box->first;
    for (int i = low; i < box->first + box->count; i++) {
        if (samples[i].colour[box->axis] >= box->mean[box->axis]) continue;
        Sample sample = samples[i];
        samples[i] = samples[low];
        samples[low++] = sample;
    }
    return low - box->first;
}

// Cuts the box that holds the most error, again and again.
static void choose_colours(Palette *palette, int sample_count) {
    Box boxes[COLOURS] = {measure_box(palette->samples, 0, sample_count)};
    int count = 1;
    while (count < COLOURS) {
        Box *worst = boxes;
        for (int i = 1; i < count; i++)
            if (boxes[i].spread > worst->spread) worst = &boxes[i];
        if (worst->spread <= 0) break;
        int low = partition(palette->samples, worst);
        worst->spread = 0;
        if (low == 0 || low == worst->count) continue;
        boxes[count++] = measure_box(palette->samples, worst->first + low, worst->count - low);
        *worst = measure_box(palette->samples, worst->first, low);
    }
    for (int i = 0; i < count; i++)
        for (int c = 0; c < 3; c++) palette->colour[i][c] = (uint8_t)(boxes[i].mean[c] + 0.5);
    palette->count = count;
    palette->changes++;
    memset(palette->nearest, -1, sizeof palette->nearest);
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

static double measure_fit(Palette *palette, int sample_count) {
    double error = 0, weight = 0;
    for (int i = 0; i < sample_count; i++) {
        const Sample *sample = &palette->samples[i];
        const int colour[3] = {(int)sample->colour[0], (int)sample->colour[1], (int)sample->colour[2]};
        const uint8_t *entry = palette->colour[find_nearest(palette, colour)];
        for (int c = 0; c < 3; c++) {
            double difference = sample->colour[c] - (float)entry[c];
            error += sample->weight * difference * difference;
        }
        weight += sample->weight;
    }
    return error / weight;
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
    AVFrame *to = frame_pool_get(&palette->pool, AV_PIX_FMT_PAL8, from->width, from->height, error);
    if (!to) return false;
    if (!map_exactly(palette, from, to)) {
        int count = gather_samples(palette, from);
        if (palette->fit < 0 || measure_fit(palette, count) > palette->fit * 1.25 + 1) {
            choose_colours(palette, count);
            palette->fit = measure_fit(palette, count);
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
