#include "rt/convert/yuv.h"

#include <math.h>

// Far past any picture's levels, and still finite through a matrix.
static const float unbounded = 1e30F;

static YuvReal real_formula(int matrix, bool full_range, int depth, bool floats) {
    LumaWeights weights = luma_weights(matrix);
    double red = weights.red, blue = weights.blue, green = 1 - red - blue;
    double steps = 1 << (depth - 8), unit = floats ? 1 : steps, most = ((1 << depth) - 1) * unit / steps;
    // Native steps for each step of a channel.
    double luma = (full_range ? most : 219 * unit) / 255, chroma = (full_range ? most : 224 * unit) / 255;
    return (YuvReal){
        .luma_zero = (float)(full_range ? 0 : 16 * unit),
        .chroma_zero = (float)(128 * unit),
        .most = (float)most,
        .steps = (float)steps,
        .luma_gain = (float)(1 / luma),
        .red_cr = (float)(2 * (1 - red) / chroma),
        .green_cb = (float)(-2 * (1 - blue) * blue / green / chroma),
        .green_cr = (float)(-2 * (1 - red) * red / green / chroma),
        .blue_cb = (float)(2 * (1 - blue) / chroma),
        .luma_r = (float)(red * luma),
        .luma_g = (float)(green * luma),
        .luma_b = (float)(blue * luma),
        .cb_red = (float)(-red / (2 * (1 - blue)) * chroma),
        .cb_blue = (float)(chroma / 2),
        .cr_red = (float)(chroma / 2),
        .cr_blue = (float)(-blue / (2 * (1 - red)) * chroma),
    };
}

static YuvFixed fixed_formula(const YuvReal *k) {
    // The biases hold one more than the rounding half, for what the multiplications cut off.
    return (YuvFixed){
        .luma_gain = (unsigned short)lroundf(k->luma_gain * 8192),
        .red_cr = (short)lroundf(k->red_cr * 8192),
        .green_cb = (short)lroundf(k->green_cb * 8192),
        .green_cr = (short)lroundf(k->green_cr * 8192),
        .blue_cb = (short)lroundf(k->blue_cb * 8192),
        .bias = (short)(17 - lroundf(k->luma_zero * k->luma_gain * 32)),
        .luma_r = (unsigned short)lroundf(k->luma_r * 65536),
        .luma_g = (unsigned short)lroundf(k->luma_g * 65536),
        .luma_b = (unsigned short)lroundf(k->luma_b * 65536),
        .luma_bias = (unsigned short)(129 + lroundf(k->luma_zero * 256)),
        .cb_red = (short)lroundf(k->cb_red * 32768),
        .cb_blue = (short)lroundf(k->cb_blue * 32768),
        .cr_red = (short)lroundf(k->cr_red * 32768),
        .cr_blue = (short)lroundf(k->cr_blue * 32768),
    };
}

static void bound_levels(YuvReal *k, bool unclamped) {
    k->darkest = unclamped ? -unbounded : 0;
    k->brightest = unclamped ? unbounded : 255;
}

void yuv_prepare(YuvTask *task, Tags tags, bool unclamped, bool unrounded) {
    task->fields = task->shift_y && tags_get(tags, TAGS_FIELDS) > FIELDS_PROGRESSIVE;
    task->real = real_formula(tags_get(tags, TAGS_MATRIX), tags_get(tags, TAGS_RANGE) == RANGE_FULL,
                              tags_code_bits(tags, task->sample_type), task->sample_type == YUV_FLOATS);
    if (!task->sample_type) task->fixed = fixed_formula(&task->real);
    bound_levels(&task->real, unclamped && task->deep);
    if (unrounded) task->real.least = -unbounded, task->real.most = unbounded, task->real.steps = 0;
}

void yuv_prepare_origin(YuvTask *task, bool deep, bool unclamped) {
    task->origin_deep = deep;
    task->origin_real = task->real;
    bound_levels(&task->origin_real, unclamped && deep);
}
