#include "rt/media/resident.h"

#include "rt/device/utility_kernels.h"
#include "rt/media/pixel_format.h"
#include "rt/media/read/record.h"

#include <libavutil/imgutils.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Gpu *gpu;
    Buffer *samples; // laid out as the frame's own planes are
    size_t size;
    AVBufferRef *record;
    int64_t packets, skipped;
    pthread_mutex_t lock;
    bool fetched;
} Resident;

// The frame's second buffer is empty, starts here, and has the Resident as its `opaque`.
static uint8_t marker;

static Resident *resident_of(const AVFrame *frame) {
    return frame->buf[1] && frame->buf[1]->data == &marker ? av_buffer_get_opaque(frame->buf[1]) : NULL;
}

static void free_resident(void *opaque, uint8_t *data) {
    (void)data;
    Resident *resident = opaque;
    buffer_release(resident->samples);
    av_buffer_unref(&resident->record);
    free(resident);
}

static bool attach(Accessor *accessor, AVFrame *frame, RecordPosition position) {
    Resident *resident = malloc(sizeof *resident);
    if (!resident || !(frame->buf[1] = av_buffer_create(&marker, 0, free_resident, resident, 0)))
        return free(resident), media_no_memory(accessor->error);
    size_t size =
        (size_t)(frame->data[2] - frame->data[0]) + (size_t)frame->linesize[2] * (size_t)(frame->height / 2);
    *resident = (Resident){accessor->gpu,
                           buffer_on_device(accessor, size),
                           size,
                           position.record ? av_buffer_ref(position.record) : NULL,
                           position.packets,
                           position.skipped,
                           PTHREAD_MUTEX_INITIALIZER,
                           false};
    return resident->samples;
}

static bool split_planes(Accessor *accessor, const AVFrame *frame, Surface surface) {
    int depth = format_depth(frame->format);
    SplitPlanesArgs args = {.luma = surface.luma,
                            .chroma = surface.chroma,
                            .pitch = surface.pitch,
                            .words = depth > 8 ? frame->width / 2 : (frame->width + 3) / 4,
                            .height = frame->height,
                            .shift = depth > 8 ? 16 - depth : 0};
    for (int k = 0; k < 3; k++)
        args.planes[k] = buffer_allocation(accessor, resident_of(frame)->samples)->bytes +
                         (frame->data[k] - frame->data[0]),
        args.strides[k] = frame->linesize[k];
    int64_t threads = (int64_t)args.words * (frame->height + frame->height / 2);
    return accessor_launch(accessor, &(KernelCall){gpu_utility_kernels(accessor->gpu), "vp_split_planes",
                                                   (unsigned)((threads - 1) / UTILITY_THREADS + 1),
                                                   UTILITY_THREADS, &args, .size = sizeof args}) &&
           accessor_finish(accessor);
}

AVFrame *resident_create(Accessor *accessor, AvframePool *pool, const AVFrame *decoded, Surface surface,
                         RecordPosition position) {
    enum AVPixelFormat plain = format_plain(surface.format);
    // NVDEC stretches an odd size, and FFmpeg does the last two only to frames on the host.
    if ((plain != AV_PIX_FMT_YUV420P && plain != AV_PIX_FMT_YUV420P10 && plain != AV_PIX_FMT_YUV420P12) ||
        decoded->width % 2 || decoded->height % 2 || decoded->crop_left || decoded->crop_top ||
        av_frame_get_side_data(decoded, AV_FRAME_DATA_FILM_GRAIN_PARAMS))
        return error_set(accessor->error, "its frames are not plain 4:2:0 of an even size"), NULL;
    AVFrame *frame = avframe_pool_get(pool, surface.format, decoded->width, decoded->height, accessor->error);
    if (frame && ((av_frame_copy_props(frame, decoded) < 0 && !media_no_memory(accessor->error)) ||
                  !attach(accessor, frame, position) || !split_planes(accessor, frame, surface)))
        av_frame_free(&frame);
    return frame;
}

Buffer *resident_samples(const AVFrame *frame, const Gpu *gpu, size_t offsets[3]) {
    const Resident *resident = resident_of(frame);
    if (!resident || resident->gpu != gpu || gpu_failure(gpu)) return NULL;
    for (int k = 0; k < 3; k++) offsets[k] = (size_t)(frame->data[k] - frame->data[0]);
    return resident->samples;
}

// NULL unless it has the frame's form.
static AVFrame *decode_again(const AVFrame *frame) {
    const Resident *resident = resident_of(frame);
    AVFrame *again =
        resident->record ? record_decode(resident->record, resident->packets, resident->skipped) : NULL;
    if (again && (format_plain(again->format) != format_plain(frame->format) ||
                  again->width != frame->width || again->height != frame->height))
        av_frame_free(&again);
    return again;
}

static bool fill_by_decoding(const AVFrame *frame) {
    AVFrame *again = decode_again(frame);
    if (!again) return false;
    av_image_copy((uint8_t **)frame->data, (int *)frame->linesize, (const uint8_t **)again->data,
                  again->linesize, again->format, again->width, again->height);
    av_frame_free(&again);
    return true;
}

bool resident_is_exact(const AVFrame *frame) {
    AVFrame *again = resident_fetch(frame, &(Error){0}) ? decode_again(frame) : NULL;
    bool same = again;
    for (int k = 0; same && k < 3; k++)
        for (ptrdiff_t y = 0; same && y < frame->height >> (k > 0); y++)
            same = !memcmp(frame->data[k] + y * frame->linesize[k], again->data[k] + y * again->linesize[k],
                           (size_t)av_image_get_linesize(frame->format, frame->width, k));
    av_frame_free(&again);
    return same;
}

bool resident_fetch(const AVFrame *frame, Error *error) {
    Resident *resident = resident_of(frame);
    if (!resident) return true;
    pthread_mutex_lock(&resident->lock);
    bool fetched = resident->fetched =
        resident->fetched ||
        allocation_download(resident->samples->memory, &(Allocation){.bytes = (char *)frame->data[0]},
                            &resident->samples->device[gpu_ordinal(resident->gpu)], 0, resident->size,
                            error) ||
        fill_by_decoding(frame);
    pthread_mutex_unlock(&resident->lock);
    return fetched;
}
