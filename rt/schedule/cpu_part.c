// Runs iterations on CPU threads, in waves of short items. Between items the code may be swapped for better,
// and between waves results are merged, deferred work is done, and the GPU may take over.
#include "rt/schedule/cpu_part.h"

#include "lang/base/integer.h"
#include "rt/schedule/cells.h"
#include "rt/schedule/events.h"
#include "rt/schedule/results.h"
#include "rt/schedule/seeding.h"
#include "rt/thread.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_ITEMS = 4,
    MOST_ITEMS = 16,
    SHORTEST_ITEM_ROWS = 4,
    LOG_BEFORE_REPLAY = 1 << 14,
    WORTH_OPTIMISING_NS = 2000000
};
static const double worth_a_thread = 12e-6, short_item = 20e-6, longest_item = 2e-3, first_item = 30e-6;
// Seconds for an operation on libtcc's code and on optimised code, until a kernel has been timed.
static const double guessed_pace[2] = {1.5e-9, 0.1e-9};
static const size_t private_memory = (size_t)512 << 20;

typedef struct {
    Chunk chunk; // first, as the kernel passes its address back
    const Launch *launch;
    EventLog log;
    bool alone, failed; // alone: nothing else runs, so deferred work need not wait
} Item;

typedef struct {
    Launch *launch;
    CpuPart *part;
    JitCode *jit;
    Scalar *slots; // for each thread
    Allocation scratch;
    Item *items;
    Scalar *results; // for each item
    _Atomic int64_t *bounds;
    int64_t from, to, item_size;
    int items_each; // in a wave, for each thread
    bool seeded;
} Waves;

double cpu_pace(const KernelCode *code, bool optimised) {
    double measured = code->pace[optimised];
    return measured > 0 ? measured : (double)code->kernel->weight * guessed_pace[optimised];
}

// Averaged, since the cost may vary over the image.
void cpu_note_pace(KernelCode *code, bool optimised, double pace) {
    double before = code->pace[optimised];
    code->pace[optimised] = before > 0 ? (before + pace) / 2 : pace;
}

void cpu_ran_slowly(KernelCode *code, JitCode *jit, double seconds) {
    int64_t spent = (int64_t)(1e9 * seconds);
    if (atomic_fetch_add(&code->slow_nanoseconds, spent) + spent > WORTH_OPTIMISING_NS) jit_optimise(jit);
}

bool cpu_prepare(const Launch *launch, const CpuPart *part) {
    for (int k = 0; k < launch->kernel->uses.count; k++) {
        const Use *use = launch->kernel->uses.items[k];
        if (!is_shared_buffer(use) || (part->beside_gpu && use->role == ROLE_SCATTER)) continue;
        Buffer *buffer = launch_buffer(launch, use);
        Accessor *accessor = launch->caller->accessor;
        if ((use->written && !launch->splitting && !cells_clear(launch->engine, accessor, buffer)) ||
            !buffer_to_host(accessor, buffer, launch_rows_from(launch, use, part->position)))
            return false;
    }
    return true;
}

static Scalar *record_event(Chunk *chunk) {
    Item *item = (Item *)chunk;
    if (item->alone && item->log.count > LOG_BEFORE_REPLAY && !log_replay(item->launch, &item->log))
        return item->failed = true, NULL;
    return log_append(&item->log, (size_t)item->launch->kernel->record_size);
}

static size_t scratch_for_thread(const Launch *launch) {
    bool lanes = launch->kernel->parallel && size_class_scratch_is_small(launch->kernel, launch->slots);
    return launch->scratch_bytes * (lanes ? SCRATCH_LANES : 1);
}

static void run_item(void *context, int64_t index, int thread) {
    const Waves *w = context;
    const Launch *launch = w->launch;
    Item *item = &w->items[index];
    Chunk *chunk = &item->chunk;
    bool optimised = false;
    JitEntry entry = jit_entry(w->jit, &optimised);
    double start = optimised ? 0 : thread_clock();
    int64_t from = w->from + index * w->item_size, to = lesser(from + w->item_size, w->to),
            width = launch->width;
    chunk->scratch = w->scratch.bytes ? w->scratch.bytes + (size_t)thread * scratch_for_thread(launch) : NULL;
    bounds_take(launch->kernel, w->bounds, chunk->results);
    while (from < to && !chunk->exit && !item->failed && !*launch->engine->stop) {
        int64_t rows = from % width ? 0 : (to - from) / width;
        chunk->top = from / width, chunk->bottom = chunk->top + (rows ? rows : 1);
        chunk->left = from % width;
        chunk->right = to - from < width - chunk->left ? chunk->left + (to - from) : width;
        entry(w->slots + (size_t)thread * (size_t)launch->kernel->slot_count, chunk);
        from += (chunk->right - chunk->left) * (chunk->bottom - chunk->top);
    }
    bounds_give(launch->kernel, w->bounds, chunk->results);
    if (!optimised) cpu_ran_slowly(launch->code, w->jit, thread_clock() - start);
}

static void run_even_item(void *context, int64_t index, int thread) {
    run_item(context, 2 * index, thread);
}

static void run_odd_item(void *context, int64_t index, int thread) {
    run_item(context, 2 * index + 1, thread);
}

// `*known` tells whether the figure can be trusted: a guess knows nothing of inner loops' counts.
static double pace_of(const Waves *w, bool *optimised, bool *known) {
    jit_entry(w->jit, optimised);
    *known = w->launch->code->pace[*optimised] > 0 || !w->launch->kernel->loops;
    return cpu_pace(w->launch->code, *optimised);
}

// How many rows of the block lie between two that never scatter to one row; 0 when that is not known.
static int64_t scatter_distance(const Launch *launch) {
    int64_t distance = 0;
    for (int k = 0; k < launch->kernel->uses.count; k++) {
        const Use *use = launch->kernel->uses.items[k];
        if (use->role != ROLE_SCATTER) continue;
        Reach reach = launch_reach(launch, use);
        if (!reach.scale || launch->kernel->root->loop->rank != 2) return 0;
        distance = greater(distance, (reach.hi - reach.lo + reach.divisor - 1) / reach.scale + 1);
    }
    return distance;
}

// Threads scatter into the buffer itself if they can keep to different rows, and otherwise into copies.
static void choose_threads(Waves *w) {
    const Launch *launch = w->launch;
    CpuPart *part = w->part;
    bool optimised = false, known = false;
    double left = (double)(launch->total - part->position), seconds = left * pace_of(w, &optimised, &known);
    double most = launch->in_order
                      ? 1
                      : fmin(pool_threads(launch->engine->pool), known ? seconds / worth_a_thread : left);
    size_t own = scratch_for_thread(launch), copied = 0;
    for (int k = 0; k < launch->kernel->uses.count; k++)
        if (launch->kernel->uses.items[k]->role == ROLE_SCATTER)
            copied += shape_bytes(&launch_buffer(launch, launch->kernel->uses.items[k])->shape);
    if (own) most = fmin(most, (double)private_memory / (double)own);
    int64_t distance = part->beside_gpu || part->position ? 0 : scatter_distance(launch);
    double in_place = distance ? fmin(most, (double)launch->slots[1].i / (double)(2 * distance)) : 0;
    // Each further thread's copy of the scattered cells is cleared and merged, at about this many bytes a
    // second.
    if (copied && known) most = fmin(most, sqrt(seconds * 4e9 / (double)copied));
    if (copied) most = fmin(most, (double)private_memory / (double)(own + copied));
    if (in_place >= 2 && in_place >= most) most = in_place, part->rows_apart = distance;
    part->threads = most < 1 ? 1 : (int)most;
    // Threads finish about one item apart.
    double items = fmin(seconds / short_item, left / (double)launch->width / SHORTEST_ITEM_ROWS);
    w->items_each = part->threads == 1 ? 1 : (int)fmin(fmax(items / part->threads, FEWEST_ITEMS), MOST_ITEMS);
}

static bool bind_buffers(const Waves *w, int thread) {
    const Launch *launch = w->launch;
    const Kernel *kernel = launch->kernel;
    Scalar *slots = memcpy(w->slots + (size_t)thread * (size_t)kernel->slot_count, launch->slots,
                           (size_t)kernel->slot_count * sizeof *slots);
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (!is_shared_buffer(use)) continue;
        Buffer *buffer = launch_buffer(launch, use);
        if (use->role != ROLE_SCATTER || (thread == 0 && !w->part->beside_gpu) || w->part->rows_apart) {
            slots[use->slot].p = buffer->host.bytes;
            if (use->written && !thread)
                buffer_host_wrote(buffer, launch_rows_from(launch, use, w->part->position));
            continue;
        }
        Allocation *copy = &w->part->copies[thread * kernel->uses.count + k];
        if (!accessor_take(launch->caller->accessor, SIDE_HOST, shape_bytes(&buffer->shape), copy))
            return false;
        cells_start(use, &buffer->shape, slots[use->slot].p = copy->bytes);
    }
    return true;
}

// Pairs of rows where it can, or else whole rows or whole trips, so that kernels get their longest runs.
static int64_t whole_rows(const Launch *launch, double iterations) {
    int64_t size = iterations < 1 ? 1 : iterations < 0x1p60 ? (int64_t)iterations : INT64_C(1) << 60;
    int64_t unit = size > launch->width ? launch->width : lesser(launch->code->grain, launch->width);
    unit = greater(size / 2 > launch->width ? 2 * unit : unit, 1);
    return (size + unit - 1) / unit * unit;
}

static bool gather_item(const Waves *w, Item *item) {
    Launch *launch = w->launch;
    EventLog *waiting = &w->part->log;
    results_merge(launch->kernel, w->part->results, item->chunk.results);
    if (item->chunk.exit) launch->exit = launch->kernel->exits.items[item->chunk.exit - 1];
    if (!w->part->beside_gpu) return !item->failed && log_replay(launch, &item->log);
    Scalar *room = item->log.count ? log_append(waiting, item->log.count) : NULL;
    if (room) memcpy(room, item->log.records, item->log.count * sizeof *room);
    waiting->failed |= item->log.failed;
    item->log.count = 0;
    return true;
}

static bool run_wave(Waves *w) {
    Launch *launch = w->launch;
    CpuPart *part = w->part;
    const Kernel *kernel = launch->kernel;
    bool optimised = false, known = false, still_optimised = false;
    int most = part->threads * w->items_each;
    double pace = pace_of(w, &optimised, &known), left = (double)(launch->total - part->position);
    if (optimised && launch->code->stops_early && !w->seeded) {
        seed_bounds(launch, part, jit_entry(w->jit, &optimised), w->slots, w->bounds);
        w->seeded = true;
    }
    w->item_size = whole_rows(launch, fmin(ceil(left / most), (known ? longest_item : first_item) / pace));
    w->item_size = greater(w->item_size, part->rows_apart * launch->width);
    w->from = part->position;
    w->to = (launch->total - w->from) / most >= w->item_size ? w->from + most * w->item_size : launch->total;
    if (w->to - w->from > launch->width) w->to -= w->to % launch->width;
    int64_t count = (w->to - w->from - 1) / w->item_size + 1;
    for (int64_t k = 0; k < count; k++) {
        Scalar *results = w->results + k * kernel->result_count;
        if (kernel->parallel)
            results_start(launch, results);
        else
            memcpy(results, part->results, (size_t)kernel->result_count * sizeof *results);
        w->items[k].chunk = (Chunk){.results = results,
                                    .record = record_event,
                                    .in_order = launch->in_order,
                                    .stop = (const volatile int *)launch->engine->stop};
        w->items[k].launch = launch;
        w->items[k].alone = most == 1 && !part->beside_gpu;
    }
    double start = thread_clock();
    if (part->rows_apart) {
        pool_run(launch->engine->pool, (count + 1) / 2, part->threads, run_even_item, w);
        pool_run(launch->engine->pool, count / 2, part->threads, run_odd_item, w);
    } else {
        pool_run(launch->engine->pool, count, part->threads, run_item, w);
    }
    double seconds = (thread_clock() - start) * (double)(count < part->threads ? count : part->threads);
    jit_entry(w->jit, &still_optimised);
    bool going = !*launch->engine->stop;
    for (int64_t k = 0; k < count && going; k++) going = gather_item(w, &w->items[k]);
    if (optimised == still_optimised && !launch->exit)
        cpu_note_pace(launch->code, optimised, seconds / (double)(w->to - w->from));
    int64_t beyond = 0;
    for (int64_t k = 0; k < count; k++) beyond |= w->items[k].chunk.beyond;
    w->jit = code_after(launch->code, w->jit, launch->slots, launch->engine->stop, beyond);
    part->position = launch->exit ? launch->total : w->to;
    return going;
}

static bool gpu_should_take_over(const Waves *w, double start, int64_t first) {
    const Launch *launch = w->launch;
    int64_t position = w->part->position;
    if (w->part->beside_gpu || launch->in_order || position == launch->total) return false;
    double elapsed = thread_clock() - start,
           left = elapsed * (double)(launch->total - position) / (double)(position - first);
    return placer_wants_handover(launch->placer, launch->asked, elapsed, left) &&
           code_for_gpu(launch->code, launch_gpu(launch), launch->slots, CODE_IF_READY).code &&
           (position % launch->width == 0 || launch->kernel->root->loop->rank == 1);
}

static bool allocate(Waves *w) {
    const Launch *launch = w->launch;
    const Kernel *kernel = launch->kernel;
    CpuPart *part = w->part;
    size_t threads = (size_t)part->threads, items = threads * (size_t)w->items_each;
    w->slots = malloc(threads * (size_t)kernel->slot_count * sizeof *w->slots);
    w->items = calloc(items, sizeof *w->items);
    w->results = calloc(items * (size_t)kernel->result_count + 1, sizeof *w->results);
    w->bounds = calloc((size_t)kernel->result_count + 1, sizeof *w->bounds);
    part->results = calloc((size_t)kernel->result_count + 1, sizeof *part->results);
    part->copies = calloc(threads * (size_t)kernel->uses.count + 1, sizeof *part->copies);
    if (!w->slots || !w->items || !w->results || !w->bounds || !part->results || !part->copies)
        return error_set(launch->caller->accessor->error, "out of memory");
    results_start(launch, part->results);
    bounds_start(kernel, w->bounds);
    for (int thread = 0; thread < part->threads; thread++)
        if (!bind_buffers(w, thread)) return false;
    return !launch->scratch_bytes || accessor_take(launch->caller->accessor, SIDE_HOST,
                                                   threads * scratch_for_thread(launch), &w->scratch);
}

bool cpu_run(Launch *launch, CpuPart *part) {
    Waves w = {.launch = launch,
               .part = part,
               .jit = code_for_cpu(launch->code, launch->slots, launch->engine->stop,
                                   launch->caller->accessor->error)};
    if (!w.jit) return false;
    bool optimised = false;
    jit_entry(w.jit, &optimised);
    double start = thread_clock();
    int64_t first = part->position;
    choose_threads(&w);
    bool going = allocate(&w);
    while (going && part->position < launch->total && (going = run_wave(&w)) &&
           !gpu_should_take_over(&w, start, first)) {
    }
    if (going && launch->kernel->parallel)
        placer_cpu_ran(launch->placer, launch->kernel, thread_clock() - start,
                       (double)(part->position - first) / (double)launch->total, optimised);
    profiler_add(launch->engine->profiler, optimised ? "CPU" : "CPU, tcc", launch->code->name, start, 0);
    for (int k = 0; w.items && k < part->threads * w.items_each; k++) free(w.items[k].log.records);
    memory_give(launch->engine->memory, &w.scratch);
    free(w.slots), free(w.items), free(w.results), free((void *)w.bounds);
    return going;
}

bool cpu_conclude(Launch *launch, CpuPart *part, bool keep) {
    const Kernel *kernel = launch->kernel;
    for (int n = 0; part->copies && n < part->threads * kernel->uses.count; n++) {
        const Use *use = kernel->uses.items[n % kernel->uses.count];
        if (!part->copies[n].bytes) continue;
        Buffer *buffer = launch_buffer(launch, use);
        keep = keep && buffer_to_write(launch->caller->accessor, &buffer);
        if (keep) cells_merge(use, &buffer->shape, buffer->host.bytes, part->copies[n].bytes);
        memory_give(launch->engine->memory, &part->copies[n]);
    }
    if (keep) results_merge(kernel, launch->results, part->results);
    keep = keep && log_replay(launch, &part->log);
    free(part->copies), free(part->results), free(part->log.records);
    return keep;
}
