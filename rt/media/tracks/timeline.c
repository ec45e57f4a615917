#include "rt/media/tracks/timeline.h"

// Far beyond any real stamp, and small enough that sums of a few cannot overflow.
static const int64_t MOST_TICKS = INT64_MAX / 8;

Timeline timeline_start(const AVFormatContext *format, const AVStream *stream) {
    return (Timeline){
        .second = FFMAX(av_rescale_q(1, (AVRational){1, 1}, stream->time_base), 1),
        .may_jump = format->iformat->flags & AVFMT_TS_DISCONT,
    };
}

int64_t timeline_place(Timeline *timeline, int64_t stamp, int64_t duration) {
    bool known = stamp > -MOST_TICKS && stamp < MOST_TICKS;
    int64_t placed = known ? stamp + timeline->shift : timeline->next;
    if (timeline->started) {
        bool restarted = placed < timeline->last - timeline->second / 2;
        if (restarted || (timeline->may_jump && placed > timeline->next + 10 * timeline->second)) {
            timeline->shift += timeline->next - placed;
            placed = timeline->next;
        }
        if (placed <= timeline->last) placed = timeline->last + 1;
    }
    timeline->started = true;
    timeline->last = placed;
    timeline->next = FFMIN(placed + av_clip64(duration, 1, MOST_TICKS), MOST_TICKS);
    return placed;
}
