// The vectorised row loops that convert between a script's planes and other forms of a picture.
#ifndef VPI_RT_CONVERT_ROWS_H
#define VPI_RT_CONVERT_ROWS_H

#include "lang/prelude/yuv_pixel.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum { VECTORS_BASE, VECTORS_AVX2, VECTORS_AVX512 } VectorLevel;

// Grey, grey and alpha, RGB or RGBA, side by side in bytes or native 16-bit words.
typedef struct {
    uint8_t *pixels;
    int64_t pixel_stride; // in bytes
    int width, channels;  // only 3 and 4 channels can be packed
    bool wide;
    void *plane[4]; // R, G, B and A from 0 to 255; the last may be NULL, and two may be the same when packing
    int64_t stride; // of those, in cells: a multiple of 64, and rows start on 64-byte boundaries
    bool deep;      // the cells are floats rather than bytes
} RgbTask;

// One plane of YUV between a codec's bytes or words and a script's bytes or floats.
typedef struct {
    uint8_t *codes;
    void *cells;
    int64_t code_stride, cell_stride; // in bytes, and in cells
    int width;
    bool wide, deep;
    bool dither;
    float scale, most; // codes for each step of a cell, and the last code
} CodeTask;

// Adds to deep cells what makes them dithered when they are rounded to multiples of `step`.
void rows_add_dither(const float *from, float *to, int width, int y, float step);

// Every level up to rows_best_level() can run here, and all give the same bytes.
void rows_convert_yuv(const YuvTask *task, bool packing, int top, int bottom, VectorLevel level);
void rows_convert_rgb(const RgbTask *task, bool packing, int top, int bottom, VectorLevel level);
// False if a code was past the last, as which it is read.
bool rows_convert_codes(const CodeTask *task, bool packing, int top, int bottom, VectorLevel level);

// Each file of loops compiles them once for each level, by inlining them into functions with these targets.
#define ROWS_INLINE static inline __attribute__((always_inline))
#ifdef __x86_64__
#define ROWS_AVX2 __attribute__((target("avx2"), flatten))
#define ROWS_AVX512 __attribute__((target("avx2,avx512f,avx512bw,avx512vl,avx512dq"), flatten))
#else
#define ROWS_AVX2
#define ROWS_AVX512
#endif

static inline VectorLevel rows_best_level(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq"))
        return VECTORS_AVX512;
    if (__builtin_cpu_supports("avx2")) return VECTORS_AVX2;
#endif
    return VECTORS_BASE;
}

ROWS_INLINE void *rows_plane(void *plane, int64_t stride, int y, bool deep) {
    return (uint8_t *)plane + stride * y * (deep ? 4 : 1);
}

#endif
