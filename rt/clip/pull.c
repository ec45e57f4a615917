#include "rt/clip/pull.h"

#include "lang/base/integer.h"
#include "lang/limits.h"
#include "rt/clip/reel.h"
#include "rt/clip/traversal.h"

#include <stdlib.h>

enum {
    IN_FLIGHT = 10, // frames that workers may be at, and a little more
    GHOSTS = 1024,
    WHOLE = -1 // a stream's own frames, rather than what one of its blocks is given
};

typedef struct {
    int64_t number, used_at;
    Frame frame; // empty while some thread computes it
} Cached;

// What is kept of one stream.
struct Shelf {
    Shelf *next;
    Stream *stream;
    int offer;
    Stream *source; // the stream, or its probe
    Reel reel;
    Spool *spool;         // of a root's clip, or of the reel
    pthread_mutex_t lock; // for the rest
    pthread_cond_t changed;
    Cached *cached;
    int64_t count, least, extra, frame_bytes, clock;
    // Frames that have gone, plus 1. If one is wanted again, the cache is too small.
    int64_t ghosts[GHOSTS];
};

static void shelf_destroy(Shelf *shelf, Budget *budget) {
    spool_destroy(shelf->spool);
    for (int64_t k = 0; k < shelf->count; k++) frame_release(&shelf->cached[k].frame);
    budget->used -= shelf->extra * shelf->frame_bytes;
    stream_release(shelf->source), stream_release(shelf->stream);
    free(shelf->cached), free(shelf);
}

// A reel's traversals use the spools of its clips, so it goes before them.
void shelves_clear(Shelves *shelves) {
    for (bool reels = true; reels;) {
        reels = false;
        for (Shelf *shelf = shelves->first; shelf; shelf = shelf->next)
            if (shelf->spool && !shelf->source->clip)
                spool_destroy(shelf->spool), shelf->spool = NULL, reels = true;
    }
    for (Shelf *shelf = shelves->first, *next = NULL; shelf; shelf = next) {
        next = shelf->next;
        shelf_destroy(shelf, &shelves->budget);
    }
    shelves->first = NULL;
}

static Shelf *shelf_create(Task *task, Stream *stream, const Instr *offer) {
    const Program *program = task->run->program;
    Shelf *shelf = calloc(1, sizeof *shelf);
    if (!shelf) return NULL;
    *shelf = (Shelf){.stream = held_share(TYPE_STREAM, (Scalar){.p = stream}).p,
                     .offer = offer ? (int)offer->imm.i : WHOLE,
                     .source = offer ? stream_probe(task, stream, offer)
                                     : held_share(TYPE_STREAM, (Scalar){.p = stream}).p,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .changed = PTHREAD_COND_INITIALIZER,
                     .least = IN_FLIGHT + program->look_ahead};
    Stream *source = shelf->source;
    Clip *clip = !source           ? NULL
                 : source->clip    ? source->clip
                 : source->ordered ? reel_start(&shelf->reel, source)
                                   : NULL;
    shelf->cached = calloc((size_t)(shelf->least + LIMIT_CACHED_FRAMES) * 2, sizeof *shelf->cached);
    if (clip)
        shelf->spool = spool_create(clip, &task->shelves->budget, IN_FLIGHT + shelf->least, program->indexes);
    if (source && shelf->cached && (!clip || shelf->spool)) return shelf;
    shelf_destroy(shelf, &task->shelves->budget);
    return NULL;
}

// Streams that are made for each frame would pile up.
static void forget_unwanted(Shelves *shelves) {
    for (Shelf **link = &shelves->first; *link;) {
        Shelf *shelf = *link;
        if (shelf->spool || shelf->offer != WHOLE || shelf->stream->references > 2)
            link = &shelf->next;
        else
            *link = shelf->next, shelf_destroy(shelf, &shelves->budget);
    }
}

static Shelf *shelf_for(Task *task, const Stream *stream, const Instr *offer) {
    Shelves *shelves = task->shelves;
    pthread_mutex_lock(&shelves->lock);
    Shelf *shelf = shelves->first;
    while (shelf && (shelf->stream != stream || shelf->offer != (offer ? offer->imm.i : WHOLE)))
        shelf = shelf->next;
    if (!shelf) forget_unwanted(shelves);
    if (!shelf && (shelf = shelf_create(task, (Stream *)stream, offer)))
        shelf->next = shelves->first, shelves->first = shelf;
    pthread_mutex_unlock(&shelves->lock);
    if (!shelf) error_set(task->accessor.error, "out of memory");
    return shelf;
}

Spool *pull_spool(Task *task, const Stream *root) {
    Shelf *shelf = shelf_for(task, root, NULL);
    return shelf ? shelf->spool : NULL;
}

static Cached *find(const Shelf *shelf, int64_t number) {
    for (int64_t k = 0; k < shelf->count; k++)
        if (shelf->cached[k].number == number) return &shelf->cached[k];
    return NULL;
}

static void make_room(Shelf *shelf, Budget *budget, int64_t number) {
    if (shelf->ghosts[number % GHOSTS] == number + 1)
        budget_grow(budget, shelf->frame_bytes, &shelf->extra, shelf->extra + 1);
    while (shelf->count >= shelf->least + shelf->extra) {
        Cached *oldest = NULL;
        for (Cached *at = shelf->cached; at < shelf->cached + shelf->count; at++)
            if (at->frame.plane[0] && (!oldest || at->used_at < oldest->used_at)) oldest = at;
        if (!oldest) return;
        shelf->ghosts[oldest->number % GHOSTS] = oldest->number + 1;
        frame_release(&oldest->frame);
        *oldest = shelf->cached[--shelf->count];
    }
}

// False when the caller is to compute it, and then to call `settle`.
static bool look_up(Shelf *shelf, Budget *budget, int64_t number, Frame *frame) {
    pthread_mutex_lock(&shelf->lock);
    Cached *cached = NULL;
    while ((cached = find(shelf, number)) && !cached->frame.plane[0])
        pthread_cond_wait(&shelf->changed, &shelf->lock);
    if (cached) {
        cached->used_at = ++shelf->clock, *frame = frame_share(&cached->frame);
    } else {
        make_room(shelf, budget, number);
        shelf->cached[shelf->count++] = (Cached){.number = number};
    }
    pthread_mutex_unlock(&shelf->lock);
    return cached;
}

// With no frame, the next thread that wants it tries for itself.
static void settle(Shelf *shelf, int64_t number, const Frame *frame) {
    pthread_mutex_lock(&shelf->lock);
    Cached *cached = find(shelf, number);
    if (frame && !shelf->frame_bytes) shelf->frame_bytes = frame_bytes(frame);
    *cached = frame ? (Cached){number, ++shelf->clock, frame_share(frame)} : shelf->cached[--shelf->count];
    pthread_cond_broadcast(&shelf->changed);
    pthread_mutex_unlock(&shelf->lock);
}

bool pull_unpacked(Task *task, const Stream *root, const Spooled *spooled, Frame *frame) {
    Shelf *shelf = shelf_for(task, root, NULL);
    if (!shelf) return false;
    if (look_up(shelf, &task->shelves->budget, spooled->time.index, frame)) return true;
    bool done = root->clip->unpack(spooled->feed, task->run->engine, &task->accessor, spooled->packed, frame);
    settle(shelf, spooled->time.index, done ? frame : NULL);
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

static ClipStatus unwind(Task *task, Shelf *shelf, int64_t number, Frame *frame, int64_t *count) {
    Spooled *spooled = NULL;
    ClipStatus status = spool_take(shelf->spool, number, &task->accessor, &spooled, count);
    if (status != CLIP_FRAME) return status;
    Clip *clip = shelf->source->clip ? shelf->source->clip : &shelf->reel.clip;
    if (!clip->unpack(spooled->feed, task->run->engine, &task->accessor, spooled->packed, frame))
        status = CLIP_FAILED;
    spool_give_back(shelf->spool, spooled);
    return status;
}

static bool pull(Task *task, Shelf *shelf, int64_t number, Frame *frame) {
    // Far past any clip, and still a number that a reader takes.
    number = lesser(greater(number, 0), INT32_MAX);
    while (shelf && !look_up(shelf, &task->shelves->budget, number, frame)) {
        int64_t count = 0;
        ClipStatus status = shelf->spool ? unwind(task, shelf, number, frame, &count)
                                         : compute(task, shelf->source, number, frame, &count);
        settle(shelf, number, status == CLIP_FRAME ? frame : NULL);
        if (status != CLIP_END) return status == CLIP_FRAME;
        if ((number = lesser(number, count) - 1) < 0)
            return error_set(task->accessor.error, "the stream has no frames");
    }
    return shelf;
}

bool pull_frame(Task *task, Stream *stream, int64_t number, Frame *frame) {
    return pull(task, shelf_for(task, stream, NULL), number, frame);
}

static const Instr *find_offer(const Instr *frames, int64_t number) {
    EACH_NESTED (instr, frames->body)
        if (instr->op == OP_OFFER && instr->imm.i == number) return instr;
    return NULL;
}

static bool bundle(Accessor *accessor, const Frame *frame, const Instr *fetch, Buffer **list) {
    Buffer *tags = buffer_create(accessor, shape_make(CELL_LONG, 1, (int64_t[]){1}), false);
    bool done = tags && buffer_to_host(accessor, tags, 0) && buffer_put(accessor, list, BUNDLE_TAGS, tags);
    if (done) *(Tags *)tags->host.bytes = frame->tags;
    buffer_release(tags);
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
    int64_t number = values[fetch->args[0]->id].i + (offer ? worker_time(machine->worker).index : 0);
    Frame frame = {0};
    Buffer *list = NULL;

    bool done = pull(task, shelf_for(task, stream, offer), number, &frame) &&
                bundle(&task->accessor, &frame, fetch, &list);

    frame_release(&frame);
    machine_set(machine, fetch->var, (Scalar){.p = list});
    return done ? FLOW_ON : fault_at(machine, fetch);
}
