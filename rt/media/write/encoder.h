// Chooses how an output is encoded, and makes its encoder.
#ifndef VPI_RT_MEDIA_WRITE_ENCODER_H
#define VPI_RT_MEDIA_WRITE_ENCODER_H

#include "rt/media/avframe.h"
#include "rt/media/pixel_format.h"
#include "rt/media/read/source.h"
#include "rt/media/write/formats.h"
#include "rt/media/write/writer.h"

// What the user's options ask of the colours. Zeroed asks nothing.
typedef struct {
    bool has_matrix;
    enum AVColorSpace matrix;
    enum AVColorRange range;
    enum AVColorTransferCharacteristic transfer;
    enum AVColorPrimaries primaries;
} ColourWishes;

typedef struct StillFormat StillFormat;

typedef struct {
    int quality, level;
    const char *compression;
} StillSettings;

typedef struct {
    const char *name; // of the output, for messages
    const WriterOptions *options;
    const MediaSource *source; // NULL when nothing is followed
    const OutputFormat *format;
    enum AVCodecID codec_id;
    const AVCodec *codec;      // NULL where FFmpeg has no part in it, and may not be loaded
    enum AVPixelFormat stored; // what the encoder takes
    enum AVPixelFormat packed; // what picture_pack makes: the same where it can
    const char *settings;      // in place of the encoder's usual ones; may be NULL
    ColourWishes wishes;
    const StillFormat *still_format; // NULL unless it is an image that FFmpeg does not encode
    StillSettings still_settings;
} EncoderPlan;

// Refuses options that cannot work. `options` is borrowed.
bool encoder_plan(EncoderPlan *plan, const char *name, const OutputFormat *format,
                  const WriterOptions *options, Error *error);
// Likewise, for another source than the one that is followed. It may be NULL.
bool encoder_plan_for(EncoderPlan *plan, const char *name, const OutputFormat *format,
                      const WriterOptions *options, const MediaSource *source, Error *error);
// Names what the input has and this output cannot hold.
void encoder_note_losses(const EncoderPlan *plan);
// Whether the output follows a video that is stored as YUV.
static inline bool encoder_follows_yuv(const EncoderPlan *plan) {
    return plan->source && (plan->source->is_video || plan->source->made_yuv) &&
           format_is_yuv(plan->source->props->format);
}

typedef struct {
    AvframeShape shape;
    const AVFrame *props; // may be NULL
    AVRational rate, time_base;
    int threads;
    bool global_header;
} EncoderSetup;

AVCodecContext *encoder_open(const EncoderPlan *plan, const EncoderSetup *setup, Error *error);
// Refuses the user's settings if the encoder does.
bool encoder_try_options(const EncoderPlan *plan, Error *error);
bool encoder_has_lossless_mode(const AVCodec *codec);
// Makes the frame agree with the encoder in all but its pixels and time.
void encoder_label(const AVCodecContext *encoder, AVFrame *frame);
// The first of a comma-separated list that this FFmpeg has, or NULL.
const AVCodec *encoder_find(const char *names);

#endif
