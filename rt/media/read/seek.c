// Finds a frame by its number. No container indexes that, so the packets before it are counted, which is
// far quicker than decoding them.
#include "rt/media/read/decoder.h"

#include <stdlib.h>

enum {
    WORTH_SEEKING = 16, // frames
    MOST_REORDER = 64,  // packets between where a frame is stored and where it is shown
};

typedef struct {
    int64_t pts, dts;
    bool key;
} PacketMark;

typedef struct {
    int64_t stamp;
    PacketMark key; // where decoding must start
} SeekPlan;

// Field pictures, hidden reference frames and placeholder packets would all upset the count.
static bool one_frame_a_packet(const Decoder *decoder) {
    const AVCodecParameters *codec = decoder->stream->codecpar;
    const AVCodecDescriptor *kind = libav.avcodec_descriptor_get(codec->codec_id);
    if (codec->field_order != AV_FIELD_PROGRESSIVE && codec->field_order != AV_FIELD_UNKNOWN) return false;
    return kind &&
           ((kind->props & AV_CODEC_PROP_INTRA_ONLY) || ffmpeg_listed(kind->name, "h264,hevc,vp9,av1,ffv1"));
}

// Whether the decoder would leave this stamp as it is, after those seen so far.
static bool is_regular(const Decoder *decoder, int64_t pts, int64_t latest) {
    int64_t second = decoder->second;
    if (pts == AV_NOPTS_VALUE) return false;
    return !decoder->may_jump || (pts > latest - second / 2 && pts < latest + 10 * second);
}

// Marks the first `wanted` packets that are shown. Returns how many there are, or 0 when they cannot be
// trusted.
static int64_t mark_packets(const Decoder *decoder, AVFormatContext *format, int64_t wanted,
                            PacketMark **marks) {
    AVPacket *packet = libav.av_packet_alloc();
    int64_t count = 0, capacity = 0, latest = decoder->first_stamp;
    bool ok = packet != NULL;
    for (; ok && count < wanted && libav.av_read_frame(format, packet) >= 0; libav.av_packet_unref(packet)) {
        if (packet->stream_index != decoder->stream->index || (packet->flags & AV_PKT_FLAG_DISCARD)) continue;
        ok = is_regular(decoder, packet->pts, latest) && !(packet->flags & AV_PKT_FLAG_CORRUPT);
        if (packet->pts < decoder->first_stamp) continue;
        if (count == capacity) {
            capacity = capacity * 2 + 1024;
            PacketMark *grown = realloc(*marks, (size_t)capacity * sizeof *grown);
            ok = ok && grown;
            if (!grown) continue;
            *marks = grown;
        }
        (*marks)[count++] = (PacketMark){packet->pts, packet->dts, packet->flags & AV_PKT_FLAG_KEY};
        latest = packet->pts;
    }
    libav.av_packet_free(&packet);
    return ok ? count : 0;
}

static int compare_marks(const void *a, const void *b) {
    return FFDIFFSIGN(((const PacketMark *)a)->pts, ((const PacketMark *)b)->pts);
}

static bool choose_key(PacketMark *marks, int64_t count, int64_t index, SeekPlan *plan) {
    qsort(marks, (size_t)count, sizeof *marks, compare_marks);
    for (int64_t i = 1; i < count; i++)
        if (marks[i].pts == marks[i - 1].pts) return false;
    int64_t key = index;
    while (key > 0 && !marks[key].key) key--;
    *plan = (SeekPlan){marks[index].pts, marks[key]};
    return key >= WORTH_SEEKING;
}

static bool plan_seek(const Decoder *decoder, int64_t index, SeekPlan *plan) {
    if (index < WORTH_SEEKING || index > INT32_MAX || decoder->input.is_pipe || decoder->untimed ||
        !one_frame_a_packet(decoder))
        return false;
    Input scan;
    Error ignored;
    PacketMark *marks = NULL;
    int64_t count = 0;
    if (input_open(&scan, decoder->input.path, decoder->input.stop, &ignored) &&
        input_demux(&scan, &ignored)) {
        for (unsigned i = 0; i < scan.format->nb_streams; i++)
            if ((int)i != decoder->stream->index) scan.format->streams[i]->discard = AVDISCARD_ALL;
        count = mark_packets(decoder, scan.format, index + MOST_REORDER, &marks);
    }
    bool found = count > index && choose_key(marks, count, index, plan);
    free(marks);
    input_close(&scan);
    return found;
}

// False when the frame that the plan names did not turn up.
static bool follow_plan(Decoder *decoder, const SeekPlan *plan, int64_t index, AVFrame **frame,
                        FrameTime *time) {
    // Formats without an index land anywhere, so there the packets are passed over instead.
    int64_t before = plan->key.dts == AV_NOPTS_VALUE ? plan->key.pts : FFMIN(plan->key.dts, plan->key.pts);
    if (input_format_is(&decoder->input, "mov,matroska")) {
        if (libav.av_seek_frame(decoder->input.format, decoder->stream->index, before, AVSEEK_FLAG_BACKWARD) <
            0)
            return false;
        timeline_reset(decoder->timeline);
    }
    libav.avcodec_flush_buffers(decoder->codec);
    decoder->awaited_key = plan->key.pts;
    // Some "key frames" only begin a gradual refresh, and the pictures after them are not yet right.
    bool fresh = false;
    for (Error ignored;; av_frame_free(frame)) {
        decoder->placed = false;
        decoder->next_index = index;
        decoder->damaged = 0;
        if (decoder_next(decoder, frame, time, &ignored) != READ_PICTURE) return false;
        if (time->stamp == plan->key.pts)
            fresh = (*frame)->pict_type == AV_PICTURE_TYPE_I || (*frame)->pict_type == AV_PICTURE_TYPE_NONE;
        if (time->stamp >= (fresh ? plan->stamp : plan->key.pts)) break;
    }
    if (fresh && time->stamp == plan->stamp && !decoder->damaged) return true;
    av_frame_free(frame);
    return false;
}

static bool reopen(Decoder *decoder, Error *error) {
    const char *path = decoder->input.path;
    StopFlags stop = decoder->input.stop;
    int threads = decoder->threads;
    AVRational rate = decoder->rate;
    decoder_close(decoder);
    return input_open(&decoder->input, path, stop, error) && decoder_open(decoder, threads, rate, error);
}

ReadStatus decoder_skip_to(Decoder *decoder, int64_t index, AVFrame **frame, FrameTime *time, Error *error) {
    SeekPlan plan;
    if (plan_seek(decoder, index, &plan)) {
        if (follow_plan(decoder, &plan, index, frame, time)) return READ_PICTURE;
        if (!reopen(decoder, error)) return READ_FAILED;
    }
    for (;; av_frame_free(frame)) {
        ReadStatus status = decoder_next(decoder, frame, time, error);
        if (status != READ_PICTURE || time->index >= index) return status;
    }
}
