// Finds a frame by its number. No container indexes that, so the packets before it are counted, which is
// far quicker than decoding them.
#include "rt/media/read/packets.h"

#include <stdlib.h>

enum { WORTH_SEEKING = 16 }; // frames

typedef struct {
    int64_t stamp;
    PacketMark key; // where decoding must start
} SeekPlan;

static bool plan_seek(const VideoDecoder *decoder, PacketCache *cache, int64_t index, SeekPlan *plan) {
    if (index < WORTH_SEEKING || index > INT32_MAX) return false;
    PacketList list = cache ? packets_cached(cache, decoder) : packets_scan(decoder, index + 1);
    int64_t key = index < list.count ? index : 0;
    while (key > 0 && !list.marks[key].key) key--;
    if (key) *plan = (SeekPlan){list.marks[index].pts, list.marks[key]};
    if (!cache) free(list.marks);
    return key >= WORTH_SEEKING;
}

// Moves to the key frame's packet or before it. In other formats the packets are passed over instead.
static bool jump(VideoDecoder *decoder, PacketMark key) {
    AVFormatContext *format = decoder->input.format;
    int stream = decoder->stream->index, status;
    int64_t before = key.dts == AV_NOPTS_VALUE ? key.pts : FFMIN(key.dts, key.pts);
    if (input_format_is(&decoder->input, "mov,matroska,nut,avi,mxf,yuv4mpegpipe"))
        status = libav.av_seek_frame(format, stream, before, AVSEEK_FLAG_BACKWARD);
    else if (input_format_is(&decoder->input, "mpegts") && key.position >= 0)
        status = libav.av_seek_frame(format, stream, key.position, AVSEEK_FLAG_BYTE);
    else
        return true;
    timeline_reset(decoder->timeline);
    return status >= 0;
}

// False when the frame that the plan names did not turn up.
static bool follow_plan(VideoDecoder *decoder, const SeekPlan *plan, int64_t index, AVFrame **frame,
                        FrameTime *time) {
    if (!jump(decoder, plan->key)) return false;
    decoder_flush(decoder);
    decoder->awaited_key = plan->key.pts;
    decoder->awaited_position = plan->key.position;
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

static bool reopen(VideoDecoder *decoder, Error *error) {
    const char *path = decoder->input.path;
    StopFlags stop = decoder->input.stop;
    int threads = decoder->threads;
    AVRational rate = decoder->rate;
    VideoDecoder kept = {.offload = decoder->offload, .notes = decoder->notes, .end = decoder->end};
    decoder_close(decoder);
    *decoder = kept;
    return input_open(&decoder->input, path, stop, error) && decoder_open(decoder, threads, rate, error);
}

ReadStatus decoder_skip_to(VideoDecoder *decoder, PacketCache *cache, int64_t index, AVFrame **frame,
                           FrameTime *time, Error *error) {
    SeekPlan plan;
    if (plan_seek(decoder, cache, index, &plan)) {
        if (follow_plan(decoder, &plan, index, frame, time)) return READ_PICTURE;
        if (!reopen(decoder, error)) return READ_FAILED;
    }
    for (;; av_frame_free(frame)) {
        ReadStatus status = decoder_next(decoder, frame, time, error);
        if (status != READ_PICTURE || time->index >= index) return status;
    }
}
