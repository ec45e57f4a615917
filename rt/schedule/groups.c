// Cuts a queue of launches into the groups that a model finds quickest. Fusing saves the traffic of the
// buffers inside a group, and a wait for all threads after each stage. It costs the rows that neighbouring
// bands both compute, and its rings must fit the cache. Each group is judged by tracing one band back through
// its stages.
//
//     blur across | blur down | halve | blur across | blur down       five launches
//     [blur across, blur down, halve]  [blur across, blur down]       if one group's halo costs more
//                                                                     than keeping the small picture
#include "rt/schedule/pipeline.h"

#include "lang/base/integer.h"

#include <math.h>
#include <string.h>

// In seconds. The bytes are one thread's, and more threads share the bus.
static const double cached_byte = 0.005e-9, spilt_byte = 0.012e-9, memory_byte = 0.025e-9, threads_on_bus = 6;
// A line is fetched before it is written.
static const double write_factor = 1.5;
static const double call = 40e-9, launch = 0.5e-6, start_and_wait = 4e-6, worth_a_thread = 6e-6;
// The slowest thread ends about this much of a band's time late: cores differ, and some are shared.
static const double uneven = 0.4, band_in_a_stage = 0.25e-6;
// A kernel with loops may take any time. Alone it is balanced better, and the GPU can take it over.
static const double unpredictable = 0.02;
enum {
    TRACED_BANDS = 16,
    MOST_BANDS_EACH = 16,
    FORCED_BANDS_EACH = 3,
    SHORTEST_BAND = 4,
    MOST_RING_BYTES = 16 << 20
};

// A group that grows towards the head of the queue.
typedef struct {
    const Fuser *fuser;
    const Pipeline *pipeline;
    int threads, generation;
    double computing[MOST_STAGES]; // seconds
    Group group;
    bool acyclic;       // some stage cannot run beyond its edges
    double work, halo;  // seconds for all rows, and for those that one more band adds
    double traffic;     // seconds to move the buffers that enter and leave
    double inner_bytes; // written to rings and read from them
    double ring_bytes;
    int64_t tallest; // of its stages
    struct {
        int generation; // the rest counts only if this is the candidate's: the group then reads the buffer
        bool whole;
        RowRange needed;
        int64_t oldest; // the first row that the readers' last steps need
    } buffers[MOST_ACCESSES];
} Candidate;

RowRange row_range_union(RowRange a, RowRange b) {
    return a.from == a.to ? b : b.from == b.to ? a : (RowRange){lesser(a.from, b.from), greater(a.to, b.to)};
}

RowRange row_range_read(const Pipeline *pipeline, const Access *access, RowRange rows, bool cyclic) {
    int64_t count = pipeline->buffers[access->buffer].buffer->shape.size[1];
    int64_t first = reach_first(access->reach, rows.from), last = reach_last(access->reach, rows.to - 1);
    if (cyclic) return (RowRange){first, last + 1};
    if (access->reach.border == BORDER_MIRROR) {
        int64_t reflected = 2 * count - 1 - last;
        last = greater(last, -1 - first), first = lesser(first, reflected);
    }
    return (RowRange){clamped(first, 0, count - 1), clamped(last, 0, count - 1) + 1};
}

RowRange row_range_storing(const Pipeline *pipeline, const QueuedBuffer *queued, RowRange rows, bool cyclic) {
    if (cyclic || rows.from == rows.to) return rows;
    int64_t last = pipeline->stages[first_stage(queued->writer)].rows - 1;
    return (RowRange){
        clamped(floor_quotient(rows.from - queued->stored.lo, queued->stored.scale), 0, last),
        clamped(floor_quotient(rows.to - 1 - queued->stored.lo, queued->stored.scale), 0, last) + 1};
}

RowRange row_range_stored(const QueuedBuffer *queued, RowRange rows) {
    return (RowRange){reach_first(queued->stored, rows.from), reach_first(queued->stored, rows.to)};
}

size_t row_bytes(const Shape *shape) {
    return (size_t)(shape->stride[0] * shape->size[2] * shape->size[3]) * (size_t)cell_bytes(shape->cell);
}

static void start(Candidate *c, StageSet later, StageSet repeated) {
    c->group = (Group){.later = later, .repeated = repeated};
    c->acyclic = false;
    c->work = c->halo = c->traffic = c->inner_bytes = c->ring_bytes = 0;
    c->tallest = 0;
    c->generation++;
}

static bool reads(const Candidate *c, int buffer) {
    return c->buffers[buffer].generation == c->generation;
}

static double seconds_to_move(const Candidate *c, const QueuedBuffer *queued) {
    size_t bytes = shape_bytes(&queued->buffer->shape);
    return (double)bytes * (c->threads == 1 && bytes < c->fuser->cache_bytes / 4 ? cached_byte : memory_byte);
}

// A stage's timing includes the traffic that it has in any group, which the model counts apart.
static double seconds_computing(const Candidate *c, const Stage *stage) {
    double seconds = stage->seconds;
    for (int n = 0; n < stage->access_count; n++) {
        const QueuedBuffer *queued = &c->pipeline->buffers[stage->accesses[n].buffer];
        if (stage->accesses[n].use->written ? queued->wanted : !queued->writer)
            seconds -= seconds_to_move(c, queued);
    }
    return fmax(seconds, stage->seconds / 4);
}

// Whether the reads from a buffer that the stage writes allow the group to wrap, and whether they make it.
static void check_wrapping(Candidate *c, const Stage *writer, int index) {
    const Pipeline *pipeline = c->pipeline;
    const QueuedBuffer *queued = &pipeline->buffers[index];
    int64_t rows = queued->buffer->shape.size[1];
    EACH_STAGE (k, c->group.stages & queued->readers)
        for (int n = 0; n < pipeline->stages[k].access_count; n++) {
            const Access *access = &pipeline->stages[k].accesses[n];
            if (access->buffer != index) continue;
            Reach reach = access->reach;
            bool level = reach.scale == 1 && reach.divisor == 1 && pipeline->stages[k].rows == rows;
            bool own_row = level && !reach.lo && !reach.hi, wraps = reach.border == BORDER_WRAP;
            c->group.cyclic |= wraps && !own_row;
            c->acyclic |= !level || !(own_row || wraps) || writer->rows != rows ||
                          queued->stored.scale != 1 || queued->stored.lo || reach.lo < -rows ||
                          reach.hi > rows;
        }
}

static RowRange rows_to_run(Candidate *c, const Stage *stage) {
    int64_t middle = stage->rows / 2;
    RowRange rows = {0, 0}, own = {middle, middle + (stage->rows - 1) / TRACED_BANDS + 1};
    if (stage_is_sink(c->pipeline, stage, &c->group)) rows = own;
    for (int n = 0; n < stage->access_count; n++) {
        int k = stage->accesses[n].buffer;
        const QueuedBuffer *queued = &c->pipeline->buffers[k];
        if (!stage->accesses[n].use->written) continue;
        if (reads(c, k))
            rows = row_range_union(rows, row_range_storing(c->pipeline, queued, c->buffers[k].needed, false));
    }
    return rows;
}

static void add_write(Candidate *c, const Stage *stage, int k, RowRange rows) {
    const QueuedBuffer *queued = &c->pipeline->buffers[k];
    const Shape *shape = &queued->buffer->shape;
    if (outlives_group(queued, &c->group)) c->traffic += write_factor * seconds_to_move(c, queued);
    if (!reads(c, k)) return;
    c->traffic -= seconds_to_move(c, queued);
    // Bands copy such rows out of their rings, and nothing else goes on while they wait for the memory.
    if (c->threads > 1 && outlives_group(queued, &c->group)) c->work += 2 * seconds_to_move(c, queued);
    c->inner_bytes += (write_factor + 1) * (double)shape_bytes(shape);
    int64_t window = greater(row_range_stored(queued, rows).to - c->buffers[k].oldest, 1), ring = 1;
    while (ring < window) ring *= 2;
    c->ring_bytes += (double)lesser(ring, shape->size[1]) * (double)row_bytes(shape);
    check_wrapping(c, stage, k);
}

static void add_read(Candidate *c, const Stage *stage, const Access *access, RowRange rows) {
    int k = access->buffer;
    if (!reads(c, k)) {
        c->traffic += seconds_to_move(c, &c->pipeline->buffers[k]);
        c->buffers[k].generation = c->generation, c->buffers[k].whole = false;
        c->buffers[k].needed = (RowRange){0, 0}, c->buffers[k].oldest = INT32_MAX;
    }
    c->buffers[k].whole |= !access->reach.scale;
    if (!access->reach.scale || !c->pipeline->buffers[k].writer || rows.from == rows.to) return;
    c->buffers[k].needed =
        row_range_union(c->buffers[k].needed, row_range_read(c->pipeline, access, rows, false));
    RowRange last = {greater(rows.to - stage->step, 0), rows.to};
    c->buffers[k].oldest =
        lesser(c->buffers[k].oldest, row_range_read(c->pipeline, access, last, false).from);
}

// Takes in a stage that reads none of the group's buffers; false when it cannot be fused with it.
static bool extend(Candidate *c, int index) {
    const Stage *stage = &c->pipeline->stages[index];
    RowRange rows = rows_to_run(c, stage);
    for (int n = 0; n < stage->access_count; n++) {
        const Access *access = &stage->accesses[n];
        if (access->use->written && reads(c, access->buffer) && c->buffers[access->buffer].whole)
            return false;
        if (access->use->written)
            add_write(c, stage, access->buffer, rows);
        else
            add_read(c, stage, access, rows);
    }
    c->group.stages |= stage_bit(index);
    c->tallest = greater(c->tallest, stage->rows);
    double steps = (double)stage->launch.total / (double)(stage->launch.width * stage->step);
    int64_t extra = rows.to - rows.from - ((stage->rows - 1) / TRACED_BANDS + 1);
    c->work += c->computing[index] * (1 + unpredictable * stage->launch.kernel->loops) + steps * call;
    c->halo += c->computing[index] * (double)greater(extra, 0) / (double)stage->rows;
    return !(c->group.cyclic && c->acyclic) && c->ring_bytes <= MOST_RING_BYTES;
}

// Chooses the group's threads and bands, and returns its seconds.
static double judge(Candidate *c) {
    Group *group = &c->group;
    bool alone = !(group->stages & (group->stages - 1));
    double room = 0.6 * (double)c->fuser->cache_bytes, spilt = fmin(fmax(c->ring_bytes / room - 1, 0), 1);
    double traffic = c->traffic + c->inner_bytes * (spilt * spilt_byte + (1 - spilt) * cached_byte / 2);
    double work = alone ? c->computing[first_stage(group->stages)] : c->work,
           best = work + traffic + (group->cyclic ? c->halo : 0);
    int threads = (int)fmin(fmin(c->threads, MOST_BANDS), (work + traffic) / worth_a_thread);
    group->threads = group->bands = 1;
    for (int each = 1; threads > 1 && each <= MOST_BANDS_EACH && threads * each <= MOST_BANDS; each *= 2) {
        if (each > 1 && c->tallest < (int64_t)threads * each * SHORTEST_BAND) break;
        // A thread's first band has a halo, and so has one that it steals.
        double share = work / threads + traffic / fmin(threads, threads_on_bus);
        double seconds = share + c->halo + uneven * (share / each + c->halo) + start_and_wait +
                         each * __builtin_popcountll(group->stages) * band_in_a_stage;
        if (seconds < best) best = seconds, group->threads = threads, group->bands = threads * each;
    }
    if (c->fuser->forced_step < 0) return best + launch;
    group->threads = (int)lesser(c->threads, MOST_BANDS / FORCED_BANDS_EACH);
    group->bands = group->threads > 1 ? group->threads * FORCED_BANDS_EACH : 1;
    return 1 + 1e-6 * c->traffic;
}

static size_t stored_bytes(const Pipeline *pipeline, const Stage *stage) {
    size_t bytes = 0;
    for (int n = 0; n < stage->access_count; n++)
        if (stage->accesses[n].use->written)
            bytes += shape_bytes(&pipeline->buffers[stage->accesses[n].buffer].buffer->shape);
    return bytes;
}

static StageSet readers_of(const Pipeline *pipeline, const Stage *stage) {
    StageSet readers = 0;
    for (int n = 0; n < stage->access_count; n++)
        if (stage->accesses[n].use->written) readers |= pipeline->buffers[stage->accesses[n].buffer].readers;
    return readers;
}

static bool is_ready(const Pipeline *pipeline, const Stage *stage, StageSet left) {
    for (int n = 0; n < stage->access_count; n++)
        if (!stage->accesses[n].use->written && pipeline->buffers[stage->accesses[n].buffer].writer & left)
            return false;
    return true;
}

// Groups are runs of this order. It follows a stage by the largest of its readers that can run, and otherwise
// keeps to the script, so that two pyramids, say, are not built in turns.
static void find_order(const Pipeline *pipeline, int order[MOST_STAGES]) {
    StageSet left = ~UINT64_C(0) >> (MOST_STAGES - pipeline->stage_count), readers = 0;
    for (int count = 0; left; count++) {
        int next = first_stage(left);
        size_t most = 0;
        EACH_STAGE (k, readers) {
            size_t bytes = stored_bytes(pipeline, &pipeline->stages[k]);
            if (bytes > most && is_ready(pipeline, &pipeline->stages[k], left)) next = k, most = bytes;
        }
        order[count] = next;
        left &= ~stage_bit(next);
        readers = readers_of(pipeline, &pipeline->stages[next]);
    }
}

// Bit k of the result is set when a group starts at place k of the order.
static uint64_t best_cuts(Candidate *c, const int *order) {
    int count = c->pipeline->stage_count;
    double seconds[MOST_STAGES + 1] = {0};
    uint64_t cuts[MOST_STAGES + 1] = {0};
    StageSet later = ~UINT64_C(0);
    for (int end = 1; end <= count; end++) {
        later &= ~stage_bit(order[end - 1]);
        seconds[end] = INFINITY, cuts[end] = cuts[end - 1] | UINT64_C(1) << (end - 1);
        start(c, later, 0);
        for (int first = end - 1; first >= 0 && extend(c, order[first]); first--) {
            double total = seconds[first] + judge(c);
            if (total < seconds[end]) seconds[end] = total, cuts[end] = cuts[first] | UINT64_C(1) << first;
        }
    }
    return cuts[count];
}

static uint64_t key_of(const Pipeline *pipeline) {
    uint64_t key = 0;
    for (int k = 0; k < pipeline->stage_count; k++) {
        const Stage *stage = &pipeline->stages[k];
        key = (key + (uint64_t)stage->launch.total) * 0x9E3779B97F4A7C15U;
        key =
            (key + 2 * (uint64_t)stage->launch.kernel->id + stage_is_optimised(stage)) * 0x9E3779B97F4A7C15U;
    }
    return key ^ key >> 32;
}

// A queue like an earlier one is cut like it. The search is repeated ever more rarely, as the timings settle.
static uint64_t usual_cuts(Fuser *fuser, Candidate *c, const int *order) {
    enum { RARELY = 64 };
    uint64_t key = key_of(c->pipeline);
    int place = (int)(key % REMEMBERED_CUTS);
    if (fuser->remembered[place].key != key) fuser->remembered[place].uses = 0;
    uint64_t uses = fuser->remembered[place].uses++;
    if (uses & (uses - 1) && uses % RARELY) return fuser->remembered[place].cuts;
    uint64_t cuts = best_cuts(c, order);
    fuser->remembered[place].key = key;
    fuser->remembered[place].cuts = cuts;
    return cuts;
}

// Fills in all but the groups' `stages`, and returns their seconds; infinity when one cannot run.
static double judge_all(Candidate *c, Group *groups, int count, StageSet repeated) {
    double seconds = 0;
    StageSet later = 0;
    for (int k = count - 1; k >= 0; later |= groups[k--].stages) {
        start(c, later, repeated);
        EACH_STAGE_BACK (stage, groups[k].stages)
            if (!extend(c, stage)) return INFINITY;
        seconds += judge(c);
        groups[k] = c->group;
    }
    return seconds;
}

static bool may_repeat(const Candidate *c, const Stage *stage) {
    return !stage_is_sink(c->pipeline, stage, &(Group){0}) &&
           (c->fuser->forced_step > 0 || stored_bytes(c->pipeline, stage) > c->fuser->cache_bytes);
}

// A light stage that stores much, such as the foot of a pyramid, may be quicker to run again than to keep.
static int repeat_stages(Candidate *c, Group *groups, int count, double seconds) {
    for (int k = c->pipeline->stage_count - 1; k >= 0 && count > 1; k--) {
        const Stage *stage = &c->pipeline->stages[k];
        StageSet readers = readers_of(c->pipeline, stage);
        if (!may_repeat(c, stage)) continue;
        Group tried[MOST_STAGES];
        int tried_count = 0;
        bool changed = false;
        for (int n = 0; n < count; n++) {
            StageSet stages = groups[n].stages & readers ? groups[n].stages | stage_bit(k)
                                                         : groups[n].stages & ~stage_bit(k);
            changed |= stages != groups[n].stages;
            if (stages) tried[tried_count++].stages = stages;
        }
        double other = changed ? judge_all(c, tried, tried_count, groups->repeated | stage_bit(k)) : INFINITY;
        if (other >= seconds) continue;
        memcpy(groups, tried, (size_t)tried_count * sizeof *groups);
        seconds = other, count = tried_count;
    }
    return count;
}

static int cut(const Pipeline *pipeline, const int *order, uint64_t cuts, Group *groups) {
    int count = 0;
    for (int k = 0; k < pipeline->stage_count; k++) {
        if (!k || cuts >> k & 1) groups[count++].stages = 0;
        groups[count - 1].stages |= stage_bit(order[k]);
    }
    return count;
}

int groups_choose(Fuser *fuser, const Pipeline *pipeline, Group groups[MOST_STAGES]) {
    Candidate c;
    c.fuser = fuser, c.pipeline = pipeline, c.threads = pool_threads(pipeline->stages[0].launch.engine->pool);
    for (int k = 0; k < pipeline->stage_count; k++)
        c.computing[k] = seconds_computing(&c, &pipeline->stages[k]);
    c.generation = 0;
    for (int k = 0; k < pipeline->buffer_count; k++) c.buffers[k].generation = 0;
    int order[MOST_STAGES] = {0};
    find_order(pipeline, order);
    int count = cut(pipeline, order, usual_cuts(fuser, &c, order), groups);
    double seconds = judge_all(&c, groups, count, 0);
    // The remembered cuts were another queue's after all.
    if (isinf(seconds)) {
        count = cut(pipeline, order, best_cuts(&c, order), groups);
        seconds = judge_all(&c, groups, count, 0);
    }
    return repeat_stages(&c, groups, count, seconds);
}
