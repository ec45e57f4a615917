#include "rt/device/buffer.h"

#include "lang/base/integer.h"

#include <stdlib.h>
#include <string.h>

Shape shape_make(CellType cell, int rank, const int64_t *size) {
    Shape shape = {.cell = cell, .rank = rank, .rows = 1};
    for (int d = 0; d < 4; d++) shape.size[d] = d < rank ? size[d] : 1;
    // An empty dimension has room for one cell of zero, which is where a border rule leads.
    shape.stride[0] = cell <= CELL_LEVEL ? (shape.size[0] + 63) / 64 * 64 : greater(shape.size[0], 1);
    for (int d = 1; d < 4; d++) {
        shape.stride[d] = shape.stride[d - 1] * greater(shape.size[d], 1);
        shape.rows *= greater(shape.size[d], 1);
    }
    return shape;
}

static size_t row_offset(const Buffer *buffer, int64_t row) {
    return (size_t)(row * buffer->shape.stride[0]) * (size_t)cell_bytes(buffer->shape.cell);
}

Buffer *buffer_create(Accessor *accessor, Shape shape, bool zeroed) {
    Buffer *buffer = malloc(sizeof *buffer);
    if (!buffer) return error_set(accessor->error, "out of memory"), NULL;
    *buffer = (Buffer){.shape = shape,
                       .references = 1,
                       .memory = accessor->memory,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .host_from = shape.rows,
                       .zeroed = zeroed || shape_is_empty(&shape)};
    return buffer;
}

void buffer_borrow(Buffer *buffer, void *cells, void *lender, void (*give_back)(void *lender)) {
    buffer->host = (Allocation){.bytes = cells, .size = shape_bytes(&buffer->shape), .side = SIDE_HOST};
    buffer->host_from = 0;
    buffer->lender = lender, buffer->give_back = give_back;
    buffer->references++;
}

void buffer_defer(Buffer *buffer, const Gpu *gpu, Filler *filler, int number) {
    filler->references++;
    buffer->filler = filler, buffer->number = number;
    buffer->device_to[gpu_ordinal(gpu)] = buffer->shape.rows, buffer->on_devices = true;
}

void filler_release(Filler *filler) {
    if (filler && !--filler->references) filler->destroy(filler);
}

static void drop_filler(Buffer *buffer) {
    filler_release(buffer->filler);
    buffer->filler = NULL;
}

Buffer *buffer_share(Buffer *buffer) {
    if (buffer) buffer->references++;
    return buffer;
}

void buffer_release(Buffer *buffer) {
    // The lender's reference is the last.
    int lent = buffer && buffer->lender;
    if (!buffer || --buffer->references > lent) return;
    if (lent)
        buffer->give_back(buffer->lender);
    else
        memory_give(buffer->memory, &buffer->host);
    drop_filler(buffer);
    for (int k = 0; k < MOST_GPUS; k++) memory_give(buffer->memory, &buffer->device[k]);
    for (int64_t k = 0; buffer->items && k < buffer->shape.size[0]; k++) buffer_release(buffer->items[k]);
    free(buffer->items), free(buffer);
}

Buffer *buffer_item(const Buffer *list, int64_t index) {
    return list && index >= 0 && index < list->shape.size[0] ? list->items[index] : NULL;
}

static size_t room_for(int64_t items) {
    size_t room = 8;
    while (room < (size_t)items) room *= 2;
    return room;
}

bool buffer_put(Accessor *accessor, Buffer **list, int64_t index, Buffer *item) {
    Buffer *old = *list;
    int64_t count = old ? old->shape.size[0] : 0, wanted = greater(count, index + 1);
    if (!old || old->references > 1 || room_for(count) < (size_t)wanted) {
        Buffer *copy = buffer_create(accessor, shape_make(CELL_LIST, 1, &count), false);
        if (!copy || !(copy->items = calloc(room_for(wanted), sizeof(Buffer *))))
            return buffer_release(copy), error_set(accessor->error, "out of memory");
        for (int64_t k = 0; k < count; k++) copy->items[k] = buffer_share(old->items[k]);
        buffer_release(old);
        *list = copy;
    }
    (*list)->shape.size[0] = wanted;
    buffer_share(item);
    buffer_release((*list)->items[index]);
    (*list)->items[index] = item;
    return true;
}

static void note_use(Buffer *buffer, int64_t device_rows) {
    if (buffer->first_use) *buffer->first_use = (int)device_rows;
    buffer->first_use = NULL;
}

Filler *buffer_filler(Buffer *buffer, int *number) {
    pthread_mutex_lock(&buffer->lock);
    Filler *filler = buffer->filler;
    if (filler) {
        filler->references++;
        *number = buffer->number;
        note_use(buffer, buffer->shape.rows);
    }
    pthread_mutex_unlock(&buffer->lock);
    return filler;
}

static bool have_cells(Accessor *accessor, Buffer *buffer) {
    Allocation cells;
    if (!buffer->filler) return true;
    if (!buffer->filler->fill(buffer->filler, accessor, buffer->number, &cells)) return false;
    if (cells.side == SIDE_DEVICE) {
        buffer->device[gpu_ordinal(cells.gpu)] = cells;
    } else {
        buffer->host = cells;
        buffer_host_wrote(buffer, 0);
        buffer->host_from = 0;
    }
    drop_filler(buffer);
    return true;
}

static bool have_allocation(Accessor *accessor, Buffer *buffer, Side side) {
    Allocation *allocation = side == SIDE_DEVICE ? buffer_allocation(accessor, buffer) : &buffer->host;
    return allocation->bytes ||
           accessor_take(accessor, side, shape_bytes(&buffer->shape) + OVERREAD, allocation);
}

// The GPU that has the most rows; the accessor's, if none has more.
static int fullest(const Accessor *accessor, const Buffer *buffer) {
    int best = gpu_ordinal(accessor->gpu);
    for (int k = 0; k < MOST_GPUS; k++)
        if (buffer->device_to[k] > buffer->device_to[best]) best = k;
    return best;
}

// Another GPU's work on the buffer was finished before this thread could have it.
static bool fetch(Accessor *accessor, const Buffer *buffer, const Allocation *from, size_t start,
                  size_t end) {
    const Allocation *to = &buffer->host;
    return from->gpu == accessor->gpu
               ? accessor_fetch(accessor, to, from, start, end - start)
               : allocation_download(accessor->memory, to, from, start, end - start, accessor->error);
}

static bool fill_host(Accessor *accessor, Buffer *buffer, int64_t from) {
    note_use(buffer, 0);
    if (!have_cells(accessor, buffer) || !have_allocation(accessor, buffer, SIDE_HOST)) return false;
    int64_t to = buffer->host_from;
    if (from >= to) return true;
    int source = buffer->on_devices ? fullest(accessor, buffer) : 0;
    int64_t fetched = greater(from, lesser(to, buffer->device_to[source]));
    size_t middle = row_offset(buffer, fetched);
    if (fetched > from && !fetch(accessor, buffer, &buffer->device[source], row_offset(buffer, from), middle))
        return false;
    if (buffer->zeroed) memset(buffer->host.bytes + middle, 0, row_offset(buffer, to) - middle);
    buffer->host_from = from;
    return true;
}

bool buffer_to_host(Accessor *accessor, Buffer *buffer, int64_t from) {
    for (int64_t k = 0; buffer->items && k < buffer->shape.size[0]; k++)
        if (buffer->items[k] && !buffer_to_host(accessor, buffer->items[k], 0)) return false;
    pthread_mutex_lock(&buffer->lock);
    bool filled = fill_host(accessor, buffer, from);
    pthread_mutex_unlock(&buffer->lock);
    return filled;
}

static bool is_alone(const Accessor *accessor, const Buffer *buffer) {
    return buffer->references == 1 || ticket_equal(buffer->owner, gpu_queue_ticket(accessor->queue));
}

static void release_kept(void *buffer) {
    buffer_release(buffer);
}

// A reference would make the next write copy the buffer, and keep its memory from the next stage.
bool buffer_keep_for_queue(Accessor *accessor, Buffer *buffer) {
    if (is_alone(accessor, buffer)) {
        buffer->owner = buffer_allocation(accessor, buffer)->ticket = gpu_queue_ticket(accessor->queue);
    } else if (!gpu_queue_keeps(accessor->queue, buffer)) {
        if (!gpu_queue_keep(accessor->queue, buffer, release_kept))
            return error_set(accessor->error, "out of memory");
        buffer_share(buffer);
    }
    return true;
}

// Rows that only another GPU has come by way of the host.
static bool gather(Accessor *accessor, Buffer *buffer) {
    if (!have_cells(accessor, buffer)) return false;
    int64_t own = buffer->device_to[gpu_ordinal(accessor->gpu)];
    return buffer_device_rows(buffer) <= own || buffer->host_from <= own || fill_host(accessor, buffer, own);
}

static bool fill_device(Accessor *accessor, Buffer *buffer, int64_t to) {
    note_use(buffer, to);
    if (!accessor_open(accessor) || !gather(accessor, buffer) ||
        !have_allocation(accessor, buffer, SIDE_DEVICE))
        return false;
    Allocation *allocation = buffer_allocation(accessor, buffer);
    int64_t *valid = &buffer->device_to[gpu_ordinal(accessor->gpu)], from = *valid,
            sent = lesser(to, greater(from, buffer->host_from));
    if (from >= to) return true;
    size_t start = row_offset(buffer, from), middle = row_offset(buffer, sent), end = row_offset(buffer, to);
    bool alone = is_alone(accessor, buffer);
    // An array for appends has room for the worst case, and is nearly empty.
    size_t filled = buffer->zeros_from && buffer->zeros_from < end / 4 && !middle ? buffer->zeros_from : end;
    if (alone) allocation->ticket = gpu_queue_ticket(accessor->queue);
    if (sent > from && buffer->zeroed && !accessor_zero(accessor, allocation, start, middle - start))
        return false;
    if (to > sent && !accessor_send(accessor, allocation, &buffer->host, middle, filled - middle))
        return false;
    if (filled < end && !accessor_zero(accessor, allocation, filled, end - filled)) return false;
    // Another thread's queue may read these rows as soon as they are marked.
    if (!alone && !accessor_finish(accessor)) return false;
    *valid = to, buffer->on_devices = true;
    return true;
}

bool buffer_to_device(Accessor *accessor, Buffer *buffer, int64_t to) {
    pthread_mutex_lock(&buffer->lock);
    bool filled = fill_device(accessor, buffer, to);
    pthread_mutex_unlock(&buffer->lock);
    return filled;
}

char *buffer_cells(Accessor *accessor, Buffer *buffer, bool on_device) {
    if (!on_device) return buffer_to_host(accessor, buffer, 0) ? buffer->host.bytes : NULL;
    return buffer_to_device(accessor, buffer, buffer->shape.rows) ? buffer_allocation(accessor, buffer)->bytes
                                                                  : NULL;
}

Buffer *buffer_on_device(Accessor *accessor, size_t size) {
    Buffer *buffer = buffer_create(accessor, shape_make(CELL_BYTE, 1, (int64_t[]){(int64_t)size}), false);
    if (!buffer || buffer_to_device(accessor, buffer, 1)) return buffer;
    buffer_release(buffer);
    return NULL;
}

static bool copy_rows(Accessor *accessor, Buffer *copy, Buffer *buffer, Side side) {
    if (!gather(accessor, buffer)) return false;
    int ordinal = gpu_ordinal(accessor->gpu);
    int64_t host_from = buffer->host_from, device_to = buffer->device_to[ordinal], rows = buffer->shape.rows;
    note_use(buffer, side == SIDE_DEVICE ? rows : 0);
    if (side == SIDE_DEVICE)
        host_from = greater(host_from, device_to);
    else
        device_to = lesser(host_from, device_to);
    if (host_from < rows) {
        size_t start = row_offset(buffer, host_from);
        if (!have_allocation(accessor, copy, SIDE_HOST)) return false;
        memcpy(copy->host.bytes + start, buffer->host.bytes + start, row_offset(buffer, rows) - start);
    }
    copy->host_from = host_from;
    copy->device_to[ordinal] = device_to;
    if (!(copy->on_devices = device_to)) return true;
    if (!accessor_open(accessor) || !have_allocation(accessor, copy, SIDE_DEVICE) ||
        !buffer_keep_for_queue(accessor, buffer))
        return false;
    copy->device[ordinal].ticket = gpu_queue_ticket(accessor->queue);
    return accessor_copy(accessor, &copy->device[ordinal], &buffer->device[ordinal],
                         row_offset(buffer, device_to));
}

bool buffer_own(Accessor *accessor, Buffer **buffer, Side side) {
    Buffer *shared = *buffer;
    if (shared->references == 1) return shared->zeros_from = 0, true;
    Buffer *copy = buffer_create(accessor, shared->shape, shared->zeroed);
    if (!copy) return false;
    pthread_mutex_lock(&shared->lock);
    bool copied = copy_rows(accessor, copy, shared, side);
    pthread_mutex_unlock(&shared->lock);
    buffer_release(copied ? shared : copy);
    if (copied) *buffer = copy;
    return copied; // NOLINT(clang-analyzer-unix.Malloc): a copy that failed had one reference
}

bool buffer_renew(Accessor *accessor, Buffer **buffer) {
    Buffer *old = *buffer, *fresh = old->references == 1 ? old : buffer_create(accessor, old->shape, false);
    if (!fresh) return false;
    if (fresh != old) buffer_release(old);
    drop_filler(fresh);
    fresh->host_from = fresh->shape.rows;
    buffer_host_wrote(fresh, 0);
    fresh->zeroed = false;
    fresh->zeros_from = 0;
    *buffer = fresh;
    return true;
}

void buffer_host_wrote(Buffer *buffer, int64_t from) {
    for (int k = 0; buffer->on_devices && k < MOST_GPUS; k++)
        buffer->device_to[k] = lesser(buffer->device_to[k], from);
    if (buffer->on_devices && !from) buffer->on_devices = false;
}

void buffer_device_wrote(const Gpu *gpu, Buffer *buffer, int64_t to) {
    for (int k = 0; k < MOST_GPUS; k++)
        if (k != gpu_ordinal(gpu)) buffer->device_to[k] = 0;
    buffer->host_from = greater(buffer->host_from, to);
}

bool buffer_needs_download(Buffer *buffer) {
    pthread_mutex_lock(&buffer->lock);
    bool needed = buffer->host_from > 0 && buffer->on_devices;
    pthread_mutex_unlock(&buffer->lock);
    return needed;
}
