#include "rt/media/write/tagging.h"

#include "rt/media/props.h"

#include <libavutil/avstring.h>
#include <libavutil/opt.h>
#include <string.h>

typedef struct {
    const char *codecs;
    unsigned holds;
    enum AVColorRange range; // the only one that it is decoded with, or unspecified
    const char *matrices;    // likewise; NULL for any
} Bitstream;

#define LIMITED AVCOL_RANGE_MPEG
#define EITHER AVCOL_RANGE_UNSPECIFIED

// As FFmpeg's encoders write them. Any other codec leaves it all to the container.
static const Bitstream BITSTREAMS[] = {
    {"h264", VIDEO_HAS_COLOUR | VIDEO_HAS_HDR | VIDEO_HAS_FIELDS | VIDEO_HAS_ASPECT, EITHER, NULL},
    {"hevc", VIDEO_HAS_COLOUR | VIDEO_HAS_HDR | VIDEO_HAS_ASPECT, EITHER, NULL},
    {"av1", VIDEO_HAS_COLOUR, EITHER, NULL},
    {"vp9", VIDEO_HAS_MATRIX | VIDEO_HAS_RANGE, EITHER, "bt470bg,smpte170m,bt709,smpte240m,bt2020nc"},
    {"vp8,webp,theora", VIDEO_HAS_MATRIX, LIMITED, "bt470bg"},
    {"mjpeg", VIDEO_HAS_MATRIX | VIDEO_HAS_ASPECT, AVCOL_RANGE_JPEG, "bt470bg"},
    {"prores", VIDEO_HAS_MATRIX | VIDEO_HAS_TRANSFER | VIDEO_HAS_FIELDS, LIMITED, "smpte170m,bt709,bt2020nc"},
    {"dnxhd", VIDEO_HAS_MATRIX, LIMITED, "bt709"},
    {"utvideo", VIDEO_HAS_MATRIX, LIMITED, "bt470bg,bt709"},
    {"mpeg2video", VIDEO_HAS_MATRIX | VIDEO_HAS_TRANSFER | VIDEO_HAS_FIELDS | VIDEO_HAS_ASPECT, LIMITED,
     NULL},
    {"mpeg4,dvvideo", VIDEO_HAS_FIELDS | VIDEO_HAS_ASPECT, LIMITED, NULL},
    {"mpeg1video,h263,h263p,flv1,msmpeg4v2,msmpeg4v3,wmv1,wmv2,cfhd,v210,speedhq", 0, LIMITED, NULL},
    {"ffv1", VIDEO_HAS_FIELDS | VIDEO_HAS_ASPECT, EITHER, NULL},
    {"wrapped_avframe", VIDEO_HAS_FIELDS, EITHER, NULL},
    {"apng", VIDEO_HAS_TRANSFER | VIDEO_HAS_ASPECT, EITHER, NULL},
};

static Bitstream bitstream_of(const EncoderPlan *plan) {
    for (size_t i = 0; plan->codec && i < sizeof BITSTREAMS / sizeof *BITSTREAMS; i++)
        if (ffmpeg_listed(libav.avcodec_get_name(plan->codec_id), BITSTREAMS[i].codecs)) return BITSTREAMS[i];
    return (Bitstream){0};
}

static bool holds(const EncoderPlan *plan, unsigned what) {
    return (plan->format->holds | bitstream_of(plan).holds) & what;
}

static bool is_601(enum AVColorSpace matrix) {
    return matrix == AVCOL_SPC_BT470BG || matrix == AVCOL_SPC_SMPTE170M;
}

static bool same_matrix(enum AVColorSpace a, enum AVColorSpace b) {
    return a == b || (is_601(a) && is_601(b));
}

// Whether the transfer and the primaries are near enough to those that players assume.
static bool has_usual_colours(const AVFrame *props) {
    return ffmpeg_listed(
               av_color_transfer_name(props->color_trc),
               "unknown,bt709,bt470m,bt470bg,smpte170m,smpte240m,iec61966-2-1,bt2020-10,bt2020-12") &&
           ffmpeg_listed(av_color_primaries_name(props->color_primaries),
                         "unknown,bt709,bt470bg,smpte170m,smpte240m");
}

static bool is_interlaced(const AVFrame *props) {
    return ffmpeg_frame_fields(props) != AV_FIELD_PROGRESSIVE;
}

bool tagging_is_needed(const MediaSource *source) {
    const AVFrame *props = source->props;
    return !same_matrix(source->matrix, format_usual_matrix(props->height)) ||
           props->color_range == AVCOL_RANGE_JPEG || !has_usual_colours(props) || is_interlaced(props);
}

// x264 and x265 have names of their own for the same four options.
static void read_private_wishes(AVCodecContext *wishes, const char *text) {
    static const char *const names[][2] = {{"colormatrix", "colorspace"},
                                           {"transfer", "color_trc"},
                                           {"colorprim", "color_primaries"},
                                           {"range", "color_range"},
                                           {"fullrange", "color_range"}};
    AVDictionary *settings = NULL;
    av_dict_parse_string(&settings, text, "=", ":", 0);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const AVDictionaryEntry *entry = av_dict_get(settings, names[i][0], NULL, 0);
        if (!entry) continue;
        const char *value = entry->value;
        if (strcmp(names[i][1], "color_range") == 0)
            value = ffmpeg_listed(value, "full,pc,on,true,1") ? "pc" : "tv";
        av_opt_set(wishes, names[i][1], value, 0);
    }
    av_dict_free(&settings);
}

bool tagging_read_wishes(EncoderPlan *plan, Error *error) {
    AVCodecContext *wishes = libav.avcodec_alloc_context3(NULL);
    if (!wishes) return media_no_memory(error);
    wishes->colorspace = AVCOL_SPC_RESERVED;
    wishes->color_trc = AVCOL_TRC_RESERVED0;
    wishes->color_primaries = AVCOL_PRI_RESERVED0;
    const EncoderOptions *options = &plan->options->encoder;
    Tags changes = plan->format->muxer ? plan->options->changes : 0;
    if (tags_get(changes, TAGS_MATRIX))
        wishes->colorspace = (enum AVColorSpace)tags_get(changes, TAGS_MATRIX);
    if (tags_get(changes, TAGS_RANGE)) wishes->color_range = (enum AVColorRange)tags_get(changes, TAGS_RANGE);
    // A bad value is reported when the encoder is tried.
    for (int i = 0; i < options->extra_count; i++) {
        char name[32];
        size_t length = strcspn(options->extra[i], "=");
        const char *value = options->extra[i] + length + (options->extra[i][length] != '\0');
        av_strlcpy(name, options->extra[i], FFMIN(length + 1, sizeof name));
        if (ffmpeg_listed(name, "colorspace,color_range,color_trc,color_primaries"))
            av_opt_set(wishes, name, value, 0);
        if (ffmpeg_listed(name, "x264-params,x264opts,x265-params")) read_private_wishes(wishes, value);
    }
    plan->wishes = (ColourWishes){wishes->colorspace != AVCOL_SPC_RESERVED, wishes->colorspace,
                                  wishes->color_range, wishes->color_trc, wishes->color_primaries};
    libav.avcodec_free_context(&wishes);
    const char *matrix = av_color_space_name(plan->wishes.matrix);
    if (!plan->wishes.has_matrix || !format_is_yuv(plan->stored) ||
        (encoder_follows_yuv(plan) && plan->wishes.matrix == plan->source->matrix) ||
        (matrix && ffmpeg_listed(matrix, "unknown,bt709,bt470bg,smpte170m,smpte240m,fcc,bt2020nc")))
        return true;
    return error_set(error,
                     "%s: cannot convert to the matrix %s; bt709, bt470bg, smpte170m, smpte240m, fcc and "
                     "bt2020nc are known",
                     plan->name, matrix ? matrix : "that was asked for");
}

static enum AVColorSpace choose_matrix(const EncoderPlan *plan, int height) {
    enum AVColorSpace usual = format_usual_matrix(height), matrix = usual;
    if (encoder_follows_yuv(plan) && (holds(plan, VIDEO_HAS_MATRIX) || plan->options->yuv))
        matrix = plan->source->matrix;
    if (plan->wishes.has_matrix)
        matrix = plan->wishes.matrix == AVCOL_SPC_UNSPECIFIED ? usual : plan->wishes.matrix;
    const char *allowed = bitstream_of(plan).matrices, *name = av_color_space_name(matrix);
    if (!allowed || (name && ffmpeg_listed(name, allowed))) return matrix;
    if (!is_601(matrix) && ffmpeg_listed(av_color_space_name(usual), allowed)) return usual;
    if (ffmpeg_listed("smpte170m", allowed)) return AVCOL_SPC_SMPTE170M;
    return ffmpeg_listed("bt470bg", allowed) ? AVCOL_SPC_BT470BG : AVCOL_SPC_BT709;
}

static enum AVColorRange choose_range(const EncoderPlan *plan) {
    if (format_plain(plan->stored) != plan->stored) return AVCOL_RANGE_JPEG;
    if (bitstream_of(plan).range != EITHER) return bitstream_of(plan).range;
    if (plan->wishes.range != AVCOL_RANGE_UNSPECIFIED) return plan->wishes.range;
    bool full = encoder_follows_yuv(plan) && plan->source->props->color_range == AVCOL_RANGE_JPEG;
    return full && (holds(plan, VIDEO_HAS_RANGE) || plan->options->yuv) ? AVCOL_RANGE_JPEG : LIMITED;
}

bool tagging_codes_fields(const EncoderPlan *plan) {
    return ffmpeg_listed(plan->codec->name, "libx264,libx264rgb,mpeg2video,mpeg4,prores,prores_aw,prores_ks");
}

static bool stays_interlaced(const EncoderPlan *plan, int height) {
    const AVFrame *props = plan->source && plan->format->muxer ? plan->source->props : NULL;
    if (!props || !is_interlaced(props) || height != props->height) return false;
    // A decoder that does not know of the fields would mix their chroma.
    if (av_pix_fmt_desc_get(plan->stored)->log2_chroma_h)
        return height % 4 == 0 && (bitstream_of(plan).holds & VIDEO_HAS_FIELDS);
    return height % 2 == 0 && holds(plan, VIDEO_HAS_FIELDS);
}

// Most programs take grey for full range whatever its tag, so only grey that was limited stays so.
static enum AVColorRange choose_grey_range(const EncoderPlan *plan) {
    const AVFrame *input = plan->options->follow ? reader_source(plan->options->follow)->props : NULL;
    bool limited = input && format_is_grey(input->format) && input->color_range == LIMITED;
    return limited ? choose_range(plan) : AVCOL_RANGE_JPEG;
}

AvframeShape tagging_shape(const EncoderPlan *plan, int width, int height) {
    AvframeShape shape = {format_plain(plan->stored),    width, height, AVCOL_SPC_RGB, AVCOL_RANGE_JPEG,
                          stays_interlaced(plan, height)};
    if (format_is_grey(shape.format)) shape.matrix = AVCOL_SPC_UNSPECIFIED;
    // Grey may be the luma of a script's YUV.
    if (!format_is_yuv(shape.format) && !format_is_yuv(plan->packed)) return shape;
    shape.matrix = choose_matrix(plan, height);
    shape.range = format_is_yuv(shape.format) ? choose_range(plan) : choose_grey_range(plan);
    return shape;
}

static void note_conversion(const EncoderPlan *plan, AvframeShape shape) {
    const Notes *notes = &plan->options->notes;
    const char *matrix = av_color_space_name(shape.matrix), *codec = libav.avcodec_get_name(plan->codec_id);
    ColourWishes wishes = plan->wishes;
    // A script's own planes are to stay as they are.
    if (plan->options->yuv && plan->source && encoder_follows_yuv(plan)) {
        if (!wishes.has_matrix) wishes.has_matrix = true, wishes.matrix = plan->source->matrix;
        if (!wishes.range && plan->source->props->color_range == AVCOL_RANGE_JPEG)
            wishes.range = AVCOL_RANGE_JPEG;
    }
    if (wishes.has_matrix && wishes.matrix != AVCOL_SPC_UNSPECIFIED) {
        if (!same_matrix(wishes.matrix, shape.matrix))
            notes_say(notes, "%s: the matrix is %s, since %s cannot have %s", plan->name, matrix, codec,
                      av_color_space_name(wishes.matrix));
        else if (!holds(plan, VIDEO_HAS_MATRIX) &&
                 !same_matrix(shape.matrix, format_usual_matrix(shape.height)))
            notes_say(notes, "%s: it cannot say that its matrix is %s, so tell the program that reads it",
                      plan->name, matrix);
    } else if (!wishes.has_matrix && plan->source && encoder_follows_yuv(plan) &&
               plan->source->props->colorspace != AVCOL_SPC_UNSPECIFIED &&
               !same_matrix(plan->source->matrix, shape.matrix)) {
        // Between the two common matrices a viewer sees no change, but raw frames go to programs that are
        // told.
        enum AVColorSpace from = plan->source->matrix;
        if ((!is_601(from) && from != AVCOL_SPC_BT709) || ffmpeg_listed(codec, "wrapped_avframe,rawvideo"))
            notes_say(notes, "%s: the matrix is converted from %s, which it cannot name, to %s", plan->name,
                      av_color_space_name(from) ? av_color_space_name(from) : "one", matrix);
    }
    if (wishes.range != AVCOL_RANGE_UNSPECIFIED && wishes.range != shape.range)
        notes_say(notes, "%s: the range is %s, since %s in %s has no other", plan->name,
                  av_color_range_name(shape.range), codec, av_get_pix_fmt_name(plan->stored));
    else if (wishes.range == AVCOL_RANGE_JPEG && bitstream_of(plan).range == EITHER &&
             !holds(plan, VIDEO_HAS_RANGE))
        notes_say(notes, "%s: it cannot say that its range is full, so tell the program that reads it",
                  plan->name);
}

static bool drop_side_data(AVFrame *props, enum AVFrameSideDataType first, enum AVFrameSideDataType second) {
    bool had = av_frame_get_side_data(props, first) || av_frame_get_side_data(props, second);
    av_frame_remove_side_data(props, first);
    av_frame_remove_side_data(props, second);
    return had;
}

static void choose_colours(const EncoderPlan *plan, AVFrame *props) {
    const Notes *notes = &plan->options->notes;
    ColourWishes wishes = plan->wishes;
    if (wishes.transfer != AVCOL_TRC_RESERVED0 && av_color_transfer_name(wishes.transfer))
        props->color_trc = wishes.transfer;
    if (wishes.primaries != AVCOL_PRI_RESERVED0 && av_color_primaries_name(wishes.primaries))
        props->color_primaries = wishes.primaries;
    if (!has_usual_colours(props) && !holds(plan, VIDEO_HAS_TRANSFER))
        notes_say(notes, "%s: the transfer (%s) and the primaries (%s) are %s; .mp4 and .mkv can keep them",
                  plan->name, av_color_transfer_name(props->color_trc),
                  av_color_primaries_name(props->color_primaries),
                  plan->format->tagged_encoder ? "in metadata that only vpi reads" : "dropped");
    bool relabelled = wishes.transfer != AVCOL_TRC_RESERVED0 && !format_is_hdr(wishes.transfer);
    if ((relabelled || !holds(plan, VIDEO_HAS_HDR)) &&
        drop_side_data(props, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL) &&
        !relabelled)
        notes_say(notes, "%s: the HDR metadata is dropped; .mp4 and .mkv can keep it", plan->name);
}

static bool user_sets_aspect(const EncoderOptions *options) {
    for (int i = 0; i < options->extra_count; i++)
        if (av_strstart(options->extra[i], "aspect=", NULL) || av_strstart(options->extra[i], "sar=", NULL))
            return true;
    return false;
}

static void choose_geometry(const EncoderPlan *plan, AvframeShape shape, AVFrame *props) {
    const Notes *notes = &plan->options->notes;
    if (!holds(plan, VIDEO_HAS_PROJECTION) &&
        drop_side_data(props, AV_FRAME_DATA_SPHERICAL, AV_FRAME_DATA_STEREO3D))
        notes_say(notes, "%s: the 360-degree or stereo layout is dropped; .mp4 and .mkv can keep it",
                  plan->name);
    if (is_interlaced(props) && !shape.interlaced) {
        notes_say(notes, "%s: the interlacing is dropped, so both fields show at once", plan->name);
        ffmpeg_set_frame_fields(props, AV_FIELD_PROGRESSIVE);
    }
    AVRational aspect = props->sample_aspect_ratio;
    if (aspect.num <= 0 || aspect.num == aspect.den || user_sets_aspect(&plan->options->encoder)) return;
    AVRational shown = props->sample_aspect_ratio = props_aspect(props, shape.width, shape.height);
    bool swapped = shape.width == props->height && shape.height == props->width;
    if (!holds(plan, VIDEO_HAS_ASPECT))
        notes_say(notes, "%s: the pixel aspect %d:%d is dropped, so the picture shows out of shape",
                  plan->name, shown.num, shown.den);
    else if (!swapped && (shape.width > shape.height) != (props->width > props->height))
        notes_say(notes,
                  "%s: the picture is taken %sto be turned, so its pixel aspect is %d:%d; otherwise give "
                  "--encoder aspect=%d/%d",
                  plan->name, shown.num == aspect.num ? "not " : "", shown.num, shown.den, shown.den,
                  shown.num);
}

AVFrame *tagging_for_video(const EncoderPlan *plan, AvframeShape shape) {
    AVFrame *props = plan->source ? props_extract(plan->source->props) : av_frame_alloc();
    if (!props) return NULL;
    if (format_is_yuv(shape.format)) note_conversion(plan, shape);
    choose_colours(plan, props);
    choose_geometry(plan, shape, props);
    return props;
}
