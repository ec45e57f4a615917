// A reading of a video file for one track of sound, or for its subtitles, timed as an edit times them.
#ifndef VPI_RT_MEDIA_TRACKS_TRACK_INPUT_H
#define VPI_RT_MEDIA_TRACKS_TRACK_INPUT_H

#include "rt/media/read/input.h"
#include "rt/media/read/timeline.h"

enum { TRACK_SUBTITLES = -1 };

typedef struct {
    const char *path; // borrowed
    int video, stream;
    double first; // when its first frame is shown, in seconds on its own clock
} TrackPlace;

// Zeroed is closed. It must not move while it is open.
typedef struct {
    TrackPlace place;
    MediaInput input;
    Timeline *timeline;
} TrackInput;

// After a failure it must still be closed.
bool track_input_open(TrackInput *track, TrackPlace place, StopFlags stop, Error *error);
// False at the end, good or bad: the picture's reader reports a bad one.
bool track_input_next(TrackInput *track, AVPacket *packet);
// Since the first frame; NAN for no stamp.
double track_input_seconds(const TrackInput *track, int stream, int64_t stamp);
void track_input_close(TrackInput *track);

#endif
