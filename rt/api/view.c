// Images and arrays from and to the caller's memory. Kernels want planes with padded rows, so each way is a
// conversion: one pass on the side where that memory is, or a stage of a run's pipeline.
#include "rt/api/handles.h"

#include "rt/api/cells.h"
#include "rt/media/rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

extern const char embedded_cells_h[];

enum { BAND_CELLS = 1 << 16, GPU_BLOCK_THREADS = 256 };

_Static_assert((int)THEIR_FLOAT64 == (int)VPLANG_FLOAT64 && (int)OUR_LONG == (int)CELL_LONG,
               "cells.h follows");

typedef struct {
    CellTask channel[4];
    int channels;
    bool giving;
    bool interleaved; // `rgb` does all the channels at once
    RgbTask rgb;
    int64_t rows, band;
    atomic_int misfit;
} Transfer;

static int their_bytes(vplang_cell cell) {
    static const int bytes[] = {1, 2, 4, 8, 1, 2, 4, 8, 4, 8};
    return (unsigned)cell <= VPLANG_FLOAT64 ? bytes[cell] : 1;
}

static const char *cell_name(vplang_cell cell) {
    return (const char *[]){"uint8", "uint16", "uint32", "uint64",  "int8",
                            "int16", "int32",  "int64",  "float32", "float64"}[cell];
}

vplang_view vplang_interleaved(void *data, vplang_cell cell, int64_t width, int64_t height, int channels,
                               int64_t row_bytes) {
    vplang_view view = {.cell = cell, .rank = 2, .size = {width, height}, .channels = channels};
    int64_t bytes = their_bytes(cell), pixel = bytes * channels;
    for (int k = 0; data && k < channels && k < 4; k++)
        view.plane[k] =
            (vplang_plane){(char *)data + k * bytes, {pixel, row_bytes ? row_bytes : width * pixel}};
    return view;
}

// The loops below are compiled once for each common layout, by making these arguments constants.
ROWS_INLINE int convert_run(const CellTask *task, int64_t row, bool giving, int their, int our, int planes,
                            int64_t step) {
    char *restrict cells = cells_row(task, row);
    void *const plane[3] = {task->plane[0], task->plane[1], task->plane[2]};
    int64_t start = row * task->row, width = task->size[0];
    int misfit = 0;
    for (int64_t x = 0; giving && x < width; x++)
        cells_give(cells + x * step, their, plane, planes, start + x, our);
    for (int64_t x = 0; !giving && x < width; x++)
        misfit |= cells_take(cells + x * step, their, plane[0], start + x, our);
    return misfit;
}

ROWS_INLINE int convert_cells(const CellTask *task, int64_t row, bool giving, int their, int our,
                              int64_t bytes) {
    int64_t step = task->stride[0];
    if (task->planes == 3) return convert_run(task, row, true, their, our, 3, step);
    if (step == bytes) return convert_run(task, row, giving, their, our, 1, bytes);
    if (step == 3 * bytes) return convert_run(task, row, giving, their, our, 1, 3 * bytes);
    return convert_run(task, row, giving, their, our, 1, step);
}

ROWS_INLINE int convert_row(const CellTask *task, int64_t row, bool giving) {
    int their = task->their, our = task->our;
    if (!task->planes) return convert_run(task, row, true, their, OUR_BYTE, 0, task->stride[0]);
    if (their == THEIR_UINT8 && our == OUR_BYTE)
        return convert_cells(task, row, giving, THEIR_UINT8, OUR_BYTE, 1);
    if (their == THEIR_UINT16 && our == OUR_LEVEL)
        return convert_cells(task, row, giving, THEIR_UINT16, OUR_LEVEL, 2);
    if (their == THEIR_FLOAT32 && our == OUR_LEVEL)
        return convert_cells(task, row, giving, THEIR_FLOAT32, OUR_LEVEL, 4);
    if (their == THEIR_FLOAT32 && our == OUR_UNCLAMPED)
        return convert_cells(task, row, giving, THEIR_FLOAT32, OUR_UNCLAMPED, 4);
    if (our == OUR_DOUBLE) return convert_cells(task, row, giving, THEIR_FLOAT64, OUR_DOUBLE, 8);
    if (their == THEIR_INT64 && our == OUR_LONG)
        return convert_cells(task, row, giving, THEIR_INT64, OUR_LONG, 8);
    if (their == THEIR_FLOAT32 && our == OUR_FLOAT)
        return convert_cells(task, row, giving, THEIR_FLOAT32, OUR_FLOAT, 4);
    if (their == THEIR_INT32 && our == OUR_INT)
        return convert_cells(task, row, giving, THEIR_INT32, OUR_INT, 4);
    return convert_run(task, row, giving, their, our, task->planes, task->stride[0]);
}

ROWS_INLINE void convert_rows(Transfer *transfer, int64_t top, int64_t bottom) {
    for (int64_t row = top; row < bottom; row++)
        for (int k = 0; k < transfer->channels; k++)
            if (convert_row(&transfer->channel[k], row, transfer->giving)) transfer->misfit = 1;
}

ROWS_AVX2 static void convert_rows_avx2(Transfer *transfer, int64_t top, int64_t bottom) {
    convert_rows(transfer, top, bottom);
}

static void convert(Transfer *transfer, int64_t top, int64_t bottom) {
    VectorLevel level = rows_best_level();
    if (transfer->interleaved)
        rows_convert_rgb(&transfer->rgb, transfer->giving, (int)top, (int)bottom, level);
    else if (level == VECTORS_BASE)
        convert_rows(transfer, top, bottom);
    else
        convert_rows_avx2(transfer, top, bottom);
}

static void convert_band(void *context, int64_t item, int worker) {
    (void)worker;
    Transfer *transfer = context;
    int64_t top = item * transfer->band;
    convert(transfer, top, top + transfer->band < transfer->rows ? top + transfer->band : transfer->rows);
}

// RGB, BGR, RGBA, ARGB and the like, in bytes or words, are what the codecs' loops do.
static bool find_interleaving(Transfer *transfer) {
    const CellTask *first = transfer->channel;
    int count = transfer->channels;
    if (count < 3 || first->their > THEIR_UINT16) return false;
    int64_t bytes = their_bytes((vplang_cell)first->their);
    char *start = first->data;
    for (int k = 1; k < count; k++)
        if ((uintptr_t)first[k].data < (uintptr_t)start) start = first[k].data;
    RgbTask *rgb = &transfer->rgb;
    *rgb = (RgbTask){.pixels = (uint8_t *)start,
                     .pixel_stride = first->stride[1],
                     .width = (int)first->size[0],
                     .channels = count,
                     .wide = bytes == 2,
                     .planes = {.stride = first->row, .deep = first->our == OUR_LEVEL}};
    for (int k = 0; k < count; k++) {
        uintptr_t place = ((uintptr_t)first[k].data - (uintptr_t)start) / (uintptr_t)bytes;
        if (place >= (uintptr_t)count || rgb->planes.plane[place] || first[k].planes != 1 ||
            first[k].our != first->our || first[k].row != first->row || first[k].stride[0] != count * bytes ||
            first[k].stride[1] != first->stride[1])
            return false;
        rgb->planes.plane[place] = first[k].plane[0];
    }
    return true;
}

static void transfer_on_cpu(const Engine *engine, Transfer *transfer) {
    transfer->interleaved = find_interleaving(transfer);
    transfer->band = BAND_CELLS / transfer->channel->size[0] + 1;
    pool_run(engine->pool, (transfer->rows + transfer->band - 1) / transfer->band, pool_threads(engine->pool),
             convert_band, transfer);
}

static bool transfer_on_gpu(Link *link, Transfer *transfer, void *stream) {
    GpuCode *code = gpu_request(link->gpu, embedded_cells_h);
    if (!gpu_module(link->gpu, code, true) || gpu_failure(link->gpu))
        return error_set(link->error, "the GPU cannot be used: %s", gpu_failure(link->gpu));
    Block flag = {0};
    int misfit = 0;
    int our = transfer->channel->our;
    bool checks = !transfer->giving && (our == OUR_INT || our == OUR_LONG || our == OUR_UNCLAMPED);
    int64_t blocks =
        (transfer->rows * transfer->channel->size[0] + GPU_BLOCK_THREADS - 1) / GPU_BLOCK_THREADS;
    bool done = link_check(link, device_await_stream(gpu_device(link->gpu), stream, link->error)) &&
                (!checks || (memory_take(link, SIDE_DEVICE, sizeof misfit, &flag) &&
                             link_zero(link, &flag, 0, sizeof misfit)));
    for (int k = 0; done && k < transfer->channels; k++) {
        transfer->channel[k].misfit = (int *)flag.bytes;
        done = link_launch(link, &(KernelCall){code, transfer->giving ? "vp_cells_give" : "vp_cells_take",
                                               (unsigned)blocks, GPU_BLOCK_THREADS, &transfer->channel[k],
                                               .size = sizeof(CellTask)});
    }
    done = done && (checks ? link_download(link, &misfit, flag.bytes, sizeof misfit) : link_finish(link));
    memory_give(link->memory, &flag);
    transfer->misfit = misfit;
    return done;
}

static void *reach(Link *link, Buffer *plane, bool cuda) {
    if (!(cuda ? buffer_to_device(link, plane, plane->shape.rows) : buffer_to_host(link, plane, 0)))
        return NULL;
    return cuda ? plane->device.bytes : plane->host.bytes;
}

// All but the addresses of the planes.
static Transfer describe(const vplang_view *view, const Frame *frame, bool giving, bool unclamped) {
    Transfer transfer = {.channels = view->channels, .giving = giving, .rows = frame->plane[0]->shape.rows};
    for (int k = 0; k < view->channels; k++) {
        Buffer *const *planes = frame->plane + k;
        const Shape *shape = &(planes[0] ? planes[0] : frame->plane[0])->shape;
        bool luma = view->channels == 1 && planes[1] && (planes[1] != planes[0] || planes[2] != planes[0]);
        CellTask *task = &transfer.channel[k];
        *task = (CellTask){.data = view->plane[k].data,
                           .row = shape->stride[0],
                           .their = (int)view->cell,
                           .our = unclamped && view->cell == VPLANG_FLOAT32 && shape->cell == CELL_LEVEL
                                      ? OUR_UNCLAMPED
                                      : (int)shape->cell,
                           .planes = luma ? 3 : planes[0] != NULL};
        for (int d = 0; d < 4; d++) {
            task->size[d] = shape->size[d];
            task->stride[d] = d < view->rank ? view->plane[k].stride[d] : 0;
        }
    }
    return transfer;
}

typedef struct {
    RowConversion conversion; // first, as the scheduler passes its address back
    Transfer whole;
} ViewConversion;

static void convert_part(const RowConversion *conversion, char *const planes[4], const int64_t strides[4],
                         int64_t top, int64_t count) {
    Transfer part = ((const ViewConversion *)conversion)->whole;
    for (int k = 0; k < part.channels; k++) {
        CellTask *task = &part.channel[k];
        task->data += top * task->stride[1];
        task->row = strides[k];
        for (int n = 0; n < task->planes; n++) task->plane[n] = planes[k + n];
    }
    part.interleaved = find_interleaving(&part);
    convert(&part, 0, count);
}

// NULL when memory runs out.
static RowConversion *conversion_create(const vplang_view *view, const Frame *frame, bool giving,
                                        bool unclamped) {
    ViewConversion *made = malloc(sizeof *made);
    if (!made) return NULL;
    *made =
        (ViewConversion){{.run = convert_part, .fills = !giving}, describe(view, frame, giving, unclamped)};
    for (int k = 0; k < view->channels; k++) made->conversion.planes += made->whole.channel[k].planes;
    return &made->conversion;
}

// Moves the cells between the view and the frame, which have the same size.
static vplang_status transfer_frame(const vplang_context *context, const vplang_view *view,
                                    const Frame *frame, Transfer *transfer, vplang_error **error) {
    const Engine *engine = &context->engine;
    if (shape_is_empty(&frame->plane[0]->shape)) return VPLANG_OK;
    if (view->cuda && !context_require_gpu(context, error)) return VPLANG_FAILED;
    Error cause;
    Link link = {engine->memory, engine->gpu, NULL, &cause, NULL};
    Visit visit = visit_begin(context);
    bool done = true;
    for (int k = 0; k < view->channels; k++)
        for (int n = 0; done && n < transfer->channel[k].planes; n++)
            done = (transfer->channel[k].plane[n] = reach(&link, frame->plane[k + n], view->cuda)) != NULL;
    if (done && view->cuda) done = transfer_on_gpu(&link, transfer, view->stream);
    if (done && !view->cuda) transfer_on_cpu(engine, transfer);
    link_close(&link);
    visit_end(visit);
    return done ? VPLANG_OK : fail_with(error, VPLANG_FAILED, "%s", cause.message);
}

static const char *layout_problem(const vplang_view *view, bool image) {
    if (!view) return "there is no view";
    if ((unsigned)view->cell > VPLANG_FLOAT64) return "the view's cell is no vplang_cell";
    if (image && view->cell > VPLANG_UINT16 && view->cell != VPLANG_FLOAT32)
        return "an image's cells are uint8, uint16 or float32";
    if (image && (view->rank != 2 || (view->channels != 1 && view->channels != 3 && view->channels != 4)))
        return "an image has 2 dimensions, and 1, 3 or 4 channels";
    if (!image && (view->rank < 1 || view->rank > 4 || view->channels != 1))
        return "an array has 1 to 4 dimensions, and 1 channel";
    const char *problem = ir_shape_problem(image ? CELL_BYTE : CELL_INT, view->rank, view->size);
    for (int d = 0; d < view->rank; d++)
        if (problem || !view->size[d]) return problem;
    for (int k = 0; k < view->channels; k++) {
        uintptr_t bits = (uintptr_t)view->plane[k].data;
        if (!bits) return "a channel of the view has no data";
        for (int d = 0; d < view->rank; d++)
            bits |= view->size[d] > 1 ? (uintptr_t)view->plane[k].stride[d] : 0;
        if (bits & (uintptr_t)(their_bytes(view->cell) - 1)) return "the cells are not aligned to their size";
    }
    return NULL;
}

// `port` is where the value is going, or NULL while that is not known.
static Port port_of_view(const vplang_view *view, bool image, const vplang_port *port) {
    bool whole = !port || port->typed;
    return (Port){.kind = image ? PORT_IMAGE : PORT_ARRAY,
                  .real = image ? view->cell != VPLANG_UINT8 : view->cell >= VPLANG_FLOAT32,
                  .wide = whole && (their_bytes(view->cell) == 8 || view->cell == VPLANG_UINT32),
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

// For a view whose layout is sound.
static vplang_value *take_cells(vplang_context *context, const vplang_view *view, bool image, bool lent,
                                const vplang_port *destination, vplang_error **error) {
    Port port = port_of_view(view, image, destination);
    CellType cell = image ? (port.real ? CELL_LEVEL : CELL_BYTE) : array_cell_type(port.real, port.wide);
    Error cause;
    Link link = {.memory = context->engine.memory, .error = &cause};
    Frame frame = {0};
    if (!frame_create(&link, shape_make(cell, view->rank, view->size), view->channels, false, &frame))
        return frame_release(&frame), fail_for_memory(error), NULL;
    Transfer transfer = describe(view, &frame, false, port.unclamped);
    RowConversion *conversion = NULL;
    vplang_status status = VPLANG_OK;
    if (!lent || view->cuda)
        status = transfer_frame(context, view, &frame, &transfer, error);
    else if (!(conversion = conversion_create(view, &frame, false, port.unclamped)))
        status = fail_for_memory(error);
    if (status == VPLANG_OK && transfer.misfit && !image)
        status = fail_to_fit(error, port.wide || !destination, destination);
    for (int k = 0; status == VPLANG_OK && view->cuda && k < view->channels; k++)
        buffer_device_wrote(frame.plane[k],
                            frame.plane[k]->shape.rows * !shape_is_empty(&frame.plane[k]->shape));
    for (int k = 1; port.grey && k < 3; k++) frame.plane[k] = buffer_share(frame.plane[0]);
    vplang_value *value = status == VPLANG_OK ? value_create(context, &port, &frame, NULL) : NULL;
    if (value) {
        value->on_device = view->cuda, value->own.conversion = conversion;
        value->provisional = !destination && (port.wide || port.unclamped), value->outside = transfer.misfit;
    }
    if (!value) free(conversion);
    if (!value && status == VPLANG_OK) fail_for_memory(error);
    frame_release(&frame);
    return value;
}

static vplang_value *take_view(vplang_context *context, const vplang_view *view, bool image,
                               const vplang_port *borrower, vplang_error **error) {
    const char *problem = layout_problem(view, image);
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
        view.plane[k].data = view.cuda ? plane->device.bytes : plane->host.bytes;
        for (int d = 0; d < 4; d++)
            view.plane[k].stride[d] = cell_bytes(plane->shape.cell) * (d ? plane->shape.stride[d - 1] : 1);
    }
    return view;
}

vplang_value *view_settle(vplang_value *value, const vplang_port *port, vplang_error **error) {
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
    const char *problem = view->cuda ? "a target must be on the host" : layout_problem(view, true);
    if (problem) return error_set(error, "%s", problem), NULL;
    if (!has_size(view, frame->plane[0]->shape.size, error)) return NULL;
    RowConversion *conversion = conversion_create(view, frame, true, unclamped);
    if (!conversion) error_set(error, "out of memory");
    return conversion;
}

vplang_status vplang_read(const vplang_value *value, const vplang_view *view, vplang_error **error) {
    if (!value || (value->type.kind != VPLANG_IMAGE && value->type.kind != VPLANG_ARRAY))
        return fail_with(error, VPLANG_MISUSE, "only an image or an array can be read into a view");
    const vplang_type *type = &value->type;
    const char *problem = layout_problem(view, type->kind == VPLANG_IMAGE);
    if (problem) return fail_with(error, VPLANG_MISUSE, "%s", problem);
    if (type->kind == VPLANG_ARRAY && view->cell != type->cell)
        return fail_with(error, VPLANG_MISUSE, "this array's cells are %s", cell_name(type->cell));
    Error cause;
    if (!has_size(view, type->size, &cause)) return fail_with(error, VPLANG_MISUSE, "%s", cause.message);
    if (!context_is_usable(value->context, error)) return VPLANG_MISUSE;
    Transfer transfer = describe(view, value_frame(value), true, type->unclamped);
    return transfer_frame(value->context, view, value_frame(value), &transfer, error);
}
