#include "rt/device/memory.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { KEPT_ALLOCATIONS = 2048, BUCKETS = 509, ALIGNMENT = 64, PAGE = 4096, HUGE_PAGE = 2 << 20 };
enum { HUGE_SLACK = HUGE_PAGE / 4, COLOURS = 16, COLOUR_BYTES = 21 * ALIGNMENT };
enum { MOST_DUPLICATED_BYTES = 128 << 10, MOST_BUSY = 16 };
static const size_t kept_bytes = (size_t)1 << 30, pinned_bytes = (size_t)2 << 30;
// Freeing a card's memory waits for all its work, so this part of it is kept, if that is more.
static const size_t kept_share = 6;

// An allocation that waits to be used again. It is in the bucket for its size, and in the list of all by age.
typedef struct FreeAllocation {
    Allocation allocation;
    struct FreeAllocation *next, *older, *newer;
} FreeAllocation;

struct Memory {
    pthread_mutex_t lock;
    FreeAllocation *buckets[BUCKETS]; // the latest first
    FreeAllocation *oldest, *newest;
    int count;
    atomic_size_t total[2]; // of those on the host, and of those on a device
    atomic_size_t pinned, colour;
    atomic_bool prefer_pinned;
    GpuQueues queues[MOST_GPUS];
};

Memory *memory_create(void) {
    Memory *memory = calloc(1, sizeof *memory);
    if (memory) *memory = (Memory){.lock = PTHREAD_MUTEX_INITIALIZER};
    return memory;
}

void memory_prefer_pinned(Memory *memory) {
    memory->prefer_pinned = true;
}

// A stream of small pages costs a walk of the page tables, and a stop of the prefetcher, every 4 KB. The last
// huge page is used only if the allocation nearly fills it, as a 1080p plane does.
static bool is_huge(size_t size) {
    return size >= HUGE_PAGE - HUGE_SLACK;
}

// Allocations start at different places in their pages, or a kernel's streams would all want one set of a
// cache.
static char *allocate_huge(Memory *memory, size_t size) {
    size_t offset = memory->colour++ % COLOURS * COLOUR_BYTES;
    size_t huge = (offset + size + HUGE_SLACK) / HUGE_PAGE * HUGE_PAGE;
    size_t length = offset + size;
    void *start = NULL;
    if (posix_memalign(&start, HUGE_PAGE, length > huge ? length : huge) != 0) return NULL;
    madvise(start, huge, MADV_HUGEPAGE);
    return (char *)start + offset;
}

static char *allocate_on_host(Memory *memory, size_t size) {
    void *bytes = NULL;
    if (is_huge(size)) return allocate_huge(memory, size);
    return posix_memalign(&bytes, ALIGNMENT, size) == 0 ? bytes : NULL;
}

static void release(Memory *memory, Allocation allocation) {
    if (allocation.side == SIDE_HOST)
        free(allocation.bytes - (is_huge(allocation.size) ? (uintptr_t)allocation.bytes % HUGE_PAGE : 0));
    if (allocation.side == SIDE_DEVICE) device_free(gpu_device(allocation.gpu), allocation.bytes);
    if (allocation.side == SIDE_PINNED)
        device_free_pinned(gpu_device(allocation.gpu), allocation.bytes), memory->pinned -= allocation.size;
}

static bool is_recycled(const Allocation *allocation) {
    return allocation->side != SIDE_HOST || allocation->size >= SMALL_BYTES;
}

static FreeAllocation **bucket_for(Memory *memory, const Allocation *allocation) {
    return &memory->buckets[(allocation->size / PAGE * 3 + allocation->side) % BUCKETS];
}

static atomic_size_t *total_for(Memory *memory, const Allocation *allocation) {
    return &memory->total[allocation->side == SIDE_DEVICE];
}

static size_t most_kept(const Allocation *allocation) {
    size_t share =
        allocation->side == SIDE_DEVICE ? device_info(gpu_device(allocation->gpu))->memory / kept_share : 0;
    return share > kept_bytes ? share : kept_bytes;
}

static Allocation remove_kept(Memory *memory, FreeAllocation *kept) {
    Allocation allocation = kept->allocation;
    FreeAllocation **link = bucket_for(memory, &allocation);
    while (*link != kept) link = &(*link)->next;
    *link = kept->next;
    *(kept->older ? &kept->older->newer : &memory->oldest) = kept->newer;
    *(kept->newer ? &kept->newer->older : &memory->newest) = kept->older;
    memory->count--;
    *total_for(memory, &allocation) -= allocation.size;
    free(kept);
    return allocation;
}

// Under the lock. The oldest go first, but never one that queued work has yet to use.
static void trim(Memory *memory, int count, const atomic_size_t *total, size_t most) {
    for (FreeAllocation *kept = memory->oldest, *newer = NULL;
         kept && (memory->count > count || *total > most); kept = newer) {
        newer = kept->newer;
        if ((memory->count > count || total_for(memory, &kept->allocation) == total) &&
            ticket_is_done(kept->allocation.ticket))
            release(memory, remove_kept(memory, kept));
    }
}

void memory_release_kept(Memory *memory) {
    pthread_mutex_lock(&memory->lock);
    trim(memory, 0, memory->total, 0);
    pthread_mutex_unlock(&memory->lock);
}

void memory_destroy(Memory *memory) {
    if (!memory) return;
    memory_release_kept(memory);
    for (int k = 0; k < MOST_GPUS; k++) gpu_queues_destroy(&memory->queues[k]);
    free(memory);
}

// The latest allocation is the likeliest to be in the host's cache. On the device the lowest is taken, so
// that work that repeats gets the same addresses each time, and its launches can be replayed. To take an
// allocation that queued work still uses is to wait for that work, so small ones are duplicated instead.
bool memory_reuse(Memory *memory, GpuQueue *queue, Allocation *allocation) {
    if (!is_recycled(allocation)) return false;
    Ticket ticket = queue && allocation->side == SIDE_DEVICE ? gpu_queue_ticket(queue) : (Ticket){0};
    pthread_mutex_lock(&memory->lock);
    FreeAllocation *best = NULL, *busy = NULL;
    int busy_count = 0;
    for (FreeAllocation *kept = *bucket_for(memory, allocation);
         kept && (!best || allocation->side == SIDE_DEVICE); kept = kept->next) {
        if (kept->allocation.side != allocation->side || kept->allocation.gpu != allocation->gpu ||
            kept->allocation.size != allocation->size || !ticket_follows(ticket, kept->allocation.ticket))
            continue;
        if (allocation->size <= MOST_DUPLICATED_BYTES && !ticket_is_done(kept->allocation.ticket))
            busy = kept, busy_count++;
        else if (!best || (uintptr_t)kept->allocation.bytes < (uintptr_t)best->allocation.bytes)
            best = kept;
    }
    if (!best && busy_count >= MOST_BUSY) best = busy;
    bool found = best;
    if (found) *allocation = remove_kept(memory, best);
    pthread_mutex_unlock(&memory->lock);
    return found;
}

char *memory_allocate(Memory *memory, Allocation *allocation, Error *error) {
    Device *device = allocation->gpu ? gpu_device(allocation->gpu) : NULL;
    if (allocation->side == SIDE_DEVICE) return device_alloc(device, allocation->size, error);
    if (allocation->side == SIDE_PINNED && memory->pinned + allocation->size <= pinned_bytes) {
        char *bytes = device_alloc_pinned(device, allocation->size, error);
        if (bytes) {
            memory->pinned += allocation->size;
            return bytes;
        }
    }
    allocation->side = SIDE_HOST, allocation->gpu = NULL;
    char *bytes = allocate_on_host(memory, allocation->size);
    if (!bytes) error_set(error, "out of memory: %zu MB more are needed", (allocation->size >> 20) + 1);
    return bytes;
}

Allocation memory_plan(const Memory *memory, Side side, size_t size, Gpu *gpu, bool may_pin) {
    if (side == SIDE_HOST && size >= SMALL_BYTES && memory->prefer_pinned && may_pin) side = SIDE_PINNED;
    if (side == SIDE_PINNED && !gpu_is_ready(gpu)) side = SIDE_HOST;
    size_t unit = side == SIDE_HOST && size < SMALL_BYTES ? ALIGNMENT : PAGE;
    return (Allocation){.size = (size + unit - (size > 0)) / unit * unit,
                        .side = side,
                        .gpu = side == SIDE_HOST ? NULL : gpu};
}

bool memory_keeps_too_much(Memory *memory, const Allocation *like) {
    return *total_for(memory, like) > most_kept(like);
}

GpuQueues *memory_queues(Memory *memory, const Gpu *gpu) {
    return &memory->queues[gpu_ordinal(gpu)];
}

void memory_give(Memory *memory, Allocation *allocation) {
    if (!allocation->bytes) return;
    FreeAllocation *kept = is_recycled(allocation) ? malloc(sizeof *kept) : NULL;
    if (kept) {
        pthread_mutex_lock(&memory->lock);
        size_t most = most_kept(allocation);
        trim(memory, KEPT_ALLOCATIONS - 1, total_for(memory, allocation),
             allocation->size < most ? most - allocation->size : 0);
        FreeAllocation **bucket = bucket_for(memory, allocation);
        *kept = (FreeAllocation){*allocation, *bucket, memory->newest, NULL};
        *(memory->newest ? &memory->newest->newer : &memory->oldest) = kept;
        *bucket = memory->newest = kept;
        memory->count++;
        *total_for(memory, allocation) += allocation->size;
        pthread_mutex_unlock(&memory->lock);
    } else if (ticket_is_done(allocation->ticket)) {
        release(memory, *allocation);
    }
    *allocation = (Allocation){0};
}
