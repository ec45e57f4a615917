#include "rt/media/props.h"

#include "rt/media/pixel_format.h"

#include <string.h>

typedef struct {
    enum AVPacketSideDataType stream;
    enum AVFrameSideDataType frame;
} SideDataKind;

static const SideDataKind LASTING[] = {
    {AV_PKT_DATA_MASTERING_DISPLAY_METADATA, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA},
    {AV_PKT_DATA_CONTENT_LIGHT_LEVEL, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL},
    {AV_PKT_DATA_ICC_PROFILE, AV_FRAME_DATA_ICC_PROFILE},
    {AV_PKT_DATA_SPHERICAL, AV_FRAME_DATA_SPHERICAL},
    {AV_PKT_DATA_STEREO3D, AV_FRAME_DATA_STEREO3D},
#ifdef VPI_AV_AMBIENT_VIEWING
    {AV_PKT_DATA_AMBIENT_VIEWING_ENVIRONMENT, AV_FRAME_DATA_AMBIENT_VIEWING_ENVIRONMENT},
#endif
};
enum { LASTING_COUNT = sizeof LASTING / sizeof *LASTING };

static bool inherit(AVFrame *frame, const AVStream *stream, SideDataKind kind) {
    size_t size;
    const uint8_t *data = ffmpeg_stream_data(stream, kind.stream, &size);
    if (!data || av_frame_get_side_data(frame, kind.frame)) return true;
    return ffmpeg_add_frame_data(frame, kind.frame, data, size);
}

static const char *const COLOUR_KEYS[] = {"color_space", "color_range", "color_transfer", "color_primaries"};

bool props_colours_to_metadata(AVStream *stream) {
    const AVCodecParameters *codec = stream->codecpar;
    const char *names[] = {av_color_space_name(codec->color_space), av_color_range_name(codec->color_range),
                           av_color_transfer_name(codec->color_trc),
                           av_color_primaries_name(codec->color_primaries)};
    for (int i = 0; i < 4; i++)
        if (names[i] && strcmp(names[i], "unknown") != 0 &&
            av_dict_set(&stream->metadata, COLOUR_KEYS[i], names[i], 0) < 0)
            return false;
    return true;
}

static int named_value(const AVStream *stream, int key, int (*from_name)(const char *name), int otherwise) {
    const AVDictionaryEntry *entry = av_dict_get(stream->metadata, COLOUR_KEYS[key], NULL, 0);
    int value = entry ? from_name(entry->value) : -1;
    return value < 0 ? otherwise : value;
}

void props_colours_from_metadata(AVStream *stream) {
    AVCodecParameters *codec = stream->codecpar;
    codec->color_space = named_value(stream, 0, av_color_space_from_name, (int)codec->color_space);
    codec->color_range = named_value(stream, 1, av_color_range_from_name, (int)codec->color_range);
    codec->color_trc = named_value(stream, 2, av_color_transfer_from_name, (int)codec->color_trc);
    codec->color_primaries =
        named_value(stream, 3, av_color_primaries_from_name, (int)codec->color_primaries);
}

AVRational props_aspect(const AVFrame *props, int width, int height) {
    // The proportions are inverted, to within the rounding of a resize; a crop to them keeps one side.
    int64_t mismatch = (int64_t)width * props->width - (int64_t)height * props->height;
    bool turned = (width > height) != (props->width > props->height) && width != props->width &&
                  height != props->height &&
                  FFABS(mismatch) <= 2 * (int64_t)FFMAX(props->width, props->height);
    AVRational aspect = props->sample_aspect_ratio;
    return turned && aspect.num > 0 ? av_inv_q(aspect) : aspect;
}

bool props_from_stream(AVFrame *frame, const AVStream *stream, Error *error) {
    const AVCodecParameters *codec = stream->codecpar;
    if (frame->colorspace == AVCOL_SPC_UNSPECIFIED) frame->colorspace = codec->color_space;
    if (frame->color_range == AVCOL_RANGE_UNSPECIFIED) frame->color_range = codec->color_range;
    if (frame->color_trc == AVCOL_TRC_UNSPECIFIED) frame->color_trc = codec->color_trc;
    if (frame->color_primaries == AVCOL_PRI_UNSPECIFIED) frame->color_primaries = codec->color_primaries;
    bool ok = inherit(frame, stream, (SideDataKind){AV_PKT_DATA_DISPLAYMATRIX, AV_FRAME_DATA_DISPLAYMATRIX});
    for (int i = 0; ok && i < LASTING_COUNT; i++) ok = inherit(frame, stream, LASTING[i]);
    return ok || media_no_memory(error);
}

AVFrame *props_extract(const AVFrame *frame) {
    AVFrame *props = av_frame_alloc();
    if (!props) return NULL;
    props->format = frame->format;
    props->width = frame->width;
    props->height = frame->height;
    props->sample_aspect_ratio = frame->sample_aspect_ratio;
    props->colorspace = frame->colorspace;
    props->color_range = frame->color_range;
    props->chroma_location = frame->chroma_location;
    // Encoders refuse the reserved values that some cameras write.
    const char *transfer = av_color_transfer_name(frame->color_trc);
    const char *primaries = av_color_primaries_name(frame->color_primaries);
    if (transfer && strcmp(transfer, "reserved") != 0) props->color_trc = frame->color_trc;
    if (primaries && strcmp(primaries, "reserved") != 0) props->color_primaries = frame->color_primaries;
    ffmpeg_set_frame_fields(props, ffmpeg_frame_fields(frame));

    bool ok = av_buffer_replace(&props->opaque_ref, frame->opaque_ref) >= 0;
    for (int i = 0; ok && i < LASTING_COUNT; i++) {
        const AVFrameSideData *data = av_frame_get_side_data(frame, LASTING[i].frame);
        if (data) ok = ffmpeg_add_frame_data(props, data->type, data->data, data->size);
    }
    if (!ok) av_frame_free(&props);
    return props;
}

static bool same_bytes(const AVBufferRef *a, const AVBufferRef *b) {
    return a && b ? a->size == b->size && memcmp(a->data, b->data, a->size) == 0 : a == b;
}

bool props_equal(const AVFrame *a, const AVFrame *b) {
    const AVFrameSideData *first = av_frame_get_side_data(a, AV_FRAME_DATA_ICC_PROFILE);
    const AVFrameSideData *second = av_frame_get_side_data(b, AV_FRAME_DATA_ICC_PROFILE);
    return a->format == b->format && a->color_trc == b->color_trc &&
           a->color_primaries == b->color_primaries &&
           a->sample_aspect_ratio.num == b->sample_aspect_ratio.num &&
           a->sample_aspect_ratio.den == b->sample_aspect_ratio.den &&
           same_bytes(a->opaque_ref, b->opaque_ref) &&
           same_bytes(first ? first->buf : NULL, second ? second->buf : NULL);
}

const AVFrameSideData *props_profile(const AVFrame *props, bool grey) {
    enum { SPACE_OFFSET = 16, HEADER_SIZE = 128 };
    const AVFrameSideData *profile = props ? av_frame_get_side_data(props, AV_FRAME_DATA_ICC_PROFILE) : NULL;
    if (!profile || profile->size < HEADER_SIZE) return NULL;
    return memcmp(profile->data + SPACE_OFFSET, grey ? "GRAY" : "RGB ", 4) == 0 ? profile : NULL;
}

bool props_to_stream(AVStream *stream, const AVFrame *props) {
    for (int i = 0; i < LASTING_COUNT; i++) {
        const AVFrameSideData *data = LASTING[i].frame == AV_FRAME_DATA_ICC_PROFILE
                                          ? props_profile(props, false)
                                          : av_frame_get_side_data(props, LASTING[i].frame);
        if (data && !ffmpeg_add_stream_data(stream, LASTING[i].stream, data->data, data->size)) return false;
    }
    return true;
}

_Static_assert((int)MATRIX_BT601 == (int)AVCOL_SPC_SMPTE170M && (int)RANGE_FULL == (int)AVCOL_RANGE_JPEG,
               "FFmpeg has the same codes");

static int fields_of(const AVFrame *frame) {
    enum AVFieldOrder order = ffmpeg_frame_fields(frame);
    return order == AV_FIELD_PROGRESSIVE ? FIELDS_PROGRESSIVE
           : order == AV_FIELD_TT        ? FIELDS_TOP_FIRST
                                         : FIELDS_BOTTOM_FIRST;
}

Tags props_sample_tags(const AVFrame *frame, Tags file_tags) {
    if (!format_is_yuv(frame->format)) return file_tags;
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(frame->format);
    bool full = frame->color_range == AVCOL_RANGE_JPEG || format_plain(frame->format) != frame->format;
    Tags tags = tags_with(file_tags, TAGS_DEPTH, format_depth(frame->format));
    tags = tags_with(tags, TAGS_MATRIX,
                     frame->colorspace == AVCOL_SPC_UNSPECIFIED ? (int)format_usual_matrix(frame->height)
                     : frame->colorspace == AVCOL_SPC_RGB       ? MATRIX_BT601
                                                                : (int)frame->colorspace);
    tags = tags_with(tags, TAGS_RANGE, full ? RANGE_FULL : RANGE_LIMITED);
    tags = tags_with(tags, TAGS_FIELDS, fields_of(frame));
    tags = tags_with(tags, TAGS_SHIFT_X, layout->log2_chroma_w > 0);
    return tags_with(tags, TAGS_SHIFT_Y, layout->log2_chroma_h > 0);
}

Tags props_script_tags(const AVFrame *props, int bits, bool video) {
    bool standard = video && format_usual_matrix(props->height) != AVCOL_SPC_BT709;
    int transfer = props->color_trc != AVCOL_TRC_UNSPECIFIED ? (int)props->color_trc
                   : video                                   ? AVCOL_TRC_BT709
                   : bits > 16                               ? AVCOL_TRC_LINEAR
                                                             : AVCOL_TRC_IEC61966_2_1;
    int primaries = props->color_primaries != AVCOL_PRI_UNSPECIFIED ? (int)props->color_primaries
                    : standard                                      ? AVCOL_PRI_SMPTE170M
                                                                    : AVCOL_PRI_BT709;
    double aspect = props->sample_aspect_ratio.num > 0 && props->sample_aspect_ratio.den > 0
                        ? av_q2d(props->sample_aspect_ratio)
                        : 1;
    Tags made = tags_with(0, TAGS_DEPTH, FFMIN(bits, 32));
    made = tags_with(made, TAGS_MATRIX, (int)format_usual_matrix(props->height));
    // Grey is luma already.
    made = tags_with(made, TAGS_RANGE,
                     format_is_grey(props->format) && props->color_range != AVCOL_RANGE_MPEG ? RANGE_FULL
                                                                                             : RANGE_LIMITED);
    made = tags_with(made, TAGS_TRANSFER, transfer);
    made = tags_with(made, TAGS_PRIMARIES, primaries);
    made = tags_with(made, TAGS_FIELDS, fields_of(props));
    made = tags_with(made, TAGS_ASPECT, (int)(FFMIN(aspect, MOST_ASPECT) * ASPECT_UNIT + 0.5));
    return video ? props_sample_tags(props, made) : made;
}
