#include "rt/media/tracks/playout.h"

#include "rt/media/read/source.h"
#include "rt/media/tracks/sound_mix.h"
#include "rt/media/tracks/sound_reader.h"

#include <math.h>
#include <sys/stat.h>

struct Playout {
    Stretches stretches;
    SoundTrack *tracks; // by file
    AVCodecParameters *form;
    AVPacket *packet;
    SoundMix *mix;
};

Playout *playout_create(Edit edit) {
    Playout *p = calloc(1, sizeof *p);
    if (p && stretches_make(&p->stretches, edit) &&
        (p->tracks = calloc((size_t)p->stretches.file_count + 1, sizeof *p->tracks)))
        return p;
    playout_destroy(p);
    return NULL;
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
static bool find_track(const char *path, const atomic_int *stop, SoundTrack *track) {
    struct stat status;
    Error ignored;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    Reader *reader = reader_open(path, &(ReaderOptions){.threads = 1, .stop = stop}, &ignored);
    const MediaSource *source = reader ? reader_source(reader) : NULL;
    const AVStream *stream = source && source->is_video ? main_sound(source->format) : NULL;
    bool found = stream && (track->codec = libav.avcodec_parameters_alloc()) &&
                 libav.avcodec_parameters_copy(track->codec, stream->codecpar) >= 0;
    if (found)
        track->place = (TrackPlace){path, source->stream->index, stream->index, source_first_seconds(source)};
    else if (track->codec)
        libav.avcodec_parameters_free(&track->codec);
    reader_close(reader);
    return found;
}

bool playout_find_tracks(Playout *p, const atomic_int *stop) {
    bool found = false;
    for (int k = 0; k < p->stretches.file_count; k++)
        found |= find_track(p->stretches.paths[k], stop, &p->tracks[k]);
    if (!found || !(p->form = libav.avcodec_parameters_alloc()) || !(p->packet = libav.av_packet_alloc()))
        return false;
    p->form->sample_rate = PLAYOUT_RATE;
    av_channel_layout_default(&p->form->ch_layout, PLAYOUT_CHANNELS);
    return true;
}

double playout_end(const Playout *p) {
    return p->stretches.end;
}

double playout_time(const Playout *p) {
    return p->mix ? fmin(sound_mix_time(p->mix), p->stretches.end) : -INFINITY;
}

bool playout_seek(Playout *p, double seconds, Error *error) {
    sound_mix_destroy(p->mix);
    bool made = (p->mix = sound_mix_create(&p->stretches, p->form)) != NULL;
    for (int k = 0; made && k < p->stretches.file_count; k++)
        made = !p->tracks[k].codec || sound_mix_add(p->mix, k, p->tracks[k].place, p->tracks[k].codec);
    if (made) sound_mix_skip(p->mix, seconds);
    return made || error_set(error, "out of memory");
}

bool playout_read(Playout *p, const void **samples, size_t *size, Error *error) {
    libav.av_packet_unref(p->packet);
    if (!sound_mix_read(p->mix, p->packet, error)) return false;
    *samples = p->packet->data, *size = (size_t)p->packet->size;
    return true;
}

void playout_destroy(Playout *p) {
    if (!p) return;
    sound_mix_destroy(p->mix);
    for (int k = 0; p->tracks && k < p->stretches.file_count; k++)
        if (p->tracks[k].codec) libav.avcodec_parameters_free(&p->tracks[k].codec);
    if (p->form) libav.avcodec_parameters_free(&p->form), libav.av_packet_free(&p->packet);
    stretches_free(&p->stretches);
    free(p->tracks), free(p);
}
