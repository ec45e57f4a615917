#include "rt/media/stills/vips_write.h"

#include "rt/media/props.h"
#include "rt/media/samples.h"
#include "rt/media/stills/libvips.h"
#include "rt/media/stills/metadata.h"
#include "rt/media/stills/still_plan.h"

#include <libavutil/intreadwrite.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

static const double MILLIMETRES_PER_INCH = 25.4;

// libvips takes rows with no gaps, and floats side by side.
static void gather_pixels(uint8_t *to, const AVFrame *frame, size_t row_size) {
    int channels = av_pix_fmt_desc_get(frame->format)->nb_components;
    for (int y = 0; y < frame->height; y++, to += row_size) {
        if (!samples_are_float(frame->format)) memcpy(to, samples_row(frame, 0, y), row_size);
        for (int c = 0; c < channels && samples_are_float(frame->format); c++) {
            const float *from = samples_row(frame, c, y);
            for (int x = 0; x < frame->width; x++) ((float *)to)[x * channels + c] = from[x];
        }
    }
}

static VipsInterpretation interpretation_of(enum AVPixelFormat format) {
    bool grey = format_is_grey(format);
    if (format_depth(format) == 16) return grey ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_RGB16;
    if (grey) return VIPS_INTERPRETATION_B_W;
    return format_depth(format) == 8 ? VIPS_INTERPRETATION_sRGB : VIPS_INTERPRETATION_scRGB;
}

static void set_blob(VipsImage *image, const char *name, Bytes bytes) {
    if (bytes.size) libvips.vips_image_set_blob_copy(image, name, bytes.data, bytes.size);
}

static bool set_exif(VipsImage *image, Bytes exif) {
    static const char mark[6] = "Exif\0";
    uint8_t *marked = malloc(sizeof mark + exif.size);
    if (!marked) return false;
    memcpy(marked, mark, sizeof mark);
    memcpy(marked + sizeof mark, exif.data, exif.size);
    set_blob(image, VIPS_META_EXIF_NAME, (Bytes){marked, sizeof mark + exif.size});
    free(marked);
    return true;
}

// With no resolution, the two densities still give the shape of a pixel. Returns whether there is either.
static bool set_resolution(VipsImage *image, const AVFrame *props) {
    double x = metadata_of(props)->x_dpi, y = metadata_of(props)->y_dpi;
    AVRational aspect = props ? props->sample_aspect_ratio : (AVRational){0, 1};
    bool known = x > 0, shaped = aspect.num > 0 && aspect.num != aspect.den;
    if (!known && shaped) {
        av_reduce(&aspect.num, &aspect.den, aspect.num, aspect.den, 1000);
        double times = ceil((double)USUAL_DPI / FFMAX(aspect.den, 1));
        x = aspect.den * times, y = aspect.num * times;
    }
    image->Xres = (known || shaped ? x : USUAL_DPI) / MILLIMETRES_PER_INCH;
    image->Yres = (known || shaped ? y : USUAL_DPI) / MILLIMETRES_PER_INCH;
    libvips.vips_image_set_string(image, VIPS_META_RESOLUTION_UNIT, "in");
    return known || shaped;
}

// Unless it is told to strip, libvips makes up an EXIF block, so `*bare` says that there is nothing to write.
static bool set_props(const StillFormat *format, VipsImage *image, const AVFrame *props, bool *bare) {
    unsigned kept = still_plan_contents(props) & format->holds;
    const AVFrameSideData *profile = props_profile(props, image->Bands < 3);
    if (profile) set_blob(image, VIPS_META_ICC_NAME, (Bytes){profile->data, profile->size});
    if (kept & STILL_HAS_XMP) set_blob(image, VIPS_META_XMP_NAME, metadata_block(props, BLOCK_XMP));
    if (kept & (STILL_HAS_JPEG_IPTC | STILL_HAS_TIFF_IPTC))
        set_blob(image, VIPS_META_IPTC_NAME, metadata_block(props, BLOCK_IPTC));
    bool ok = !(kept & STILL_HAS_EXIF) || format->saver == SAVER_TIFF ||
              set_exif(image, metadata_block(props, BLOCK_EXIF));
    bool measured = set_resolution(image, props);
    *bare = format->saver == SAVER_JPEG ? !(kept & ~(unsigned)STILL_HAS_RESOLUTION) : !measured && !kept;
    return ok;
}

static VipsForeignTiffCompression tiff_compression(const char *name) {
    return strcasecmp(name, "raw") == 0        ? VIPS_FOREIGN_TIFF_COMPRESSION_NONE
           : strcasecmp(name, "packbits") == 0 ? VIPS_FOREIGN_TIFF_COMPRESSION_PACKBITS
           : strcasecmp(name, "lzw") == 0      ? VIPS_FOREIGN_TIFF_COMPRESSION_LZW
                                               : VIPS_FOREIGN_TIFF_COMPRESSION_DEFLATE;
}

static int save(const EncoderPlan *plan, VipsImage *image, int bits, gboolean bare, void **data,
                size_t *size) {
    int quality = plan->still_settings.quality;
    gboolean lossless = plan->options->encoder.lossless;
    switch (plan->still_format->saver) {
    case SAVER_JPEG:
        return libvips.vips_jpegsave_buffer(image, data, size, "Q", quality, "subsample_mode",
                                            VIPS_FOREIGN_SUBSAMPLE_OFF, "optimize_coding", TRUE, "strip",
                                            bare, NULL);
    case SAVER_TIFF:
        return libvips.vips_tiffsave_buffer(
            image, data, size, "compression", tiff_compression(plan->still_settings.compression), "predictor",
            bits == 32 ? VIPS_FOREIGN_TIFF_PREDICTOR_NONE : VIPS_FOREIGN_TIFF_PREDICTOR_HORIZONTAL, NULL);
    case SAVER_WEBP:
        return libvips.vips_webpsave_buffer(image, data, size, "Q", quality, "lossless", lossless, "strip",
                                            bare, NULL);
    case SAVER_JXL:
        return libvips.vips_jxlsave_buffer(image, data, size, "Q", quality, "lossless", lossless, NULL);
    default:
        return libvips.vips_heifsave_buffer(image, data, size, "Q", quality, "bitdepth", bits, "compression",
                                            plan->still_format->saver == SAVER_AVIF
                                                ? VIPS_FOREIGN_HEIF_COMPRESSION_AV1
                                                : VIPS_FOREIGN_HEIF_COMPRESSION_HEVC,
                                            "strip", bare, NULL);
    }
}

// libvips 8.14 ends a WebP with that block even so.
static void strip_webp(uint8_t *data, size_t *size) {
    enum { FIRST_CHUNK = 12, FLAGS = 20, HAS_EXIF = 8 };
    Bytes file = {data, *size};
    size_t at = FIRST_CHUNK;
    while (at < file.size && !BYTES_HAVE(file, at, "EXIF"))
        at += 8 + ((bytes_number(file, at + 4, 4, false) + 1) & ~1ULL);
    if (at >= file.size) return;
    *size = at;
    data[FLAGS] &= (uint8_t)~HAS_EXIF;
    AV_WL32(data + 4, at - 8);
}

// libvips leaves out the JFIF segment, where most readers look for the resolution or a pixel's shape.
static bool write_jpeg(OutputFile *file, Bytes jpeg, const AVFrame *props, Error *error) {
    enum { START = 2, UNIT = 13 };
    uint8_t jfif[20] = "\xff\xd8\xff\xe0\0\x10JFIF\0\1\2";
    const Metadata *metadata = metadata_of(props);
    AVRational density =
        props && props->sample_aspect_ratio.num > 0 ? props->sample_aspect_ratio : (AVRational){1, 1};
    av_reduce(&density.num, &density.den, density.num, density.den, UINT16_MAX);
    jfif[UNIT] = metadata->x_dpi > 0 && FFMAX(metadata->x_dpi, metadata->y_dpi) <= UINT16_MAX;
    if (jfif[UNIT]) density = (AVRational){(int)lround(metadata->x_dpi), (int)lround(metadata->y_dpi)};
    AV_WB16(jfif + UNIT + 1, density.num);
    AV_WB16(jfif + UNIT + 3, density.den);
    Bytes rest = bytes_from(jpeg, BYTES_HAVE(jpeg, 6, "JFIF") ? 4 + bytes_number(jpeg, 4, 2, true) : START);
    return output_write(file, jfif, sizeof jfif, error) && output_write(file, rest.data, rest.size, error);
}

static bool write_saved(Saver saver, OutputFile *file, TiffChain *pages, Bytes saved, const AVFrame *props,
                        Error *error) {
    if (saver == SAVER_TIFF)
        return tiff_chain_add(pages, file, saved, metadata_block(props, BLOCK_EXIF), error);
    return saver == SAVER_JPEG ? write_jpeg(file, saved, props, error)
                               : output_write(file, saved.data, saved.size, error);
}

bool vips_write(const EncoderPlan *plan, OutputFile *file, TiffChain *pages, const AVFrame *frame,
                const AVFrame *props, Error *error) {
    int channels = av_pix_fmt_desc_get(frame->format)->nb_components, depth = format_depth(frame->format);
    size_t row_size = (size_t)frame->width * (size_t)(channels * depth / 8),
           size = row_size * (size_t)frame->height;
    uint8_t *pixels = malloc(size);
    if (!pixels) return media_no_memory(error);
    gather_pixels(pixels, frame, row_size);
    VipsImage *image = libvips.vips_image_new_from_memory(pixels, size, frame->width, frame->height, channels,
                                                          depth == 8    ? VIPS_FORMAT_UCHAR
                                                          : depth == 16 ? VIPS_FORMAT_USHORT
                                                                        : VIPS_FORMAT_FLOAT);
    void *data = NULL;
    bool bare = false;
    if (image) image->Type = interpretation_of(frame->format);
    bool ok = (image && set_props(plan->still_format, image, props, &bare)) || media_no_memory(error);
    bool saved = false;
    for (int alone = 0; ok && !saved && alone < 2; alone++) {
        libvips_enter(alone);
        saved = save(plan, image, still_plan_bits(plan, props), bare, &data, &size) == 0;
        if (!saved && alone) ok = libvips_fail(error, file->name, "cannot encode");
        libvips_leave();
    }
    if (ok && bare && plan->still_format->saver == SAVER_WEBP) strip_webp(data, &size);
    libvips_release(image);
    free(pixels);
    ok = ok && write_saved(plan->still_format->saver, file, pages, (Bytes){data, size}, props, error);
    libvips.g_free(data);
    return ok;
}
