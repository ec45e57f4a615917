// After a wait, batches have 1, 4, 16 and then 64 launches: the device starts at once, and has work while the
// next batch is recorded. Batches end at the same launches in each frame, so their graphs are found again.
#include "rt/device/queue.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH_GROWTH = 4, MOST_UNFINISHED = 4096 };
// Queued work cannot be interrupted. A large card does this many operations in some 20 ms.
static const double most_operations = 2e11;

// Its uses of allocations and then its argument follow it.
typedef struct {
    GpuCode *code;
    GraphStep step;
} RecordedLaunch;

typedef struct {
    void *item;
    void (*release)(void *item);
} KeptItem;

struct GpuQueue {
    Gpu *gpu;
    GpuQueues *all;
    DeviceQueue *device_queue;
    GpuQueue *next;
    atomic_bool taken;
    _Atomic uint64_t waits;
    char *records;
    size_t used, room;
    int recorded, batch, unfinished;
    double operations;
    KeptItem *kept;
    int kept_count, kept_room;
    bool working, lost;
    Error loss;
};

GpuQueue *gpu_queue_take(GpuQueues *all, Gpu *gpu, Error *error) {
    GpuQueue *queue = all->first;
    while (queue && atomic_exchange(&queue->taken, true)) queue = queue->next;
    if (queue) return queue;
    if (!(queue = malloc(sizeof *queue))) return error_set(error, "out of memory"), NULL;
    *queue = (GpuQueue){gpu, all, device_queue_create(gpu_device(gpu), error), .taken = true, .batch = 1};
    if (!queue->device_queue) return free(queue), NULL;
    while (!atomic_compare_exchange_weak(&all->first, &queue->next, queue)) {
    }
    all->count++;
    return queue;
}

void gpu_queues_destroy(GpuQueues *all) {
    for (GpuQueue *queue = all->first, *next = NULL; queue; queue = next) {
        next = queue->next;
        device_queue_destroy(queue->device_queue);
        free(queue->records), free(queue->kept), free(queue);
    }
}

Ticket gpu_queue_ticket(const GpuQueue *queue) {
    return (Ticket){&queue->waits, queue->waits};
}

static size_t record_size(const GraphStep *step) {
    size_t size = sizeof(RecordedLaunch) + (size_t)step->use_count * sizeof(AllocationUse) + step->call.size;
    return (size + _Alignof(RecordedLaunch) - 1) / _Alignof(RecordedLaunch) * _Alignof(RecordedLaunch);
}

static bool run_batch(GpuQueue *queue, const GraphStep *steps, int count) {
    queue->working = true;
    // Several queues hide each other's delays, and a graph of one kernel then costs more than it saves.
    bool started = count == 1 && queue->all->count > 1
                       ? device_launch(queue->device_queue, &steps->call, &queue->loss)
                       : graphs_run(gpu_graphs(queue->gpu), gpu_device(queue->gpu), queue->device_queue,
                                    gpu_queue_ticket(queue), steps, count, &queue->loss);
    return started || gpu_fail(queue->gpu, &queue->loss);
}

// Without `all`, it stops at a batch that is not full, or whose code is still being compiled.
static void submit(GpuQueue *queue, bool all) {
    size_t done = 0;
    while (!queue->lost && queue->recorded >= (all ? 1 : queue->batch)) {
        GraphStep steps[DEVICE_GRAPH_CALLS];
        int count = queue->recorded < queue->batch ? queue->recorded : queue->batch, found = 0;
        size_t end = done;
        for (; found < count; end += record_size(&steps[found++])) {
            const RecordedLaunch *record = (const RecordedLaunch *)(queue->records + end);
            GraphStep *step = &steps[found];
            *step = record->step;
            step->uses = (const AllocationUse *)(record + 1);
            step->call.argument = step->uses + step->use_count;
            if (!(step->call.module = gpu_module(queue->gpu, record->code, all))) break;
        }
        if (found < count && !all) break;
        const char *cause = gpu_failure(queue->gpu);
        if (found < count) error_set(&queue->loss, "%s", cause ? cause : "interrupted");
        queue->lost = found < count || !run_batch(queue, steps, count);
        queue->recorded -= count;
        done = end;
        if (queue->batch < DEVICE_GRAPH_CALLS) queue->batch *= BATCH_GROWTH;
    }
    if (queue->lost) queue->recorded = 0, done = queue->used;
    if (done) memmove(queue->records, queue->records + done, queue->used -= done);
}

static bool is_whole(const GpuQueue *queue, Error *error) {
    if (queue->lost) *error = queue->loss;
    return !queue->lost;
}

bool gpu_queue_launch(GpuQueue *queue, const KernelCall *call, Error *error) {
    RecordedLaunch record = {
        call->code,
        {{NULL, call->kernel, call->blocks, call->threads, NULL, call->size, 0}, NULL, call->use_count}};
    size_t size = record_size(&record.step), uses_size = (size_t)call->use_count * sizeof(AllocationUse);
    if (!call->blocks) return true;
    if (queue->used + size > queue->room) {
        char *records = realloc(queue->records, 2 * (queue->used + size));
        if (!records) return error_set(error, "out of memory");
        queue->records = records, queue->room = 2 * (queue->used + size);
    }
    char *at = memcpy(queue->records + queue->used, &record, sizeof record);
    if (uses_size) memcpy(at + sizeof record, call->uses, uses_size);
    memcpy(at + sizeof record + uses_size, call->argument, call->size);
    queue->used += size;
    queue->recorded++;
    queue->operations += call->operations;
    if (++queue->unfinished == MOST_UNFINISHED || queue->operations > most_operations)
        return gpu_queue_finish(queue, error);
    submit(queue, false);
    return is_whole(queue, error);
}

DeviceQueue *gpu_queue_submit(GpuQueue *queue, Error *error) {
    submit(queue, true);
    queue->working = true;
    return is_whole(queue, error) ? queue->device_queue : NULL;
}

bool gpu_queue_keep(GpuQueue *queue, void *item, void (*release)(void *item)) {
    if (queue->kept_count == queue->kept_room) {
        KeptItem *kept = realloc(queue->kept, (size_t)(2 * queue->kept_room + 8) * sizeof *kept);
        if (!kept) return false;
        queue->kept = kept, queue->kept_room = 2 * queue->kept_room + 8;
    }
    queue->kept[queue->kept_count++] = (KeptItem){item, release};
    return true;
}

bool gpu_queue_keeps(const GpuQueue *queue, const void *item) {
    for (int k = 0; k < queue->kept_count; k++)
        if (queue->kept[k].item == item) return true;
    return false;
}

bool gpu_queue_finish(GpuQueue *queue, Error *error) {
    submit(queue, true);
    Error cause;
    if (queue->working && !device_finish(queue->device_queue, &cause) && !queue->lost) {
        queue->lost = true, queue->loss = cause;
        gpu_fail(queue->gpu, &cause);
    }
    queue->working = false;
    queue->batch = 1, queue->unfinished = 0, queue->operations = 0;
    queue->waits++;
    while (queue->kept_count) {
        KeptItem kept = queue->kept[--queue->kept_count];
        kept.release(kept.item);
    }
    return is_whole(queue, error);
}

void gpu_queue_give(GpuQueue *queue) {
    Error ignored;
    gpu_queue_finish(queue, &ignored);
    queue->lost = false;
    queue->taken = false;
}
