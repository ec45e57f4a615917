#include "rt/eval/convert.h"

#include "rt/convert/rows.h"
#include "rt/convert/yuv.h"
#include "rt/schedule/unpacking.h"
#include "rt/thread.h"

#include <string.h>

enum { BAND_PIXELS = 1 << 17 };

void conversion_run(const Engine *engine, int width, int height, BandWork *work, void *context) {
    pool_run_bands(engine->pool, height, (BAND_PIXELS / width + 4) / 4 * 4, work, context);
}

Tags frame_yuv_tags(const Frame *yuv) {
    Tags tags = yuv->tags;
    for (int d = 0; d < 2; d++) {
        int64_t side = yuv->plane[0]->shape.size[d];
        if (side > 1)
            tags = tags_with(tags, d ? TAGS_SHIFT_Y : TAGS_SHIFT_X, yuv->plane[1]->shape.size[d] < side);
    }
    return tags;
}

typedef struct {
    const Frame *rgb, *yuv, *origin;
    bool packing;
    YuvTask task;
} FrameConversion;

static FrameConversion describe(const Frame *rgb, const Frame *yuv, bool packing, bool unclamped,
                                bool unrounded) {
    const Shape *shape = &rgb->plane[0]->shape;
    Tags tags = frame_yuv_tags(yuv);
    FrameConversion c = {rgb,
                         yuv,
                         NULL,
                         packing,
                         {.stride = shape->stride[0],
                          .width = (int)shape->size[0],
                          .height = (int)shape->size[1],
                          .shift_x = tags_get(tags, TAGS_SHIFT_X),
                          .shift_y = tags_get(tags, TAGS_SHIFT_Y),
                          .sample_type = yuv->plane[0]->shape.cell == CELL_LEVEL ? YUV_FLOATS : YUV_BYTES,
                          .deep = shape->cell == CELL_LEVEL}};
    yuv_prepare(&c.task, tags, unclamped, unrounded);
    return c;
}

static bool reach_all(Accessor *accessor, FrameConversion *c, bool on_device) {
    YuvTask *task = &c->task;
    for (int k = 0; k < 3; k++) {
        const Shape *shape = &c->yuv->plane[k]->shape;
        task->origin_stride[k] = task->native_stride[k] = shape->stride[0] * cell_bytes(shape->cell);
        if (!(task->plane[k] = buffer_cells(accessor, c->rgb->plane[k], on_device)) ||
            !(task->native[k] = (unsigned char *)buffer_cells(accessor, c->yuv->plane[k], on_device)) ||
            (c->origin &&
             !(task->origin[k] = (unsigned char *)buffer_cells(accessor, c->origin->plane[k], on_device))))
            return false;
    }
    return true;
}

static void convert_rows(void *context, int64_t top, int64_t bottom) {
    const FrameConversion *c = context;
    rows_convert_yuv(&c->task, c->packing, (int)top, (int)bottom, rows_best_level());
}

static bool convert(const Engine *engine, Accessor *accessor, FrameConversion *c) {
    bool on_gpu = engine->place == PLACE_GPU && !accessor->on_cpu;
    for (int k = 0; k < 3; k++) on_gpu |= buffer_needs_download((c->packing ? c->rgb : c->yuv)->plane[k]);
    GpuCode *code = on_gpu && gpu_is_ready(accessor->gpu) ? conversion_code(engine, accessor->gpu) : NULL;
    if (!reach_all(accessor, c, code != NULL)) return false;
    double start = thread_clock();
    if (!code) conversion_run(engine, c->task.width, c->task.height, convert_rows, c);
    if (code && !(conversion_launch(accessor, code, &c->task, c->packing) && accessor_finish(accessor)))
        return false;
    profiler_add(accessor->profiler, code ? "GPU" : "CPU", c->packing ? "RGB to YUV" : "YUV to RGB", start,
                 0);
    return true;
}

bool frame_to_rgb(const Engine *engine, Accessor *accessor, const Frame *yuv, CellType cell, bool unclamped,
                  Frame *rgb) {
    *rgb = (Frame){.plane[3] = buffer_share(yuv->plane[3]), .tags = yuv->tags};
    if (!frame_create(accessor, shape_make(cell, 2, yuv->plane[0]->shape.size), 3, false, rgb)) return false;
    FrameConversion c = describe(rgb, yuv, false, unclamped, false);
    return convert(engine, accessor, &c);
}

static bool is_like(const Buffer *a, const Buffer *b) {
    return a && a->shape.cell == b->shape.cell &&
           memcmp(a->shape.size, b->shape.size, sizeof a->shape.size) == 0;
}

bool frame_to_yuv(const Engine *engine, Accessor *accessor, const Frame *rgb, const YuvOptions *options,
                  Frame *yuv) {
    const Shape *shape = &rgb->plane[0]->shape;
    *yuv = (Frame){.plane[3] = buffer_share(rgb->plane[3]), .tags = rgb->tags};
    if (!frame_create_yuv(accessor, options->shallow ? CELL_BYTE : shape->cell, shape->size[0],
                          shape->size[1], yuv))
        return false;
    FrameConversion c = describe(rgb, yuv, true, options->unclamped, options->unrounded);
    if (is_like(options->origin.plane[0], yuv->plane[0]) &&
        is_like(options->origin.plane[1], yuv->plane[1])) {
        c.origin = &options->origin;
        yuv_prepare_origin(&c.task, options->origin_deep, options->origin_unclamped);
    }
    return convert(engine, accessor, &c);
}
