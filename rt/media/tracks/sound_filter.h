// Pulls interleaved floats through a chain of FFmpeg's filters. libavfilter is loaded for the first chain.
#ifndef VPI_RT_MEDIA_TRACKS_SOUND_FILTER_H
#define VPI_RT_MEDIA_TRACKS_SOUND_FILTER_H

#include "rt/media/ffmpeg.h"

typedef struct SoundFilter SoundFilter;

typedef struct {
    const char *path; // for messages; borrowed
    int rate, channels;
    int64_t length; // in samples
    bool (*read)(void *context, float *samples, int count, Error *error);
    void *context;
} SoundSource;

// `filters` is as for ffmpeg's -af, and must keep the samples' form.
SoundFilter *sound_filter_open(const char *filters, SoundSource input, Error *error);
// Silence follows the last sample.
bool sound_filter_read(SoundFilter *filter, float *samples, int count, Error *error);
void sound_filter_close(SoundFilter *filter);

#endif
