#include "rt/media/stills/still_plan.h"

#include "rt/media/props.h"
#include "rt/media/samples.h"
#include "rt/media/stills/libvips.h"
#include "rt/media/stills/metadata.h"

#include <libavutil/avstring.h>
#include <math.h>
#include <stdlib.h>

// WebP and HEIF have their resolution in their EXIF.
enum { PHOTO = STILL_HAS_PROFILE | STILL_HAS_EXIF | STILL_HAS_XMP | STILL_HAS_RESOLUTION };

static const StillFormat FORMATS[] = {
    {"png", "PNG", NULL, SAVER_PNG, 16,
     STILL_HAS_GREY | STILL_HAS_ALPHA | PHOTO | STILL_HAS_COLOUR_TAGS | STILL_HAS_TEXT, 0},
    {"jpg", "JPEG", "jpegsave_buffer", SAVER_JPEG, 8, STILL_HAS_GREY | PHOTO | STILL_HAS_JPEG_IPTC, 95},
    {"tif", "TIFF", "tiffsave_buffer", SAVER_TIFF, 32,
     STILL_HAS_GREY | STILL_HAS_ALPHA | PHOTO | STILL_HAS_TIFF_IPTC, 0},
    {"webp", "WebP", "webpsave_buffer", SAVER_WEBP, 8, STILL_HAS_ALPHA | PHOTO, 90},
    {"avif", "AVIF", "heifsave_buffer", SAVER_AVIF, 12, STILL_HAS_ALPHA | PHOTO, 80},
    {"heic", "HEIC", "heifsave_buffer", SAVER_HEIC, 10, STILL_HAS_ALPHA | PHOTO, 70},
    {"jxl", "JPEG XL", "jxlsave_buffer", SAVER_JXL, 16, STILL_HAS_GREY | STILL_HAS_ALPHA | STILL_HAS_PROFILE,
     90},
    {"pfm", "PFM", NULL, SAVER_PFM, 32, STILL_HAS_GREY, 0},
    {"npy", "a NumPy array", NULL, SAVER_NPY, 32, STILL_HAS_GREY | STILL_HAS_ALPHA, 0},
};

static const StillFormat *find_format(const OutputFormat *format) {
    for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS && !format->muxer; i++)
        if (ffmpeg_listed(FORMATS[i].extension, format->extensions)) return &FORMATS[i];
    return NULL;
}

static bool read_whole(const char *setting, const char *name, int least, int most, int *number) {
    const char *value;
    char *end;
    if (!av_strstart(setting, name, &value) || !av_isdigit(*value)) return false;
    long read = strtol(value, &end, 10);
    *number = (int)read;
    return !*end && read >= least && read <= most;
}

// The names are those of FFmpeg's encoders for these formats.
static bool read_setting(const StillFormat *format, const char *setting, StillSettings *settings) {
    int quantiser;
    if (format->saver == SAVER_PNG) return read_whole(setting, "compression_level=", 0, 9, &settings->level);
    if (format->saver == SAVER_TIFF)
        return av_strstart(setting, "compression_algo=", &settings->compression) &&
               ffmpeg_listed(settings->compression, "raw,packbits,lzw,deflate");
    if (format->saver == SAVER_JPEG && read_whole(setting, "q=", 1, 31, &quantiser)) {
        // The percentage of libjpeg's tables that comes nearest.
        int scale = 5 * quantiser;
        settings->quality = scale <= 100 ? 100 - scale / 2 : 5000 / scale;
        return true;
    }
    return format->quality && read_whole(setting, "quality=", 1, 100, &settings->quality);
}

// The first that is not the format's own, or NULL.
static const char *read_settings(const StillFormat *format, const EncoderOptions *wanted,
                                 StillSettings *settings) {
    *settings = (StillSettings){.quality = format->quality, .level = -1, .compression = "deflate"};
    for (int i = 0; i < wanted->extra_count; i++)
        if (!read_setting(format, wanted->extra[i], settings)) return wanted->extra[i];
    return NULL;
}

// What only FFmpeg's encoder has is asked of it.
bool still_plan_takes(const EncoderPlan *plan) {
    const EncoderOptions *wanted = &plan->options->encoder;
    const StillFormat *format = find_format(plan->format);
    StillSettings ignored;
    if (!format || !plan->format->encoders) return format != NULL;
    if (wanted->codec || wanted->pix_fmt) return false;
    return format->saver == SAVER_PNG ||
           (!wanted->crf && !wanted->preset && !read_settings(format, wanted, &ignored));
}

static bool take_settings(EncoderPlan *plan, Error *error) {
    const EncoderOptions *wanted = &plan->options->encoder;
    const StillFormat *format = plan->still_format;
    const char *foreign = read_settings(format, wanted, &plan->still_settings);
    if (foreign)
        return error_set(error, "--encoder %s: %s has %s", foreign, format->title,
                         format->saver == SAVER_PNG ? "only compression_level, from 0 to 9"
                         : format->quality          ? "only quality, from 1 to 100"
                                                    : "no options");
    if (wanted->crf || wanted->preset)
        notes_say(&plan->options->notes, "%s: --crf and --preset do not apply to %s%s", plan->name,
                  format->title, format->quality ? "; use --encoder quality=N" : "");
    return true;
}

bool still_plan(EncoderPlan *plan, Error *error) {
    const WriterOptions *options = plan->options;
    const StillFormat *format = plan->still_format = find_format(plan->format);
    if (options->encoder.codec || options->encoder.pix_fmt)
        return error_set(error, "%s: --codec and --pix-fmt do not apply to %s", plan->name, format->title);
    if (options->encoder.lossless && format->quality && format->saver != SAVER_WEBP &&
        format->saver != SAVER_JXL)
        return error_set(error,
                         "%s: this kind of file cannot keep exact RGB; use .mkv or .png with --lossless",
                         plan->name);
    bool alpha = options->alpha && (format->holds & STILL_HAS_ALPHA);
    bool floats = format->saver == SAVER_NPY
                      ? options->unclamped
                      : format->saver == SAVER_PFM ||
                            (format->bits == 32 && options->deep && plan->source && plan->source->floats);
    plan->stored = plan->packed = floats
                                      ? samples_float_format(alpha)
                                      : format_interleaved(false, alpha, options->deep && format->bits > 8);
    return take_settings(plan, error) &&
           (!format->operation || libvips_load(plan->name, format->operation, error));
}

bool still_plan_adjust(EncoderPlan *plan, Error *error) {
    int bits = plan->source ? metadata_bits(plan->source->props) : 0;
    if (samples_are_float(plan->stored)) plan->packed = plan->stored;
    if (plan->codec_id == AV_CODEC_ID_DPX && !plan->options->encoder.pix_fmt && plan->options->deep &&
        !plan->options->alpha && !plan->options->encoder.lossless && bits > 8 && bits <= 12)
        plan->stored = bits <= 10 ? AV_PIX_FMT_GBRP10BE : AV_PIX_FMT_GBRP12BE;
    if (plan->codec_id != AV_CODEC_ID_PNG) return encoder_try_options(plan, error);
    plan->still_format = find_format(plan->format);
    return take_settings(plan, error);
}

int still_plan_bits(const EncoderPlan *plan, const AVFrame *props) {
    int bits = format_depth(plan->stored);
    if (!plan->still_format || plan->still_format->bits >= bits) return bits;
    return props && metadata_bits(props) <= 10 ? 10 : plan->still_format->bits;
}

static bool has_colour_tags(const AVFrame *props) {
    enum { USUAL_GAMMA = 45455, NEAR = 1000 };
    int64_t gamma = (int64_t)bytes_number(metadata_chunk(props, "gAMA"), 0, 4, true);
    return format_is_hdr(props->color_trc) || format_is_wide_gamut(props->color_primaries) ||
           (gamma && llabs(gamma - USUAL_GAMMA) > NEAR &&
            !av_frame_get_side_data(props, AV_FRAME_DATA_ICC_PROFILE));
}

unsigned still_plan_contents(const AVFrame *props) {
    if (!props) return 0;
    Bytes iptc = metadata_block(props, BLOCK_IPTC);
    return (av_frame_get_side_data(props, AV_FRAME_DATA_ICC_PROFILE) ? STILL_HAS_PROFILE : 0U) |
           (has_colour_tags(props) ? STILL_HAS_COLOUR_TAGS : 0U) |
           (metadata_block(props, BLOCK_EXIF).size ? STILL_HAS_EXIF : 0U) |
           (metadata_block(props, BLOCK_XMP).size ? STILL_HAS_XMP : 0U) |
           (!iptc.size                         ? 0U
            : BYTES_HAVE(iptc, 0, "Photoshop") ? STILL_HAS_JPEG_IPTC
                                               : STILL_HAS_TIFF_IPTC) |
           (metadata_block(props, BLOCK_TEXT).size ? STILL_HAS_TEXT : 0U) |
           (metadata_block(props, BLOCK_EXR).size ? STILL_HAS_EXR_HEADER : 0U) |
           (metadata_block(props, BLOCK_DPX).size ? STILL_HAS_DPX_HEADER : 0U) |
           (metadata_of(props)->x_dpi ? STILL_HAS_RESOLUTION : 0U);
}

static unsigned find_holds(const EncoderPlan *plan, const AVFrame *props) {
    unsigned holds = plan->still_format ? plan->still_format->holds & ~(unsigned)STILL_HAS_ALPHA
                     : plan->codec_id == AV_CODEC_ID_MJPEG ? STILL_HAS_PROFILE
                     : plan->codec_id == AV_CODEC_ID_BMP   ? STILL_HAS_RESOLUTION
                     : plan->codec_id == AV_CODEC_ID_EXR   ? STILL_HAS_EXR_HEADER
                     : plan->codec_id == AV_CODEC_ID_DPX   ? STILL_HAS_DPX_HEADER
                                                           : 0;
    int bits = still_plan_bits(plan, props);
    if (!props_profile(props, format_is_grey(plan->stored))) holds &= ~(unsigned)STILL_HAS_PROFILE;
    if (format_has_alpha(plan->stored)) holds |= STILL_HAS_ALPHA;
    if (bits > 8 && bits >= FFMIN(metadata_bits(props), 16)) holds |= STILL_HAS_DEPTH;
    return holds;
}

void still_plan_note_pixel_losses(const EncoderPlan *plan, unsigned lost, int bits) {
    const Notes *notes = &plan->options->notes;
    if (lost & STILL_HAS_ALPHA)
        notes_say(notes, "%s: transparency is dropped; .png, .webp, .webm, .mov and .mkv can keep it",
                  plan->name);
    if (lost & STILL_HAS_DEPTH)
        notes_say(notes, "%s: the depth is reduced to %d bits; .png, .tiff and .mkv can keep more",
                  plan->name, bits);
    if (lost & STILL_HAS_PROFILE)
        notes_say(notes, "%s: the colour profile is dropped; %s", plan->name,
                  plan->still_format && (plan->still_format->holds & STILL_HAS_PROFILE)
                      ? "it is for other channels"
                      : ".png and .jpg can keep it");
}

void still_plan_note_losses(const EncoderPlan *plan, const AVFrame *props, unsigned contents,
                            atomic_uint *noted) {
    static const struct {
        unsigned kind;
        const char *title;
    } kinds[] = {{STILL_HAS_EXIF, "EXIF"},
                 {STILL_HAS_XMP, "XMP"},
                 {STILL_HAS_JPEG_IPTC | STILL_HAS_TIFF_IPTC, "IPTC"},
                 {STILL_HAS_TEXT, "text"},
                 {STILL_HAS_EXR_HEADER, "EXR attributes"},
                 {STILL_HAS_DPX_HEADER, "DPX header"},
                 {STILL_HAS_RESOLUTION, "resolution"},
                 {STILL_HAS_COLOUR_TAGS, "colour tags"}};
    const Notes *notes = &plan->options->notes;
    unsigned lost = contents & ~find_holds(plan, props);
    if (fabs(metadata_of(props)->x_dpi - USUAL_DPI) < 0.5) lost &= ~(unsigned)STILL_HAS_RESOLUTION;
    lost &= ~atomic_fetch_or(noted, lost);
    still_plan_note_pixel_losses(plan, lost, still_plan_bits(plan, props));
    char list[128] = "";
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (lost & kinds[i].kind) av_strlcatf(list, sizeof list, "%s%s", *list ? ", " : "", kinds[i].title);
    if (*list) notes_say(notes, "%s: metadata is dropped: %s", plan->name, list);
}
