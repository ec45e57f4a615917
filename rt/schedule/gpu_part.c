// Runs iterations on the GPU. Its threads' results are merged there in raster order, and its events are
// sorted into that order here.
#include "rt/schedule/launch.h"

#include "rt/thread.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_THREADS = 128, PROCESSOR_THREADS = 1024, FIRST_EVENT_ROOM = 1 << 14, MERGED_ON_HOST = 64 };
static const size_t scratch_memory = (size_t)1 << 30;

typedef struct {
    Grid grid;
    Scalar slots[GRID_NEAR_SLOTS];
} Arguments;

static int64_t rounded_up(int64_t count, int64_t unit) {
    return (count - 1) / unit + 1;
}

static int64_t thread_count(const Launch *launch, const GpuPart *part) {
    int64_t most =
        launch->scratch_bytes ? (int64_t)(scratch_memory / launch->scratch_bytes) + 1 : part->grid.groups;
    // Each thread block adds up its own histogram at the end, so there are only enough to fill the GPU.
    const Use *counted = emit_counting_use(launch->kernel);
    int64_t filling = (int64_t)device_info(gpu_device(launch->engine->gpu))->processors * PROCESSOR_THREADS;
    if (counted && launch_buffer(launch, counted)->shape.stride[3] <= GRID_SHARED_CELLS && filling < most)
        most = filling;
    int64_t threads = part->grid.groups < most ? part->grid.groups : most;
    return threads < BLOCK_THREADS ? threads : rounded_up(threads, BLOCK_THREADS) * BLOCK_THREADS;
}

static size_t event_bytes(const Launch *launch, int64_t count) {
    return (size_t)(1 + count * (launch->kernel->record_size + 1)) * sizeof(Scalar);
}

static size_t written_bytes(const Launch *launch, const GpuPart *part, const Use *use) {
    const Shape *shape = &launch_buffer(launch, use)->shape;
    return (size_t)(launch_rows_before(launch, use, part->to) * shape->stride[0]) *
           (size_t)cell_bytes(shape->cell);
}

// A kernel that records more events than there is room for runs again, so what it reads back is kept.
static bool must_save(const Kernel *kernel, const Use *use) {
    for (int k = 0; kernel->events.count && use->written && k < use->sites.count; k++)
        if (use->sites.items[k]->op != OP_STORE) return true;
    return false;
}

static bool prepare_buffers(const Launch *launch, GpuPart *part) {
    const Kernel *kernel = launch->kernel;
    Link *link = launch->caller->link;
    Scalar *slots = launch->slots;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (!is_shared_buffer(use)) continue;
        Buffer *buffer = launch_buffer(launch, use);
        if (!buffer_to_device(link, buffer, launch_rows_before(launch, use, part->to))) return false;
        slots[use->slot].p = buffer->device.bytes;
        size_t size = must_save(kernel, use) ? written_bytes(launch, part, use) : 0;
        if (size && !(memory_take(link, SIDE_DEVICE, size, &part->saved[k]) &&
                      link_check(link, device_copy(link->queue, part->saved[k].bytes, buffer->device.bytes,
                                                   size, link->error))))
            return false;
    }
    size_t size = (size_t)kernel->slot_count * sizeof *slots;
    return kernel->slot_count <= GRID_NEAR_SLOTS || (memory_take(link, SIDE_DEVICE, size, &part->far_slots) &&
                                                     link_upload(link, part->far_slots.bytes, slots, size));
}

// For the ledger, which wants the kernel's own time, without the wait for it.
static bool make_timers(const Launch *launch, GpuPart *part) {
    Link *link = launch->caller->link;
    for (int k = 0; k < 2 && link->ledger; k++)
        if (!link_check(link, (part->timers[k] = device_event_create(gpu_device(link->gpu), link->error))))
            return false;
    return true;
}

static bool mark_time(const Launch *launch, const GpuPart *part, int which) {
    Link *link = launch->caller->link;
    return !part->timers[which] ||
           link_check(link, device_event_record(link->queue, part->timers[which], link->error));
}

static void lay_out_groups(const Launch *launch, GpuPart *part) {
    Grid *grid = &part->grid;
    Tile tile = part->code.tile;
    int64_t unit = launch->kernel->root->loop->rank == 1 ? 1 : launch->width;
    grid->first = part->from / unit;
    grid->end = part->to / unit;
    grid->groups_in_row = (unsigned)rounded_up(unit, tile.lanes);
    grid->groups_in_part = (unsigned)rounded_up(grid->end - grid->first, tile.rows) * grid->groups_in_row;
    grid->groups = (long long)grid->groups_in_part * tile.parts;
}

bool gpu_prepare(const Launch *launch, GpuPart *part) {
    const Kernel *kernel = launch->kernel;
    Link *link = launch->caller->link;
    Grid *grid = &part->grid;
    lay_out_groups(launch, part);
    grid->scratch_bytes = (long long)launch->scratch_bytes;
    grid->event_room = FIRST_EVENT_ROOM;
    grid->stop = gpu_stop_flag(link->gpu, launch->engine->stop);
    if (kernel->events.count && !(part->saved = calloc((size_t)kernel->uses.count + 1, sizeof *part->saved)))
        return error_set(link->error, "out of memory");
    size_t results = (size_t)(grid->groups + rounded_up(grid->groups, GRID_MERGE_RUN)) *
                     (size_t)kernel->result_count * sizeof(Scalar);
    size_t scratch = (size_t)thread_count(launch, part) * launch->scratch_bytes;
    return link_queue(link) && make_timers(launch, part) &&
           (!results || memory_take(link, SIDE_DEVICE, results, &part->results)) &&
           (!scratch || memory_take(link, SIDE_DEVICE, scratch, &part->scratch)) &&
           (!kernel->events.count ||
            memory_take(link, SIDE_DEVICE, event_bytes(launch, grid->event_room), &part->events)) &&
           prepare_buffers(launch, part);
}

static bool start_kernel(const Launch *launch, const GpuPart *part, const char *name, int64_t threads,
                         const void *argument, size_t size) {
    Link *link = launch->caller->link;
    unsigned in_block = threads < BLOCK_THREADS ? (unsigned)threads : BLOCK_THREADS;
    return link_check(link, device_launch(link->queue, part->code.module, name,
                                          (unsigned)rounded_up(threads, in_block), in_block, argument, size,
                                          link->error));
}

static bool start_merges(const Launch *launch, GpuPart *part) {
    Scalar *halves[2] = {part->grid.results,
                         part->grid.results + part->grid.groups * launch->kernel->result_count};
    int side = 0;
    for (part->merged_count = part->grid.groups; part->merged_count > MERGED_ON_HOST; side = !side) {
        GridMerge merge = {halves[side], halves[!side], part->merged_count};
        part->merged_count = rounded_up(part->merged_count, GRID_MERGE_RUN);
        if (!start_kernel(launch, part, "vp_merge", part->merged_count, &merge, sizeof merge)) return false;
    }
    part->merged = halves[side];
    return true;
}

bool gpu_begin(const Launch *launch, GpuPart *part) {
    const Kernel *kernel = launch->kernel;
    Link *link = launch->caller->link;
    part->start = thread_clock();
    part->grid.results = (Scalar *)part->results.bytes;
    part->grid.scratch = part->scratch.bytes;
    part->grid.events = (Scalar *)part->events.bytes;
    part->grid.far_slots = (Scalar *)part->far_slots.bytes;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (is_shared_buffer(use) && use->written)
            buffer_device_wrote(launch_buffer(launch, use), launch_rows_before(launch, use, part->to));
    }
    Arguments arguments;
    size_t size = (kernel->slot_count <= GRID_NEAR_SLOTS ? (size_t)kernel->slot_count : 1) * sizeof(Scalar);
    arguments.grid = part->grid;
    memcpy(arguments.slots, launch->slots, size);
    return (!part->events.bytes ||
            link_check(link, device_zero(link->queue, part->events.bytes, sizeof(Scalar), link->error))) &&
           mark_time(launch, part, 0) &&
           start_kernel(launch, part, "vp_block", thread_count(launch, part), &arguments,
                        sizeof arguments.grid + size) &&
           (!kernel->result_count || start_merges(launch, part)) && mark_time(launch, part, 1);
}

static bool run_again(const Launch *launch, GpuPart *part, int64_t events) {
    Link *link = launch->caller->link;
    for (int k = 0; k < launch->kernel->uses.count; k++) {
        const Use *use = launch->kernel->uses.items[k];
        if (part->saved[k].bytes &&
            !link_check(link,
                        device_copy(link->queue, launch_buffer(launch, use)->device.bytes,
                                    part->saved[k].bytes, written_bytes(launch, part, use), link->error)))
            return false;
    }
    memory_give(link->memory, &part->events);
    part->grid.event_room = events;
    return memory_take(link, SIDE_DEVICE, event_bytes(launch, events), &part->events) &&
           gpu_begin(launch, part) && link_finish(link);
}

// A thread's own events are already in order of address.
static int by_group(const void *left, const void *right) {
    const Scalar *a = *(const Scalar *const *)left, *b = *(const Scalar *const *)right;
    return a->i != b->i ? (a->i > b->i) - (a->i < b->i) : (a > b) - (a < b);
}

static bool replay_events(const Launch *launch, GpuPart *part) {
    Link *link = launch->caller->link;
    Scalar count = {0};
    if (!link_download(link, &count, part->events.bytes, sizeof count)) return false;
    if (!count.i) return true;
    if (count.i > part->grid.event_room && !run_again(launch, part, count.i)) return false;
    Block copy = {0};
    const Scalar **order = malloc((size_t)count.i * sizeof(const Scalar *));
    if (!order) return error_set(link->error, "out of memory");
    bool going = !*launch->engine->stop &&
                 memory_take(link, SIDE_HOST, event_bytes(launch, count.i), &copy) &&
                 link_download(link, copy.bytes, part->events.bytes, event_bytes(launch, count.i));
    for (int64_t k = 0; going && k < count.i; k++)
        order[k] = (const Scalar *)(copy.bytes + event_bytes(launch, k));
    if (going) qsort(order, (size_t)count.i, sizeof(const Scalar *), by_group);
    for (int64_t k = 0; going && k < count.i; k++) going = launch_replay(launch, order[k] + 1);
    memory_give(link->memory, &copy);
    free(order);
    return going;
}

static bool merge_results(const Launch *launch, const GpuPart *part) {
    Link *link = launch->caller->link;
    int size = launch->kernel->result_count;
    size_t bytes = (size_t)(part->merged_count * size) * sizeof(Scalar);
    Block copy = {0};
    bool fetched =
        memory_take(link, SIDE_PINNED, bytes, &copy) && link_download(link, copy.bytes, part->merged, bytes);
    for (int64_t k = 0; fetched && k < part->merged_count; k++)
        results_merge(launch->kernel, launch->results, (const Scalar *)copy.bytes + k * size);
    memory_give(link->memory, &copy);
    return fetched;
}

bool gpu_conclude(Launch *launch, GpuPart *part, bool keep) {
    const Kernel *kernel = launch->kernel;
    Link *link = launch->caller->link;
    keep = link_finish(link) && keep && !*launch->engine->stop;
    if (keep) {
        // In a split launch, the wait for the GPU begins only when the CPU is done.
        if (!launch->splitting)
            placer_gpu_ran(launch->placer, kernel, thread_clock() - part->start,
                           (double)(part->to - part->from) / (double)launch->total);
        double seconds = 0;
        keep = !link->ledger || link_check(link, device_event_seconds(part->timers[0], part->timers[1],
                                                                      &seconds, link->error));
        ledger_add_span(link->ledger, "GPU", launch->code->name, part->start, part->start + seconds, 0);
    }
    keep = keep && (!kernel->events.count || replay_events(launch, part)) &&
           (!kernel->result_count || merge_results(launch, part));
    Block *blocks[] = {&part->scratch, &part->results, &part->events, &part->far_slots};
    for (int k = 0; k < COUNT_OF(blocks); k++) memory_give(link->memory, blocks[k]);
    for (int k = 0; part->saved && k < kernel->uses.count; k++) memory_give(link->memory, &part->saved[k]);
    for (int k = 0; k < 2; k++)
        if (part->timers[k]) device_event_destroy(part->timers[k]);
    free(part->saved);
    return keep;
}
