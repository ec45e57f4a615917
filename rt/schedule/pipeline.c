// The queue of one evaluator's launches. A queued launch replaces all that it writes, so each buffer has at
// most one writer, which comes before its readers.
#include "rt/schedule/pipeline.h"

#include "lang/base/integer.h"
#include "rt/schedule/cpu_part.h"
#include "rt/schedule/gpu_yuv.h"
#include "rt/schedule/parts.h"
#include "rt/thread.h"

#include <stdlib.h>
#include <unistd.h>

// A stage runs as many rows at a time as fit the first cache.
enum { STEP_BYTES = 48 << 10, LONGEST_STEP = 16, USUAL_CACHE = 512 << 10 };
// Less work than this costs more to queue than it can save.
enum { FEWEST_ITERATIONS = 8192 };
// Memory that the queue alone may keep from being freed.
static const size_t most_kept = (size_t)128 << 20;

// To the queue, a conversion is a kernel that has only its planes for arguments.
static const Kernel converter = {.id = -1, .slot_count = 4 * BUFFER_SLOTS, .weight = 4};
#define PLANE_USES(fills)                                                 \
    {                                                                     \
        {.written = (fills)}, {.written = (fills), .slot = BUFFER_SLOTS}, \
            {.written = (fills), .slot = 2 * BUFFER_SLOTS}, {             \
            .written = (fills), .slot = 3 * BUFFER_SLOTS                  \
        }                                                                 \
    }
static const Use plane_uses[2][4] = {PLANE_USES(false), PLANE_USES(true)};

Fuser *fuser_create(void) {
    Fuser *fuser = calloc(1, sizeof *fuser);
    if (!fuser) return NULL;
    fuser->conversions[false] = (KernelCode){.kernel = &converter, .name = "writing an image"};
    fuser->conversions[true] = (KernelCode){.kernel = &converter, .name = "reading an image"};
    long cache = sysconf(_SC_LEVEL2_CACHE_SIZE);
    fuser->cache_bytes = cache > 0 ? (size_t)cache : USUAL_CACHE;
    const char *forced = thread_getenv("VPI_FUSE_ROWS");
    fuser->forced_step = forced && *forced ? (int)lesser(greater(strtol(forced, NULL, 10), 0), 1 << 16) : -1;
    return fuser;
}

void fuser_destroy(Fuser *fuser) {
    for (int k = 0; fuser && k < RING_OWNERS; k++) free(fuser->rings[k]);
    free(fuser);
}

static int find_queued(const Pipeline *pipeline, const Buffer *buffer) {
    int k = pipeline->buffer_count - 1;
    while (k >= 0 && pipeline->buffers[k].buffer != buffer) k--;
    return k;
}

bool pipeline_awaits(const Caller *caller, const Buffer *buffer) {
    int k = caller->pipeline ? find_queued(caller->pipeline, buffer) : -1;
    return (k >= 0 && caller->pipeline->buffers[k].writer) || gpu_yuv_awaits(caller, buffer);
}

bool pipeline_make_way(const Launch *launch) {
    Caller *caller = launch->caller;
    bool depends = launch->kernel->events.count;
    for (int k = 0; caller->pipeline && k < launch->kernel->uses.count && !depends; k++) {
        const Use *use = launch->kernel->uses.items[k];
        if (!is_shared_buffer(use)) continue;
        const Buffer *buffer = launch_buffer(launch, use);
        // What the queue has still to read would have to be copied.
        depends = use->written ? !launch_covers(launch, use) && find_queued(caller->pipeline, buffer) >= 0
                               : pipeline_awaits(caller, buffer);
    }
    return !depends || pipeline_flush(caller);
}

static bool is_tiny(const Launch *launch) {
    return launch->total < FEWEST_ITERATIONS && launch->fuser->forced_step < 0;
}

bool pipeline_accepts(const Launch *launch) {
    const Kernel *kernel = launch->kernel;
    if (!kernel->queued || launch->in_order || launch->stand_in || !launch->fuser->forced_step ||
        kernel->uses.count > MOST_ACCESSES)
        return false;
    if ((kernel->result_count || is_tiny(launch)) && !launch->caller->pipeline) return false;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (is_shared_buffer(use) && use->written &&
            !(launch_covers(launch, use) && reach_is_disjoint(launch_reach(launch, use))))
            return false;
    }
    return true;
}

static bool is_full(const Pipeline *pipeline, int more_accesses) {
    size_t kept = 0;
    for (int k = 0; pipeline->input_bytes > most_kept && k < pipeline->buffer_count; k++) {
        const QueuedBuffer *queued = &pipeline->buffers[k];
        if (!queued->writer && queued->buffer->references == 1) kept += shape_bytes(&queued->buffer->shape);
    }
    return pipeline->stage_count == MOST_STAGES || pipeline->access_count + more_accesses > MOST_ACCESSES ||
           kept > most_kept;
}

// Returns the bytes that one row of the block moves on by.
static int64_t add_access(Pipeline *pipeline, Stage *stage, const Use *use, Buffer *buffer, Reach reach) {
    int index = (int)(stage - pipeline->stages), k = use->written ? -1 : find_queued(pipeline, buffer);
    if (k < 0 && !use->written) pipeline->input_bytes += shape_bytes(&buffer->shape);
    if (k < 0)
        pipeline->buffers[k = pipeline->buffer_count++] =
            (QueuedBuffer){buffer_share(buffer), 0, 0, {0}, false};
    QueuedBuffer *queued = &pipeline->buffers[k];
    if (use->written)
        queued->writer = stage_bit(index), queued->stored = reach;
    else // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): find_queued finds only what was set
        queued->readers |= stage_bit(index);
    pipeline->accesses[pipeline->access_count++] =
        (Access){use, k, use->ring || stage->conversion ? reach : (Reach){0}};
    stage->access_count++;
    return reach.scale ? (int64_t)row_bytes(&buffer->shape) * lesser(reach.scale, STEP_BYTES) / reach.divisor
                       : 0;
}

// NULL after a failure.
static Stage *add_stage(const Launch *launch, int most_accesses, int64_t rows) {
    Caller *caller = launch->caller;
    if (caller->pipeline && is_full(caller->pipeline, most_accesses) && !pipeline_flush(caller)) return NULL;
    if (!caller->pipeline) {
        if (!(caller->pipeline = malloc(sizeof *caller->pipeline)))
            return error_set(caller->accessor->error, "out of memory"), NULL;
        caller->pipeline->stage_count = caller->pipeline->buffer_count = caller->pipeline->access_count = 0;
        caller->pipeline->input_bytes = 0;
    }
    Pipeline *pipeline = caller->pipeline;
    Stage *stage = &pipeline->stages[pipeline->stage_count++];
    *stage =
        (Stage){.launch = *launch, .accesses = pipeline->accesses + pipeline->access_count, .rows = rows};
    return stage;
}

static void choose_step(Stage *stage, int64_t bytes_in_a_row) {
    int forced = stage->launch.fuser->forced_step;
    stage->step = forced > 0 ? forced : lesser(greater(STEP_BYTES / bytes_in_a_row, 1), LONGEST_STEP);
    // Stencils run quickest in pairs of rows.
    if (forced < 0) stage->step += stage->step & 1;
}

bool pipeline_convert_at_once(Accessor *accessor, const RowConversion *conversion, Buffer *const planes[4]) {
    char *cells[4] = {0};
    int64_t strides[4] = {0};
    for (int k = 0; k < conversion->planes; k++) {
        if (!buffer_to_host(accessor, planes[k], 0)) return false;
        cells[k] = planes[k]->host.bytes, strides[k] = planes[k]->shape.stride[0];
    }
    conversion->run(conversion, cells, strides, 0, planes[0]->shape.rows);
    return true;
}

bool pipeline_convert(Launch *launch, const RowConversion *conversion, Buffer *const planes[4]) {
    Caller *caller = launch->caller;
    const Shape *shape = &planes[0]->shape;
    launch->width = shape->size[0], launch->total = shape->size[0] * shape->rows;
    if (is_tiny(launch) && !caller->pipeline)
        return pipeline_convert_at_once(caller->accessor, conversion, planes);
    launch->width *= greater(conversion->group, 1);
    launch->kernel = &converter, launch->code = &launch->fuser->conversions[conversion->fills];
    if (!(launch->slots = calloc((size_t)converter.slot_count, sizeof *launch->slots)))
        return error_set(caller->accessor->error, "out of memory");
    int64_t group = greater(conversion->group, 1);
    Stage *stage = add_stage(launch, conversion->planes, shape->rows / group);
    if (!stage) return free(launch->slots), false;
    stage->conversion = conversion;
    int64_t bytes = 0;
    for (int k = 0; k < conversion->planes; k++) {
        const Use *use = &plane_uses[conversion->fills][k];
        launch->slots[use->slot + SLOT_STRIDES].i = planes[k]->shape.stride[0];
        launch->slots[use->slot + SLOT_RING].i = -1;
        // The other layout passes through the cache too.
        bytes += 2 * add_access(caller->pipeline, stage, use, planes[k],
                                (Reach){.scale = group, .divisor = 1, .hi = group - 1});
    }
    choose_step(stage, greater(bytes, 1));
    return true;
}

bool pipeline_add(Launch *launch) {
    Caller *caller = launch->caller;
    const Kernel *kernel = launch->kernel;
    JitCode *jit = code_for_cpu(launch->code, launch->slots, launch->engine->stop, caller->accessor->error);
    Stage *stage = jit ? add_stage(launch, kernel->uses.count, launch->slots[1].i) : NULL;
    if (!stage) return false;
    stage->jit = jit;
    int64_t bytes = 1;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (is_shared_buffer(use))
            bytes += add_access(caller->pipeline, stage, use, launch_buffer(launch, use),
                                launch_reach(launch, use));
    }
    choose_step(stage, bytes);
    if (!kernel->result_count) return launch->slots = NULL, true;
    // What is about to be dropped need not be kept whole.
    for (const Instr *drop = kernel->root->next; drop && drop->op == OP_DROP; drop = drop->next) {
        if (drop->var->type != TYPE_BUFFER) continue;
        buffer_release(caller->vars[drop->var->id].p);
        caller->vars[drop->var->id].p = NULL;
    }
    return pipeline_flush(caller);
}

static void release_after(Pipeline *pipeline, Group group) {
    EACH_STAGE (k, group.stages)
        for (int n = 0; n < pipeline->stages[k].access_count; n++) {
            QueuedBuffer *queued = &pipeline->buffers[pipeline->stages[k].accesses[n].buffer];
            if ((queued->writer | queued->readers) & group.later) continue;
            buffer_release(queued->buffer);
            queued->buffer = NULL;
        }
}

void pipeline_discard(Caller *caller) {
    gpu_yuv_release(caller, false);
    Pipeline *pipeline = caller->pipeline;
    if (!pipeline) return;
    for (int k = 0; k < pipeline->buffer_count; k++) buffer_release(pipeline->buffers[k].buffer);
    for (int k = 0; k < pipeline->stage_count; k++)
        if (!pipeline->stages[k].launch.kernel->result_count) free(pipeline->stages[k].launch.slots);
    free(pipeline);
    caller->pipeline = NULL;
}

// A launch on its own is shared out by layers. Bands keep each thread to the rows that it has in its cache.
static bool runs_apart(const Pipeline *pipeline, Group group) {
    const Stage *stage = &pipeline->stages[first_stage(group.stages)];
    if (__builtin_popcountll(group.stages) > 1 || stage->conversion) return false;
    return stage->launch.kernel->loops || stage->launch.total == stage->launch.width * stage->rows ||
           stage->rows < group.bands || group.bands == 1;
}

bool pipeline_flush(Caller *caller) {
    if (!gpu_yuv_release(caller, true)) return pipeline_discard(caller), false;
    Pipeline *pipeline = caller->pipeline;
    if (!pipeline) return true;
    for (int k = 0; k < pipeline->buffer_count; k++)
        pipeline->buffers[k].wanted = pipeline->buffers[k].buffer->references > 1;
    for (int k = 0; k < pipeline->stage_count; k++) {
        Stage *stage = &pipeline->stages[k];
        stage->seconds =
            cpu_pace(stage->launch.code, stage_is_optimised(stage)) * (double)stage->launch.total;
    }
    Fuser *fuser = pipeline->stages[0].launch.fuser;
    Group groups[MOST_STAGES];
    int count = groups_choose(fuser, pipeline, groups);
    bool going = true;
    for (int k = 0; k < count && going; k++) {
        Group group = groups[k];
        Stage *first = pipeline->stages + first_stage(group.stages);
        going = runs_apart(pipeline, group) ? parts_run(&first->launch, (GpuKernel){0}, 0, false)
                                            : bands_run(fuser, pipeline, group);
        release_after(pipeline, group);
    }
    pipeline_discard(caller);
    return going;
}
