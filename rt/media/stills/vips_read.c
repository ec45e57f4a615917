#include "rt/media/stills/vips_read.h"

#include "rt/media/pixel_format.h"
#include "rt/media/samples.h"
#include "rt/media/stills/metadata.h"

enum { BAND_ROWS = 128 };

// How an image's bands make a frame's channels.
typedef struct {
    int colours; // 1, 3, or 4 inks
    bool alpha;
    enum AVPixelFormat format;
} BandLayout;

Bytes vips_read_blob(VipsImage *image, const char *name) {
    const void *data = NULL;
    size_t size = 0;
    if (libvips.vips_image_get_typeof(image, name)) libvips.vips_image_get_blob(image, name, &data, &size);
    return (Bytes){data, size};
}

int vips_read_number(VipsImage *image, const char *name, int otherwise) {
    if (libvips.vips_image_get_typeof(image, name)) libvips.vips_image_get_int(image, name, &otherwise);
    return otherwise;
}

static bool is_inks(const VipsImage *image) {
    return image->Type == VIPS_INTERPRETATION_CMYK && image->Bands >= 4;
}

static bool is_lab_or_xyz(const VipsImage *image) {
    return image->Type == VIPS_INTERPRETATION_LAB || image->Type == VIPS_INTERPRETATION_LABQ ||
           image->Type == VIPS_INTERPRETATION_LABS || image->Type == VIPS_INTERPRETATION_XYZ;
}

static BandLayout layout_of(const VipsImage *image, VipsPart part) {
    bool grey = image->Bands < 3;
    BandLayout layout = {.colours = grey ? 1 : is_inks(image) ? 4 : 3};
    layout.alpha = image->Bands > layout.colours && !part.ignores_alpha && image->Coding == VIPS_CODING_NONE;
    if (image->BandFmt == VIPS_FORMAT_UCHAR || image->BandFmt == VIPS_FORMAT_USHORT || is_lab_or_xyz(image))
        layout.format = format_interleaved(grey, layout.alpha, image->BandFmt != VIPS_FORMAT_UCHAR);
    else
        layout.format = samples_float_format(layout.alpha);
    return layout;
}

enum AVPixelFormat vips_read_format(const VipsImage *image) {
    return layout_of(image, (VipsPart){0}).format;
}

// A new reference. Inks without a profile stay as they are.
static VipsImage *convert_to_rgb(VipsImage *image) {
    VipsImage *converted = NULL;
    bool deep = image->BandFmt != VIPS_FORMAT_UCHAR;
    if (is_lab_or_xyz(image))
        libvips.vips_colourspace(image, &converted,
                                 deep ? VIPS_INTERPRETATION_RGB16 : VIPS_INTERPRETATION_sRGB, NULL);
    else
        libvips.vips_icc_transform(image, &converted, "srgb", "embedded", TRUE, "depth", deep ? 16 : 8,
                                   "intent", VIPS_INTENT_PERCEPTUAL, NULL);
    return converted;
}

// Integers are at full scale.
static float sample_at(const void *row, size_t at, VipsBandFormat format) {
    switch (format) {
    case VIPS_FORMAT_UCHAR: return (float)((const uint8_t *)row)[at] / UINT8_MAX;
    case VIPS_FORMAT_CHAR: return (float)((const int8_t *)row)[at] / INT8_MAX;
    case VIPS_FORMAT_USHORT: return (float)((const uint16_t *)row)[at] / UINT16_MAX;
    case VIPS_FORMAT_SHORT: return (float)((const int16_t *)row)[at] / INT16_MAX;
    case VIPS_FORMAT_UINT: return (float)((double)((const uint32_t *)row)[at] / UINT32_MAX);
    case VIPS_FORMAT_INT: return (float)((double)((const int32_t *)row)[at] / INT32_MAX);
    case VIPS_FORMAT_DOUBLE: return (float)((const double *)row)[at];
    default: return ((const float *)row)[at];
    }
}

static void copy_channel(AVFrame *frame, int channel, int y, const VipsImage *image, const void *row,
                         BandLayout layout) {
    const AVPixFmtDescriptor *format = av_pix_fmt_desc_get(frame->format);
    bool alpha = layout.alpha && channel == format->nb_components - 1;
    size_t at = (size_t)(alpha ? layout.colours : channel % layout.colours);
    uint8_t *to = samples_row(frame, channel, y);
    for (int x = 0; x < frame->width; x++, at += (size_t)image->Bands, to += format->comp[channel].step) {
        float value = sample_at(row, at, image->BandFmt);
        if (layout.colours == 4 && !alpha)
            value = (1 - value) * (1 - sample_at(row, at - (size_t)channel + 3, image->BandFmt));
        if (format->comp[0].depth == 8)
            *to = (uint8_t)(value * UINT8_MAX + 0.5f);
        else if (format->comp[0].depth == 16)
            *(uint16_t *)to = (uint16_t)(value * UINT16_MAX + 0.5f);
        else
            *(float *)to = value;
    }
}

static void copy_row(AVFrame *frame, int y, const VipsImage *image, const void *row, BandLayout layout,
                     int bits) {
    int channels = av_pix_fmt_desc_get(frame->format)->nb_components;
    size_t count = (size_t)frame->width * (size_t)channels;
    if (channels == image->Bands && layout.colours < 4 && !samples_are_float(frame->format))
        memcpy(samples_row(frame, 0, y), row, count * (size_t)format_depth(frame->format) / 8);
    else
        for (int c = 0; c < channels; c++) copy_channel(frame, c, y, image, row, layout);
    // White must be all ones.
    uint16_t *words = samples_row(frame, 0, y);
    for (size_t i = 0; bits > 8 && image->BandFmt == VIPS_FORMAT_USHORT && i < count; i++)
        words[i] = (uint16_t)(words[i] | words[i] >> bits);
}

static AVFrame *read_pixels(const MediaInput *input, VipsImage *image, VipsPart part, AvframePool *pool,
                            Error *error) {
    BandLayout layout = layout_of(image, part);
    AVFrame *frame = avframe_pool_get(pool, layout.format, image->Xsize, part.height, error);
    if (!frame) return NULL;
    VipsRegion *region = libvips.vips_region_new(image);
    bool ok = region || media_no_memory(error);
    for (int top = 0; region && ok && top < part.height; top += BAND_ROWS) {
        VipsRect band = {0, part.top + top, image->Xsize, FFMIN(BAND_ROWS, part.height - top)};
        ok = stop_requested(input->stop) ? error_set(error, "%s: interrupted", input->name)
                                         : libvips.vips_region_prepare(region, &band) == 0 ||
                                               libvips_fail(error, input->name, "cannot decode");
        for (int y = 0; ok && y < band.height; y++)
            copy_row(frame, top + y, image,
                     region->data + (ptrdiff_t)(band.top + y - region->valid.top) * region->bpl, layout,
                     part.bits);
    }
    libvips_release(region);
    if (!ok) av_frame_free(&frame);
    return frame;
}

static bool read_props(AVFrame *frame, VipsImage *image, int bits) {
    Metadata *metadata = metadata_edit(frame);
    if (!metadata) return false;
    metadata->grey = image->Bands < 3;
    metadata->bits = bits > 8 ? bits : 0;
    Bytes profile =
        is_inks(image) || is_lab_or_xyz(image) ? (Bytes){0} : vips_read_blob(image, VIPS_META_ICC_NAME);
    return metadata_append(frame, BLOCK_XMP, vips_read_blob(image, VIPS_META_XMP_NAME)) &&
           metadata_append(frame, BLOCK_IPTC, vips_read_blob(image, VIPS_META_IPTC_NAME)) &&
           (!profile.size ||
            ffmpeg_add_frame_data(frame, AV_FRAME_DATA_ICC_PROFILE, profile.data, profile.size));
}

AVFrame *vips_read_frame(const MediaInput *input, VipsImage *image, VipsPart part, AvframePool *pool,
                         Error *error) {
    if (!part.height) part.height = image->Ysize;
    if (!avframe_check_size(input->name, image->Xsize, part.height, error)) return NULL;
    if (image->BandFmt == VIPS_FORMAT_COMPLEX || image->BandFmt == VIPS_FORMAT_DPCOMPLEX)
        return error_set(error, "%s: its samples are complex numbers", input->name), NULL;
    bool foreign = is_lab_or_xyz(image) || (is_inks(image) && vips_read_blob(image, VIPS_META_ICC_NAME).size);
    VipsImage *converted = foreign ? convert_to_rgb(image) : NULL;
    if (foreign && !converted) return libvips_fail(error, input->name, "cannot convert to RGB"), NULL;
    AVFrame *frame = read_pixels(input, converted ? converted : image, part, pool, error);
    libvips_release(converted);
    if (frame && !read_props(frame, image, part.bits)) av_frame_free(&frame), media_no_memory(error);
    return frame;
}
