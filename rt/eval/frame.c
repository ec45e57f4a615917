#include "rt/eval/frame.h"

#include <string.h>

void frame_release(Frame *frame) {
    for (int k = 0; k < 4; k++) buffer_release(frame->plane[k]);
    *frame = (Frame){0};
}

Frame frame_share(const Frame *frame) {
    for (int k = 0; k < 4; k++) buffer_share(frame->plane[k]);
    return *frame;
}

int64_t frame_bytes(const Frame *frame) {
    int64_t bytes = 0;
    for (int k = 0; k < 4 && frame->plane[k]; k++) bytes += (int64_t)shape_bytes(&frame->plane[k]->shape);
    return bytes;
}

bool frame_to_host(Accessor *accessor, const Frame *frame) {
    for (int k = 0; k < 4 && frame->plane[k]; k++)
        if (!buffer_to_host(accessor, frame->plane[k], 0)) return false;
    return true;
}

Buffer *frame_plane(Accessor *accessor, const Frame *frame, int plane, CellType cell) {
    Buffer *from = frame->plane[plane];
    if (from && from->shape.cell == cell) return buffer_share(from);
    Buffer *made =
        buffer_create(accessor, shape_make(cell, 2, (from ? from : frame->plane[0])->shape.size), false);
    if (!made || !buffer_to_host(accessor, made, 0) || (from && !buffer_to_host(accessor, from, 0)))
        return buffer_release(made), NULL;
    if (cell == CELL_BYTE) memset(made->host.bytes, 255, shape_bytes(&made->shape));
    for (int64_t k = 0; cell == CELL_LEVEL && k < made->shape.stride[3]; k++)
        ((float *)made->host.bytes)[k] = from ? (float)(unsigned char)from->host.bytes[k] : 255;
    return made;
}

bool bundle_put_tags(Accessor *accessor, Buffer **bundle, Tags tags) {
    Buffer *cell = buffer_create(accessor, shape_make(CELL_LONG, 1, (int64_t[]){1}), false);
    bool done = cell && buffer_to_host(accessor, cell, 0) && buffer_put(accessor, bundle, BUNDLE_TAGS, cell);
    if (done) *(Tags *)cell->host.bytes = tags;
    buffer_release(cell);
    return done;
}

bool frame_create(Accessor *accessor, Shape shape, int planes, bool zeroed, Frame *frame) {
    for (int k = 0; k < planes; k++)
        if (!(frame->plane[k] = buffer_create(accessor, shape, zeroed))) return false;
    return true;
}

bool frame_create_yuv(Accessor *accessor, CellType cell, int64_t width, int64_t height, Frame *frame) {
    for (int k = 0; k < 3; k++) {
        int x = k && tags_get(frame->tags, TAGS_SHIFT_X), y = k && tags_get(frame->tags, TAGS_SHIFT_Y);
        Shape shape = shape_make(cell, 2, (int64_t[]){(width + x) >> x, (height + y) >> y});
        if (!(frame->plane[k] = buffer_create(accessor, shape, false))) return false;
    }
    return true;
}

bool frame_black(Accessor *accessor, int64_t width, int64_t height, Frame *frame) {
    return frame_create(accessor, shape_make(CELL_BYTE, 2, (int64_t[]){width, height}), 3, true, frame);
}
