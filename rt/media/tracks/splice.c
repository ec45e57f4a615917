#include "rt/media/tracks/splice.h"

#include "rt/media/read/adts.h"

#include <libavutil/opt.h>
#include <stdlib.h>
#include <string.h>

enum {
    AAC_LOW_COMPLEXITY = 1,
    PCM_FRAME = 1024,
    SETTLING_FRAMES = 8,
    MOST_SILENT_SECONDS = 3600,
};

struct Splicer {
    AVCodecParameters *codec;
    AVRational base, sample;
    Gaps gaps;
    PacketTaker *take;
    void *context;

    bool started;
    bool overlaps;     // it is behind what was given, and is dropped until it catches up
    int64_t end;       // of what was given, in samples
    AVPacket *silence; // its duration is in samples; empty if there can be none
    bool tried_silence;
    AVPacket *made;

    bool is_adts; // each packet of AAC has a header, as in a transport stream
    int form, latest_form;
    int64_t lost_bytes;
    bool changed;
    Transcoder *converter;
    const char *remark;
};

Splicer *splicer_open(AVCodecParameters *codec, AVRational base, Gaps gaps, PacketTaker *take,
                      void *context) {
    Splicer *splicer = malloc(sizeof *splicer);
    if (!splicer) return NULL;
    *splicer = (Splicer){.codec = codec,
                         .base = base,
                         .sample = {1, codec->sample_rate},
                         .gaps = gaps,
                         .is_adts = codec->codec_id == AV_CODEC_ID_AAC && !codec->extradata_size,
                         .take = take,
                         .context = context,
                         .silence = libav.av_packet_alloc(),
                         .made = libav.av_packet_alloc()};
    if (splicer->silence && splicer->made) return splicer;
    splicer_close(splicer);
    return NULL;
}

static bool is_pcm(const AVCodecParameters *codec) {
    return strncmp(libav.avcodec_get_name(codec->codec_id), "pcm_", 4) == 0;
}

// An encoder whose packets can stand among this track's, or NULL.
static const AVCodec *matching_encoder(const AVCodecParameters *codec) {
    if (codec->codec_id == AV_CODEC_ID_AAC) {
        char layout[32] = "";
        av_channel_layout_describe(&codec->ch_layout, layout, sizeof layout);
        if (codec->profile != AAC_LOW_COMPLEXITY || !ffmpeg_listed(layout, "mono,stereo,3.0,4.0,5.0,5.1,7.1"))
            return NULL;
    } else if (!is_pcm(codec) &&
               !ffmpeg_listed(libav.avcodec_get_name(codec->codec_id), "mp2,mp3,ac3,eac3")) {
        return NULL;
    }
    return libav.avcodec_find_encoder(codec->codec_id);
}

static void encode_silence(Splicer *splicer, AVCodecContext *encoder, AVFrame *frame) {
    frame->format = encoder->sample_fmt;
    frame->nb_samples = encoder->frame_size ? encoder->frame_size : PCM_FRAME;
    if (av_channel_layout_copy(&frame->ch_layout, &encoder->ch_layout) < 0 ||
        av_frame_get_buffer(frame, 0) < 0)
        return;
    av_samples_set_silence(frame->extended_data, 0, frame->nb_samples, frame->ch_layout.nb_channels,
                           frame->format);
    for (int i = 0; i < SETTLING_FRAMES; i++) {
        frame->pts = (int64_t)i * frame->nb_samples;
        if (libav.avcodec_send_frame(encoder, frame) < 0) return;
        while (libav.avcodec_receive_packet(encoder, splicer->made) >= 0) {
            libav.av_packet_unref(splicer->silence);
            libav.av_packet_move_ref(splicer->silence, splicer->made);
            splicer->silence->duration = frame->nb_samples;
        }
    }
}

static void make_silence(Splicer *splicer) {
    const AVCodecParameters *form = splicer->codec;
    const AVCodec *codec = matching_encoder(form);
    AVCodecContext *encoder = codec ? libav.avcodec_alloc_context3(codec) : NULL;
    AVFrame *frame = av_frame_alloc();
    splicer->tried_silence = true;
    if (encoder && frame && av_channel_layout_copy(&encoder->ch_layout, &form->ch_layout) >= 0) {
        if (form->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
            av_channel_layout_default(&encoder->ch_layout, form->ch_layout.nb_channels);
        encoder->sample_fmt = *ffmpeg_sample_formats(codec);
        encoder->sample_rate = form->sample_rate;
        encoder->time_base = splicer->sample;
        encoder->bit_rate = form->bit_rate;
        // Otherwise a packet of MP3 keeps part of its data in earlier ones.
        av_opt_set(encoder, "reservoir", "0", AV_OPT_SEARCH_CHILDREN);
        if (libav.avcodec_open2(encoder, codec, NULL) >= 0) encode_silence(splicer, encoder, frame);
    }
    av_frame_free(&frame);
    libav.avcodec_free_context(&encoder);
}

// Gives `count` samples that were encoded here, to follow on from the last.
static int give_made(Splicer *splicer, const uint8_t *data, int size, int64_t count) {
    AVPacket *made = splicer->made;
    int header = splicer->is_adts ? ADTS_SIZE : 0;
    int status = libav.av_new_packet(made, header + size);
    if (status < 0) return status;
    memcpy(made->data + header, data, (size_t)size);
    if (header) adts_write(made->data, splicer->form, made->size);
    made->flags = AV_PKT_FLAG_KEY;
    made->pts = made->dts = av_rescale_q(splicer->end, splicer->sample, splicer->base);
    made->duration = av_rescale_q(count, splicer->sample, splicer->base);
    splicer->end += count;
    status = splicer->take(splicer->context, made);
    libav.av_packet_unref(made);
    return status;
}

static int fill(Splicer *splicer, int64_t until) {
    if (until <= splicer->end || (until - splicer->end) / splicer->sample.den > MOST_SILENT_SECONDS) return 0;
    if (!splicer->tried_silence) make_silence(splicer);
    const AVPacket *silence = splicer->silence;
    if (!silence->size || (splicer->is_adts && !splicer->form)) {
        if (splicer->gaps == GAPS_NONE) splicer->remark = "has a gap that cannot be kept, so it comes early";
        return 0;
    }
    // Only where packets are counted is it better to overshoot than to fall short by more.
    int64_t whole = silence->duration;
    int64_t least = is_pcm(splicer->codec) ? 1 : splicer->gaps == GAPS_NONE ? whole / 2 : whole;
    int status = 0;
    while (status >= 0 && until - splicer->end >= least) {
        int64_t count = is_pcm(splicer->codec) ? FFMIN(whole, until - splicer->end) : whole;
        status = give_made(splicer, silence->data, (int)(silence->size * count / whole), count);
    }
    return status;
}

int splicer_pad(Splicer *splicer, int64_t time) {
    return fill(splicer, av_rescale_q_rnd(time, FFMPEG_MICROSECONDS, splicer->sample, AV_ROUND_UP));
}

static int take_converted(void *context, AVPacket *packet) {
    Splicer *splicer = context;
    // The encoder's priming would overlap what was copied.
    if (packet->pts + packet->duration / 2 < splicer->end) return 0;
    splicer->end = FFMAX(splicer->end, packet->pts);
    return give_made(splicer, packet->data, packet->size, packet->duration);
}

// False for a packet that is damaged, or is not in the first form. One odd header is no change of form.
static bool check_form(Splicer *splicer, const AVPacket *packet) {
    int form = adts_form(packet), before = splicer->latest_form;
    if (!splicer->form && adts_rate(form)) splicer->form = form;
    splicer->latest_form = form;
    bool good = form && form == splicer->form;
    if (splicer->lost_bytes <= SOUND_LOSS_BYTES)
        splicer->lost_bytes = good ? 0 : splicer->lost_bytes + packet->size;
    if (good) return true;
    if (!adts_rate(form) || form != before) return false;
    splicer->changed = true;
    TranscodeTarget target = {.codec = matching_encoder(splicer->codec), .rate = splicer->sample.den};
    splicer->converter = transcoder_open(splicer->codec, splicer->base, target);
    splicer->remark = splicer->converter ? "changes its form midway, and from there is converted to the first"
                                         : "changes its form midway, and from there is dropped";
    return splicer->converter != NULL;
}

int splicer_put(Splicer *splicer, AVPacket *packet) {
    if (packet && splicer->is_adts && !splicer->changed && !check_form(splicer, packet)) return 0;
    if (splicer->converter) return transcoder_put(splicer->converter, packet, take_converted, splicer);
    if (!packet || splicer->changed) return 0;

    int64_t start = av_rescale_q(packet->pts, splicer->base, splicer->sample), rate = splicer->sample.den;
    int64_t count = libav.av_get_audio_frame_duration2(splicer->codec, packet->size);
    if (count <= 0) count = av_rescale_q(packet->duration, splicer->base, splicer->sample);
    bool counted = splicer->gaps == GAPS_NONE;
    if (!splicer->started && !counted) splicer->end = start;
    // Stamps wander a little, which is no gap.
    int64_t slack = !splicer->started ? 0 : counted ? rate / 20 : rate / 10;
    if (counted && start < splicer->end - slack) splicer->overlaps = true;
    if (splicer->overlaps && start + count / 2 < splicer->end) return 0;
    if (splicer->overlaps) slack = 0;
    splicer->overlaps = false;
    splicer->started = true;
    int status = splicer->gaps != GAPS_KEPT && start > splicer->end + slack ? fill(splicer, start) : 0;
    splicer->end = (counted ? splicer->end : start) + count;
    return status < 0 ? status : splicer->take(splicer->context, packet);
}

const char *splicer_remark(const Splicer *splicer) {
    return !splicer->remark && splicer->lost_bytes > SOUND_LOSS_BYTES ? SOUND_LOSS_REMARK : splicer->remark;
}

void splicer_close(Splicer *splicer) {
    if (!splicer) return;
    transcoder_close(splicer->converter);
    libav.av_packet_free(&splicer->silence);
    libav.av_packet_free(&splicer->made);
    free(splicer);
}
