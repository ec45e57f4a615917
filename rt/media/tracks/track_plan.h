// Decides what becomes of each of an input's other streams, and adds it to the output.
#ifndef VPI_RT_MEDIA_TRACKS_TRACK_PLAN_H
#define VPI_RT_MEDIA_TRACKS_TRACK_PLAN_H

#include "rt/media/tracks/survey.h"
#include "rt/media/tracks/transcode.h"
#include "rt/media/write/encoder.h"

typedef struct {
    AVStream *to;           // NULL when no packets are wanted
    Transcoder *transcoder; // NULL when they are copied
} TrackPlan;

// Notes anything but a plain copy. With no muxer, nothing can be kept. False when memory runs out.
bool track_plan(TrackPlan *track, const AVStream *from, SoundChanges changes, const EncoderPlan *plan,
                AVFormatContext *muxer);
// `path` names the input, unless it is the followed one.
void track_note_dropped(const AVStream *from, const EncoderPlan *plan, const char *path, const char *why);
// Whether the muxer takes such a stream. FFmpeg's tables say too little, so it is tried on that one alone.
bool track_is_accepted(const AVFormatContext *muxer, const AVStream *from);

#endif
