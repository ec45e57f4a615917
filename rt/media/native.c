#include "rt/media/native.h"

#include "rt/convert/rows.h"
#include "rt/media/pixel_format.h"
#include "rt/media/resident.h"
#include "rt/thread.h"

typedef struct {
    CodeTask plane[4];
    int count, shift_y;
    bool packing;
} Copy;

static void copy_rows(void *context, int64_t top, int64_t bottom) {
    const Copy *copy = context;
    for (int k = 0; k < copy->count; k++) {
        int shift = k == 1 || k == 2 ? copy->shift_y : 0;
        if (copy->plane[k].width)
            rows_convert_codes(&copy->plane[k], copy->packing, (int)top >> shift,
                               AV_CEIL_RSHIFT((int)bottom, shift), rows_best_level());
    }
}

static void unreference(void *lender) {
    AVBufferRef *reference = lender;
    av_buffer_unref(&reference);
}

// Kernels want aligned rows, and may read a little past the last.
static bool borrow_codes(Buffer *plane, const AVFrame *codes, int k) {
    const AVBufferRef *memory = av_frame_get_plane_buffer((AVFrame *)codes, k);
    if (!memory || codes->linesize[k] != plane->shape.stride[0] ||
        (uintptr_t)codes->data[k] % ROW_ALIGNMENT ||
        memory->data + memory->size - codes->data[k] < (ptrdiff_t)shape_bytes(&plane->shape) + OVERREAD)
        return false;
    AVBufferRef *reference = av_buffer_ref(memory);
    if (reference) buffer_borrow(plane, codes->data[k], reference, unreference);
    return reference;
}

static void release_plane(void *plane, uint8_t *data) {
    (void)data;
    buffer_release(plane);
}

// An odd size may be padded later, in place.
static bool lend_plane(Buffer *plane, AVFrame *codes, int k) {
    if (codes->width % 2 || codes->height % 2) return false;
    // The first is the picture's own memory, for the planes that are copied.
    int free_slot = 1;
    while (codes->buf[free_slot]) free_slot++;
    uint8_t *cells = (uint8_t *)plane->host.bytes;
    if (!(codes->buf[free_slot] = av_buffer_create(cells, shape_bytes(&plane->shape), release_plane, plane,
                                                   AV_BUFFER_FLAG_READONLY)))
        return false;
    buffer_share(plane);
    codes->data[k] = cells, codes->linesize[k] = (int)plane->shape.stride[0];
    return true;
}

static bool copy_planes(const Engine *engine, Accessor *accessor, const Frame *frame, AVFrame *codes,
                        bool packing, bool dither) {
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(codes->format);
    int depth = format_depth(codes->format);
    Copy copy = {.count = frame->plane[3] ? layout->nb_components : 3,
                 .shift_y = layout->log2_chroma_h,
                 .packing = packing};
    bool any = false;
    float most = (float)((1 << depth) - 1);
    for (int k = 0; k < copy.count; k++) {
        Buffer *plane = frame->plane[k];
        bool deep = plane->shape.cell == CELL_LEVEL, same = !deep && depth == 8;
        if (same && !packing && borrow_codes(plane, codes, k)) continue;
        if (!buffer_to_host(accessor, plane, 0)) return false;
        if (same && packing && lend_plane(plane, codes, k)) continue;
        any = true;
        copy.plane[k] = (CodeTask){.codes = codes->data[k],
                                   .cells = plane->host.bytes,
                                   .code_stride = codes->linesize[k],
                                   .cell_stride = plane->shape.stride[0],
                                   .width = (int)plane->shape.size[0],
                                   .wide = depth > 8,
                                   .deep = deep,
                                   .dither = dither && deep && k < 3,
                                   .scale = k < 3 ? (float)(1 << (depth - 8)) : most / 255,
                                   .most = most};
    }
    if (!any) return true;
    double start = thread_clock();
    conversion_run(engine, codes->width, codes->height, copy_rows, &copy);
    profiler_add(accessor->profiler, "CPU", packing ? "to the codec's format" : "from the codec's format",
                 start, 0);
    return true;
}

bool native_unpack(const Engine *engine, Accessor *accessor, const Picture *picture, CellType cell,
                   bool alpha, Frame *frame) {
    AVFrame *codes = picture->frame;
    if (!frame_create_yuv(accessor, cell, codes->width, codes->height, frame)) return false;
    if (alpha && !(frame->plane[3] = format_has_alpha(codes->format)
                                         ? buffer_create(accessor, frame->plane[0]->shape, false)
                                         : frame_plane(accessor, frame, 3, cell)))
        return false;
    return resident_fetch(codes, accessor->error) &&
           copy_planes(engine, accessor, frame, codes, false, false);
}

bool native_unpack_on_gpu(Accessor *accessor, const Picture *picture, Frame *frame) {
    const AVFrame *codes = picture->frame;
    size_t offsets[3];
    Buffer *samples = resident_samples(codes, accessor->gpu, offsets);
    bool copied = samples && format_depth(codes->format) == 8 &&
                  frame_create_yuv(accessor, CELL_BYTE, codes->width, codes->height, frame);
    for (int k = 0; copied && k < 3; k++) {
        Buffer *plane = frame->plane[k];
        copied = buffer_to_device(accessor, plane, plane->shape.rows) &&
                 accessor_pick(accessor, buffer_allocation(accessor, plane),
                               buffer_allocation(accessor, samples), offsets[k], shape_bytes(&plane->shape));
    }
    if (samples && accessor_finish(accessor) && copied) return true;
    Tags tags = frame->tags;
    frame_release(frame);
    frame->tags = tags;
    return false;
}

bool native_pack(const Engine *engine, Accessor *accessor, const Frame *frame, bool dither,
                 Picture *picture) {
    Frame whole = frame_share(frame);
    bool done = (whole.plane[3] || !format_has_alpha(picture->frame->format) ||
                 (whole.plane[3] = frame_plane(accessor, frame, 3, CELL_BYTE))) &&
                copy_planes(engine, accessor, &whole, picture->frame, true, dither);
    frame_release(&whole);
    return done;
}
