// The times of a root's frames. A file has an index, and a pipe is read as far as is needed.
#include "rt/clip/pull.h"
#include "rt/clip/timeline.h"

#include <math.h>

static double own_seconds(const Stream *root, int64_t number) {
    return root->times ? root->times[number] : (double)number / root->fps;
}

FrameTime root_time(const Stream *root, int64_t number) {
    double seconds = own_seconds(root, number);
    return (FrameTime){.index = number,
                       .seconds = seconds,
                       .duration = llround(1e6 * (own_seconds(root, number + 1) - seconds))};
}

bool root_count(Task *task, const Stream *root, int64_t *count) {
    Clip *clip = root->clip;
    if (!clip || clip->counted) return *count = root->length, true;
    if (!clip->index)
        return error_set(task->accessor.error,
                         "the length of %s is unknown until it ends, so the script needs a file here",
                         clip->path ? "a pipe" : "what is fed");
    const FrameIndex *index = clip->index(clip, task->accessor.error);
    if (index) *count = index->count;
    return index;
}

// The last frame of a pipe is taken to last as long as any.
static ClipStatus piped_seconds(Task *task, const Stream *root, int64_t number, double *seconds) {
    Spool *spool = pull_spool(task, root);
    ClipStatus status = spool ? spool_seconds(spool, number, &task->accessor, seconds) : CLIP_FAILED;
    if (status != CLIP_END || !number ||
        spool_seconds(spool, number - 1, &task->accessor, seconds) != CLIP_FRAME)
        return status;
    *seconds += 1 / root->fps;
    return CLIP_END;
}

ClipStatus root_seconds(Task *task, const Stream *root, int64_t number, double *seconds) {
    Clip *clip = root->clip;
    *seconds = 0;
    if (clip && !clip->index) return piped_seconds(task, root, number, seconds);
    const FrameIndex *index = clip ? clip->index(clip, task->accessor.error) : NULL;
    if (clip && !index) return CLIP_FAILED;
    int64_t count = index ? index->count : root->length, at = number < count ? number : count;
    *seconds = index ? index_seconds(index, root->fps, at) : own_seconds(root, at);
    return number < count ? CLIP_FRAME : CLIP_END;
}

bool root_duration(Task *task, const Stream *root, double *seconds) {
    int64_t count = 0;
    return root_count(task, root, &count) && root_seconds(task, root, count, seconds) != CLIP_FAILED;
}

static bool search(Task *task, const Stream *root, double seconds, int64_t most, int64_t *count) {
    bool piped = root->clip && !root->clip->index;
    int64_t low = 0, high = INT64_MAX;
    if (!piped && !root_count(task, root, &high)) return false;
    if (high > most) high = most;
    while (low < high) {
        int64_t middle = piped ? low : low + (high - low) / 2;
        double time = 0;
        ClipStatus status = root_seconds(task, root, middle, &time);
        if (status == CLIP_FAILED) return false;
        if (status == CLIP_FRAME && time < seconds)
            low = middle + 1;
        else
            high = middle;
    }
    return *count = low, true;
}

bool root_frames_before(Task *task, const Stream *root, double seconds, int64_t *count) {
    return search(task, root, seconds, INT64_MAX, count);
}

bool root_count_up_to(Task *task, const Stream *root, int64_t most, int64_t *count) {
    return search(task, root, INFINITY, most, count);
}
