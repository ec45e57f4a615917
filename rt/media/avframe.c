#include "rt/media/avframe.h"

#include "lang/limits.h"
#include "rt/media/pixel_format.h"

#include <libavutil/imgutils.h>

// ThreadSanitizer cannot see FFmpeg hand a buffer from one thread to another, and takes its reuse for a race.
#ifdef __SANITIZE_THREAD__
enum { RECYCLES = false };
#else
enum { RECYCLES = true };
#endif

bool avframe_check_size(const char *path, int64_t width, int64_t height, Error *error) {
    if (width <= LIMIT_IMAGE_SIDE && height <= LIMIT_IMAGE_SIDE && width * height <= LIMIT_IMAGE_PIXELS)
        return true;
    return error_set(error, "%s: %lldx%lld is too large: the limits are %d a side and %d pixels", path,
                     (long long)width, (long long)height, LIMIT_IMAGE_SIDE, LIMIT_IMAGE_PIXELS);
}

bool avframe_has_alpha(const AVFrame *frame) {
    if (frame->format != AV_PIX_FMT_PAL8) return format_has_alpha(frame->format);
    for (int y = 0; y < frame->height; y++) {
        const uint8_t *row = frame->data[0] + (ptrdiff_t)y * frame->linesize[0];
        for (int x = 0; x < frame->width; x++)
            if (frame->data[1][row[x] * 4 + 3] != 255) return true;
    }
    return false;
}

AVFrame *avframe_pool_get(AvframePool *pool, enum AVPixelFormat format, int width, int height, Error *error) {
    AVFrame *frame = av_frame_alloc();
    ptrdiff_t strides[4];
    size_t sizes[4];
    if (!frame || av_image_fill_linesizes(frame->linesize, format, FFALIGN(width, 2)) < 0) goto fail;
    for (int i = 0; i < 4; i++) strides[i] = frame->linesize[i] = FFALIGN(frame->linesize[i], ROW_ALIGNMENT);
    if (av_image_fill_plane_sizes(sizes, format, FFALIGN(height, 2), strides) < 0) goto fail;

    // Spare bytes in front to align the start, and behind for vector code that reads past a row.
    size_t size = sizes[0] + sizes[1] + sizes[2] + sizes[3] + (size_t)2 * ROW_ALIGNMENT;
    if (!RECYCLES || !pool->buffers || pool->size != size) {
        av_buffer_pool_uninit(&pool->buffers);
        *pool = (AvframePool){av_buffer_pool_init(size, NULL), size};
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

void avframe_pool_free(AvframePool *pool) {
    av_buffer_pool_uninit(&pool->buffers);
}

AvframeShape avframe_shape(const AVFrame *frame) {
    return (AvframeShape){frame->format,      frame->width,
                          frame->height,      frame->colorspace,
                          frame->color_range, ffmpeg_frame_fields(frame) != AV_FIELD_PROGRESSIVE};
}
