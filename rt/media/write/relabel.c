#include "rt/media/write/relabel.h"

#include "rt/media/pixel_format.h"
#include "rt/media/props.h"
#include "rt/media/stills/metadata.h"

enum { MOST_ASPECT_TERM = 4096 };

Tags relabel_changes(const MediaSource *source, Tags given) {
    Tags changes = given;
    for (TagField field = TAGS_DEPTH; source && field <= TAGS_ASPECT; field++)
        if (!(tags_get(given, TAGS_CHOSEN) >> field & 1) &&
            tags_get(given, field) == tags_get(source->script_tags, field))
            changes = tags_with(changes, field, 0);
    return changes;
}

// What describes the old transfer or primaries. False when memory runs out.
static bool drop_old_colours(AVFrame *props, bool transfer, bool primaries) {
    bool loses_hdr = transfer && !format_is_hdr(props->color_trc);
    if (transfer || primaries) av_frame_remove_side_data(props, AV_FRAME_DATA_ICC_PROFILE);
    if (loses_hdr) {
        av_frame_remove_side_data(props, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
        av_frame_remove_side_data(props, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
    }
    return (!transfer || metadata_drop_chunks(props, "cICP,sRGB,gAMA")) &&
           (!primaries || metadata_drop_chunks(props, "cICP,sRGB,cHRM")) &&
           (!loses_hdr || metadata_drop_chunks(props, "mDCV,cLLI"));
}

AVFrame *relabel_props(const AVFrame *props, Tags changes) {
    AVFrame *made = props ? props_extract(props) : av_frame_alloc();
    if (!made) return NULL;
    if (!props) made->format = AV_PIX_FMT_RGB24;
    int transfer = tags_get(changes, TAGS_TRANSFER), primaries = tags_get(changes, TAGS_PRIMARIES);
    int fields = tags_get(changes, TAGS_FIELDS), aspect = tags_get(changes, TAGS_ASPECT);
    if (transfer) made->color_trc = (enum AVColorTransferCharacteristic)transfer;
    if (primaries) made->color_primaries = (enum AVColorPrimaries)primaries;
    if (!drop_old_colours(made, transfer, primaries)) return av_frame_free(&made), NULL;
    if (fields)
        ffmpeg_set_frame_fields(made, fields == FIELDS_PROGRESSIVE ? AV_FIELD_PROGRESSIVE
                                      : fields == FIELDS_TOP_FIRST ? AV_FIELD_TT
                                                                   : AV_FIELD_BB);
    if (aspect) made->sample_aspect_ratio = av_d2q((double)aspect / ASPECT_UNIT, MOST_ASPECT_TERM);
    return made;
}

bool relabel_source(const EncoderPlan *plan, Tags given, int width, int height, MediaSource *copy) {
    const MediaSource *source = plan->source;
    const WriterOptions *options = plan->options;
    Tags changes = options->changes;
    AVFrame *props = relabel_props(source ? source->props : NULL, changes);
    if (!props) return false;
    *copy = source ? *source : (MediaSource){0};
    copy->props = props;
    // Against the size of the output, fields are kept and the aspect is not taken for a turned one.
    if (!source || tags_get(changes, TAGS_FIELDS) || tags_get(changes, TAGS_ASPECT))
        props->width = width, props->height = height;
    if (tags_get(changes, TAGS_TRANSFER) && !format_is_hdr(props->color_trc))
        copy->dolby_vision = copy->hdr10_plus = false;
    if (!(options->yuv || tags_get(changes, TAGS_DEPTH))) return true;
    bool was_yuv = copy->is_video && format_is_yuv(props->format);
    // RGB has no subsampling to keep.
    bool halved = !was_yuv && !(options->yuv && (plan->format->keeps_chroma || options->encoder.lossless));
    int depth = tags_get(given, TAGS_DEPTH) ? tags_get(given, TAGS_DEPTH) : options->deep ? 16 : 8;
    if (halved && !(tags_get(given, TAGS_CHOSEN) >> TAGS_DEPTH & 1)) depth = 8;
    bool half_x = halved || tags_get(given, TAGS_SHIFT_X), half_y = halved || tags_get(given, TAGS_SHIFT_Y);
    // A quarter turn makes 4:4:0 of 4:2:2, which few codecs have.
    if (half_y && !half_x && !options->encoder.lossless && was_yuv &&
        av_pix_fmt_desc_get(props->format)->log2_chroma_w)
        half_x = true, half_y = false;
    props->format = format_deep_enough(half_x, half_y, depth, false);
    copy->made_yuv = true;
    if (was_yuv) return true;
    props->color_range =
        !halved && tags_get(given, TAGS_RANGE) == RANGE_FULL ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    props->colorspace = copy->matrix =
        options->yuv && !halved ? (enum AVColorSpace)FFMAX(tags_get(given, TAGS_MATRIX), MATRIX_BT709)
                                : format_usual_matrix(height);
    return true;
}
