// Cuts a queue of launches into the groups that a model finds quickest. Fusing saves the traffic of the
// buffers inside a group, and a wait for all threads after each stage. It costs the rows that neighbouring
// bands both compute, and its rings must fit the cache. Each group is judged by tracing one band back through
// its stages.
#include "rt/schedule/pipeline.h"

#include "lang/base/integer.h"
#include "lang/ir/apply.h"

#include <math.h>

// In seconds. The bytes are one thread's, and more threads share the bus.
static const double cached_byte = 0.008e-9, spilt_byte = 0.025e-9, memory_byte = 0.04e-9, threads_on_bus = 6;
static const double call = 40e-9, start_and_wait = 4e-6, worth_a_thread = 6e-6;
// Threads with one band each finish about this much of their time apart.
static const double uneven = 0.08;
// A kernel with loops may take any time. Alone it is balanced better, and the GPU can take it over.
static const double unpredictable = 0.02;
enum { TRACED_BANDS = 16, MOST_BANDS_EACH = 8, MOST_RING_BYTES = 16 << 20 };

// A group that grows towards the head of the queue.
typedef struct {
    const Fuser *fuser;
    const Pipeline *pipeline;
    int threads;
    Group group;
    bool acyclic;       // some stage cannot run beyond its edges
    double work, halo;  // seconds for all rows, and for those that one more band adds
    double traffic;     // seconds to move the buffers that enter and leave
    double inner_bytes; // written to rings and read from them
    double ring_bytes;
    struct {
        bool read, whole;
        Rows needed;
        int64_t oldest; // the first row that the readers' last steps need
    } held[MOST_ACCESSES];
} Candidate;

static void start(Candidate *c, int end) {
    c->group = (Group){.first = end, .end = end};
    c->acyclic = false;
    c->work = c->halo = c->traffic = c->inner_bytes = c->ring_bytes = 0;
    for (int k = 0; k < c->pipeline->held_count; k++) c->held[k].read = c->held[k].whole = false;
}

static double seconds_to_move(const Candidate *c, const Held *held) {
    size_t bytes = shape_bytes(&held->buffer->shape);
    return (double)bytes * (c->threads == 1 && bytes < c->fuser->cache_bytes / 4 ? cached_byte : memory_byte);
}

// Whether the reads from a buffer that the stage writes allow the group to wrap, and whether they make it.
static void check_wrapping(Candidate *c, const Stage *writer, int index) {
    const Pipeline *pipeline = c->pipeline;
    const Held *held = &pipeline->held[index];
    int64_t rows = held->buffer->shape.size[1];
    for (int k = c->group.first; k < c->group.end && k <= held->last_reader; k++)
        for (int n = 0; n < pipeline->stages[k].access_count; n++) {
            const Access *access = &pipeline->stages[k].accesses[n];
            if (access->held != index) continue;
            Reach reach = access->reach;
            bool level = reach.scale == 1 && reach.divisor == 1 && pipeline->stages[k].rows == rows;
            bool own_row = level && !reach.lo && !reach.hi, wraps = reach.border == BORDER_WRAP;
            c->group.cyclic |= wraps && !own_row;
            c->acyclic |= !level || !(own_row || wraps) || writer->rows != rows || held->stored.scale != 1 ||
                          held->stored.lo || reach.lo < -rows || reach.hi > rows;
        }
}

static Rows rows_to_run(Candidate *c, const Stage *stage) {
    int64_t middle = stage->rows / 2;
    Rows rows = {0, 0}, own = {middle, middle + (stage->rows - 1) / TRACED_BANDS + 1};
    for (int n = 0; n < stage->access_count; n++) {
        int k = stage->accesses[n].held;
        const Held *held = &c->pipeline->held[k];
        if (!stage->accesses[n].use->written) continue;
        if (held_outlives(held, c->group.end)) rows = rows_union(rows, own);
        if (c->held[k].read)
            rows = rows_union(rows, rows_storing(c->pipeline, held, c->held[k].needed, false));
    }
    return rows;
}

static void add_write(Candidate *c, const Stage *stage, int k, Rows rows) {
    const Held *held = &c->pipeline->held[k];
    const Shape *shape = &held->buffer->shape;
    // A line is fetched before it is written.
    if (held_outlives(held, c->group.end)) c->traffic += 2 * seconds_to_move(c, held);
    if (!c->held[k].read) return;
    c->traffic -= seconds_to_move(c, held);
    c->inner_bytes += 3 * (double)shape_bytes(shape);
    int64_t window = greater(rows_stored(held, rows).to - c->held[k].oldest, 1), ring = 1;
    while (ring < window) ring *= 2;
    c->ring_bytes += (double)lesser(ring, shape->size[1]) * (double)row_bytes(shape);
    check_wrapping(c, stage, k);
}

static void add_read(Candidate *c, const Stage *stage, const Access *access, Rows rows) {
    int k = access->held;
    if (!c->held[k].read) {
        c->traffic += seconds_to_move(c, &c->pipeline->held[k]);
        c->held[k].read = true, c->held[k].needed = (Rows){0, 0}, c->held[k].oldest = INT32_MAX;
    }
    c->held[k].whole |= !access->reach.scale;
    if (!access->reach.scale || c->pipeline->held[k].writer < 0 || rows.from == rows.to) return;
    c->held[k].needed = rows_union(c->held[k].needed, rows_read(c->pipeline, access, rows, false));
    Rows last = {greater(rows.to - stage->step, 0), rows.to};
    c->held[k].oldest = lesser(c->held[k].oldest, rows_read(c->pipeline, access, last, false).from);
}

// Takes in the stage before the first; false when it cannot be fused with them.
static bool extend(Candidate *c) {
    const Stage *stage = &c->pipeline->stages[c->group.first - 1];
    Rows rows = rows_to_run(c, stage);
    for (int n = 0; n < stage->access_count; n++) {
        const Access *access = &stage->accesses[n];
        if (access->use->written && c->held[access->held].whole) return false;
        if (access->use->written)
            add_write(c, stage, access->held, rows);
        else
            add_read(c, stage, access, rows);
    }
    c->group.first--;
    double steps = (double)stage->launch.total / (double)(stage->launch.width * stage->step);
    int64_t extra = rows.to - rows.from - ((stage->rows - 1) / TRACED_BANDS + 1);
    c->work += stage->seconds * (1 + unpredictable * stage->launch.kernel->loops) + steps * call;
    c->halo += stage->seconds * (double)greater(extra, 0) / (double)stage->rows;
    return !(c->group.cyclic && c->acyclic) && c->ring_bytes <= MOST_RING_BYTES;
}

// Chooses the group's threads and bands, and returns its seconds.
static double judge(Candidate *c) {
    Group *group = &c->group;
    const Stage *first = &c->pipeline->stages[group->first];
    bool alone = group->end - group->first == 1;
    double room = 0.6 * (double)c->fuser->cache_bytes, spilt = fmin(fmax(c->ring_bytes / room - 1, 0), 1);
    double traffic = c->traffic + c->inner_bytes * (spilt * spilt_byte + (1 - spilt) * cached_byte / 2);
    double work = alone ? first->seconds : c->work, best = work + traffic + (group->cyclic ? c->halo : 0);
    int workers = (int)fmin(fmin(c->threads, MOST_BANDS), (work + traffic) / worth_a_thread);
    group->workers = group->bands = 1;
    for (int each = 1; workers > 1 && each <= MOST_BANDS_EACH && workers * each <= MOST_BANDS; each *= 2) {
        double seconds = (work / workers + c->halo * each) * (1 + uneven / each) +
                         traffic / fmin(workers, threads_on_bus) + start_and_wait;
        if (seconds < best) best = seconds, group->workers = workers, group->bands = workers * each;
        // Short bands lose the rows that their thread has in its cache from the group before.
        if (!alone && work / (workers * each) < 8 * worth_a_thread) break;
    }
    if (c->fuser->forced_step < 0) return best;
    group->workers = group->bands = (int)lesser(c->threads, MOST_BANDS);
    return 1;
}

// Bit k of the result is set when a group starts at stage k.
static uint64_t best_cuts(Candidate *c) {
    int count = c->pipeline->stage_count;
    double seconds[MOST_STAGES + 1] = {0};
    uint64_t cuts[MOST_STAGES + 1] = {0};
    for (int end = 1; end <= count; end++) {
        seconds[end] = INFINITY, cuts[end] = cuts[end - 1] | UINT64_C(1) << (end - 1);
        for (start(c, end); c->group.first > 0 && extend(c);) {
            int first = c->group.first;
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
        bool optimised = false;
        jit_entry(stage->jit, &optimised);
        key = (key + (uint64_t)stage->launch.total) * 0x9E3779B97F4A7C15U;
        key = (key + 2 * (uint64_t)stage->launch.kernel->id + optimised) * 0x9E3779B97F4A7C15U;
    }
    return key ^ key >> 32;
}

// A queue like an earlier one is cut like it. The search is repeated ever more rarely, as the timings settle.
static uint64_t usual_cuts(Fuser *fuser, Candidate *c) {
    enum { RARELY = 64 };
    uint64_t key = key_of(c->pipeline);
    int place = (int)(key % REMEMBERED_CUTS);
    if (fuser->remembered[place].key != key) fuser->remembered[place].uses = 0;
    uint64_t uses = fuser->remembered[place].uses++;
    if (uses & (uses - 1) && uses % RARELY) return fuser->remembered[place].cuts;
    uint64_t cuts = best_cuts(c);
    fuser->remembered[place].key = key;
    fuser->remembered[place].cuts = cuts;
    return cuts;
}

int groups_choose(Fuser *fuser, const Pipeline *pipeline, Group groups[MOST_STAGES]) {
    Candidate c;
    c.fuser = fuser, c.pipeline = pipeline, c.threads = pool_threads(pipeline->stages[0].launch.engine->pool);
    uint64_t cuts = usual_cuts(fuser, &c) | 1;
    int count = 0;
    for (int first = 0, end = 1; first < pipeline->stage_count; first = end++) {
        while (end < pipeline->stage_count && !(cuts >> end & 1)) end++;
        bool fuses = true;
        for (start(&c, end); fuses && c.group.first > first;) fuses = extend(&c);
        if (fuses) judge(&c);
        if (!fuses) end = first + 1;
        groups[count++] = fuses ? c.group : (Group){.first = first, .end = end};
    }
    return count;
}
