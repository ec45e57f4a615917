#include "rt/media/tracks/montage.h"

#include "rt/media/tracks/cues.h"
#include "rt/media/tracks/sound_mix.h"
#include "rt/media/tracks/track_plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct Montage {
    const EncoderPlan *plan;
    Stretches stretches;
    int followed; // among their files, or -1
    AVFormatContext *format;
    SoundMix **mixes; // by stream; NULL for what is not sound
    int mix_count;
    Cues cues;
};

// A video whose tracks are being added.
typedef struct {
    const MediaSource *source;
    const AVFormatContext *format;
    int file; // -1 if no stretch plays it
    bool followed;
    TrackPlace place;
} MontageClip;

static bool is_sound(const AVStream *stream) {
    return stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
}

static bool is_timed(const AVStream *stream) {
    return is_sound(stream) || stream->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE;
}

// Why no file could make such a track follow, or NULL.
static const char *obstacle(const AVStream *stream) {
    const AVCodecParameters *codec = stream->codecpar;
    if (is_sound(stream))
        return codec->sample_rate > 0 && codec->ch_layout.nb_channels > 0 &&
                       libav.avcodec_find_decoder(codec->codec_id)
                   ? NULL
                   : "it cannot be decoded";
    const AVCodecDescriptor *kind = libav.avcodec_descriptor_get(codec->codec_id);
    return kind && (kind->props & AV_CODEC_PROP_TEXT_SUB) ? NULL : "only text can follow an edit";
}

// A timed one is discarded until some file gives it packets.
static AVStream *add_stream(Montage *montage, const AVStream *like) {
    AVStream *stream = libav.avformat_new_stream(montage->format, NULL);
    if (!stream || av_dynarray_add_nofree((void *)&montage->mixes, &montage->mix_count, NULL) < 0 ||
        libav.avcodec_parameters_copy(stream->codecpar, like->codecpar) < 0 ||
        av_dict_copy(&stream->metadata, like->metadata, 0) < 0 ||
        (like->attached_pic.size && libav.av_packet_ref(&stream->attached_pic, &like->attached_pic) < 0))
        return NULL;
    stream->disposition = like->disposition;
    stream->time_base =
        is_sound(like) ? (AVRational){1, FFMAX(like->codecpar->sample_rate, 1)} : CUES_TIME_BASE;
    stream->discard = is_timed(like) ? AVDISCARD_ALL : AVDISCARD_DEFAULT;
    return stream;
}

// The next usable stream of the same kind, from `*next` on, or else a new one.
static AVStream *pair_stream(Montage *montage, const AVStream *from, unsigned *next) {
    const AVFormatContext *format = montage->format;
    while (*next < format->nb_streams) {
        AVStream *stream = format->streams[(*next)++];
        if (stream->codecpar->codec_type == from->codecpar->codec_type && !obstacle(stream)) return stream;
    }
    ++*next;
    return add_stream(montage, from);
}

static const char *why_left_out(const MontageClip *clip, const AVStream *from) {
    if (clip->file < 0) return "the script's stream has a timeline of its own";
    if (clip->source->backlog) return "a pipe's tracks cannot follow an edit";
    if (!timeline_covers(clip->format, clip->place.video, from->index)) return "it is of another program";
    return obstacle(from);
}

static bool add_sound(Montage *montage, const MontageClip *clip, const AVStream *from, const AVStream *to) {
    SoundMix **mix = &montage->mixes[to->index];
    TrackPlace place = clip->place;
    place.stream = from->index;
    if (!*mix) *mix = sound_mix_create(&montage->stretches, to->codecpar);
    return *mix && sound_mix_add(*mix, clip->file, place, from->codecpar);
}

// Sets `subtitles` for cues_add. False when memory runs out.
static bool pair_tracks(Montage *montage, const MontageClip *clip, int *subtitles) {
    unsigned next_sound = 0, next_text = 0;
    for (unsigned i = 0; i < clip->format->nb_streams; i++) {
        const AVStream *from = clip->format->streams[i];
        subtitles[i] = -1;
        if (!is_timed(from)) continue;
        const char *why = why_left_out(clip, from);
        AVStream *to = why ? NULL
                       : clip->followed
                           ? montage->format->streams[i]
                           : pair_stream(montage, from, is_sound(from) ? &next_sound : &next_text);
        if (!why && !to) return false;
        if (to && !is_sound(from) && to->codecpar->codec_id != from->codecpar->codec_id)
            why = "the subtitles that it would join are in another format";
        if (why) {
            track_note_dropped(from, montage->plan, clip->followed ? NULL : clip->place.path, why);
            continue;
        }
        to->discard = AVDISCARD_DEFAULT;
        if (!is_sound(from))
            subtitles[i] = to->index;
        else if (!add_sound(montage, clip, from, to))
            return false;
    }
    return true;
}

static bool add_tracks(Montage *montage, const MontageClip *clip, Error *error) {
    const EncoderPlan *plan = montage->plan;
    int count = (int)clip->format->nb_streams;
    for (int i = 0; clip->followed && i < count; i++)
        if (!add_stream(montage, clip->format->streams[i])) return media_no_memory(error);
    if (clip->file < 0 && clip->format->nb_chapters)
        notes_say(&plan->options->notes, "%s: the chapters are dropped", plan->name);
    int *subtitles = calloc((size_t)count + 1, sizeof *subtitles);
    bool ok = (subtitles && pair_tracks(montage, clip, subtitles) &&
               cues_add_chapters(montage->format, &montage->stretches, clip->file, clip->format,
                                 clip->place.first)) ||
              media_no_memory(error);
    bool has_text = false;
    for (int i = 0; ok && subtitles && i < count; i++) has_text |= subtitles[i] >= 0;
    if (has_text && plan->format->subtitle_encoder)
        ok = cues_add(&montage->cues, &montage->stretches, clip->file, clip->place, subtitles, count,
                      plan->options->stop, error);
    free(subtitles);
    return ok;
}

static bool add_clip(Montage *montage, const MediaSource *source, int file, Error *error) {
    if (!source->is_video) return true;
    const EncoderPlan *plan = montage->plan;
    MediaSource whole = *source;
    whole.end_frame = 0;
    Survey survey = {0};
    bool ok = !survey_is_needed(source, plan->format) || file < 0 ||
              survey_run(&survey, &whole, plan->options->stop, error);
    MontageClip clip = {
        .source = source,
        .format = survey.input.format ? survey.input.format : source->format,
        .file = file,
        .followed = file == montage->followed,
        .place = {.path = file < 0 ? source->path : montage->stretches.paths[file],
                  .video = source->stream->index,
                  .first = source_first_seconds(source)},
    };
    ok = ok && add_tracks(montage, &clip, error);
    survey_close(&survey);
    return ok;
}

static bool add_other_file(Montage *montage, int file, Error *error) {
    const EncoderPlan *plan = montage->plan;
    const char *path = montage->stretches.paths[file];
    struct stat status;
    bool standard = strcmp(path, "-") == 0;
    // The rest are sequences of images.
    if (!standard && (stat(path, &status) != 0 || S_ISDIR(status.st_mode))) return true;
    if (standard || !S_ISREG(status.st_mode)) {
        notes_say(&plan->options->notes,
                  "%s: any sound, subtitles and chapters of %s are dropped, since a pipe's tracks cannot "
                  "follow an edit",
                  plan->name, standard ? "standard input" : path);
        return true;
    }
    Reader *reader = reader_open(path, &(ReaderOptions){.threads = 1, .stop = plan->options->stop}, error);
    bool ok = reader && add_clip(montage, reader_source(reader), file, error);
    reader_close(reader);
    return ok;
}

static bool prepare(Montage *montage, Error *error) {
    const WriterOptions *options = montage->plan->options;
    const MediaSource *source = reader_source(options->follow);
    Stretches *stretches = &montage->stretches;
    montage->format = libav.avformat_alloc_context();
    if (!montage->format || !stretches_make(stretches, options->edit)) return media_no_memory(error);
    for (int i = 0; i < stretches->file_count; i++)
        if (strcmp(stretches->paths[i], source->path) == 0) montage->followed = i;
    if (!add_clip(montage, source, montage->followed, error)) return false;
    for (int i = 0; i < stretches->file_count; i++)
        if (i != montage->followed && !add_other_file(montage, i, error)) return false;
    cues_sort(&montage->cues);
    cues_sort_chapters(montage->format);
    return true;
}

Montage *montage_open(const EncoderPlan *plan, Error *error) {
    Montage *montage = malloc(sizeof *montage);
    if (!montage) {
        media_no_memory(error);
        return NULL;
    }
    *montage = (Montage){.plan = plan, .followed = -1};
    if (prepare(montage, error)) return montage;
    montage_close(montage);
    return NULL;
}

AVFormatContext *montage_format(const Montage *montage) {
    return montage->format;
}

const AVCodecParameters *montage_sound(const Montage *montage, int stream) {
    return montage->mixes[stream] ? sound_mix_form(montage->mixes[stream]) : NULL;
}

bool montage_met_damage(const Montage *montage, int stream) {
    return montage->mixes[stream] && sound_mix_met_damage(montage->mixes[stream]);
}

bool montage_is_endless(const Montage *montage) {
    return montage->stretches.endless;
}

bool montage_input_time(const Montage *montage, double *seconds) {
    const Stretch *only = montage->stretches.list;
    if (montage->stretches.count != 1 || only->file != montage->followed || only->to < only->from ||
        !stretch_keeps_speed(only))
        return false;
    *seconds += only->from - only->start;
    return true;
}

void montage_skip(Montage *montage, double seconds) {
    for (int i = 0; i < montage->mix_count; i++)
        if (montage->mixes[i]) sound_mix_skip(montage->mixes[i], seconds);
}

bool montage_read(Montage *montage, AVPacket *packet, Error *error) {
    double earliest = cues_time(&montage->cues);
    int sound = -1;
    for (int i = 0; i < montage->mix_count; i++) {
        if (!montage->mixes[i] || montage->format->streams[i]->discard == AVDISCARD_ALL) continue;
        double time = sound_mix_time(montage->mixes[i]);
        if (time < earliest) earliest = time, sound = i;
    }
    if (isinf(earliest)) return true;
    if (sound < 0) return cues_take(&montage->cues, montage->format, packet) || media_no_memory(error);
    if (!sound_mix_read(montage->mixes[sound], packet, error)) return false;
    packet->stream_index = sound;
    return true;
}

void montage_close(Montage *montage) {
    if (!montage) return;
    for (int i = 0; i < montage->mix_count; i++) sound_mix_destroy(montage->mixes[i]);
    av_free((void *)montage->mixes);
    cues_free(&montage->cues);
    libav.avformat_free_context(montage->format);
    stretches_free(&montage->stretches);
    free(montage);
}
