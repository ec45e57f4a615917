// Moves YUV samples between a codec's codes and a script's cells, and dithers.
#include "rt/convert/rows.h"

#include <string.h>

// From 0 to just under 1, by the R2 sequence, whose neighbours are far apart. It has 8 bits, so that adding
// it to a whole 16-bit code cannot round up to the next.
ROWS_INLINE float threshold(int x, int y) {
    return (float)(int)(((uint32_t)x * 3242174889U + (uint32_t)y * 2447445414U) >> 24) / 256;
}

ROWS_INLINE void unpack_row(const void *restrict codes, float *restrict cells, int width, float scale,
                            bool wide) {
    for (int x = 0; x < width; x++) cells[x] = yuv_get_native(codes, x, wide) / scale;
}

ROWS_INLINE void pack_row(CodeTask task, void *restrict codes, const void *restrict cells, int y, bool wide,
                          bool deep) {
    for (int x = 0; x < task.width; x++) {
        float code = yuv_get_cell(cells, x, deep) * task.scale + (task.dither ? threshold(x, y) : 0.5F);
        int whole = (int)yuv_clamp(code, task.most);
        if (wide)
            ((uint16_t *)codes)[x] = (uint16_t)whole;
        else
            ((uint8_t *)codes)[x] = (uint8_t)whole;
    }
}

ROWS_INLINE void convert_rows(const CodeTask *task, bool packing, int top, int bottom) {
    for (int y = top; y < bottom; y++) {
        void *codes = task->codes + task->code_stride * y;
        void *cells = rows_plane(task->cells, task->cell_stride, y, task->deep);
        if (!task->wide && !task->deep)
            memcpy(packing ? codes : cells, packing ? cells : codes, (size_t)task->width);
        else if (!packing && task->wide)
            unpack_row(codes, cells, task->width, task->scale, true);
        else if (!packing)
            unpack_row(codes, cells, task->width, task->scale, false);
        else if (!task->deep)
            pack_row(*task, codes, cells, y, true, false);
        else if (task->wide)
            pack_row(*task, codes, cells, y, true, true);
        else
            pack_row(*task, codes, cells, y, false, true);
    }
}

ROWS_AVX2 static void convert_avx2(const CodeTask *task, bool packing, int top, int bottom) {
    convert_rows(task, packing, top, bottom);
}

void rows_convert_codes(const CodeTask *task, bool packing, int top, int bottom) {
    if (rows_best_level() == VECTORS_BASE)
        convert_rows(task, packing, top, bottom);
    else
        convert_avx2(task, packing, top, bottom);
}

// Just short of half a step either way, so that a level that the output has stays as it is.
void rows_add_dither(const float *from, float *to, int width, int y, float step) {
    for (int x = 0; x < width; x++) to[x] = from[x] + (threshold(x, y) - 255.0F / 512) * (0.98F * step);
}
