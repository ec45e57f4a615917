#include "rt/device/memory.h"

#include "rt/thread.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { KEPT_BLOCKS = 192, SMALL = 32 << 10, ALIGNMENT = 64, PAGE = 4096, HUGE_PAGE = 2 << 20 };
static const size_t kept_bytes = (size_t)1 << 30, pinned_bytes = (size_t)2 << 30;

struct Memory {
    pthread_mutex_t lock;
    Gpu *gpu;
    Block kept[KEPT_BLOCKS]; // oldest first
    int count;
    size_t total;
    atomic_size_t pinned;
    atomic_bool prefer_pinned;
};

Memory *memory_create(Gpu *gpu) {
    Memory *memory = calloc(1, sizeof *memory);
    if (memory) *memory = (Memory){.lock = PTHREAD_MUTEX_INITIALIZER, .gpu = gpu};
    return memory;
}

void memory_prefer_pinned(Memory *memory) {
    memory->prefer_pinned = true;
}

static void release(Memory *memory, Block block) {
    if (block.side == SIDE_HOST) free(block.bytes);
    if (block.side == SIDE_DEVICE) device_free(gpu_device(memory->gpu), block.bytes);
    if (block.side == SIDE_PINNED)
        device_free_pinned(gpu_device(memory->gpu), block.bytes), memory->pinned -= block.size;
}

static Block remove_kept(Memory *memory, int k) {
    Block block = memory->kept[k];
    memmove(&memory->kept[k], &memory->kept[k + 1], (size_t)(--memory->count - k) * sizeof block);
    memory->total -= block.size;
    return block;
}

static void release_all(Memory *memory) {
    pthread_mutex_lock(&memory->lock);
    while (memory->count) release(memory, remove_kept(memory, memory->count - 1));
    pthread_mutex_unlock(&memory->lock);
}

void memory_destroy(Memory *memory) {
    if (memory) release_all(memory);
    free(memory);
}

// The latest block is the likeliest to be in the host's cache. On the device the lowest is taken, so that
// work that repeats gets the same addresses each time, and its launches can be replayed.
static bool reuse(Memory *memory, Block *block) {
    pthread_mutex_lock(&memory->lock);
    int best = -1;
    for (int k = memory->count - 1; k >= 0 && (best < 0 || block->side == SIDE_DEVICE); k--) {
        const Block *kept = &memory->kept[k];
        if (kept->side == block->side && kept->size == block->size &&
            (best < 0 || (uintptr_t)kept->bytes < (uintptr_t)memory->kept[best].bytes))
            best = k;
    }
    if (best >= 0) *block = remove_kept(memory, best);
    pthread_mutex_unlock(&memory->lock);
    return best >= 0;
}

static char *allocate(Link *link, Block *block) {
    Memory *memory = link->memory;
    Device *device = gpu_device(memory->gpu);
    if (block->side == SIDE_DEVICE) return device_alloc(device, block->size, link->error);
    if (block->side == SIDE_PINNED && memory->pinned + block->size <= pinned_bytes) {
        char *bytes = device_alloc_pinned(device, block->size, link->error);
        if (bytes) {
            memory->pinned += block->size;
            return bytes;
        }
    }
    block->side = SIDE_HOST;
    void *bytes = NULL;
    if (posix_memalign(&bytes, block->size >= HUGE_PAGE / 2 ? PAGE : ALIGNMENT, block->size) != 0)
        return error_set(link->error, "out of memory: %zu MB more are needed", (block->size >> 20) + 1), NULL;
    if (block->size >= HUGE_PAGE) madvise(bytes, block->size, MADV_HUGEPAGE);
    return bytes;
}

bool memory_take(Link *link, Side side, size_t size, Block *block) {
    Memory *memory = link->memory;
    if (side == SIDE_HOST && size >= SMALL && memory->prefer_pinned) side = SIDE_PINNED;
    if (side == SIDE_PINNED && !gpu_is_ready(memory->gpu)) side = SIDE_HOST;
    size_t unit = side == SIDE_HOST && size < SMALL ? ALIGNMENT : PAGE;
    *block = (Block){.size = (size + unit - (size > 0)) / unit * unit, .side = side};
    if ((side != SIDE_HOST || size >= SMALL) && reuse(memory, block)) return true;
    if (!(block->bytes = allocate(link, block))) {
        release_all(memory);
        block->bytes = allocate(link, block);
    }
    return side == SIDE_DEVICE ? link_check(link, block->bytes != NULL) : block->bytes != NULL;
}

void memory_give(Memory *memory, Block *block) {
    if (!block->bytes) return;
    if (block->side == SIDE_HOST && block->size < SMALL) {
        release(memory, *block);
    } else {
        pthread_mutex_lock(&memory->lock);
        while (memory->count && (memory->count == KEPT_BLOCKS || memory->total + block->size > kept_bytes))
            release(memory, remove_kept(memory, 0));
        memory->kept[memory->count++] = *block;
        memory->total += block->size;
        pthread_mutex_unlock(&memory->lock);
    }
    *block = (Block){0};
}

bool link_check(Link *link, bool succeeded) {
    if (succeeded) return true;
    // Work that was queued earlier may still use memory that the caller is about to give back.
    Error ignored;
    if (link->queue) device_finish(link->queue, &ignored);
    return gpu_fail(link->gpu, link->error);
}

DeviceQueue *link_queue(Link *link) {
    if (!link->queue && !(link->queue = gpu_take_queue(link->gpu, link->error))) link_check(link, false);
    return link->queue;
}

bool link_finish(Link *link) {
    return !link->queue || link_check(link, device_finish(link->queue, link->error));
}

bool link_upload(Link *link, void *to, const void *from, size_t size) {
    double start = thread_clock();
    if (!link_queue(link) || !link_check(link, device_upload(link->queue, to, from, size, link->error)))
        return false;
    if (link->ledger && !link_finish(link)) return false;
    ledger_add(link->ledger, "transfer", "upload", start, size);
    return true;
}

bool link_download(Link *link, void *to, const void *from, size_t size) {
    double start = thread_clock();
    if (!link_queue(link) || !link_check(link, device_download(link->queue, to, from, size, link->error)) ||
        !link_finish(link))
        return false;
    ledger_add(link->ledger, "transfer", "download", start, size);
    return true;
}

void link_close(Link *link) {
    if (link->queue) gpu_give_queue(link->gpu, link->queue);
    link->queue = NULL;
}
