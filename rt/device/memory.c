#include "rt/device/memory.h"

#include "rt/device/utility_kernels.h"
#include "rt/thread.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    KEPT_BLOCKS = 2048,
    BUCKETS = 509,
    SMALL = 32 << 10,
    ALIGNMENT = 64,
    PAGE = 4096,
    HUGE_PAGE = 2 << 20
};
enum { HUGE_SLACK = HUGE_PAGE / 4, COLOURS = 16, COLOUR_BYTES = 21 * ALIGNMENT };
enum { MOST_DUPLICATED_BYTES = 128 << 10, MOST_BUSY = 16 };
static const size_t kept_bytes = (size_t)1 << 30, pinned_bytes = (size_t)2 << 30, most_bounced = 64 << 20;
// Freeing a card's memory waits for all its work, so this part of it is kept, if that is more.
static const size_t kept_share = 6;

// A block that waits to be used again. It is in the bucket for its size, and in the list of all by age.
typedef struct FreeBlock {
    Block block;
    struct FreeBlock *next, *older, *newer;
} FreeBlock;

struct Memory {
    pthread_mutex_t lock;
    FreeBlock *buckets[BUCKETS]; // the latest first
    FreeBlock *oldest, *newest;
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
// huge page is used only if the block nearly fills it, as a 1080p plane does.
static bool is_huge(size_t size) {
    return size >= HUGE_PAGE - HUGE_SLACK;
}

// Blocks start at different places in their pages, or a kernel's streams would all want one set of a cache.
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

static void release(Memory *memory, Block block) {
    if (block.side == SIDE_HOST)
        free(block.bytes - (is_huge(block.size) ? (uintptr_t)block.bytes % HUGE_PAGE : 0));
    if (block.side == SIDE_DEVICE) device_free(gpu_device(block.gpu), block.bytes);
    if (block.side == SIDE_PINNED)
        device_free_pinned(gpu_device(block.gpu), block.bytes), memory->pinned -= block.size;
}

static FreeBlock **bucket_for(Memory *memory, const Block *block) {
    return &memory->buckets[(block->size / PAGE * 3 + block->side) % BUCKETS];
}

static atomic_size_t *total_for(Memory *memory, const Block *block) {
    return &memory->total[block->side == SIDE_DEVICE];
}

static size_t most_kept(const Block *block) {
    size_t share = block->side == SIDE_DEVICE ? device_info(gpu_device(block->gpu))->memory / kept_share : 0;
    return share > kept_bytes ? share : kept_bytes;
}

static Block remove_kept(Memory *memory, FreeBlock *kept) {
    Block block = kept->block;
    FreeBlock **link = bucket_for(memory, &block);
    while (*link != kept) link = &(*link)->next;
    *link = kept->next;
    *(kept->older ? &kept->older->newer : &memory->oldest) = kept->newer;
    *(kept->newer ? &kept->newer->older : &memory->newest) = kept->older;
    memory->count--;
    *total_for(memory, &block) -= block.size;
    free(kept);
    return block;
}

// Under the lock. The oldest go first, but never one that queued work has yet to use.
static void trim(Memory *memory, int count, const atomic_size_t *total, size_t most) {
    for (FreeBlock *kept = memory->oldest, *newer = NULL; kept && (memory->count > count || *total > most);
         kept = newer) {
        newer = kept->newer;
        if ((memory->count > count || total_for(memory, &kept->block) == total) &&
            ticket_is_done(kept->block.ticket))
            release(memory, remove_kept(memory, kept));
    }
}

static void release_all(Memory *memory) {
    pthread_mutex_lock(&memory->lock);
    trim(memory, 0, memory->total, 0);
    pthread_mutex_unlock(&memory->lock);
}

void memory_destroy(Memory *memory) {
    if (!memory) return;
    release_all(memory);
    for (int k = 0; k < MOST_GPUS; k++) gpu_queues_destroy(&memory->queues[k]);
    free(memory);
}

// The latest block is the likeliest to be in the host's cache. On the device the lowest is taken, so that
// work that repeats gets the same addresses each time, and its launches can be replayed. To take a block that
// queued work still uses is to wait for that work, so small ones are duplicated instead.
static bool reuse(const Accessor *accessor, Block *block) {
    Memory *memory = accessor->memory;
    Ticket ticket =
        accessor->queue && block->side == SIDE_DEVICE ? gpu_queue_ticket(accessor->queue) : (Ticket){0};
    pthread_mutex_lock(&memory->lock);
    FreeBlock *best = NULL, *busy = NULL;
    int busy_count = 0;
    for (FreeBlock *kept = *bucket_for(memory, block); kept && (!best || block->side == SIDE_DEVICE);
         kept = kept->next) {
        if (kept->block.side != block->side || kept->block.gpu != block->gpu ||
            kept->block.size != block->size || !ticket_follows(ticket, kept->block.ticket))
            continue;
        if (block->size <= MOST_DUPLICATED_BYTES && !ticket_is_done(kept->block.ticket))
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

static char *allocate(Accessor *accessor, Block *block) {
    Memory *memory = accessor->memory;
    Device *device = block->gpu ? gpu_device(block->gpu) : NULL;
    if (block->side == SIDE_DEVICE) return device_alloc(device, block->size, accessor->error);
    if (block->side == SIDE_PINNED && memory->pinned + block->size <= pinned_bytes) {
        char *bytes = device_alloc_pinned(device, block->size, accessor->error);
        if (bytes) {
            memory->pinned += block->size;
            return bytes;
        }
    }
    block->side = SIDE_HOST, block->gpu = NULL;
    char *bytes = allocate_on_host(memory, block->size);
    if (!bytes) error_set(accessor->error, "out of memory: %zu MB more are needed", (block->size >> 20) + 1);
    return bytes;
}

bool memory_take(Accessor *accessor, Side side, size_t size, Block *block) {
    Memory *memory = accessor->memory;
    if (side == SIDE_HOST && size >= SMALL && memory->prefer_pinned && !accessor->on_cpu) side = SIDE_PINNED;
    if (side == SIDE_PINNED && !gpu_is_ready(accessor->gpu)) side = SIDE_HOST;
    size_t unit = side == SIDE_HOST && size < SMALL ? ALIGNMENT : PAGE;
    *block = (Block){.size = (size + unit - (size > 0)) / unit * unit, .side = side};
    if (side != SIDE_HOST) block->gpu = accessor->gpu;
    if ((side != SIDE_HOST || size >= SMALL) && reuse(accessor, block)) return true;
    // Blocks of other sizes can be freed only once the work that used them is done.
    if (side == SIDE_DEVICE && *total_for(memory, block) > most_kept(block) && !accessor_finish(accessor))
        return false;
    if (!(block->bytes = allocate(accessor, block))) {
        if (!accessor_finish(accessor)) return false;
        release_all(memory);
        block->bytes = allocate(accessor, block);
    }
    return side == SIDE_DEVICE ? accessor_check(accessor, block->bytes != NULL) : block->bytes != NULL;
}

bool memory_try(Accessor *accessor, size_t size, Block *block) {
    *block = (Block){.size = (size + PAGE - 1) / PAGE * PAGE, .side = SIDE_DEVICE, .gpu = accessor->gpu};
    return reuse(accessor, block) || (block->bytes = allocate(accessor, block));
}

void memory_give(Memory *memory, Block *block) {
    if (!block->bytes) return;
    bool small = block->side == SIDE_HOST && block->size < SMALL;
    FreeBlock *kept = small ? NULL : malloc(sizeof *kept);
    if (kept) {
        pthread_mutex_lock(&memory->lock);
        size_t most = most_kept(block);
        trim(memory, KEPT_BLOCKS - 1, total_for(memory, block), block->size < most ? most - block->size : 0);
        FreeBlock **bucket = bucket_for(memory, block);
        *kept = (FreeBlock){*block, *bucket, memory->newest, NULL};
        *(memory->newest ? &memory->newest->newer : &memory->oldest) = kept;
        *bucket = memory->newest = kept;
        memory->count++;
        *total_for(memory, block) += block->size;
        pthread_mutex_unlock(&memory->lock);
    } else if (ticket_is_done(block->ticket)) {
        release(memory, *block);
    }
    *block = (Block){0};
}

void accessor_give(Accessor *accessor, Block *block) {
    if (accessor->queue) block->ticket = gpu_queue_ticket(accessor->queue);
    memory_give(accessor->memory, block);
}

bool accessor_check(Accessor *accessor, bool succeeded) {
    if (succeeded) return true;
    // Work that was queued earlier may still use memory that the caller is about to give back.
    Error ignored;
    if (accessor->queue) gpu_queue_finish(accessor->queue, &ignored);
    return gpu_fail(accessor->gpu, accessor->error);
}

static GpuQueues *queues_of(const Accessor *accessor) {
    return &accessor->memory->queues[gpu_place(accessor->gpu)];
}

bool accessor_open(Accessor *accessor) {
    return accessor->queue ||
           accessor_check(accessor, (accessor->queue = gpu_queue_take(queues_of(accessor), accessor->gpu,
                                                                      accessor->error)));
}

DeviceQueue *accessor_queue(Accessor *accessor) {
    DeviceQueue *queue = accessor_open(accessor) ? gpu_queue_submit(accessor->queue, accessor->error) : NULL;
    if (!queue) accessor_finish(accessor);
    return queue;
}

bool accessor_finish(Accessor *accessor) {
    return !accessor->queue || gpu_queue_finish(accessor->queue, accessor->error);
}

bool accessor_launch(Accessor *accessor, const KernelCall *call) {
    if (accessor_open(accessor) && gpu_queue_launch(accessor->queue, call, accessor->error)) return true;
    accessor_finish(accessor);
    return false;
}

static bool launch_utility(Accessor *accessor, const char *kernel, const Block *to, const Block *from,
                           UtilityArgs args) {
    enum { BLOCK_BYTES = 4 * UTILITY_WORDS * UTILITY_THREADS };
    size_t size = 4 * (size_t)args.words;
    BlockUse uses[] = {{to->bytes, true}, {from ? from->bytes : NULL, false}};
    return accessor_launch(accessor,
                           &(KernelCall){gpu_utility_kernels(accessor->gpu), kernel,
                                         (unsigned)((size + BLOCK_BYTES - 1) / BLOCK_BYTES), UTILITY_THREADS,
                                         &args, sizeof args, uses, from ? 2 : 1, (double)size});
}

bool accessor_run_utility(Accessor *accessor, const char *kernel, const Block *to, const Block *from,
                          size_t offset, size_t size) {
    return launch_utility(
        accessor, kernel, to, from,
        (UtilityArgs){to->bytes + offset, from ? from->bytes + offset : NULL, (long long)(size / 4)});
}

bool accessor_pick(Accessor *accessor, const Block *to, const Block *from, size_t offset, size_t size) {
    return launch_utility(accessor, "vp_copy", to, from,
                          (UtilityArgs){to->bytes, from->bytes + offset, (long long)(size / 4)});
}

bool accessor_zero(Accessor *accessor, const Block *block, size_t offset, size_t size) {
    return accessor_run_utility(accessor, "vp_zero", block, NULL, offset, size);
}

// A kernel is sooner started than a transfer, and can be part of a graph.
bool accessor_copy(Accessor *accessor, const Block *to, const Block *from, size_t size) {
    if (to->side == SIDE_DEVICE || (to->side == SIDE_PINNED && size <= SMALL))
        return accessor_run_utility(accessor, "vp_copy", to, from, 0, size);
    DeviceQueue *queue = accessor_queue(accessor);
    return queue &&
           accessor_check(accessor, device_download(queue, to->bytes, from->bytes, size, accessor->error));
}

bool accessor_upload(Accessor *accessor, void *to, const void *from, size_t size) {
    double start = thread_clock();
    DeviceQueue *queue = accessor_queue(accessor);
    if (!queue || !accessor_check(accessor, device_upload(queue, to, from, size, accessor->error)))
        return false;
    if (accessor->profiler && !accessor_finish(accessor)) return false;
    profiler_add(accessor->profiler, "transfer", "upload", start, size);
    return true;
}

bool accessor_download(Accessor *accessor, void *to, const void *from, size_t size) {
    double start = thread_clock();
    DeviceQueue *queue = accessor_queue(accessor);
    if (!queue || !accessor_check(accessor, device_download(queue, to, from, size, accessor->error)) ||
        !accessor_finish(accessor))
        return false;
    profiler_add(accessor->profiler, "transfer", "download", start, size);
    return true;
}

// A kernel can move these, so that sending them needs no wait and fetching them only one.
static bool is_tiny(const Accessor *accessor, size_t offset, size_t size) {
    return !offset && size <= SMALL && !accessor->profiler;
}

// Tiny transfers go through a pinned block, and so do large ones of memory that is not pinned: the driver
// would copy those too, but for one thread at a time. A plain transfer serves when there is no such block.
static bool take_bounce_block(Accessor *accessor, const Block *host, size_t offset, size_t size,
                              Block *bounce) {
    *bounce = (Block){0};
    bool paged =
        host->side != SIDE_PINNED && size > SMALL && size <= most_bounced && queues_of(accessor)->count > 1;
    if (!(paged || is_tiny(accessor, offset, size)) || !memory_take(accessor, SIDE_PINNED, size, bounce))
        return false;
    if (bounce->side != SIDE_PINNED) memory_give(accessor->memory, bounce);
    return bounce->bytes;
}

bool accessor_send(Accessor *accessor, const Block *to, const Block *from, size_t offset, size_t size) {
    Block bounce;
    if (!take_bounce_block(accessor, from, offset, size, &bounce))
        return accessor_upload(accessor, to->bytes + offset, from->bytes + offset, size) &&
               accessor_finish(accessor);
    memcpy(bounce.bytes, from->bytes + offset, size);
    bool sent = is_tiny(accessor, offset, size)
                    ? accessor_copy(accessor, to, &bounce, size)
                    : accessor_upload(accessor, to->bytes + offset, bounce.bytes, size);
    accessor_give(accessor, &bounce);
    return sent;
}

bool accessor_fetch(Accessor *accessor, const Block *to, const Block *from, size_t offset, size_t size) {
    Block bounce;
    if (!take_bounce_block(accessor, to, offset, size, &bounce))
        return accessor_download(accessor, to->bytes + offset, from->bytes + offset, size);
    bool fetched = is_tiny(accessor, offset, size)
                       ? accessor_copy(accessor, &bounce, from, size) && accessor_finish(accessor)
                       : accessor_download(accessor, bounce.bytes, from->bytes + offset, size);
    if (fetched) memcpy(to->bytes + offset, bounce.bytes, size);
    memory_give(accessor->memory, &bounce);
    return fetched;
}

bool block_download(Memory *memory, const Block *to, const Block *from, size_t offset, size_t size,
                    Error *error) {
    Accessor accessor = {memory, from->gpu, .error = error};
    bool fetched = size > SMALL
                       ? accessor_fetch(&accessor, to, from, offset, size)
                       : accessor_download(&accessor, to->bytes + offset, from->bytes + offset, size);
    accessor_close(&accessor);
    return fetched;
}

void accessor_close(Accessor *accessor) {
    if (accessor->queue) gpu_queue_give(accessor->queue);
    accessor->queue = NULL;
}
