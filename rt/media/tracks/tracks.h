// Carries an input's sound, subtitles, attachments, chapters and metadata into an output, in step with its
// video. Times are in microseconds on the output's clock.
#ifndef VPI_RT_MEDIA_TRACKS_TRACKS_H
#define VPI_RT_MEDIA_TRACKS_TRACKS_H

#include "rt/media/write/encoder.h"

typedef struct Tracks Tracks;

// Before the first read from the plan's source, which is a video or is edited. Adds streams to the muxer.
Tracks *tracks_open(const EncoderPlan *plan, AVFormatContext *muxer, Error *error);
// Whether any track is timed against the video.
bool tracks_are_timed(const Tracks *tracks);
// Before the header is written. `origin` is the input's time, in `base`, at which the output starts.
bool tracks_begin(Tracks *tracks, int64_t origin, AVRational base);
// Writes what starts before `time`. Returns an FFmpeg status, as does the next.
int tracks_advance(Tracks *tracks, int64_t time);
// Writes the rest; when `cut`, only up to the end of the video.
int tracks_finish(Tracks *tracks, int64_t video_end, bool cut);
// After a negative status: whether an edit's sound failed, rather than the muxer, and why.
bool tracks_failed(const Tracks *tracks, Error *error);
// Makes a frame's time the input's. False where an edit has broken the input's count of time.
bool tracks_input_time(const Tracks *tracks, double *seconds);
void tracks_close(Tracks *tracks);

#endif
