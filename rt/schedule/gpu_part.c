// Runs iterations on the GPU. Its threads' results are merged there in raster order.
#include "rt/schedule/gpu_part.h"

#include "lang/base/integer.h"
#include "rt/schedule/gpu_events.h"
#include "rt/schedule/results.h"
#include "rt/thread.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOOPING_THREADS = 128,
    BUSY_WARPS = 12,
    PROCESSOR_THREADS = 1024,
    FILLING_THREADS = 256,
    FILLING_TILES = 4,
    MERGED_ON_HOST = 64
};
static const size_t scratch_memory = (size_t)1 << 30;

typedef struct {
    Grid grid;
    Scalar slots[GRID_NEAR_SLOTS];
} Arguments;

static int64_t divided_up(int64_t count, int64_t unit) {
    return (count - 1) / unit + 1;
}

static int64_t processor_count(const Launch *launch) {
    return device_info(gpu_device(launch_gpu(launch)))->processors;
}

// A card starts only so many thread blocks a second, so short threads come in large ones. A few long
// iterations are spread over all the processors, even if that leaves most of each warp idle. Those with
// arrays of their own seldom keep in step, so they are spread over all the warps too.
static int64_t block_threads(const Launch *launch, const GpuPart *part, int64_t threads) {
    if (part->code.setting.threads) return part->code.setting.threads;
    if (!launch->kernel->loops) return MOST_BLOCK_THREADS;
    int64_t in_block = LOOPING_THREADS, fewest = part->code.tile.in_warps ? GRID_WARP : 1;
    int64_t blocks = processor_count(launch) * (launch->scratch_bytes ? BUSY_WARPS : 1);
    while (in_block > fewest && threads < in_block * blocks) in_block /= 2;
    return in_block;
}

static void count_threads(const Launch *launch, GpuPart *part) {
    int64_t threads = part->grid.groups;
    if (part->code.tile.threads > 1) {
        part->blocks = (unsigned)part->grid.groups, part->threads = (unsigned)part->code.tile.threads;
        return;
    }
    if (launch->scratch_bytes)
        threads = lesser(threads, (int64_t)(scratch_memory / launch->scratch_bytes) + 1);
    // Each thread block adds up its own histogram at the end, so there are only enough to fill the GPU.
    const Use *counted = part->code.tile.counted;
    if (counted && launch_buffer(launch, counted)->shape.stride[3] <= GRID_SHARED_CELLS)
        threads = lesser(threads, processor_count(launch) * PROCESSOR_THREADS);
    part->threads = (unsigned)block_threads(launch, part, threads);
    part->blocks = (unsigned)divided_up(threads, part->threads);
}

static size_t result_bytes(const Launch *launch) {
    return (size_t)launch->kernel->result_count * sizeof(Scalar);
}

static size_t written_bytes(const Launch *launch, const GpuPart *part, const Use *use) {
    const Shape *shape = &launch_buffer(launch, use)->shape;
    return (size_t)(launch_rows_before(launch, use, part->to) * shape->stride[0]) *
           (size_t)cell_bytes(shape->cell);
}

// A kernel that records more events than there is room for runs again, so what it reads back is kept.
static bool must_save(const Launch *launch, const Use *use) {
    for (int k = 0;
         launch->kernel->events.count && !launch->postpones && use->written && k < use->sites.count; k++)
        if (use->sites.items[k]->op != OP_STORE) return true;
    return false;
}

static bool passes_cells(const GpuPart *part, const Use *use) {
    return is_shared_buffer(use) && !fusion_replaces(part->code.fusion, use);
}

static bool prepare_buffers(const Launch *launch, GpuPart *part) {
    const Kernel *kernel = launch->kernel;
    Accessor *accessor = launch->caller->accessor;
    Scalar *slots = launch->slots;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (!passes_cells(part, use)) continue;
        Buffer *buffer = launch_buffer(launch, use);
        // A halo is a whole rectangle, of which some cells may be computed for nothing.
        bool whole = part->code.tile.layout == LAYOUT_HALOS && !use->written;
        if (!buffer_to_device(accessor, buffer,
                              whole ? buffer->shape.rows : launch_rows_before(launch, use, part->to)))
            return false;
        slots[use->slot].p = buffer_allocation(accessor, buffer)->bytes;
        size_t size = must_save(launch, use) ? written_bytes(launch, part, use) : 0;
        if (size && !(accessor_take(accessor, SIDE_DEVICE, size, &part->saved[k]) &&
                      buffer_keep_for_queue(accessor, buffer) &&
                      accessor_copy(accessor, &part->saved[k], buffer_allocation(accessor, buffer), size)))
            return false;
    }
    size_t size = (size_t)kernel->slot_count * sizeof *slots;
    return kernel->slot_count <= GRID_NEAR_SLOTS ||
           (accessor_take(accessor, SIDE_DEVICE, size, &part->far_slots) &&
            accessor_send(accessor, &part->far_slots, &(Allocation){.bytes = (char *)slots}, 0, size));
}

// For the kernel's own time, without the wait for it.
static bool make_timers(Accessor *accessor, GpuPart *part) {
    for (int k = 0; k < 2 && !part->timers[1]; k++)
        if (!accessor_check(accessor, (part->timers[k] =
                                           device_event_create(gpu_device(accessor->gpu), accessor->error))))
            return false;
    return true;
}

static bool mark_time(const Launch *launch, const GpuPart *part, int which) {
    Accessor *accessor = launch->caller->accessor;
    if (!part->timers[which]) return true;
    DeviceQueue *queue = accessor_queue(accessor);
    return queue &&
           accessor_check(accessor, device_event_record(queue, part->timers[which], accessor->error));
}

static Divisor divisor_for(int64_t count) {
    unsigned shift = 0;
    while (INT64_C(1) << shift < count) shift++;
    return (Divisor){(unsigned)divided_up(INT64_C(1) << (31 + shift), count), shift};
}

// A launch that could not fill the GPU otherwise gives each group fewer rows.
static int rows_in_group(const Launch *launch, const GpuPart *part) {
    Tile tile = part->code.tile;
    int64_t iterations = part->to - part->from, processors = processor_count(launch);
    if (tile.layout == LAYOUT_HALOS) {
        int rows = tile.rows, asked = part->code.setting.rows;
        if (asked) return (int)lesser(rows, divided_up(asked, FEWEST_TILE_ROWS) * FEWEST_TILE_ROWS);
        while (rows > FEWEST_TILE_ROWS && iterations < processors * FILLING_TILES * tile.columns * rows)
            rows /= 2;
        return rows;
    }
    return tile.columns == 1 && !part->code.setting.rows &&
                   iterations < processors * FILLING_THREADS * tile.rows
               ? 1
               : tile.rows;
}

static void lay_out_groups(const Launch *launch, GpuPart *part) {
    Grid *grid = &part->grid;
    Tile tile = part->code.tile;
    bool flat = launch->kernel->root->loop->rank == 1;
    int64_t unit = flat ? 1 : launch->width;
    grid->first = part->from / unit;
    grid->end = part->to / unit;
    grid->rows = flat ? tile.columns : rows_in_group(launch, part);
    grid->groups_in_row = (int)divided_up(unit, tile.columns);
    grid->groups_in_set = (int)divided_up(grid->end - grid->first, grid->rows) * grid->groups_in_row;
    grid->groups = grid->groups_in_set * tile.store_sets;
    for (int d = 0; d < 3; d++) grid->counts[d] = divisor_for(d ? launch->slots[d].i : grid->groups_in_row);
    count_threads(launch, part);
}

static int64_t after_merge(int64_t results) {
    return divided_up(results, (int64_t)GRID_MERGE_RUN * GRID_WARP);
}

bool gpu_part_prepare(const Launch *launch, GpuPart *part) {
    const Kernel *kernel = launch->kernel;
    Accessor *accessor = launch->caller->accessor;
    Grid *grid = &part->grid;
    lay_out_groups(launch, part);
    part->timed = accessor->profiler || device_info(gpu_device(accessor->gpu))->watchdog ||
                  placer_times_gpu(launch->placer, kernel);
    part->keeps = !part->from && part->to == launch->total && results_can_stay(launch);
    grid->scratch_bytes = (long long)launch->scratch_bytes;
    if (kernel->loops) grid->stop = gpu_stop_flag(accessor->gpu, launch->engine->stop);
    if (kernel->events.count && !(part->saved = calloc((size_t)kernel->uses.count + 1, sizeof *part->saved)))
        return error_set(accessor->error, "out of memory");
    int64_t warps = divided_up(grid->groups, GRID_WARP);
    size_t results = (size_t)(warps + after_merge(warps)) * result_bytes(launch);
    size_t scratch = (size_t)part->blocks * part->threads * launch->scratch_bytes;
    return accessor_open(accessor) && (!accessor->profiler || make_timers(accessor, part)) &&
           (!results ||
            (accessor_take(accessor, SIDE_DEVICE, results, &part->results) &&
             accessor_take(accessor, SIDE_PINNED, MERGED_ON_HOST * result_bytes(launch), &part->merged))) &&
           (!scratch || accessor_take(accessor, SIDE_DEVICE, scratch, &part->scratch)) &&
           (!kernel->events.count || gpu_events_prepare(launch, &part->events)) &&
           prepare_buffers(launch, part) && (!part->timed || accessor_finish(accessor));
}

static int64_t most_left(const GpuPart *part) {
    return part->keeps ? 1 : MERGED_ON_HOST;
}

// Merges go to and fro between two areas, and the last ends in the first, from where the host gets it.
static void place_results(const Launch *launch, GpuPart *part, Scalar **spare) {
    int64_t warps = divided_up(part->grid.groups, GRID_WARP);
    Scalar *first = (Scalar *)part->results.bytes;
    bool odd = false;
    for (int64_t count = warps; count > most_left(part); count = after_merge(count)) odd = !odd;
    Scalar *second = first + (odd ? after_merge(warps) : warps) * launch->kernel->result_count;
    part->grid.results = odd ? second : first;
    *spare = odd ? first : second;
    part->merged_count = warps;
}

static bool start_merges(const Launch *launch, GpuPart *part, Scalar *spare) {
    Accessor *accessor = launch->caller->accessor;
    for (Scalar *from = part->grid.results; part->merged_count > most_left(part);) {
        GridMerge merge = {from, spare, part->merged_count};
        part->merged_count = after_merge(part->merged_count);
        if (!accessor_launch(accessor,
                             &(KernelCall){part->code.code, "vp_merge", (unsigned)part->merged_count,
                                           GRID_WARP, &merge, .size = sizeof merge}))
            return false;
        spare = from, from = merge.to;
    }
    return part->keeps || accessor_copy(accessor, &part->merged, &part->results,
                                        (size_t)part->merged_count * result_bytes(launch));
}

// Returns their size.
static size_t fill_arguments(const Launch *launch, const GpuPart *part, Arguments *arguments) {
    int count = launch->kernel->slot_count;
    size_t size = (count <= GRID_NEAR_SLOTS ? (size_t)count : 1) * sizeof(Scalar);
    arguments->grid = part->grid;
    memcpy(arguments->slots, launch->slots, size);
    const YuvTask *tasks[] = {part->code.fusion->unpacks ? &launch->unpacking->task : NULL,
                              part->code.fusion->packs ? &launch->packing->task : NULL};
    for (int k = 0; k < COUNT_OF(tasks); k++)
        if (tasks[k])
            memcpy((char *)arguments->slots + size, tasks[k], sizeof *tasks[k]), size += sizeof *tasks[k];
    return sizeof arguments->grid + size;
}

static bool start_block(const Launch *launch, GpuPart *part) {
    const Kernel *kernel = launch->kernel;
    Accessor *accessor = launch->caller->accessor;
    bool near = kernel->slot_count <= GRID_NEAR_SLOTS;
    AllocationUse allocation_uses[GRID_NEAR_SLOTS / BUFFER_SLOTS + 6];
    int count = 0;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (!passes_cells(part, use)) continue;
        Buffer *buffer = launch_buffer(launch, use);
        if (!buffer_keep_for_queue(accessor, buffer)) return false;
        if (use->written)
            buffer_device_wrote(accessor->gpu, buffer, launch_rows_before(launch, use, part->to));
        if (near)
            allocation_uses[count++] =
                (AllocationUse){buffer_allocation(accessor, buffer)->bytes, use->written};
    }
    if (part->code.fusion->unpacks) {
        // Threads that share the unpacking share these, whatever their count says.
        Buffer *samples = buffer_share(launch->unpacking->samples);
        bool lent = buffer_keep_for_queue(accessor, samples);
        allocation_uses[count++] = (AllocationUse){buffer_allocation(accessor, samples)->bytes, false};
        buffer_release(samples);
        if (!lent) return false;
    }
    if (part->code.fusion->packs) {
        allocation_uses[count++] = (AllocationUse){launch->packing->target, true};
        if (launch->packing->origin)
            allocation_uses[count++] = (AllocationUse){launch->packing->origin, false};
        launch->packing->done = true;
    }
    const Allocation *own[] = {&part->results, &part->scratch, &part->events.device};
    for (int k = 0; near && k < COUNT_OF(own); k++)
        if (own[k]->bytes) allocation_uses[count++] = (AllocationUse){own[k]->bytes, true};
    Arguments arguments;
    size_t size = fill_arguments(launch, part, &arguments);
    double operations = (double)(part->to - part->from) * (double)kernel->weight;
    return accessor_launch(accessor, &(KernelCall){part->code.code, "vp_block", part->blocks, part->threads,
                                                   &arguments, size, allocation_uses, count, operations});
}

bool gpu_part_begin(const Launch *launch, GpuPart *part) {
    const Kernel *kernel = launch->kernel;
    part->start = thread_clock();
    Scalar *spare = NULL;
    if (kernel->result_count) place_results(launch, part, &spare);
    part->grid.scratch = part->scratch.bytes;
    part->grid.events = (Scalar *)part->events.device.bytes;
    part->grid.event_room = part->events.room;
    part->grid.far_slots = (Scalar *)part->far_slots.bytes;
    return (!kernel->events.count || gpu_events_start(launch, &part->events)) && mark_time(launch, part, 0) &&
           start_block(launch, part) && (!kernel->result_count || start_merges(launch, part, spare)) &&
           mark_time(launch, part, 1) && (!kernel->events.count || gpu_events_fetch(launch, &part->events));
}

static bool run_again(const Launch *launch, GpuPart *part) {
    Accessor *accessor = launch->caller->accessor;
    for (int k = 0; k < launch->kernel->uses.count; k++) {
        const Use *use = launch->kernel->uses.items[k];
        if (part->saved[k].bytes &&
            !accessor_copy(accessor, buffer_allocation(accessor, launch_buffer(launch, use)), &part->saved[k],
                           written_bytes(launch, part, use)))
            return false;
    }
    part->events.room = gpu_events_count(&part->events);
    if (part->events.room > launch->code->most_events) launch->code->most_events = part->events.room;
    gpu_events_free(accessor, &part->events);
    return gpu_events_prepare(launch, &part->events) && gpu_part_begin(launch, part) &&
           accessor_finish(accessor);
}

static bool note_time(const Launch *launch, const GpuPart *part) {
    Accessor *accessor = launch->caller->accessor;
    // In a split launch, the wait for the GPU begins only when the CPU is done.
    if (part->timed && !launch->splitting)
        placer_gpu_ran(launch->placer, launch->kernel, thread_clock() - part->start,
                       (double)(part->to - part->from) / (double)launch->total);
    double seconds = 0;
    if (accessor->profiler && !accessor_check(accessor, device_event_seconds(part->timers[0], part->timers[1],
                                                                             &seconds, accessor->error)))
        return false;
    profiler_add_span(accessor->profiler, "GPU", launch->code->name, part->start, part->start + seconds, 0);
    return true;
}

static bool take_effects(const Launch *launch, GpuPart *part) {
    const Kernel *kernel = launch->kernel;
    if (part->keeps) return results_keep(launch, &part->results);
    if (launch->postpones) return gpu_events_postpone(launch, &part->events);
    if (kernel->events.count && gpu_events_count(&part->events) > part->events.room &&
        !run_again(launch, part))
        return false;
    if (kernel->events.count && !gpu_events_replay(launch->caller, kernel, &part->events)) return false;
    for (int64_t k = 0; k < part->merged_count; k++)
        results_merge(kernel, launch->results, (const Scalar *)part->merged.bytes + k * kernel->result_count);
    return true;
}

static void free_part(const Launch *launch, GpuPart *part, bool kept) {
    const Kernel *kernel = launch->kernel;
    Accessor *accessor = launch->caller->accessor;
    Allocation *own[] = {&part->scratch, &part->results, &part->far_slots};
    for (int k = 0; k < COUNT_OF(own); k++) accessor_give(accessor, own[k]);
    for (int k = 0; part->saved && k < kernel->uses.count; k++) accessor_give(accessor, &part->saved[k]);
    memory_give(accessor->memory, &part->merged);
    if (!kept && part->events.head.bytes) accessor_finish(accessor);
    gpu_events_free(accessor, &part->events);
    for (int k = 0; k < 2; k++)
        if (part->timers[k]) device_event_destroy(part->timers[k]);
    free(part->saved);
}

bool gpu_part_conclude(Launch *launch, GpuPart *part, bool keep) {
    const Kernel *kernel = launch->kernel;
    bool waits = !keep || part->timed || (kernel->result_count && !part->keeps) ||
                 (kernel->events.count && !launch->postpones);
    keep = (!waits || accessor_finish(launch->caller->accessor)) && keep && !*launch->engine->stop &&
           note_time(launch, part) && take_effects(launch, part);
    free_part(launch, part, keep);
    return keep;
}

static bool write_to_copies(const Launch *launch, GpuPart *part, Arguments *arguments, bool *fits) {
    Accessor *accessor = launch->caller->accessor;
    if (!(part->saved = calloc((size_t)launch->kernel->uses.count + 1, sizeof *part->saved)))
        return error_set(accessor->error, "out of memory");
    for (int k = 0; k < launch->kernel->uses.count; k++) {
        const Use *use = launch->kernel->uses.items[k];
        if (!passes_cells(part, use) || !use->written) continue;
        const Allocation *real = buffer_allocation(accessor, launch_buffer(launch, use));
        if (!(*fits = accessor_try(accessor, real->size, &part->saved[k]))) break;
        if (!accessor_copy(accessor, &part->saved[k], real, real->size)) return false;
        arguments->slots[use->slot].p = part->saved[k].bytes;
    }
    return true;
}

// A short kernel is timed as a frame runs it: in a graph, one launch after another.
static bool time_call(Accessor *accessor, GpuPart *part, DeviceCall call, int count, double *seconds) {
    enum { ROUNDS = 3 };
    DeviceCall calls[DEVICE_GRAPH_CALLS];
    for (int k = 0; k < count; k++) calls[k] = call, calls[k].after = k ? UINT64_C(1) << (k - 1) : 0;
    DeviceQueue *queue = accessor_queue(accessor);
    DeviceGraph *graph =
        queue ? device_graph_create(gpu_device(accessor->gpu), calls, count, accessor->error) : NULL;
    bool ran = graph;
    for (int round = 0; ran && round < ROUNDS; round++) {
        double taken = 0;
        ran = device_event_record(queue, part->timers[0], accessor->error) &&
              device_graph_launch(queue, graph, accessor->error) &&
              device_event_record(queue, part->timers[1], accessor->error) &&
              device_event_seconds(part->timers[0], part->timers[1], &taken, accessor->error);
        if (!round || taken / count < *seconds) *seconds = taken / count;
    }
    ran = queue && accessor_check(accessor, ran);
    if (graph) device_graph_destroy(graph);
    return ran;
}

bool gpu_part_time(const Launch *launch, GpuKernel code, double *seconds) {
    enum { MOST_REPEATS = 16 };
    static const double enough_operations = 2e9;
    Accessor *accessor = launch->caller->accessor;
    GpuPart part = {.to = launch->total, .code = code};
    Arguments arguments;
    bool ran = make_timers(accessor, &part) && gpu_part_prepare(launch, &part);
    part.grid.results = (Scalar *)part.results.bytes, part.grid.scratch = part.scratch.bytes;
    DeviceCall call = {
        gpu_module(accessor->gpu, code.code, false), "vp_block", part.blocks, part.threads, &arguments,
        fill_arguments(launch, &part, &arguments),   0};
    double repeats = enough_operations / ((double)launch->total * (double)launch->kernel->weight) + 1;
    bool fits = true;
    *seconds = INFINITY;
    ran = ran && write_to_copies(launch, &part, &arguments, &fits) &&
          (!fits ||
           time_call(accessor, &part, call, repeats < MOST_REPEATS ? (int)repeats : MOST_REPEATS, seconds));
    ran = accessor_finish(accessor) && ran;
    free_part(launch, &part, ran);
    return ran;
}
