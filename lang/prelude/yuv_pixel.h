// The arithmetic between planar YUV and a script's planes. The CPU's row loops include this file and the GPU
// compiles it as text, which is why both give the same bytes, and why it includes nothing.
#ifndef VPI_LANG_PRELUDE_YUV_PIXEL_H
#define VPI_LANG_PRELUDE_YUV_PIXEL_H

// For bytes on both sides. Every step fits a 16-bit lane; results are within 0.1 of exact before rounding.
typedef struct {
    unsigned short luma_gain;                  // 13 fraction bits, as are the next four
    short red_cr, green_cb, green_cr, blue_cb; //
    short bias;                                // 5 fraction bits, with the rounding half
    unsigned short luma_r, luma_g, luma_b;     // 16 fraction bits
    unsigned short luma_bias;                  // 8 fraction bits, with the rounding half
    short cb_red, cb_blue, cr_red, cr_blue;    // 15 fraction bits, on differences from green
} YuvFixed;

// For every other pairing.
typedef struct {
    float luma_zero, chroma_zero;
    float least, most, steps; // of native samples; floats are rounded to 1 / steps, unless that is 0
    float darkest, brightest; // of the planes
    float luma_gain, red_cr, green_cb, green_cr, blue_cb;
    float luma_r, luma_g, luma_b, cb_red, cb_blue, cr_red, cr_blue;
} YuvReal;

// Native floats are codes on the scale of 8 bits.
enum { YUV_BYTES, YUV_WORDS, YUV_FLOATS };

typedef struct {
    unsigned char *native[4]; // Y, Cb, Cr, and A or null
    long long native_stride[4];
    void *plane[4]; // R, G, B, and A or null
    long long stride;
    int top; // the planes' first row; only the CPU's row loops take other than 0
    int width, height;
    int shift_x, shift_y; // 1 where chroma is halved
    int fields;           // 1 where it is halved downwards within each of two interlaced fields
    int sample_type;      // of the native planes
    int deep;             // planes are floats
    YuvFixed fixed;
    YuvReal real;
    // For packing; null, or samples like the native ones. They are taken where the planes are what they give.
    unsigned char *origin[3];
    long long origin_stride[3];
    int origin_deep;
    YuvReal origin_real;
} YuvTask;

// The steps of YuvFixed's arithmetic. Narrow ones fill a CPU's vectors, but cost a GPU extra instructions.
#ifdef VP_KERNEL
typedef int YuvSigned, YuvUnsigned;
#else
typedef short YuvSigned;
typedef unsigned short YuvUnsigned;
#endif

typedef struct {
    YuvSigned r, g, b;
} YuvBytes;

typedef struct {
    float r, g, b;
} YuvFloats;

static inline YuvSigned yuv_high(YuvSigned a, YuvSigned b) {
    return (YuvSigned)((a * b) >> 16);
}

static inline YuvUnsigned yuv_high_unsigned(YuvUnsigned a, YuvUnsigned b) {
    return (YuvUnsigned)(((unsigned)a * b) >> 16);
}

static inline YuvSigned yuv_byte(YuvSigned value) {
    YuvSigned low = (YuvSigned)(value < 0 ? 0 : value);
    return (YuvSigned)(low > 255 ? 255 : low);
}

// NaN gives `least`.
static inline float yuv_between(float value, float least, float most) {
    float low = value > least ? value : least;
    return low < most ? low : most;
}

static inline float yuv_clamp(float value, float most) {
    return yuv_between(value, 0.0f, most);
}

// What one chroma sample adds to each pixel that it covers.
static inline YuvBytes yuv_fixed_tint(const YuvFixed *k, YuvSigned cb, YuvSigned cr) {
    YuvSigned u = (YuvSigned)((cb - 128) * 256);
    YuvSigned v = (YuvSigned)((cr - 128) * 256);
    YuvBytes tint;
    tint.r = (YuvSigned)(k->bias + yuv_high(v, k->red_cr));
    tint.g = (YuvSigned)(k->bias + yuv_high(u, k->green_cb) + yuv_high(v, k->green_cr));
    tint.b = (YuvSigned)(k->bias + yuv_high(u, k->blue_cb));
    return tint;
}

// Here and in yuv_fixed_luma, samples come in the high byte.
static inline YuvSigned yuv_fixed_grey(const YuvFixed *k, YuvUnsigned luma) {
    return (YuvSigned)yuv_high_unsigned(luma, k->luma_gain);
}

static inline YuvSigned yuv_fixed_channel(YuvSigned grey, YuvSigned tint) {
    YuvSigned sum = (YuvSigned)(grey + tint);
    return yuv_byte((YuvSigned)(sum >> 5));
}

static inline YuvUnsigned yuv_fixed_luma(const YuvFixed *k, YuvUnsigned r, YuvUnsigned g, YuvUnsigned b) {
    YuvUnsigned sum = (YuvUnsigned)(yuv_high_unsigned(r, k->luma_r) + yuv_high_unsigned(g, k->luma_g) +
                                    yuv_high_unsigned(b, k->luma_b) + k->luma_bias);
    return (YuvUnsigned)(sum >> 8);
}

// Here and in yuv_real_chroma, r, g and b are sums over four pixels.
static inline YuvSigned yuv_fixed_chroma(YuvSigned by_red, YuvSigned by_blue, YuvSigned r, YuvSigned g,
                                         YuvSigned b) {
    YuvSigned red = (YuvSigned)((r - g) * 32);
    YuvSigned blue = (YuvSigned)((b - g) * 32);
    YuvSigned sum = (YuvSigned)(yuv_high(red, by_red) + yuv_high(blue, by_blue) + (128 * 64 + 33));
    return yuv_byte((YuvSigned)(sum >> 6));
}

static inline YuvFloats yuv_real_colour(const YuvReal *k, float luma, float cb, float cr) {
    float grey = (luma - k->luma_zero) * k->luma_gain;
    float u = cb - k->chroma_zero;
    float v = cr - k->chroma_zero;
    YuvFloats colour;
    colour.r = yuv_between(grey + v * k->red_cr, k->darkest, k->brightest);
    colour.g = yuv_between(grey + (u * k->green_cb + v * k->green_cr), k->darkest, k->brightest);
    colour.b = yuv_between(grey + u * k->blue_cb, k->darkest, k->brightest);
    return colour;
}

static inline float yuv_real_luma(const YuvReal *k, float r, float g, float b) {
    return yuv_between(r * k->luma_r + g * k->luma_g + b * k->luma_b + k->luma_zero, k->least, k->most);
}

static inline float yuv_real_chroma(const YuvReal *k, float by_red, float by_blue, float r, float g,
                                    float b) {
    return yuv_between(((r - g) * by_red + (b - g) * by_blue) * 0.25f + k->chroma_zero, k->least, k->most);
}

static inline int yuv_round(float level) {
    return (int)(level + 0.5f);
}

static inline float yuv_get_native(const void *row, long long x, int sample_type) {
    if (sample_type == YUV_FLOATS) return ((const float *)row)[x];
    return sample_type ? (float)((const unsigned short *)row)[x] : (float)((const unsigned char *)row)[x];
}

static inline void yuv_set_native(void *row, long long x, int sample_type, float value) {
    int whole = yuv_round(value);
    if (sample_type)
        ((unsigned short *)row)[x] = (unsigned short)whole;
    else
        ((unsigned char *)row)[x] = (unsigned char)whole;
}

static inline void yuv_put_native(const YuvReal *k, void *row, long long x, int sample_type, float value) {
    if (sample_type == YUV_FLOATS)
        ((float *)row)[x] = k->steps > 0.0f ? (float)(int)(value * k->steps + 0.5f) / k->steps : value;
    else
        yuv_set_native(row, x, sample_type, value);
}

static inline float yuv_get_cell(const void *plane, long long at, int deep) {
    return deep ? ((const float *)plane)[at] : (float)((const unsigned char *)plane)[at];
}

// A float image may hold anything.
static inline float yuv_get_plane(const void *plane, long long at, int deep) {
    return deep ? yuv_clamp(yuv_get_cell(plane, at, 1), 255.0f) : yuv_get_cell(plane, at, 0);
}

// NaN gives 0.
static inline float yuv_level(const YuvReal *k, float cell, int deep) {
    return deep ? yuv_between(cell == cell ? cell : 0.0f, k->darkest, k->brightest) : cell;
}

static inline float yuv_get_level(const YuvReal *k, const void *plane, long long at, int deep) {
    return yuv_level(k, yuv_get_cell(plane, at, deep), deep);
}

static inline void yuv_set_plane(void *plane, long long at, int deep, float value) {
    if (deep)
        ((float *)plane)[at] = value;
    else
        ((unsigned char *)plane)[at] = (unsigned char)yuv_round(value);
}

static inline unsigned char *yuv_row(const YuvTask *task, int component, int y) {
    return task->native[component] + task->native_stride[component] * y;
}

// The distance between the two rows that share chroma with row y. In 4:2:0 that is interlaced, rows 0 and 2
// share the first row of chroma, and 1 and 3 the second. Rows left over from the groups of four pair up
// plainly.
static inline int yuv_row_step(const YuvTask *task, int y) {
    return task->fields && (y | 3) < task->height ? 2 : task->shift_y;
}

static inline int yuv_chroma_y(const YuvTask *task, int y) {
    return yuv_row_step(task, y) == 2 ? (y >> 2 << 1) + (y & 1) : y >> task->shift_y;
}

// In elements, from the first of those rows to the second; 0 when there is none.
static inline long long yuv_below(const YuvTask *task, int y) {
    return y + 1 < task->height ? yuv_row_step(task, y) * task->stride : 0;
}

static inline float yuv_alpha_to_plane(float alpha, float most) {
    return yuv_clamp(alpha * 255.0f / most, 255.0f);
}

static inline float yuv_alpha_to_native(float alpha, float most) {
    return yuv_clamp(alpha * most / 255.0f, most);
}

// The rest works one sample at a time: on a GPU for all of them, on the CPU for an odd last column.

// Chroma is repeated here and averaged when packing, so a picture that passes unchanged keeps its chroma.
static inline YuvFloats yuv_colour(const YuvTask *task, int x, int y, int of_origin) {
    unsigned char *const *from = of_origin ? task->origin : task->native;
    const long long *stride = of_origin ? task->origin_stride : task->native_stride;
    float luma = yuv_get_native(from[0] + stride[0] * y, x, task->sample_type);
    float cb =
        yuv_get_native(from[1] + stride[1] * yuv_chroma_y(task, y), x >> task->shift_x, task->sample_type);
    float cr =
        yuv_get_native(from[2] + stride[2] * yuv_chroma_y(task, y), x >> task->shift_x, task->sample_type);
    YuvFloats colour;
    if (task->sample_type || (of_origin ? task->origin_deep : task->deep)) {
        colour = yuv_real_colour(of_origin ? &task->origin_real : &task->real, luma, cb, cr);
    } else {
        YuvBytes tint = yuv_fixed_tint(&task->fixed, (YuvSigned)cb, (YuvSigned)cr);
        YuvSigned grey = yuv_fixed_grey(&task->fixed, (YuvUnsigned)((int)luma << 8));
        colour.r = (float)yuv_fixed_channel(grey, tint.r);
        colour.g = (float)yuv_fixed_channel(grey, tint.g);
        colour.b = (float)yuv_fixed_channel(grey, tint.b);
    }
    return colour;
}

static inline void yuv_unpack_pixel(const YuvTask *task, int x, int y) {
    long long at = task->stride * y + x;
    YuvFloats colour = yuv_colour(task, x, y, 0);
    yuv_set_plane(task->plane[0], at, task->deep, colour.r);
    yuv_set_plane(task->plane[1], at, task->deep, colour.g);
    yuv_set_plane(task->plane[2], at, task->deep, colour.b);
    if (!task->plane[3]) return;
    float alpha =
        task->native[3] ? yuv_get_native(yuv_row(task, 3, y), x, task->sample_type) : task->real.most;
    yuv_set_plane(task->plane[3], at, task->deep, yuv_alpha_to_plane(alpha, task->real.most));
}

static inline float yuv_get_origin(const YuvTask *task, int component, int x, int y) {
    return yuv_get_native(task->origin[component] + task->origin_stride[component] * y, x, task->sample_type);
}

static inline float yuv_luma(const YuvTask *task, YuvFloats level) {
    if (task->sample_type || task->deep) return yuv_real_luma(&task->real, level.r, level.g, level.b);
    return (float)yuv_fixed_luma(&task->fixed, (YuvUnsigned)((int)level.r << 8),
                                 (YuvUnsigned)((int)level.g << 8), (YuvUnsigned)((int)level.b << 8));
}

// Packs a *block*: the pixels under one chroma sample, of which the first is (x, y). Their cells come in
// raster order as if they were 2 by 2, with the nearest in the place of each that is missing.
static inline void yuv_pack_block(const YuvTask *task, int x, int y, const YuvFloats *cells) {
    const YuvReal *k = &task->real;
    int right = x + 1 < task->width ? task->shift_x : 0;
    int below = y + 1 < task->height ? yuv_row_step(task, y) : 0;
    int unchanged = task->origin[0] != 0;
    YuvFloats levels[4];
    for (int corner = 0; corner < 4; corner++) {
        levels[corner].r = yuv_level(k, cells[corner].r, task->deep);
        levels[corner].g = yuv_level(k, cells[corner].g, task->deep);
        levels[corner].b = yuv_level(k, cells[corner].b, task->deep);
        if (!unchanged || (corner & 1 && !right) || (corner & 2 && !below)) continue;
        YuvFloats was = yuv_colour(task, x + (corner & 1), y + (corner >> 1) * below, 1);
        unchanged = was.r == cells[corner].r && was.g == cells[corner].g && was.b == cells[corner].b;
    }
    for (int corner = 0; corner < 4; corner++) {
        int u = x + (corner & 1), v = y + (corner >> 1) * below;
        if ((corner & 1 && !right) || (corner & 2 && !below)) continue;
        yuv_put_native(k, yuv_row(task, 0, v), u, task->sample_type,
                       unchanged ? yuv_get_origin(task, 0, u, v) : yuv_luma(task, levels[corner]));
    }
    float r = (levels[0].r + levels[1].r) + (levels[2].r + levels[3].r);
    float g = (levels[0].g + levels[1].g) + (levels[2].g + levels[3].g);
    float b = (levels[0].b + levels[1].b) + (levels[2].b + levels[3].b);
    int column = x >> task->shift_x, row = yuv_chroma_y(task, y);
    float cb, cr;
    if (unchanged) {
        cb = yuv_get_origin(task, 1, column, row);
        cr = yuv_get_origin(task, 2, column, row);
    } else if (task->sample_type || task->deep) {
        cb = yuv_real_chroma(k, k->cb_red, k->cb_blue, r, g, b);
        cr = yuv_real_chroma(k, k->cr_red, k->cr_blue, r, g, b);
    } else {
        cb = (float)yuv_fixed_chroma(task->fixed.cb_red, task->fixed.cb_blue, (YuvSigned)r, (YuvSigned)g,
                                     (YuvSigned)b);
        cr = (float)yuv_fixed_chroma(task->fixed.cr_red, task->fixed.cr_blue, (YuvSigned)r, (YuvSigned)g,
                                     (YuvSigned)b);
    }
    yuv_put_native(k, yuv_row(task, 1, row), column, task->sample_type, cb);
    yuv_put_native(k, yuv_row(task, 2, row), column, task->sample_type, cr);
}

// Packs a pixel's alpha, and the block that it is the first of.
static inline void yuv_pack_pixel(const YuvTask *task, int x, int y) {
    long long first = task->stride * y + x;
    if (task->native[3]) {
        float alpha = task->plane[3] ? yuv_get_plane(task->plane[3], first, task->deep) : 255.0f;
        yuv_set_native(yuv_row(task, 3, y), x, task->sample_type,
                       yuv_alpha_to_native(alpha, task->real.most));
    }
    if (x & task->shift_x || y & yuv_row_step(task, y)) return;
    long long right = x + 1 < task->width ? task->shift_x : 0, below = yuv_below(task, y);
    YuvFloats cells[4];
    for (int corner = 0; corner < 4; corner++) {
        long long at = first + (corner & 1) * right + (corner >> 1) * below;
        cells[corner].r = yuv_get_cell(task->plane[0], at, task->deep);
        cells[corner].g = yuv_get_cell(task->plane[1], at, task->deep);
        cells[corner].b = yuv_get_cell(task->plane[2], at, task->deep);
    }
    yuv_pack_block(task, x, y, cells);
}

static inline int yuv_square_count(const YuvTask *task) {
    return (task->width + 1) / 2 * ((task->height + 1) / 2);
}

// Converts square number `index`, of 2 by 2 pixels, in raster order.
static inline void yuv_convert_square(const YuvTask *task, int index, int packing) {
    int across = (task->width + 1) / 2;
    for (int corner = 0; corner < 4; corner++) {
        int x = index % across * 2 + (corner & 1), y = index / across * 2 + (corner >> 1);
        if (x >= task->width || y >= task->height) continue;
        if (packing)
            yuv_pack_pixel(task, x, y);
        else
            yuv_unpack_pixel(task, x, y);
    }
}

#if defined(VP_KERNEL) && !defined(VP_FUSES_YUV)
VP_KERNEL(vp_yuv_unpack, YuvTask) {
    yuv_convert_square(&args, (int)(blockIdx.x * blockDim.x + threadIdx.x), 0);
}

VP_KERNEL(vp_yuv_pack, YuvTask) {
    yuv_convert_square(&args, (int)(blockIdx.x * blockDim.x + threadIdx.x), 1);
}
#endif

#endif
