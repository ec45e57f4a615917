#include "rt/media/scaler.h"

#include <libswscale/swscale.h>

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
