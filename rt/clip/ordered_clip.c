#include "rt/clip/ordered_clip.h"

#include "rt/clip/traversal.h"

#include <stdlib.h>

typedef struct {
    Stream *stream;
    int64_t first;
    bool begun;
    Traversal traversal;
    Worker worker;
} OrderedFeed;

static void *ordered_open(Clip *clip, int64_t first, int64_t end, Error *error) {
    (void)end;
    OrderedFeed *own = calloc(1, sizeof *own);
    if (!own) return error_set(error, "out of memory"), NULL;
    own->stream = ((OrderedClip *)clip)->stream, own->first = first;
    return own;
}

static ClipStatus ordered_next(void *feed, void **packed, FrameTime *time, Accessor *accessor) {
    OrderedFeed *own = feed;
    Task *task = (Task *)((char *)accessor - offsetof(Task, accessor));
    Worker *worker = &own->worker;
    worker->traversal = &own->traversal, worker->task = task;
    if (!own->begun) {
        // History needs only so many earlier frames, and other variables all of them.
        int64_t back = own->stream->recurs ? INT64_MAX : task->run->program->look_back;
        own->begun = true;
        if (!traversal_open_at(&own->traversal, task, own->stream->root,
                               own->first > back ? own->first - back : 0))
            return CLIP_FAILED;
    }
    Frame frame;
    do {
        ClipStatus status = worker_advance(worker);
        if (status != CLIP_FRAME) return status;
        if (!worker_compute(worker, own->stream, &frame)) return CLIP_FAILED;
    } while (worker->time.index < own->first);
    Frame *kept = malloc(sizeof *kept);
    if (!kept) return error_set(accessor->error, "out of memory"), CLIP_FAILED;
    *kept = frame_share(&frame), *packed = kept, *time = worker->time;
    return CLIP_FRAME;
}

static bool ordered_unpack(void *feed, const Engine *engine, Accessor *accessor, const void *packed,
                           Frame *frame) {
    (void)feed, (void)engine, (void)accessor;
    *frame = frame_share(packed);
    return true;
}

static void ordered_release(void *feed, void *packed) {
    (void)feed;
    frame_release(packed);
    free(packed);
}

static void ordered_close(void *feed) {
    OrderedFeed *own = feed;
    if (own->begun) worker_close(&own->worker), traversal_close(&own->traversal, false);
    free(own);
}

Clip *ordered_clip_start(OrderedClip *ordered, Stream *stream) {
    const Stream *root = stream->root;
    // The size of its frames is not known yet, so they are taken to be like the clock's.
    int64_t guess = root->clip && root->clip->frame_bytes <= 3 * root->width * root->height ? 4 : 12;
    *ordered = (OrderedClip){{ordered_open, ordered_next, ordered_unpack, ordered_release, ordered_close,
                              .path = root->clip ? root->clip->path : NULL,
                              .frame_bytes = guess * root->width * root->height + 1,
                              .once = root->clip && root->clip->once,
                              .seeks_cheaply = !stream->recurs && root->clip && root->clip->seeks_cheaply},
                             stream};
    return &ordered->clip;
}
