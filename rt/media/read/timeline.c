#include "rt/media/read/timeline.h"

#include "rt/media/read/adts.h"

#include <libavutil/fifo.h>
#include <stdlib.h>

enum {
    LEAP_SECONDS = 10,      // past every track, which is a break rather than a gap
    INTERLEAVE_SECONDS = 5, // of video, for which a packet waits to learn of a break
    MOST_WAITING = 4096,    // packets
};

// Times here are in the video's time base, and after the shift.
typedef struct {
    int64_t shift;
    int64_t next;        // where its next packet should start
    int64_t end;         // of all that was given
    int64_t stored_next; // the same in the stream's own time base, before the shift
    bool seen, started;
    bool overlaps; // since a break, it has had only what was already given
} TrackClock;

struct Timeline {
    AVFormatContext *format;
    int video_index;
    AVRational base;
    int64_t second;
    bool indexed; // the container counts times itself, so they have no breaks
    bool may_jump;
    int status; // what ended the input

    TrackClock video;
    int64_t video_step;     // between its last two packets
    int64_t break_position; // in the file, of the latest
    int64_t sound_end;
    TrackClock *clocks; // of the rest, by stream
    int clock_count;

    AVFifo *waiting;
    int64_t waiting_since; // the video's time when the first began to wait, or AV_NOPTS_VALUE
    int64_t waiting_shift; // and its shift then
};

bool timeline_is_stamp(int64_t stamp) {
    return stamp > -INT64_MAX / 16 && stamp < INT64_MAX / 16;
}

bool timeline_may_jump(const AVFormatContext *format) {
    return format->iformat->flags & AVFMT_TS_DISCONT;
}

static bool lists(const AVProgram *program, int stream) {
    for (unsigned i = 0; i < program->nb_stream_indexes; i++)
        if ((int)program->stream_index[i] == stream) return true;
    return false;
}

bool timeline_covers(const AVFormatContext *format, int video, int stream) {
    bool elsewhere = false, has_video = false;
    for (unsigned i = 0; i < format->nb_programs; i++) {
        has_video |= lists(format->programs[i], video);
        if (!lists(format->programs[i], stream)) continue;
        if (lists(format->programs[i], video)) return true;
        elsewhere = true;
    }
    return !elsewhere || !has_video;
}

int64_t timeline_start(const AVFormatContext *format, int video) {
    for (unsigned i = 0; format->nb_programs > 1 && i < format->nb_programs; i++)
        if (lists(format->programs[i], video)) return FFMAX(format->programs[i]->start_time, 0);
    return FFMAX(format->start_time, 0);
}

Timeline *timeline_create(AVFormatContext *format, int video) {
    Timeline *timeline = malloc(sizeof *timeline);
    if (!timeline) return NULL;
    AVRational base = format->streams[video]->time_base;
    *timeline = (Timeline){
        .format = format,
        .video_index = video,
        .base = base,
        .second = FFMAX(av_rescale_q(1, (AVRational){1, 1}, base), 1),
        .indexed =
            ffmpeg_listed("mov", format->iformat->name) || ffmpeg_listed(format->iformat->name, "avi,mxf"),
        .may_jump = timeline_may_jump(format),
        .waiting = av_fifo_alloc2(MOST_WAITING, sizeof(AVPacket *), 0),
    };
    if (!timeline->waiting) {
        free(timeline);
        return NULL;
    }
    timeline_reset(timeline);
    for (int i = 0; !timeline->indexed && i < (int)format->nb_streams; i++)
        if (i == video || (timeline->may_jump && timeline_covers(format, video, i)))
            format->streams[i]->discard = AVDISCARD_DEFAULT;
    return timeline;
}

void timeline_reset(Timeline *timeline) {
    for (AVPacket *packet; av_fifo_read(timeline->waiting, (void *)&packet, 1) >= 0;)
        libav.av_packet_free(&packet);
    timeline->video = (TrackClock){0};
    timeline->clock_count = timeline->status = 0;
    timeline->sound_end = INT64_MIN;
    timeline->waiting_since = AV_NOPTS_VALUE;
}

void timeline_destroy(Timeline *timeline) {
    if (!timeline) return;
    timeline_reset(timeline);
    av_fifo_freep2(&timeline->waiting);
    free(timeline->clocks);
    free(timeline);
}

static void move_packet(AVPacket *packet, int64_t shift) {
    packet->pts = timeline_is_stamp(packet->pts) ? packet->pts + shift : AV_NOPTS_VALUE;
    packet->dts = timeline_is_stamp(packet->dts) ? packet->dts + shift : AV_NOPTS_VALUE;
}

// How far the program has come. Only where the clock may leap does every reading see the sound.
static int64_t present(const Timeline *timeline) {
    return timeline->may_jump ? FFMAX(timeline->video.next, timeline->sound_end) : timeline->video.next;
}

static bool is_break(const Timeline *timeline, const AVPacket *packet) {
    int64_t time = packet->dts + timeline->video.shift, last = timeline->video.next - timeline->video_step;
    // Decoding times that were made up for reordered frames can step back, but not at a key frame.
    if ((packet->flags & AV_PKT_FLAG_KEY) && time < last - timeline->second / (timeline->may_jump ? 6 : 2))
        return true;
    if (timeline->may_jump && time < last - timeline->second / 2) return true;
    return timeline->may_jump && time > present(timeline) + LEAP_SECONDS * timeline->second;
}

// The next frame follows the last, or waits for whole frames while the sound plays out.
static int64_t shift_at_break(const Timeline *timeline, const AVPacket *packet) {
    int64_t shift = timeline->video.next - packet->dts, step = timeline->video_step;
    if (timeline_is_stamp(packet->pts)) shift = FFMAX(shift, timeline->video.end - packet->pts);
    if (!timeline->may_jump || timeline->sound_end <= timeline->video.end + timeline->second / 10)
        return shift;
    return shift + (timeline->sound_end - timeline->video.end + step - 1) / step * step;
}

static void place_video(Timeline *timeline, AVPacket *packet) {
    TrackClock *clock = &timeline->video;
    bool timed = timeline_is_stamp(packet->dts);
    // A frame shown far from where it is decoded has a damaged stamp.
    if (timeline->may_jump && timed && timeline_is_stamp(packet->pts) &&
        FFABS(packet->pts - packet->dts) > 6 * LEAP_SECONDS * timeline->second)
        packet->pts = AV_NOPTS_VALUE;
    if (timed && clock->started && is_break(timeline, packet)) {
        int64_t shift = shift_at_break(timeline, packet);
        if (timeline_is_stamp(shift)) clock->shift = shift;
        timeline->break_position =
            packet->pos >= 0 ? packet->pos : libav.avio_seek(timeline->format->pb, 0, SEEK_CUR);
    }
    move_packet(packet, clock->shift);
    if (!timed && !clock->started) return;
    int64_t time = timed ? packet->dts : clock->next, last = clock->next - timeline->video_step;
    int64_t step = packet->duration > 0 ? packet->duration : clock->started ? time - last : 1;
    timeline->video_step = av_clip64(step, 1, INT32_MAX);
    clock->next = time + timeline->video_step;
    int64_t end = packet->pts == AV_NOPTS_VALUE ? clock->next : packet->pts + timeline->video_step;
    clock->end = clock->started ? FFMAX(clock->end, end) : end;
    clock->started = true;
}

typedef enum { TRACK_WAITS, TRACK_PLACED, TRACK_DROPPED } TrackState;

// For a packet that does not follow on from its track's last. False while a break in the video may explain
// it.
static bool choose_shift(const Timeline *timeline, TrackClock *clock, int64_t stamp, int64_t position,
                         bool sound, bool must) {
    int64_t second = timeline->second, now = present(timeline), common = timeline->video.shift;
    if (!timeline->video.started) return true;
    // It follows the video, unless it is plainly a late packet from before the break.
    bool earlier = !clock->started && position >= 0 && position < timeline->break_position;
    bool follows =
        clock->shift != common && FFABS(stamp + common - now) < FFABS(stamp + clock->shift - now) +
                                                                    (earlier ? -LEAP_SECONDS : 2) * second;
    int64_t shift = follows ? common : clock->shift, time = stamp + shift;
    bool stepped_back = clock->started && !follows && time < clock->next && sound;
    bool ahead = timeline->may_jump && time > now + LEAP_SECONDS * second;
    bool behind = !follows && time < now - (clock->started ? LEAP_SECONDS : 1) * second;
    if (!must && (stepped_back || ahead || behind)) return false;
    // The video has had no such break, so the fault is this track's own.
    if (sound && clock->started && (ahead || (stepped_back && time < clock->next - second / 2)))
        shift = clock->next - stamp;
    if (timeline_is_stamp(shift)) clock->shift = shift;
    clock->overlaps = follows && sound && clock->started;
    return true;
}

static TrackState place_track(Timeline *timeline, AVPacket *packet, bool must) {
    const AVStream *stream = timeline->format->streams[packet->stream_index];
    TrackClock *clock = &timeline->clocks[packet->stream_index];
    bool sound = stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
    int64_t stamp = packet->pts == AV_NOPTS_VALUE ? packet->dts : packet->pts;
    if (timeline_is_stamp(stamp)) stamp = av_rescale_q(stamp, stream->time_base, timeline->base);
    int64_t length =
        av_clip64(av_rescale_q(av_clip64(packet->duration, 0, INT32_MAX), stream->time_base, timeline->base),
                  0, INT32_MAX);
    if (timeline_is_stamp(stamp)) {
        bool follows_on =
            sound && clock->started && FFABS(stamp + clock->shift - clock->next) <= timeline->second / 10 + 1;
        if (!follows_on && !choose_shift(timeline, clock, stamp, packet->pos, sound, must))
            return TRACK_WAITS;
        clock->next = stamp + clock->shift;
        clock->started = true;
    }
    clock->next += length;
    clock->overlaps &= clock->next - length / 2 < clock->end;
    if (clock->overlaps) return TRACK_DROPPED;
    clock->end = clock->next;
    if (sound && clock->started) timeline->sound_end = FFMAX(timeline->sound_end, clock->end);
    int64_t shift = av_rescale_q(clock->shift, timeline->base, stream->time_base);
    move_packet(packet, timeline_is_stamp(shift) ? shift : 0);
    return TRACK_PLACED;
}

static bool take_waiting(Timeline *timeline, AVPacket *packet) {
    for (AVPacket *first; av_fifo_peek(timeline->waiting, (void *)&first, 1, 0) >= 0;) {
        if (timeline->waiting_since == AV_NOPTS_VALUE) {
            timeline->waiting_since = timeline->video.next;
            timeline->waiting_shift = timeline->video.shift;
        }
        bool must = timeline->status < 0 || timeline->video.shift != timeline->waiting_shift ||
                    !av_fifo_can_write(timeline->waiting) ||
                    timeline->video.next - timeline->waiting_since > INTERLEAVE_SECONDS * timeline->second;
        TrackState placing = place_track(timeline, first, must);
        if (placing == TRACK_WAITS) return false;
        timeline->waiting_since = AV_NOPTS_VALUE;
        av_fifo_drain2(timeline->waiting, 1);
        if (placing == TRACK_PLACED) libav.av_packet_move_ref(packet, first);
        libav.av_packet_free(&first);
        if (placing == TRACK_PLACED) return true;
    }
    return false;
}

// Packets that share a PES packet with the one before have no time or position of their own. The demuxer
// counts on by the rate of AAC that it first saw, which is none for a track that begins late.
static void mend_adts_times(TrackClock *clock, const AVStream *stream, AVPacket *packet) {
    int rate = stream->codecpar->codec_id == AV_CODEC_ID_AAC ? adts_rate(adts_form(packet)) : 0;
    if (!rate) return;
    int64_t duration = av_rescale_q(ADTS_SAMPLES, (AVRational){1, rate}, stream->time_base);
    if (FFABS(duration - packet->duration) > 2) {
        packet->duration = duration;
        if (packet->pos < 0 && clock->stored_next) packet->pts = packet->dts = clock->stored_next;
    }
    if (timeline_is_stamp(packet->pts)) clock->stored_next = packet->pts + duration;
}

// Takes the packet. False when memory runs out.
static bool add_waiting(Timeline *timeline, AVPacket *packet) {
    if (packet->stream_index >= timeline->clock_count) {
        TrackClock *grown = realloc(timeline->clocks, ((size_t)packet->stream_index + 1) * sizeof *grown);
        if (grown) timeline->clocks = grown;
        while (grown && timeline->clock_count <= packet->stream_index)
            grown[timeline->clock_count++] = (TrackClock){0};
    }
    AVPacket *kept = packet->stream_index < timeline->clock_count ? libav.av_packet_alloc() : NULL;
    if (!kept) {
        libav.av_packet_unref(packet);
        return false;
    }
    TrackClock *clock = &timeline->clocks[packet->stream_index];
    if (!clock->seen) clock->shift = timeline->video.shift;
    clock->seen = true;
    if (timeline->may_jump) mend_adts_times(clock, timeline->format->streams[packet->stream_index], packet);
    libav.av_packet_move_ref(kept, packet);
    av_fifo_write(timeline->waiting, (const void *)&kept, 1);
    return true;
}

int timeline_read(Timeline *timeline, AVPacket *packet) {
    while (!take_waiting(timeline, packet)) {
        if (timeline->status < 0) return timeline->status;
        int status = libav.av_read_frame(timeline->format, packet);
        if (status == AVERROR(EAGAIN) || timeline->indexed) return status;
        if (status < 0) {
            timeline->status = status;
            continue;
        }
        enum AVMediaType type = timeline->format->streams[packet->stream_index]->codecpar->codec_type;
        if (packet->stream_index == timeline->video_index) place_video(timeline, packet);
        if ((type != AVMEDIA_TYPE_AUDIO && type != AVMEDIA_TYPE_SUBTITLE) ||
            !timeline_covers(timeline->format, timeline->video_index, packet->stream_index))
            return 0;
        if (!add_waiting(timeline, packet)) timeline->status = AVERROR(ENOMEM);
    }
    return 0;
}
