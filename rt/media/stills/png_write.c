// Writes a PNG through libpng.
#include "rt/media/pixel_format.h"
#include "rt/media/props.h"
#include "rt/media/stills/metadata.h"
#include "rt/media/stills/png_file.h"

#include <libavutil/intreadwrite.h>
#include <png.h>
#include <zlib.h>

enum { BUFFER_SIZE = 1 << 16 };

// All that must be freed after a longjmp lives here, in the caller's frame.
typedef struct {
    OutputFile *file;
    Error *error;
    png_structp png;
    png_infop info;
} PngWriting;

static void on_error(png_structp png, png_const_charp message) {
    const PngWriting *writing = png_get_error_ptr(png);
    error_set(writing->error, "%s: cannot write: %s", writing->file->name, message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
    (void)png;
    (void)message;
}

static void on_write(png_structp png, png_bytep bytes, size_t count) {
    const PngWriting *writing = png_get_io_ptr(png);
    if (!output_write(writing->file, bytes, count, writing->error)) png_longjmp(png, 1);
}

static void on_flush(png_structp png) {
    (void)png;
}

static void write_kept_chunks(png_structp png, const AVFrame *props) {
    const Metadata *kept = metadata_of(props);
    for (int i = 0; i < PNG_CHUNK_COUNT; i++)
        if (kept->chunk[i].name[0])
            png_write_chunk(png, (png_const_bytep)kept->chunk[i].name, kept->chunk[i].data,
                            kept->chunk[i].size);
}

// Frames of HDR or wide-gamut video would otherwise be shown as sRGB.
static void write_colour_code(png_structp png, const AVFrame *props) {
    if (!format_is_hdr(props->color_trc) && !format_is_wide_gamut(props->color_primaries)) return;
    const uint8_t code[4] = {(uint8_t)props->color_primaries, (uint8_t)props->color_trc, 0, 1};
    png_write_chunk(png, (png_const_bytep) "cICP", code, sizeof code);
}

static void write_density(png_structp png, const AVFrame *props) {
    const Metadata *metadata = metadata_of(props);
    AVRational aspect = props->sample_aspect_ratio;
    bool measured = metadata->x_dpi > 0;
    if (!measured && (aspect.num <= 0 || aspect.num == aspect.den)) return;
    uint8_t density[9] = {[8] = measured};
    AV_WB32(density, measured ? (int)(metadata->x_dpi / 0.0254 + 0.5) : aspect.den);
    AV_WB32(density + 4, measured ? (int)(metadata->y_dpi / 0.0254 + 0.5) : aspect.num);
    png_write_chunk(png, (png_const_bytep) "pHYs", density, sizeof density);
}

static void write_text(png_structp png, bool unicode, const char *key, Bytes text) {
    static const uint8_t zeros[5]; // the key's end; for iTXt also no compression, language or translation
    size_t gap = unicode ? sizeof zeros : 1;
    png_write_chunk_start(png, (png_const_bytep)(unicode ? "iTXt" : "tEXt"),
                          (png_uint_32)(strlen(key) + gap + text.size));
    png_write_chunk_data(png, (png_const_bytep)key, strlen(key));
    png_write_chunk_data(png, zeros, gap);
    png_write_chunk_data(png, text.data, text.size);
    png_write_chunk_end(png);
}

static void write_chunks(png_structp png, const AVFrame *props) {
    write_kept_chunks(png, props);
    if (!metadata_chunk(props, "cICP").size) write_colour_code(png, props);
    if (!metadata_chunk(props, "pHYs").size) write_density(png, props);
    Bytes exif = metadata_block(props, BLOCK_EXIF), xmp = metadata_block(props, BLOCK_XMP);
    if (exif.size) png_write_chunk(png, (png_const_bytep) "eXIf", exif.data, exif.size);
    if (xmp.size)
        write_text(png, true, PNG_XMP_KEY, (Bytes){xmp.data, strnlen((const char *)xmp.data, xmp.size)});
    for (Bytes rest = metadata_block(props, BLOCK_TEXT); rest.size;) {
        const char *key = (const char *)rest.data + 1, *value = key + strlen(key) + 1;
        write_text(png, rest.data[0] == 'i', key, (Bytes){(const uint8_t *)value, strlen(value)});
        rest = bytes_from(rest, strlen(key) + strlen(value) + 3);
    }
}

static void write_image(const PngWriting *writing, const AVFrame *frame, const AVFrame *props, int level) {
    png_structp png = writing->png;
    png_set_write_fn(png, (png_voidp)writing, on_write, on_flush);
    png_set_compression_buffer_size(png, BUFFER_SIZE);
    png_set_benign_errors(png, 1);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    if (level >= 0) {
        png_set_compression_level(png, level);
    } else {
        // libpng's own choice is several times slower, for files about a sixth smaller.
        png_set_compression_level(png, 2);
        png_set_filter(png, 0, PNG_FILTER_UP);
        png_set_compression_strategy(png, Z_DEFAULT_STRATEGY);
    }
    bool grey = format_is_grey(frame->format);
    int type =
        (grey ? 0 : PNG_COLOR_MASK_COLOR) | (format_has_alpha(frame->format) ? PNG_COLOR_MASK_ALPHA : 0);
    png_set_IHDR(png, writing->info, (png_uint_32)frame->width, (png_uint_32)frame->height,
                 format_depth(frame->format), type, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    const AVFrameSideData *profile = props_profile(props, grey);
    if (profile)
        png_set_iCCP(png, writing->info, "ICC profile", 0, profile->data, (png_uint_32)profile->size);
    png_write_info(png, writing->info);
    if (props) write_chunks(png, props);
    png_set_swap(png);
    for (int y = 0; y < frame->height; y++)
        png_write_row(png, frame->data[0] + (ptrdiff_t)y * frame->linesize[0]);
    png_write_end(png, NULL);
}

static bool write_guarded(const PngWriting *writing, const AVFrame *frame, const AVFrame *props, int level) {
    if (setjmp(png_jmpbuf(writing->png))) return false;
    write_image(writing, frame, props, level);
    return true;
}

bool png_file_write(OutputFile *file, const AVFrame *frame, const AVFrame *props, int level, Error *error) {
    PngWriting writing = {.file = file, .error = error};
    writing.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &writing, on_error, on_warning);
    writing.info = writing.png ? png_create_info_struct(writing.png) : NULL;
    bool ok = writing.info ? write_guarded(&writing, frame, props, level) : media_no_memory(error);
    png_destroy_write_struct(&writing.png, &writing.info);
    return ok;
}
