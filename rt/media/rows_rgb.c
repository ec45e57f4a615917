#include "rt/media/rows.h"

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
        yuv_set_native(to, at, wide,
                       yuv_clamp(yuv_get_plane(from, x, deep), 255.0f) * (wide ? 257.0f : 1.0f));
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
    const Planes *planes = &task->planes;
    void *pixels = task->pixels + task->pixel_stride * y;
    void *r = rows_plane(planes->plane[0], planes->stride, y, deep);
    void *g = rows_plane(planes->plane[1], planes->stride, y, deep);
    void *b = rows_plane(planes->plane[2], planes->stride, y, deep);
    void *a = planes->plane[3] ? rows_plane(planes->plane[3], planes->stride, y, deep) : NULL;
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
        switch (task->wide * 2 + task->planes.deep) {
        case 0: convert_row(task, packing, y, false, false); break;
        case 1: convert_row(task, packing, y, false, true); break;
        case 2: convert_row(task, packing, y, true, false); break;
        default: convert_row(task, packing, y, true, true); break;
        }
    }
}

ROWS_AVX2 static void convert_avx2(const RgbTask *task, bool packing, int top, int bottom) {
    convert_rows(task, packing, top, bottom);
}

// These loops are byte shuffles, which AVX-512BW does no better than AVX2.
void rows_convert_rgb(const RgbTask *task, bool packing, int top, int bottom, VectorLevel level) {
    if (level == VECTORS_BASE)
        convert_rows(task, packing, top, bottom);
    else
        convert_avx2(task, packing, top, bottom);
}
