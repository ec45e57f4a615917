#include "rt/media/convert.h"

#include "lang/base/integer.h"
#include "rt/convert/rows.h"
#include "rt/media/gpu_convert.h"
#include "rt/media/native.h"
#include "rt/media/pixel_format.h"
#include "rt/media/resident.h"
#include "rt/thread.h"

enum { FRAMES_APART = 256 };

// The GPU has the rows above `planes->rows`, and the CPU the rest.
static bool reach_planes(Accessor *accessor, const Frame *frame, Planes *planes) {
    for (int k = 0; k < 4 && frame->plane[k]; k++) {
        if (!buffer_to_host(accessor, frame->plane[k], planes->rows)) return false;
        planes->plane[k] = frame->plane[k]->host.bytes;
    }
    return true;
}

static Planes planes_for(const Frame *frame, int gpu_rows, bool unclamped) {
    const Shape *shape = &frame->plane[0]->shape;
    return (Planes){.stride = shape->stride[0],
                    .rows = gpu_rows,
                    .deep = shape->cell == CELL_LEVEL,
                    .unclamped = unclamped};
}

typedef struct {
    const Picture *source;
    Picture *target;
    Planes planes;
} Conversion;

static void convert_rows(void *context, int64_t top, int64_t bottom) {
    const Conversion *c = context;
    top += c->planes.rows, bottom += c->planes.rows;
    if (c->target)
        picture_pack(c->target, &c->planes, (int)top, (int)bottom);
    else
        picture_unpack(c->source, &c->planes, (int)top, (int)bottom);
}

// From `source`, or into `target` when that is not NULL.
static bool convert_on_cpu(const Engine *engine, Accessor *accessor, const Frame *frame,
                           const Picture *source, Picture *target, Planes planes) {
    if (planes.rows == picture_height(source)) return true;
    Conversion c = {source, target, planes};
    const Picture *read = !target ? source : planes.origin ? planes.origin->picture : NULL;
    if ((read && !resident_fetch(read->frame, accessor->error)) || !reach_planes(accessor, frame, &c.planes))
        return false;
    double start = thread_clock();
    conversion_run(engine, picture_width(source), picture_height(source) - planes.rows, convert_rows, &c);
    profiler_add(accessor->profiler, "CPU", target ? "to the codec's format" : "from the codec's format",
                 start, 0);
    return true;
}

// Up to four rows share their chroma.
static int rows_for_gpu(const Picture *picture, int64_t wanted) {
    return (int)lesser((wanted + 3) / 4 * 4, picture_height(picture));
}

static bool unpack_rgb(const Engine *engine, Accessor *accessor, const Picture *picture, const Port *type,
                       int gpu_rows, bool defers, Frame *frame) {
    Shape shape = shape_make(type->real ? CELL_LEVEL : CELL_BYTE, 2,
                             (int64_t[]){picture_width(picture), picture_height(picture)});
    if (!frame_create(accessor, shape, 3 + type->alpha, false, frame)) return false;
    Planes planes = planes_for(frame, rows_for_gpu(picture, gpu_rows), type->unclamped);
    defers &= planes.rows == picture_height(picture) && !type->alpha;
    if (planes.rows && !(defers ? gpu_defer_unpacking(engine, accessor, frame, picture, planes)
                                : gpu_convert(engine, accessor, frame, picture, false, planes))) {
        frame_release(frame);
        return unpack_rgb(engine, accessor, picture, type, 0, false, frame);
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
                  Tags file_tags, FirstUse *first_use, Frame *frame) {
    Tags tags = frame->tags = picture_tags(picture, file_tags);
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
    bool apart = first_use->apart > 0;
    if (apart) first_use->apart--;
    bool done =
        unpack_rgb(engine, accessor, picture, type, accessor->on_cpu ? 0 : first_use->rgb, !apart, &rgb);
    rgb.tags = tags;
    for (int k = 0; done && !accessor->on_cpu && k < 3; k++) rgb.plane[k]->first_use = &first_use->rgb;
    if (!type->yuv) return *frame = rgb, done;
    done = done &&
           frame_to_yuv(engine, accessor, &rgb,
                        &(YuvOptions){.unclamped = type->unclamped, .unrounded = type->unclamped}, frame);
    frame_release(&rgb);
    return done;
}

void picture_forget_upload(Picture *picture, FirstUse *first_use) {
    if (gpu_forget_upload(picture) && first_use) first_use->apart = FRAMES_APART;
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
    Planes planes = planes_for(rgb, 0, packing.type->unclamped);
    if (packing.origin.picture) planes.origin = &packing.origin;
    for (int k = 0; k < (rgb->plane[3] ? 4 : 3); k++)
        if (buffer_needs_download(rgb->plane[k]))
            planes.rows = (int)greater(planes.rows, rows_for_gpu(picture, rgb->plane[k]->host_from));
    if (!gpu_convert(engine, accessor, rgb, picture, true, planes)) planes.rows = 0;
    return convert_on_cpu(engine, accessor, rgb, picture, picture, planes);
}

// To YUV of another form it goes by way of float RGB, which keeps all of its luma.
static bool pack_yuv(const Engine *engine, Accessor *accessor, const Frame *yuv, Packing packing,
                     Picture *picture) {
    Tags tags = frame_yuv_tags(yuv);
    if (packing.lossless)
        tags = tags_with(tags, TAGS_FIELDS, tags_get(picture_tags(picture, 0), TAGS_FIELDS));
    if (picture_suits(picture, tags)) return native_pack(engine, accessor, yuv, packing.dither, picture);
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

int packing_row_group(const Frame *frame, Packing packing, const Picture *picture) {
    // An odd last column is done by squares of two rows.
    if (packing.type->yuv || !picture_is_yuv(picture) || picture_width(picture) % 2) return 0;
    for (int k = 0; k < (frame->plane[3] ? 4 : 3); k++)
        if (frame->plane[k]->shape.cell != (packing.type->real ? CELL_LEVEL : CELL_BYTE)) return 0;
    Tags tags = picture_tags(picture, 0);
    int group = !tags_get(tags, TAGS_SHIFT_Y) ? 1 : tags_get(tags, TAGS_FIELDS) > FIELDS_PROGRESSIVE ? 4 : 2;
    return picture_height(picture) % group ? 0 : group;
}

static bool suits_held_launch(const Frame *frame, Packing packing, const Picture *picture) {
    int group = packing_row_group(frame, packing, picture);
    return (group == 1 || group == 2) && !(packing.dither && packing.type->real) && !frame->plane[3] &&
           !format_has_alpha(picture->frame->format);
}

bool frame_pack_held(Caller *caller, const Frame *frame, Packing packing, Picture *picture) {
    Planes planes = planes_for(frame, picture_height(picture), packing.type->unclamped);
    if (picture_is_like(packing.origin.picture, picture)) planes.origin = &packing.origin;
    bool taken = false;
    if (suits_held_launch(frame, packing, picture) &&
        !gpu_offer_packing(caller, frame, picture, planes, &taken))
        return false;
    return taken || (scheduler_finish(caller, true) &&
                     frame_pack(caller->engine, caller->accessor, frame, packing, picture));
}
