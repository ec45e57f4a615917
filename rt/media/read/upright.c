#include "rt/media/read/upright.h"

#include "rt/media/pixel_format.h"
#include "rt/media/props.h"
#include "rt/media/read/chroma.h"
#include "rt/media/resident.h"
#include "rt/media/samples.h"

#include <stdlib.h>
#include <string.h>

enum { TILE = 32 };

Orientation upright_orientation(const AVFrame *frame, Orientation otherwise) {
    const AVFrameSideData *data = av_frame_get_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
    int32_t m[9];
    if (data && data->size >= sizeof m) {
        // A stored (x, y) is shown at (m[0] x + m[3] y, m[1] x + m[4] y).
        memcpy(m, data->data, sizeof m);
        if (llabs(m[1]) + llabs(m[3]) > llabs(m[0]) + llabs(m[4]))
            return (Orientation){true, m[3] < 0, m[1] < 0};
        return (Orientation){false, m[0] < 0, m[4] < 0};
    }
    static const Orientation exif[8] = {
        {false, false, false}, {false, true, false}, {false, true, true}, {false, false, true},
        {true, false, false},  {true, true, false},  {true, true, true},  {true, false, true},
    };
    const AVDictionaryEntry *entry = av_dict_get(frame->metadata, "Orientation", NULL, 0);
    long code = entry ? strtol(entry->value, NULL, 10) : 0;
    return code >= 1 && code <= 8 ? exif[code - 1] : otherwise;
}

static bool is_turned(Orientation orientation) {
    return orientation.transpose || orientation.flip_x || orientation.flip_y;
}

static bool lacks_matrix(const AVFrame *frame) {
    return frame->colorspace == AVCOL_SPC_UNSPECIFIED || frame->colorspace == AVCOL_SPC_RESERVED ||
           frame->colorspace == AVCOL_SPC_RGB;
}

AVFrame *upright_props(const AVFrame *frame, Orientation orientation) {
    AVFrame *props = props_extract(frame);
    if (!props) return NULL;
    props->format = format_plain(frame->format);
    if (props->format != frame->format) props->color_range = AVCOL_RANGE_JPEG;
    if (lacks_matrix(frame)) props->colorspace = AVCOL_SPC_UNSPECIFIED;
    if (is_turned(orientation)) ffmpeg_set_frame_fields(props, AV_FIELD_PROGRESSIVE);
    if (!orientation.transpose) return props;
    props->width = frame->height;
    props->height = frame->width;
    if (props->sample_aspect_ratio.num > 0) props->sample_aspect_ratio = av_inv_q(props->sample_aspect_ratio);
    return props;
}

typedef struct {
    const uint8_t *from; // the sample that lands at the top left
    ptrdiff_t step_x, step_y;
    uint8_t *to;
    ptrdiff_t stride;
    int width, height;
} PlaneTurn;

// By tiles, so that a transposition stays in the cache.
static inline __attribute__((always_inline)) void turn_samples(PlaneTurn turn, size_t size) {
    for (int top = 0; top < turn.height; top += TILE) {
        for (int left = 0; left < turn.width; left += TILE) {
            int bottom = FFMIN(top + TILE, turn.height), count = FFMIN(TILE, turn.width - left);
            for (int y = top; y < bottom; y++) {
                const uint8_t *from = turn.from + y * turn.step_y + left * turn.step_x;
                uint8_t *to = turn.to + y * turn.stride + (size_t)left * size;
                for (int x = 0; x < count; x++) memcpy(to + (size_t)x * size, from + x * turn.step_x, size);
            }
        }
    }
}

static void turn_plane(AVFrame *to, const AVFrame *from, int plane, Orientation orientation) {
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(to->format);
    bool chroma = plane == 1 || plane == 2;
    int size = layout->comp[plane].step;
    PlaneTurn turn = {
        .from = from->data[plane],
        .step_x = orientation.transpose ? from->linesize[plane] : size,
        .step_y = orientation.transpose ? size : from->linesize[plane],
        .to = to->data[plane],
        .stride = to->linesize[plane],
        .width = chroma ? AV_CEIL_RSHIFT(to->width, layout->log2_chroma_w) : to->width,
        .height = chroma ? AV_CEIL_RSHIFT(to->height, layout->log2_chroma_h) : to->height,
    };
    if (orientation.flip_x) {
        turn.from += (turn.width - 1) * turn.step_x;
        turn.step_x = -turn.step_x;
    }
    if (orientation.flip_y) {
        turn.from += (turn.height - 1) * turn.step_y;
        turn.step_y = -turn.step_y;
    }
    switch (size) {
    case 1: turn_samples(turn, 1); break;
    case 2: turn_samples(turn, 2); break;
    case 3: turn_samples(turn, 3); break;
    case 4: turn_samples(turn, 4); break;
    default: turn_samples(turn, (size_t)size); break;
    }
}

static bool turn_frame(AvframePool *pool, AVFrame **frame, Orientation orientation, Error *error) {
    const AVFrame *from = *frame;
    AVFrame *to = avframe_pool_get(pool, from->format, orientation.transpose ? from->height : from->width,
                                   orientation.transpose ? from->width : from->height, error);
    if (!to) return false;
    to->colorspace = from->colorspace;
    to->color_range = from->color_range;
    for (int plane = 0; plane < av_pix_fmt_count_planes(to->format); plane++)
        turn_plane(to, from, plane, orientation);
    av_frame_free(frame);
    *frame = to;
    return true;
}

// Whether subsampled chroma can be used, and turned, as it is.
static bool keeps_chroma(const AVFrame *frame, UprightOptions options) {
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(frame->format);
    if (!layout->log2_chroma_w && !layout->log2_chroma_h) return true;
    if (options.photograph) return false;
    if (!is_turned(options.orientation)) return true;
    return layout->log2_chroma_w == layout->log2_chroma_h && frame->width % 2 == 0 && frame->height % 2 == 0;
}

// Grey is luma, in full range unless it says otherwise. Takes the frame on failure.
static bool add_chroma(Upright *upright, AVFrame **frame, Error *error) {
    if ((*frame)->color_range != AVCOL_RANGE_MPEG) (*frame)->color_range = AVCOL_RANGE_JPEG;
    AvframeShape shape = avframe_shape(*frame);
    shape.format = format_nearest_planar(shape.format);
    return scaler_convert(&upright->coloured, frame, shape, error) || (av_frame_free(frame), false);
}

Picture *upright_picture(Upright *upright, AVFrame *frame, UprightOptions options, Error *error) {
    if (frame->format != format_plain(frame->format)) frame->color_range = AVCOL_RANGE_JPEG;
    frame->format = format_plain(frame->format);
    if (lacks_matrix(frame))
        frame->colorspace = options.photograph ? AVCOL_SPC_SMPTE170M : format_usual_matrix(frame->height);
    if (options.native && format_is_grey(frame->format) && !add_chroma(upright, &frame, error)) return NULL;

    AvframeShape shape = avframe_shape(frame);
    if (options.width) {
        shape.width = options.orientation.transpose ? options.height : options.width;
        shape.height = options.orientation.transpose ? options.width : options.height;
    }
    if ((!format_is_direct(shape.format) && !samples_are_float(shape.format)) ||
        (shape.interlaced && is_turned(options.orientation)))
        shape.format = format_interleaved(format_is_grey(frame->format), avframe_has_alpha(frame),
                                          format_depth(frame->format) > 8);
    if (options.native && format_is_yuv(frame->format) && !format_is_yuv(shape.format) &&
        !(shape.interlaced && is_turned(options.orientation)))
        shape.format = format_nearest_planar(frame->format);
    bool changes = shape.format != frame->format || shape.width != frame->width ||
                   shape.height != frame->height || options.photograph || is_turned(options.orientation);
    if ((changes && !resident_fetch(frame, error)) ||
        !scaler_convert(&upright->scaler, &frame, shape, error) ||
        (!keeps_chroma(frame, options) && !chroma_enlarge(&upright->smoothed, &frame, error)) ||
        (is_turned(options.orientation) && !turn_frame(&upright->turned, &frame, options.orientation, error)))
        av_frame_free(&frame);
    return picture_wrap(frame, error);
}

void upright_free(Upright *upright) {
    scaler_free(&upright->scaler);
    scaler_free(&upright->coloured);
    avframe_pool_free(&upright->smoothed);
    avframe_pool_free(&upright->turned);
}
