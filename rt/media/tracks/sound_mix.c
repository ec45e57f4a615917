#include "rt/media/tracks/sound_mix.h"

#include "rt/media/tracks/sound_player.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 1024 }; // samples

// A stretch that is playing.
typedef struct {
    SoundPlayer *player;
    int64_t start, end; // in samples
    const Ramp *ramp;
} Voice;

struct SoundMix {
    const Stretches *stretches;
    AVCodecParameters *form;
    SoundTrack *tracks; // by file
    Voice *voices;
    int voice_count, next_stretch;
    int64_t position;
    float *block;
};

SoundMix *sound_mix_create(const Stretches *stretches, const AVCodecParameters *like) {
    SoundMix *mix = malloc(sizeof *mix);
    if (!mix) return NULL;
    *mix = (SoundMix){.stretches = stretches,
                      .form = libav.avcodec_parameters_alloc(),
                      .tracks = calloc((size_t)stretches->file_count, sizeof(SoundTrack)),
                      .voices = calloc((size_t)stretches->count, sizeof(Voice)),
                      .block = calloc((size_t)like->ch_layout.nb_channels, BLOCK * sizeof(float))};
    if (!mix->form || !mix->tracks || !mix->voices || !mix->block ||
        av_channel_layout_copy(&mix->form->ch_layout, &like->ch_layout) < 0) {
        sound_mix_destroy(mix);
        return NULL;
    }
    mix->form->codec_type = AVMEDIA_TYPE_AUDIO;
    mix->form->codec_id = AV_NE(AV_CODEC_ID_PCM_F32BE, AV_CODEC_ID_PCM_F32LE);
    mix->form->sample_rate = like->sample_rate;
    return mix;
}

bool sound_mix_add(SoundMix *mix, int file, TrackPlace place, const AVCodecParameters *codec) {
    SoundTrack *track = &mix->tracks[file];
    *track = (SoundTrack){.place = place, .codec = libav.avcodec_parameters_alloc()};
    return track->codec && libav.avcodec_parameters_copy(track->codec, codec) >= 0;
}

const AVCodecParameters *sound_mix_form(const SoundMix *mix) {
    return mix->form;
}

static int64_t sample_at(const SoundMix *mix, double seconds) {
    return llround(seconds * mix->form->sample_rate);
}

static double seconds_at(const SoundMix *mix, int64_t sample) {
    return (double)sample / mix->form->sample_rate;
}

void sound_mix_skip(SoundMix *mix, double seconds) {
    mix->position = sample_at(mix, fmax(seconds, 0));
}

double sound_mix_time(const SoundMix *mix) {
    return mix->position < sample_at(mix, mix->stretches->end) ? seconds_at(mix, mix->position) : INFINITY;
}

static bool start_voices(SoundMix *mix, int64_t until, Error *error) {
    for (; mix->next_stretch < mix->stretches->count; mix->next_stretch++) {
        const Stretch *stretch = &mix->stretches->list[mix->next_stretch];
        SoundTrack *track = &mix->tracks[stretch->file];
        Voice voice = {.start = FFMAX(sample_at(mix, stretch->start), mix->position),
                       .end = sample_at(mix, stretch->end),
                       .ramp = &mix->stretches->ramps[stretch->ramp]};
        if (voice.start >= until) break;
        if (voice.end <= voice.start || !track->codec || !sound_player_is_heard(stretch)) continue;
        voice.player = sound_player_open(track, mix->form, stretch, seconds_at(mix, voice.start), error);
        if (!voice.player) return false;
        mix->voices[mix->voice_count++] = voice;
    }
    return true;
}

static float gain_at(const SoundMix *mix, Voice *voice, int64_t sample) {
    double time = seconds_at(mix, sample);
    while (time >= voice->ramp->end && voice->ramp->next >= 0)
        voice->ramp = &mix->stretches->ramps[voice->ramp->next];
    const Ramp *ramp = voice->ramp;
    double part = av_clipd((time - ramp->start) / (ramp->end - ramp->start), 0, 1);
    return (float)(ramp->gain[0] + (ramp->gain[1] - ramp->gain[0]) * part);
}

static bool add_voice(SoundMix *mix, Voice *voice, float *sum, int64_t until, Error *error) {
    int64_t first = FFMAX(voice->start, mix->position), end = FFMIN(voice->end, until);
    int channels = mix->form->ch_layout.nb_channels;
    if (!sound_player_read(voice->player, mix->block, (int)(end - first), error)) return false;
    const float *played = mix->block;
    sum += (first - mix->position) * channels;
    for (int64_t sample = first; sample < end; sample++) {
        float gain = gain_at(mix, voice, sample);
        for (int c = 0; c < channels; c++) *sum++ += gain * *played++;
    }
    return true;
}

bool sound_mix_read(SoundMix *mix, AVPacket *packet, Error *error) {
    int64_t until = FFMIN(mix->position + BLOCK, sample_at(mix, mix->stretches->end));
    int count = (int)(until - mix->position);
    if (!start_voices(mix, until, error)) return false;
    if (libav.av_new_packet(packet, count * mix->form->ch_layout.nb_channels * (int)sizeof(float)) < 0)
        return media_no_memory(error);
    memset(packet->data, 0, (size_t)packet->size);
    for (int i = mix->voice_count - 1; i >= 0; i--) {
        Voice *voice = &mix->voices[i];
        if (!add_voice(mix, voice, (float *)(void *)packet->data, until, error)) return false;
        if (voice->end > until) continue;
        sound_player_close(voice->player);
        *voice = mix->voices[--mix->voice_count];
    }
    packet->pts = packet->dts = mix->position;
    packet->duration = count;
    packet->flags = AV_PKT_FLAG_KEY;
    mix->position = until;
    return true;
}

bool sound_mix_met_damage(const SoundMix *mix) {
    for (int i = 0; i < mix->stretches->file_count; i++)
        if (mix->tracks[i].damaged) return true;
    return false;
}

void sound_mix_destroy(SoundMix *mix) {
    if (!mix) return;
    for (int i = 0; i < mix->voice_count; i++) sound_player_close(mix->voices[i].player);
    for (int i = 0; mix->tracks && i < mix->stretches->file_count; i++)
        libav.avcodec_parameters_free(&mix->tracks[i].codec);
    libav.avcodec_parameters_free(&mix->form);
    free(mix->tracks);
    free(mix->voices);
    free(mix->block);
    free(mix);
}
