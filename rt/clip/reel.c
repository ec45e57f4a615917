#include "rt/clip/reel.h"

#include "rt/clip/traversal.h"

#include <stdlib.h>

typedef struct {
    Stream *stream;
    int64_t first, end;
    bool begun;
    Traversal traversal;
    Worker worker;
} Winding;

static void *reel_open(Clip *clip, int64_t first, int64_t end, Error *error) {
    Winding *winding = calloc(1, sizeof *winding);
    if (!winding) return error_set(error, "out of memory"), NULL;
    winding->stream = ((Reel *)clip)->stream, winding->first = first, winding->end = end;
    return winding;
}

static ClipStatus reel_next(void *feed, void **packed, FrameTime *time, Accessor *accessor) {
    Winding *winding = feed;
    Task *task = (Task *)((char *)accessor - offsetof(Task, accessor));
    Worker *worker = &winding->worker;
    worker->traversal = &winding->traversal, worker->task = task;
    if (!winding->begun) {
        // History needs only so many earlier frames, and other variables all of them.
        int64_t back = winding->stream->recurs ? INT64_MAX : task->run->program->look_back;
        winding->begun = true;
        if (!traversal_open_at(&winding->traversal, task, winding->stream->root,
                               winding->first > back ? winding->first - back : 0))
            return CLIP_FAILED;
    }
    Frame frame;
    do {
        ClipStatus status = worker_advance(worker);
        if (status != CLIP_FRAME) return status;
        if (!worker_compute(worker, winding->stream, &frame)) return CLIP_FAILED;
    } while (worker->time.index < winding->first);
    Frame *kept = malloc(sizeof *kept);
    if (!kept) return error_set(accessor->error, "out of memory"), CLIP_FAILED;
    *kept = frame_share(&frame), *packed = kept, *time = worker->time;
    return CLIP_FRAME;
}

static bool reel_unpack(void *feed, const Engine *engine, Accessor *accessor, const void *packed,
                        Frame *frame) {
    (void)feed, (void)engine, (void)accessor;
    *frame = frame_share(packed);
    return true;
}

static void reel_release(void *feed, void *packed) {
    (void)feed;
    frame_release(packed);
    free(packed);
}

static void reel_close(void *feed) {
    Winding *winding = feed;
    if (winding->begun) worker_close(&winding->worker), traversal_close(&winding->traversal, false);
    free(winding);
}

Clip *reel_start(Reel *reel, Stream *stream) {
    const Stream *root = stream->root;
    // The size of its frames is not known yet, so they are taken to be like the clock's.
    int64_t guess = root->clip && root->clip->frame_bytes <= 3 * root->width * root->height ? 4 : 12;
    *reel =
        (Reel){{reel_open, reel_next, reel_unpack, reel_release, reel_close,
                .path = root->clip ? root->clip->path : NULL,
                .frame_bytes = guess * root->width * root->height + 1, .once = root->clip && root->clip->once,
                .nimble = !stream->recurs && root->clip && root->clip->nimble},
               stream};
    return &reel->clip;
}
