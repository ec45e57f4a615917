#include "rt/media/read/offload.h"

#include <unistd.h>

// Whether the job is sure to wait for the decoder for some seconds, even with many cores.
static bool is_long_analysis(const Offload *offload, const AVCodecParameters *codec, int64_t frames) {
    const double worth_the_driver = 4e9;
    return offload->only_decodes && (double)frames * codec->width * codec->height > worth_the_driver;
}

void offload_prepare(const Offload *offload, const AVCodecParameters *codec, int64_t frames) {
    if (offload->gpu && (offload->side == DECODE_GPU || is_long_analysis(offload, codec, frames)))
        gpu_start(offload->gpu, false);
}

// Why the stream cannot be decoded in sessions from this packet on, or NULL. They keep no times but the
// packets' own, and FFmpeg's usual decoders.
static const char *offload_obstacle(const VideoDecoder *decoder, const AVPacket *packet) {
    const Crop *crop = &decoder->crop;
    if (!decoder->untimed && (decoder->guessed || packet->pts == AV_NOPTS_VALUE))
        return "its packets do not say when they are shown";
    if (crop->top || crop->bottom || crop->left || crop->right) return "its container crops it";
    if (decoder->codec->codec != libav.avcodec_find_decoder(decoder->codec->codec_id)) return "it has alpha";
    return gpu_start(decoder->offload.gpu, true) ? NULL : gpu_failure(decoder->offload.gpu);
}

// 0 when it is not known.
static int64_t frames_left(const VideoDecoder *decoder) {
    int64_t end = decoder->end && decoder->end < decoder->frames ? decoder->end : decoder->frames;
    return end ? FFMAX(end - decoder->next_index, 1) : 0;
}

// Sessions are slow to start, so a long analysis waits a little for the driver, and has them from its first
// frame.
static bool offloads_at_once(const VideoDecoder *decoder) {
    enum { MOST_WAITS = 250, WAIT_MICROSECONDS = 2000 };
    const Gpu *gpu = decoder->offload.gpu;
    if (decoder->next_index || gpu_failure(gpu) ||
        !is_long_analysis(&decoder->offload, decoder->stream->codecpar, decoder->frames) ||
        !cuts_come_soon(&decoder->input, decoder->stream))
        return false;
    for (int k = 0; k < MOST_WAITS && !gpu_is_ready(gpu) && !gpu_failure(gpu); k++) usleep(WAIT_MICROSECONDS);
    return true;
}

// Unasked, the GPU takes over only once it is running, groups are known to end, and enough of a file is left.
static bool should_offload(VideoDecoder *decoder, const AVPacket *packet, bool starts_group) {
    enum { WORTH_A_SESSION = 100 };
    Offload *offload = &decoder->offload;
    if (offload->side == DECODE_AUTO) {
        int64_t left = frames_left(decoder);
        return starts_group && !decoder->input.is_pipe && (!left || left >= WORTH_A_SESSION) &&
               codec_is_exact(decoder->stream->codecpar) && (!decoder->fresh || offloads_at_once(decoder)) &&
               gpu_is_ready(offload->gpu) && !offload_obstacle(decoder, packet);
    }
    if (!starts_group && !(decoder->fresh && !decoder->next_index)) return false;
    const char *obstacle = offload_obstacle(decoder, packet);
    if (obstacle) notes_say(&decoder->notes, "%s: decoding on the CPU: %s", decoder->input.name, obstacle);
    if (obstacle) offload->gpu = NULL;
    return !obstacle && gpu_is_ready(offload->gpu);
}

Sessions *offload_start(VideoDecoder *decoder, const AVPacket *packet, bool starts_group) {
    if (!should_offload(decoder, packet, starts_group)) return NULL;
    const Offload *offload = &decoder->offload;
    return sessions_create(
        &(SessionOptions){decoder->stream->codecpar, offload->gpu, offload->memory, offload->profiler,
                          decoder->codec->thread_count, offload->side == DECODE_GPU, decoder->input.is_pipe,
                          decoder->input.name, decoder->notes, decoder->input.stop, frames_left(decoder)});
}
