#include "rt/clip/selection.h"

#include "rt/clip/timeline.h"
#include "rt/frame_range.h"

#include <math.h>

FrameSelection selection_of_all(void) {
    return (FrameSelection){.end = INT64_MAX, .from = NAN, .to = NAN};
}

// Leaves `*number` alone when no time is given.
static bool find_frame(Task *task, const Stream *root, double seconds, int64_t *number) {
    return isnan(seconds) || root_frames_before(task, root, earliest_seconds(seconds), number);
}

static bool take_shard(FrameSelection *selection, Task *task, const Stream *root) {
    const Run *run = task->run;
    int64_t first = selection->first, length = 0;
    if (!root_count(task, root, &length)) return false;
    if (length < selection->end) selection->end = length;
    if (!frame_range_shard(&first, &selection->end, run->options.shard, run->options.shard_count,
                           task->accessor.error))
        return false;
    selection->first = first;
    return true;
}

bool selection_narrow(FrameSelection *selection, Task *task, const Stream *root) {
    const Run *run = task->run;
    int64_t first = run->options.first_frame;
    selection->end = run->options.end_frame;
    if (root->clip && !root->clip->index && !run->options.shard_count) {
        selection->from = run->options.from_seconds, selection->to = run->options.to_seconds;
        selection->first = selection->from > 0 ? INT64_MAX : first;
        return true;
    }
    bool found = find_frame(task, root, run->options.from_seconds, &first) &&
                 find_frame(task, root, run->options.to_seconds, &selection->end);
    selection->first = first;
    return found && (!run->options.shard_count || take_shard(selection, task, root));
}

bool selection_advance(FrameSelection *selection, FrameTime time) {
    if (time.seconds >= earliest_seconds(selection->to)) return false;
    if (selection->first == INT64_MAX && time.seconds >= earliest_seconds(selection->from))
        selection->first = time.index;
    return true;
}
