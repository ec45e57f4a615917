#include "rt/clip/sampler.h"

#include <stdlib.h>

struct Sampler {
    Traversal traversal;
    Worker worker;
    Frame current;
    double offset, last_time; // a looping stream's times start again at `offset`
    bool ahead;               // the worker is at a frame that has not been shown
};

static void close_traversal(Sampler *sampler) {
    worker_close(&sampler->worker);
    traversal_close(&sampler->traversal, sampler->traversal.exhausted && !sampler->traversal.failed);
}

void sampler_destroy(Sampler *sampler) {
    if (!sampler) return;
    close_traversal(sampler);
    frame_release(&sampler->current);
    free(sampler);
}

static ClipStatus sampler_advance(Sampler *sampler, const Stream *stream) {
    if (sampler->ahead) return CLIP_FRAME;
    ClipStatus status = worker_advance(&sampler->worker);
    if (status == CLIP_END && stream->loops && sampler->worker.ordinal > 0) {
        bool quiet = sampler->traversal.quiet;
        sampler->offset += sampler->last_time + 1 / stream->root->fps;
        close_traversal(sampler);
        if (!traversal_open(&sampler->traversal, sampler->worker.task, stream->root, TRAVERSAL_WHOLE))
            return CLIP_FAILED;
        sampler->traversal.quiet = quiet;
        status = worker_advance(&sampler->worker);
    }
    sampler->ahead = status == CLIP_FRAME;
    return status;
}

// The frames of a caller's clip are evenly spaced, so one that nothing will show need not be asked for.
static bool is_overtaken(const Sampler *sampler, const Stream *stream, double time) {
    const Stream *root = stream->root;
    int64_t next = sampler->worker.time.index + 1;
    return root->clip && root->clip->seeks_cheaply && !stream->ordered && next < root->length &&
           sampler->offset + (double)next / root->fps <= time + slack_at_rate(TIME_SLACK, root->fps);
}

static bool sampler_reach(Sampler *sampler, Stream *stream, double time) {
    bool live = stream->root->clip && stream->root->clip->live;
    for (;;) {
        if (live && sampler->current.plane[0] && sampler->last_time >= time - TIME_SLACK) return true;
        ClipStatus status = sampler_advance(sampler, stream);
        if (status == CLIP_FAILED) return false;
        if (status == CLIP_END)
            return sampler->current.plane[0] ||
                   error_set(sampler->worker.task->accessor.error, "one of the streams has no frames");
        if (sampler->current.plane[0] && sampler->offset + sampler->worker.time.seconds > time + TIME_SLACK)
            return true;
        if (is_overtaken(sampler, stream, time)) {
            sampler->ahead = false;
            continue;
        }
        Frame frame;
        if (!worker_compute(&sampler->worker, stream, &frame)) return false;
        frame_release(&sampler->current);
        sampler->current = frame_share(&frame);
        sampler->last_time = sampler->worker.time.seconds;
        sampler->ahead = false;
    }
}

bool sampler_take(Sampler **kept, const Worker *worker, Stream *stream, Frame *frame) {
    Sampler *sampler = *kept;
    if (!sampler) {
        if (!(sampler = *kept = calloc(1, sizeof *sampler)))
            return error_set(worker->task->accessor.error, "out of memory");
        sampler->worker.traversal = &sampler->traversal;
        if (!traversal_open(&sampler->traversal, worker->task, stream->root, TRAVERSAL_WHOLE)) return false;
        sampler->traversal.quiet = worker->traversal->quiet;
    }
    sampler->worker.task = worker->task;
    if (!sampler_reach(sampler, stream, worker->time.seconds))
        return traversal_fail(&sampler->traversal), false;
    *frame = frame_share(&sampler->current);
    return true;
}
