// Sums that stop early gain from a good bound, which raster order may find late. So a few rows are run first,
// for their bounds alone: some spread over the picture, and then ever nearer ones round the best of those.
#include "rt/schedule/seeding.h"

#include "rt/schedule/results.h"
#include "rt/thread.h"

#include <stdlib.h>

enum { SPACING = 16, FEWEST_ROWS = 8 * SPACING };

typedef struct {
    const Launch *launch;
    JitEntry entry;
    const Scalar *slots;
    _Atomic int64_t *bounds;
    Scalar *results; // for each thread
    int64_t top, bottom;
    int64_t first, step; // of the rows of this round
    _Atomic int64_t best_row;
} Seeding;

static bool only_reads(const Kernel *kernel) {
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->var->type == TYPE_BUFFER && use->written) return false;
    }
    return !kernel->events.count;
}

static void try_row(void *context, int64_t index, int thread) {
    Seeding *s = context;
    const Launch *launch = s->launch;
    int64_t row = s->first + index * s->step;
    if (row < s->top || row >= s->bottom || *launch->engine->stop) return;
    Chunk chunk = {.right = launch->width,
                   .top = row,
                   .bottom = row + 1,
                   .results = s->results + (size_t)thread * (size_t)launch->kernel->result_count,
                   .stop = (const volatile int *)launch->engine->stop};
    results_start(launch, chunk.results);
    bounds_take(launch->kernel, s->bounds, chunk.results);
    s->entry(s->slots, &chunk);
    if (bounds_give(launch->kernel, s->bounds, chunk.results)) s->best_row = row;
}

void seed_bounds(const Launch *launch, const CpuPart *part, JitEntry entry, const Scalar *slots,
                 _Atomic int64_t *bounds) {
    Seeding s = {launch,
                 entry,
                 slots,
                 bounds,
                 .top = (part->position - 1) / launch->width + 1,
                 .bottom = launch->total / launch->width,
                 .step = SPACING};
    if (launch->in_order || s.bottom - s.top < FEWEST_ROWS || !only_reads(launch->kernel) ||
        !(s.results =
              calloc((size_t)part->threads * (size_t)launch->kernel->result_count, sizeof *s.results)))
        return;
    double start = thread_clock();
    s.best_row = s.first = s.top + SPACING / 2;
    pool_run(launch->engine->pool, (s.bottom - s.top) / SPACING, part->threads, try_row, &s);
    for (; s.step > 1; s.step /= 2) {
        s.first = s.best_row - s.step / 2;
        pool_run(launch->engine->pool, 2, part->threads, try_row, &s);
    }
    free(s.results);
    profiler_add(launch->engine->profiler, "seeded", launch->code->name, start, 0);
}
