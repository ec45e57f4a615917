// yuv_pixel.h's conversions, in loops that a compiler vectorises.
#include "rt/convert/rows.h"

#include <string.h>

// Two neighbouring bytes as one 16-bit lane. Masks and shifts then do the work of shuffles, and a pair lines
// up with its chroma sample.
typedef uint16_t __attribute__((may_alias, aligned(1))) BytePair;
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the left byte of a pair must be its low one");

ROWS_INLINE uint16_t left_high(uint16_t pair) {
    return (uint16_t)(pair << 8);
}

ROWS_INLINE uint16_t right_high(uint16_t pair) {
    return pair & 0xff00;
}

ROWS_INLINE uint16_t join(int left, int right) {
    return (uint16_t)(left | right << 8);
}

ROWS_INLINE short pair_sum(uint16_t pair) {
    return (short)((pair & 255) + (pair >> 8));
}

ROWS_INLINE void unpack_bytes(YuvFixed k, const BytePair *restrict luma, const uint8_t *restrict cb,
                              const uint8_t *restrict cr, BytePair *restrict r, BytePair *restrict g,
                              BytePair *restrict b, int64_t pairs, bool halved) {
    for (int64_t i = 0; i < pairs; i++) {
        uint16_t u = halved ? cb[i] : ((const BytePair *)cb)[i];
        uint16_t v = halved ? cr[i] : ((const BytePair *)cr)[i];
        YuvBytes left_tint = yuv_fixed_tint(&k, (short)(u & 255), (short)(v & 255));
        YuvBytes right_tint = halved ? left_tint : yuv_fixed_tint(&k, (short)(u >> 8), (short)(v >> 8));
        short left = yuv_fixed_grey(&k, left_high(luma[i]));
        short right = yuv_fixed_grey(&k, right_high(luma[i]));
        r[i] = join(yuv_fixed_channel(left, left_tint.r), yuv_fixed_channel(right, right_tint.r));
        g[i] = join(yuv_fixed_channel(left, left_tint.g), yuv_fixed_channel(right, right_tint.g));
        b[i] = join(yuv_fixed_channel(left, left_tint.b), yuv_fixed_channel(right, right_tint.b));
    }
}

ROWS_INLINE void unpack_reals(YuvReal k, const void *restrict luma, const void *restrict cb,
                              const void *restrict cr, void *restrict r, void *restrict g, void *restrict b,
                              int64_t pairs, bool halved, int sample_type, bool deep) {
    int step = halved ? 2 : 1;
    for (int64_t i = 0; i < pairs * 2 / step; i++) {
        float u = yuv_get_native(cb, i, sample_type), v = yuv_get_native(cr, i, sample_type);
        for (int side = 0; side < step; side++) {
            int64_t x = i * step + side;
            YuvFloats colour = yuv_real_colour(&k, yuv_get_native(luma, x, sample_type), u, v);
            yuv_set_plane(r, x, deep, colour.r);
            yuv_set_plane(g, x, deep, colour.g);
            yuv_set_plane(b, x, deep, colour.b);
        }
    }
}

ROWS_INLINE void unpack_alpha(const void *restrict from, void *restrict to, int64_t count, float most,
                              int sample_type, bool deep) {
    if (from)
        for (int64_t x = 0; x < count; x++)
            yuv_set_plane(to, x, deep, yuv_alpha_to_plane(yuv_get_native(from, x, sample_type), most));
    else
        for (int64_t x = 0; x < count; x++) yuv_set_plane(to, x, deep, 255.0f);
}

ROWS_INLINE void unpack_row(const YuvTask *task, int y, bool halved, int sample_type, bool deep) {
    const void *luma = yuv_row(task, 0, y);
    const void *cb = yuv_row(task, 1, yuv_chroma_y(task, y));
    const void *cr = yuv_row(task, 2, yuv_chroma_y(task, y));
    void *r = rows_plane(task->plane[0], task->stride, y - task->top, deep);
    void *g = rows_plane(task->plane[1], task->stride, y - task->top, deep);
    void *b = rows_plane(task->plane[2], task->stride, y - task->top, deep);
    if (sample_type || deep)
        unpack_reals(task->real, luma, cb, cr, r, g, b, task->width / 2, halved, sample_type, deep);
    else
        unpack_bytes(task->fixed, luma, cb, cr, r, g, b, task->width / 2, halved);
    if (task->plane[3])
        unpack_alpha(task->native[3] ? yuv_row(task, 3, y) : NULL,
                     rows_plane(task->plane[3], task->stride, y - task->top, deep), task->width,
                     task->real.most, sample_type, deep);
}

ROWS_INLINE void pack_luma_bytes(YuvFixed k, const BytePair *r, const BytePair *g, const BytePair *b,
                                 BytePair *restrict luma, int64_t pairs) {
    for (int64_t i = 0; i < pairs; i++)
        luma[i] = join(yuv_fixed_luma(&k, left_high(r[i]), left_high(g[i]), left_high(b[i])),
                       yuv_fixed_luma(&k, right_high(r[i]), right_high(g[i]), right_high(b[i])));
}

ROWS_INLINE void pack_luma_reals(YuvReal k, const void *r, const void *g, const void *b, void *restrict luma,
                                 int64_t count, int sample_type, bool deep) {
    for (int64_t x = 0; x < count; x++)
        yuv_put_native(&k, luma, x, sample_type,
                       yuv_real_luma(&k, yuv_get_level(&k, r, x, deep), yuv_get_level(&k, g, x, deep),
                                     yuv_get_level(&k, b, x, deep)));
}

ROWS_INLINE short byte_sum(const uint8_t *row, int64_t i, int64_t below, bool halved) {
    if (!halved) return (short)((row[i] + row[i + below]) * 2);
    return (short)(pair_sum(((const BytePair *)row)[i]) + pair_sum(((const BytePair *)(row + below))[i]));
}

ROWS_INLINE void pack_chroma_bytes(YuvFixed k, const uint8_t *r, const uint8_t *g, const uint8_t *b,
                                   int64_t below, uint8_t *restrict cb, uint8_t *restrict cr, int64_t count,
                                   bool halved) {
    for (int64_t i = 0; i < count; i++) {
        short red = byte_sum(r, i, below, halved);
        short green = byte_sum(g, i, below, halved);
        short blue = byte_sum(b, i, below, halved);
        cb[i] = (uint8_t)yuv_fixed_chroma(k.cb_red, k.cb_blue, red, green, blue);
        cr[i] = (uint8_t)yuv_fixed_chroma(k.cr_red, k.cr_blue, red, green, blue);
    }
}

// `right` and `below` are the distances to the other pixels under a chroma sample, or 0 where there are none.
ROWS_INLINE float real_sum(const YuvReal *k, const void *plane, int64_t at, int64_t right, int64_t below,
                           bool deep) {
    return (yuv_get_level(k, plane, at, deep) + yuv_get_level(k, plane, at + right, deep)) +
           (yuv_get_level(k, plane, at + below, deep) + yuv_get_level(k, plane, at + below + right, deep));
}

ROWS_INLINE void pack_chroma_reals(YuvReal k, const void *r, const void *g, const void *b, int64_t below,
                                   void *restrict cb, void *restrict cr, int64_t count, bool halved,
                                   int sample_type, bool deep) {
    for (int64_t i = 0; i < count; i++) {
        int64_t x = halved ? 2 * i : i;
        float red = real_sum(&k, r, x, halved, below, deep);
        float green = real_sum(&k, g, x, halved, below, deep);
        float blue = real_sum(&k, b, x, halved, below, deep);
        yuv_put_native(&k, cb, i, sample_type, yuv_real_chroma(&k, k.cb_red, k.cb_blue, red, green, blue));
        yuv_put_native(&k, cr, i, sample_type, yuv_real_chroma(&k, k.cr_red, k.cr_blue, red, green, blue));
    }
}

ROWS_INLINE void pack_alpha(const void *restrict from, void *restrict to, int64_t count, float most,
                            int sample_type, bool deep) {
    if (from)
        for (int64_t x = 0; x < count; x++)
            yuv_set_native(to, x, sample_type, yuv_alpha_to_native(yuv_get_plane(from, x, deep), most));
    else
        for (int64_t x = 0; x < count; x++) yuv_set_native(to, x, sample_type, most);
}

ROWS_INLINE void pack_row(const YuvTask *task, int y, bool halved, int sample_type, bool deep) {
    const void *r = rows_plane(task->plane[0], task->stride, y - task->top, deep);
    const void *g = rows_plane(task->plane[1], task->stride, y - task->top, deep);
    const void *b = rows_plane(task->plane[2], task->stride, y - task->top, deep);
    void *luma = yuv_row(task, 0, y);
    if (sample_type || deep)
        pack_luma_reals(task->real, r, g, b, luma, task->width, sample_type, deep);
    else
        pack_luma_bytes(task->fixed, r, g, b, luma, task->width / 2);
    if (task->native[3])
        pack_alpha(task->plane[3] ? rows_plane(task->plane[3], task->stride, y - task->top, deep) : NULL,
                   yuv_row(task, 3, y), task->width, task->real.most, sample_type, deep);
    if (y & yuv_row_step(task, y)) return;

    void *cb = yuv_row(task, 1, yuv_chroma_y(task, y));
    void *cr = yuv_row(task, 2, yuv_chroma_y(task, y));
    int64_t below = yuv_below(task, y);
    int64_t count = halved ? task->width / 2 : task->width;
    if (sample_type || deep)
        pack_chroma_reals(task->real, r, g, b, below, cb, cr, count, halved, sample_type, deep);
    else
        pack_chroma_bytes(task->fixed, r, g, b, below, cb, cr, count, halved);
}

ROWS_INLINE void convert_row(const YuvTask *task, bool packing, int y, bool halved, int sample_type,
                             bool deep) {
    if (packing)
        pack_row(task, y, halved, sample_type, deep);
    else
        unpack_row(task, y, halved, sample_type, deep);
}

enum { STRETCH = 512 };

ROWS_INLINE int compare_cells(uint8_t *restrict same, void *const *was, const void *r, const void *g,
                              const void *b, int count, bool was_deep, bool deep) {
    const void *was_r = was[0], *was_g = was[1], *was_b = was[2];
    uint8_t any = 0;
    for (int x = 0; x < count; x++) {
        if (was_deep || deep)
            same[x] &= (uint8_t)((yuv_get_cell(was_r, x, was_deep) == yuv_get_cell(r, x, deep)) &
                                 (yuv_get_cell(was_g, x, was_deep) == yuv_get_cell(g, x, deep)) &
                                 (yuv_get_cell(was_b, x, was_deep) == yuv_get_cell(b, x, deep)));
        else
            same[x] &= !((((const uint8_t *)was_r)[x] ^ ((const uint8_t *)r)[x]) |
                         (((const uint8_t *)was_g)[x] ^ ((const uint8_t *)g)[x]) |
                         (((const uint8_t *)was_b)[x] ^ ((const uint8_t *)b)[x]));
        any |= same[x];
    }
    return any;
}

// Clears `same` where row y is not what `again` unpacks. Returns whether any is left.
ROWS_INLINE int compare_row(const YuvTask *task, const YuvTask *again, int left, int y, uint8_t *same,
                            VectorLevel level) {
    rows_convert_yuv(again, false, y, y + 1, level);
    const void *now[3];
    for (int k = 0; k < 3; k++)
        now[k] = (uint8_t *)rows_plane(task->plane[k], task->stride, y - task->top, task->deep) +
                 (task->deep ? 4 * left : left);
    switch (again->deep << 1 | task->deep) {
    case 0: return compare_cells(same, again->plane, now[0], now[1], now[2], again->width, false, false);
    case 1: return compare_cells(same, again->plane, now[0], now[1], now[2], again->width, false, true);
    case 2: return compare_cells(same, again->plane, now[0], now[1], now[2], again->width, true, false);
    default: return compare_cells(same, again->plane, now[0], now[1], now[2], again->width, true, true);
    }
}

#define RESTORE(type)                                               \
    for (int x = 0; x < count; x++) {                               \
        type old = ((const type *)from)[x], made = ((type *)to)[x]; \
        ((type *)to)[x] = same[x] ? old : made;                     \
    }

ROWS_INLINE void restore(const YuvTask *task, int component, int left, int y, const uint8_t *restrict same,
                         int count) {
    int64_t start = (int64_t)left << task->sample_type;
    const void *restrict from = task->origin[component] + task->origin_stride[component] * y + start;
    void *restrict to = yuv_row(task, component, y) + start;
    // NOLINTBEGIN(bugprone-macro-parentheses)
    if (task->sample_type == YUV_BYTES) RESTORE(uint8_t)
    if (task->sample_type == YUV_WORDS) RESTORE(uint16_t)
    if (task->sample_type == YUV_FLOATS) RESTORE(float)
    // NOLINTEND(bugprone-macro-parentheses)
}

// Puts back the origin's samples in a stretch of the rows that share chroma with row y.
ROWS_INLINE void keep_stretch(const YuvTask *task, YuvTask *again, int left, int y, VectorLevel level) {
    _Alignas(64) uint8_t same[STRETCH], shared[STRETCH];
    int count = again->width = (task->width & ~1) - left < STRETCH ? (task->width & ~1) - left : STRETCH;
    int other = yuv_below(task, y) ? y + yuv_row_step(task, y) : y;
    for (int k = 0; k < 3; k++)
        again->native[k] = task->origin[k] + ((int64_t)left >> (k ? task->shift_x : 0) << task->sample_type);
    memset(same, 1, sizeof same);
    if (!compare_row(task, again, left, y, same, level) ||
        (other != y && !compare_row(task, again, left, other, same, level)))
        return;
    for (int64_t x = 0; task->shift_x && x < count / 2; x++) {
        shared[x] = ((BytePair *)same)[x] == join(1, 1);
        ((BytePair *)same)[x] = join(shared[x], shared[x]);
    }
    restore(task, 0, left, y, same, count);
    if (other != y) restore(task, 0, left, other, same, count);
    for (int k = 1; k < 3; k++)
        restore(task, k, left >> task->shift_x, yuv_chroma_y(task, y), task->shift_x ? shared : same,
                count >> task->shift_x);
}

// Not 0 where a pair of pixels is other than its samples unpack to.
ROWS_INLINE uint16_t pair_change(const YuvFixed *k, uint16_t luma, YuvBytes tint, uint16_t r, uint16_t g,
                                 uint16_t b) {
    short left = yuv_fixed_grey(k, left_high(luma)), right = yuv_fixed_grey(k, right_high(luma));
    return (r ^ join(yuv_fixed_channel(left, tint.r), yuv_fixed_channel(right, tint.r))) |
           (g ^ join(yuv_fixed_channel(left, tint.g), yuv_fixed_channel(right, tint.g))) |
           (b ^ join(yuv_fixed_channel(left, tint.b), yuv_fixed_channel(right, tint.b)));
}

// The samples of one or two rows that share their chroma.
typedef struct {
    BytePair *restrict upper, *restrict lower;
    uint8_t *restrict cb, *restrict cr;
} ByteRows;

ROWS_INLINE ByteRows byte_rows(const YuvTask *task, unsigned char *const *planes, const long long *strides,
                               int y) {
    int chroma = yuv_chroma_y(task, y), other = yuv_below(task, y) ? y + yuv_row_step(task, y) : y;
    return (ByteRows){(BytePair *)(planes[0] + strides[0] * y), (BytePair *)(planes[0] + strides[0] * other),
                      planes[1] + strides[1] * chroma, planes[2] + strides[2] * chroma};
}

// A block of bytes fills one lane of each row, so it is unpacked, compared and restored in registers.
ROWS_INLINE void keep_bytes(YuvFixed k, ByteRows was, ByteRows now, const BytePair *r, const BytePair *g,
                            const BytePair *b, int64_t below, int64_t pairs, bool two_rows) {
    const BytePair *r2 = (const BytePair *)((const uint8_t *)r + below),
                   *g2 = (const BytePair *)((const uint8_t *)g + below),
                   *b2 = (const BytePair *)((const uint8_t *)b + below);
#pragma GCC ivdep
    for (int64_t i = 0; i < pairs; i++) {
        uint16_t upper = was.upper[i], lower = was.lower[i];
        uint8_t cb = was.cb[i], cr = was.cr[i];
        YuvBytes tint = yuv_fixed_tint(&k, cb, cr);
        uint16_t change = pair_change(&k, upper, tint, r[i], g[i], b[i]);
        if (two_rows) change |= pair_change(&k, lower, tint, r2[i], g2[i], b2[i]);
        uint16_t keep = change ? 0 : 0xffff;
        now.upper[i] ^= (now.upper[i] ^ upper) & keep;
        if (two_rows) now.lower[i] ^= (now.lower[i] ^ lower) & keep;
        now.cb[i] ^= (now.cb[i] ^ cb) & keep;
        now.cr[i] ^= (now.cr[i] ^ cr) & keep;
    }
}

ROWS_INLINE void keep_byte_rows(const YuvTask *task, int y) {
    ByteRows was = byte_rows(task, task->origin, task->origin_stride, y),
             now = byte_rows(task, task->native, task->native_stride, y);
    const BytePair *r = rows_plane(task->plane[0], task->stride, y - task->top, false);
    const BytePair *g = rows_plane(task->plane[1], task->stride, y - task->top, false);
    const BytePair *b = rows_plane(task->plane[2], task->stride, y - task->top, false);
    int64_t below = yuv_below(task, y);
    if (below)
        keep_bytes(task->fixed, was, now, r, g, b, below, task->width / 2, true);
    else
        keep_bytes(task->fixed, was, now, r, g, b, 0, task->width / 2, false);
}

// What yuv_pack_block decides for one block, for whole rows.
ROWS_INLINE void keep_unchanged(const YuvTask *task, int top, int bottom, VectorLevel level) {
    if (task->shift_x && !task->sample_type && !task->deep && !task->origin_deep) {
        for (int y = top; y < bottom; y++)
            if (!(y & yuv_row_step(task, y))) keep_byte_rows(task, y);
        return;
    }
    _Alignas(64) float was[3][STRETCH];
    YuvTask again = *task;
    again.stride = 0, again.deep = task->origin_deep, again.real = task->origin_real;
    again.plane[3] = NULL;
    for (int k = 0; k < 3; k++) again.plane[k] = was[k], again.native_stride[k] = task->origin_stride[k];
    for (int y = top; y < bottom; y++)
        for (int left = 0; !(y & yuv_row_step(task, y)) && left < task->width - 1; left += STRETCH)
            keep_stretch(task, &again, left, y, level);
}

// The flags become constants, so that each loop is compiled for one layout.
ROWS_INLINE void convert_layout(const YuvTask *task, bool packing, int y, bool halved) {
    switch (task->sample_type << 1 | task->deep) {
    case 0: convert_row(task, packing, y, halved, YUV_BYTES, false); break;
    case 1: convert_row(task, packing, y, halved, YUV_BYTES, true); break;
    case 2: convert_row(task, packing, y, halved, YUV_WORDS, false); break;
    case 3: convert_row(task, packing, y, halved, YUV_WORDS, true); break;
    default: convert_row(task, packing, y, halved, YUV_FLOATS, true); break;
    }
}

ROWS_INLINE void convert_rows(const YuvTask *task, bool packing, int top, int bottom, VectorLevel level) {
    for (int y = top; y < bottom; y++) {
        if (task->shift_x)
            convert_layout(task, packing, y, true);
        else
            convert_layout(task, packing, y, false);
        // While the rows are in the cache.
        if (packing && task->origin[0] && (y % 4 == 3 || y + 1 == bottom))
            keep_unchanged(task, (y & ~3) > top ? y & ~3 : top, y + 1, level);
    }
}

ROWS_AVX512 static void convert_avx512(const YuvTask *task, bool packing, int top, int bottom) {
    convert_rows(task, packing, top, bottom, VECTORS_AVX512);
}

ROWS_AVX2 static void convert_avx2(const YuvTask *task, bool packing, int top, int bottom) {
    convert_rows(task, packing, top, bottom, VECTORS_AVX2);
}

__attribute__((noinline)) void rows_convert_yuv(const YuvTask *task, bool packing, int top, int bottom,
                                                VectorLevel level) {
    if (level == VECTORS_AVX512)
        convert_avx512(task, packing, top, bottom);
    else if (level == VECTORS_AVX2)
        convert_avx2(task, packing, top, bottom);
    else
        convert_rows(task, packing, top, bottom, VECTORS_BASE);
    if (task->width % 2 == 0) return;
    int across = (task->width + 1) / 2;
    for (int y = top; y < bottom; y += 2) yuv_convert_square(task, y / 2 * across + across - 1, packing);
}
