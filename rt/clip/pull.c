#include "rt/clip/pull.h"

#include "lang/base/integer.h"
#include "lang/limits.h"
#include "rt/clip/ordered_clip.h"
#include "rt/clip/traversal.h"

#include <stdlib.h>

enum {
    IN_FLIGHT = 10, // frames that workers may be at, and a little more
    EVICTED_SLOTS = 1024,
    WHOLE = -1 // a stream's own frames, rather than what one of its blocks is given
};

typedef struct {
    int64_t number, used_at;
    Frame frame; // empty while some thread computes it
} Cached;

// What is kept of one stream.
struct FrameCache {
    FrameCache *next;
    Stream *stream;
    int offer;
    Stream *source; // the stream, or its probe
    OrderedClip ordered;
    Spool *spool;         // of a root's clip, or of `ordered`
    pthread_mutex_t lock; // for the rest
    pthread_cond_t changed;
    Cached *cached;
    int64_t count, least, extra, frame_bytes, clock;
    // Frames that have gone, plus 1. If one is wanted again, the cache is too small.
    int64_t evicted[EVICTED_SLOTS];
};

static void cache_destroy(FrameCache *cache, Budget *budget) {
    spool_destroy(cache->spool);
    for (int64_t k = 0; k < cache->count; k++) frame_release(&cache->cached[k].frame);
    budget->used -= cache->extra * cache->frame_bytes;
    stream_release(cache->source), stream_release(cache->stream);
    free(cache->cached), free(cache);
}

// An ordered clip's traversals use the spools of the clips that it reads, so it goes before them.
void frame_caches_clear(FrameCaches *caches) {
    for (FrameCache *cache = caches->first; cache; cache = cache->next)
        if (cache->spool && !cache->source->clip) spool_destroy(cache->spool), cache->spool = NULL;
    for (FrameCache *cache = caches->first, *next = NULL; cache; cache = next) {
        next = cache->next;
        cache_destroy(cache, &caches->budget);
    }
    caches->first = NULL;
}

static FrameCache *cache_create(Task *task, Stream *stream, const Instr *offer) {
    const Program *program = task->run->program;
    FrameCache *cache = calloc(1, sizeof *cache);
    if (!cache) return NULL;
    *cache = (FrameCache){.stream = held_share(TYPE_STREAM, (Scalar){.p = stream}).p,
                          .offer = offer ? (int)offer->imm.i : WHOLE,
                          .source = offer ? stream_probe(task, stream, offer)
                                          : held_share(TYPE_STREAM, (Scalar){.p = stream}).p,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER,
                          .least = IN_FLIGHT + program->look_ahead};
    Stream *source = cache->source;
    Clip *clip = !source           ? NULL
                 : source->clip    ? source->clip
                 : source->ordered ? ordered_clip_start(&cache->ordered, source)
                                   : NULL;
    cache->cached = calloc((size_t)(cache->least + LIMIT_CACHED_FRAMES) * 2, sizeof *cache->cached);
    if (clip)
        cache->spool = spool_create(clip, &task->caches->budget, IN_FLIGHT + cache->least, program->indexes);
    if (source && cache->cached && (!clip || cache->spool)) return cache;
    cache_destroy(cache, &task->caches->budget);
    return NULL;
}

// Streams that are made for each frame would pile up.
static void forget_unwanted(FrameCaches *caches) {
    for (FrameCache **link = &caches->first; *link;) {
        FrameCache *cache = *link;
        if (cache->spool || cache->offer != WHOLE || cache->stream->references > 2)
            link = &cache->next;
        else
            *link = cache->next, cache_destroy(cache, &caches->budget);
    }
}

static FrameCache *cache_for(Task *task, const Stream *stream, const Instr *offer) {
    FrameCaches *caches = task->caches;
    pthread_mutex_lock(&caches->lock);
    FrameCache *cache = caches->first;
    while (cache && (cache->stream != stream || cache->offer != (offer ? offer->imm.i : WHOLE)))
        cache = cache->next;
    if (!cache) forget_unwanted(caches);
    if (!cache && (cache = cache_create(task, (Stream *)stream, offer)))
        cache->next = caches->first, caches->first = cache;
    pthread_mutex_unlock(&caches->lock);
    if (!cache) error_set(task->accessor.error, "out of memory");
    return cache;
}

Spool *pull_spool(Task *task, const Stream *root) {
    FrameCache *cache = cache_for(task, root, NULL);
    return cache ? cache->spool : NULL;
}

static Cached *find(const FrameCache *cache, int64_t number) {
    for (int64_t k = 0; k < cache->count; k++)
        if (cache->cached[k].number == number) return &cache->cached[k];
    return NULL;
}

static void make_room(FrameCache *cache, Budget *budget, int64_t number) {
    if (cache->evicted[number % EVICTED_SLOTS] == number + 1)
        budget_grow(budget, cache->frame_bytes, &cache->extra, cache->extra + 1);
    while (cache->count >= cache->least + cache->extra) {
        Cached *oldest = NULL;
        for (Cached *at = cache->cached; at < cache->cached + cache->count; at++)
            if (at->frame.plane[0] && (!oldest || at->used_at < oldest->used_at)) oldest = at;
        if (!oldest) return;
        cache->evicted[oldest->number % EVICTED_SLOTS] = oldest->number + 1;
        frame_release(&oldest->frame);
        *oldest = cache->cached[--cache->count];
    }
}

// False when the caller is to compute it, and then to call `publish`.
static bool look_up(FrameCache *cache, Budget *budget, int64_t number, Frame *frame) {
    pthread_mutex_lock(&cache->lock);
    Cached *cached = NULL;
    while ((cached = find(cache, number)) && !cached->frame.plane[0])
        pthread_cond_wait(&cache->changed, &cache->lock);
    if (cached) {
        cached->used_at = ++cache->clock, *frame = frame_share(&cached->frame);
    } else {
        make_room(cache, budget, number);
        cache->cached[cache->count++] = (Cached){.number = number};
    }
    pthread_mutex_unlock(&cache->lock);
    return cached;
}

// With no frame, the next thread that wants it tries for itself.
static void publish(FrameCache *cache, int64_t number, const Frame *frame) {
    pthread_mutex_lock(&cache->lock);
    Cached *cached = find(cache, number);
    if (frame && !cache->frame_bytes) cache->frame_bytes = frame_bytes(frame);
    *cached = frame ? (Cached){number, ++cache->clock, frame_share(frame)} : cache->cached[--cache->count];
    pthread_cond_broadcast(&cache->changed);
    pthread_mutex_unlock(&cache->lock);
}

bool pull_unpacked(Task *task, const Stream *root, const Spooled *spooled, Frame *frame) {
    FrameCache *cache = cache_for(task, root, NULL);
    if (!cache) return false;
    if (look_up(cache, &task->caches->budget, spooled->time.index, frame)) return true;
    bool done = root->clip->unpack(spooled->feed, task->run->engine, &task->accessor, spooled->packed, frame);
    publish(cache, spooled->time.index, done ? frame : NULL);
    return done;
}

// In a traversal of one frame. After CLIP_END, `*count` is as for spool_take.
static ClipStatus compute(Task *task, Stream *stream, int64_t number, Frame *frame, int64_t *count) {
    Traversal traversal;
    Worker worker = {.traversal = &traversal, .task = task};
    Frame made = {0};
    ClipStatus status =
        traversal_open_at(&traversal, task, stream->root, number) ? worker_advance(&worker) : CLIP_FAILED;
    if (status == CLIP_FRAME && !worker_compute(&worker, stream, &made)) status = CLIP_FAILED;
    if (status == CLIP_FRAME) *frame = frame_share(&made);
    *count = traversal.count;
    worker_close(&worker);
    traversal_close(&traversal, false);
    return status;
}

static ClipStatus read_spooled(Task *task, FrameCache *cache, int64_t number, Frame *frame, int64_t *count) {
    Spooled *spooled = NULL;
    ClipStatus status = spool_take(cache->spool, number, &task->accessor, &spooled, count);
    if (status != CLIP_FRAME) return status;
    Clip *clip = cache->source->clip ? cache->source->clip : &cache->ordered.clip;
    if (!clip->unpack(spooled->feed, task->run->engine, &task->accessor, spooled->packed, frame))
        status = CLIP_FAILED;
    spool_give_back(cache->spool, spooled);
    return status;
}

static bool pull(Task *task, FrameCache *cache, int64_t number, Frame *frame) {
    // Far past any clip, and still a number that a reader takes.
    number = lesser(greater(number, 0), INT32_MAX);
    while (cache && !look_up(cache, &task->caches->budget, number, frame)) {
        int64_t count = 0;
        ClipStatus status = cache->spool ? read_spooled(task, cache, number, frame, &count)
                                         : compute(task, cache->source, number, frame, &count);
        publish(cache, number, status == CLIP_FRAME ? frame : NULL);
        if (status != CLIP_END) return status == CLIP_FRAME;
        if ((number = lesser(number, count) - 1) < 0)
            return error_set(task->accessor.error, "the stream has no frames");
    }
    return cache;
}

// The number is clamped to the stream. Release the frame also after a failure.
static bool pull_frame(Task *task, Stream *stream, int64_t number, Frame *frame) {
    return pull(task, cache_for(task, stream, NULL), number, frame);
}

static const Instr *find_offer(const Instr *frames, int64_t number) {
    EACH_NESTED (instr, frames->body)
        if (instr->op == OP_OFFER && instr->imm.i == number) return instr;
    return NULL;
}

static bool bundle(Accessor *accessor, const Frame *frame, const Instr *fetch, Buffer **list) {
    bool done = bundle_put_tags(accessor, list, frame->tags);
    for (int k = 0; done && k < (fetch->imm.i & FETCH_ALPHA ? 4 : 3); k++) {
        Buffer *plane = frame_plane(accessor, frame, k, fetch->imm.i & FETCH_DEEP ? CELL_LEVEL : CELL_BYTE);
        done = plane && buffer_put(accessor, list, k, plane);
        buffer_release(plane);
    }
    return done;
}

Flow pull_fetch(Machine *machine, const Instr *fetch) {
    Task *task = machine->task;
    const Scalar *values = machine->caller.values;
    Stream *stream = fetch->from ? stream_in(machine, fetch) : machine->recipe;
    if (!stream) return FLOW_FAULT;
    const Instr *offer = fetch->from ? NULL : find_offer(stream->frames, values[fetch->args[1]->id].i);
    if (offer && offer->flags & FLAG_CIRCULAR)
        return task_fault(task, offer->span,
                          "this block reads a later frame, but what it is given depends on variables that "
                          "are set after it");
    int64_t number = values[fetch->args[0]->id].i + (offer ? machine->worker->time.index : 0);
    Frame frame = {0};
    Buffer *list = NULL;

    bool done = pull(task, cache_for(task, stream, offer), number, &frame) &&
                bundle(&task->accessor, &frame, fetch, &list);

    frame_release(&frame);
    machine_set(machine, fetch->var, (Scalar){.p = list});
    return done ? FLOW_ON : fault_at(machine, fetch);
}

bool pull_pick(Task *task, const Stream *edit, int64_t index, Frame *frame) {
    for (int64_t number = edit->picks[index];; number--) {
        if (!pull_frame(task, edit->sources[index >= edit->split], number, frame)) return false;
        if (!frame->dropped || !edit->fills || number <= 0) return true;
        frame_release(frame);
    }
}

bool pull_origin(Task *task, const Stream *root, int64_t number, Spool **spool, Spooled **spooled) {
    int64_t count = 0;
    while (root->kind == STREAM_EDIT && number >= 0 && number < root->length) {
        const Stream *source = root->sources[number >= root->split];
        number = root->picks[number], root = source->root;
    }
    if (!root->clip || !root->clip->path || number < 0) return true;
    return (*spool = pull_spool(task, root)) &&
           spool_take(*spool, number, &task->accessor, spooled, &count) != CLIP_FAILED;
}
