#include "rt/media/scaler.h"

#include "rt/media/pixel_format.h"

#include <libswscale/swscale.h>

static bool same_shape(AvframeShape a, AvframeShape b) {
    return a.format == b.format && a.width == b.width && a.height == b.height &&
           (!format_is_yuv(a.format) || (a.matrix == b.matrix && a.range == b.range));
}

static int is_full_range(AvframeShape shape) {
    return !format_is_yuv(shape.format) || shape.range == AVCOL_RANGE_JPEG;
}

static bool scaler_prepare(Scaler *scaler, AvframeShape from, AvframeShape to, Error *error) {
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

static int scale(const Scaler *scaler, AVFrame *to, const AVFrame *from, int field, int fields) {
    const uint8_t *source[4] = {0};
    uint8_t *target[4] = {0};
    int source_stride[4], target_stride[4];
    for (int i = 0; i < 4; i++) {
        if (from->data[i]) source[i] = from->data[i] + (ptrdiff_t)field * from->linesize[i];
        if (to->data[i]) target[i] = to->data[i] + (ptrdiff_t)field * to->linesize[i];
        source_stride[i] = fields * from->linesize[i];
        target_stride[i] = fields * to->linesize[i];
    }
    return sws_scale(scaler->context, source, source_stride, 0, from->height / fields, target, target_stride);
}

bool scaler_convert(Scaler *scaler, AVFrame **frame, AvframeShape to, Error *error) {
    const AVFrame *from = *frame;
    if (same_shape(avframe_shape(from), to)) return true;
    // The two fields show different moments, so their rows must not mix.
    AvframeShape source = avframe_shape(from), target = to;
    bool apart =
        source.interlaced && source.height % 4 == 0 && to.height % 4 == 0 && source.format != AV_PIX_FMT_PAL8;
    int fields = apart ? 2 : 1;
    source.height /= fields;
    target.height /= fields;
    if (!scaler_prepare(scaler, source, target, error)) return false;
    AVFrame *result = avframe_pool_get(&scaler->pool, to.format, to.width, to.height, error);
    if (!result) return false;
    if (av_frame_copy_props(result, from) < 0 || scale(scaler, result, from, 0, fields) < 0 ||
        (apart && scale(scaler, result, from, 1, fields) < 0)) {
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
    avframe_pool_free(&scaler->pool);
    *scaler = (Scaler){0};
}
