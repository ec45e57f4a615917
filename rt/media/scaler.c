#include "rt/media/scaler.h"

#include "rt/media/pixel_format.h"

#include <libswscale/swscale.h>
#include <string.h>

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

// Grey is luma, but libswscale takes it for full range whatever its tag.
static bool shares_luma(AvframeShape from, AvframeShape to) {
    return (format_is_grey(from.format) ? format_is_yuv(to.format)
                                        : format_is_yuv(from.format) && format_is_grey(to.format)) &&
           format_depth(from.format) == format_depth(to.format) && from.range == to.range &&
           from.width == to.width && from.height == to.height;
}

// Chroma is neutral, and alpha is copied or else opaque.
static bool copy_luma(AVFrame *to, const AVFrame *from) {
    const AVPixFmtDescriptor *have = av_pix_fmt_desc_get(from->format),
                             *want = av_pix_fmt_desc_get(to->format);
    uint16_t *row = av_malloc_array((size_t)to->width, sizeof *row);
    if (!row) return false;
    // A line is written by setting bits.
    for (int k = 0; k < av_pix_fmt_count_planes(to->format); k++)
        memset(to->data[k], 0,
               (size_t)to->linesize[k] * (size_t)format_plane_rows(to->format, k, to->height));
    for (int c = 0; c < want->nb_components; c++) {
        bool alpha = format_has_alpha(to->format) && c == want->nb_components - 1, chroma = c && !alpha;
        bool copied = c == 0 || (alpha && format_has_alpha(from->format));
        int width = chroma ? AV_CEIL_RSHIFT(to->width, want->log2_chroma_w) : to->width;
        int plane = want->comp[c].plane, codes = 1 << want->comp[c].depth;
        for (int x = 0; x < width; x++) row[x] = (uint16_t)(alpha ? codes - 1 : codes / 2);
        for (int y = 0; y < format_plane_rows(to->format, plane, to->height); y++) {
            if (copied)
                av_read_image_line(row, (const uint8_t **)from->data, from->linesize, have, 0, y,
                                   alpha ? have->nb_components - 1 : 0, width, 0);
            av_write_image_line(row, to->data, to->linesize, want, 0, y, c, width);
        }
    }
    av_free(row);
    return true;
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
    bool copies = shares_luma(source, target);
    if (!copies && !scaler_prepare(scaler, source, target, error)) return false;
    AVFrame *result = avframe_pool_get(&scaler->pool, to.format, to.width, to.height, error);
    if (!result) return false;
    bool done = av_frame_copy_props(result, from) >= 0 && (!copies || copy_luma(result, from));
    for (int field = 0; done && !copies && field < fields; field++)
        done = scale(scaler, result, from, field, fields) >= 0;
    if (!done) {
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
