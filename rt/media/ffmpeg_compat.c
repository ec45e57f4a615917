// One spelling for the calls that differ between FFmpeg 5.1 and today's.
#include "rt/media/ffmpeg.h"

#include <string.h>

int64_t ffmpeg_frame_duration(const AVFrame *frame) {
#ifdef VPI_AV_FRAME_DURATION
    return frame->duration;
#else
    return frame->pkt_duration;
#endif
}

enum AVFieldOrder ffmpeg_frame_fields(const AVFrame *frame) {
#ifdef AV_FRAME_FLAG_INTERLACED
    bool interlaced = frame->flags & AV_FRAME_FLAG_INTERLACED;
    bool top = frame->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST;
#else
    bool interlaced = frame->interlaced_frame, top = frame->top_field_first;
#endif
    if (!interlaced) return AV_FIELD_PROGRESSIVE;
    return top ? AV_FIELD_TT : AV_FIELD_BB;
}

void ffmpeg_set_frame_fields(AVFrame *frame, enum AVFieldOrder order) {
    bool top = order == AV_FIELD_TT, interlaced = top || order == AV_FIELD_BB;
#ifdef AV_FRAME_FLAG_INTERLACED
    frame->flags &= ~(AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
    frame->flags |= (interlaced ? AV_FRAME_FLAG_INTERLACED : 0) | (top ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0);
#else
    frame->interlaced_frame = interlaced;
    frame->top_field_first = top;
#endif
}

const uint8_t *ffmpeg_stream_data(const AVStream *stream, enum AVPacketSideDataType type, size_t *size) {
#ifdef VPI_AV_CODED_SIDE_DATA
    const AVPacketSideData *found = libav.av_packet_side_data_get(stream->codecpar->coded_side_data,
                                                                  stream->codecpar->nb_coded_side_data, type);
    *size = found ? found->size : 0;
    return found ? found->data : NULL;
#else
    return libav.av_stream_get_side_data(stream, type, size);
#endif
}

bool ffmpeg_add_stream_data(AVStream *stream, enum AVPacketSideDataType type, const uint8_t *data,
                            size_t size) {
#ifdef VPI_AV_CODED_SIDE_DATA
    AVPacketSideData *added = libav.av_packet_side_data_new(
        &stream->codecpar->coded_side_data, &stream->codecpar->nb_coded_side_data, type, size, 0);
    uint8_t *to = added ? added->data : NULL;
#else
    uint8_t *to = libav.av_stream_new_side_data(stream, type, size);
#endif
    if (to) memcpy(to, data, size);
    return to != NULL;
}

bool ffmpeg_is_tiled(const AVFormatContext *format) {
#ifdef VPI_AV_TILE_GRID
    for (unsigned i = 0; i < format->nb_stream_groups; i++)
        if (format->stream_groups[i]->type == AV_STREAM_GROUP_PARAMS_TILE_GRID) return true;
#else
    (void)format;
#endif
    return false;
}

#ifdef VPI_AV_SUPPORTED_CONFIG
static const void *supported(const AVCodec *codec, enum AVCodecConfig config) {
    const void *list = NULL;
    return libav.avcodec_get_supported_config(NULL, codec, config, 0, &list, NULL) < 0 ? NULL : list;
}
#define SUPPORTED(codec, config, field) supported(codec, config)
#else
#define SUPPORTED(codec, config, field) ((codec)->field)
#endif

const enum AVPixelFormat *ffmpeg_pixel_formats(const AVCodec *codec) {
    return SUPPORTED(codec, AV_CODEC_CONFIG_PIX_FORMAT, pix_fmts);
}

const enum AVSampleFormat *ffmpeg_sample_formats(const AVCodec *codec) {
    return SUPPORTED(codec, AV_CODEC_CONFIG_SAMPLE_FORMAT, sample_fmts);
}

const int *ffmpeg_sample_rates(const AVCodec *codec) {
    return SUPPORTED(codec, AV_CODEC_CONFIG_SAMPLE_RATE, supported_samplerates);
}
