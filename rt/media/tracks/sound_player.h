// Plays one stretch of a track of sound, in its direction and at its speed, with the pitch kept:
//
//   decoder -> (temporary file -> areverse, a chunk at a time from its end) -> (atempo)
#ifndef VPI_RT_MEDIA_TRACKS_SOUND_PLAYER_H
#define VPI_RT_MEDIA_TRACKS_SOUND_PLAYER_H

#include "rt/media/tracks/sound_reader.h"
#include "rt/media/tracks/stretches.h"

typedef struct SoundPlayer SoundPlayer;

// False for a picture that stands still, or nearly.
bool sound_player_is_heard(const Stretch *stretch);
// From `start`, in the output's time. `track` and `form` are as for sound_reader_open.
SoundPlayer *sound_player_open(SoundTrack *track, const AVCodecParameters *form, const Stretch *stretch,
                               double start, Error *error);
bool sound_player_read(SoundPlayer *player, float *samples, int count, Error *error);
void sound_player_close(SoundPlayer *player);

#endif
