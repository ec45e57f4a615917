// Mends one stream's timestamps, so that they always rise.
#ifndef VPI_RT_MEDIA_TRACKS_TIMELINE_H
#define VPI_RT_MEDIA_TRACKS_TIMELINE_H

#include "rt/media/ffmpeg.h"

typedef struct {
    int64_t second; // in ticks
    bool may_jump;  // as in joined MPEG streams, whose clock also leaps forward
    bool started;
    int64_t shift, last, next;
} Timeline;

Timeline timeline_start(const AVFormatContext *format, const AVStream *stream);
// A missing stamp follows on from the last. When the clock restarts, all later stamps move to close the gap.
int64_t timeline_place(Timeline *timeline, int64_t stamp, int64_t duration);

#endif
