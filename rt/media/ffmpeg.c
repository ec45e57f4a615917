#include "rt/media/ffmpeg.h"

#include "lang/limits.h"

#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// FFmpeg has one log for the process, with no pointer of ours in it, so the text is kept for each thread.
static _Thread_local char complaint[256];
static bool verbose;

// Every object that logs starts with its class.
static void record_fault(const void *object) {
    const AVClass *class = *(const AVClass *const *)object;
    if (!class || strcmp(class->class_name, "AVFormatContext") != 0) return;
    const AVFormatContext *demuxer = object;
    DemuxerFaults *faults = demuxer->opaque;
    if (faults && demuxer->pb) *(demuxer->pb->eof_reached ? &faults->at_end : &faults->midway) = true;
}

__attribute__((format(printf, 3, 0))) static void on_log(void *object, int level, const char *format,
                                                         va_list args) {
    if (verbose) {
        va_list copy;
        va_copy(copy, args);
        av_log_default_callback(object, level, format, copy);
        va_end(copy);
    }
    if (level > AV_LOG_ERROR) return;
    if (object) record_fault(object);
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

bool ffmpeg_list_next(const char **list, char *item, size_t size) {
    if (!**list) return false;
    size_t span = strcspn(*list, ",");
    av_strlcpy(item, *list, FFMIN(span + 1, size));
    *list += span + ((*list)[span] == ',');
    return true;
}

AVCodecContext *ffmpeg_decoder_for(const AVCodec *codec, const AVCodecParameters *parameters) {
    AVCodecContext *context = libav.avcodec_alloc_context3(codec);
    if (context && libav.avcodec_parameters_to_context(context, parameters) < 0)
        libav.avcodec_free_context(&context);
    if (context) context->max_pixels = LIMIT_IMAGE_PIXELS;
    return context;
}

bool ffmpeg_add_frame_data(AVFrame *frame, enum AVFrameSideDataType type, const uint8_t *data, size_t size) {
    AVFrameSideData *added = av_frame_new_side_data(frame, type, size);
    if (added) memcpy(added->data, data, size);
    return added != NULL;
}
