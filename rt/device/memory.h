// Blocks of host and device memory, recycled: fresh pages, pinning and device allocation are all slow.
// Any thread may use a Memory; an Accessor belongs to one thread.
#ifndef VPI_RT_DEVICE_MEMORY_H
#define VPI_RT_DEVICE_MEMORY_H

#include "rt/device/queue.h"
#include "rt/profiler.h"

typedef struct Memory Memory;
typedef enum { SIDE_HOST, SIDE_PINNED, SIDE_DEVICE } Side;

// Aligned to 64 bytes or more, with undefined contents. Zeroed is none.
typedef struct {
    char *bytes;
    size_t size;
    Side side;
    Gpu *gpu;      // that it is on or pinned by, or NULL
    Ticket ticket; // of the last work that uses it; only that queue can have it again until then
} Block;

// One thread's way to memory and to the GPU. Failures leave their cause in `error`, and fail the GPU if they
// are its.
typedef struct {
    Memory *memory;
    Gpu *gpu;
    Profiler *profiler;
    Error *error;
    GpuQueue *queue; // taken at first need
    bool on_cpu;     // its frame was dispatched to the CPU
} Accessor;

Memory *memory_create(void);
void memory_destroy(Memory *memory);
// Large blocks come pinned while transfers are likely.
void memory_prefer_pinned(Memory *memory);
// SIDE_PINNED may give plain host memory.
bool memory_take(Accessor *accessor, Side side, size_t size, Block *block);
// On the GPU, for what can be done without. That it has no room is no failure of the GPU's.
bool memory_try(Accessor *accessor, size_t size, Block *block);
void memory_give(Memory *memory, Block *block);
// For a block that work in the accessor's queue may still use.
void accessor_give(Accessor *accessor, Block *block);

// Takes a queue if the accessor has none.
bool accessor_open(Accessor *accessor);
// For a device call that is to follow the accessor's launches. NULL after a failure.
DeviceQueue *accessor_queue(Accessor *accessor);
// Passes on the result of a device call.
bool accessor_check(Accessor *accessor, bool succeeded);
// Waits for the queue, if there is one.
bool accessor_finish(Accessor *accessor);
// These return at once. Offsets and sizes are whole words of four bytes.
bool accessor_launch(Accessor *accessor, const KernelCall *call);
// Runs a kernel of utility_kernels.h from `offset` bytes into both blocks. `from` may be NULL.
bool accessor_run_utility(Accessor *accessor, const char *kernel, const Block *to, const Block *from,
                          size_t offset, size_t size);
bool accessor_zero(Accessor *accessor, const Block *block, size_t offset, size_t size);
// The start of a block on the device, to one on the device or on the host.
bool accessor_copy(Accessor *accessor, const Block *to, const Block *from, size_t size);
// From `offset` bytes into a block on the device, to the start of another there.
bool accessor_pick(Accessor *accessor, const Block *to, const Block *from, size_t offset, size_t size);
// Transfers from `offset` bytes into both blocks, after which the host may use its own at once.
bool accessor_send(Accessor *accessor, const Block *to, const Block *from, size_t offset, size_t size);
bool accessor_fetch(Accessor *accessor, const Block *to, const Block *from, size_t offset, size_t size);
// These wait only where they must: a download always, an upload when its time is being recorded.
bool accessor_upload(Accessor *accessor, void *to, const void *from, size_t size);
bool accessor_download(Accessor *accessor, void *to, const void *from, size_t size);
// Waits for the queue, and gives it back.
void accessor_close(Accessor *accessor);
// Downloads finished work from whichever GPU the block is on.
bool block_download(Memory *memory, const Block *to, const Block *from, size_t offset, size_t size,
                    Error *error);

#endif
