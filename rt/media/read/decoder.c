#include "rt/media/read/decoder.h"

#include "rt/media/avframe.h"
#include "rt/media/props.h"
#include "rt/media/read/offload.h"
#include "rt/media/threads.h"

#include <string.h>

enum { MOST_THREADS = 16, CLOCK_LIKE_RATE = 1000 };

// The stream that a player would show: not a cover or a thumbnail, marked as the default, and largest.
static AVStream *main_video(const AVFormatContext *format) {
    AVStream *best = NULL;
    int64_t best_score = -1;
    for (unsigned i = 0; i < format->nb_streams; i++) {
        AVStream *stream = format->streams[i];
        if (stream->codecpar->codec_type != AVMEDIA_TYPE_VIDEO) continue;
        if (stream->disposition & (AV_DISPOSITION_ATTACHED_PIC | AV_DISPOSITION_TIMED_THUMBNAILS)) continue;
        int64_t score = (int64_t)stream->codecpar->width * stream->codecpar->height;
        if (stream->disposition & AV_DISPOSITION_DEFAULT) score += INT64_C(1) << 40;
        if (score <= best_score) continue;
        best = stream;
        best_score = score;
    }
    return best;
}

// WebM keeps alpha in a side stream that only libvpx decodes.
static const AVCodec *find_codec(const AVStream *stream) {
    enum AVCodecID id = stream->codecpar->codec_id;
    const AVDictionaryEntry *alpha = av_dict_get(stream->metadata, "alpha_mode", NULL, 0);
    const AVCodec *codec = NULL;
    if (alpha && strcmp(alpha->value, "1") == 0 && (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9))
        codec = libav.avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
    return codec ? codec : libav.avcodec_find_decoder(id);
}

static bool open_codec(VideoDecoder *decoder, Error *error) {
    const AVCodecParameters *parameters = decoder->stream->codecpar;
    const char *name = decoder->input.name;
    const AVCodec *codec = find_codec(decoder->stream);
    if (!codec)
        return error_set(error, "%s: this FFmpeg has no decoder for its video (%s)", name,
                         libav.avcodec_get_name(parameters->codec_id));
    if (!avframe_check_size(name, parameters->width, parameters->height, error)) return false;
    AVCodecContext *context = decoder->codec = ffmpeg_decoder_for(codec, parameters);
    if (!context) return media_no_memory(error);
    context->pkt_timebase = decoder->stream->time_base;
    context->thread_count = decoder->still ? 1 : media_thread_count(decoder->threads, MOST_THREADS);
    // Each thread on a frame of its own is a frame of delay.
    if (decoder->input.prompt) context->thread_type = FF_THREAD_SLICE;
    // Otherwise half a JPEG decodes without a word.
    if (decoder->still && parameters->codec_id == AV_CODEC_ID_MJPEG)
        context->err_recognition |= AV_EF_EXPLODE;
    ffmpeg_listen();
    int status = libav.avcodec_open2(context, codec, NULL);
    return status >= 0 || ffmpeg_fail(error, name, "cannot decode", status);
}

// 0 when the container does not tell. The rate may be unknown.
static int64_t estimate_frames(const AVFormatContext *format, const AVStream *stream, AVRational rate) {
    bool has_rate = rate.num > 0 && rate.den > 0;
    int64_t frames = 0;
    if (has_rate && stream->duration > 0)
        frames = av_rescale_q(stream->duration, stream->time_base, av_inv_q(rate));
    else if (has_rate && format->duration > 0)
        frames = av_rescale_q(format->duration, FFMPEG_MICROSECONDS, av_inv_q(rate));
    if (stream->nb_frames > 0 && (frames <= 0 || stream->nb_frames < frames)) frames = stream->nb_frames;
    return FFMAX(frames, 0);
}

static void find_timing(VideoDecoder *decoder, AVRational fallback) {
    AVFormatContext *format = decoder->input.format;
    AVStream *stream = decoder->stream;
    AVRational rate = libav.av_guess_frame_rate(format, stream, NULL);
    // For a variable rate, the guess is the finest step between frames, which can be the clock itself.
    if (stream->avg_frame_rate.num > 0 &&
        (rate.num <= 0 || av_q2d(rate) > 2 * av_q2d(stream->avg_frame_rate)))
        rate = stream->avg_frame_rate;
    // Browsers record with no rate at all.
    if (rate.den > 0 && av_q2d(rate) >= CLOCK_LIKE_RATE) rate = (AVRational){30, 1};
    bool images =
        decoder->still || strstr(format->iformat->name, "_pipe") || input_format_is(&decoder->input, "mjpeg");
    decoder->rate = rate.num > 0 && rate.den > 0 && !images ? rate : fallback;
    decoder->untimed = images || (format->iformat->flags & AVFMT_NOTIMESTAMPS);
    decoder->time_base = decoder->untimed ? av_inv_q(decoder->rate) : stream->time_base;
    decoder->may_jump = timeline_may_jump(format);
    decoder->second = FFMAX(av_rescale_q(1, (AVRational){1, 1}, stream->time_base), 1);

    decoder->frames = decoder->still ? 1 : estimate_frames(format, stream, decoder->rate);
}

// The driver then starts while the stream is probed.
static void start_gpu_early(const VideoDecoder *decoder) {
    const AVFormatContext *format = decoder->input.format;
    const AVStream *stream = main_video(format);
    if (!stream || input_is_image(&decoder->input)) return;
    // Until the stream is probed, there is only its header's rate.
    int64_t frames =
        decoder->stream ? decoder->frames : estimate_frames(format, stream, stream->avg_frame_rate);
    offload_prepare(&decoder->offload, stream->codecpar, frames);
}

static bool demux(VideoDecoder *decoder, Error *error) {
    if (!input_read_header(&decoder->input, error)) return false;
    start_gpu_early(decoder);
    return input_find_parameters(&decoder->input, error);
}

bool decoder_open(VideoDecoder *decoder, int threads, AVRational rate, Error *error) {
    MediaInput *input = &decoder->input;
    if (!input->format && !demux(decoder, error)) return false;
    AVFormatContext *format = input->format;
    decoder->stream = main_video(format);
    if (!decoder->stream || input_format_is(input, "tty,bin"))
        return error_set(error, "%s: it holds no video or image", input->name);
    if (ffmpeg_is_tiled(format))
        return error_set(error, "%s: tiled HEIF images are not supported; convert it to PNG or JPEG",
                         input->name);
    if (input_format_is(input, "nut")) props_colours_from_metadata(decoder->stream);
    decoder->threads = threads;
    decoder->fresh = true;
    decoder->still = input_is_image(input);
    decoder->awaited_key = decoder->progress.last_dts = AV_NOPTS_VALUE;
    find_timing(decoder, rate);
    // Some containers have no header that tells.
    start_gpu_early(decoder);

    if (input->is_pipe && (format->nb_streams > 1 || input_may_gain_streams(input))) {
        decoder->backlog = backlog_create();
        if (!decoder->backlog) return media_no_memory(error);
    }
    for (unsigned i = 0; i < format->nb_streams && !decoder->backlog; i++)
        if (format->streams[i] != decoder->stream) format->streams[i]->discard = AVDISCARD_ALL;
    decoder->crop = crop_find(input, decoder->stream);
    decoder->timeline = timeline_create(format, decoder->stream->index);
    decoder->packet = libav.av_packet_alloc();
    return decoder->timeline && decoder->packet ? open_codec(decoder, error) : media_no_memory(error);
}

// False at the end of the input.
static bool read_video_packet(VideoDecoder *decoder) {
    AVPacket *packet = decoder->packet;
    for (;;) {
        libav.av_packet_unref(packet);
        ffmpeg_listen();
        decoder->progress.status = timeline_read(decoder->timeline, packet);
        if (decoder->progress.status == AVERROR(EAGAIN) && !stop_requested(decoder->input.stop)) continue;
        if (decoder->progress.status < 0) break;
        if (packet->stream_index != decoder->stream->index) {
            enum AVMediaType type =
                decoder->input.format->streams[packet->stream_index]->codecpar->codec_type;
            if (decoder->backlog && (type == AVMEDIA_TYPE_AUDIO || type == AVMEDIA_TYPE_SUBTITLE))
                backlog_add(decoder->backlog, packet);
            continue;
        }
        decoder->progress.end_position = packet->pos + packet->size;
        decoder->progress.last_dts = packet->dts;
        // In a transport stream the flag also marks every joint between recordings.
        if ((packet->flags & AV_PKT_FLAG_CORRUPT) && !decoder->may_jump && !decoder->untimed) {
            decoder->cut_short = true;
            continue;
        }
        if (decoder->awaited_key != AV_NOPTS_VALUE &&
            (packet->pts != decoder->awaited_key || packet->pos != decoder->awaited_position))
            continue;
        decoder->awaited_key = AV_NOPTS_VALUE;
        if (packet->size > 0) return true;
    }
    if (!decoder->still && input_ended_early(&decoder->input, decoder->stream, decoder->progress))
        decoder->cut_short = true;
    return false;
}

static ReadStatus report_end(const VideoDecoder *decoder, Error *error) {
    const char *name = decoder->input.name;
    long long count = decoder->next_index;
    if ((decoder->cut_short || decoder->input.faults.midway) && decoder->frames > count)
        error_set(error, "%s: %s: only %lld of %lld frames could be read", name,
                  decoder->cut_short ? "cut short" : "damaged", count, (long long)decoder->frames);
    else if (decoder->cut_short)
        error_set(error, "%s: cut short: it ends unexpectedly after %lld frames", name, count);
    else if (decoder->damaged)
        error_set(error, "%s: damaged: %lld frames were read, and %lld could not be decoded whole", name,
                  count, (long long)decoder->damaged);
    else if (count == 0)
        error_set(error, "%s: it holds no frames", name);
    else
        return READ_END;
    return count ? READ_CUT_SHORT : READ_FAILED;
}

// The timeline has closed the breaks between packets. A frame may still lack a time, or be out of order.
static int64_t rising_stamp(VideoDecoder *decoder, int64_t stamp, int64_t duration) {
    int64_t placed = timeline_is_stamp(stamp) ? stamp + decoder->shift : decoder->next_stamp;
    if (decoder->placed && placed < decoder->last_stamp - decoder->second / 2 && !decoder->may_jump) {
        decoder->shift += decoder->next_stamp - placed;
        placed = decoder->next_stamp;
    }
    if (decoder->placed) placed = FFMAX(placed, decoder->last_stamp + 1);
    decoder->placed = true;
    decoder->last_stamp = placed;
    decoder->next_stamp = placed + duration;
    return placed;
}

int64_t decoder_duration(const VideoDecoder *decoder, int64_t stored) {
    if (stored > 0 && stored <= INT32_MAX) return stored;
    return av_clip64(av_rescale_q(1, av_inv_q(decoder->rate), decoder->time_base), 1, INT32_MAX);
}

static FrameTime place_frame(VideoDecoder *decoder, const AVFrame *frame) {
    FrameTime time = {.index = decoder->next_index++, .duration = 1};
    time.stamp = time.index;
    if (!decoder->untimed) {
        time.duration = decoder_duration(decoder, ffmpeg_frame_duration(frame));
        time.stamp = rising_stamp(decoder, frame->best_effort_timestamp, time.duration);
    }
    if (time.index == 0) decoder->first_stamp = time.stamp;
    time.seconds = ticks_to_seconds(time.stamp - decoder->first_stamp, decoder->time_base);
    return time;
}

static int send_packet(VideoDecoder *decoder, const AVPacket *packet) {
    bool offered = packet && decoder->offload.gpu && !decoder->still;
    bool starts_group = offered && cuts_before(&decoder->cuts, decoder->stream->codecpar, packet);
    if (offered && !decoder->sessions && (decoder->sessions = offload_start(decoder, packet, starts_group)))
        libav.avcodec_send_packet(decoder->codec, NULL);
    decoder->fresh = false;
    return decoder->sessions ? sessions_send(decoder->sessions, packet, starts_group)
                             : libav.avcodec_send_packet(decoder->codec, packet);
}

static int receive_frame(VideoDecoder *decoder, AVFrame *frame) {
    if (decoder->drained) return sessions_receive(decoder->sessions, frame);
    int status = libav.avcodec_receive_frame(decoder->codec, frame);
    decoder->guessed |= status >= 0 && frame->best_effort_timestamp != frame->pts;
    if (!(decoder->drained = decoder->sessions && status == AVERROR_EOF)) return status;
    libav.avcodec_flush_buffers(decoder->codec);
    return sessions_receive(decoder->sessions, frame);
}

void decoder_flush(VideoDecoder *decoder) {
    sessions_destroy(decoder->sessions);
    decoder->sessions = NULL, decoder->drained = false, decoder->fresh = true;
    libav.avcodec_flush_buffers(decoder->codec);
}

static ReadStatus decode(VideoDecoder *decoder, AVFrame *frame, Error *error) {
    const char *name = decoder->input.name;
    bool refused = false;
    while (!stop_requested(decoder->input.stop)) {
        int status = receive_frame(decoder, frame);
        if (status >= 0) return READ_PICTURE;
        if (decoder->sessions && status == AVERROR_EXTERNAL)
            return error_set(error, "%s: the GPU's decoder failed too far from a key frame; use --decode cpu",
                             name),
                   READ_FAILED;
        if (status == AVERROR(EAGAIN)) {
            bool more = read_video_packet(decoder);
            ffmpeg_listen();
            status = send_packet(decoder, more ? decoder->packet : NULL);
        }
        if (status == AVERROR_EOF)
            return refused && decoder->next_index == 0 ? READ_FAILED : report_end(decoder, error);
        if (status >= 0) continue;
        if (!refused) ffmpeg_fail(error, name, "cannot decode", status);
        refused = true;
        if (decoder->still || status == AVERROR(ENOMEM)) return READ_FAILED;
        // A recording may begin between key frames, and what comes before the first is no loss.
        if (decoder->next_index > 0 || !decoder->may_jump) decoder->damaged++;
    }
    error_set(error, "%s: interrupted", name);
    return READ_FAILED;
}

ReadStatus decoder_next(VideoDecoder *decoder, AVFrame **result, FrameTime *time, Error *error) {
    AVFrame *frame = av_frame_alloc();
    ReadStatus status = READ_FAILED;
    if (frame)
        status = decode(decoder, frame, error);
    else
        media_no_memory(error);
    if (status == READ_PICTURE) {
        if (frame->decode_error_flags || (frame->flags & AV_FRAME_FLAG_CORRUPT)) decoder->damaged++;
        frame->sample_aspect_ratio =
            libav.av_guess_sample_aspect_ratio(decoder->input.format, decoder->stream, frame);
        *time = place_frame(decoder, frame);
        if (!avframe_check_size(decoder->input.name, frame->width, frame->height, error) ||
            !props_from_stream(frame, decoder->stream, error))
            status = READ_FAILED;
        crop_apply(decoder->crop, frame);
    }
    if (status != READ_PICTURE) av_frame_free(&frame);
    *result = frame;
    return status;
}

void decoder_read_past(VideoDecoder *decoder, int64_t stamp) {
    if (!decoder->backlog) return;
    while (decoder->progress.last_dts < stamp + decoder->second && read_video_packet(decoder))
        if (decoder->progress.last_dts == AV_NOPTS_VALUE) return;
}

void decoder_close(VideoDecoder *decoder) {
    sessions_destroy(decoder->sessions);
    if (decoder->packet) libav.av_packet_free(&decoder->packet);
    if (decoder->codec) libav.avcodec_free_context(&decoder->codec);
    timeline_destroy(decoder->timeline);
    backlog_destroy(decoder->backlog);
    input_close(&decoder->input);
    *decoder = (VideoDecoder){0};
}
