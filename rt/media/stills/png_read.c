// Reads a PNG through libpng.
#include "rt/media/stills/png_file.h"

#include "rt/media/pixel_format.h"
#include "rt/media/stills/metadata.h"

#include <libavutil/intreadwrite.h>
#include <png.h>
#include <string.h>

static const char CARRIED[PNG_CHUNK_COUNT][5] = {"gAMA", "cHRM", "sRGB", "cICP", "mDCV", "cLLI", "pHYs"};

// All that must be freed after a longjmp lives here, in the caller's frame.
typedef struct {
    MediaInput *input;
    Error *error;
    png_structp png;
    png_infop info;
    AVFrame *frame;
} PngReading;

bool png_file_matches(MediaInput *input) {
    if (input->is_pipe || input->head_size < 8 || memcmp(input->head + 1, "PNG", 3) != 0) return false;
    bool animated = false;
    uint8_t chunk[12];
    for (input->position = 8; input_read(input, chunk, sizeof chunk) == sizeof chunk;) {
        uint32_t name = AV_RL32(chunk + 4);
        if (name == MKTAG('a', 'c', 'T', 'L')) animated = AV_RB32(chunk + 8) > 1;
        if (animated || name == MKTAG('I', 'D', 'A', 'T') || name == 0) break;
        input->position += AV_RB32(chunk);
    }
    input->position = 0;
    return !animated;
}

static void on_error(png_structp png, png_const_charp message) {
    const PngReading *reading = png_get_error_ptr(png);
    error_set(reading->error, "%s: not a valid PNG: %s", reading->input->name, message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
    (void)png;
    (void)message;
}

static void on_read(png_structp png, png_bytep bytes, size_t count) {
    const PngReading *reading = png_get_io_ptr(png);
    if (input_read(reading->input, bytes, count) != count) png_error(png, "it is cut short");
}

static void interpret_chunk(AVFrame *frame, const char *name, const uint8_t *data, size_t size) {
    if (strcmp(name, "cICP") == 0 && size == 4) {
        frame->color_primaries = data[0];
        frame->color_trc = data[1];
    } else if (strcmp(name, "pHYs") == 0 && size == 9 && AV_RB32(data) && AV_RB32(data + 4)) {
        av_reduce(&frame->sample_aspect_ratio.num, &frame->sample_aspect_ratio.den, AV_RB32(data + 4),
                  AV_RB32(data), 65535);
        double inch = data[8] == PNG_RESOLUTION_METER ? 0.0254 : 0;
        metadata_edit(frame)->x_dpi = AV_RB32(data) * inch;
        metadata_edit(frame)->y_dpi = AV_RB32(data + 4) * inch;
    }
}

// Who wrote the file, and when, is not true of the output.
static bool is_about_the_file(const char *key) {
    return strcmp(key, "Software") == 0 || strncmp(key, "date:", 5) == 0;
}

static bool append_text(AVFrame *frame, MetadataBlock block, const char *text, bool ended) {
    return metadata_append(frame, block, (Bytes){(const uint8_t *)text, strlen(text) + ended});
}

static bool read_text(const PngReading *reading) {
    AVFrame *frame = reading->frame;
    png_textp texts;
    bool ok = true;
    for (int i = 0, count = png_get_text(reading->png, reading->info, &texts, NULL); ok && i < count; i++) {
        const png_text *text = &texts[i];
        if (strcmp(text->key, PNG_XMP_KEY) == 0)
            ok = metadata_block(frame, BLOCK_XMP).size || append_text(frame, BLOCK_XMP, text->text, false);
        else if (!is_about_the_file(text->key))
            ok = append_text(frame, BLOCK_TEXT, text->compression >= PNG_ITXT_COMPRESSION_NONE ? "i" : "t",
                             false) &&
                 append_text(frame, BLOCK_TEXT, text->key, true) &&
                 append_text(frame, BLOCK_TEXT, text->text, true);
    }
    return ok;
}

static bool read_props(const PngReading *reading) {
    AVFrame *frame = reading->frame;
    Metadata *kept = metadata_edit(frame);
    if (!kept) return false;
    png_unknown_chunkp chunks;
    int count = png_get_unknown_chunks(reading->png, reading->info, &chunks);
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < PNG_CHUNK_COUNT; k++) {
            if (memcmp(chunks[i].name, CARRIED[k], 4) != 0 || !chunks[i].size ||
                chunks[i].size > PNG_CHUNK_MOST)
                continue;
            memcpy(kept->chunk[k].name, CARRIED[k], sizeof CARRIED[k]);
            memcpy(kept->chunk[k].data, chunks[i].data, chunks[i].size);
            kept->chunk[k].size = (uint8_t)chunks[i].size;
            interpret_chunk(frame, CARRIED[k], chunks[i].data, chunks[i].size);
        }
    }

    png_bytep bytes;
    png_uint_32 size;
    if (png_get_eXIf_1(reading->png, reading->info, &size, &bytes) &&
        !metadata_take_exif(frame, (Bytes){bytes, size}, true))
        return false;
    if (!read_text(reading)) return false;
    png_charp name;
    int compression;
    if (!png_get_iCCP(reading->png, reading->info, &name, &compression, &bytes, &size)) return true;
    return ffmpeg_add_frame_data(frame, AV_FRAME_DATA_ICC_PROFILE, bytes, size);
}

static bool read_image(PngReading *reading, AvframePool *pool) {
    png_structp png = reading->png;
    png_infop info = reading->info;
    png_set_read_fn(png, reading, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    // Taken as unknown, they come through byte for byte.
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep)CARRIED, PNG_CHUNK_COUNT);
    png_read_info(png, info);
    int width = (int)png_get_image_width(png, info), height = (int)png_get_image_height(png, info);
    if (!avframe_check_size(reading->input->name, width, height, reading->error)) return false;
    // Deflate shrinks nothing by more than 1032 to 1.
    if ((int64_t)png_get_rowbytes(png, info) * height / 1032 > reading->input->size)
        png_error(png, "it is cut short");

    png_set_expand(png);
    png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    int channels = png_get_channels(png, info);
    enum AVPixelFormat format =
        format_interleaved(channels<3, channels % 2 == 0, png_get_bit_depth(png, info)> 8);
    if (!pool) {
        reading->frame = av_frame_alloc();
        if (reading->frame) reading->frame->format = format;
        return reading->frame || media_no_memory(reading->error);
    }
    AVFrame *frame = reading->frame = avframe_pool_get(pool, format, width, height, reading->error);
    if (!frame) return false;
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < height; y++)
            png_read_row(png, frame->data[0] + (ptrdiff_t)y * frame->linesize[0], NULL);
    png_read_end(png, info);
    return read_props(reading) || media_no_memory(reading->error);
}

static bool read_guarded(PngReading *reading, AvframePool *pool) {
    if (setjmp(png_jmpbuf(reading->png))) return false;
    return read_image(reading, pool);
}

AVFrame *png_file_read(MediaInput *input, AvframePool *pool, Error *error) {
    PngReading reading = {.input = input, .error = error};
    reading.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &reading, on_error, on_warning);
    reading.info = reading.png ? png_create_info_struct(reading.png) : NULL;
    bool ok = reading.info ? read_guarded(&reading, pool) : media_no_memory(error);
    png_destroy_read_struct(&reading.png, &reading.info, NULL);
    if (!ok) av_frame_free(&reading.frame);
    return reading.frame;
}
