// Moves YUV samples between a codec's codes and a script's cells, and dithers.
#include "rt/convert/rows.h"

#include <math.h>
#include <string.h>

enum { STRETCH = 256, CACHE_LINE = 64 };

// From 0 to just under 1, by the R2 sequence, whose neighbours are far apart. It has 8 bits, so that adding
// it to a whole 16-bit code cannot round up to the next.
ROWS_INLINE float threshold(int x, int y) {
    return (float)(int)(((uint32_t)x * 3242174889U + (uint32_t)y * 2447445414U) >> 24) / 256;
}

// Returns the greatest code.
ROWS_INLINE int unpack_run(CodeTask task, const void *restrict codes, float *restrict cells, int count,
                           bool wide, bool by_inverse) {
    const uint16_t last = (uint16_t)task.most;
    const float inverse = 1 / task.scale;
    uint16_t greatest = 0;
    for (int x = 0; x < count; x++) {
        uint16_t code = wide ? ((const uint16_t *)codes)[x] : ((const uint8_t *)codes)[x];
        greatest = code > greatest ? code : greatest;
        code = code < last ? code : last;
        cells[x] = by_inverse ? (float)code * inverse : (float)code / task.scale;
    }
    return greatest;
}

// As yuv_clamp, of which gcc makes blends. Floats above zero are in the order of their bits.
ROWS_INLINE int clamped_code(float code, float most) {
    union {
        float real;
        int32_t bits;
    } low = {code > 0 ? code : 0}, top = {most};
    low.bits = low.bits < top.bits ? low.bits : top.bits;
    return (int)low.real;
}

ROWS_INLINE void pack_run(CodeTask task, void *restrict codes, const void *restrict cells, int left,
                          int count, int y, bool wide, bool deep) {
    for (int x = 0; x < count; x++) {
        float code =
            yuv_get_cell(cells, x, deep) * task.scale + (task.dither ? threshold(left + x, y) : 0.5F);
        if (wide)
            ((uint16_t *)codes)[x] = (uint16_t)clamped_code(code, task.most);
        else
            ((uint8_t *)codes)[x] = (uint8_t)clamped_code(code, task.most);
    }
}

// Between a pipeline's other stages, rows come in bursts too short for the hardware to fetch ahead.
ROWS_INLINE int convert_row(CodeTask task, int y, bool packing, bool wide, bool deep, bool by_inverse) {
    const int code_bytes = wide ? 2 : 1, cell_bytes = deep ? 4 : 1;
    int greatest = 0;
    for (int x = 0; x < task.width; x += STRETCH) {
        int count = task.width - x < STRETCH ? task.width - x : STRETCH;
        uint8_t *codes = task.codes + task.code_stride * y + (int64_t)x * code_bytes;
        void *cells = (uint8_t *)task.cells + (task.cell_stride * y + x) * cell_bytes;
        uintptr_t below = (uintptr_t)codes + (uintptr_t)task.code_stride;
        for (int at = 0; at < STRETCH * code_bytes; at += CACHE_LINE)
            __builtin_prefetch((const void *)(below + (uintptr_t)at)); // NOLINT(performance-no-int-to-ptr)
        if (packing)
            pack_run(task, codes, cells, x, count, y, wide, deep);
        else
            greatest |= unpack_run(task, codes, cells, count, wide, by_inverse);
    }
    return greatest;
}

ROWS_INLINE bool convert_rows(const CodeTask *task, bool packing, int top, int bottom) {
    int exponent = 0, greatest = 0;
    // The inverse of a power of two is exact, and a product is quicker than a quotient.
    const bool by_inverse = frexpf(task->scale, &exponent) == 0.5F;
    for (int y = top; y < bottom; y++) {
        void *codes = task->codes + task->code_stride * y;
        void *cells = rows_plane(task->cells, task->cell_stride, y, task->deep);
        if (!task->wide && !task->deep)
            memcpy(packing ? codes : cells, packing ? cells : codes, (size_t)task->width);
        else if (!packing && task->wide && by_inverse)
            greatest |= convert_row(*task, y, false, true, true, true);
        else if (!packing && task->wide)
            greatest |= convert_row(*task, y, false, true, true, false);
        else if (!packing)
            convert_row(*task, y, false, false, true, false);
        else if (!task->deep)
            convert_row(*task, y, true, true, false, false);
        else if (task->wide)
            convert_row(*task, y, true, true, true, false);
        else
            convert_row(*task, y, true, false, true, false);
    }
    // The last code is all ones, so one with a higher bit shows in the union of the greatest.
    return greatest <= (int)task->most;
}

ROWS_AVX2 static bool convert_avx2(const CodeTask *task, bool packing, int top, int bottom) {
    return convert_rows(task, packing, top, bottom);
}

ROWS_AVX512 static bool convert_avx512(const CodeTask *task, bool packing, int top, int bottom) {
    return convert_rows(task, packing, top, bottom);
}

bool rows_convert_codes(const CodeTask *task, bool packing, int top, int bottom, VectorLevel level) {
    if (level == VECTORS_AVX512) return convert_avx512(task, packing, top, bottom);
    if (level == VECTORS_AVX2) return convert_avx2(task, packing, top, bottom);
    return convert_rows(task, packing, top, bottom);
}

// Just short of half a step either way, so that a level that the output has stays as it is.
void rows_add_dither(const float *from, float *to, int width, int y, float step) {
    for (int x = 0; x < width; x++) to[x] = from[x] + (threshold(x, y) - 255.0F / 512) * (0.98F * step);
}
