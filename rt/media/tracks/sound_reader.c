#include "rt/media/tracks/sound_reader.h"

#include "rt/media/tracks/transcode.h"

#include <libavutil/opt.h>
#include <libswresample/swresample.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// In seconds.
static const double PRE_ROLL = 0.5; // which a decoder needs to settle
static const double WANDER = 0.02;  // of stamps, which is no gap

struct SoundReader {
    SoundTrack *track;
    const AVCodecParameters *form;
    double from;
    TrackInput input;
    AVCodecContext *decoder;
    SwrContext *resampler;
    AVPacket *packet;
    AVFrame *decoded, *made;
    int64_t position, made_at; // in samples since `from`
    int64_t lost_bytes;
    bool fed, placed, drained, ended;
};

static bool open_decoder(SoundReader *reader, Error *error) {
    const SoundTrack *track = reader->track;
    const AVCodec *codec = libav.avcodec_find_decoder(track->codec->codec_id);
    reader->decoder = ffmpeg_decoder_for(codec, track->codec);
    reader->resampler = swr_alloc();
    reader->packet = libav.av_packet_alloc();
    reader->decoded = av_frame_alloc();
    reader->made = av_frame_alloc();
    if (!reader->decoder || !reader->resampler || !reader->packet || !reader->decoded || !reader->made)
        return media_no_memory(error);
    // Floats are otherwise mixed down past full scale.
    av_opt_set_double(reader->resampler, "rematrix_maxval", 1, 0);
    ffmpeg_listen();
    int status = libav.avcodec_open2(reader->decoder, codec, NULL);
    return status >= 0 || ffmpeg_fail(error, track->place.path, "cannot decode its sound", status);
}

SoundReader *sound_reader_open(SoundTrack *track, const AVCodecParameters *form, double from, Error *error) {
    SoundReader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        media_no_memory(error);
        return NULL;
    }
    *reader = (SoundReader){.track = track, .form = form, .from = from};
    if (track_input_open(&reader->input, track->place, (StopFlags){0}, error) && open_decoder(reader, error))
        return reader;
    sound_reader_close(reader);
    return NULL;
}

static double seconds_of(const SoundReader *reader, int64_t stamp) {
    return track_input_seconds(&reader->input, reader->track->place.stream, stamp) - reader->from;
}

static bool is_too_early(const SoundReader *reader, const AVPacket *packet) {
    return !reader->fed && packet->duration > 0 && timeline_is_stamp(packet->pts) &&
           seconds_of(reader, av_sat_add64(packet->pts, packet->duration)) < -PRE_ROLL;
}

// False at the end. A packet that does not decode is passed over.
static bool decode(SoundReader *reader) {
    AVPacket *packet = reader->packet;
    while (libav.avcodec_receive_frame(reader->decoder, reader->decoded) < 0) {
        if (reader->drained) return false;
        reader->drained = !track_input_next(&reader->input, packet);
        if (!reader->drained) {
            if (is_too_early(reader, packet)) continue;
            reader->fed = true;
            // A track of a broadcast may not be listed until its first packet.
            reader->decoder->pkt_timebase =
                reader->input.input.format->streams[packet->stream_index]->time_base;
        }
        bool taken = libav.avcodec_send_packet(reader->decoder, reader->drained ? NULL : packet) >= 0;
        reader->lost_bytes = taken ? 0 : reader->lost_bytes + packet->size;
        reader->track->damaged |= reader->placed && reader->lost_bytes > SOUND_LOSS_BYTES;
    }
    return true;
}

// Channels with no positions are taken to have the usual ones.
static int name_channels(AVChannelLayout *layout, const AVChannelLayout *given) {
    if (given->order != AV_CHANNEL_ORDER_UNSPEC)
        return layout == given ? 0 : av_channel_layout_copy(layout, given);
    av_channel_layout_default(layout, given->nb_channels);
    return 0;
}

// A NULL frame empties the resampler.
static int convert(SoundReader *reader, AVFrame *frame) {
    const AVChannelLayout *wanted = &reader->form->ch_layout;
    AVFrame *made = reader->made;
    av_frame_unref(made);
    if (!frame && !sound_is_left_in(reader->resampler)) return 0;
    made->format = AV_SAMPLE_FMT_FLT;
    made->sample_rate = reader->form->sample_rate;
    int status = name_channels(&made->ch_layout, wanted);
    if (status >= 0 && frame) {
        bool in_order =
            frame->ch_layout.nb_channels == wanted->nb_channels &&
            (wanted->order == AV_CHANNEL_ORDER_UNSPEC || frame->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC);
        status = name_channels(&frame->ch_layout, in_order ? wanted : &frame->ch_layout);
    }
    return status < 0 ? status : sound_resample(reader->resampler, made, frame);
}

// Samples are counted, since Matroska rounds its stamps to milliseconds.
static bool advance(SoundReader *reader, Error *error) {
    double rate = reader->form->sample_rate;
    reader->made_at += reader->made->nb_samples;
    reader->ended = !decode(reader);
    if (!reader->ended) {
        double stamped = seconds_of(reader, reader->decoded->best_effort_timestamp) * rate;
        if (!reader->placed && isnan(stamped)) stamped = -reader->from * rate;
        if (!reader->placed || fabs(stamped - (double)reader->made_at) > WANDER * rate)
            reader->made_at = llround(av_clipd(stamped, -1e18, 1e18));
        reader->placed = true;
    }
    ffmpeg_listen();
    int status = convert(reader, reader->ended ? NULL : reader->decoded);
    return status >= 0 || ffmpeg_fail(error, reader->track->place.path, "cannot convert its sound", status);
}

bool sound_reader_read(SoundReader *reader, float *samples, int count, Error *error) {
    size_t channels = (size_t)reader->form->ch_layout.nb_channels, size = channels * sizeof *samples;
    while (count > 0) {
        int64_t offset = reader->position - reader->made_at, left = reader->made->nb_samples - offset;
        if (left <= 0 && !reader->ended) {
            if (!advance(reader, error)) return false;
            continue;
        }
        size_t run = (size_t)(left <= 0 ? count : FFMIN(count, offset < 0 ? -offset : left));
        if (left <= 0 || offset < 0)
            memset(samples, 0, run * size);
        else
            memcpy(samples, reader->made->data[0] + (size_t)offset * size, run * size);
        samples += run * channels;
        count -= (int)run;
        reader->position += (int64_t)run;
    }
    return true;
}

void sound_reader_close(SoundReader *reader) {
    if (!reader) return;
    track_input_close(&reader->input);
    libav.avcodec_free_context(&reader->decoder);
    swr_free(&reader->resampler);
    libav.av_packet_free(&reader->packet);
    av_frame_free(&reader->decoded);
    av_frame_free(&reader->made);
    free(reader);
}
