#include "rt/media/samples.h"

#include "rt/media/pixel_format.h"

// One channel of one row.
typedef struct {
    uint8_t *first;
    ptrdiff_t step;
    int bits;
} Channel;

enum AVPixelFormat samples_float_format(bool alpha) {
    return alpha ? AV_PIX_FMT_GBRAPF32 : AV_PIX_FMT_GBRPF32;
}

bool samples_are_float(enum AVPixelFormat format) {
    return format == AV_PIX_FMT_GBRPF32 || format == AV_PIX_FMT_GBRAPF32;
}

static int channel_count(const AVFrame *frame) {
    return av_pix_fmt_desc_get(frame->format)->nb_components;
}

static Channel channel_of(const AVFrame *frame, int channel, int y) {
    const AVComponentDescriptor *part = &av_pix_fmt_desc_get(frame->format)->comp[channel];
    return (Channel){frame->data[part->plane] + (ptrdiff_t)y * frame->linesize[part->plane] + part->offset,
                     part->step, part->depth};
}

void *samples_row(const AVFrame *frame, int channel, int y) {
    return channel_of(frame, channel, y).first;
}

// NaN becomes 0.
static float clamp_unit(float value) {
    return value > 1 ? 1 : value > 0 ? value : 0;
}

static float get(Channel channel, int x) {
    const void *at = channel.first + x * channel.step;
    return channel.bits == 8    ? (float)*(const uint8_t *)at / 255
           : channel.bits == 16 ? (float)*(const uint16_t *)at / 65535
                                : *(const float *)at;
}

static void set(Channel channel, int x, float value) {
    void *at = channel.first + x * channel.step;
    if (channel.bits == 8)
        *(uint8_t *)at = (uint8_t)(clamp_unit(value) * 255 + 0.5f);
    else if (channel.bits == 16)
        *(uint16_t *)at = (uint16_t)(clamp_unit(value) * 65535 + 0.5f);
    else
        *(float *)at = value;
}

static void unpack_floats(const float *from, void *to, int width, const Planes *planes) {
    for (int x = 0; x < width; x++) {
        float value = !from ? 255 : (planes->unclamped ? from[x] : clamp_unit(from[x])) * 255;
        if (planes->deep)
            ((float *)to)[x] = value;
        else
            ((uint8_t *)to)[x] = (uint8_t)(value + 0.5f);
    }
}

static void pack_floats(const void *from, float *to, int width, bool deep) {
    for (int x = 0; x < width; x++)
        to[x] = !from ? 1 : (deep ? ((const float *)from)[x] : (float)((const uint8_t *)from)[x]) / 255;
}

void samples_convert_rows(const AVFrame *frame, const Planes *planes, bool packing, int top, int bottom) {
    for (int c = 0; c < 4; c++)
        for (int y = top; y < bottom; y++) {
            float *stored = c < channel_count(frame) ? samples_row(frame, c, y) : NULL;
            uint8_t *plane = planes->plane[c];
            if (plane) plane += planes->stride * y * (planes->deep ? 4 : 1);
            if (packing && stored) pack_floats(plane, stored, frame->width, planes->deep);
            if (!packing && plane) unpack_floats(stored, plane, frame->width, planes);
        }
}

bool samples_convert(AvframePool *pool, AVFrame **frame, enum AVPixelFormat format, Error *error) {
    const AVFrame *from = *frame;
    if (from->format == format) return true;
    AVFrame *to = avframe_pool_get(pool, format, from->width, from->height, error);
    if (!to) return false;
    if (av_frame_copy_props(to, from) < 0) return av_frame_free(&to), media_no_memory(error);
    for (int y = 0; y < to->height; y++)
        for (int c = 0; c < channel_count(to); c++) {
            bool alpha = format_has_alpha(format) && c == channel_count(to) - 1;
            bool missing = alpha && !format_has_alpha(from->format);
            int origin = alpha                          ? channel_count(from) - 1
                         : format_is_grey(from->format) ? 0
                         : format_is_grey(format)       ? 1
                                                        : c;
            Channel source = channel_of(from, origin, y), target = channel_of(to, c, y);
            if (!missing && source.bits == 8 && target.bits == 8)
                for (int x = 0; x < to->width; x++)
                    target.first[x * target.step] = source.first[x * source.step];
            else
                for (int x = 0; x < to->width; x++) set(target, x, missing ? 1 : get(source, x));
        }
    av_frame_free(frame);
    *frame = to;
    return true;
}

bool samples_look_grey(const AVFrame *frame) {
    for (int y = 0; y < frame->height && !format_is_grey(frame->format); y++)
        for (int c = 1; c < 3; c++) {
            Channel red = channel_of(frame, 0, y), other = channel_of(frame, c, y);
            for (int i = 0; i < red.bits / 8; i++)
                for (int x = 0; x < frame->width; x++)
                    if (red.first[x * red.step + i] != other.first[x * red.step + i]) return false;
        }
    return true;
}

bool samples_look_opaque(const AVFrame *frame) {
    if (frame->format == AV_PIX_FMT_PAL8 || !format_has_alpha(frame->format))
        return !avframe_has_alpha(frame);
    for (int y = 0; y < frame->height; y++) {
        Channel alpha = channel_of(frame, channel_count(frame) - 1, y);
        if (alpha.bits != 8 && alpha.bits != 16 && !samples_are_float(frame->format)) return false;
        for (int x = 0; x < frame->width; x++)
            if (get(alpha, x) < 1) return false;
    }
    return true;
}

bool samples_overflow(const AVFrame *frame) {
    const float margin = 0.5f / 255;
    for (int c = 0; c < channel_count(frame) && samples_are_float(frame->format); c++)
        for (int y = 0; y < frame->height; y++) {
            const float *row = samples_row(frame, c, y);
            for (int x = 0; x < frame->width; x++)
                if (!(row[x] >= -margin && row[x] <= 1 + margin)) return true;
        }
    return false;
}

static void weigh_by_alpha(AVFrame *frame, bool dividing, bool glows) {
    int colours = channel_count(frame) - 1;
    for (int y = 0; y < frame->height && format_has_alpha(frame->format); y++)
        for (int c = 0; c < colours; c++) {
            Channel colour = channel_of(frame, c, y), alpha = channel_of(frame, colours, y);
            for (int x = 0; x < frame->width; x++) {
                float weight = clamp_unit(get(alpha, x)), value = get(colour, x);
                if (weight > 0 || !glows) set(colour, x, dividing ? value / weight : value * weight);
            }
        }
}

void samples_unpremultiply(AVFrame *frame) {
    weigh_by_alpha(frame, true, true);
}

void samples_premultiply(AVFrame *frame, bool glows) {
    weigh_by_alpha(frame, false, glows);
}
