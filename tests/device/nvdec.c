// The test device's video decoders: FFmpeg decodes on the CPU, and each frame is put on the device as NVDEC
// would leave it.
#include "rt/media/read/nvdec.h"
#include "rt/media/pixel_format.h"
#include "tests/device/internal.h"

#include <stdlib.h>

typedef struct {
    Memory *memory;
    Allocation allocation;
} Mapped;

static void unmap(void *opaque, uint8_t *data) {
    (void)data;
    Mapped *mapped = opaque;
    memory_give(mapped->memory, &mapped->allocation);
    free(mapped);
}

bool nvdec_attach(AVCodecContext *codec, Accessor *accessor) {
    (void)codec;
    Device *device = gpu_device(accessor->gpu);
    pthread_mutex_lock(&device->lock);
    bool refused = ++device->sessions > device->faults.sessions;
    pthread_mutex_unlock(&device->lock);
    return !refused || error_set(accessor->error, "NVDEC has no session to spare");
}

static void weave(const AVFrame *frame, uint8_t *to, int pitch) {
    int depth = format_depth(frame->format);
    for (int plane = 0; plane < 3; plane++) {
        int width = AV_CEIL_RSHIFT(frame->width, plane > 0),
            height = AV_CEIL_RSHIFT(frame->height, plane > 0);
        for (ptrdiff_t y = 0; y < height; y++) {
            const uint8_t *from = frame->data[plane] + y * frame->linesize[plane];
            uint8_t *row = to + (y + (plane ? frame->height : 0)) * pitch;
            for (int x = 0, at = plane / 2; x < width; x++, at += plane ? 2 : 1) {
                if (depth == 8)
                    row[at] = from[x];
                else
                    ((uint16_t *)row)[at] = (uint16_t)(((const uint16_t *)from)[x] << (16 - depth));
            }
        }
    }
}

bool nvdec_surface(const AVCodecContext *codec, AVFrame *frame, Accessor *accessor, Surface *surface) {
    enum { SLOT = AV_NUM_DATA_POINTERS - 1 };
    Device *device = gpu_device(accessor->gpu);
    pthread_mutex_lock(&device->lock);
    bool broken = ++device->decoded == device->faults.glitch;
    pthread_mutex_unlock(&device->lock);
    if (broken) return error_set(accessor->error, "NVDEC failed: injected fault");
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(codec->pix_fmt);
    if (!layout->log2_chroma_w || !layout->log2_chroma_h)
        return error_set(accessor->error, "NVDEC takes only 4:2:0");
    int pitch = FFALIGN(2 * frame->width + 2, 256);
    size_t size = (size_t)pitch * (size_t)(frame->height + (frame->height + 1) / 2);
    uint8_t *bytes = host_alloc(size);
    Mapped *mapped = host_alloc(sizeof *mapped);
    mapped->memory = accessor->memory;
    frame->buf[SLOT] = av_buffer_create(NULL, 0, unmap, mapped, 0);
    weave(frame, bytes, pitch);
    bytes[size - (size_t)pitch + 1] ^= (uint8_t)device->faults.inexact;
    bool sent = accessor_take(accessor, SIDE_DEVICE, size, &mapped->allocation) &&
                accessor_upload(accessor, mapped->allocation.bytes, bytes, size) && accessor_finish(accessor);
    free(bytes);
    if (sent)
        *surface =
            (Surface){mapped->allocation.bytes, mapped->allocation.bytes + (ptrdiff_t)pitch * frame->height,
                      pitch, codec->pix_fmt};
    return sent;
}
