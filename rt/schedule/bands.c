// Runs a group of stages. A thread takes a band of the rows of each buffer that outlives the group, and pulls
// them a few at a time: a stage first has the stages before it compute the rows that it is about to read. A
// dry run of that, without the kernels, tells how many rows each ring must hold.
//
// Bands share nothing that they write. Where one computes more rows of a lasting buffer than its own, for the
// sake of its readers, it does so in a ring, and copies its own rows out.
//
// A thread has several bands, so that a slow one can be robbed of its last. One that follows the thread's
// band before goes on with the same rings, and so has no halo to compute:
//
//     band             0        1        2 (stolen)
//     across     0..8     9..16    15..24
//     out        0..7     8..15    16..23
#include "rt/schedule/pipeline.h"

#include "lang/base/integer.h"
#include "rt/schedule/cpu_part.h"
#include "rt/schedule/results.h"
#include "rt/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE = 64, TIMED_STEPS = 8, MOST_KEPT_BYTES = 32 << 20 };

typedef struct {
    Fuser *fuser;
    Pipeline *pipeline;
    Group group;
    Launch *reducer; // the stage that has results, or NULL
    Scalar *results; // its own for each band
    atomic_bool failed;
} Bands;

typedef struct {
    RowRange own, all;
    int64_t first, done; // it has run these rows without a gap
    Scalar *slots;
    JitCode *jit;
    // Some steps are timed.
    int64_t steps, timed_rows;
    double seconds;
    bool optimised;
} StageProgress;

typedef struct {
    RowRange needed;
    int64_t window; // the most rows that are in use at once
    bool ring;      // otherwise the rows are the buffer's own
    bool in_target; // of the conversion that reads it, in place of a ring
    int64_t mask, stride[4];
    char *cells;
} Storage;

typedef struct {
    const Pipeline *pipeline;
    Group group;
    bool dry_run;
    const atomic_int *stop;
    Scalar *results;
    char *memory; // for its arguments and rings
    StageProgress stages[MOST_STAGES];
    Storage buffers[MOST_ACCESSES];
} Band;

static bool is_inner(const Band *band, const Access *access) {
    return band->pipeline->buffers[access->buffer].writer & band->group.stages;
}

// Works back from the band's own rows to all that each stage must compute.
static void find_rows(Band *band, int index) {
    const Pipeline *pipeline = band->pipeline;
    Group group = band->group;
    EACH_STAGE (k, group.stages)
        for (int n = 0; n < pipeline->stages[k].access_count; n++)
            band->buffers[pipeline->stages[k].accesses[n].buffer].needed = (RowRange){0, 0};
    EACH_STAGE_BACK (k, group.stages) {
        const Stage *stage = &pipeline->stages[k];
        RowRange own = {0, 0}, all = {0, 0};
        if (stage_is_sink(pipeline, stage, &group))
            own = (RowRange){stage->rows * index / group.bands, stage->rows * (index + 1) / group.bands};
        for (int n = 0; n < stage->access_count; n++) {
            const Access *access = &stage->accesses[n];
            const QueuedBuffer *queued = &pipeline->buffers[access->buffer];
            if (!access->use->written) continue;
            all = row_range_union(
                all, row_range_storing(pipeline, queued, band->buffers[access->buffer].needed, group.cyclic));
        }
        all = row_range_union(all, own);
        band->stages[k].own = own, band->stages[k].all = all;
        for (int n = 0; n < stage->access_count && all.from < all.to; n++) {
            const Access *access = &stage->accesses[n];
            RowRange *needed = &band->buffers[access->buffer].needed;
            if (!access->use->written && is_inner(band, access))
                *needed = row_range_union(*needed, row_range_read(pipeline, access, all, group.cyclic));
        }
    }
}

static void copy_rows(const QueuedBuffer *queued, const Storage *ring, RowRange rows) {
    const Shape *shape = &queued->buffer->shape;
    int64_t bytes = cell_bytes(shape->cell);
    for (int64_t plane = 0; plane < shape->size[2] * shape->size[3]; plane++)
        for (int64_t row = greater(rows.from, 0); row < lesser(rows.to, shape->size[1]); row++)
            memcpy(queued->buffer->host.bytes + (plane * shape->stride[1] + row * shape->stride[0]) * bytes,
                   ring->cells + (plane * ring->stride[1] + (row & ring->mask) * ring->stride[0]) * bytes,
                   (size_t)(shape->size[0] * bytes));
}

// Those of these rows of a stage that are the band's own, from its rings to its lasting buffers.
static void copy_out(const Band *band, int index, RowRange rows) {
    const Stage *stage = &band->pipeline->stages[index];
    RowRange own = {greater(rows.from, band->stages[index].own.from),
                    lesser(rows.to, band->stages[index].own.to)};
    for (int n = 0; n < stage->access_count && own.from < own.to; n++) {
        const Access *access = &stage->accesses[n];
        const QueuedBuffer *queued = &band->pipeline->buffers[access->buffer];
        if (access->use->written && band->buffers[access->buffer].ring &&
            outlives_group(queued, &band->group))
            copy_rows(queued, &band->buffers[access->buffer], row_range_stored(queued, own));
    }
}

// In runs of rows that no ring wraps within.
static void convert_rows(const Pipeline *pipeline, const Stage *stage, const Scalar *slots, RowRange rows) {
    if (slots[SLOT_ADDRESS].p == stage->conversion->target) return;
    int64_t group = greater(stage->conversion->group, 1);
    rows = (RowRange){rows.from * group, rows.to * group};
    while (rows.from < rows.to) {
        char *planes[4] = {0};
        int64_t strides[4] = {0}, count = rows.to - rows.from;
        for (int k = 0; k < stage->access_count; k++) {
            const Scalar *plane = slots + stage->accesses[k].use->slot;
            int64_t mask = plane[SLOT_RING].i, row = rows.from & mask,
                    bytes = cell_bytes(pipeline->buffers[stage->accesses[k].buffer].buffer->shape.cell);
            strides[k] = plane[SLOT_STRIDES].i;
            planes[k] = (char *)plane[SLOT_ADDRESS].p + row * strides[k] * bytes;
            if (mask >= 0) count = lesser(count, mask + 1 - row);
        }
        stage->conversion->run(stage->conversion, planes, strides, rows.from, count);
        rows.from += count;
    }
}

static void run_rows(Band *band, int index, RowRange rows) {
    const Stage *stage = &band->pipeline->stages[index];
    const Launch *launch = &stage->launch;
    StageProgress *progress = &band->stages[index];
    bool optimised = true;
    JitEntry entry = stage->conversion ? NULL : jit_entry(progress->jit, &optimised);
    if (optimised != progress->optimised) progress->steps = progress->timed_rows = 0, progress->seconds = 0;
    progress->optimised = optimised;
    bool timed = !optimised || progress->steps++ % TIMED_STEPS == 1;
    double start = timed ? thread_clock() : 0;
    int64_t top =
        band->group.cyclic ? rows.from - floor_quotient(rows.from, stage->rows) * stage->rows : rows.from;
    Chunk chunk = {
        .right = launch->width, .results = band->results, .stop = (const volatile int *)band->stop};
    if (stage->conversion)
        convert_rows(band->pipeline, stage, progress->slots, (RowRange){top, top + rows.to - rows.from});
    for (int64_t plane = entry ? launch->slots[2].i * launch->slots[3].i : 0; plane > 0;
         plane--, top += stage->rows) {
        chunk.top = top, chunk.bottom = top + rows.to - rows.from;
        entry(progress->slots, &chunk);
    }
    if (timed) {
        double seconds = thread_clock() - start;
        progress->seconds += seconds, progress->timed_rows += rows.to - rows.from;
        if (!optimised) cpu_ran_slowly(launch->code, progress->jit, seconds);
    }
    progress->jit = code_after(launch->code, progress->jit, launch->slots, band->stop, chunk.beyond);
    copy_out(band, index, rows);
}

static void measure_windows(Band *band, const Stage *stage, RowRange rows) {
    for (int n = 0; n < stage->access_count; n++) {
        const Access *access = &stage->accesses[n];
        const QueuedBuffer *queued = &band->pipeline->buffers[access->buffer];
        if (!is_inner(band, access)) continue;
        RowRange used = row_range_stored(queued, rows);
        if (!access->use->written)
            used = (RowRange){row_range_read(band->pipeline, access, rows, band->group.cyclic).from,
                              reach_first(queued->stored, band->stages[first_stage(queued->writer)].done)};
        band->buffers[access->buffer].window =
            greater(band->buffers[access->buffer].window, used.to - used.from);
    }
}

// Runs the stage's rows up to `to`. Steps end on even rows where they can, since stencils run pairs.
static void pull(Band *band, int index, int64_t to) {
    const Pipeline *pipeline = band->pipeline;
    const Stage *stage = &pipeline->stages[index];
    StageProgress *progress = &band->stages[index];
    bool cyclic = band->group.cyclic;
    int64_t odd = ~stage->step & 1;
    if (to < progress->all.to) to += to & odd;
    while (progress->done < to && !*band->stop) {
        RowRange rows = {progress->done, lesser(to, (progress->done + stage->step) & ~odd)};
        if (cyclic) rows.to = lesser(rows.to, (floor_quotient(rows.from, stage->rows) + 1) * stage->rows);
        for (int n = 0; n < stage->access_count; n++) {
            const Access *access = &stage->accesses[n];
            const QueuedBuffer *queued = &pipeline->buffers[access->buffer];
            if (!access->use->written && is_inner(band, access))
                pull(band, first_stage(queued->writer),
                     row_range_storing(pipeline, queued, row_range_read(pipeline, access, rows, cyclic),
                                       cyclic)
                         .to);
        }
        if (band->dry_run)
            measure_windows(band, stage, rows);
        else if (!*band->stop)
            run_rows(band, index, rows);
        progress->done = rows.to;
    }
}

// The band's own rows of every stage advance in proportion.
static void sweep(Band *band, bool dry_run) {
    Group group = band->group;
    int64_t ticks = 0;
    band->dry_run = dry_run;
    EACH_STAGE (k, group.stages) {
        StageProgress *progress = &band->stages[k];
        int64_t step = band->pipeline->stages[k].step;
        ticks = greater(ticks, (progress->own.to - progress->own.from + step - 1) / step);
    }
    for (int64_t tick = 1; tick <= ticks; tick++)
        EACH_STAGE_BACK (k, group.stages) {
            RowRange own = band->stages[k].own;
            if (own.from < own.to) pull(band, k, own.from + ((own.to - own.from) * tick + ticks - 1) / ticks);
        }
}

// Widens the windows to what the band needs. Rows that it computes for the next band wait in the rings too.
static void measure_rings(Band *band) {
    int64_t done[MOST_STAGES];
    EACH_STAGE (k, band->group.stages) done[k] = band->stages[k].done;
    sweep(band, true);
    EACH_STAGE (k, band->group.stages) {
        const Stage *stage = &band->pipeline->stages[k];
        StageProgress *progress = &band->stages[k];
        for (int n = 0; n < stage->access_count; n++) {
            int buffer = stage->accesses[n].buffer;
            if (!stage->accesses[n].use->written ||
                !outlives_group(&band->pipeline->buffers[buffer], &band->group))
                continue;
            RowRange ahead = row_range_stored(&band->pipeline->buffers[buffer],
                                              (RowRange){progress->own.to, progress->done});
            band->buffers[buffer].window = greater(band->buffers[buffer].window, ahead.to - ahead.from);
        }
        progress->done = done[k];
    }
}

static size_t whole_lines(size_t bytes) {
    return (bytes + LINE - 1) / LINE * LINE;
}

// Where rows wrap, those on both sides of the seam must not meet in the ring.
static int64_t ring_mask(int64_t window, int64_t count, bool cyclic) {
    int64_t rows = 1;
    while (rows < count && (rows < window || (cyclic && count % rows && count % rows < window))) rows *= 2;
    return rows < count ? rows - 1 : -1;
}

// Returns its bytes.
static size_t lay_out_ring(Storage *ring, const Shape *shape, bool cyclic) {
    int64_t bytes = cell_bytes(shape->cell);
    ring->mask = ring_mask(ring->window, shape->size[1], cyclic);
    ring->stride[0] = shape->stride[0] * bytes < LINE
                          ? shape->stride[0]
                          : (int64_t)whole_lines((size_t)(shape->stride[0] * bytes)) / bytes;
    ring->stride[1] = ring->stride[0] * (ring->mask < 0 ? shape->size[1] : ring->mask + 1);
    for (int d = 2; d < 4; d++) ring->stride[d] = ring->stride[d - 1] * shape->size[d];
    return whole_lines((size_t)(ring->stride[3] * bytes) + OVERREAD);
}

// A plane that is only copied out is stored where it is going, if the band stores none but its own rows of
// it. Returns that copy, or NULL.
static const RowConversion *direct_copy(const Band *band, int index, RowRange rows) {
    const QueuedBuffer *queued = &band->pipeline->buffers[index];
    if (band->group.cyclic || outlives_group(queued, &band->group) ||
        __builtin_popcountll(queued->readers) != 1)
        return NULL;
    const RowConversion *copy = band->pipeline->stages[first_stage(queued->readers)].conversion;
    RowRange stored = row_range_stored(queued, rows), needed = band->buffers[index].needed;
    const Shape *shape = &queued->buffer->shape;
    // Kernels count cells in 32 bits.
    bool suits = copy && copy->target && queued->readers & band->group.stages && stored.from == needed.from &&
                 stored.to == needed.to && copy->target_stride >= shape->size[0] &&
                 copy->target_stride <= INT32_MAX / shape->rows;
    return suits ? copy : NULL;
}

static void lay_out_in_target(Storage *storage, const Shape *shape, const RowConversion *copy) {
    storage->cells = copy->target, storage->mask = -1, storage->stride[0] = copy->target_stride;
    for (int d = 1; d < 4; d++) storage->stride[d] = copy->target_stride * shape->rows;
}

static bool needs_ring(const Band *band, const StageProgress *progress, const QueuedBuffer *queued) {
    return !outlives_group(queued, &band->group) ||
           (band->group.bands > 1 &&
            (progress->all.from != progress->own.from || progress->all.to != progress->own.to));
}

// Gives the stages their arguments and rings from `memory`, or only counts the bytes when that is NULL.
static size_t bind_stages(Band *band, char *memory) {
    size_t used = LINE;
    EACH_STAGE (k, band->group.stages) {
        const Stage *stage = &band->pipeline->stages[k];
        StageProgress *progress = &band->stages[k];
        size_t size = (size_t)stage->launch.kernel->slot_count * sizeof(Scalar);
        if (memory) progress->slots = memcpy(memory + used, stage->launch.slots, size);
        used += whole_lines(size);
        for (int n = 0; n < stage->access_count; n++) {
            const Access *access = &stage->accesses[n];
            const QueuedBuffer *queued = &band->pipeline->buffers[access->buffer];
            Storage *storage = &band->buffers[access->buffer];
            if (access->use->written) {
                const RowConversion *copy = direct_copy(band, access->buffer, progress->all);
                storage->ring = needs_ring(band, progress, queued), storage->in_target = copy;
                storage->cells = memory ? memory + used : NULL;
                if (copy)
                    lay_out_in_target(storage, &queued->buffer->shape, copy);
                else if (storage->ring)
                    used += lay_out_ring(storage, &queued->buffer->shape, band->group.cyclic);
            }
            if (!memory) continue;
            Scalar *slots = progress->slots + access->use->slot;
            bool ring = is_inner(band, access) && storage->ring;
            slots[SLOT_ADDRESS].p = ring ? storage->cells : queued->buffer->host.bytes;
            for (int d = 0; d < 4 && ring; d++) slots[SLOT_STRIDES + d].i = storage->stride[d];
            if (ring) slots[SLOT_RING].i = storage->mask;
        }
    }
    return used;
}

// The memory starts with its size.
static char *take_memory(Fuser *fuser, size_t size) {
    size_t *memory = atomic_exchange(&fuser->rings[thread_ordinal() % RING_OWNERS], NULL);
    if (memory && *memory >= size) return (char *)memory;
    free(memory);
    if ((memory = aligned_alloc(LINE, size))) *memory = size;
    return (char *)memory;
}

static void give_memory(Fuser *fuser, void *memory) {
    bool kept = *(size_t *)memory <= MOST_KEPT_BYTES;
    free(kept ? atomic_exchange(&fuser->rings[thread_ordinal() % RING_OWNERS], memory) : memory);
}

static void note_paces(const Band *band, Pipeline *pipeline) {
    EACH_STAGE (k, band->group.stages) {
        const StageProgress *progress = &band->stages[k];
        Stage *stage = &pipeline->stages[k];
        if (!progress->timed_rows) continue;
        stage->seconds = progress->seconds * (double)stage->rows / (double)progress->timed_rows;
        cpu_note_pace(stage->launch.code, progress->optimised, stage->seconds / (double)stage->launch.total);
    }
}

static size_t results_bytes(const Launch *launch) {
    return whole_lines((size_t)launch->kernel->result_count * sizeof(Scalar));
}

static Scalar *results_of(const Bands *bands, int index) {
    return bands->results + (size_t)index * results_bytes(bands->reducer) / sizeof(Scalar);
}

// False when memory runs out.
static bool start_afresh(Band *band, Fuser *fuser) {
    EACH_STAGE (k, band->group.stages)
        band->stages[k].first = band->stages[k].done = band->stages[k].all.from;
    measure_rings(band);
    if (band->memory) give_memory(fuser, band->memory);
    if ((band->memory = take_memory(fuser, bind_stages(band, NULL)))) bind_stages(band, band->memory);
    return band->memory;
}

static bool storage_still_suits(const Band *band, const StageProgress *progress, int index) {
    const Storage *storage = &band->buffers[index];
    const QueuedBuffer *queued = &band->pipeline->buffers[index];
    if (storage->in_target) return direct_copy(band, index, progress->all);
    if (!storage->ring) return !needs_ring(band, progress, queued);
    return storage->mask == ring_mask(storage->window, queued->buffer->shape.size[1], band->group.cyclic);
}

// Takes over from the band before, if its rings have all that this one needs.
static bool go_on(Band *band) {
    EACH_STAGE (k, band->group.stages) {
        StageProgress *progress = &band->stages[k];
        if (progress->all.from < lesser(progress->first, progress->all.to)) return false;
        if (progress->all.from > progress->done) progress->first = progress->done = progress->all.from;
    }
    measure_rings(band);
    EACH_STAGE (k, band->group.stages) {
        const Stage *stage = &band->pipeline->stages[k];
        for (int n = 0; n < stage->access_count; n++)
            if (stage->accesses[n].use->written &&
                !storage_still_suits(band, &band->stages[k], stage->accesses[n].buffer))
                return false;
    }
    EACH_STAGE (k, band->group.stages)
        copy_out(band, k, (RowRange){band->stages[k].first, band->stages[k].done});
    return true;
}

static void run_bands(void *context, PoolItems *items, int thread) {
    (void)thread;
    Bands *bands = context;
    Band band;
    band.pipeline = bands->pipeline, band.group = bands->group, band.memory = NULL;
    band.stop = band.pipeline->stages[0].launch.engine->stop;
    EACH_STAGE (k, band.group.stages) {
        const Stage *stage = &band.pipeline->stages[k];
        band.stages[k] = (StageProgress){.jit = stage->jit};
        for (int n = 0; n < stage->access_count; n++)
            band.buffers[stage->accesses[n].buffer] = (Storage){.window = 1};
    }
    bool has_middle = false;
    for (int64_t index, last = 0; pool_next(items, &index); last = index) {
        find_rows(&band, (int)index);
        if (!(band.memory && index == last + 1 && go_on(&band)) && !start_afresh(&band, bands->fuser)) {
            bands->failed = true;
            continue;
        }
        band.results = bands->reducer ? results_of(bands, (int)index) : NULL;
        if (band.results) results_start(bands->reducer, band.results);
        sweep(&band, false);
        has_middle |= index == band.group.bands / 2;
    }
    if (band.memory) give_memory(bands->fuser, band.memory);
    if (has_middle) note_paces(&band, bands->pipeline);
}

// Each stage is given its share of the group's time.
static void report(const Pipeline *pipeline, Group group, double start) {
    const Launch *first = &pipeline->stages[first_stage(group.stages)].launch;
    Profiler *profiler = first->engine->profiler;
    double end = thread_clock(), all = 0, at = start;
    EACH_STAGE (k, group.stages) all += pipeline->stages[k].seconds;
    EACH_STAGE (k, group.stages) {
        const Stage *stage = &pipeline->stages[k];
        double seconds = all > 0 ? (end - start) * stage->seconds / all : 0;
        bool optimised = stage_is_optimised(stage);
        if (!stage->conversion) placer_cpu_ran(first->placer, stage->launch.kernel, seconds, 1, optimised);
        profiler_add_span(profiler, optimised ? "CPU" : "CPU, tcc", stage->launch.code->name, at,
                          at + seconds, 0);
        at += seconds;
    }
    if (!profiler) return;
    char what[2 * sizeof first->code->name + 32];
    snprintf(what, sizeof what, "%d blocks, from %s to %s", __builtin_popcountll(group.stages),
             first->code->name, pipeline->stages[last_stage(group.stages)].launch.code->name);
    profiler_add_span(profiler, "fused", what, start, end, 0);
}

bool bands_run(Fuser *fuser, Pipeline *pipeline, Group group) {
    const Launch *first = &pipeline->stages[first_stage(group.stages)].launch;
    Accessor *accessor = first->caller->accessor;
    EACH_STAGE (k, group.stages)
        for (int n = 0; n < pipeline->stages[k].access_count; n++) {
            const QueuedBuffer *queued = &pipeline->buffers[pipeline->stages[k].accesses[n].buffer];
            if ((!(queued->writer & group.stages) || outlives_group(queued, &group)) &&
                !buffer_to_host(accessor, queued->buffer, 0))
                return false;
        }
    double start = thread_clock();
    Bands bands = {.fuser = fuser, .pipeline = pipeline, .group = group};
    Launch *last = &pipeline->stages[last_stage(group.stages)].launch;
    if (last->kernel->result_count) {
        bands.reducer = last;
        bands.failed = !(bands.results = aligned_alloc(LINE, (size_t)group.bands * results_bytes(last)));
    }
    if (!bands.failed) pool_share(first->engine->pool, group.bands, group.threads, run_bands, &bands);
    for (int k = 0; bands.reducer && !bands.failed && k < group.bands; k++)
        results_merge(last->kernel, last->results, results_of(&bands, k));
    free(bands.results);
    if (bands.failed) return error_set(accessor->error, "out of memory");
    report(pipeline, group, start);
    return !*first->engine->stop;
}
