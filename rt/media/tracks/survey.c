#include "rt/media/tracks/survey.h"

#include "rt/media/tracks/transcode.h"

#include <stdlib.h>

enum {
    PROBE_INTERVAL = 16, // packets; decoding them all would take as long as a short job
    AGREEING = 4,        // frames in a row, since a damaged one can look like anything
    SPARE_PACKETS = 256, // of video, past the end of a range
};

typedef struct {
    int rate, channels;
} SoundForm;

struct SoundProbe {
    AVCodecContext *decoder;
    bool tried;
    SoundForm known, candidate;
    int agreeing, rest;
    int64_t refused_bytes; // in a row
    SoundChanges changes;
    AVCodecParameters *widest;
};

static bool same_form(SoundForm a, SoundForm b) {
    return a.rate == b.rate && a.channels == b.channels;
}

static void open_probe(SoundProbe *probe, const AVStream *stream) {
    const AVCodec *codec = libav.avcodec_find_decoder(stream->codecpar->codec_id);
    probe->tried = true;
    probe->widest = libav.avcodec_parameters_alloc();
    if (codec && probe->widest) probe->decoder = ffmpeg_decoder_for(codec, stream->codecpar);
    if (probe->decoder && libav.avcodec_open2(probe->decoder, codec, NULL) < 0)
        libav.avcodec_free_context(&probe->decoder);
}

static void accept_form(SoundProbe *probe, SoundForm form) {
    if (probe->known.rate) {
        probe->changes.layout |= form.channels != probe->known.channels;
        probe->changes.rate |= form.rate != probe->known.rate;
    }
    probe->known = form;
    int rate = FFMAX(probe->widest->sample_rate, form.rate);
    if (form.channels > probe->widest->ch_layout.nb_channels)
        libav.avcodec_parameters_from_context(probe->widest, probe->decoder);
    probe->widest->sample_rate = rate;
}

static void probe_packet(SoundProbe *probe, const AVPacket *packet, AVFrame *frame) {
    // A parser that finds no frames of its codec makes one large packet of the lot.
    if (!probe->decoder || (probe->rest-- > 0 && packet->size <= SOUND_LOSS_BYTES)) return;
    probe->rest = 0;
    int status = libav.avcodec_send_packet(probe->decoder, packet);
    while (status >= 0 && (status = libav.avcodec_receive_frame(probe->decoder, frame)) >= 0) {
        SoundForm form = {frame->sample_rate, frame->ch_layout.nb_channels};
        probe->agreeing = same_form(form, probe->candidate) ? probe->agreeing + 1 : 1;
        probe->candidate = form;
        if (same_form(form, probe->known))
            probe->rest = PROBE_INTERVAL - 1;
        else if (probe->agreeing >= AGREEING)
            accept_form(probe, form);
    }
    // Another codec has taken over the stream, or the damage is as bad.
    probe->refused_bytes = status == AVERROR(EAGAIN) ? 0 : probe->refused_bytes + packet->size;
    probe->changes.rate |= probe->known.rate && probe->refused_bytes > SOUND_LOSS_BYTES;
}

// False when memory runs out.
static bool take_packet(Survey *survey, const AVPacket *packet, AVFrame *frame) {
    const AVStream *stream = survey->input.format->streams[packet->stream_index];
    if (stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO || !packet->size) return true;
    if (stream->index >= survey->probe_count) {
        SoundProbe *grown = realloc(survey->probes, ((size_t)stream->index + 1) * sizeof *grown);
        if (!grown) return false;
        survey->probes = grown;
        while (survey->probe_count <= stream->index) grown[survey->probe_count++] = (SoundProbe){0};
    }
    SoundProbe *probe = &survey->probes[stream->index];
    if (!probe->tried) open_probe(probe, stream);
    probe_packet(probe, packet, frame);
    return true;
}

static bool read_through(Survey *survey, const MediaSource *source) {
    AVFormatContext *format = survey->input.format;
    int video = source->stream->index;
    // A frame is at most two packets, one for each field.
    int64_t left = source->end_frame ? 2 * FFMIN(source->end_frame, INT32_MAX) + SPARE_PACKETS : INT64_MAX;
    for (int i = 0; i < (int)format->nb_streams; i++)
        if (format->streams[i]->codecpar->codec_type != AVMEDIA_TYPE_AUDIO &&
            (i != video || !source->end_frame))
            format->streams[i]->discard = AVDISCARD_ALL;
    AVPacket *packet = libav.av_packet_alloc();
    AVFrame *frame = av_frame_alloc();
    bool ok = packet && frame;
    // The reader reports an input that ends badly.
    for (int status = 0; ok && left > 0 && (status >= 0 || status == AVERROR(EAGAIN));) {
        status = libav.av_read_frame(format, packet);
        if (status < 0) continue;
        left -= packet->stream_index == video;
        ok = take_packet(survey, packet, frame);
        libav.av_packet_unref(packet);
    }
    libav.av_packet_free(&packet);
    av_frame_free(&frame);
    return ok;
}

bool survey_is_needed(const MediaSource *source, const OutputFormat *format) {
    return source->open_ended && !source->backlog && format->sound_encoders;
}

bool survey_run(Survey *survey, const MediaSource *source, const atomic_int *stop, Error *error) {
    MediaInput *input = &survey->input;
    if (!input_open(input, source->path, (StopFlags){.user = stop}, error) || !input_demux(input, error))
        return false;
    if (!read_through(survey, source)) return media_no_memory(error);
    if (stop_requested(input->stop)) return error_set(error, "%s: interrupted", input->name);
    for (int i = 0; i < survey->probe_count; i++) {
        const SoundProbe *probe = &survey->probes[i];
        AVCodecParameters *codec = input->format->streams[i]->codecpar;
        SoundForm listed = {codec->sample_rate, codec->ch_layout.nb_channels};
        if (!probe->known.rate ||
            (!probe->changes.layout && !probe->changes.rate && same_form(listed, probe->known)))
            continue;
        if (libav.avcodec_parameters_copy(codec, probe->widest) < 0) return media_no_memory(error);
    }
    return true;
}

SoundChanges survey_changes(const Survey *survey, int stream) {
    return stream < survey->probe_count ? survey->probes[stream].changes : (SoundChanges){0};
}

void survey_close(Survey *survey) {
    for (int i = 0; i < survey->probe_count; i++) {
        libav.avcodec_free_context(&survey->probes[i].decoder);
        libav.avcodec_parameters_free(&survey->probes[i].widest);
    }
    free(survey->probes);
    input_close(&survey->input);
    *survey = (Survey){0};
}
