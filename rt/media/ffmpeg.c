#include "rt/media/ffmpeg.h"

#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// FFmpeg has one log for the process, with no pointer of ours in it, so the text is kept for each thread.
static _Thread_local char complaint[256];
static _Thread_local bool heard_truncation, heard_skip;
static bool verbose;

__attribute__((format(printf, 3, 0))) static void on_log(void *object, int level, const char *format,
                                                         va_list args) {
    if (verbose) {
        va_list copy;
        va_copy(copy, args);
        av_log_default_callback(object, level, format, copy);
        va_end(copy);
    }
    if (level > AV_LOG_ERROR) return;
    if (strstr(format, "File ended prematurely")) heard_truncation = true;
    if (strstr(format, "EBML") || strstr(format, "master element") || strstr(format, "track number"))
        heard_skip = true;
    if (complaint[0]) return;
    vsnprintf(complaint, sizeof complaint, format, args);
    size_t length = 0;
    while ((unsigned char)complaint[length] >= ' ') length++;
    while (length && strchr(". ", complaint[length - 1])) length--;
    complaint[length] = '\0';
}

static void install_log(void) {
    verbose = getenv("VPI_FFMPEG_LOG") != NULL;
    av_log_set_callback(on_log);
}

void ffmpeg_listen(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_log);
    complaint[0] = '\0';
    heard_truncation = heard_skip = false;
}

bool ffmpeg_heard_truncation(void) {
    return heard_truncation;
}

bool ffmpeg_heard_skip(void) {
    return heard_skip;
}

bool ffmpeg_fail(Error *error, const char *path, const char *what, int status) {
    char cause[AV_ERROR_MAX_STRING_SIZE];
    av_strerror(status, cause, sizeof cause);
    bool vague = status == AVERROR_INVALIDDATA || status == AVERROR(EINVAL) || status == AVERROR_EXTERNAL ||
                 status == AVERROR_PATCHWELCOME || status == AVERROR_UNKNOWN || status == -1;
    return error_set(error, "%s: %s: %s", path, what, vague && complaint[0] ? complaint : cause);
}

bool media_no_memory(Error *error) {
    return error_set(error, "out of memory");
}

bool ffmpeg_parse_rate(const char *text, AVRational *rate, Error *error) {
    ffmpeg_listen();
    if (av_parse_video_rate(rate, text) >= 0 && av_q2d(*rate) >= 0.001 && av_q2d(*rate) <= 1000) return true;
    return error_set(error, "--fps %s: expected a rate from 0.001 to 1000, such as 25 or 30000/1001", text);
}

bool ffmpeg_listed(const char *name, const char *list) {
    size_t length = strlen(name);
    while (list && *list) {
        size_t span = strcspn(list, ",");
        if (span == length && av_strncasecmp(name, list, span) == 0) return true;
        list += span + (list[span] == ',');
    }
    return false;
}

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
    const AVPacketSideData *found = av_packet_side_data_get(stream->codecpar->coded_side_data,
                                                            stream->codecpar->nb_coded_side_data, type);
    *size = found ? found->size : 0;
    return found ? found->data : NULL;
#else
    return av_stream_get_side_data(stream, type, size);
#endif
}

bool ffmpeg_add_stream_data(AVStream *stream, enum AVPacketSideDataType type, const uint8_t *data,
                            size_t size) {
#ifdef VPI_AV_CODED_SIDE_DATA
    AVPacketSideData *added = av_packet_side_data_new(&stream->codecpar->coded_side_data,
                                                      &stream->codecpar->nb_coded_side_data, type, size, 0);
    uint8_t *to = added ? added->data : NULL;
#else
    uint8_t *to = av_stream_new_side_data(stream, type, size);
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
    return avcodec_get_supported_config(NULL, codec, config, 0, &list, NULL) < 0 ? NULL : list;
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
