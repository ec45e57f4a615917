#include "rt/schedule/cells.h"

#include "lang/base/integer.h"
#include "lang/ir/apply.h"

#include <string.h>

enum { CELLS_FOR_A_THREAD = 1 << 15, PIECES_EACH = 4, SHORTEST_RUN = 256 };

// The cells from `first` that have one fold; returns where they end.
static int64_t run_of_fold(const Use *use, const Shape *shape, int64_t first, Op *fold) {
    const SlicedFolds *folds = &use->folds;
    *fold = use->fold;
    if (!folds->slices.count) return shape->stride[3];
    int64_t length = folds->position ? shape->stride[folds->position - 1] : 1;
    int64_t index = first % shape->stride[folds->position] / length;
    if (folds->period) index %= folds->period;
    *fold = OP_ADD;
    for (int k = 0; k < folds->slices.count; k++)
        if (folds->slices.items[k].index == index) *fold = folds->slices.items[k].fold;
    return first + length;
}

void cells_start(const Use *use, const Shape *shape, void *cells) {
    memset(cells, 0, shape_bytes(shape));
    for (int64_t first = 0, end = 0; first < shape->stride[3]; first = end) {
        Op fold = OP_ADD;
        end = run_of_fold(use, shape, first, &fold);
        if (fold == OP_ADD || fold == OP_OR) continue;
        int32_t neutral = fold == OP_MIN ? INT32_MAX : fold == OP_MAX ? INT32_MIN : -1;
        for (int64_t k = first; k < end; k++) ((int32_t *)cells)[k] = neutral;
    }
}

void cells_merge(const Use *use, const Shape *shape, void *into, const void *from) {
    int32_t *a = into;
    const int32_t *b = from;
    for (int64_t first = 0, end = 0; first < shape->stride[3]; first = end) {
        Op fold = OP_ADD;
        end = run_of_fold(use, shape, first, &fold);
        if (shape->cell == CELL_DOUBLE)
            for (int64_t k = first; k < end; k++) ((double *)into)[k] += ((const double *)from)[k];
        else if (fold == OP_ADD)
            for (int64_t k = first; k < end; k++) a[k] = (int32_t)((uint32_t)a[k] + (uint32_t)b[k]);
        else
            for (int64_t k = first; k < end; k++) a[k] = (int32_t)apply_to_ints(fold, a[k], b[k], 0).i;
    }
}

typedef struct {
    Buffer *buffer;
    const double *sums; // NULL when there are none to add
    bool clears;
    int64_t pieces;
} Update;

// A sum of floats is 0 only if it rounds to 0. Such a cell is left alone, so that it keeps the sign of its
// zero.
static void add_sums(float *restrict cells, const double *restrict sums, int64_t count) {
    for (int64_t k = 0; k < count; k++) {
        uint32_t kept = vp_bits(cells[k]), added = vp_bits((float)((double)cells[k] + sums[k]));
        uint32_t changes = vp_bits((float)sums[k]) << 1 ? UINT32_MAX : 0,
                 bits = (added & changes) | (kept & ~changes);
        memcpy(&cells[k], &bits, sizeof bits);
    }
}

// A piece has the same rows of every layer, as a thread that scatters to them or reads them next does.
static void update_piece(void *context, int64_t piece, int thread) {
    (void)thread;
    const Update *update = context;
    const Shape *shape = &update->buffer->shape;
    int64_t layer = shape->stride[1] / update->pieces >= SHORTEST_RUN ? shape->stride[1] : shape->stride[3];
    int64_t from = layer * piece / update->pieces, count = layer * (piece + 1) / update->pieces - from;
    for (int64_t first = from; first < shape->stride[3]; first += layer) {
        char *cells = update->buffer->host.bytes + first * cell_bytes(shape->cell);
        if (update->clears) memset(cells, 0, (size_t)(count * cell_bytes(shape->cell)));
        if (update->sums) add_sums((float *)cells, update->sums + first, count);
    }
}

static bool update_cells(const Engine *engine, Accessor *accessor, Buffer *buffer, const double *sums) {
    int64_t threads = clamped(buffer->shape.stride[3] / CELLS_FOR_A_THREAD, 1, pool_threads(engine->pool));
    Update update = {buffer, sums, buffer_is_blank(buffer), threads > 1 ? threads * PIECES_EACH : 1};
    if (update.clears) buffer->zeroed = false;
    bool ready = buffer_to_host(accessor, buffer, 0);
    buffer->zeroed |= update.clears;
    if (!ready) return false;
    pool_run(engine->pool, update.pieces, (int)threads, update_piece, &update);
    return true;
}

bool cells_clear(const Engine *engine, Accessor *accessor, Buffer *buffer) {
    return !buffer_is_blank(buffer) || update_cells(engine, accessor, buffer, NULL);
}

static bool settle_on_gpu(Accessor *accessor, Buffer **array, Buffer *sums) {
    int64_t rows = sums->shape.rows;
    bool blank = (*array)->references == 1 && buffer_is_blank(*array);
    if (!(blank ? buffer_renew(accessor, array) : buffer_own(accessor, array, SIDE_DEVICE)) ||
        !buffer_to_device(accessor, *array, rows) || !buffer_to_device(accessor, sums, rows) ||
        !buffer_keep_for_queue(accessor, *array) || !buffer_keep_for_queue(accessor, sums))
        return false;
    buffer_device_wrote(accessor->gpu, *array, rows);
    return accessor_run_utility(accessor, blank ? "vp_round_sums" : "vp_add_sums",
                                buffer_allocation(accessor, *array), buffer_allocation(accessor, sums), 0,
                                shape_bytes(&(*array)->shape));
}

bool cells_add_sums(const Engine *engine, Accessor *accessor, Buffer **array, Buffer *sums) {
    if (sums->device_to[gpu_ordinal(accessor->gpu)] == sums->shape.rows &&
        sums->host_from == sums->shape.rows && gpu_is_ready(accessor->gpu))
        return settle_on_gpu(accessor, array, sums);
    if (!buffer_own(accessor, array, SIDE_HOST) || !buffer_to_host(accessor, sums, 0) ||
        !update_cells(engine, accessor, *array, (const double *)sums->host.bytes))
        return false;
    buffer_host_wrote(*array, 0);
    return true;
}
