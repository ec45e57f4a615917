#include "rt/media/tracks/transcode.h"

#include <libavutil/audio_fifo.h>
#include <libswresample/swresample.h>
#include <stdlib.h>
#include <string.h>

enum {
    BITS_PER_CHANNEL = 96000,
    USUAL_FRAME = 1024,
    MOST_SILENT_SECONDS = 3600,
    MOST_SUBTITLE_BYTES = 1 << 16
};

struct Transcoder {
    AVCodecContext *decoder, *encoder;
    SwrContext *resampler;
    AVAudioFifo *waiting;
    int64_t next; // the time of the first waiting sample
    bool started;
    AVFrame *decoded, *made;
    AVPacket *packet;
    PacketTaker *take;
    void *context;
};

// The lowest that loses nothing, or else the highest.
static int choose_rate(const AVCodec *codec, int wanted) {
    const int *rates = ffmpeg_sample_rates(codec);
    int best = rates ? *rates : wanted;
    for (; rates && *rates; rates++)
        if (best < wanted ? *rates > best : *rates >= wanted && *rates < best) best = *rates;
    return best;
}

static bool open_sound_encoder(Transcoder *transcoder, const AVCodec *codec, int channels, int flags) {
    libav.avcodec_free_context(&transcoder->encoder);
    AVCodecContext *encoder = transcoder->encoder = libav.avcodec_alloc_context3(codec);
    if (!encoder) return false;
    const enum AVSampleFormat *formats = ffmpeg_sample_formats(codec);
    encoder->sample_fmt = formats ? *formats : AV_SAMPLE_FMT_FLTP;
    encoder->sample_rate = choose_rate(codec, transcoder->decoder->sample_rate);
    encoder->time_base = (AVRational){1, encoder->sample_rate};
    encoder->bit_rate = (int64_t)channels * FFMIN(BITS_PER_CHANNEL, 3 * encoder->sample_rate);
    encoder->flags |= flags;
    av_channel_layout_default(&encoder->ch_layout, channels);
    return libav.avcodec_open2(encoder, codec, NULL) >= 0;
}

static bool open_sound(Transcoder *transcoder, const AVCodec *codec, int flags) {
    int channels = transcoder->decoder->ch_layout.nb_channels;
    if (channels <= 0 || transcoder->decoder->sample_rate <= 0) return false;
    if (!open_sound_encoder(transcoder, codec, channels, flags) &&
        !open_sound_encoder(transcoder, codec, 2, flags))
        return false;
    const AVCodecContext *encoder = transcoder->encoder;
    transcoder->resampler = swr_alloc();
    transcoder->waiting =
        av_audio_fifo_alloc(encoder->sample_fmt, encoder->ch_layout.nb_channels, USUAL_FRAME);
    transcoder->decoded = av_frame_alloc();
    transcoder->made = av_frame_alloc();
    return transcoder->resampler && transcoder->waiting && transcoder->decoded && transcoder->made;
}

static bool open_subtitles(Transcoder *transcoder, const AVCodec *codec) {
    const AVCodecContext *decoder = transcoder->decoder;
    const AVCodecDescriptor *kind = libav.avcodec_descriptor_get(decoder->codec_id);
    if (!kind || !(kind->props & AV_CODEC_PROP_TEXT_SUB) || !decoder->subtitle_header) return false;
    AVCodecContext *encoder = transcoder->encoder = libav.avcodec_alloc_context3(codec);
    if (!encoder) return false;
    encoder->time_base = decoder->pkt_timebase;
    encoder->subtitle_header = av_mallocz((size_t)decoder->subtitle_header_size + 1);
    if (!encoder->subtitle_header) return false;
    memcpy(encoder->subtitle_header, decoder->subtitle_header, (size_t)decoder->subtitle_header_size);
    encoder->subtitle_header_size = decoder->subtitle_header_size;
    return libav.avcodec_open2(encoder, codec, NULL) >= 0;
}

Transcoder *transcoder_open(const AVStream *from, const AVCodec *to, bool global_header) {
    const AVCodec *codec = libav.avcodec_find_decoder(from->codecpar->codec_id);
    Transcoder *transcoder = codec && to ? calloc(1, sizeof *transcoder) : NULL;
    if (!transcoder) return NULL;
    transcoder->packet = libav.av_packet_alloc();
    transcoder->decoder = libav.avcodec_alloc_context3(codec);
    if (transcoder->packet && transcoder->decoder &&
        libav.avcodec_parameters_to_context(transcoder->decoder, from->codecpar) >= 0) {
        transcoder->decoder->pkt_timebase = from->time_base;
        if (libav.avcodec_open2(transcoder->decoder, codec, NULL) >= 0 &&
            (to->type == AVMEDIA_TYPE_AUDIO
                 ? open_sound(transcoder, to, global_header ? AV_CODEC_FLAG_GLOBAL_HEADER : 0)
                 : open_subtitles(transcoder, to)))
            return transcoder;
    }
    transcoder_close(transcoder);
    return NULL;
}

const AVCodecContext *transcoder_encoder(const Transcoder *transcoder) {
    return transcoder->encoder;
}

// Gives `made` the encoder's form, and room for `count` samples unless that is 0.
static int reset_made(Transcoder *transcoder, int count) {
    AVFrame *frame = transcoder->made;
    av_frame_unref(frame);
    frame->format = transcoder->encoder->sample_fmt;
    frame->sample_rate = transcoder->encoder->sample_rate;
    frame->nb_samples = count;
    int status = av_channel_layout_copy(&frame->ch_layout, &transcoder->encoder->ch_layout);
    return status < 0 || !count ? status : av_frame_get_buffer(frame, 0);
}

static int encode_frame(Transcoder *transcoder, const AVFrame *frame) {
    int status = libav.avcodec_send_frame(transcoder->encoder, frame);
    while (status >= 0) {
        status = libav.avcodec_receive_packet(transcoder->encoder, transcoder->packet);
        if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return 0;
        if (status >= 0) status = transcoder->take(transcoder->context, transcoder->packet);
        libav.av_packet_unref(transcoder->packet);
    }
    return status;
}

static int encode_waiting(Transcoder *transcoder, bool all) {
    int early = (int)av_clip64(-transcoder->next, 0, av_audio_fifo_size(transcoder->waiting));
    int status = av_audio_fifo_drain(transcoder->waiting, early);
    transcoder->next += early;
    int whole = transcoder->encoder->frame_size ? transcoder->encoder->frame_size : USUAL_FRAME;
    while (status >= 0 && av_audio_fifo_size(transcoder->waiting) >= (all ? 1 : whole)) {
        int count = FFMIN(whole, av_audio_fifo_size(transcoder->waiting));
        status = reset_made(transcoder, count);
        if (status >= 0)
            status = av_audio_fifo_read(transcoder->waiting, (void **)transcoder->made->extended_data, count);
        transcoder->made->pts = transcoder->next;
        transcoder->next += count;
        if (status >= 0) status = encode_frame(transcoder, transcoder->made);
    }
    return status;
}

static int queue_made(Transcoder *transcoder) {
    const AVFrame *made = transcoder->made;
    if (made->nb_samples == 0) return 0;
    int status = av_audio_fifo_write(transcoder->waiting, (void **)made->extended_data, made->nb_samples);
    return status < 0 ? status : encode_waiting(transcoder, false);
}

// Where the input skips, silence keeps the rest in step with the picture.
static int fill_gap(Transcoder *transcoder, int64_t stamp) {
    const AVCodecContext *encoder = transcoder->encoder;
    if (stamp == AV_NOPTS_VALUE) return 0;
    int64_t time = av_rescale_q(stamp, transcoder->decoder->pkt_timebase, encoder->time_base);
    if (!transcoder->started) transcoder->next = time;
    transcoder->started = true;
    int64_t gap = av_sat_sub64(time, transcoder->next + av_audio_fifo_size(transcoder->waiting));
    if (gap < encoder->sample_rate / 20 || gap / encoder->sample_rate > MOST_SILENT_SECONDS) return 0;
    int status = 0;
    for (; status >= 0 && gap > 0; gap -= USUAL_FRAME) {
        int count = (int)FFMIN(gap, USUAL_FRAME);
        status = reset_made(transcoder, count);
        if (status < 0) break;
        av_samples_set_silence(transcoder->made->extended_data, 0, count, encoder->ch_layout.nb_channels,
                               encoder->sample_fmt);
        status = queue_made(transcoder);
    }
    return status;
}

// A NULL frame empties the resampler.
static int resample(Transcoder *transcoder, AVFrame *frame) {
    if (frame && frame->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
        av_channel_layout_default(&frame->ch_layout, frame->ch_layout.nb_channels);
    int status = reset_made(transcoder, 0);
    if (status >= 0) status = swr_convert_frame(transcoder->resampler, transcoder->made, frame);
    if (status == AVERROR_INPUT_CHANGED) {
        swr_close(transcoder->resampler);
        status = swr_convert_frame(transcoder->resampler, transcoder->made, frame);
    }
    return status < 0 ? status : queue_made(transcoder);
}

static int put_sound(Transcoder *transcoder, const AVPacket *packet) {
    int status = 0;
    libav.avcodec_send_packet(transcoder->decoder, packet);
    while (status >= 0 && libav.avcodec_receive_frame(transcoder->decoder, transcoder->decoded) >= 0) {
        status = fill_gap(transcoder, transcoder->decoded->best_effort_timestamp);
        if (status >= 0) status = resample(transcoder, transcoder->decoded);
    }
    if (packet || status < 0) return status;
    if (swr_is_initialized(transcoder->resampler) && swr_get_delay(transcoder->resampler, AV_TIME_BASE) > 0)
        status = resample(transcoder, NULL);
    if (status >= 0) status = encode_waiting(transcoder, true);
    return status < 0 ? status : encode_frame(transcoder, NULL);
}

static int put_subtitle(Transcoder *transcoder, const AVPacket *packet) {
    AVSubtitle subtitle;
    int found = 0;
    if (libav.avcodec_decode_subtitle2(transcoder->decoder, &subtitle, &found, (AVPacket *)packet) < 0 ||
        !found)
        return 0;
    AVPacket *made = transcoder->packet;
    int status = libav.av_new_packet(made, MOST_SUBTITLE_BYTES);
    subtitle.start_display_time = 0;
    int size = status < 0 || !subtitle.num_rects
                   ? 0
                   : libav.avcodec_encode_subtitle(transcoder->encoder, made->data, made->size, &subtitle);
    if (size > 0) {
        libav.av_shrink_packet(made, size);
        made->pts = made->dts = packet->pts;
        made->duration = packet->duration;
        status = transcoder->take(transcoder->context, made);
    }
    libav.av_packet_unref(made);
    libav.avsubtitle_free(&subtitle);
    return status;
}

int transcoder_put(Transcoder *transcoder, const AVPacket *packet, PacketTaker *take, void *context) {
    transcoder->take = take;
    transcoder->context = context;
    if (transcoder->resampler) return put_sound(transcoder, packet);
    return packet ? put_subtitle(transcoder, packet) : 0;
}

void transcoder_close(Transcoder *transcoder) {
    if (!transcoder) return;
    libav.avcodec_free_context(&transcoder->decoder);
    libav.avcodec_free_context(&transcoder->encoder);
    swr_free(&transcoder->resampler);
    if (transcoder->waiting) av_audio_fifo_free(transcoder->waiting);
    av_frame_free(&transcoder->decoded);
    av_frame_free(&transcoder->made);
    libav.av_packet_free(&transcoder->packet);
    free(transcoder);
}
