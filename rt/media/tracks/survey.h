// Reads through a broadcast recording before any work, since its header does not list the tracks: sound may
// begin late, or turn from stereo to 5.1, and an output must know that when it starts.
#ifndef VPI_RT_MEDIA_TRACKS_SURVEY_H
#define VPI_RT_MEDIA_TRACKS_SURVEY_H

#include "rt/media/read/input.h"
#include "rt/media/read/source.h"
#include "rt/media/write/formats.h"

typedef struct {
    bool layout;
    bool rate;                       // or the codec
    const AVCodecParameters *edited; // what an edit has made of it, or NULL
} SoundChanges;

typedef struct SoundProbe SoundProbe;

// Zeroed is closed. It must not move while it is open.
typedef struct {
    MediaInput input; // has every stream; that of sound has its most channels and its highest rate
    SoundProbe *probes;
    int probe_count;
} Survey;

// A pipe cannot be read twice, and a format without sound has no need to know.
bool survey_is_needed(const MediaSource *source, const OutputFormat *format);
// After a failure it must still be closed.
bool survey_run(Survey *survey, const MediaSource *source, const atomic_int *stop, Error *error);
SoundChanges survey_changes(const Survey *survey, int stream);
void survey_close(Survey *survey);

#endif
