#include "rt/media/write/video_sink.h"

#include "rt/media/props.h"
#include "rt/media/scaler.h"
#include "rt/media/stills/ffmpeg_stills.h"
#include "rt/media/stills/palette.h"
#include "rt/media/tracks/track_plan.h"
#include "rt/media/tracks/tracks.h"
#include "rt/media/write/clock.h"
#include "rt/media/write/container_metadata.h"
#include "rt/media/write/manifest.h"
#include "rt/media/write/output_file.h"
#include "rt/media/write/tagging.h"

#include <errno.h>
#include <libavutil/cpu.h>
#include <libavutil/imgutils.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_SIZE = 1 << 18 };

#ifdef VPI_AV_CONST_WRITE
typedef const uint8_t *WriteBytes;
#else
typedef uint8_t *WriteBytes;
#endif

struct VideoSink {
    const EncoderPlan *plan;
    OutputClock clock;
    OutputFile file;
    bool write_failed;
    Error write_error;
    AVFormatContext *muxer;
    AVStream *stream;
    Tracks *tracks;

    AVCodecContext *encoder;
    bool copies; // its packets come coded, and `encoder` only describes them
    AVPacket *packet;
    AvframeShape shape; // of the pictures, before any padding
    AVFrame *props;
    Scaler scaler;
    Palette *palette;
    bool noted_size;
    bool all_placed;              // the clock has had every frame
    int64_t packets, first_delay; // from when the first is decoded to when it is shown
};

static int write_bytes(void *opaque, WriteBytes bytes, int size) {
    VideoSink *sink = opaque;
    if (!sink->write_failed)
        sink->write_failed = !output_write(&sink->file, bytes, (size_t)size, &sink->write_error);
    return sink->write_failed ? AVERROR(EIO) : size;
}

static int64_t seek_bytes(void *opaque, int64_t offset, int whence) {
    const VideoSink *sink = opaque;
    if (whence & AVSEEK_SIZE) return AVERROR(ENOSYS);
    off_t position = lseek(sink->file.descriptor, offset, whence & ~AVSEEK_FORCE);
    return position < 0 ? AVERROR(errno) : position;
}

static bool check(const VideoSink *sink, int status, const char *what, Error *error) {
    if (status < 0 && sink->tracks && tracks_failed(sink->tracks, error)) return false;
    if (sink->write_failed) *error = sink->write_error;
    return !sink->write_failed && (status >= 0 || ffmpeg_fail(error, sink->file.name, what, status));
}

static bool muxer_is(const VideoSink *sink, const char *names) {
    return ffmpeg_listed(sink->plan->format->muxer, names);
}

// The encoders of raw frames take any pixel format, and leave it to the container to have a name for it.
static bool check_raw_format(const VideoSink *sink, Error *error) {
    const EncoderPlan *plan = sink->plan;
    const char *name = av_get_pix_fmt_name(plan->stored);
    if (muxer_is(sink, "nut") && plan->codec_id == AV_CODEC_ID_RAWVIDEO &&
        !libav.avcodec_pix_fmt_to_codec_tag(plan->stored))
        return error_set(error, "%s: NUT cannot hold the pixel format %s", plan->name, name);
    if (!muxer_is(sink, "yuv4mpegpipe")) return true;
    AVCodecParameters *codec = sink->stream->codecpar;
    codec->codec_type = AVMEDIA_TYPE_VIDEO;
    codec->codec_id = plan->codec_id;
    codec->format = plan->stored;
    codec->width = codec->height = 16;
    sink->stream->time_base = sink->clock.base;
    return track_is_accepted(sink->muxer, sink->stream) ||
           error_set(error,
                     "%s: YUV4MPEG2 cannot hold the pixel format %s, but only grey and planar YUV such as "
                     "yuv444p16le; NUT (.nut, or --format nut) holds RGB and alpha",
                     plan->name, name);
}

// Its frames are stored whole, not as changes.
static bool is_clear_gif(const VideoSink *sink) {
    return muxer_is(sink, "gif") && sink->plan->options->alpha;
}

static bool open_muxer(VideoSink *sink, Error *error) {
    // MP4 opens this name to read the file back when it moves the index to the front.
    Path url;
    path_format(&url, "file:%s", sink->file.temporary.text);
    int status =
        libav.avformat_alloc_output_context2(&sink->muxer, NULL, sink->plan->format->muxer, url.text);
    // Otherwise Matroska has random identifiers, and no two runs write the same bytes.
    if (status >= 0) sink->muxer->flags |= AVFMT_FLAG_BITEXACT;
    if (!check(sink, status, "this FFmpeg cannot write it", error)) return false;
    uint8_t *buffer = av_malloc(BUFFER_SIZE);
    if (buffer)
        sink->muxer->pb = libav.avio_alloc_context(buffer, BUFFER_SIZE, 1, sink, NULL, write_bytes,
                                                   sink->file.is_stream ? NULL : seek_bytes);
    if (!sink->muxer->pb) av_free(buffer);
    sink->stream = libav.avformat_new_stream(sink->muxer, NULL);
    sink->packet = libav.av_packet_alloc();
    if (!sink->muxer->pb || !sink->stream || !sink->packet) return media_no_memory(error);
    // YUV4MPEG2 of more than 8 bits is a common extension.
    if (muxer_is(sink, "yuv4mpegpipe")) sink->muxer->strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL;
    if (!check_raw_format(sink, error)) return false;

    const MediaSource *source = sink->plan->source;
    if (!source || !(source->is_video || source->edited)) return true;
    if (source->is_video) {
        sink->stream->disposition = source->stream->disposition & AV_DISPOSITION_DEFAULT;
        if (!container_metadata_copy(&sink->stream->metadata, source->stream->metadata))
            return media_no_memory(error);
    }
    sink->tracks = tracks_open(sink->plan, sink->muxer, error);
    return sink->tracks != NULL;
}

VideoSink *video_sink_open(const char *path, const EncoderPlan *plan, AVRational rate, AVRational time_base,
                           Error *error) {
    VideoSink *sink = calloc(1, sizeof *sink);
    if (!sink) {
        media_no_memory(error);
        return NULL;
    }
    sink->plan = plan;
    clock_start(&sink->clock, plan, rate, time_base);
    if (output_open(&sink->file, path, plan->options->stop, error)) {
        if (isatty(sink->file.descriptor))
            error_set(error, "%s: it is a terminal; send the video to a pipe or a file", sink->file.name);
        else if (open_muxer(sink, error))
            return sink;
    }
    video_sink_close(sink, WRITE_DISCARD, error);
    return NULL;
}

bool video_sink_choose_origin(VideoSink *sink, int64_t *origin, AVRational base, Error *error) {
    const EncoderPlan *plan = sink->plan;
    if (!sink->tracks) return true;
    // A video that starts after its sound still does.
    if (!plan->options->trimmed && tracks_are_timed(sink->tracks))
        *origin = clock_origin(plan, sink->clock.rate, *origin, plan->source->start);
    return tracks_begin(sink->tracks, *origin, base) || media_no_memory(error);
}

// These codecs, or the players of them, need whole chroma samples.
static AvframeShape padded_shape(const VideoSink *sink) {
    AvframeShape shape = sink->shape;
    if (!ffmpeg_listed(libav.avcodec_get_name(sink->plan->codec_id),
                       "h264,hevc,av1,mpeg2video,prores,dnxhd,utvideo"))
        return shape;
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(shape.format);
    shape.width += layout->log2_chroma_w ? shape.width % 2 : 0;
    shape.height += layout->log2_chroma_h ? shape.height % 2 : 0;
    return shape;
}

// Repeats the last column and row of the full-size planes, in the room that avframe_pool_get leaves.
static void pad_frame(AVFrame *frame, int width, int height) {
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(frame->format);
    for (int c = 0; c < layout->nb_components; c++) {
        bool chroma = c == 1 || c == 2;
        int plane = layout->comp[c].plane;
        size_t size = (size_t)layout->comp[c].step, stride = (size_t)frame->linesize[plane];
        if (width > frame->width && !chroma) {
            uint8_t *edge = frame->data[plane] + (size_t)frame->width * size;
            for (int y = 0; y < frame->height; y++, edge += stride) memcpy(edge, edge - size, size);
        }
        if (height > frame->height && !chroma) {
            uint8_t *edge = frame->data[plane] + (size_t)frame->height * stride;
            memcpy(edge, edge - stride, stride);
        }
    }
    frame->width = width;
    frame->height = height;
}

// MP4 has boxes for the usual metadata. Any others need the form that phones use, which has no place for a
// cover.
static bool needs_free_form_metadata(const AVFormatContext *muxer) {
    for (unsigned i = 0; i < muxer->nb_streams; i++)
        if (muxer->streams[i]->disposition & AV_DISPOSITION_ATTACHED_PIC) return false;
    for (const AVDictionaryEntry *entry = NULL;
         (entry = av_dict_get(muxer->metadata, "", entry, AV_DICT_IGNORE_SUFFIX));)
        if (!ffmpeg_listed(entry->key,
                           "title,artist,album_artist,album,composer,date,comment,genre,copyright,grouping,"
                           "lyrics,description,synopsis,show,episode_id,network,keywords,track,disc,"
                           "creation_time,location,location-eng,timecode"))
            return true;
    return false;
}

// Unasked, the muxer writes it only when the matrix, the transfer and the primaries are all known.
static bool needs_colour_box(const AVCodecContext *encoder) {
    if (encoder->codec_id == AV_CODEC_ID_H264 || encoder->codec_id == AV_CODEC_ID_HEVC) return false;
    return encoder->color_trc != AVCOL_TRC_UNSPECIFIED || encoder->color_primaries != AVCOL_PRI_UNSPECIFIED ||
           (format_is_yuv(encoder->pix_fmt) &&
            (encoder->colorspace != AVCOL_SPC_UNSPECIFIED || encoder->color_range == AVCOL_RANGE_JPEG));
}

static bool write_header(VideoSink *sink, Error *error) {
    AVDictionary *options = NULL;
    av_dict_parse_string(&options, sink->plan->format->muxer_options, "=", ":", 0);
    if (muxer_is(sink, "mp4,mov")) {
        av_dict_set(&options, "movflags",
                    sink->file.is_stream ? "+frag_keyframe+empty_moov+delay_moov" : "+faststart", 0);
        if (needs_free_form_metadata(sink->muxer))
            av_dict_set(&options, "movflags", "+use_metadata_tags", AV_DICT_APPEND);
        if (sink->plan->source && props_profile(sink->plan->source->props, false))
            av_dict_set(&options, "movflags", "+prefer_icc+write_colr", AV_DICT_APPEND);
        if (needs_colour_box(sink->encoder)) av_dict_set(&options, "movflags", "+write_colr", AV_DICT_APPEND);
        // Apple's players open HEVC under this code only.
        if (sink->encoder->codec_id == AV_CODEC_ID_HEVC)
            sink->stream->codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
        // Projection and stereo boxes count as unofficial.
        sink->muxer->strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL;
    }
    int plays = sink->plan->source ? sink->plan->source->plays : 0;
    if (muxer_is(sink, "webp,apng"))
        av_dict_set_int(&options, muxer_is(sink, "webp") ? "loop" : "plays", FFMIN(plays, UINT16_MAX), 0);
    // A GIF counts its repeats, and -1 is none.
    if (muxer_is(sink, "gif"))
        av_dict_set_int(&options, "loop",
                        sink->plan->options->still || plays == 1 ? -1 : av_clip(plays - 1, 0, UINT16_MAX), 0);
    ffmpeg_listen();
    int status = libav.avformat_write_header(sink->muxer, &options);
    av_dict_free(&options);
    return check(sink, status, "cannot write", error);
}

// The MXF muxer wants the profile, which the encoders give only as QuickTime's code.
static void name_prores_profile(AVCodecParameters *codec) {
    static const char codes[][5] = {"apco", "apcs", "apcn", "apch", "ap4h", "ap4x"};
    for (int profile = 0; profile < (int)(sizeof codes / sizeof *codes); profile++)
        if (codec->codec_tag == AV_RL32(codes[profile])) codec->profile = profile;
}

static bool set_timecode(VideoSink *sink, double seconds) {
    AVDictionary **own = &sink->stream->metadata, **common = &sink->muxer->metadata;
    if (tracks_input_time(sink->tracks, &seconds))
        return clock_move_timecode(&sink->clock, own, seconds) &&
               clock_move_timecode(&sink->clock, common, seconds);
    const EncoderPlan *plan = sink->plan;
    if ((av_dict_get(*own, "timecode", NULL, 0) || av_dict_get(*common, "timecode", NULL, 0)) &&
        (ffmpeg_listed("*", plan->format->metadata) || ffmpeg_listed("timecode", plan->format->metadata)))
        notes_say(&plan->options->notes, "%s: the timecode is dropped, since the edit breaks its count",
                  plan->name);
    return av_dict_set(own, "timecode", NULL, 0) >= 0 && av_dict_set(common, "timecode", NULL, 0) >= 0;
}

static bool describe_stream(VideoSink *sink, const AVFrame *props, double seconds) {
    const EncoderPlan *plan = sink->plan;
    AVStream *stream = sink->stream;
    stream->time_base = sink->encoder->time_base;
    stream->avg_frame_rate = sink->clock.rate;
    stream->sample_aspect_ratio = sink->encoder->sample_aspect_ratio;
    if (libav.avcodec_parameters_from_context(stream->codecpar, sink->encoder) < 0) return false;
    if (plan->codec_id == AV_CODEC_ID_PRORES) name_prores_profile(stream->codecpar);
    if (plan->format->tagged_encoder && !props_colours_to_metadata(stream)) return false;
    if (sink->tracks && !set_timecode(sink, seconds)) return false;
    if (plan->options->part && plan->source &&
        !manifest_write(*plan->options->part, plan->source->path, plan->source->files, plan->format->muxer,
                        stream))
        return false;
    return props_to_stream(stream, props);
}

static bool start(VideoSink *sink, const Picture *picture, Error *error) {
    const EncoderPlan *plan = sink->plan;
    const AVFrame *first = picture->frame;
    sink->shape = tagging_shape(plan, first->width, first->height);
    sink->props = tagging_for_video(plan, sink->shape);
    if (!sink->props) return media_no_memory(error);
    EncoderSetup setup = {
        .shape = padded_shape(sink),
        .props = sink->props,
        .rate = sink->clock.rate,
        .time_base = sink->clock.base,
        // At 0 an encoder picks its own number, which is more than the cores where that pays.
        .threads = plan->options->threads >= av_cpu_count() ? 0 : plan->options->threads,
        .global_header = sink->muxer->oformat->flags & AVFMT_GLOBALHEADER,
    };
    if (setup.shape.width != first->width || setup.shape.height != first->height)
        notes_say(&plan->options->notes,
                  "%s: %dx%d is padded to %dx%d by repeating the edge, because %s needs even sizes",
                  plan->name, first->width, first->height, setup.shape.width, setup.shape.height,
                  libav.avcodec_get_name(plan->codec_id));
    if (plan->stored == AV_PIX_FMT_PAL8) {
        sink->shape.format = plan->packed;
        sink->palette = palette_create();
        if (!sink->palette) return media_no_memory(error);
    }
    sink->encoder = encoder_open(plan, &setup, error);
    if (!sink->encoder) return false;
    if (is_clear_gif(sink)) av_opt_set(sink->encoder->priv_data, "gifflags", "0", 0);
    if (!describe_stream(sink, sink->props, picture->time.seconds)) return media_no_memory(error);
    return write_header(sink, error);
}

// A transport stream takes any codec, as private data that no player shows.
static bool can_hold(const VideoSink *sink, const char *codec) {
    if (muxer_is(sink, "mpegts")) return ffmpeg_listed(codec, "h264,hevc,mpeg1video,mpeg2video,mpeg4");
    // Only these need their code, which names the profile or the pixel format.
    if (!ffmpeg_listed(codec, "prores,rawvideo")) sink->stream->codecpar->codec_tag = 0;
    return (strcmp(codec, "rawvideo") != 0 || muxer_is(sink, "nut")) &&
           track_is_accepted(sink->muxer, sink->stream);
}

bool video_sink_start_copy(VideoSink *sink, const AVStream *from, double seconds, Error *error) {
    sink->copies = sink->all_placed = true;
    sink->encoder = libav.avcodec_alloc_context3(NULL);
    sink->props = av_frame_alloc();
    if (!sink->encoder || !sink->props ||
        libav.avcodec_parameters_to_context(sink->encoder, from->codecpar) < 0)
        return media_no_memory(error);
    sink->encoder->time_base = sink->clock.base;
    if (from->sample_aspect_ratio.num) sink->encoder->sample_aspect_ratio = from->sample_aspect_ratio;
    sink->props->format = from->codecpar->format;
    const AVDictionaryEntry *alpha = av_dict_get(from->metadata, "alpha_mode", NULL, 0);
    if (!props_from_stream(sink->props, from, error) || !describe_stream(sink, sink->props, seconds) ||
        (alpha && av_dict_set(&sink->stream->metadata, "alpha_mode", alpha->value, 0) < 0))
        return media_no_memory(error);
    const char *codec = libav.avcodec_get_name(sink->plan->codec_id);
    if (!can_hold(sink, codec))
        return error_set(error, "%s: this kind of file cannot hold the parts' %s video; give it their ending",
                         sink->plan->name, codec);
    return write_header(sink, error);
}

bool video_sink_place(VideoSink *sink, FrameTime time, int64_t *start, int64_t *end) {
    bool placed = clock_place(&sink->clock, time, start);
    *end = sink->clock.end;
    return placed;
}

// MP4 takes the video's length from the order of decoding, which misses a gap among the last few frames.
static void keep_length(VideoSink *sink, AVPacket *packet) {
    if (!muxer_is(sink, "mp4,mov") || packet->dts == AV_NOPTS_VALUE) return;
    if (sink->packets++ == 0) sink->first_delay = packet->pts - packet->dts;
    int64_t end = sink->clock.end - sink->first_delay;
    // A small part of a frame is only rounding.
    bool short_of_it = 8 * (end - packet->dts - packet->duration) > packet->duration;
    if (!sink->all_placed || sink->packets != sink->clock.count || !short_of_it) return;
    // Decoding it late, where a longer duration would outlast the clip.
    packet->dts = FFMIN(packet->pts, end - packet->duration);
    packet->duration = end - packet->dts;
}

// FFmpeg's muxer leaves each row of deep chroma a byte short when the width is odd.
static int write_y4m_frame(AVIOContext *bytes, const AVFrame *frame) {
    static const uint8_t marker[] = "FRAME\n";
    libav.avio_write(bytes, marker, sizeof marker - 1);
    for (int k = 0; k < av_pix_fmt_count_planes(frame->format); k++)
        for (int y = 0; y < format_plane_rows(frame->format, k, frame->height); y++)
            libav.avio_write(bytes, frame->data[k] + (ptrdiff_t)y * frame->linesize[k],
                             av_image_get_linesize(frame->format, frame->width, k));
    libav.avio_flush(bytes);
    return bytes->error;
}

bool video_sink_copy(VideoSink *sink, AVPacket *packet, Error *error) {
    keep_length(sink, packet);
    AVRational base = sink->encoder->time_base;
    int status = 0;
    packet->stream_index = sink->stream->index;
    if (sink->tracks && packet->dts != AV_NOPTS_VALUE)
        status = tracks_advance(sink->tracks, av_rescale_q(packet->dts, base, FFMPEG_MICROSECONDS));
    libav.av_packet_rescale_ts(packet, base, sink->stream->time_base);
    ffmpeg_listen();
    if (status >= 0)
        status = muxer_is(sink, "yuv4mpegpipe")
                     ? write_y4m_frame(sink->muxer->pb, (const AVFrame *)packet->data)
                     : libav.av_interleaved_write_frame(sink->muxer, packet);
    libav.av_packet_unref(packet);
    return check(sink, status, "cannot write", error);
}

// A NULL frame ends the video.
static bool encode(VideoSink *sink, const AVFrame *frame, Error *error) {
    AVPacket *packet = sink->packet;
    ffmpeg_listen();
    int status = libav.avcodec_send_frame(sink->encoder, frame);
    while (status >= 0 && (status = libav.avcodec_receive_packet(sink->encoder, packet)) >= 0) {
        packet->duration = clock_duration(&sink->clock, packet->pts);
        if (muxer_is(sink, "webp"))
            ffmpeg_stills_end_webp(packet,
                                   av_rescale_q(sink->clock.end, sink->clock.base, (AVRational){1, 1000}));
        if (is_clear_gif(sink)) ffmpeg_stills_clear_gif(packet);
        // Two frames cannot be reordered, and for so few x265 makes its decoding times from unset memory.
        if (!frame && sink->clock.count <= 2) packet->dts = packet->pts;
        sink->all_placed = !frame;
        if (!video_sink_copy(sink, packet, error)) return false;
    }
    return status == AVERROR(EAGAIN) || status == AVERROR_EOF || check(sink, status, "cannot encode", error);
}

bool video_sink_put(VideoSink *sink, Picture *picture, Error *error) {
    if (!sink->encoder && !start(sink, picture, error)) return false;
    int width = picture->frame->width, height = picture->frame->height;
    if ((width != sink->shape.width || height != sink->shape.height) && !sink->noted_size) {
        sink->noted_size = true;
        notes_say(&sink->plan->options->notes,
                  "%s: frame %lld is %dx%d; frames are scaled to the first size, %dx%d", sink->plan->name,
                  (long long)picture->time.index, width, height, sink->shape.width, sink->shape.height);
    }
    if (!scaler_convert(&sink->scaler, &picture->frame, sink->shape, error)) return false;
    if (sink->palette && !palette_reduce(sink->palette, &picture->frame, error)) return false;
    AVFrame *frame = picture->frame;
    pad_frame(frame, sink->encoder->width, sink->encoder->height);
    encoder_label(sink->encoder, frame);
    return !clock_place(&sink->clock, picture->time, &frame->pts) || encode(sink, frame, error);
}

// These muxers know a frame's delay only from the next frame.
static void set_final_delay(const VideoSink *sink) {
    int64_t duration = sink->clock.recent[(sink->clock.count - 1) % CLOCK_REMEMBERED].duration;
    AVRational delay = av_d2q((double)duration * av_q2d(sink->encoder->time_base), UINT16_MAX);
    if (muxer_is(sink, "gif"))
        av_opt_set_int(sink->muxer->priv_data, "final_delay", FFMIN(duration, UINT16_MAX), 0);
    if (muxer_is(sink, "apng")) av_opt_set_q(sink->muxer->priv_data, "final_delay", delay, 0);
}

bool video_sink_finish(VideoSink *sink, bool cut, Error *error) {
    set_final_delay(sink);
    if (!sink->copies && !encode(sink, NULL, error)) return false;
    int64_t end = av_rescale_q(sink->clock.end, sink->clock.base, FFMPEG_MICROSECONDS);
    int status = sink->tracks ? tracks_finish(sink->tracks, end, cut) : 0;
    if (status >= 0) status = libav.av_write_trailer(sink->muxer);
    libav.avio_flush(sink->muxer->pb);
    return check(sink, status, "cannot write", error);
}

bool video_sink_close(VideoSink *sink, WriteEnding ending, Error *error) {
    tracks_close(sink->tracks);
    libav.avcodec_free_context(&sink->encoder);
    AVIOContext *bytes = sink->muxer ? sink->muxer->pb : NULL;
    libav.avformat_free_context(sink->muxer);
    if (bytes) av_free(bytes->buffer);
    libav.avio_context_free(&bytes);
    libav.av_packet_free(&sink->packet);
    av_frame_free(&sink->props);
    scaler_free(&sink->scaler);
    palette_destroy(sink->palette);
    bool ok = output_close(&sink->file, ending, &sink->plan->options->notes, error);
    free(sink);
    return ok;
}
