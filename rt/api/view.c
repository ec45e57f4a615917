// Images and arrays from and to the caller's memory: what a port takes of one.
#include "rt/api/view.h"

#include "rt/api/cells.h"
#include "rt/api/context.h"
#include "rt/api/error.h"
#include "rt/api/transfer.h"
#include "rt/api/value.h"
#include "rt/api/yuv.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *cell_name(vplang_cell cell) {
    return (const char *[]){"uint8", "uint16", "uint32", "uint64",  "int8",
                            "int16", "int32",  "int64",  "float32", "float64"}[cell];
}

vplang_view vplang_interleaved(void *data, vplang_cell cell, int64_t width, int64_t height, int channels,
                               int64_t row_bytes) {
    vplang_view view = {.cell = cell, .rank = 2, .size = {width, height}, .channels = channels};
    int64_t bytes = transfer_cell_bytes(cell), pixel = bytes * channels;
    for (int k = 0; data && k < channels && k < 4; k++)
        view.plane[k] =
            (vplang_plane){(char *)data + k * bytes, {pixel, row_bytes ? row_bytes : width * pixel}};
    return view;
}

// `port` is where the value is going, or NULL while that is not known.
static Port port_of_view(const vplang_view *view, bool image, const vplang_port *port) {
    bool whole = !port || port->typed;
    return (Port){.kind = image ? PORT_IMAGE : PORT_ARRAY,
                  .real = image ? view->cell != VPLANG_UINT8 : view->cell >= VPLANG_FLOAT32,
                  .wide = whole && (transfer_cell_bytes(view->cell) == 8 || view->cell == VPLANG_UINT32),
                  .alpha = view->channels == 4,
                  .rank = image ? 0 : view->rank,
                  .unclamped = whole && image && view->cell == VPLANG_FLOAT32,
                  .grey = image && view->channels == 1};
}

static vplang_status fail_to_fit(vplang_error **error, bool wide, const vplang_port *port) {
    if (wide) return fail_with(error, VPLANG_MISUSE, "an array's integers must fit in 64 bits, with a sign");
    return fail_with(error, VPLANG_MISUSE,
                     "the integers of '%s' must fit in 32 bits, unless it is declared (int64 array)",
                     port->name);
}

// How an RGB or grey image becomes YUV: as a file does that says nothing of it.
static Tags usual_tags(const vplang_view *view) {
    enum { LEAST_HD_HEIGHT = 720 };
    Tags tags = tags_with(0, TAGS_MATRIX, view->size[1] >= LEAST_HD_HEIGHT ? MATRIX_BT709 : MATRIX_BT601);
    return tags_with(tags, TAGS_RANGE, view->channels == 1 ? RANGE_FULL : RANGE_LIMITED);
}

// For a view whose layout is sound.
static vplang_value *take_cells(vplang_context *context, const vplang_view *view, bool image, bool lent,
                                const vplang_port *destination, vplang_error **error) {
    Port port = port_of_view(view, image, destination);
    CellType cell = image ? (port.real ? CELL_LEVEL : CELL_BYTE) : array_cell_type(port.real, port.wide);
    Error cause;
    Accessor accessor = engine_accessor(&context->engine, &cause);
    Frame frame = {.tags = image ? usual_tags(view) : 0};
    if (!frame_create(&accessor, shape_make(cell, view->rank, view->size), view->channels, false, &frame))
        return frame_release(&frame), fail_for_memory(error), NULL;
    TransferMode mode = {.unclamped = port.unclamped};
    RowConversion *conversion = NULL;
    vplang_status status = VPLANG_OK;
    if (!lent || view->cuda)
        status = transfer_frame(context, view, &frame, &mode, error);
    else if (!(conversion = transfer_in_rows(view, &frame, mode)))
        status = fail_for_memory(error);
    if (status == VPLANG_OK && mode.misfit && !image)
        status = fail_to_fit(error, port.wide || !destination, destination);
    for (int k = 0; status == VPLANG_OK && view->cuda && k < view->channels; k++)
        buffer_device_wrote(context->engine.gpu, frame.plane[k],
                            frame.plane[k]->shape.rows * !shape_is_empty(&frame.plane[k]->shape));
    for (int k = 1; port.grey && k < 3; k++) frame.plane[k] = buffer_share(frame.plane[0]);
    vplang_value *value = status == VPLANG_OK ? value_create(context, &port, &frame, NULL) : NULL;
    if (value) {
        value->on_device = view->cuda, value->own.conversion = conversion;
        value->provisional = !destination && (port.wide || port.unclamped), value->outside = mode.misfit;
    }
    if (!value) free(conversion);
    if (!value && status == VPLANG_OK) fail_for_memory(error);
    frame_release(&frame);
    return value;
}

static vplang_value *take_view(vplang_context *context, const vplang_view *view, bool image,
                               const vplang_port *borrower, vplang_error **error) {
    const char *problem = transfer_view_problem(view, image);
    if (problem) return fail_with(error, VPLANG_MISUSE, "%s", problem), NULL;
    if (!context_is_usable(context, error)) return NULL;
    return take_cells(context, view, image, image && borrower, borrower, error);
}

vplang_value *vplang_image(vplang_context *context, const vplang_view *view, vplang_error **error) {
    return take_view(context, view, true, NULL, error);
}

vplang_value *vplang_array(vplang_context *context, const vplang_view *view, vplang_error **error) {
    return take_view(context, view, false, NULL, error);
}

vplang_value *view_borrow(vplang_context *context, const vplang_port *port, const vplang_view *view,
                          vplang_error **error) {
    return take_view(context, view, port->kind != VPLANG_ARRAY, port, error);
}

// A provisional value's own planes, on the side where they were made.
static vplang_view view_of_value(const vplang_value *value) {
    const vplang_type *type = &value->type;
    bool image = type->kind == VPLANG_IMAGE;
    vplang_view view = {.cell = image ? (vplang_cell)THEIR_LEVEL : type->cell,
                        .rank = type->rank,
                        .channels = !image || value->port.grey ? 1 : 3 + type->alpha,
                        .cuda = value->on_device};
    memcpy(view.size, type->size, sizeof view.size);
    for (int k = 0; k < view.channels; k++) {
        const Buffer *plane = value_frame(value)->plane[k];
        view.plane[k].data = view.cuda ? plane->device[0].bytes : plane->host.bytes;
        for (int d = 0; d < 4; d++)
            view.plane[k].stride[d] = cell_bytes(plane->shape.cell) * (d ? plane->shape.stride[d - 1] : 1);
    }
    return view;
}

vplang_value *view_for_port(vplang_value *value, const vplang_port *port, vplang_error **error) {
    if (value->provisional && value->port.yuv) return yuv_for_port(value, port, error);
    if (!value->provisional || port->typed) return vplang_value_retain(value);
    bool image = value->type.kind == VPLANG_IMAGE;
    if (!image || value->outside) {
        vplang_view view = view_of_value(value);
        return take_cells(value->context, &view, image, false, port, error);
    }
    Port clamped = value->port;
    clamped.unclamped = false;
    vplang_value *same = value_create(value->context, &clamped, value_frame(value), NULL);
    if (!same) return fail_for_memory(error), NULL;
    same->on_device = value->on_device;
    return same;
}

static bool has_size(const vplang_view *view, const int64_t wanted[4], Error *error) {
    for (int d = 0; d < 4; d++) {
        int64_t size = d < view->rank ? view->size[d] : 1;
        if (size != wanted[d])
            return error_set(error, "the view's size[%d] is %" PRId64 ", but the value's is %" PRId64, d,
                             size, wanted[d]);
    }
    return true;
}

RowConversion *view_writer(const vplang_view *view, const Frame *frame, bool unclamped, Error *error) {
    const char *problem = view->cuda ? "a target must be on the host" : transfer_view_problem(view, true);
    if (problem) return error_set(error, "%s", problem), NULL;
    if (!has_size(view, frame->plane[0]->shape.size, error)) return NULL;
    RowConversion *conversion =
        transfer_in_rows(view, frame, (TransferMode){.giving = true, .unclamped = unclamped});
    if (!conversion) error_set(error, "out of memory");
    return conversion;
}

vplang_status vplang_read(const vplang_value *value, const vplang_view *view, vplang_error **error) {
    if (!value || (value->type.kind != VPLANG_IMAGE && value->type.kind != VPLANG_ARRAY))
        return fail_with(error, VPLANG_MISUSE, "only an image or an array can be read into a view");
    const vplang_type *type = &value->type;
    const char *problem = transfer_view_problem(view, type->kind == VPLANG_IMAGE);
    if (problem) return fail_with(error, VPLANG_MISUSE, "%s", problem);
    if (type->kind == VPLANG_ARRAY && view->cell != type->cell)
        return fail_with(error, VPLANG_MISUSE, "this array's cells are %s", cell_name(type->cell));
    Error cause;
    if (!has_size(view, type->size, &cause)) return fail_with(error, VPLANG_MISUSE, "%s", cause.message);
    if (!context_is_usable(value->context, error)) return VPLANG_MISUSE;
    Frame frame = {0};
    vplang_status status =
        value_as_rgb(value, &frame, &cause)
            ? transfer_frame(value->context, view, &frame,
                             &(TransferMode){.giving = true, .unclamped = type->unclamped}, error)
            : fail_with(error, VPLANG_FAILED, "%s", cause.message);
    frame_release(&frame);
    return status;
}
