// Kernels want planes with padded rows, so each way between them and the caller's memory is a conversion.
#include "rt/api/transfer.h"

#include "lang/base/integer.h"
#include "rt/api/cells.h"
#include "rt/api/context.h"
#include "rt/api/error.h"
#include "rt/convert/rows.h"

#include <stdlib.h>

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
    int64_t rows;
    atomic_int misfit;
} Transfer;

int transfer_cell_bytes(vplang_cell cell) {
    static const int bytes[] = {1, 2, 4, 8, 1, 2, 4, 8, 4, 8};
    return (unsigned)cell <= VPLANG_FLOAT64 ? bytes[cell] : 1;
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

ROWS_INLINE int convert_spaced_codes(const CellTask *task, int64_t row, bool giving) {
    char *codes = cells_row(task, row);
    float *levels = (float *)task->plane[0] + row * task->row;
    int misfit = 0;
    for (int64_t x = 0; x < task->size[0]; x++, codes += task->stride[0]) {
        if (giving)
            cells_give_code(codes, task->their, levels[x], task->scale, task->most);
        else
            misfit |= cells_take_code(codes, levels + x, task->scale, task->most);
    }
    return misfit;
}

ROWS_INLINE int convert_row(const CellTask *task, int64_t row, bool giving) {
    int their = task->their, our = task->our;
    if (!task->planes) return convert_run(task, row, true, their, OUR_BYTE, 0, task->stride[0]);
    if (our == OUR_CODE) return convert_spaced_codes(task, row, giving);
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

// Codes that lie side by side are as a codec has them.
static bool has_adjacent_codes(const CellTask *task) {
    return task->our == OUR_CODE && task->stride[0] == transfer_cell_bytes((vplang_cell)task->their);
}

static void convert_adjacent_codes(Transfer *transfer, int top, int bottom, VectorLevel level) {
    const CellTask *only = transfer->channel;
    CodeTask task = {.codes = (uint8_t *)only->data,
                     .cells = only->plane[0],
                     .code_stride = only->stride[1],
                     .cell_stride = only->row,
                     .width = (int)only->size[0],
                     .wide = only->their == THEIR_UINT16,
                     .deep = true,
                     .scale = only->scale,
                     .most = only->most};
    if (!rows_convert_codes(&task, transfer->giving, top, bottom, level)) transfer->misfit = 1;
}

static void convert(void *context, int64_t top, int64_t bottom) {
    Transfer *transfer = context;
    VectorLevel level = rows_best_level();
    if (has_adjacent_codes(transfer->channel))
        convert_adjacent_codes(transfer, (int)top, (int)bottom, level);
    else if (transfer->interleaved)
        rows_convert_rgb(&transfer->rgb, transfer->giving, (int)top, (int)bottom, level);
    else if (level == VECTORS_BASE)
        convert_rows(transfer, top, bottom);
    else
        convert_rows_avx2(transfer, top, bottom);
}

// RGB, BGR, RGBA, ARGB and the like, in bytes or words, are what the codecs' loops do.
static bool find_interleaving(Transfer *transfer) {
    const CellTask *first = transfer->channel;
    int count = transfer->channels;
    if (count < 3 || first->their > THEIR_UINT16) return false;
    int64_t bytes = transfer_cell_bytes((vplang_cell)first->their);
    char *start = first->data;
    for (int k = 1; k < count; k++)
        if ((uintptr_t)first[k].data < (uintptr_t)start) start = first[k].data;
    RgbTask *rgb = &transfer->rgb;
    *rgb = (RgbTask){.pixels = (uint8_t *)start,
                     .pixel_stride = first->stride[1],
                     .width = (int)first->size[0],
                     .channels = count,
                     .wide = bytes == 2,
                     .stride = first->row,
                     .deep = first->our == OUR_LEVEL};
    for (int k = 0; k < count; k++) {
        uintptr_t place = ((uintptr_t)first[k].data - (uintptr_t)start) / (uintptr_t)bytes;
        if (place >= (uintptr_t)count || rgb->plane[place] || first[k].planes != 1 ||
            first[k].our != first->our || first[k].row != first->row || first[k].stride[0] != count * bytes ||
            first[k].stride[1] != first->stride[1])
            return false;
        rgb->plane[place] = first[k].plane[0];
    }
    return true;
}

static void transfer_on_cpu(const Engine *engine, Transfer *transfer) {
    transfer->interleaved = find_interleaving(transfer);
    int64_t band = BAND_CELLS / greater(transfer->channel->size[0], 1) + 1;
    pool_run_bands(engine->pool, transfer->rows, band, convert, transfer);
}

static bool transfer_on_gpu(Accessor *accessor, Transfer *transfer, void *stream) {
    GpuCode *code = gpu_request(accessor->gpu, embedded_cells_h);
    if (!gpu_module(accessor->gpu, code, true) || gpu_failure(accessor->gpu))
        return error_set(accessor->error, "the GPU cannot be used: %s", gpu_failure(accessor->gpu));
    Allocation flag = {0};
    int misfit = 0;
    int our = transfer->channel->our;
    bool checks = !transfer->giving && (our == OUR_INT || our >= OUR_LONG);
    int64_t blocks =
        (transfer->rows * transfer->channel->size[0] + GPU_BLOCK_THREADS - 1) / GPU_BLOCK_THREADS;
    bool done =
        accessor_check(accessor, device_await_stream(gpu_device(accessor->gpu), stream, accessor->error)) &&
        (!checks || (accessor_take(accessor, SIDE_DEVICE, sizeof misfit, &flag) &&
                     accessor_zero(accessor, &flag, 0, sizeof misfit)));
    for (int k = 0; done && k < transfer->channels; k++) {
        transfer->channel[k].misfit = (int *)flag.bytes;
        done = accessor_launch(accessor,
                               &(KernelCall){code, transfer->giving ? "vp_cells_give" : "vp_cells_take",
                                             (unsigned)blocks, GPU_BLOCK_THREADS, &transfer->channel[k],
                                             .size = sizeof(CellTask)});
    }
    done = done && (checks ? accessor_download(accessor, &misfit, flag.bytes, sizeof misfit)
                           : accessor_finish(accessor));
    memory_give(accessor->memory, &flag);
    transfer->misfit = misfit;
    return done;
}

static int our_cell(const vplang_view *view, CellType cell, TransferMode mode) {
    if (cell != CELL_LEVEL) return (int)cell;
    if (mode.scale > 0) return OUR_CODE;
    return mode.unclamped && view->cell == VPLANG_FLOAT32 ? OUR_UNCLAMPED : OUR_LEVEL;
}

// All but the addresses of the planes.
static Transfer describe(const vplang_view *view, const Frame *frame, TransferMode mode) {
    Transfer transfer = {
        .channels = view->channels, .giving = mode.giving, .rows = frame->plane[0]->shape.rows};
    for (int k = 0; k < view->channels; k++) {
        Buffer *const *planes = frame->plane + k;
        const Shape *shape = &(planes[0] ? planes[0] : frame->plane[0])->shape;
        bool luma = view->channels == 1 && planes[1] && (planes[1] != planes[0] || planes[2] != planes[0]);
        CellTask *task = &transfer.channel[k];
        *task = (CellTask){.data = view->plane[k].data,
                           .row = shape->stride[0],
                           .their = (int)view->cell,
                           .our = our_cell(view, shape->cell, mode),
                           .scale = mode.scale,
                           .most = mode.most,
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

RowConversion *transfer_in_rows(const vplang_view *view, const Frame *frame, TransferMode mode) {
    ViewConversion *made = malloc(sizeof *made);
    if (!made) return NULL;
    *made = (ViewConversion){{.run = convert_part, .fills = !mode.giving}, describe(view, frame, mode)};
    for (int k = 0; k < view->channels; k++) made->conversion.planes += made->whole.channel[k].planes;
    const CellTask *only = made->whole.channel;
    if (mode.giving && view->channels == 1 && only->planes == 1 && only->their == THEIR_UINT8 &&
        only->our == OUR_BYTE && only->stride[0] == 1)
        made->conversion.target = only->data, made->conversion.target_stride = only->stride[1];
    return &made->conversion;
}

vplang_status transfer_frame(const vplang_context *context, const vplang_view *view, const Frame *frame,
                             TransferMode *mode, vplang_error **error) {
    const Engine *engine = &context->engine;
    if (shape_is_empty(&frame->plane[0]->shape)) return VPLANG_OK;
    if (view->cuda && !context_require_gpu(context, error)) return VPLANG_FAILED;
    Error cause;
    Accessor accessor = engine_accessor(engine, &cause);
    Transfer transfer = describe(view, frame, *mode);
    ThreadState caller = context_enter(context);
    bool done = true;
    for (int k = 0; k < view->channels; k++)
        for (int n = 0; done && n < transfer.channel[k].planes; n++)
            done = (transfer.channel[k].plane[n] =
                        buffer_cells(&accessor, frame->plane[k + n], view->cuda)) != NULL;
    if (done && view->cuda) done = transfer_on_gpu(&accessor, &transfer, view->stream);
    if (done && !view->cuda) transfer_on_cpu(engine, &transfer);
    accessor_close(&accessor);
    context_leave(caller);
    mode->misfit = transfer.misfit;
    return done ? VPLANG_OK : fail_with(error, VPLANG_FAILED, "%s", cause.message);
}

const char *transfer_view_problem(const vplang_view *view, bool image) {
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
        if (bits & (uintptr_t)(transfer_cell_bytes(view->cell) - 1))
            return "the cells are not aligned to their size";
    }
    return NULL;
}
