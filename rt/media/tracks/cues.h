// Text subtitles and chapters, cut, moved, scaled and repeated with an edit's stretches.
#ifndef VPI_RT_MEDIA_TRACKS_CUES_H
#define VPI_RT_MEDIA_TRACKS_CUES_H

#include "rt/media/tracks/stretches.h"
#include "rt/media/tracks/track_input.h"

#define CUES_TIME_BASE ((AVRational){1, 1000})

// Zeroed is empty.
typedef struct {
    AVPacket **packets; // `stream_index` is the edited track
    int count, taken;
} Cues;

// Adds one file's subtitles. `tracks` gives the edited track for each of its `count` streams, or -1.
bool cues_add(Cues *cues, const Stretches *stretches, int file, TrackPlace place, const int *tracks,
              int count, const atomic_int *stop, Error *error);
// After the last file.
void cues_sort(Cues *cues);
// When the next starts; INFINITY after the last.
double cues_time(const Cues *cues);
// `edited` has the tracks. False when memory runs out, as for the next.
bool cues_take(Cues *cues, const AVFormatContext *edited, AVPacket *packet);
void cues_free(Cues *cues);

// Adds the chapters of one file, whose first frame is at `first` seconds.
bool cues_add_chapters(AVFormatContext *to, const Stretches *stretches, int file, const AVFormatContext *from,
                       double first);
// After the last file. Where two overlap, the earlier one gives way.
void cues_sort_chapters(AVFormatContext *format);

#endif
