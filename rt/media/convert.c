#include "rt/media/convert.h"

#include "rt/thread.h"

#include <string.h>

enum { BAND_PIXELS = 1 << 17, DEVICE_ALIGNMENT = 256 };

static bool reach_planes(Link *link, const Frame *frame, Side side, Planes *planes) {
    const Shape *shape = &frame->plane[0]->shape;
    *planes = (Planes){.stride = shape->stride[0], .deep = shape->cell == CELL_LEVEL};
    for (int k = 0; k < 4 && frame->plane[k]; k++) {
        Buffer *plane = frame->plane[k];
        if (!(side == SIDE_DEVICE ? buffer_to_device(link, plane, shape->rows)
                                  : buffer_to_host(link, plane, 0)))
            return false;
        planes->plane[k] = side == SIDE_DEVICE ? plane->device.bytes : plane->host.bytes;
    }
    return true;
}

typedef struct {
    const Picture *source;
    Picture *target;
    Planes planes;
    int height, band;
} Conversion;

static void convert_band(void *context, int64_t item, int worker) {
    (void)worker;
    const Conversion *c = context;
    int top = (int)item * c->band, bottom = top + c->band < c->height ? top + c->band : c->height;
    if (c->target)
        picture_pack(c->target, &c->planes, top, bottom);
    else
        picture_unpack(c->source, &c->planes, top, bottom);
}

// From `source`, or into `target` when that is not NULL.
static bool convert_on_cpu(const Engine *engine, Link *link, const Frame *frame, const Picture *source,
                           Picture *target, bool unclamped) {
    Conversion c = {source, target, .height = picture_height(source),
                    .band = (BAND_PIXELS / picture_width(source) + 2) / 2 * 2};
    if (!reach_planes(link, frame, SIDE_HOST, &c.planes)) return false;
    c.planes.unclamped = unclamped;
    double start = thread_clock();
    pool_run(engine->pool, (c.height + c.band - 1) / c.band, pool_threads(engine->pool), convert_band, &c);
    ledger_add(link->ledger, "CPU", target ? "to the codec's format" : "from the codec's format", start, 0);
    return true;
}

// A picture's planes, one after another, in pinned and in device memory.
typedef struct {
    PictureBytes bytes;
    size_t offset[4], size;
    Block pinned, device;
    void *native[4];
} Staging;

static bool stage(Link *link, Staging *staging) {
    for (int k = 0; k < staging->bytes.count; k++) {
        staging->offset[k] = staging->size;
        staging->size +=
            (staging->bytes.size[k] + DEVICE_ALIGNMENT - 1) / DEVICE_ALIGNMENT * DEVICE_ALIGNMENT;
    }
    if (!memory_take(link, SIDE_PINNED, staging->size, &staging->pinned) ||
        !memory_take(link, SIDE_DEVICE, staging->size, &staging->device))
        return false;
    for (int k = 0; k < staging->bytes.count; k++)
        staging->native[k] = staging->device.bytes + staging->offset[k];
    return true;
}

// NULL until it is compiled.
static GpuCode *code_for(const Engine *engine, const PictureLaunch *launch) {
    GpuCode *code = gpu_request(engine->gpu, launch->source);
    return gpu_module(engine->gpu, code, engine->place == PLACE_GPU) ? code : NULL;
}

// False when it was not done, whatever the reason: the CPU can then do it, or fail in its turn.
static bool convert_on_gpu(const Engine *engine, Link *link, const Frame *frame, const Picture *picture,
                           bool packing) {
    Staging staging = {0};
    PictureLaunch launch;
    Planes planes = {.deep = frame->plane[0]->shape.cell == CELL_LEVEL};
    void (*describe)(const Picture *, void *const *, const Planes *, PictureLaunch *) =
        packing ? picture_pack_launch : picture_unpack_launch;
    if (!gpu_is_ready(engine->gpu) || !picture_bytes(picture, &staging.bytes)) return false;
    describe(picture, staging.native, &planes, &launch);
    GpuCode *code = code_for(engine, &launch);
    double start = thread_clock();
    bool done = code && stage(link, &staging) && reach_planes(link, frame, SIDE_DEVICE, &planes);
    for (int k = 0; done && !packing && k < staging.bytes.count; k++)
        memcpy(staging.pinned.bytes + staging.offset[k], staging.bytes.data[k], staging.bytes.size[k]);
    if (done) describe(picture, staging.native, &planes, &launch);
    done = done && (packing || link_upload(link, staging.device.bytes, staging.pinned.bytes, staging.size)) &&
           link_launch(link, &(KernelCall){code, launch.kernel, launch.blocks, launch.threads,
                                           launch.argument, .size = launch.argument_size}) &&
           (packing ? link_download(link, staging.pinned.bytes, staging.device.bytes, staging.size)
                    : link_finish(link));
    for (int k = 0; done && packing && k < staging.bytes.count; k++)
        memcpy(staging.bytes.data[k], staging.pinned.bytes + staging.offset[k], staging.bytes.size[k]);
    memory_give(link->memory, &staging.pinned);
    memory_give(link->memory, &staging.device);
    if (done)
        ledger_add(link->ledger, "GPU",
                   packing ? "to the codec's format, with its transfer"
                           : "from the codec's format, with its transfer",
                   start, 0);
    return done;
}

bool frame_unpack(const Engine *engine, Link *link, const Picture *picture, const Port *type,
                  atomic_int *first_use, Frame *frame) {
    Shape shape = shape_make(type->real ? CELL_LEVEL : CELL_BYTE, 2,
                             (int64_t[]){picture_width(picture), picture_height(picture)});
    bool done = *first_use == SIDE_DEVICE && frame_create(link, shape, 3 + type->alpha, false, frame) &&
                convert_on_gpu(engine, link, frame, picture, false);
    if (!done) {
        frame_release(frame);
        if (!frame_create(link, shape, 3 + type->alpha, false, frame) ||
            !convert_on_cpu(engine, link, frame, picture, NULL, type->unclamped))
            return false;
    }
    for (int k = 0; k < 3; k++) frame->plane[k]->first_use = first_use;
    return true;
}

bool frame_pack(const Engine *engine, Link *link, const Frame *frame, bool deep, Picture *picture) {
    Frame even = {0};
    bool done = true, on_gpu = false;
    for (int k = 0; k < (frame->plane[3] ? 4 : 3) && done; k++) {
        done = (even.plane[k] = frame_plane(link, frame, k, deep ? CELL_LEVEL : CELL_BYTE)) != NULL;
        on_gpu |= done && buffer_needs_download(even.plane[k]);
    }
    done = done && ((on_gpu && convert_on_gpu(engine, link, &even, picture, true)) ||
                    convert_on_cpu(engine, link, &even, picture, picture, false));
    frame_release(&even);
    return done;
}
