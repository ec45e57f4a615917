#include "rt/media/native.h"

#include "rt/media/frame.h"
#include "rt/media/rows.h"
#include "rt/thread.h"

typedef struct {
    CodeTask plane[4];
    int count, shift_y;
    bool packing;
} Copy;

static void copy_rows(void *context, int top, int bottom) {
    const Copy *copy = context;
    for (int k = 0; k < copy->count; k++) {
        int shift = k == 1 || k == 2 ? copy->shift_y : 0;
        rows_convert_codes(&copy->plane[k], copy->packing, top >> shift, AV_CEIL_RSHIFT(bottom, shift));
    }
}

static bool copy_planes(const Engine *engine, Link *link, const Frame *frame, const AVFrame *codes,
                        bool packing, bool dither) {
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(codes->format);
    int depth = format_depth(codes->format);
    Copy copy = {.count = frame->plane[3] ? layout->nb_components : 3,
                 .shift_y = layout->log2_chroma_h,
                 .packing = packing};
    float most = (float)((1 << depth) - 1);
    for (int k = 0; k < copy.count; k++) {
        Buffer *plane = frame->plane[k];
        if (!buffer_to_host(link, plane, 0)) return false;
        bool deep = plane->shape.cell == CELL_LEVEL;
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
    double start = thread_clock();
    conversion_run(engine, codes->width, codes->height, copy_rows, &copy);
    ledger_add(link->ledger, "CPU", packing ? "to the codec's format" : "from the codec's format", start, 0);
    return true;
}

bool native_unpack(const Engine *engine, Link *link, const Picture *picture, CellType cell, bool alpha,
                   Frame *frame) {
    const AVFrame *codes = picture->frame;
    if (!frame_create_yuv(link, cell, codes->width, codes->height, frame)) return false;
    if (alpha && !(frame->plane[3] = format_has_alpha(codes->format)
                                         ? buffer_create(link, frame->plane[0]->shape, false)
                                         : frame_plane(link, frame, 3, cell)))
        return false;
    return copy_planes(engine, link, frame, codes, false, false);
}

bool native_pack(const Engine *engine, Link *link, const Frame *frame, bool dither, Picture *picture) {
    Frame whole = frame_share(frame);
    bool done = (whole.plane[3] || !format_has_alpha(picture->frame->format) ||
                 (whole.plane[3] = frame_plane(link, frame, 3, CELL_BYTE))) &&
                copy_planes(engine, link, &whole, picture->frame, true, dither);
    frame_release(&whole);
    return done;
}
