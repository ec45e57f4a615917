// FFmpeg's AVFrame as this folder uses it: its shape and recycled memory.
#ifndef VPI_RT_MEDIA_AVFRAME_H
#define VPI_RT_MEDIA_AVFRAME_H

#include "rt/media/ffmpeg.h"
#include "rt/media/picture.h"

#include <stdatomic.h>

// The frame's format is one that format_is_direct or samples_are_float accepts; if it is YUV, its matrix and
// range are set.
struct Picture {
    AVFrame *frame;
    FrameTime time;
    AVFrame *file_props; // of an image that was read, until reader_next files them in order; owned
    int64_t place;       // among those that a writer has sent on, from 0
    _Atomic(struct DeviceCopy *) uploaded; // see gpu_forget_upload; whoever takes it out owns it
};

// Takes the frame, also on failure. A NULL frame gives NULL and leaves `error` alone.
Picture *picture_wrap(AVFrame *frame, Error *error);

// Refuses a size past the limits of lang/limits.h.
bool avframe_check_size(const char *path, int64_t width, int64_t height, Error *error);
bool avframe_has_alpha(const AVFrame *frame);

enum { ROW_ALIGNMENT = 64 };

// Zeroed is ready. One thread at a time takes frames; they may outlive the pool.
typedef struct {
    AVBufferPool *buffers;
    size_t size;
} AvframePool;

// There is room to round the width and height up to even.
AVFrame *avframe_pool_get(AvframePool *pool, enum AVPixelFormat format, int width, int height, Error *error);
void avframe_pool_free(AvframePool *pool);

typedef struct {
    enum AVPixelFormat format;
    int width, height;
    enum AVColorSpace matrix;
    enum AVColorRange range;
    bool interlaced;
} AvframeShape;

AvframeShape avframe_shape(const AVFrame *frame);

#endif
