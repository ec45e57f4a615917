#include "rt/media/tracks/tracks.h"

#include "rt/media/read/input.h"
#include "rt/media/read/timeline.h"
#include "rt/media/tracks/montage.h"
#include "rt/media/tracks/splice.h"
#include "rt/media/tracks/track_plan.h"
#include "rt/media/write/container_metadata.h"

#include <libavutil/avstring.h>
#include <stdlib.h>
#include <string.h>

enum {
    PRE_ROLL = AV_TIME_BASE / 10,    // of sound before the start, which a decoder needs to settle
    INTERLEAVING = 5 * AV_TIME_BASE, // how far one track may be stored ahead of another
};

typedef struct {
    Tracks *owner;
    TrackPlan plan;
    AVRational time_base; // the input's
    Splicer *splicer;     // between the rest and the muxer; may be NULL
    int64_t next;         // where a packet with no time goes
    bool is_sound, is_cover;
    int sample_bytes, sample_rate; // for plain PCM, which can be cut anywhere; else 0
    AVPacket *held;                // until it is known whether the output ends inside it
    int64_t last_written;
} Track;

struct Tracks {
    const EncoderPlan *plan;
    AVFormatContext *muxer;
    Track *tracks; // by the input's stream number
    unsigned count;
    AVFormatContext *chapters; // just to hold them

    // The packets come from one of these.
    MediaInput input;
    Timeline *timeline;
    Backlog *backlog;
    Montage *montage;
    AVPacket *next;
    bool has_next, ended, failed;
    Error error;          // the montage's
    int last_late_stream; // the highest stream that was noted as beginning too late

    int64_t origin;
    AVRational origin_base;
};

static int64_t microseconds(const Track *track, int64_t ticks) {
    return av_rescale_q(ticks, track->time_base, FFMPEG_MICROSECONDS);
}

// Adds to `to` the part of each chapter between `start` and `end`, moved to begin at 0.
static bool copy_chapters(AVFormatContext *to, const AVFormatContext *from, int64_t start, int64_t end) {
    for (unsigned i = 0; i < from->nb_chapters; i++) {
        const AVChapter *chapter = from->chapters[i];
        int64_t shift = av_rescale_q(start, FFMPEG_MICROSECONDS, chapter->time_base);
        int64_t limit = end == INT64_MAX ? end : av_rescale_q(end, FFMPEG_MICROSECONDS, chapter->time_base);
        if (chapter->start >= limit || (chapter->end <= shift && chapter->start < shift)) continue;
        AVChapter *copy = av_memdup(chapter, sizeof *chapter);
        if (!copy || av_dynarray_add_nofree((void *)&to->chapters, (int *)&to->nb_chapters, copy) < 0) {
            av_free(copy);
            return false;
        }
        copy->start = FFMAX(av_sat_sub64(chapter->start, shift), 0);
        copy->end = FFMAX(av_sat_sub64(FFMIN(chapter->end, limit), shift), copy->start);
        copy->metadata = NULL;
        if (av_dict_copy(&copy->metadata, chapter->metadata, 0) < 0) return false;
    }
    return true;
}

static int write_packet(void *context, AVPacket *packet) {
    Track *track = context;
    const Transcoder *transcoder = track->plan.transcoder;
    libav.av_packet_rescale_ts(packet,
                               transcoder ? transcoder_encoder(transcoder)->time_base : track->time_base,
                               track->plan.to->time_base);
    packet->pts = packet->dts = track->last_written = FFMAX(packet->pts, track->last_written + 1);
    packet->stream_index = track->plan.to->index;
    packet->pos = -1;
    return libav.av_interleaved_write_frame(track->owner->muxer, packet);
}

static int deliver(void *context, AVPacket *packet) {
    Track *track = context;
    return track->splicer ? splicer_put(track->splicer, packet) : write_packet(track, packet);
}

static bool counts_sound(const Tracks *tracks) {
    return tracks->plan->format->timing == TIMING_SPARSE || tracks->plan->format->timing == TIMING_FILLED;
}

static bool add_splicer(Track *track) {
    const char *muxer = track->owner->muxer->oformat->name;
    const Transcoder *transcoder = track->plan.transcoder;
    Gaps gaps = counts_sound(track->owner)        ? GAPS_NONE
                : ffmpeg_listed(muxer, "mp4,mov") ? GAPS_FILLED
                                                  : GAPS_KEPT;
    if (!track->is_sound || !track->plan.to || (transcoder && gaps != GAPS_NONE) ||
        strcmp(muxer, "mpegts") == 0)
        return true;
    AVRational base = transcoder ? transcoder_encoder(transcoder)->time_base : track->time_base;
    track->splicer = splicer_open(track->plan.to->codecpar, base, gaps, write_packet, track);
    return track->splicer != NULL;
}

static bool add_track(Tracks *tracks, const AVStream *from, SoundChanges changes) {
    const AVCodecParameters *codec = changes.edited ? changes.edited : from->codecpar;
    Track *track = &tracks->tracks[from->index];
    *track = (Track){
        .owner = tracks,
        .time_base = from->time_base,
        .is_sound = codec->codec_type == AVMEDIA_TYPE_AUDIO,
        .is_cover = from->disposition & AV_DISPOSITION_ATTACHED_PIC,
        .held = libav.av_packet_alloc(),
        .last_written = INT64_MIN,
    };
    const char *name = libav.avcodec_get_name(codec->codec_id);
    if (strncmp(name, "pcm_", 4) == 0 && !strstr(name, "planar")) {
        track->sample_bytes =
            libav.av_get_exact_bits_per_sample(codec->codec_id) / 8 * codec->ch_layout.nb_channels;
        track->sample_rate = codec->sample_rate;
    }
    if (!track->held || !track_plan(&track->plan, from, changes, tracks->plan, tracks->muxer) ||
        !add_splicer(track))
        return false;
    return !track->is_cover || !track->plan.to || libav.av_packet_ref(track->held, &from->attached_pic) >= 0;
}

// A second reading of the file keeps the tracks independent of how far ahead the job reads its frames.
static bool open_packets(Tracks *tracks, Error *error) {
    const MediaSource *source = tracks->plan->source;
    MediaInput *input = &tracks->input;
    if (!input_reopen(input, source->path, source->stream->index, (StopFlags){0}, error)) return false;
    for (unsigned i = 0; i < input->format->nb_streams; i++)
        if (i >= tracks->count || !tracks->tracks[i].plan.to)
            input->format->streams[i]->discard = AVDISCARD_ALL;
    tracks->timeline = timeline_create(input->format, source->stream->index);
    return tracks->timeline || media_no_memory(error);
}

static bool add_tracks(Tracks *tracks, const Survey *survey) {
    const EncoderPlan *plan = tracks->plan;
    const MediaSource *source = plan->source;
    const AVFormatContext *from = survey->input.format ? survey->input.format : source->format;
    tracks->tracks = calloc(from->nb_streams, sizeof *tracks->tracks);
    if (!tracks->tracks) return false;
    tracks->count = from->nb_streams;
    // A pipe's packets can go to one output only.
    if (source->backlog && plan->format->sound_encoders && backlog_claim(source->backlog))
        tracks->backlog = source->backlog;
    for (int i = 0; i < (int)tracks->count; i++) {
        if (i == source->stream->index) continue;
        bool reachable =
            (!source->backlog || tracks->backlog) && timeline_covers(from, source->stream->index, i);
        if (!(reachable
                  ? add_track(tracks, from->streams[i], survey_changes(survey, i))
                  : track_plan(&tracks->tracks[i].plan, from->streams[i], (SoundChanges){0}, plan, NULL)))
            return false;
    }
    return true;
}

static bool add_edited_tracks(Tracks *tracks) {
    const MediaSource *source = tracks->plan->source;
    const AVFormatContext *from = montage_format(tracks->montage);
    tracks->tracks = calloc(from->nb_streams + 1, sizeof *tracks->tracks);
    if (!tracks->tracks) return false;
    tracks->count = from->nb_streams;
    for (int i = 0; i < (int)tracks->count; i++) {
        AVStream *stream = from->streams[i];
        if (stream->discard == AVDISCARD_ALL || (source->is_video && i == source->stream->index)) continue;
        if (!add_track(tracks, stream, (SoundChanges){.edited = montage_sound(tracks->montage, i)}))
            return false;
        if (!tracks->tracks[i].plan.to) stream->discard = AVDISCARD_ALL;
    }
    return true;
}

static bool add_metadata(Tracks *tracks) {
    static const char *const read_by_people[] = {"title",     "artist",      "album",    "comment",
                                                 "copyright", "description", "location", "timecode"};
    const EncoderPlan *plan = tracks->plan;
    AVDictionary **metadata = &tracks->muxer->metadata;
    if (!plan->source->is_video) return true;
    if (!container_metadata_copy(metadata, plan->source->format->metadata)) return false;
    const char *held = plan->format->metadata;
    if (ffmpeg_listed("*", held)) return true;
    const AVDictionaryEntry *timecode = av_dict_get(plan->source->stream->metadata, "timecode", NULL, 0);
    if (timecode && av_dict_set(metadata, "timecode", timecode->value, 0) < 0) return false;
    char lost[128] = "";
    for (size_t i = 0; i < sizeof read_by_people / sizeof *read_by_people; i++)
        if (av_dict_get(*metadata, read_by_people[i], NULL, 0) && !ffmpeg_listed(read_by_people[i], held))
            av_strlcatf(lost, sizeof lost, "%s%s", *lost ? ", " : "", read_by_people[i]);
    if (*lost) notes_say(&plan->options->notes, "%s: metadata is dropped: %s", plan->name, lost);
    return true;
}

static bool add_streams(Tracks *tracks, Error *error) {
    const EncoderPlan *plan = tracks->plan;
    const MediaSource *source = plan->source;
    if (source->edited) {
        tracks->montage = montage_open(plan, error);
        return tracks->montage && (add_edited_tracks(tracks) || media_no_memory(error));
    }
    Survey survey = {0};
    bool surveyed =
        !survey_is_needed(source, plan->format) || survey_run(&survey, source, plan->options->stop, error);
    bool added = surveyed && (add_tracks(tracks, &survey) || media_no_memory(error));
    survey_close(&survey);
    return added;
}

static bool prepare(Tracks *tracks, Error *error) {
    const EncoderPlan *plan = tracks->plan;
    tracks->next = libav.av_packet_alloc();
    tracks->chapters = libav.avformat_alloc_context();
    if (!tracks->next || !tracks->chapters) return media_no_memory(error);
    if (!add_streams(tracks, error)) return false;
    if (!add_metadata(tracks)) return media_no_memory(error);
    const AVFormatContext *from = tracks->montage ? montage_format(tracks->montage) : plan->source->format;
    if (plan->format->holds & VIDEO_HAS_CHAPTERS) {
        if (!copy_chapters(tracks->chapters, from, 0, INT64_MAX)) return media_no_memory(error);
    } else if (from->nb_chapters) {
        notes_say(&plan->options->notes, "%s: the chapters are dropped", plan->name);
    }
    tracks->ended = !tracks->backlog && !tracks_are_timed(tracks);
    return tracks->ended || tracks->backlog || tracks->montage || open_packets(tracks, error);
}

Tracks *tracks_open(const EncoderPlan *plan, AVFormatContext *muxer, Error *error) {
    Tracks *tracks = calloc(1, sizeof *tracks);
    if (!tracks) {
        media_no_memory(error);
        return NULL;
    }
    tracks->plan = plan;
    tracks->muxer = muxer;
    if (prepare(tracks, error)) return tracks;
    tracks_close(tracks);
    return NULL;
}

bool tracks_are_timed(const Tracks *tracks) {
    for (unsigned i = 0; i < tracks->count; i++)
        if (tracks->tracks[i].plan.to && !tracks->tracks[i].is_cover) return true;
    return false;
}

static bool add_chapters(const Tracks *tracks, int64_t end) {
    int64_t start = av_rescale_q(tracks->origin, tracks->origin_base, FFMPEG_MICROSECONDS);
    return copy_chapters(tracks->muxer, tracks->chapters, start, end == INT64_MAX ? end : start + end);
}

bool tracks_begin(Tracks *tracks, int64_t origin, AVRational base) {
    tracks->origin = origin;
    tracks->origin_base = base;
    if (tracks->montage) montage_skip(tracks->montage, (double)origin * av_q2d(base));
    // The chapters of an excerpt wait for its end.
    return tracks->plan->options->trimmed || add_chapters(tracks, INT64_MAX);
}

// Cuts a packet to the time from 0 to `end`. False when nothing is left.
static bool cut_packet(const Track *track, AVPacket *packet, int64_t end) {
    int64_t limit = end == INT64_MAX ? end : av_rescale_q(end, FFMPEG_MICROSECONDS, track->time_base);
    int64_t start = FFMAX(packet->pts, 0), stop = FFMIN(packet->pts + packet->duration, limit);
    if (packet->pts >= limit) return false;
    if (packet->pts == start && packet->pts + packet->duration == stop) return true;
    if (track->is_sound && !track->sample_bytes) {
        if (packet->pts >= 0) return true;
        // Only an edit list can hide the pre-roll; elsewhere it would delay the picture.
        bool hidden = track->plan.transcoder || ffmpeg_listed(track->owner->muxer->oformat->name, "mp4,mov");
        return (hidden || !track->owner->plan->options->trimmed) && microseconds(track, stop) > -PRE_ROLL;
    }
    if (stop <= start) return false;
    if (track->sample_bytes) {
        AVRational sample = {1, track->sample_rate};
        int64_t count = packet->size / track->sample_bytes;
        int64_t first = av_clip64(av_rescale_q(start - packet->pts, track->time_base, sample), 0, count);
        if (stop == limit)
            count = av_clip64(av_rescale_q(stop - packet->pts, track->time_base, sample), first, count);
        packet->data += first * track->sample_bytes;
        packet->size = (int)(count - first) * track->sample_bytes;
    }
    packet->pts = packet->dts = start;
    packet->duration = stop - start;
    return packet->size > 0;
}

static int release_held(Track *track, int64_t end) {
    AVPacket *packet = track->held;
    if (!track->plan.to || !packet->data) return 0;
    int status = 0;
    if (track->is_cover) packet->pts = packet->duration = 0;
    if (track->is_cover || cut_packet(track, packet, end))
        status = track->plan.transcoder ? transcoder_put(track->plan.transcoder, packet, deliver, track)
                                        : deliver(track, packet);
    libav.av_packet_unref(packet);
    return status;
}

// Reads the next wanted packet and puts it on the output's clock. False when there is none, at least for now.
static bool peek(Tracks *tracks) {
    AVPacket *packet = tracks->next;
    while (!tracks->has_next && !tracks->ended) {
        libav.av_packet_unref(packet);
        if (tracks->backlog) {
            if (!backlog_take(tracks->backlog, packet)) break;
        } else if (tracks->montage) {
            tracks->failed = !montage_read(tracks->montage, packet, &tracks->error);
            tracks->ended = tracks->failed || !packet->size;
            if (tracks->ended) break;
        } else {
            int status = timeline_read(tracks->timeline, packet);
            // The reader reports an input that ends badly.
            tracks->ended = status < 0 && status != AVERROR(EAGAIN);
            if (status < 0) continue;
        }
        if (tracks->backlog &&
            packet->stream_index > FFMAX((int)tracks->count - 1, tracks->last_late_stream)) {
            tracks->last_late_stream = packet->stream_index;
            notes_say(&tracks->plan->options->notes,
                      "%s: track %d is dropped, since it begins late in a pipe; from a file it is kept",
                      tracks->plan->name, packet->stream_index);
        }
        if ((unsigned)packet->stream_index >= tracks->count || packet->size == 0) continue;
        Track *track = &tracks->tracks[packet->stream_index];
        if (!track->plan.to || track->is_cover) continue;
        int64_t stamp = packet->pts == AV_NOPTS_VALUE ? packet->dts : packet->pts;
        packet->duration = av_clip64(packet->duration, 0, INT32_MAX);
        if (!timeline_is_stamp(stamp)) stamp = track->next;
        track->next = stamp + FFMAX(packet->duration, 1);
        packet->pts = packet->dts =
            av_sat_sub64(stamp, av_rescale_q(tracks->origin, tracks->origin_base, track->time_base));
        tracks->has_next = true;
    }
    return tracks->has_next;
}

static int pump(Tracks *tracks, int64_t until, int64_t end) {
    int status = 0;
    while (status >= 0 && peek(tracks)) {
        Track *track = &tracks->tracks[tracks->next->stream_index];
        if (microseconds(track, tracks->next->pts) >= until) break;
        status = release_held(track, end);
        libav.av_packet_move_ref(track->held, tracks->next);
        tracks->has_next = false;
    }
    return tracks->failed ? AVERROR_EXTERNAL : status;
}

static bool needs_sound_with_every_frame(const Tracks *tracks) {
    return tracks->plan->format->timing == TIMING_FILLED;
}

int tracks_advance(Tracks *tracks, int64_t time) {
    int status = pump(tracks, time, INT64_MAX);
    for (unsigned i = 0; status >= 0 && i < tracks->count; i++) {
        Track *track = &tracks->tracks[i];
        if (!track->plan.to) continue;
        if (!tracks->plan->options->trimmed || track->is_cover ||
            (track->held->data && microseconds(track, track->held->pts + track->held->duration) <= time))
            status = release_held(track, INT64_MAX);
        // Otherwise the muxer would hold all the frames of a long silence.
        if (status >= 0 && track->splicer && needs_sound_with_every_frame(tracks))
            status = splicer_pad(track->splicer, time - INTERLEAVING);
    }
    return status;
}

static int finish_track(Track *track, int number, int64_t video_end, int64_t end) {
    const EncoderPlan *plan = track->owner->plan;
    int status = release_held(track, end);
    if (status >= 0 && track->plan.transcoder)
        status = transcoder_put(track->plan.transcoder, NULL, deliver, track);
    if (status >= 0 && track->splicer) status = splicer_put(track->splicer, NULL);
    if (status >= 0 && track->splicer && needs_sound_with_every_frame(track->owner))
        status = splicer_pad(track->splicer, video_end);
    const char *remark = track->splicer ? splicer_remark(track->splicer) : NULL;
    if (!remark && track->plan.transcoder) remark = transcoder_remark(track->plan.transcoder);
    if (track->owner->montage && montage_met_damage(track->owner->montage, number))
        remark = SOUND_LOSS_REMARK;
    if (remark) notes_say(&plan->options->notes, "%s: audio track %d %s", plan->name, number, remark);
    return status;
}

// Whether any sound goes on well past the time.
static bool outlasts(const Tracks *tracks, int64_t time) {
    for (unsigned i = 0; i < tracks->count; i++) {
        const Track *track = &tracks->tracks[i];
        if (track->is_sound && track->held->data && microseconds(track, track->held->pts) > time + PRE_ROLL)
            return true;
    }
    return false;
}

int tracks_finish(Tracks *tracks, int64_t video_end, bool cut) {
    cut |= tracks->montage && montage_is_endless(tracks->montage);
    int64_t end = cut || needs_sound_with_every_frame(tracks) ? video_end : INT64_MAX;
    int status = pump(tracks, av_sat_add64(end, INTERLEAVING), end);
    if (!cut && end == video_end && outlasts(tracks, end))
        notes_say(&tracks->plan->options->notes, "%s: the sound after the last frame is dropped",
                  tracks->plan->name);
    for (int i = 0; status >= 0 && i < (int)tracks->count; i++)
        if (tracks->tracks[i].plan.to) status = finish_track(&tracks->tracks[i], i, video_end, end);
    const EncoderPlan *plan = tracks->plan;
    if (tracks->backlog && backlog_lost_any(tracks->backlog))
        notes_say(&plan->options->notes,
                  "%s: some sound is dropped: the pipe gave it too long before its video", plan->name);
    if (status >= 0 && plan->options->trimmed && !add_chapters(tracks, end)) status = AVERROR(ENOMEM);
    return status;
}

bool tracks_failed(const Tracks *tracks, Error *error) {
    if (tracks->failed) *error = tracks->error;
    return tracks->failed;
}

bool tracks_input_time(const Tracks *tracks, double *seconds) {
    return !tracks->montage || montage_input_time(tracks->montage, seconds);
}

void tracks_close(Tracks *tracks) {
    if (!tracks) return;
    for (unsigned i = 0; i < tracks->count; i++) {
        splicer_close(tracks->tracks[i].splicer);
        transcoder_close(tracks->tracks[i].plan.transcoder);
        libav.av_packet_free(&tracks->tracks[i].held);
    }
    free(tracks->tracks);
    libav.avformat_free_context(tracks->chapters);
    libav.av_packet_free(&tracks->next);
    montage_close(tracks->montage);
    timeline_destroy(tracks->timeline);
    input_close(&tracks->input);
    free(tracks);
}
