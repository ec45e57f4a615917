// swscale does this several times more slowly, and stretches the chroma of pictures with odd sizes.
#include "rt/media/read/chroma.h"

#include "rt/media/pixel_format.h"

#include <libavutil/imgutils.h>
#include <stdlib.h>

// Mixes three parts of the nearer row with one of the other, and repeats the sample at each end.
static void mix_rows(int *restrict mixed, const void *near, const void *far, int count, bool wide) {
    if (wide)
        for (int i = 0; i < count; i++)
            mixed[i] = 3 * ((const uint16_t *)near)[i] + ((const uint16_t *)far)[i];
    else
        for (int i = 0; i < count; i++) mixed[i] = 3 * ((const uint8_t *)near)[i] + ((const uint8_t *)far)[i];
    mixed[-1] = mixed[0];
    mixed[count] = mixed[count - 1];
}

static inline void store(void *row, int64_t x, int sixteenths, bool wide) {
    if (wide)
        ((uint16_t *)row)[x] = (uint16_t)((sixteenths + 8) >> 4);
    else
        ((uint8_t *)row)[x] = (uint8_t)((sixteenths + 8) >> 4);
}

static void spread_row(void *restrict row, const int *mixed, int count, bool halved, bool wide) {
    for (int64_t i = 0; halved && i < count; i++) {
        store(row, 2 * i, 3 * mixed[i] + mixed[i - 1], wide);
        store(row, 2 * i + 1, 3 * mixed[i] + mixed[i + 1], wide);
    }
    for (int64_t i = 0; !halved && i < count; i++) store(row, i, 4 * mixed[i], wide);
}

static void enlarge_plane(AVFrame *to, const AVFrame *from, int plane, int *mixed) {
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(from->format);
    bool wide = format_depth(from->format) > 8;
    int count = AV_CEIL_RSHIFT(from->width, layout->log2_chroma_w);
    int rows = AV_CEIL_RSHIFT(from->height, layout->log2_chroma_h);
    for (int y = 0; y < from->height; y++) {
        ptrdiff_t near = y >> layout->log2_chroma_h, stride = from->linesize[plane];
        ptrdiff_t far = layout->log2_chroma_h ? av_clip((int)near + (y % 2 ? 1 : -1), 0, rows - 1) : near;
        mix_rows(mixed, from->data[plane] + near * stride, from->data[plane] + far * stride, count, wide);
        spread_row(to->data[plane] + (ptrdiff_t)y * to->linesize[plane], mixed, count, layout->log2_chroma_w,
                   wide);
    }
}

bool chroma_enlarge(AvframePool *pool, AVFrame **frame, Error *error) {
    const AVFrame *from = *frame;
    enum AVPixelFormat format =
        format_planar_yuv(0, 0, format_depth(from->format), format_has_alpha(from->format));
    if (format == AV_PIX_FMT_NONE)
        return error_set(error, "cannot convert %s", av_get_pix_fmt_name(from->format));
    int *mixed = calloc((size_t)from->width + 2, sizeof *mixed);
    if (!mixed) return media_no_memory(error);
    AVFrame *to = avframe_pool_get(pool, format, from->width, from->height, error);
    for (int plane = 0; to && plane < av_pix_fmt_count_planes(format); plane++) {
        if (plane == 1 || plane == 2)
            enlarge_plane(to, from, plane, mixed + 1);
        else
            av_image_copy_plane(to->data[plane], to->linesize[plane], from->data[plane],
                                from->linesize[plane], av_image_get_linesize(format, from->width, plane),
                                from->height);
    }
    free(mixed);
    if (!to) return false;
    to->colorspace = from->colorspace;
    to->color_range = from->color_range;
    av_frame_free(frame);
    *frame = to;
    return true;
}
