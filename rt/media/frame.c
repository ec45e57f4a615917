#include "rt/media/frame.h"

#include "lang/limits.h"

#include <libavutil/imgutils.h>
#include <libswscale/swscale.h>
#include <string.h>

enum { ROW_ALIGNMENT = 64 };

int format_depth(enum AVPixelFormat format) {
    return av_pix_fmt_desc_get(format)->comp[0].depth;
}

bool format_has_alpha(enum AVPixelFormat format) {
    return av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_ALPHA;
}

bool format_is_grey(enum AVPixelFormat format) {
    return av_pix_fmt_desc_get(format)->nb_components < 3 && format != AV_PIX_FMT_PAL8;
}

bool format_is_yuv(enum AVPixelFormat format) {
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(format);
    return layout->nb_components >= 3 && !(layout->flags & AV_PIX_FMT_FLAG_RGB) &&
           strncmp(layout->name, "xyz", 3) != 0;
}

enum AVPixelFormat format_plain(enum AVPixelFormat format) {
    switch (format) {
    case AV_PIX_FMT_YUVJ411P: return AV_PIX_FMT_YUV411P;
    case AV_PIX_FMT_YUVJ420P: return AV_PIX_FMT_YUV420P;
    case AV_PIX_FMT_YUVJ422P: return AV_PIX_FMT_YUV422P;
    case AV_PIX_FMT_YUVJ440P: return AV_PIX_FMT_YUV440P;
    case AV_PIX_FMT_YUVJ444P: return AV_PIX_FMT_YUV444P;
    default: return format;
    }
}

static bool is_planar_yuv(enum AVPixelFormat format) {
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(format);
    return format_is_yuv(format) && av_pix_fmt_count_planes(format) == layout->nb_components &&
           !(layout->flags & (AV_PIX_FMT_FLAG_BE | AV_PIX_FMT_FLAG_FLOAT)) && layout->comp[0].shift == 0 &&
           layout->log2_chroma_w <= 1 && layout->log2_chroma_h <= 1;
}

bool format_is_direct(enum AVPixelFormat format) {
    return is_planar_yuv(format) ||
           format ==
               format_interleaved(format_is_grey(format), format_has_alpha(format), format_depth(format) > 8);
}

enum AVPixelFormat format_interleaved(bool grey, bool alpha, bool deep) {
    static const enum AVPixelFormat formats[2][2][2] = {
        {{AV_PIX_FMT_RGB24, AV_PIX_FMT_RGB48}, {AV_PIX_FMT_RGBA, AV_PIX_FMT_RGBA64}},
        {{AV_PIX_FMT_GRAY8, AV_PIX_FMT_GRAY16}, {AV_PIX_FMT_YA8, AV_PIX_FMT_YA16}},
    };
    return formats[grey][alpha][deep];
}

enum AVPixelFormat format_planar_yuv(int shift_x, int shift_y, int depth, bool alpha) {
    for (const AVPixFmtDescriptor *layout = NULL; (layout = av_pix_fmt_desc_next(layout));) {
        enum AVPixelFormat format = av_pix_fmt_desc_get_id(layout);
        if (is_planar_yuv(format) && format == format_plain(format) && layout->log2_chroma_w == shift_x &&
            layout->log2_chroma_h == shift_y && format_depth(format) == depth &&
            format_has_alpha(format) == alpha)
            return format;
    }
    return AV_PIX_FMT_NONE;
}

enum AVColorSpace format_usual_matrix(int height) {
    return height >= 720 ? AVCOL_SPC_BT709 : AVCOL_SPC_SMPTE170M;
}

bool frame_check_size(const char *path, int64_t width, int64_t height, Error *error) {
    if (width <= LIMIT_IMAGE_SIDE && height <= LIMIT_IMAGE_SIDE && width * height <= LIMIT_IMAGE_PIXELS)
        return true;
    return error_set(error, "%s: %lldx%lld is too large: the limits are %d a side and %d pixels", path,
                     (long long)width, (long long)height, LIMIT_IMAGE_SIDE, LIMIT_IMAGE_PIXELS);
}

bool frame_has_alpha(const AVFrame *frame) {
    if (frame->format != AV_PIX_FMT_PAL8) return format_has_alpha(frame->format);
    for (int y = 0; y < frame->height; y++) {
        const uint8_t *row = frame->data[0] + (ptrdiff_t)y * frame->linesize[0];
        for (int x = 0; x < frame->width; x++)
            if (frame->data[1][row[x] * 4 + 3] != 255) return true;
    }
    return false;
}

AVFrame *frame_pool_get(FramePool *pool, enum AVPixelFormat format, int width, int height, Error *error) {
    AVFrame *frame = av_frame_alloc();
    ptrdiff_t strides[4];
    size_t sizes[4];
    if (!frame || av_image_fill_linesizes(frame->linesize, format, FFALIGN(width, 2)) < 0) goto fail;
    for (int i = 0; i < 4; i++) strides[i] = frame->linesize[i] = FFALIGN(frame->linesize[i], ROW_ALIGNMENT);
    if (av_image_fill_plane_sizes(sizes, format, FFALIGN(height, 2), strides) < 0) goto fail;

    // Spare bytes in front to align the start, and behind for vector code that reads past a row.
    size_t size = sizes[0] + sizes[1] + sizes[2] + sizes[3] + (size_t)2 * ROW_ALIGNMENT;
    if (!pool->buffers || pool->size != size) {
        av_buffer_pool_uninit(&pool->buffers);
        *pool = (FramePool){av_buffer_pool_init(size, NULL), size};
    }
    frame->buf[0] = pool->buffers ? av_buffer_pool_get(pool->buffers) : NULL;
    if (!frame->buf[0]) goto fail;
    uint8_t *next = frame->buf[0]->data + -(uintptr_t)frame->buf[0]->data % ROW_ALIGNMENT;
    for (int i = 0; i < 4 && sizes[i]; i++) {
        frame->data[i] = next;
        next += sizes[i];
    }
    frame->format = format;
    frame->width = width;
    frame->height = height;
    return frame;
fail:
    av_frame_free(&frame);
    error_set(error, "out of memory for a picture of %dx%d", width, height);
    return NULL;
}

void frame_pool_free(FramePool *pool) {
    av_buffer_pool_uninit(&pool->buffers);
}

FrameShape frame_shape(const AVFrame *frame) {
    return (FrameShape){frame->format, frame->width, frame->height, frame->colorspace, frame->color_range};
}

static bool same_shape(FrameShape a, FrameShape b) {
    return a.format == b.format && a.width == b.width && a.height == b.height &&
           (!format_is_yuv(a.format) || (a.matrix == b.matrix && a.range == b.range));
}

static int is_full_range(FrameShape shape) {
    return !format_is_yuv(shape.format) || shape.range == AVCOL_RANGE_JPEG;
}

static bool scaler_prepare(Scaler *scaler, FrameShape from, FrameShape to, Error *error) {
    if (scaler->context && same_shape(scaler->from, from) && same_shape(scaler->to, to)) return true;
    // Without these flags the result depends on the processor, and rows overrun.
    int flags = SWS_BICUBIC | SWS_ACCURATE_RND | SWS_BITEXACT | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP;
    sws_freeContext(scaler->context);
    scaler->context = sws_getContext(from.width, from.height, format_plain(from.format), to.width, to.height,
                                     format_plain(to.format), flags, NULL, NULL, NULL);
    if (!scaler->context)
        return error_set(error, "cannot convert %s at %dx%d to %s at %dx%d", av_get_pix_fmt_name(from.format),
                         from.width, from.height, av_get_pix_fmt_name(to.format), to.width, to.height);
    const int *source = sws_getCoefficients((int)(format_is_yuv(from.format) ? from.matrix : to.matrix));
    const int *target = format_is_yuv(to.format) ? sws_getCoefficients((int)to.matrix) : source;
    sws_setColorspaceDetails(scaler->context, source, is_full_range(from), target, is_full_range(to), 0,
                             1 << 16, 1 << 16);
    scaler->from = from;
    scaler->to = to;
    return true;
}

bool scaler_convert(Scaler *scaler, AVFrame **frame, FrameShape to, Error *error) {
    const AVFrame *from = *frame;
    if (same_shape(frame_shape(from), to)) return true;
    if (!scaler_prepare(scaler, frame_shape(from), to, error)) return false;
    AVFrame *result = frame_pool_get(&scaler->pool, to.format, to.width, to.height, error);
    if (!result) return false;
    if (av_frame_copy_props(result, from) < 0 ||
        sws_scale(scaler->context, (const uint8_t *const *)from->data, from->linesize, 0, from->height,
                  result->data, result->linesize) < 0) {
        av_frame_free(&result);
        return media_no_memory(error);
    }
    result->colorspace = to.matrix;
    result->color_range = to.range;
    av_frame_free(frame);
    *frame = result;
    return true;
}

void scaler_free(Scaler *scaler) {
    sws_freeContext(scaler->context);
    frame_pool_free(&scaler->pool);
    *scaler = (Scaler){0};
}
