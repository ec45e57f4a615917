#include "rt/media/frame.h"
#include "rt/media/rows.h"
#include "rt/media/stills/samples.h"

#include <libavutil/imgutils.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

extern const char embedded_yuv_pixel_h[];

enum { GPU_BLOCK_THREADS = 256 };

Picture *picture_wrap(AVFrame *frame, Error *error) {
    if (!frame) return NULL;
    Picture *picture = calloc(1, sizeof *picture);
    if (!picture) {
        av_frame_free(&frame);
        media_no_memory(error);
        return NULL;
    }
    picture->frame = frame;
    return picture;
}

int picture_width(const Picture *picture) {
    return picture->frame->width;
}

int picture_height(const Picture *picture) {
    return picture->frame->height;
}

FrameTime picture_time(const Picture *picture) {
    return picture->time;
}

void picture_release(Picture *picture) {
    if (!picture) return;
    av_frame_free(&picture->frame);
    free(picture);
}

typedef struct {
    double red, blue;
} LumaWeights;

static LumaWeights luma_weights(enum AVColorSpace matrix) {
    switch (matrix) {
    case AVCOL_SPC_BT709: return (LumaWeights){0.2126, 0.0722};
    case AVCOL_SPC_BT2020_NCL:
    case AVCOL_SPC_BT2020_CL: return (LumaWeights){0.2627, 0.0593};
    case AVCOL_SPC_SMPTE240M: return (LumaWeights){0.212, 0.087};
    case AVCOL_SPC_FCC: return (LumaWeights){0.30, 0.11};
    default: return (LumaWeights){0.299, 0.114};
    }
}

static YuvReal real_formula(enum AVColorSpace matrix, bool full_range, int depth) {
    LumaWeights weights = luma_weights(matrix);
    double red = weights.red, blue = weights.blue, green = 1 - red - blue;
    double unit = 1 << (depth - 8), most = (1 << depth) - 1;
    // Native steps for each step of a channel.
    double luma = (full_range ? most : 219 * unit) / 255, chroma = (full_range ? most : 224 * unit) / 255;
    return (YuvReal){
        .luma_zero = (float)(full_range ? 0 : 16 * unit),
        .chroma_zero = (float)(128 * unit),
        .most = (float)most,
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

static YuvTask yuv_task(const AVFrame *frame, const Planes *planes) {
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(frame->format);
    int depth = format_depth(frame->format);
    YuvTask task = {
        .stride = planes->stride,
        .width = frame->width,
        .height = frame->height,
        .shift_x = layout->log2_chroma_w,
        .shift_y = layout->log2_chroma_h,
        .fields = layout->log2_chroma_h && ffmpeg_frame_fields(frame) != AV_FIELD_PROGRESSIVE,
        .wide = depth > 8,
        .deep = planes->deep,
        .real = real_formula(frame->colorspace, frame->color_range == AVCOL_RANGE_JPEG, depth),
    };
    if (!task.wide) task.fixed = fixed_formula(&task.real);
    for (int i = 0; i < 4; i++) task.plane[i] = planes->plane[i];
    for (int i = 0; i < layout->nb_components; i++) {
        task.native[i] = frame->data[i];
        task.native_stride[i] = frame->linesize[i];
    }
    return task;
}

static void convert(const AVFrame *frame, const Planes *planes, bool packing, int top, int bottom) {
    if (format_is_yuv(frame->format)) {
        YuvTask task = yuv_task(frame, planes);
        rows_convert_yuv(&task, packing, top, bottom, rows_best_level());
        return;
    }
    if (samples_are_float(frame->format)) {
        samples_convert_rows(frame, planes, packing, top, bottom);
        return;
    }
    RgbTask task = {
        .pixels = frame->data[0],
        .pixel_stride = frame->linesize[0],
        .width = frame->width,
        .channels = av_pix_fmt_desc_get(frame->format)->nb_components,
        .wide = format_depth(frame->format) > 8,
        .planes = *planes,
    };
    rows_convert_rgb(&task, packing, top, bottom, rows_best_level());
}

void picture_unpack(const Picture *picture, const Planes *to, int top, int bottom) {
    convert(picture->frame, to, false, top, bottom);
}

void picture_pack(Picture *picture, const Planes *from, int top, int bottom) {
    convert(picture->frame, from, true, top, bottom);
}

bool picture_bytes(const Picture *picture, PictureBytes *bytes) {
    const AVFrame *frame = picture->frame;
    if (!format_is_yuv(frame->format)) return false;
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(frame->format);
    *bytes = (PictureBytes){.count = layout->nb_components};
    for (int i = 0; i < bytes->count; i++) {
        if (frame->linesize[i] < 0) return false;
        int rows = i == 1 || i == 2 ? AV_CEIL_RSHIFT(frame->height, layout->log2_chroma_h) : frame->height;
        bytes->data[i] = frame->data[i];
        bytes->size[i] = (size_t)frame->linesize[i] * (size_t)(rows - 1) +
                         (size_t)av_image_get_linesize(frame->format, frame->width, i);
    }
    return true;
}

static void describe_launch(const AVFrame *frame, void *const native[4], const Planes *planes,
                            const char *kernel, PictureLaunch *launch) {
    YuvTask task = yuv_task(frame, planes);
    for (int i = 0; i < 4; i++)
        if (task.native[i]) task.native[i] = native[i];
    unsigned squares = (unsigned)((frame->width + 1) / 2) * (unsigned)((frame->height + 1) / 2);
    *launch = (PictureLaunch){
        .source = embedded_yuv_pixel_h,
        .kernel = kernel,
        .blocks = (squares + GPU_BLOCK_THREADS - 1) / GPU_BLOCK_THREADS,
        .threads = GPU_BLOCK_THREADS,
        .argument_size = sizeof task,
    };
    _Static_assert(sizeof task <= sizeof launch->argument, "the task must fit a launch");
    memcpy(launch->argument, &task, sizeof task);
}

void picture_unpack_launch(const Picture *picture, void *const native[4], const Planes *planes,
                           PictureLaunch *launch) {
    describe_launch(picture->frame, native, planes, "vp_yuv_unpack", launch);
}

void picture_pack_launch(const Picture *picture, void *const native[4], const Planes *planes,
                         PictureLaunch *launch) {
    describe_launch(picture->frame, native, planes, "vp_yuv_pack", launch);
}
