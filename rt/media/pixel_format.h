// Facts about FFmpeg's pixel formats.
#ifndef VPI_RT_MEDIA_PIXEL_FORMAT_H
#define VPI_RT_MEDIA_PIXEL_FORMAT_H

#include <libavutil/pixdesc.h>
#include <stdbool.h>

int format_depth(enum AVPixelFormat format);
int format_plane_rows(enum AVPixelFormat format, int plane, int height);
bool format_has_alpha(enum AVPixelFormat format);
bool format_is_grey(enum AVPixelFormat format);
bool format_is_yuv(enum AVPixelFormat format);
// The same layout without the full range that the old "yuvj" formats imply.
enum AVPixelFormat format_plain(enum AVPixelFormat format);
// Whether the row loops read it: planar YUV with chroma at most halved, or a result of format_interleaved.
bool format_is_direct(enum AVPixelFormat format);
enum AVPixelFormat format_interleaved(bool grey, bool alpha, bool deep);
// AV_PIX_FMT_NONE when FFmpeg has no such format.
enum AVPixelFormat format_planar_yuv(int shift_x, int shift_y, int depth, bool alpha);
// The first planar YUV format that has at least this depth, or 16 bits.
enum AVPixelFormat format_deep_enough(bool half_x, bool half_y, int depth, bool alpha);
// A direct format that holds all of this YUV one.
enum AVPixelFormat format_nearest_planar(enum AVPixelFormat format);
bool format_is_hdr(enum AVColorTransferCharacteristic transfer);
bool format_is_wide_gamut(enum AVColorPrimaries primaries);
// The matrix that players assume for video with no tag.
enum AVColorSpace format_usual_matrix(int height);

#endif
