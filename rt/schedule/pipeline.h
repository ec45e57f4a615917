// Launches that wait, so that they can run together in sliding rows. For a blur across and then down:
//
//     apart                                   fused, in each thread's band of rows
//     for y: across[y] = f(in[y])             for y: across[y + 1 & 3] = f(in[y + 1])
//     for y: out[y] = g(across[y - 1..y + 1])        out[y] = g(across[y - 1..y + 1 & 3])
//
// Each kernel keeps its own code. pipeline.c queues the launches, groups.c cuts the queue into groups by a
// model of their cost, and bands.c runs a group. A buffer that only its group uses never gets memory of its
// own. The conversion of an image from or to a caller's memory is a stage too.
#ifndef VPI_RT_SCHEDULE_PIPELINE_H
#define VPI_RT_SCHEDULE_PIPELINE_H

#include "rt/schedule/launch.h"

enum { MOST_STAGES = 64, MOST_ACCESSES = 512, MOST_BANDS = 256, REMEMBERED_CUTS = 32, RING_OWNERS = 64 };

// Bit k stands for stage k.
typedef uint64_t StageSet;

static inline StageSet stage_bit(int stage) {
    return UINT64_C(1) << stage;
}
// Both give -1 for none.
static inline int first_stage(StageSet set) {
    return set ? __builtin_ctzll(set) : -1;
}
static inline int last_stage(StageSet set) {
    return set ? 63 - __builtin_clzll(set) : -1;
}
// NOLINTBEGIN(bugprone-macro-parentheses): `k` is declared
#define EACH_STAGE(k, set) for (int k = first_stage(set); k >= 0; k = first_stage((set) & ~UINT64_C(1) << k))
#define EACH_STAGE_BACK(k, set) \
    for (int k = last_stage(set); k >= 0; k = last_stage((set) & (stage_bit(k) - 1)))
// NOLINTEND(bugprone-macro-parentheses)

// A buffer that the queue has a reference to.
typedef struct {
    Buffer *buffer;
    StageSet writer, readers; // there is at most one writer
    Reach stored;             // by the writer
    bool wanted;              // someone else has a reference too
} QueuedBuffer;

typedef struct {
    const Use *use;
    int buffer;  // an index into the pipeline's `buffers`
    Reach reach; // unknown where a ring will not do
} Access;

typedef struct {
    Launch launch;
    JitCode *jit;
    const RowConversion *conversion; // in place of that
    const Access *accesses;
    int access_count;
    int64_t rows, step; // of the block: all, and the most that it runs at a time
    double seconds;     // for one thread to run it all
} Stage;

struct Pipeline {
    int stage_count, buffer_count, access_count;
    size_t input_bytes; // of the buffers that have no writer
    Stage stages[MOST_STAGES];
    QueuedBuffer buffers[MOST_ACCESSES];
    Access accesses[MOST_ACCESSES];
};

typedef struct {
    StageSet stages, later; // its own, and those of the groups after it
    StageSet repeated;      // run in each group that reads them, so that what they store is never kept
    int threads, bands;
    bool cyclic; // rows wrap, so a band's rows may be numbered beyond the edges
} Group;

// What a scheduler keeps from one pipeline to the next. Any thread may use it.
struct Fuser {
    size_t cache_bytes;        // that one core has to itself
    int forced_step;           // from VPI_FUSE_ROWS; -1 when the model decides
    KernelCode conversions[2]; // for their names and paces, by whether they fill
    // Only hints, so they need no lock.
    struct {
        _Atomic uint64_t key, cuts, uses;
    } remembered[REMEMBERED_CUTS];
    _Atomic(void *) rings[RING_OWNERS]; // by thread, so that they stay in its core's cache
};

// From `from` up to `to`.
typedef struct {
    int64_t from, to;
} RowRange;

// pipeline.c
// NULL when memory runs out.
Fuser *fuser_create(void);
void fuser_destroy(Fuser *fuser);
bool pipeline_accepts(const Launch *launch);
// Takes the launch's memory if it succeeds. One with results ends the queue instead, and is done on return.
bool pipeline_add(Launch *launch);
// On this thread, without the queue.
bool pipeline_convert_at_once(Accessor *accessor, const RowConversion *conversion, Buffer *const planes[4]);
// The launch has no kernel yet.
bool pipeline_convert(Launch *launch, const RowConversion *conversion, Buffer *const planes[4]);
// Runs the queue if a launch that does not join it depends on it.
bool pipeline_make_way(const Launch *launch);
// Whether a queued or held launch has yet to write the buffer.
bool pipeline_awaits(const Caller *caller, const Buffer *buffer);
// These two run all such launches, or drop them.
bool pipeline_flush(Caller *caller);
void pipeline_discard(Caller *caller);

// groups.c
// Returns how many.
int groups_choose(Fuser *fuser, const Pipeline *pipeline, Group groups[MOST_STAGES]);
// The rows of a buffer that these rows of a stage read, and the rows of its writer that store those.
RowRange row_range_read(const Pipeline *pipeline, const Access *access, RowRange rows, bool cyclic);
RowRange row_range_storing(const Pipeline *pipeline, const QueuedBuffer *queued, RowRange rows, bool cyclic);
RowRange row_range_stored(const QueuedBuffer *queued, RowRange rows);
RowRange row_range_union(RowRange a, RowRange b);
// Of one row of every plane.
size_t row_bytes(const Shape *shape);

// bands.c
bool bands_run(Fuser *fuser, Pipeline *pipeline, Group group);

// Whether the buffer is needed whole after the group.
static inline bool outlives_group(const QueuedBuffer *queued, const Group *group) {
    return queued->wanted || (queued->readers & group->later && !(queued->writer & group->repeated));
}

// Whether all the stage's rows are needed, rather than those that the group reads.
static inline bool stage_is_sink(const Pipeline *pipeline, const Stage *stage, const Group *group) {
    for (int n = 0; n < stage->access_count; n++)
        if (stage->accesses[n].use->written &&
            outlives_group(&pipeline->buffers[stage->accesses[n].buffer], group))
            return true;
    return stage->launch.kernel->result_count || (stage->conversion && !stage->conversion->fills);
}

static inline bool stage_is_optimised(const Stage *stage) {
    bool optimised = true;
    if (stage->jit) jit_entry(stage->jit, &optimised);
    return optimised;
}

#endif
