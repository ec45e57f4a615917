#include "repl/preview/sound.h"

#include "repl/preview/sdl.h"
#include "rt/media/read/source.h"
#include "rt/media/tracks/sound_mix.h"
#include "rt/thread.h"

#include <math.h>
#include <poll.h>
#include <sys/stat.h>

enum { RATE = 48000, CHANNELS = 2, DEVICE_SAMPLES = 512, TICK_MILLISECONDS = 5 };
// In seconds: how much is queued, how far from the picture it may be, and the shortest jump that is a seek.
static const double lead = 0.1, tolerance = 0.04, jump = 0.5;

struct Sound {
    Notes notes;
    pthread_t thread;
    atomic_int closing;
    // Guarded by the lock.
    pthread_mutex_t lock;
    Playhead playhead;
    bool renewed; // its edit is
    // The thread's own.
    Stretches stretches;
    SoundTrack *tracks; // by file
    bool audible, deaf; // some file has a track; there is no device
    AVCodecParameters *form;
    AVPacket *packet;
    SoundMix *mix;
    SDL_AudioDeviceID device;
};

static void forget_tracks(Sound *s) {
    sound_mix_destroy(s->mix);
    for (int k = 0; s->tracks && k < s->stretches.file_count; k++)
        if (s->tracks[k].codec) libav.avcodec_parameters_free(&s->tracks[k].codec);
    free(s->tracks);
    stretches_free(&s->stretches);
    s->mix = NULL, s->tracks = NULL, s->audible = false, s->stretches = (Stretches){0};
}

// The one that is marked as the default, or else the first.
static const AVStream *main_sound(const AVFormatContext *format) {
    const AVStream *best = NULL;
    for (unsigned k = 0; k < format->nb_streams; k++) {
        const AVStream *stream = format->streams[k];
        if (stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO && stream->codecpar->sample_rate > 0 &&
            (!best || (stream->disposition & ~best->disposition & AV_DISPOSITION_DEFAULT)))
            best = stream;
    }
    return best;
}

// A file that cannot be read is silent here, since the picture reports it.
static void find_track(Sound *s, const char *path, SoundTrack *track) {
    struct stat status;
    Error ignored;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return;
    Reader *reader = reader_open(path, &(ReaderOptions){.threads = 1, .stop = &s->closing}, &ignored);
    const MediaSource *source = reader ? reader_source(reader) : NULL;
    const AVStream *stream = source && source->is_video ? main_sound(source->format) : NULL;
    if (stream && (track->codec = libav.avcodec_parameters_alloc())) {
        track->place = (TrackPlace){path, source->stream->index, stream->index,
                                    (double)source->first_stamp * av_q2d(source->time_base)};
        s->audible |= libav.avcodec_parameters_copy(track->codec, stream->codecpar) >= 0;
    }
    reader_close(reader);
}

static bool open_device(Sound *s, Error *error) {
    if (s->device) return true;
    SDL_AudioSpec wanted = {
        .freq = RATE, .format = AUDIO_F32SYS, .channels = CHANNELS, .samples = DEVICE_SAMPLES};
    s->deaf = true;
    if (!(s->form = libav.avcodec_parameters_alloc()) || !(s->packet = libav.av_packet_alloc()))
        return error_set(error, "out of memory");
    s->form->sample_rate = RATE;
    av_channel_layout_default(&s->form->ch_layout, CHANNELS);
    if (sdl.Init(SDL_INIT_AUDIO) != 0 || !(s->device = sdl.OpenAudioDevice(NULL, 0, &wanted, NULL, 0)))
        return error_set(error, "%s", sdl.GetError());
    sdl.PauseAudioDevice(s->device, 0);
    s->deaf = false;
    return true;
}

static bool seek(Sound *s, double seconds, Error *error) {
    sound_mix_destroy(s->mix);
    bool made = (s->mix = sound_mix_create(&s->stretches, s->form)) != NULL;
    for (int k = 0; made && k < s->stretches.file_count; k++)
        made = !s->tracks[k].codec || sound_mix_add(s->mix, k, s->tracks[k].place, s->tracks[k].codec);
    if (made) sound_mix_skip(s->mix, seconds);
    return made || error_set(error, "out of memory");
}

// Queues one packet, or skips it.
static bool advance(Sound *s, bool heard, Error *error) {
    bool read = sound_mix_read(s->mix, s->packet, error);
    if (read && heard) sdl.QueueAudio(s->device, s->packet->data, (Uint32)s->packet->size);
    libav.av_packet_unref(s->packet);
    return read;
}

// One small step, so that the clock is read again after each. Sets `*idle` when there is nothing to do.
static bool keep_step(Sound *s, double now, bool *idle, Error *error) {
    double next = s->mix ? fmin(sound_mix_time(s->mix), s->stretches.end) : -INFINITY;
    double queued = sdl.GetQueuedAudioSize(s->device) / (double)(RATE * CHANNELS * sizeof(float));
    if (now >= s->stretches.end) return *idle = true;
    if (next < now - jump || next > now + jump) return sdl.ClearQueuedAudio(s->device), seek(s, now, error);
    if (next - queued < now - tolerance) {
        sdl.ClearQueuedAudio(s->device);
        return next >= fmin(now, s->stretches.end) || advance(s, false, error);
    }
    *idle =
        next >= s->stretches.end || next > now + lead || next - queued > now + (queued > 0 ? tolerance : 0);
    return *idle || advance(s, true, error);
}

static void *work(void *argument) {
    Sound *s = argument;
    while (!s->closing) {
        pthread_mutex_lock(&s->lock);
        Playhead playhead = s->playhead;
        bool renews = s->renewed && playhead.running, idle = true;
        if (renews) forget_tracks(s), s->renewed = false;
        renews = renews && playhead.edit.count && stretches_make(&s->stretches, playhead.edit);
        pthread_mutex_unlock(&s->lock);
        if (renews && (s->tracks = calloc((size_t)s->stretches.file_count + 1, sizeof *s->tracks)))
            for (int k = 0; k < s->stretches.file_count; k++)
                find_track(s, s->stretches.paths[k], &s->tracks[k]);
        Error error;
        if (s->device && (renews || !playhead.running)) sdl.ClearQueuedAudio(s->device);
        if (playhead.running && s->audible && !s->deaf) {
            idle = false;
            s->audible = open_device(s, &error) &&
                         keep_step(s, fmin(thread_clock() - playhead.origin, playhead.limit), &idle, &error);
            if (!s->audible) notes_say(&s->notes, "the preview is silent: %s", error.message);
        }
        if (idle) poll(NULL, 0, TICK_MILLISECONDS);
    }
    return NULL;
}

Sound *sound_open(Notes notes) {
    Sound *s = malloc(sizeof *s);
    if (!s) return NULL;
    *s = (Sound){.notes = notes, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (thread_start(&s->thread, work, s) == 0) return s;
    free(s);
    return NULL;
}

void sound_follow(Sound *s, const Playhead *playhead) {
    size_t size = (size_t)playhead->edit.count * sizeof(EditPiece);
    pthread_mutex_lock(&s->lock);
    Edit own = s->playhead.edit;
    if (own.count != playhead->edit.count || (size && memcmp(own.pieces, playhead->edit.pieces, size) != 0)) {
        free((EditPiece *)own.pieces);
        void *pieces = size ? malloc(size) : NULL;
        own = pieces ? (Edit){memcpy(pieces, playhead->edit.pieces, size), playhead->edit.count} : (Edit){0};
        s->renewed = true;
    }
    s->playhead = *playhead, s->playhead.edit = own;
    pthread_mutex_unlock(&s->lock);
}

void sound_close(Sound *s) {
    if (!s) return;
    s->closing = 1;
    pthread_join(s->thread, NULL);
    if (s->device) sdl.CloseAudioDevice(s->device);
    forget_tracks(s);
    if (s->form) libav.avcodec_parameters_free(&s->form), libav.av_packet_free(&s->packet);
    free((EditPiece *)s->playhead.edit.pieces), free(s);
}
