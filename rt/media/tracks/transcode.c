#include "rt/media/tracks/transcode.h"

#include <libavutil/audio_fifo.h>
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
    bool relabels; // the channels keep their order, and take the encoder's positions
    int channels;  // that the track was said to have
    bool mixed_down;
    int64_t lost_bytes;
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

static const uint64_t SIDES = AV_CH_SIDE_LEFT | AV_CH_SIDE_RIGHT, BACKS = AV_CH_BACK_LEFT | AV_CH_BACK_RIGHT;

// 0 when they are unknown. A lone pair of surround channels is the same, whether it is called side or back.
static uint64_t speakers(const AVChannelLayout *layout) {
    uint64_t mask = layout->order == AV_CHANNEL_ORDER_NATIVE ? layout->u.mask : 0;
    return (mask & SIDES) == SIDES && !(mask & (BACKS | AV_CH_BACK_CENTER)) ? (mask & ~SIDES) | BACKS : mask;
}

// The first in the list that has all these speakers, and `count` channels unless that is 0.
static bool find_layout(const char *list, uint64_t wanted, int count, AVChannelLayout *found) {
    for (char name[32]; ffmpeg_list_next(&list, name, sizeof name);)
        if (av_channel_layout_from_string(found, name) >= 0 && !(wanted & ~speakers(found)) &&
            (!count || found->nb_channels == count))
            return true;
    return false;
}

// A back centre can be shared between two back speakers that have nothing else to play.
static bool find_room(const char *list, uint64_t wanted, AVChannelLayout *found) {
    return find_layout(list, wanted, 0, found) ||
           (!(wanted & BACKS) && find_layout(list, (wanted & ~AV_CH_BACK_CENTER) | BACKS, 0, found));
}

static bool open_sound_encoder(Transcoder *transcoder, TranscodeTarget to, const AVChannelLayout *layout) {
    libav.avcodec_free_context(&transcoder->encoder);
    AVCodecContext *encoder = transcoder->encoder = libav.avcodec_alloc_context3(to.codec);
    if (!encoder || av_channel_layout_copy(&encoder->ch_layout, layout) < 0) return false;
    const enum AVSampleFormat *formats = ffmpeg_sample_formats(to.codec);
    encoder->sample_fmt = formats ? *formats : AV_SAMPLE_FMT_FLTP;
    encoder->sample_rate = to.rate ? to.rate : choose_rate(to.codec, transcoder->decoder->sample_rate);
    encoder->time_base = (AVRational){1, encoder->sample_rate};
    encoder->bit_rate = (int64_t)layout->nb_channels * FFMIN(BITS_PER_CHANNEL, 3 * encoder->sample_rate);
    if (to.global_header) encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    return libav.avcodec_open2(encoder, to.codec, NULL) >= 0;
}

// Channels stay apart: in their own positions if the output has them, else in others, and only else mixed.
static bool choose_encoder(Transcoder *transcoder, const AVChannelLayout *wanted, TranscodeTarget to) {
    AVChannelLayout layout, usual;
    av_channel_layout_default(&usual, wanted->nb_channels);
    bool known = speakers(wanted);
    const AVChannelLayout *taken = known ? wanted : &usual;
    transcoder->relabels = !known;
    if (!to.layouts) return open_sound_encoder(transcoder, to, taken);
    if (((!known && find_layout(to.layouts, 0, wanted->nb_channels, &layout)) ||
         (speakers(taken) && find_room(to.layouts, speakers(taken), &layout))) &&
        open_sound_encoder(transcoder, to, &layout))
        return true;
    // Encoders keep only the bass of the low-frequency channel, so no other may take its place.
    transcoder->relabels = av_channel_layout_index_from_channel(taken, AV_CHAN_LOW_FREQUENCY) ==
                           av_channel_layout_index_from_channel(&usual, AV_CHAN_LOW_FREQUENCY);
    if (transcoder->relabels && open_sound_encoder(transcoder, to, &usual)) return true;
    transcoder->relabels = false;
    const char *widest = strrchr(to.layouts, ',');
    return av_channel_layout_from_string(&layout, widest ? widest + 1 : to.layouts) >= 0 &&
           open_sound_encoder(transcoder, to, &layout);
}

static bool open_sound(Transcoder *transcoder, const AVCodecParameters *from, TranscodeTarget to) {
    if (transcoder->decoder->ch_layout.nb_channels <= 0 || transcoder->decoder->sample_rate <= 0)
        return false;
    // A decoder may know the positions from its own header.
    const AVChannelLayout *wanted =
        speakers(&from->ch_layout) ? &from->ch_layout : &transcoder->decoder->ch_layout;
    transcoder->channels = wanted->nb_channels;
    if (!choose_encoder(transcoder, wanted, to)) return false;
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

Transcoder *transcoder_open(const AVCodecParameters *from, AVRational base, TranscodeTarget to) {
    const AVCodec *codec = libav.avcodec_find_decoder(from->codec_id);
    Transcoder *transcoder = codec && to.codec ? calloc(1, sizeof *transcoder) : NULL;
    if (!transcoder) return NULL;
    transcoder->packet = libav.av_packet_alloc();
    transcoder->decoder = ffmpeg_decoder_for(codec, from);
    if (transcoder->packet && transcoder->decoder) {
        transcoder->decoder->pkt_timebase = base;
        if (libav.avcodec_open2(transcoder->decoder, codec, NULL) >= 0 &&
            (to.codec->type == AVMEDIA_TYPE_AUDIO ? open_sound(transcoder, from, to)
                                                  : open_subtitles(transcoder, to.codec)))
            return transcoder;
    }
    transcoder_close(transcoder);
    return NULL;
}

const AVCodecContext *transcoder_encoder(const Transcoder *transcoder) {
    return transcoder->encoder;
}

const char *transcoder_remark(const Transcoder *transcoder) {
    if (transcoder->lost_bytes > SOUND_LOSS_BYTES) return SOUND_LOSS_REMARK;
    return transcoder->mixed_down ? "gains channels midway, which are mixed into those that it began with"
                                  : NULL;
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

bool sound_is_left_in(SwrContext *resampler) {
    return swr_is_initialized(resampler) && swr_get_delay(resampler, AV_TIME_BASE) > 0;
}

int sound_resample(SwrContext *resampler, AVFrame *made, const AVFrame *frame) {
    int status = swr_convert_frame(resampler, made, frame);
    if (status != AVERROR_INPUT_CHANGED) return status;
    swr_close(resampler);
    return swr_convert_frame(resampler, made, frame);
}

// A NULL frame empties the resampler.
static int resample(Transcoder *transcoder, AVFrame *frame) {
    const AVChannelLayout *layout = &transcoder->encoder->ch_layout;
    int channels = frame ? frame->ch_layout.nb_channels : 0;
    transcoder->mixed_down |= channels > FFMAX(layout->nb_channels, transcoder->channels);
    if (frame && channels == layout->nb_channels && (transcoder->relabels || !speakers(&frame->ch_layout))) {
        av_channel_layout_copy(&frame->ch_layout, layout);
    } else if (frame && !speakers(&frame->ch_layout)) {
        av_channel_layout_uninit(&frame->ch_layout);
        av_channel_layout_default(&frame->ch_layout, channels);
    }
    int status = reset_made(transcoder, 0);
    if (status >= 0) status = sound_resample(transcoder->resampler, transcoder->made, frame);
    return status < 0 ? status : queue_made(transcoder);
}

static int put_sound(Transcoder *transcoder, const AVPacket *packet) {
    int status = 0;
    int decoding = libav.avcodec_send_packet(transcoder->decoder, packet);
    while (status >= 0 && decoding >= 0 &&
           (decoding = libav.avcodec_receive_frame(transcoder->decoder, transcoder->decoded)) >= 0) {
        status = fill_gap(transcoder, transcoder->decoded->best_effort_timestamp);
        if (status >= 0) status = resample(transcoder, transcoder->decoded);
    }
    if (packet && status >= 0 && transcoder->lost_bytes <= SOUND_LOSS_BYTES)
        transcoder->lost_bytes = decoding == AVERROR(EAGAIN) ? 0 : transcoder->lost_bytes + packet->size;
    if (packet || status < 0) return status;
    if (sound_is_left_in(transcoder->resampler)) status = resample(transcoder, NULL);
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
