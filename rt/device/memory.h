// Allocations of host and device memory, recycled: fresh pages, pinning and device allocation are all slow.
// Any thread may call.
#ifndef VPI_RT_DEVICE_MEMORY_H
#define VPI_RT_DEVICE_MEMORY_H

#include "rt/device/queue.h"

// Host memory below this size is neither kept nor pinned unasked.
enum { SMALL_BYTES = 32 << 10 };

typedef struct Memory Memory;
typedef enum { SIDE_HOST, SIDE_PINNED, SIDE_DEVICE } Side;

// Aligned to 64 bytes or more, with undefined contents. Zeroed is none.
typedef struct {
    char *bytes;
    size_t size;
    Side side;
    Gpu *gpu;      // that it is on or pinned by, or NULL
    Ticket ticket; // of the last work that uses it; only that queue can have it again until then
} Allocation;

Memory *memory_create(void);
void memory_destroy(Memory *memory);
// Large allocations come pinned while transfers are likely.
void memory_prefer_pinned(Memory *memory);

// An allocation's side and size, with no bytes yet. SIDE_PINNED may become plain host memory, and with
// `may_pin` SIDE_HOST may become pinned.
Allocation memory_plan(const Memory *memory, Side side, size_t size, Gpu *gpu, bool may_pin);
// Fills in a planned one from those that are kept, for work in this queue, which may be NULL.
bool memory_reuse(Memory *memory, GpuQueue *queue, Allocation *allocation);
// Fresh bytes for a planned one, or NULL. One that cannot be pinned becomes plain host memory.
char *memory_allocate(Memory *memory, Allocation *allocation, Error *error);
void memory_give(Memory *memory, Allocation *allocation);
// Whether more is kept on this one's side than should be.
bool memory_keeps_too_much(Memory *memory, const Allocation *like);
// Frees all that is kept, except what queued work has yet to use.
void memory_release_kept(Memory *memory);

// The queues for a GPU, which are recycled too.
GpuQueues *memory_queues(Memory *memory, const Gpu *gpu);

#endif
