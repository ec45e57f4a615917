// FFmpeg's messages, and one spelling for the calls that differ between FFmpeg 5.1 and today's.
#ifndef VPI_RT_MEDIA_FFMPEG_H
#define VPI_RT_MEDIA_FFMPEG_H

#include "rt/media/libav.h"

#include <libavutil/pixdesc.h>

#define FFMPEG_MICROSECONDS ((AVRational){1, AV_TIME_BASE})

// Readers and indexes all use this, so that their times are equal to the last bit.
static inline double ticks_to_seconds(int64_t ticks, AVRational base) {
    return (double)ticks * base.num / base.den;
}

// Stops FFmpeg's libraries from printing, unless VPI_FFMPEG_LOG is set, and forgets this thread's complaints.
void ffmpeg_listen(void);
// Matroska's demuxer passes over damage, and reports a file that is cut short as simply ending. It only logs
// an error. Where a demuxer's `opaque` points to one of these, its errors are recorded there.
typedef struct {
    bool at_end, midway;
} DemuxerFaults;

// Sets "PATH: WHAT: CAUSE" from a negative status and the first complaint. Always returns false.
bool ffmpeg_fail(Error *error, const char *path, const char *what, int status);
bool media_no_memory(Error *error);
// Reads "25", "29.97" or "30000/1001".
bool ffmpeg_parse_rate(const char *text, AVRational *rate, Error *error);
// Whether `name` is in a comma-separated list, in any case. Names come from users and files, and
// av_match_name would find "raw,lzw" in "raw,lzw,deflate".
bool ffmpeg_listed(const char *name, const char *list);
// Copies the first item of such a list, and moves past it. False at the end.
bool ffmpeg_list_next(const char **list, char *item, size_t size);
// A decoder that is yet to be opened. NULL when memory runs out.
AVCodecContext *ffmpeg_decoder_for(const AVCodec *codec, const AVCodecParameters *parameters);
// Copies the data. False when memory runs out.
bool ffmpeg_add_frame_data(AVFrame *frame, enum AVFrameSideDataType type, const uint8_t *data, size_t size);

int64_t ffmpeg_frame_duration(const AVFrame *frame);
enum AVFieldOrder ffmpeg_frame_fields(const AVFrame *frame);
void ffmpeg_set_frame_fields(AVFrame *frame, enum AVFieldOrder order);
const uint8_t *ffmpeg_stream_data(const AVStream *stream, enum AVPacketSideDataType type, size_t *size);
bool ffmpeg_add_stream_data(AVStream *stream, enum AVPacketSideDataType type, const uint8_t *data,
                            size_t size);
// Whether the picture is stored as a grid of separate streams, as in HEIC.
bool ffmpeg_is_tiled(const AVFormatContext *format);

// Terminated as in AVCodec; NULL when anything goes.
const enum AVPixelFormat *ffmpeg_pixel_formats(const AVCodec *codec);
const enum AVSampleFormat *ffmpeg_sample_formats(const AVCodec *codec);
const int *ffmpeg_sample_rates(const AVCodec *codec);

#endif
