#include "rt/media/stills/png_file.h"
#include "rt/media/tags.h"

#include <libavutil/intreadwrite.h>
#include <png.h>
#include <stdlib.h>
#include <zlib.h>

enum { BUFFER_SIZE = 1 << 16 };

// All that must be freed after a longjmp lives here, in the caller's frame.
typedef struct {
    OutputFile *file;
    Error *error;
    png_structp png;
    png_infop info;
    uint8_t *row;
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

static bool looks_grey(const AVFrame *frame) {
    const AVComponentDescriptor *part = av_pix_fmt_desc_get(frame->format)->comp;
    int size = part[1].offset;
    for (int y = 0; y < frame->height; y++) {
        const uint8_t *pixel = frame->data[0] + (ptrdiff_t)y * frame->linesize[0];
        for (int x = 0; x < frame->width; x++, pixel += part->step)
            for (int i = 0; i < 2 * size; i++)
                if (pixel[i] != pixel[i + size]) return false;
    }
    return true;
}

// Keeps blue, and the alpha that follows it.
static void make_grey_row(uint8_t *to, const uint8_t *from, const AVFrame *frame) {
    const AVComponentDescriptor *blue = &av_pix_fmt_desc_get(frame->format)->comp[2];
    for (int x = 0; x < frame->width; x++, from += blue->step)
        for (int i = blue->offset; i < blue->step; i++) *to++ = from[i];
}

static void write_chunks(png_structp png, const AVFrame *tags) {
    if (tags->opaque_ref) {
        const PngChunks *kept = (const PngChunks *)tags->opaque_ref->data;
        for (int i = 0; i < PNG_CHUNK_COUNT; i++)
            if (kept->chunk[i].name[0])
                png_write_chunk(png, (png_const_bytep)kept->chunk[i].name, kept->chunk[i].data,
                                kept->chunk[i].size);
        return;
    }
    // Frames of HDR or wide-gamut video would otherwise be shown as sRGB.
    bool hdr = tags->color_trc == AVCOL_TRC_SMPTE2084 || tags->color_trc == AVCOL_TRC_ARIB_STD_B67;
    if (hdr || tags->color_primaries == AVCOL_PRI_BT2020 || tags->color_primaries == AVCOL_PRI_SMPTE432) {
        const uint8_t code[4] = {(uint8_t)tags->color_primaries, (uint8_t)tags->color_trc, 0, 1};
        png_write_chunk(png, (png_const_bytep) "cICP", code, sizeof code);
    }
    AVRational aspect = tags->sample_aspect_ratio;
    if (aspect.num > 0 && aspect.num != aspect.den) {
        uint8_t density[9] = {0};
        AV_WB32(density, aspect.den);
        AV_WB32(density + 4, aspect.num);
        png_write_chunk(png, (png_const_bytep) "pHYs", density, sizeof density);
    }
}

static void write_image(const PngWriting *writing, const AVFrame *frame, const AVFrame *tags, int level) {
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
    bool grey = writing->row || format_is_grey(frame->format);
    int type =
        (grey ? 0 : PNG_COLOR_MASK_COLOR) | (format_has_alpha(frame->format) ? PNG_COLOR_MASK_ALPHA : 0);
    png_set_IHDR(png, writing->info, (png_uint_32)frame->width, (png_uint_32)frame->height,
                 format_depth(frame->format), type, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    const AVFrameSideData *profile = tags_profile(tags, grey);
    if (profile)
        png_set_iCCP(png, writing->info, "ICC profile", 0, profile->data, (png_uint_32)profile->size);
    png_write_info(png, writing->info);
    if (tags) write_chunks(png, tags);
    png_set_swap(png);
    for (int y = 0; y < frame->height; y++) {
        const uint8_t *row = frame->data[0] + (ptrdiff_t)y * frame->linesize[0];
        if (writing->row) make_grey_row(writing->row, row, frame);
        png_write_row(png, writing->row ? writing->row : row);
    }
    png_write_end(png, NULL);
}

static bool write_guarded(const PngWriting *writing, const AVFrame *frame, const AVFrame *tags, int level) {
    if (setjmp(png_jmpbuf(writing->png))) return false;
    write_image(writing, frame, tags, level);
    return true;
}

bool png_file_write(OutputFile *file, const AVFrame *frame, const AVFrame *tags, PngOptions options,
                    Error *error) {
    PngWriting writing = {.file = file, .error = error};
    if (options.may_be_grey && !format_is_grey(frame->format) && looks_grey(frame)) {
        writing.row = malloc((size_t)frame->linesize[0]);
        if (!writing.row) return media_no_memory(error);
    }
    writing.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &writing, on_error, on_warning);
    writing.info = writing.png ? png_create_info_struct(writing.png) : NULL;
    bool ok = writing.info ? write_guarded(&writing, frame, tags, options.level) : media_no_memory(error);
    png_destroy_write_struct(&writing.png, &writing.info);
    free(writing.row);
    return ok;
}
