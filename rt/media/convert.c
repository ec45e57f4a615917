#include "rt/media/convert.h"

#include "lang/base/integer.h"
#include "rt/convert/rows.h"
#include "rt/media/native.h"
#include "rt/media/resident.h"
#include "rt/thread.h"

#include <stdlib.h>
#include <string.h>

enum { DEVICE_ALIGNMENT = 256 };

// The GPU has the rows above `planes->rows`, and the CPU the rest.
static bool reach_planes(Accessor *accessor, const Frame *frame, Side side, Planes *planes) {
    const Shape *shape = &frame->plane[0]->shape;
    planes->stride = shape->stride[0], planes->deep = shape->cell == CELL_LEVEL;
    for (int k = 0; k < 4 && frame->plane[k]; k++) {
        Buffer *plane = frame->plane[k];
        if (!(side == SIDE_DEVICE ? buffer_to_device(accessor, plane, planes->rows)
                                  : buffer_to_host(accessor, plane, planes->rows)))
            return false;
        planes->plane[k] = side == SIDE_DEVICE ? buffer_block(accessor, plane)->bytes : plane->host.bytes;
    }
    return true;
}

typedef struct {
    const Picture *source;
    Picture *target;
    Planes planes;
} Conversion;

static void convert_rows(void *context, int top, int bottom) {
    const Conversion *c = context;
    top += c->planes.rows, bottom += c->planes.rows;
    if (c->target)
        picture_pack(c->target, &c->planes, top, bottom);
    else
        picture_unpack(c->source, &c->planes, top, bottom);
}

// From `source`, or into `target` when that is not NULL.
static bool convert_on_cpu(const Engine *engine, Accessor *accessor, const Frame *frame,
                           const Picture *source, Picture *target, Planes planes) {
    if (planes.rows == picture_height(source)) return true;
    Conversion c = {source, target, planes};
    const Picture *read = !target ? source : planes.origin ? planes.origin->picture : NULL;
    if ((read && !resident_fetch(read->frame, accessor->error)) ||
        !reach_planes(accessor, frame, SIDE_HOST, &c.planes))
        return false;
    double start = thread_clock();
    conversion_run(engine, picture_width(source), picture_height(source) - planes.rows, convert_rows, &c);
    profiler_add(accessor->profiler, "CPU", target ? "to the codec's format" : "from the codec's format",
                 start, 0);
    return true;
}

// A picture's planes, one after another, in pinned and in device memory.
typedef struct DeviceCopy {
    Memory *memory;
    PictureBytes bytes;
    int rows;
    size_t offset[4], size;
    Block pinned, device;
    void *native[4];
} DeviceCopy;

static bool allocate_copy(Accessor *accessor, DeviceCopy *copy) {
    copy->memory = accessor->memory;
    for (int k = 0; k < copy->bytes.count; k++) {
        copy->offset[k] = copy->size;
        copy->size += (copy->bytes.size[k] + DEVICE_ALIGNMENT - 1) / DEVICE_ALIGNMENT * DEVICE_ALIGNMENT;
    }
    if (!memory_take(accessor, SIDE_PINNED, copy->size, &copy->pinned) ||
        !memory_take(accessor, SIDE_DEVICE, copy->size, &copy->device))
        return false;
    for (int k = 0; k < copy->bytes.count; k++) copy->native[k] = copy->device.bytes + copy->offset[k];
    return true;
}

static bool upload(Accessor *accessor, const DeviceCopy *copy) {
    for (int k = 0; k < copy->bytes.count; k++)
        memcpy(copy->pinned.bytes + copy->offset[k], copy->bytes.data[k], copy->bytes.size[k]);
    return accessor_upload(accessor, copy->device.bytes, copy->pinned.bytes, copy->size);
}

static void release_copy(DeviceCopy *copy) {
    memory_give(copy->memory, &copy->pinned);
    memory_give(copy->memory, &copy->device);
}

// Moves what is kept with the picture into `copy`, and what was there to the picture.
static void swap_upload(const Picture *picture, DeviceCopy *copy) {
    DeviceCopy *left = copy->device.bytes ? malloc(sizeof *left) : NULL;
    if (left)
        *left = *copy;
    else
        release_copy(copy);
    DeviceCopy *kept = atomic_exchange(&((Picture *)picture)->uploaded, left);
    *copy = kept ? *kept : (DeviceCopy){0};
    free(kept);
}

void frame_forget_upload(Picture *picture) {
    DeviceCopy copy = {0};
    swap_upload(picture, &copy);
    release_copy(&copy);
}

// Sets `native` to the picture's planes on the accessor's GPU: where they are already, or else uploaded.
static bool reach_picture(Accessor *accessor, const Picture *picture, int rows, DeviceCopy *copy) {
    size_t offsets[3];
    const Block *block = resident_block(picture->frame, accessor->gpu, offsets);
    for (int k = 0; block && k < 3; k++) copy->native[k] = block->bytes + offsets[k];
    if (block) return true;
    swap_upload(picture, copy);
    if (copy->device.gpu == accessor->gpu && copy->rows >= rows) return true;
    release_copy(copy);
    *copy = (DeviceCopy){.rows = rows};
    return resident_fetch(picture->frame, accessor->error) && picture_bytes(picture, rows, &copy->bytes) &&
           allocate_copy(accessor, copy) && upload(accessor, copy);
}

// False when it was not done, whatever the reason: the CPU can then do it, or fail in its turn.
static bool convert_on_gpu(const Engine *engine, Accessor *accessor, const Frame *frame,
                           const Picture *picture, bool packing, Planes planes) {
    DeviceCopy copy = {0}, earlier = {0};
    PictureLaunch launch;
    Origin origin = planes.origin ? *planes.origin : (Origin){0};
    void (*describe)(const Picture *, void *const *, const Planes *, PictureLaunch *) =
        packing ? picture_pack_launch : picture_unpack_launch;
    if (!planes.rows || !gpu_is_ready(accessor->gpu) || !picture_bytes(picture, planes.rows, &copy.bytes))
        return false;
    if (origin.picture) origin.native = earlier.native, planes.origin = &origin;
    describe(picture, copy.native, &planes, &launch);
    GpuCode *code = conversion_code(engine, accessor->gpu, &launch);
    double start = thread_clock();
    bool done =
        code &&
        (packing ? allocate_copy(accessor, &copy) : reach_picture(accessor, picture, planes.rows, &copy)) &&
        (!origin.picture || reach_picture(accessor, origin.picture, planes.rows, &earlier)) &&
        reach_planes(accessor, frame, SIDE_DEVICE, &planes);
    if (done) describe(picture, copy.native, &planes, &launch);
    done = done &&
           accessor_launch(accessor, &(KernelCall){code, launch.kernel, launch.blocks, launch.threads,
                                                   launch.argument, .size = launch.argument_size}) &&
           (packing ? accessor_download(accessor, copy.pinned.bytes, copy.device.bytes, copy.size)
                    : accessor_finish(accessor));
    for (int k = 0; done && packing && k < copy.bytes.count; k++)
        memcpy(copy.bytes.data[k], copy.pinned.bytes + copy.offset[k], copy.bytes.size[k]);
    if (done && !packing) swap_upload(picture, &copy);
    release_copy(&copy);
    release_copy(&earlier);
    if (done)
        profiler_add(accessor->profiler, "GPU",
                     packing ? "to the codec's format, with its transfer"
                             : "from the codec's format, with its transfer",
                     start, 0);
    return done;
}

// Up to four rows share their chroma.
static int rows_for_gpu(const Picture *picture, int64_t wanted) {
    return (int)lesser((wanted + 3) / 4 * 4, picture_height(picture));
}

static bool unpack_rgb(const Engine *engine, Accessor *accessor, const Picture *picture, const Port *type,
                       int gpu_rows, Frame *frame) {
    Shape shape = shape_make(type->real ? CELL_LEVEL : CELL_BYTE, 2,
                             (int64_t[]){picture_width(picture), picture_height(picture)});
    Planes planes = {.rows = rows_for_gpu(picture, gpu_rows), .unclamped = type->unclamped};
    if (!frame_create(accessor, shape, 3 + type->alpha, false, frame)) return false;
    if (planes.rows && !convert_on_gpu(engine, accessor, frame, picture, false, planes)) {
        frame_release(frame);
        return unpack_rgb(engine, accessor, picture, type, 0, frame);
    }
    return convert_on_cpu(engine, accessor, frame, picture, NULL, planes);
}

// Frames overlap here, as they may not where a script with history first uses the planes. After a failure
// they are still on the host.
static void send_ahead(Accessor *accessor, const Frame *frame, atomic_int first_use[3]) {
    for (int k = 0; k < 3; k++) {
        Buffer *plane = frame->plane[k];
        int64_t rows = lesser(first_use[k], plane->shape.rows);
        if (rows && gpu_is_ready(accessor->gpu)) buffer_to_device(accessor, plane, rows);
        plane->first_use = &first_use[k];
    }
    accessor_finish(accessor);
}

bool frame_unpack(const Engine *engine, Accessor *accessor, const Picture *picture, const Port *type,
                  Tags labels, FirstUse *first_use, Frame *frame) {
    Tags tags = frame->tags = picture_tags(picture, labels);
    if (type->yuv && picture_is_yuv(picture)) {
        bool for_gpu = !accessor->on_cpu && engine_may_use_gpu(engine);
        if (for_gpu && !type->real && !type->alpha && native_unpack_on_gpu(accessor, picture, frame))
            return true;
        if (!native_unpack(engine, accessor, picture, type->real ? CELL_LEVEL : CELL_BYTE, type->alpha,
                           frame))
            return false;
        if (for_gpu) send_ahead(accessor, frame, first_use->planes);
        return true;
    }
    Frame rgb = {0};
    bool done = unpack_rgb(engine, accessor, picture, type, accessor->on_cpu ? 0 : first_use->rgb, &rgb);
    rgb.tags = tags;
    for (int k = 0; done && !accessor->on_cpu && k < 3; k++) rgb.plane[k]->first_use = &first_use->rgb;
    if (!type->yuv) return *frame = rgb, done;
    done = done &&
           frame_to_yuv(engine, accessor, &rgb,
                        &(YuvOptions){.unclamped = type->unclamped, .unrounded = type->unclamped}, frame);
    frame_release(&rgb);
    return done;
}

// YUV is dithered after its matrix, so that chroma is too.
static bool dither_yuv(const Engine *engine, Accessor *accessor, Frame *rgb, Packing packing,
                       Picture *picture) {
    Origin origin = packing.origin;
    Frame yuv = {0};
    YuvOptions options = {packing.type->unclamped,
                          true,
                          {.tags = rgb->tags = picture_tags(picture, 0)},
                          .origin_deep = origin.deep,
                          .origin_unclamped = origin.unclamped};
    bool done = (!origin.picture || !origin.deep ||
                 native_unpack(engine, accessor, origin.picture, CELL_LEVEL, false, &options.origin)) &&
                frame_to_yuv(engine, accessor, rgb, &options, &yuv) &&
                native_pack(engine, accessor, &yuv, true, picture);
    frame_release(&options.origin);
    frame_release(&yuv);
    return done;
}

static bool add_dither(Accessor *accessor, Frame *rgb, int depth) {
    for (int k = 0; k < 3; k++) {
        Buffer *from = rgb->plane[k], *to = buffer_create(accessor, from->shape, false);
        if (!to || !buffer_to_host(accessor, to, 0) || !buffer_to_host(accessor, from, 0))
            return buffer_release(to), false;
        for (int64_t y = 0, row = from->shape.stride[0]; y < from->shape.size[1]; y++)
            rows_add_dither((float *)from->host.bytes + y * row, (float *)to->host.bytes + y * row,
                            (int)from->shape.size[0], (int)y, 255.0F / (float)((1 << depth) - 1));
        buffer_release(from);
        rgb->plane[k] = to;
    }
    return true;
}

// It may replace the planes.
static bool pack_rgb(const Engine *engine, Accessor *accessor, Frame *rgb, Packing packing,
                     Picture *picture) {
    if (!picture_is_like(packing.origin.picture, picture)) packing.origin.picture = NULL;
    if (packing.dither && rgb->plane[0]->shape.cell == CELL_LEVEL && !picture_is_float(picture)) {
        if (picture_is_yuv(picture)) return dither_yuv(engine, accessor, rgb, packing, picture);
        if (!add_dither(accessor, rgb, format_depth(picture->frame->format))) return false;
    }
    Planes planes = {.unclamped = packing.type->unclamped,
                     .origin = packing.origin.picture ? &packing.origin : NULL};
    for (int k = 0; k < (rgb->plane[3] ? 4 : 3); k++)
        if (buffer_needs_download(rgb->plane[k]))
            planes.rows = (int)greater(planes.rows, rows_for_gpu(picture, rgb->plane[k]->host_from));
    if (!convert_on_gpu(engine, accessor, rgb, picture, true, planes)) planes.rows = 0;
    return convert_on_cpu(engine, accessor, rgb, picture, picture, planes);
}

// To YUV of another form it goes by way of float RGB, which keeps all of its luma.
static bool pack_yuv(const Engine *engine, Accessor *accessor, const Frame *yuv, Packing packing,
                     Picture *picture) {
    if (picture_suits(picture, frame_yuv_tags(yuv)))
        return native_pack(engine, accessor, yuv, packing.dither, picture);
    Port type = {.unclamped = packing.type->unclamped || picture_is_yuv(picture)};
    CellType cell = type.unclamped || packing.type->real ? CELL_LEVEL : CELL_BYTE;
    Frame rgb = {0};
    bool done = frame_to_rgb(engine, accessor, yuv, cell, type.unclamped, &rgb);
    buffer_release(rgb.plane[3]);
    rgb.plane[3] = done && yuv->plane[3] ? frame_plane(accessor, yuv, 3, cell) : NULL;
    done = done && (!yuv->plane[3] || rgb.plane[3]) &&
           pack_rgb(engine, accessor, &rgb, (Packing){.type = &type, .dither = packing.dither}, picture);
    frame_release(&rgb);
    return done;
}

bool frame_pack(const Engine *engine, Accessor *accessor, const Frame *frame, Packing packing,
                Picture *picture) {
    Frame even = {.tags = frame->tags};
    bool done = true;
    for (int k = 0; k < (frame->plane[3] ? 4 : 3) && done; k++)
        done = (even.plane[k] =
                    frame_plane(accessor, frame, k, packing.type->real ? CELL_LEVEL : CELL_BYTE)) != NULL;
    done = done && (packing.type->yuv ? pack_yuv(engine, accessor, &even, packing, picture)
                                      : pack_rgb(engine, accessor, &even, packing, picture));
    frame_release(&even);
    return done;
}
