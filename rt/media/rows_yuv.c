#include "rt/media/rows.h"

// Two neighbouring bytes as one 16-bit lane. Masks and shifts then do the work of shuffles, and a pair lines
// up with its chroma sample.
typedef uint16_t __attribute__((may_alias, aligned(1))) Pair;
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

ROWS_INLINE void unpack_bytes(YuvFixed k, const Pair *restrict luma, const uint8_t *restrict cb,
                              const uint8_t *restrict cr, Pair *restrict r, Pair *restrict g,
                              Pair *restrict b, int64_t pairs, bool halved) {
    for (int64_t i = 0; i < pairs; i++) {
        uint16_t u = halved ? cb[i] : ((const Pair *)cb)[i];
        uint16_t v = halved ? cr[i] : ((const Pair *)cr)[i];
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
                              int64_t pairs, bool halved, bool wide, bool deep) {
    int step = halved ? 2 : 1;
    for (int64_t i = 0; i < pairs * 2 / step; i++) {
        float u = yuv_get_native(cb, i, wide), v = yuv_get_native(cr, i, wide);
        for (int side = 0; side < step; side++) {
            int64_t x = i * step + side;
            YuvFloats colour = yuv_real_colour(&k, yuv_get_native(luma, x, wide), u, v);
            yuv_set_plane(r, x, deep, colour.r);
            yuv_set_plane(g, x, deep, colour.g);
            yuv_set_plane(b, x, deep, colour.b);
        }
    }
}

ROWS_INLINE void unpack_alpha(const void *restrict from, void *restrict to, int64_t count, float most,
                              bool wide, bool deep) {
    if (from)
        for (int64_t x = 0; x < count; x++)
            yuv_set_plane(to, x, deep, yuv_alpha_to_plane(yuv_get_native(from, x, wide), most));
    else
        for (int64_t x = 0; x < count; x++) yuv_set_plane(to, x, deep, 255.0f);
}

ROWS_INLINE void unpack_row(const YuvTask *task, int y, bool halved, bool wide, bool deep) {
    const void *luma = yuv_row(task, 0, y);
    const void *cb = yuv_row(task, 1, yuv_chroma_y(task, y));
    const void *cr = yuv_row(task, 2, yuv_chroma_y(task, y));
    void *r = rows_plane(task->plane[0], task->stride, y, deep);
    void *g = rows_plane(task->plane[1], task->stride, y, deep);
    void *b = rows_plane(task->plane[2], task->stride, y, deep);
    if (wide || deep)
        unpack_reals(task->real, luma, cb, cr, r, g, b, task->width / 2, halved, wide, deep);
    else
        unpack_bytes(task->fixed, luma, cb, cr, r, g, b, task->width / 2, halved);
    if (task->plane[3])
        unpack_alpha(task->native[3] ? yuv_row(task, 3, y) : NULL,
                     rows_plane(task->plane[3], task->stride, y, deep), task->width, task->real.most, wide,
                     deep);
}

ROWS_INLINE void pack_luma_bytes(YuvFixed k, const Pair *r, const Pair *g, const Pair *b, Pair *restrict luma,
                                 int64_t pairs) {
    for (int64_t i = 0; i < pairs; i++)
        luma[i] = join(yuv_fixed_luma(&k, left_high(r[i]), left_high(g[i]), left_high(b[i])),
                       yuv_fixed_luma(&k, right_high(r[i]), right_high(g[i]), right_high(b[i])));
}

ROWS_INLINE void pack_luma_reals(YuvReal k, const void *r, const void *g, const void *b, void *restrict luma,
                                 int64_t count, bool wide, bool deep) {
    for (int64_t x = 0; x < count; x++)
        yuv_set_native(luma, x, wide,
                       yuv_real_luma(&k, yuv_get_plane(r, x, deep), yuv_get_plane(g, x, deep),
                                     yuv_get_plane(b, x, deep)));
}

ROWS_INLINE short byte_sum(const uint8_t *row, int64_t i, int64_t below, bool halved) {
    if (!halved) return (short)((row[i] + row[i + below]) * 2);
    return (short)(pair_sum(((const Pair *)row)[i]) + pair_sum(((const Pair *)(row + below))[i]));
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

ROWS_INLINE void pack_chroma_reals(YuvReal k, const void *r, const void *g, const void *b, int64_t below,
                                   void *restrict cb, void *restrict cr, int64_t count, bool halved,
                                   bool wide, bool deep) {
    for (int64_t i = 0; i < count; i++) {
        int64_t x = halved ? 2 * i : i;
        float red = yuv_sum(r, x, halved, below, deep);
        float green = yuv_sum(g, x, halved, below, deep);
        float blue = yuv_sum(b, x, halved, below, deep);
        yuv_set_native(cb, i, wide, yuv_real_chroma(&k, k.cb_red, k.cb_blue, red, green, blue));
        yuv_set_native(cr, i, wide, yuv_real_chroma(&k, k.cr_red, k.cr_blue, red, green, blue));
    }
}

ROWS_INLINE void pack_alpha(const void *restrict from, void *restrict to, int64_t count, float most,
                            bool wide, bool deep) {
    if (from)
        for (int64_t x = 0; x < count; x++)
            yuv_set_native(to, x, wide, yuv_alpha_to_native(yuv_get_plane(from, x, deep), most));
    else
        for (int64_t x = 0; x < count; x++) yuv_set_native(to, x, wide, most);
}

ROWS_INLINE void pack_row(const YuvTask *task, int y, bool halved, bool wide, bool deep) {
    const void *r = rows_plane(task->plane[0], task->stride, y, deep);
    const void *g = rows_plane(task->plane[1], task->stride, y, deep);
    const void *b = rows_plane(task->plane[2], task->stride, y, deep);
    void *luma = yuv_row(task, 0, y);
    if (wide || deep)
        pack_luma_reals(task->real, r, g, b, luma, task->width, wide, deep);
    else
        pack_luma_bytes(task->fixed, r, g, b, luma, task->width / 2);
    if (task->native[3])
        pack_alpha(task->plane[3] ? rows_plane(task->plane[3], task->stride, y, deep) : NULL,
                   yuv_row(task, 3, y), task->width, task->real.most, wide, deep);
    if (y & yuv_row_step(task, y)) return;

    void *cb = yuv_row(task, 1, yuv_chroma_y(task, y));
    void *cr = yuv_row(task, 2, yuv_chroma_y(task, y));
    int64_t below = yuv_below(task, y);
    int64_t count = halved ? task->width / 2 : task->width;
    if (wide || deep)
        pack_chroma_reals(task->real, r, g, b, below, cb, cr, count, halved, wide, deep);
    else
        pack_chroma_bytes(task->fixed, r, g, b, below, cb, cr, count, halved);
}

ROWS_INLINE void convert_row(const YuvTask *task, bool packing, int y, bool halved, bool wide, bool deep) {
    if (packing)
        pack_row(task, y, halved, wide, deep);
    else
        unpack_row(task, y, halved, wide, deep);
}

// The flags become constants, so that each loop is compiled for one layout.
ROWS_INLINE void convert_rows(const YuvTask *task, bool packing, int top, int bottom) {
    for (int y = top; y < bottom; y++) {
        switch (task->shift_x << 2 | task->wide << 1 | task->deep) {
        case 0: convert_row(task, packing, y, false, false, false); break;
        case 1: convert_row(task, packing, y, false, false, true); break;
        case 2: convert_row(task, packing, y, false, true, false); break;
        case 3: convert_row(task, packing, y, false, true, true); break;
        case 4: convert_row(task, packing, y, true, false, false); break;
        case 5: convert_row(task, packing, y, true, false, true); break;
        case 6: convert_row(task, packing, y, true, true, false); break;
        default: convert_row(task, packing, y, true, true, true); break;
        }
    }
}

ROWS_AVX512 static void convert_avx512(const YuvTask *task, bool packing, int top, int bottom) {
    convert_rows(task, packing, top, bottom);
}

ROWS_AVX2 static void convert_avx2(const YuvTask *task, bool packing, int top, int bottom) {
    convert_rows(task, packing, top, bottom);
}

void rows_convert_yuv(const YuvTask *task, bool packing, int top, int bottom, VectorLevel level) {
    if (level == VECTORS_AVX512)
        convert_avx512(task, packing, top, bottom);
    else if (level == VECTORS_AVX2)
        convert_avx2(task, packing, top, bottom);
    else
        convert_rows(task, packing, top, bottom);
    if (task->width % 2 == 0) return;
    int across = (task->width + 1) / 2;
    for (int y = top; y < bottom; y += 2) yuv_convert_square(task, y / 2 * across + across - 1, packing);
}
