// Between interleaved pixels and planes.
#include "rt/convert/rows.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

ROWS_INLINE void unpack_sample(const void *from, int64_t at, void *to, int64_t x, bool wide, bool deep) {
    if (wide)
        yuv_set_plane(to, x, deep, yuv_get_native(from, at, true) / 257.0f);
    else if (deep)
        ((float *)to)[x] = ((const uint8_t *)from)[at];
    else
        ((uint8_t *)to)[x] = ((const uint8_t *)from)[at];
}

ROWS_INLINE void pack_sample(const void *from, int64_t x, void *to, int64_t at, bool wide, bool deep) {
    if (wide || deep)
        yuv_set_native(to, at, wide, yuv_get_plane(from, x, deep) * (wide ? 257.0f : 1.0f));
    else
        ((uint8_t *)to)[at] = ((const uint8_t *)from)[x];
}

ROWS_INLINE void unpack_row(const void *restrict from, void *restrict r, void *restrict g, void *restrict b,
                            void *restrict a, int64_t width, int channels, bool wide, bool deep) {
    int64_t apart = channels >= 3;
    for (int64_t x = 0; x < width; x++) {
        unpack_sample(from, x * channels, r, x, wide, deep);
        unpack_sample(from, x * channels + apart, g, x, wide, deep);
        unpack_sample(from, x * channels + 2 * apart, b, x, wide, deep);
    }
    if (!a) return;
    if (channels % 2 == 0)
        for (int64_t x = 0; x < width; x++)
            unpack_sample(from, x * channels + channels - 1, a, x, wide, deep);
    else
        for (int64_t x = 0; x < width; x++) yuv_set_plane(a, x, deep, 255.0f);
}

ROWS_INLINE void pack_row(void *restrict to, const void *r, const void *g, const void *b, const void *a,
                          int64_t width, int channels, bool alpha, bool wide, bool deep) {
    for (int64_t x = 0; x < width; x++) {
        pack_sample(r, x, to, x * channels, wide, deep);
        pack_sample(g, x, to, x * channels + 1, wide, deep);
        pack_sample(b, x, to, x * channels + 2, wide, deep);
        if (alpha)
            pack_sample(a, x, to, x * channels + 3, wide, deep);
        else if (channels == 4)
            yuv_set_native(to, x * channels + 3, wide, wide ? 65535.0f : 255.0f);
    }
}

ROWS_INLINE void convert_row(const RgbTask *task, bool packing, int y, bool wide, bool deep) {
    void *pixels = task->pixels + task->pixel_stride * y;
    void *r = rows_plane(task->plane[0], task->stride, y, deep);
    void *g = rows_plane(task->plane[1], task->stride, y, deep);
    void *b = rows_plane(task->plane[2], task->stride, y, deep);
    void *a = task->plane[3] ? rows_plane(task->plane[3], task->stride, y, deep) : NULL;
    if (packing) {
        if (task->channels == 3)
            pack_row(pixels, r, g, b, a, task->width, 3, false, wide, deep);
        else if (a)
            pack_row(pixels, r, g, b, a, task->width, 4, true, wide, deep);
        else
            pack_row(pixels, r, g, b, a, task->width, 4, false, wide, deep);
        return;
    }
    switch (task->channels) {
    case 1: unpack_row(pixels, r, g, b, a, task->width, 1, wide, deep); break;
    case 2: unpack_row(pixels, r, g, b, a, task->width, 2, wide, deep); break;
    case 3: unpack_row(pixels, r, g, b, a, task->width, 3, wide, deep); break;
    default: unpack_row(pixels, r, g, b, a, task->width, 4, wide, deep); break;
    }
}

// The flags become constants, so that each loop is compiled for one layout.
ROWS_INLINE void convert_rows(const RgbTask *task, bool packing, int top, int bottom) {
    for (int y = top; y < bottom; y++) {
        switch (task->wide * 2 + task->deep) {
        case 0: convert_row(task, packing, y, false, false); break;
        case 1: convert_row(task, packing, y, false, true); break;
        case 2: convert_row(task, packing, y, true, false); break;
        default: convert_row(task, packing, y, true, true); break;
        }
    }
}

#ifdef __x86_64__
enum { RUN = 16 }; // pixels in each half of a vector

// Sixteen pixels are three parts of sixteen bytes. This picks what one part has of one channel, or with
// `packing` what one channel has of one part; the other bytes become 0.
#define PICK(n, packing, part, channel)                                                  \
    ((packing) ? ((RUN * (part) + (n)) % 3 == (channel) ? (RUN * (part) + (n)) / 3 : -1) \
               : ((3 * (n) + (channel)) / RUN == (part) ? (3 * (n) + (channel)) % RUN : -1))
#define PICK_4(n, ...) \
    PICK(n, __VA_ARGS__), PICK((n) + 1, __VA_ARGS__), PICK((n) + 2, __VA_ARGS__), PICK((n) + 3, __VA_ARGS__)
#define PICK_16(...) \
    { PICK_4(0, __VA_ARGS__), PICK_4(4, __VA_ARGS__), PICK_4(8, __VA_ARGS__), PICK_4(12, __VA_ARGS__) }
#define FOR_CHANNEL(k) \
    { PICK_16(0, 0, k), PICK_16(0, 1, k), PICK_16(0, 2, k) }
#define FOR_PART(k) \
    { PICK_16(1, k, 0), PICK_16(1, k, 1), PICK_16(1, k, 2) }
static const int8_t picks[2][3][3][RUN] = {{FOR_CHANNEL(0), FOR_CHANNEL(1), FOR_CHANNEL(2)},
                                           {FOR_PART(0), FOR_PART(1), FOR_PART(2)}};

ROWS_AVX2 ROWS_INLINE __m256i pick(const __m256i from[3], const int8_t which[3][RUN]) {
    __m256i picked = _mm256_setzero_si256();
    for (int k = 0; k < 3; k++)
        picked |= _mm256_shuffle_epi8(from[k],
                                      _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)which[k])));
    return picked;
}

// gcc's own code for three channels of bytes moves them between the halves of vectors, at twice the cost. The
// last vector of a row overlaps the one before.
ROWS_AVX2 ROWS_INLINE void shuffle_row(const RgbTask *task, bool packing, int y) {
    uint8_t *pixels = task->pixels + task->pixel_stride * y, *planes[3];
    for (int k = 0; k < 3; k++) planes[k] = rows_plane(task->plane[k], task->stride, y, false);
    for (int64_t next = 0, last = task->width - 2 * RUN; next < last + 2 * RUN; next += 2 * RUN) {
        int64_t x = next < last ? next : last;
        __m128i_u *parts = (__m128i_u *)(pixels + 3 * x);
        __m256i from[3];
        for (int k = 0; k < 3; k++)
            from[k] = packing ? _mm256_loadu_si256((const void *)(planes[k] + x))
                              : _mm256_loadu2_m128i(parts + 3 + k, parts + k);
        for (int k = 0; k < 3; k++) {
            __m256i to = pick(from, picks[packing][k]);
            if (packing)
                _mm256_storeu2_m128i(parts + 3 + k, parts + k, to);
            else
                _mm256_storeu_si256((void *)(planes[k] + x), to);
        }
    }
}
#endif

ROWS_AVX2 static void convert_avx2(const RgbTask *task, bool packing, int top, int bottom) {
#ifdef __x86_64__
    if (task->channels == 3 && !task->wide && !task->deep && !task->plane[3] && task->width >= 2 * RUN) {
        for (int y = top; packing && y < bottom; y++) shuffle_row(task, true, y);
        for (int y = top; !packing && y < bottom; y++) shuffle_row(task, false, y);
        return;
    }
#endif
    convert_rows(task, packing, top, bottom);
}

// These loops are byte shuffles, which AVX-512BW does no better than AVX2.
void rows_convert_rgb(const RgbTask *task, bool packing, int top, int bottom, VectorLevel level) {
    if (level == VECTORS_BASE)
        convert_rows(task, packing, top, bottom);
    else
        convert_avx2(task, packing, top, bottom);
}
