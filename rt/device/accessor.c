#include "rt/device/accessor.h"

#include "rt/device/utility_kernels.h"
#include "rt/thread.h"

#include <string.h>

static const size_t most_bounced = 64 << 20;

bool accessor_take(Accessor *accessor, Side side, size_t size, Allocation *allocation) {
    Memory *memory = accessor->memory;
    *allocation = memory_plan(memory, side, size, accessor->gpu, !accessor->on_cpu);
    if (memory_reuse(memory, accessor->queue, allocation)) return true;
    // Allocations of other sizes can be freed only once the work that used them is done.
    if (side == SIDE_DEVICE && memory_keeps_too_much(memory, allocation) && !accessor_finish(accessor))
        return false;
    if (!(allocation->bytes = memory_allocate(memory, allocation, accessor->error))) {
        if (!accessor_finish(accessor)) return false;
        memory_release_kept(memory);
        allocation->bytes = memory_allocate(memory, allocation, accessor->error);
    }
    return side == SIDE_DEVICE ? accessor_check(accessor, allocation->bytes != NULL)
                               : allocation->bytes != NULL;
}

bool accessor_try(Accessor *accessor, size_t size, Allocation *allocation) {
    Memory *memory = accessor->memory;
    *allocation = memory_plan(memory, SIDE_DEVICE, size, accessor->gpu, false);
    return memory_reuse(memory, accessor->queue, allocation) ||
           (allocation->bytes = memory_allocate(memory, allocation, accessor->error));
}

void accessor_give(Accessor *accessor, Allocation *allocation) {
    if (accessor->queue) allocation->ticket = gpu_queue_ticket(accessor->queue);
    memory_give(accessor->memory, allocation);
}

bool accessor_check(Accessor *accessor, bool succeeded) {
    if (succeeded) return true;
    // Work that was queued earlier may still use memory that the caller is about to give back.
    Error ignored;
    if (accessor->queue) gpu_queue_finish(accessor->queue, &ignored);
    return gpu_fail(accessor->gpu, accessor->error);
}

bool accessor_open(Accessor *accessor) {
    return accessor->queue ||
           accessor_check(accessor,
                          (accessor->queue = gpu_queue_take(memory_queues(accessor->memory, accessor->gpu),
                                                            accessor->gpu, accessor->error)));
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

static bool launch_utility(Accessor *accessor, const char *kernel, const Allocation *to,
                           const Allocation *from, UtilityArgs args) {
    enum { BLOCK_BYTES = 4 * UTILITY_WORDS * UTILITY_THREADS };
    size_t size = 4 * (size_t)args.words;
    AllocationUse uses[] = {{to->bytes, true}, {from ? from->bytes : NULL, false}};
    return accessor_launch(accessor,
                           &(KernelCall){gpu_utility_kernels(accessor->gpu), kernel,
                                         (unsigned)((size + BLOCK_BYTES - 1) / BLOCK_BYTES), UTILITY_THREADS,
                                         &args, sizeof args, uses, from ? 2 : 1, (double)size});
}

bool accessor_run_utility(Accessor *accessor, const char *kernel, const Allocation *to,
                          const Allocation *from, size_t offset, size_t size) {
    return launch_utility(
        accessor, kernel, to, from,
        (UtilityArgs){to->bytes + offset, from ? from->bytes + offset : NULL, (long long)(size / 4)});
}

bool accessor_pick(Accessor *accessor, const Allocation *to, const Allocation *from, size_t offset,
                   size_t size) {
    return launch_utility(accessor, "vp_copy", to, from,
                          (UtilityArgs){to->bytes, from->bytes + offset, (long long)(size / 4)});
}

bool accessor_zero(Accessor *accessor, const Allocation *allocation, size_t offset, size_t size) {
    return accessor_run_utility(accessor, "vp_zero", allocation, NULL, offset, size);
}

// A kernel is sooner started than a transfer, and can be part of a graph.
bool accessor_copy(Accessor *accessor, const Allocation *to, const Allocation *from, size_t size) {
    if (to->side == SIDE_DEVICE || (to->side == SIDE_PINNED && size <= SMALL_BYTES))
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
    return !offset && size <= SMALL_BYTES && !accessor->profiler;
}

// Tiny transfers go through a pinned allocation, and so do large ones of memory that is not pinned: the
// driver would copy those too, but for one thread at a time. A plain transfer serves when there is no such
// allocation.
static bool take_bounce(Accessor *accessor, const Allocation *host, size_t offset, size_t size,
                        Allocation *bounce) {
    *bounce = (Allocation){0};
    bool paged = host->side != SIDE_PINNED && size > SMALL_BYTES && size <= most_bounced &&
                 memory_queues(accessor->memory, accessor->gpu)->count > 1;
    if (!(paged || is_tiny(accessor, offset, size)) || !accessor_take(accessor, SIDE_PINNED, size, bounce))
        return false;
    if (bounce->side != SIDE_PINNED) memory_give(accessor->memory, bounce);
    return bounce->bytes;
}

bool accessor_send(Accessor *accessor, const Allocation *to, const Allocation *from, size_t offset,
                   size_t size) {
    Allocation bounce;
    if (!take_bounce(accessor, from, offset, size, &bounce))
        return accessor_upload(accessor, to->bytes + offset, from->bytes + offset, size) &&
               accessor_finish(accessor);
    memcpy(bounce.bytes, from->bytes + offset, size);
    bool sent = is_tiny(accessor, offset, size)
                    ? accessor_copy(accessor, to, &bounce, size)
                    : accessor_upload(accessor, to->bytes + offset, bounce.bytes, size);
    accessor_give(accessor, &bounce);
    return sent;
}

bool accessor_fetch(Accessor *accessor, const Allocation *to, const Allocation *from, size_t offset,
                    size_t size) {
    Allocation bounce;
    if (!take_bounce(accessor, to, offset, size, &bounce))
        return accessor_download(accessor, to->bytes + offset, from->bytes + offset, size);
    bool fetched = is_tiny(accessor, offset, size)
                       ? accessor_copy(accessor, &bounce, from, size) && accessor_finish(accessor)
                       : accessor_download(accessor, bounce.bytes, from->bytes + offset, size);
    if (fetched) memcpy(to->bytes + offset, bounce.bytes, size);
    memory_give(accessor->memory, &bounce);
    return fetched;
}

bool allocation_download(Memory *memory, const Allocation *to, const Allocation *from, size_t offset,
                         size_t size, Error *error) {
    Accessor accessor = {memory, from->gpu, .error = error};
    bool fetched = size > SMALL_BYTES
                       ? accessor_fetch(&accessor, to, from, offset, size)
                       : accessor_download(&accessor, to->bytes + offset, from->bytes + offset, size);
    accessor_close(&accessor);
    return fetched;
}

void accessor_close(Accessor *accessor) {
    if (accessor->queue) gpu_queue_give(accessor->queue);
    accessor->queue = NULL;
}
