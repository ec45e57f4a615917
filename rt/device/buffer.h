// An array or one plane of an image: counted, copied only when a shared one is written, and aware of which of
// its rows are on which side of the bus. A GPU always has rows from the top, and the host rows to the bottom.
// Threads may share a buffer for reading.
#ifndef VPI_RT_DEVICE_BUFFER_H
#define VPI_RT_DEVICE_BUFFER_H

#include "lang/ir/ir.h"
#include "rt/device/accessor.h"

#include <pthread.h>

// Kernels that load whole words may read, and ignore, this much past the last cell.
enum { OVERREAD = 64 };

typedef struct {
    CellType cell;
    int rank;
    int64_t size[4];   // 1 past the rank
    int64_t stride[4]; // in cells: of a row, of a slice, of a volume, and of the whole
    int64_t rows;
} Shape;

// Makes buffers' cells on a GPU when they are first needed. Each is an Unpacking, which holds a buffer and
// launches kernels, so buffers reach it only through these pointers.
typedef struct Filler Filler;
struct Filler {
    atomic_int references;
    // Gives one buffer's allocation, once, with no work on it queued. It is on the host if that GPU has
    // failed.
    bool (*fill)(Filler *filler, Accessor *accessor, int number, Allocation *cells);
    void (*destroy)(Filler *filler);
};

typedef struct Buffer {
    Shape shape;
    struct Buffer **items; // of a list, which has no other cells; any may be NULL
    atomic_int references;
    Memory *memory;
    pthread_mutex_t lock;
    Allocation host, device[MOST_GPUS];
    _Atomic int64_t host_from;    // rows from here down are valid on the host
    int64_t device_to[MOST_GPUS]; // and rows above these on each GPU; any between are not yet written
    bool on_devices;              // false only while all those are 0
    bool zeroed;                  // rows that are not yet written read as 0
    size_t zeros_from;            // if not 0, the host has every row, and only zeros from this byte on
    Ticket owner;                 // while this is not done, no other thread has the buffer
    void *lender;                 // of the host's cells, or NULL
    void (*give_back)(void *lender);
    atomic_int *first_use; // where to note how many rows a GPU needs at its first use, or NULL
    Filler *filler;        // that has yet to make its cells, or NULL
    int number;            // that its filler knows it by
} Buffer;

// The sizes must have passed ir_shape_problem. Rows of an image are padded to a multiple of 64 cells.
Shape shape_make(CellType cell, int rank, const int64_t *size);
static inline size_t shape_bytes(const Shape *shape) {
    return (size_t)shape->stride[3] * (size_t)cell_bytes(shape->cell);
}
static inline bool shape_is_empty(const Shape *shape) {
    return !shape->size[0] || !shape->size[1] || !shape->size[2] || !shape->size[3];
}

// Its cells on the accessor's GPU.
static inline Allocation *buffer_allocation(const Accessor *accessor, Buffer *buffer) {
    return &buffer->device[gpu_ordinal(accessor->gpu)];
}
// The most rows that any GPU has.
static inline int64_t buffer_device_rows(const Buffer *buffer) {
    int64_t rows = 0;
    for (int k = 0; k < MOST_GPUS; k++) rows = buffer->device_to[k] > rows ? buffer->device_to[k] : rows;
    return rows;
}

// Takes no memory for its cells until they are needed.
Buffer *buffer_create(Accessor *accessor, Shape shape, bool zeroed);
// So many bytes on the accessor's GPU, for the caller to fill. NULL after a failure.
Buffer *buffer_on_device(Accessor *accessor, size_t size);
// For a new buffer: its cells are these, laid out as its own would be, until it is freed. They are never
// written, since it always counts as shared.
void buffer_borrow(Buffer *buffer, void *cells, void *lender, void (*give_back)(void *lender));
// For a new buffer: it counts as whole on the GPU, and the filler is asked for its cells at their first use.
void buffer_defer(Buffer *buffer, const Gpu *gpu, Filler *filler, int number);
// For a kernel on that GPU that can do without those cells, which counts as a use. Release the result.
Filler *buffer_filler(Buffer *buffer, int *number);
// These three take NULL.
void filler_release(Filler *filler);
Buffer *buffer_share(Buffer *buffer);
void buffer_release(Buffer *buffer);

// A list that is NULL is empty. Putting shares the item, and replaces a list that is shared by a copy.
bool buffer_put(Accessor *accessor, Buffer **list, int64_t index, Buffer *item);
// Borrowed; NULL where there is none.
Buffer *buffer_item(const Buffer *list, int64_t index);

// Makes the rows from `from` down readable on the host; for a list, all that is in it.
bool buffer_to_host(Accessor *accessor, Buffer *buffer, int64_t from);
// Makes the rows above `to` readable by later work in the accessor's queue. The caller finishes that queue
// before it hands the buffer to another thread, and before it lets go of it, unless it calls
// buffer_keep_for_queue.
bool buffer_to_device(Accessor *accessor, Buffer *buffer, int64_t to);
// All its cells, made readable on the accessor's GPU or on the host. NULL after a failure.
char *buffer_cells(Accessor *accessor, Buffer *buffer, bool on_device);
// Keeps the cells on the device for the work that is queued next, whoever then frees or writes the buffer.
bool buffer_keep_for_queue(Accessor *accessor, Buffer *buffer);
// Replaces a shared buffer by a copy, made on the side where it is about to be written if possible.
bool buffer_own(Accessor *accessor, Buffer **buffer, Side side);
// The same for a buffer whose cells are all about to be replaced: they are neither copied nor zeroed.
bool buffer_renew(Accessor *accessor, Buffer **buffer);
// For an owned buffer whose rows are readable on that side: every other copy of them is now stale.
void buffer_host_wrote(Buffer *buffer, int64_t from);
void buffer_device_wrote(const Gpu *gpu, Buffer *buffer, int64_t to);
// Whether some rows are only on the device.
bool buffer_needs_download(Buffer *buffer);

// Zeroed, and with no memory yet.
static inline bool buffer_is_blank(const Buffer *buffer) {
    return buffer->zeroed && buffer->host_from == buffer->shape.rows && !buffer_device_rows(buffer);
}

// Owned, whole and on the host.
static inline bool buffer_to_write(Accessor *accessor, Buffer **buffer) {
    if ((*buffer)->references == 1 && (*buffer)->host_from == 0 && !(*buffer)->on_devices &&
        (*buffer)->host.bytes)
        return (*buffer)->zeros_from = 0, true;
    if (!buffer_own(accessor, buffer, SIDE_HOST) || !buffer_to_host(accessor, *buffer, 0)) return false;
    buffer_host_wrote(*buffer, 0);
    return true;
}

#endif
