#include "rt/media/grey.h"

#include "lang/prelude/yuv_pixel.h"
#include "rt/media/avframe.h"

bool grey_to_array(Accessor *accessor, Frame *frame) {
    const Shape *shape = &frame->plane[0]->shape;
    bool deep = shape->cell == CELL_LEVEL;
    Buffer *array = buffer_create(accessor, shape_make(deep ? CELL_FLOAT : CELL_INT, 2, shape->size), false);
    if (!array || !buffer_to_host(accessor, array, 0) || !frame_to_host(accessor, frame))
        return buffer_release(array), false;
    for (int64_t y = 0; y < shape->size[1]; y++)
        for (int64_t x = 0; x < shape->size[0]; x++) {
            float level[3];
            for (int k = 0; k < 3; k++)
                level[k] = yuv_get_cell(frame->plane[k]->host.bytes, y * shape->stride[0] + x, deep);
            // From differences, so that a grey stays exactly what it was.
            float luma = level[1] + 0.299F * (level[0] - level[1]) + 0.114F * (level[2] - level[1]);
            int64_t at = y * array->shape.stride[0] + x;
            if (deep)
                ((float *)array->host.bytes)[at] = luma;
            else
                ((int32_t *)array->host.bytes)[at] = (int32_t)(luma + 0.5F);
        }
    frame_release(frame);
    frame->plane[0] = array;
    return true;
}

static float level_at(const Buffer *array, int64_t at) {
    const void *cells = array->host.bytes;
    switch (array->shape.cell) {
    case CELL_INT: return (float)((const int32_t *)cells)[at];
    case CELL_LONG: return (float)((const int64_t *)cells)[at];
    case CELL_DOUBLE: return (float)((const double *)cells)[at];
    default: return ((const float *)cells)[at];
    }
}

bool grey_from_array(Accessor *accessor, Buffer *array, const char *path, Frame *frame) {
    const Shape *shape = &array->shape;
    if (shape_is_empty(shape)) return error_set(accessor->error, "%s: cannot write an empty picture", path);
    if (!avframe_check_size(path, shape->size[0], shape->size[1], accessor->error) ||
        !frame_create(accessor, shape_make(CELL_LEVEL, 2, shape->size), 1, false, frame) ||
        !frame_to_host(accessor, frame) || !buffer_to_host(accessor, array, 0))
        return false;
    Buffer *plane = frame->plane[0];
    for (int64_t y = 0; y < shape->size[1]; y++)
        for (int64_t x = 0; x < shape->size[0]; x++)
            ((float *)plane->host.bytes)[y * plane->shape.stride[0] + x] =
                level_at(array, y * shape->stride[0] + x);
    for (int k = 1; k < 3; k++) frame->plane[k] = buffer_share(plane);
    return true;
}
