// FFmpeg frames as this folder uses them: their pixel formats, recycled memory and conversion.
#ifndef VPI_RT_MEDIA_FRAME_H
#define VPI_RT_MEDIA_FRAME_H

#include "rt/media/ffmpeg.h"
#include "rt/media/picture.h"

// The frame's format is one that format_is_direct accepts; if it is YUV, its matrix and range are set.
struct Picture {
    AVFrame *frame;
    FrameTime time;
};

// Takes the frame, also on failure. A NULL frame gives NULL and leaves `error` alone.
Picture *picture_wrap(AVFrame *frame, Error *error);

int format_depth(enum AVPixelFormat format);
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
// The matrix that players assume for video with no tag.
enum AVColorSpace format_usual_matrix(int height);

// Refuses a size past the limits of lang/limits.h.
bool frame_check_size(const char *path, int64_t width, int64_t height, Error *error);
bool frame_has_alpha(const AVFrame *frame);

// Zeroed is ready. One thread at a time takes frames; they may outlive the pool.
typedef struct {
    AVBufferPool *buffers;
    size_t size;
} FramePool;

// There is room to round the width and height up to even.
AVFrame *frame_pool_get(FramePool *pool, enum AVPixelFormat format, int width, int height, Error *error);
void frame_pool_free(FramePool *pool);

typedef struct {
    enum AVPixelFormat format;
    int width, height;
    enum AVColorSpace matrix;
    enum AVColorRange range;
} FrameShape;

FrameShape frame_shape(const AVFrame *frame);

// Zeroed is ready.
typedef struct {
    struct SwsContext *context;
    FrameShape from, to;
    FramePool pool;
} Scaler;

// Replaces `*frame` by one of the given shape with the same tags, unless it has that shape already.
bool scaler_convert(Scaler *scaler, AVFrame **frame, FrameShape to, Error *error);
void scaler_free(Scaler *scaler);

#endif
