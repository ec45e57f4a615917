// One track of an edit's sound, as packets of plain floats that are timed in samples. A stretch is open only
// while it plays, so a loop of any length costs no more memory than one turn.
#ifndef VPI_RT_MEDIA_TRACKS_SOUND_MIX_H
#define VPI_RT_MEDIA_TRACKS_SOUND_MIX_H

#include "rt/media/tracks/stretches.h"
#include "rt/media/tracks/track_input.h"

typedef struct SoundMix SoundMix;

// Silent, with the rate and the layout of `like`. `stretches` is borrowed. NULL when memory runs out.
SoundMix *sound_mix_create(const Stretches *stretches, const AVCodecParameters *like);
// Gives the sound of one of the stretches' files. False when memory runs out.
bool sound_mix_add(SoundMix *mix, int file, TrackPlace place, const AVCodecParameters *codec);
const AVCodecParameters *sound_mix_form(const SoundMix *mix);
// Before the first read: leaves out what comes before this time.
void sound_mix_skip(SoundMix *mix, double seconds);
// When its next packet starts; INFINITY after the last.
double sound_mix_time(const SoundMix *mix);
bool sound_mix_read(SoundMix *mix, AVPacket *packet, Error *error);
bool sound_mix_met_damage(const SoundMix *mix);
void sound_mix_destroy(SoundMix *mix);

#endif
