#include "rt/media/write/encoder.h"

#include "rt/media/write/tagging.h"

#include <libavutil/avstring.h>
#include <libavutil/mastering_display_metadata.h>
#include <libavutil/opt.h>
#include <stdlib.h>
#include <string.h>

// x265 takes the count of threads as that of the frames to work on at once, and refuses more.
enum { X265_MOST_FRAME_THREADS = 16 };

// Settings as NAME=VALUE:NAME=VALUE, before the user's.
typedef struct {
    const char *encoders, *usual, *lossless;
} EncoderDefaults;

static const EncoderDefaults DEFAULTS[] = {
    {"libx264,libx264rgb", "preset=veryfast:crf=20", "preset=veryfast:qp=0"},
    {"libx265", "preset=veryfast:crf=22", "preset=veryfast:x265-params=lossless\\=1"},
    {"libvpx-vp9", "crf=28:b=0:cpu-used=4:row-mt=1", "lossless=1:cpu-used=4:row-mt=1"},
    {"libvpx", "crf=10:b=20M:cpu-used=4:auto-alt-ref=0", NULL},
    {"libaom-av1", "crf=28:b=0:cpu-used=6:row-mt=1", NULL},
    {"libopenh264", "b=10M", NULL},
    {"mjpeg,mpeg4,mpeg2video,mpeg1video", "q=2:qmin=1", NULL},
    {"libwebp,libwebp_anim", "quality=90", "lossless=1"},
    {"exr", "compression=zip16", "compression=zip16"},
    {"dpx", "", ""},
    {"tiff", "compression_algo=deflate", "compression_algo=deflate"},
};

static const EncoderDefaults *find_defaults(const AVCodec *codec) {
    static const EncoderDefaults none = {"", "", NULL};
    for (size_t i = 0; i < sizeof DEFAULTS / sizeof *DEFAULTS; i++)
        if (ffmpeg_listed(codec->name, DEFAULTS[i].encoders)) return &DEFAULTS[i];
    return &none;
}

bool encoder_has_lossless_mode(const AVCodec *codec) {
    return find_defaults(codec)->lossless != NULL;
}

const AVCodec *encoder_find(const char *names) {
    for (char name[64]; ffmpeg_list_next(&names, name, sizeof name);) {
        const AVCodec *codec = libav.avcodec_find_encoder_by_name(name);
        if (codec) return codec;
    }
    return NULL;
}

static bool set_option(AVCodecContext *encoder, const char *name, const char *value, Error *error) {
    // The ffmpeg command's own shorthand.
    if (strcmp(name, "q") == 0 || strcmp(name, "qscale") == 0) {
        char *end;
        double quality = strtod(value, &end);
        if (end == value || *end || !(quality >= 0 && quality <= 255))
            return error_set(error, "`%s` is not a value for the option `%s` of %s", value, name,
                             encoder->codec->name);
        encoder->flags |= AV_CODEC_FLAG_QSCALE;
        encoder->global_quality = (int)(quality * FF_QP2LAMBDA);
        return true;
    }
    ffmpeg_listen();
    int status = av_opt_set(encoder, name, value, AV_OPT_SEARCH_CHILDREN);
    if (status == AVERROR_OPTION_NOT_FOUND)
        return error_set(error, "%s has no option `%s` (see `ffmpeg -h encoder=%s`)", encoder->codec->name,
                         name, encoder->codec->name);
    return status >= 0 || error_set(error, "`%s` is not a value for the option `%s` of %s", value, name,
                                    encoder->codec->name);
}

// A default quality would override a rate or quantiser that the user asks for.
static bool sets_quality(const EncoderOptions *wanted) {
    for (int i = 0; i < wanted->extra_count; i++)
        if (av_strstart(wanted->extra[i], "b=", NULL) || av_strstart(wanted->extra[i], "qp=", NULL))
            return true;
    return false;
}

// DNxHD proper has a few fixed sizes and bit rates. DNxHR takes any, with a profile for each pixel format.
static const char *dnxhr_settings(enum AVPixelFormat format) {
    if (format_depth(format) <= 8) return "profile=dnxhr_hq";
    return av_pix_fmt_desc_get(format)->log2_chroma_w ? "profile=dnxhr_hqx" : "profile=dnxhr_444";
}

static void set_defaults(AVCodecContext *encoder, const EncoderPlan *plan) {
    const EncoderOptions *wanted = &plan->options->encoder;
    const EncoderDefaults *defaults = find_defaults(encoder->codec);
    const char *text = wanted->lossless && defaults->lossless ? defaults->lossless : defaults->usual;
    if (plan->codec_id == AV_CODEC_ID_DNXHD && !sets_quality(wanted)) text = dnxhr_settings(plan->stored);
    AVDictionary *settings = NULL;
    av_dict_parse_string(&settings, plan->settings ? plan->settings : text, "=", ":", 0);
    Error ignored;
    for (const AVDictionaryEntry *entry = NULL;
         (entry = av_dict_get(settings, "", entry, AV_DICT_IGNORE_SUFFIX));)
        if (!sets_quality(wanted) || !ffmpeg_listed(entry->key, "crf,q"))
            set_option(encoder, entry->key, entry->value, &ignored);
    av_dict_free(&settings);
    if (encoder->codec_id != AV_CODEC_ID_HEVC) return;
    // x265 writes to standard error by itself.
    if (av_opt_get_dict_val(encoder->priv_data, "x265-params", 0, &settings) < 0) return;
    av_dict_set(&settings, "log-level", "none", 0);
    av_opt_set_dict_val(encoder->priv_data, "x265-params", settings, 0);
    av_dict_free(&settings);
}

static bool set_user_options(AVCodecContext *encoder, const EncoderOptions *wanted, Error *error) {
    if (wanted->crf && !set_option(encoder, "crf", wanted->crf, error)) return false;
    if (wanted->preset && !set_option(encoder, "preset", wanted->preset, error)) return false;
    for (int i = 0; i < wanted->extra_count; i++) {
        const char *setting = wanted->extra[i], *equals = strchr(setting, '=');
        if (!equals) return error_set(error, "--encoder %s: expected NAME=VALUE", setting);
        char name[128];
        av_strlcpy(name, setting, FFMIN((size_t)(equals - setting) + 1, sizeof name));
        if (!set_option(encoder, name, equals + 1, error)) return false;
    }
    return true;
}

static long long in_units(AVRational value, int units) {
    return value.den > 0 ? av_rescale(value.num, units, value.den) : 0;
}

// Televisions look for HDR metadata in the bitstream, and older FFmpeg does not hand it to x264 or x265.
static bool set_hdr_options(AVCodecContext *encoder, const AVFrame *props) {
    bool x265 = strcmp(encoder->codec->name, "libx265") == 0;
    if (!x265 && strcmp(encoder->codec->name, "libx264") != 0) return true;
    const char *option = x265 ? "x265-params" : "x264-params";
    AVDictionary *settings = NULL;
    bool ok = av_opt_get_dict_val(encoder->priv_data, option, 0, &settings) >= 0;
    char text[256];

    const AVFrameSideData *data = av_frame_get_side_data(props, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
    const AVMasteringDisplayMetadata *display = data ? (const void *)data->data : NULL;
    if (ok && display && display->has_primaries && display->has_luminance) {
        text[0] = '\0';
        for (int i = 0; i < 3; i++) {
            const AVRational *point = display->display_primaries[(i + 1) % 3];
            av_strlcatf(text, sizeof text, "%c(%lld,%lld)", "GBR"[i], in_units(point[0], 50000),
                        in_units(point[1], 50000));
        }
        av_strlcatf(text, sizeof text, "WP(%lld,%lld)L(%lld,%lld)", in_units(display->white_point[0], 50000),
                    in_units(display->white_point[1], 50000), in_units(display->max_luminance, 10000),
                    in_units(display->min_luminance, 10000));
        ok = av_dict_set(&settings, x265 ? "master-display" : "mastering-display", text,
                         AV_DICT_DONT_OVERWRITE) >= 0;
    }
    data = av_frame_get_side_data(props, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
    if (ok && data) {
        const AVContentLightMetadata *light = (const void *)data->data;
        snprintf(text, sizeof text, "%u,%u", light->MaxCLL, light->MaxFALL);
        ok = av_dict_set(&settings, x265 ? "max-cll" : "cll", text, AV_DICT_DONT_OVERWRITE) >= 0;
    }
    ok = ok && av_opt_set_dict_val(encoder->priv_data, option, settings, 0) >= 0;
    av_dict_free(&settings);
    return ok;
}

// After the user's options, which have had their say in the shape.
static void set_conversion(const EncoderPlan *plan, const EncoderSetup *setup, AVCodecContext *encoder) {
    AvframeShape shape = setup->shape;
    encoder->colorspace = shape.matrix;
    encoder->color_range = shape.range;
    if (!setup->props || !format_is_yuv(shape.format) || !plan->format->muxer) return;
    // Players guess differently for untagged video. Left untagged, it gets the same guess as the input did.
    bool follows = encoder_follows_yuv(plan);
    bool untagged = plan->wishes.has_matrix ? plan->wishes.matrix == AVCOL_SPC_UNSPECIFIED
                                            : follows && setup->props->colorspace == AVCOL_SPC_UNSPECIFIED;
    if (untagged && shape.matrix == format_usual_matrix(shape.height))
        encoder->colorspace = AVCOL_SPC_UNSPECIFIED;
    if (follows && setup->props->color_range == AVCOL_RANGE_UNSPECIFIED && shape.range == AVCOL_RANGE_MPEG &&
        plan->wishes.range == AVCOL_RANGE_UNSPECIFIED)
        encoder->color_range = AVCOL_RANGE_UNSPECIFIED;
}

static void set_labels(const EncoderPlan *plan, const EncoderSetup *setup, AVCodecContext *encoder) {
    const AVFrame *props = setup->props;
    if (!props) return;
    encoder->color_primaries = props->color_primaries;
    encoder->color_trc = props->color_trc;
    encoder->sample_aspect_ratio = props->sample_aspect_ratio;
    if (encoder_follows_yuv(plan) && plan->format->muxer && av_pix_fmt_desc_get(plan->stored)->log2_chroma_w)
        encoder->chroma_sample_location = props->chroma_location;
    if (!setup->shape.interlaced) return;
    encoder->field_order = ffmpeg_frame_fields(props);
    if (tagging_codes_fields(plan))
        encoder->flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
}

static AVCodecContext *configure(const EncoderPlan *plan, const EncoderSetup *setup, bool user,
                                 Error *error) {
    AVCodecContext *encoder = libav.avcodec_alloc_context3(plan->codec);
    if (!encoder) {
        media_no_memory(error);
        return NULL;
    }
    encoder->pix_fmt = plan->stored;
    encoder->width = setup->shape.width;
    encoder->height = setup->shape.height;
    encoder->framerate = setup->rate;
    encoder->time_base = setup->time_base;
    encoder->thread_count = setup->threads;
    if (setup->global_header) encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    // Version 3 has checksums and the slices that threads need, but garbles a picture too thin to slice.
    if (plan->codec_id == AV_CODEC_ID_FFV1)
        encoder->level = FFMIN(encoder->width, encoder->height) < 16 ? 1 : 3;
    // MP4 takes a frame's duration, and the video's, from the order of decoding.
    if (plan->source && plan->source->uneven && !plan->options->encoder.fps) encoder->max_b_frames = 0;
    set_labels(plan, setup, encoder);
    set_defaults(encoder, plan);
    if ((user && !set_user_options(encoder, &plan->options->encoder, error)) ||
        (setup->props && !set_hdr_options(encoder, setup->props) && !media_no_memory(error)))
        libav.avcodec_free_context(&encoder);
    if (!encoder) return NULL;
    set_conversion(plan, setup, encoder);
    if (strcmp(plan->codec->name, "libx265") == 0)
        encoder->thread_count = FFMIN(encoder->thread_count, X265_MOST_FRAME_THREADS);
    return encoder;
}

static bool start(const EncoderPlan *plan, AVCodecContext *encoder, Error *error) {
    ffmpeg_listen();
    int status = libav.avcodec_open2(encoder, plan->codec, NULL);
    char what[128];
    snprintf(what, sizeof what, "cannot start %s", plan->codec->name);
    return status >= 0 || ffmpeg_fail(error, plan->name, what, status);
}

AVCodecContext *encoder_open(const EncoderPlan *plan, const EncoderSetup *setup, Error *error) {
    AVCodecContext *encoder = configure(plan, setup, true, error);
    if (encoder && !start(plan, encoder, error)) libav.avcodec_free_context(&encoder);
    return encoder;
}

void encoder_label(const AVCodecContext *encoder, AVFrame *frame) {
    frame->format = encoder->pix_fmt;
    frame->colorspace = encoder->colorspace;
    frame->color_range = encoder->color_range;
    frame->color_primaries = encoder->color_primaries;
    frame->color_trc = encoder->color_trc;
    frame->chroma_location = encoder->chroma_sample_location;
    frame->sample_aspect_ratio = encoder->sample_aspect_ratio;
    frame->quality = encoder->global_quality;
    ffmpeg_set_frame_fields(frame, encoder->field_order);
}

// The size is not known yet, so a trial at another one counts only if it works without the user's settings.
bool encoder_try_options(const EncoderPlan *plan, Error *error) {
    const EncoderOptions *wanted = &plan->options->encoder;
    if (!wanted->crf && !wanted->preset && !wanted->extra_count) return true;
    EncoderSetup setup = {
        .shape = tagging_shape(plan, 256, 128), .rate = {25, 1}, .time_base = {1, 25}, .threads = 1};
    AVCodecContext *encoder = configure(plan, &setup, true, error);
    if (!encoder) return false;
    bool ok = start(plan, encoder, error);
    libav.avcodec_free_context(&encoder);
    if (ok) return true;
    Error ignored;
    encoder = configure(plan, &setup, false, &ignored);
    ok = !encoder || !start(plan, encoder, &ignored);
    libav.avcodec_free_context(&encoder);
    return ok;
}
