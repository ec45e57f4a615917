#include "repl/preview/sound.h"

#include "repl/preview/sdl.h"
#include "rt/media/tracks/playout.h"
#include "rt/thread.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_SAMPLES = 512, TICK_MILLISECONDS = 5 };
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
    Playout *playout;
    bool audible, no_device; // some file has a track; there is no device
    SDL_AudioDeviceID device;
};

static bool open_device(Sound *s, Error *error) {
    if (s->device) return true;
    SDL_AudioSpec wanted = {.freq = PLAYOUT_RATE,
                            .format = AUDIO_F32SYS,
                            .channels = PLAYOUT_CHANNELS,
                            .samples = DEVICE_SAMPLES};
    s->no_device = true;
    if (sdl.Init(SDL_INIT_AUDIO) != 0 || !(s->device = sdl.OpenAudioDevice(NULL, 0, &wanted, NULL, 0)))
        return error_set(error, "%s", sdl.GetError());
    sdl.PauseAudioDevice(s->device, 0);
    s->no_device = false;
    return true;
}

// Queues one packet, or skips it.
static bool advance(Sound *s, bool heard, Error *error) {
    const void *samples = NULL;
    size_t size = 0;
    bool read = playout_read(s->playout, &samples, &size, error);
    if (read && heard) sdl.QueueAudio(s->device, samples, (Uint32)size);
    return read;
}

// One small step, so that the clock is read again after each. Sets `*idle` when there is nothing to do.
static bool keep_step(Sound *s, double now, bool *idle, Error *error) {
    double next = playout_time(s->playout), end = playout_end(s->playout);
    double queued =
        sdl.GetQueuedAudioSize(s->device) / (double)(PLAYOUT_RATE * PLAYOUT_CHANNELS * sizeof(float));
    if (now >= end) return *idle = true;
    if (next < now - jump || next > now + jump)
        return sdl.ClearQueuedAudio(s->device), playout_seek(s->playout, now, error);
    if (next - queued < now - tolerance) {
        sdl.ClearQueuedAudio(s->device);
        return next >= now || advance(s, false, error);
    }
    *idle = next >= end || next > now + lead || next - queued > now + (queued > 0 ? tolerance : 0);
    return *idle || advance(s, true, error);
}

static void *work(void *argument) {
    Sound *s = argument;
    while (!s->closing) {
        pthread_mutex_lock(&s->lock);
        Playhead playhead = s->playhead;
        bool renews = s->renewed && playhead.running, idle = true;
        if (renews) {
            playout_destroy(s->playout);
            s->playout = playhead.edit.count ? playout_create(playhead.edit) : NULL;
            s->renewed = false;
        }
        pthread_mutex_unlock(&s->lock);
        if (renews) s->audible = s->playout && playout_find_tracks(s->playout, &s->closing);
        Error error;
        if (s->device && (renews || !playhead.running)) sdl.ClearQueuedAudio(s->device);
        if (playhead.running && s->audible && !s->no_device) {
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
    playout_destroy(s->playout);
    free((EditPiece *)s->playhead.edit.pieces), free(s);
}
