// Decodes a track of sound, from a given time on, as interleaved floats of a given rate and layout. Before
// the track, after it and in its gaps there is silence, so a count of samples is always a time.
#ifndef VPI_RT_MEDIA_TRACKS_SOUND_READER_H
#define VPI_RT_MEDIA_TRACKS_SOUND_READER_H

#include "rt/media/tracks/track_input.h"

typedef struct SoundReader SoundReader;

typedef struct {
    TrackPlace place;
    AVCodecParameters *codec; // NULL where a file has no such track
    bool damaged;             // set by its readers
} SoundTrack;

// Both are borrowed. Of `form`, only the rate and the layout count.
SoundReader *sound_reader_open(SoundTrack *track, const AVCodecParameters *form, double from, Error *error);
bool sound_reader_read(SoundReader *reader, float *samples, int count, Error *error);
void sound_reader_close(SoundReader *reader);

#endif
