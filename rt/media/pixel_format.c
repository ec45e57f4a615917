#include "rt/media/pixel_format.h"

#include <libavutil/common.h>
#include <string.h>

int format_depth(enum AVPixelFormat format) {
    return av_pix_fmt_desc_get(format)->comp[0].depth;
}

int format_plane_rows(enum AVPixelFormat format, int plane, int height) {
    return plane == 1 || plane == 2 ? AV_CEIL_RSHIFT(height, av_pix_fmt_desc_get(format)->log2_chroma_h)
                                    : height;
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

enum AVPixelFormat format_deep_enough(bool half_x, bool half_y, int depth, bool alpha) {
    for (depth = depth < 8 ? 8 : depth > 16 ? 16 : depth; depth <= 16; depth++) {
        enum AVPixelFormat format = format_planar_yuv(half_x, half_y, depth, alpha);
        if (format != AV_PIX_FMT_NONE) return format;
    }
    return alpha ? AV_PIX_FMT_YUVA444P16 : AV_PIX_FMT_YUV444P16;
}

enum AVPixelFormat format_nearest_planar(enum AVPixelFormat format) {
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(format);
    return format_deep_enough(layout->log2_chroma_w, layout->log2_chroma_h, format_depth(format),
                              format_has_alpha(format));
}

bool format_is_hdr(enum AVColorTransferCharacteristic transfer) {
    return transfer == AVCOL_TRC_SMPTE2084 || transfer == AVCOL_TRC_ARIB_STD_B67;
}

bool format_is_wide_gamut(enum AVColorPrimaries primaries) {
    return primaries == AVCOL_PRI_BT2020 || primaries == AVCOL_PRI_SMPTE432;
}

enum AVColorSpace format_usual_matrix(int height) {
    return height >= 720 ? AVCOL_SPC_BT709 : AVCOL_SPC_SMPTE170M;
}
