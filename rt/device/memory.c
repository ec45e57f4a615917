#include "rt/device/memory.h"

#include "rt/device/chores.h"
#include "rt/thread.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    KEPT_BLOCKS = 2048,
    SHELVES = 509,
    SMALL = 32 << 10,
    ALIGNMENT = 64,
    PAGE = 4096,
    HUGE_PAGE = 2 << 20
};
enum { SLIGHT = 128 << 10, MOST_BUSY = 16 };
static const size_t kept_bytes = (size_t)1 << 30, pinned_bytes = (size_t)2 << 30;

// A block that waits to be used again. It is on the shelf for its size, and in the list of all by age.
typedef struct Kept {
    Block block;
    struct Kept *next, *older, *newer;
} Kept;

struct Memory {
    pthread_mutex_t lock;
    Kept *shelves[SHELVES]; // the latest first
    Kept *oldest, *newest;
    int count;
    atomic_size_t total;
    atomic_size_t pinned;
    atomic_bool prefer_pinned;
};

Memory *memory_create(void) {
    Memory *memory = calloc(1, sizeof *memory);
    if (memory) *memory = (Memory){.lock = PTHREAD_MUTEX_INITIALIZER};
    return memory;
}

void memory_prefer_pinned(Memory *memory) {
    memory->prefer_pinned = true;
}

static void release(Memory *memory, Block block) {
    if (block.side == SIDE_HOST) free(block.bytes);
    if (block.side == SIDE_DEVICE) device_free(gpu_device(block.gpu), block.bytes);
    if (block.side == SIDE_PINNED)
        device_free_pinned(gpu_device(block.gpu), block.bytes), memory->pinned -= block.size;
}

static Kept **shelf_for(Memory *memory, const Block *block) {
    return &memory->shelves[(block->size / PAGE * 3 + block->side) % SHELVES];
}

static Block remove_kept(Memory *memory, Kept *kept) {
    Block block = kept->block;
    Kept **link = shelf_for(memory, &block);
    while (*link != kept) link = &(*link)->next;
    *link = kept->next;
    *(kept->older ? &kept->older->newer : &memory->oldest) = kept->newer;
    *(kept->newer ? &kept->newer->older : &memory->newest) = kept->older;
    memory->count--;
    memory->total -= block.size;
    free(kept);
    return block;
}

// Under the lock. The oldest go first, but never one that queued work has yet to use.
static void trim(Memory *memory, int count, size_t total) {
    for (Kept *kept = memory->oldest, *newer = NULL; kept && (memory->count > count || memory->total > total);
         kept = newer) {
        newer = kept->newer;
        if (ticket_is_done(kept->block.ticket)) release(memory, remove_kept(memory, kept));
    }
}

static void release_all(Memory *memory) {
    pthread_mutex_lock(&memory->lock);
    trim(memory, 0, 0);
    pthread_mutex_unlock(&memory->lock);
}

void memory_destroy(Memory *memory) {
    if (memory) release_all(memory);
    free(memory);
}

// The latest block is the likeliest to be in the host's cache. On the device the lowest is taken, so that
// work that repeats gets the same addresses each time, and its launches can be replayed. To take a block that
// queued work still uses is to wait for that work, so of slight ones there are several.
static bool reuse(const Link *link, Block *block) {
    Memory *memory = link->memory;
    Ticket ticket = link->queue && block->side == SIDE_DEVICE ? gpu_queue_ticket(link->queue) : (Ticket){0};
    pthread_mutex_lock(&memory->lock);
    Kept *best = NULL, *busy = NULL;
    int busy_count = 0;
    for (Kept *kept = *shelf_for(memory, block); kept && (!best || block->side == SIDE_DEVICE);
         kept = kept->next) {
        if (kept->block.side != block->side || kept->block.gpu != block->gpu ||
            kept->block.size != block->size || !ticket_follows(ticket, kept->block.ticket))
            continue;
        if (block->size <= SLIGHT && !ticket_is_done(kept->block.ticket))
            busy = kept, busy_count++;
        else if (!best || (uintptr_t)kept->block.bytes < (uintptr_t)best->block.bytes)
            best = kept;
    }
    if (!best && busy_count >= MOST_BUSY) best = busy;
    bool found = best;
    if (found) *block = remove_kept(memory, best);
    pthread_mutex_unlock(&memory->lock);
    return found;
}

static char *allocate(Link *link, Block *block) {
    Memory *memory = link->memory;
    Device *device = block->gpu ? gpu_device(block->gpu) : NULL;
    if (block->side == SIDE_DEVICE) return device_alloc(device, block->size, link->error);
    if (block->side == SIDE_PINNED && memory->pinned + block->size <= pinned_bytes) {
        char *bytes = device_alloc_pinned(device, block->size, link->error);
        if (bytes) {
            memory->pinned += block->size;
            return bytes;
        }
    }
    block->side = SIDE_HOST, block->gpu = NULL;
    void *bytes = NULL;
    if (posix_memalign(&bytes, block->size >= HUGE_PAGE / 2 ? PAGE : ALIGNMENT, block->size) != 0)
        return error_set(link->error, "out of memory: %zu MB more are needed", (block->size >> 20) + 1), NULL;
    if (block->size >= HUGE_PAGE) madvise(bytes, block->size, MADV_HUGEPAGE);
    return bytes;
}

bool memory_take(Link *link, Side side, size_t size, Block *block) {
    Memory *memory = link->memory;
    if (side == SIDE_HOST && size >= SMALL && memory->prefer_pinned && !link->on_cpu) side = SIDE_PINNED;
    if (side == SIDE_PINNED && !gpu_is_ready(link->gpu)) side = SIDE_HOST;
    size_t unit = side == SIDE_HOST && size < SMALL ? ALIGNMENT : PAGE;
    *block = (Block){.size = (size + unit - (size > 0)) / unit * unit, .side = side};
    if (side != SIDE_HOST) block->gpu = link->gpu;
    if ((side != SIDE_HOST || size >= SMALL) && reuse(link, block)) return true;
    // Blocks of other sizes can be freed only once the work that used them is done.
    if (side == SIDE_DEVICE && memory->total > kept_bytes && !link_finish(link)) return false;
    if (!(block->bytes = allocate(link, block))) {
        if (!link_finish(link)) return false;
        release_all(memory);
        block->bytes = allocate(link, block);
    }
    return side == SIDE_DEVICE ? link_check(link, block->bytes != NULL) : block->bytes != NULL;
}

bool memory_try(Link *link, size_t size, Block *block) {
    *block = (Block){.size = (size + PAGE - 1) / PAGE * PAGE, .side = SIDE_DEVICE, .gpu = link->gpu};
    return reuse(link, block) || (block->bytes = allocate(link, block));
}

void memory_give(Memory *memory, Block *block) {
    if (!block->bytes) return;
    bool small = block->side == SIDE_HOST && block->size < SMALL;
    Kept *kept = small ? NULL : malloc(sizeof *kept);
    if (kept) {
        pthread_mutex_lock(&memory->lock);
        trim(memory, KEPT_BLOCKS - 1, block->size < kept_bytes ? kept_bytes - block->size : 0);
        Kept **shelf = shelf_for(memory, block);
        *kept = (Kept){*block, *shelf, memory->newest, NULL};
        *(memory->newest ? &memory->newest->newer : &memory->oldest) = kept;
        *shelf = memory->newest = kept;
        memory->count++;
        memory->total += block->size;
        pthread_mutex_unlock(&memory->lock);
    } else if (ticket_is_done(block->ticket)) {
        release(memory, *block);
    }
    *block = (Block){0};
}

void link_give(Link *link, Block *block) {
    if (link->queue) block->ticket = gpu_queue_ticket(link->queue);
    memory_give(link->memory, block);
}

bool link_check(Link *link, bool succeeded) {
    if (succeeded) return true;
    // Work that was queued earlier may still use memory that the caller is about to give back.
    Error ignored;
    if (link->queue) gpu_queue_finish(link->queue, &ignored);
    return gpu_fail(link->gpu, link->error);
}

bool link_open(Link *link) {
    return link->queue || link_check(link, (link->queue = gpu_take_queue(link->gpu, link->error)));
}

DeviceQueue *link_queue(Link *link) {
    DeviceQueue *queue = link_open(link) ? gpu_queue_submit(link->queue, link->error) : NULL;
    if (!queue) link_finish(link);
    return queue;
}

bool link_finish(Link *link) {
    return !link->queue || gpu_queue_finish(link->queue, link->error);
}

bool link_launch(Link *link, const KernelCall *call) {
    if (link_open(link) && gpu_queue_launch(link->queue, call, link->error)) return true;
    link_finish(link);
    return false;
}

static bool start_chore(Link *link, const char *kernel, const Block *to, const Block *from, Chore chore) {
    enum { BLOCK_BYTES = 4 * CHORE_WORDS * CHORE_THREADS };
    size_t size = 4 * (size_t)chore.words;
    Touch touches[] = {{to->bytes, true}, {from ? from->bytes : NULL, false}};
    return link_launch(link, &(KernelCall){gpu_chores(link->gpu), kernel,
                                           (unsigned)((size + BLOCK_BYTES - 1) / BLOCK_BYTES), CHORE_THREADS,
                                           &chore, sizeof chore, touches, from ? 2 : 1, (double)size});
}

bool link_chore(Link *link, const char *kernel, const Block *to, const Block *from, size_t offset,
                size_t size) {
    return start_chore(
        link, kernel, to, from,
        (Chore){to->bytes + offset, from ? from->bytes + offset : NULL, (long long)(size / 4)});
}

bool link_pick(Link *link, const Block *to, const Block *from, size_t offset, size_t size) {
    return start_chore(link, "vp_copy", to, from,
                       (Chore){to->bytes, from->bytes + offset, (long long)(size / 4)});
}

bool link_zero(Link *link, const Block *block, size_t offset, size_t size) {
    return link_chore(link, "vp_zero", block, NULL, offset, size);
}

// A kernel is sooner started than a transfer, and can be part of a graph.
bool link_copy(Link *link, const Block *to, const Block *from, size_t size) {
    if (to->side == SIDE_DEVICE || (to->side == SIDE_PINNED && size <= SMALL))
        return link_chore(link, "vp_copy", to, from, 0, size);
    DeviceQueue *queue = link_queue(link);
    return queue && link_check(link, device_download(queue, to->bytes, from->bytes, size, link->error));
}

bool link_upload(Link *link, void *to, const void *from, size_t size) {
    double start = thread_clock();
    DeviceQueue *queue = link_queue(link);
    if (!queue || !link_check(link, device_upload(queue, to, from, size, link->error))) return false;
    if (link->ledger && !link_finish(link)) return false;
    ledger_add(link->ledger, "transfer", "upload", start, size);
    return true;
}

bool link_download(Link *link, void *to, const void *from, size_t size) {
    double start = thread_clock();
    DeviceQueue *queue = link_queue(link);
    if (!queue || !link_check(link, device_download(queue, to, from, size, link->error)) ||
        !link_finish(link))
        return false;
    ledger_add(link->ledger, "transfer", "download", start, size);
    return true;
}

// A few bytes go through a pinned block, so that sending them needs no wait and fetching them only one.
static bool stage(Link *link, size_t offset, size_t size, Block *staged) {
    *staged = (Block){0};
    if (offset || size > SMALL || link->ledger || !memory_take(link, SIDE_PINNED, size, staged)) return false;
    if (staged->side != SIDE_PINNED) memory_give(link->memory, staged);
    return staged->bytes;
}

bool link_send(Link *link, const Block *to, size_t offset, const void *from, size_t size) {
    Block staged;
    if (!stage(link, offset, size, &staged))
        return link_upload(link, to->bytes + offset, from, size) && link_finish(link);
    memcpy(staged.bytes, from, size);
    bool sent = link_copy(link, to, &staged, size);
    link_give(link, &staged);
    return sent;
}

bool link_fetch(Link *link, void *to, const Block *from, size_t offset, size_t size) {
    Block staged;
    if (!stage(link, offset, size, &staged)) return link_download(link, to, from->bytes + offset, size);
    bool fetched = link_copy(link, &staged, from, size) && link_finish(link);
    if (fetched) memcpy(to, staged.bytes, size);
    memory_give(link->memory, &staged);
    return fetched;
}

bool block_download(Memory *memory, void *to, const Block *from, size_t offset, size_t size, Error *error) {
    Link link = {memory, from->gpu, .error = error};
    bool fetched = link_download(&link, to, from->bytes + offset, size);
    link_close(&link);
    return fetched;
}

void link_close(Link *link) {
    if (link->queue) gpu_give_queue(link->gpu, link->queue);
    link->queue = NULL;
}
