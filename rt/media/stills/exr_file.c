#include "rt/media/stills/exr_file.h"

#include "lang/base/text.h"
#include "rt/descriptor.h"
#include "rt/library.h"
#include "rt/media/pixel_format.h"
#include "rt/media/samples.h"
#include "rt/media/scaler.h"
#include "rt/media/stills/exr_header.h"
#include "rt/media/stills/metadata.h"

#include <ImfCRgbaFile.h>
#include <errno.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// Attributes that describe how the pixels are stored, or show them as they were.
static const char STORAGE[] =
    "channels,compression,dataWindow,displayWindow,lineOrder,pixelAspectRatio,"
    "screenWindowCenter,screenWindowWidth,tiles,type,name,version,chunkCount,preview,"
    "multiView,view,dwaCompressionLevel";
// What FFmpeg's encoder makes up. On their own, they are not worth a note when they are dropped.
static const char FORMALITIES[] = "framesPerSecond,gamma,writer";

static int64_t width_of(ExrWindow window) {
    return window.right - window.left + 1;
}

static int64_t height_of(ExrWindow window) {
    return window.bottom - window.top + 1;
}

static bool is_empty(ExrWindow window) {
    return width_of(window) < 1 || height_of(window) < 1;
}

// What FFmpeg's decoder would refuse or garble, or NULL.
static const char *beyond_ffmpeg(const ExrHeader *header) {
    return header->dwa                                   ? "DWA compression"
           : header->mixed                               ? "channels of different types"
           : header->luminance                           ? "a Y among other channels"
           : header->display.left || header->display.top ? "a display window that does not start at 0, 0"
                                                         : NULL;
}

static void note_losses(const char *name, const ExrHeader *header, const Notes *notes) {
    ExrWindow data = header->data, shown = header->display;
    if (header->parts) notes_say(notes, "%s: only its first part is read", name);
    if (*header->layer && header->further)
        notes_say(notes, "%s: of its layers, only %s is read", name, header->layer);
    else if (header->further)
        notes_say(notes, "%s: %d further channel%s neither colour nor alpha, and not read", name,
                  header->further, header->further == 1 ? " is" : "s are");
    if (data.left < shown.left || data.top < shown.top || data.right > shown.right ||
        data.bottom > shown.bottom)
        notes_say(notes, "%s: the pixels outside its display window are not read", name);
    if (beyond_ffmpeg(header) && !header->halves && !header->dwa)
        notes_say(notes, "%s: it is read as 16-bit floats, since it has %s", name, beyond_ffmpeg(header));
}

bool exr_file_open(const MediaInput *input, Bytes file, const Notes *notes, StillInfo *info, Error *error) {
    enum { OPENING_SIZE = 16 };
    const char *name = input->name;
    ExrHeader header = exr_header_read(file);
    if (!header.attributes.size || is_empty(header.display) || is_empty(header.data))
        return error_set(error, "%s: not a valid EXR: its header is damaged or cut short", name);
    if (header.many_samples)
        return error_set(error, "%s: it has many samples to a pixel; flatten it first", name);
    if (!header.found) return error_set(error, "%s: it has no channels of colour or luminance", name);
    if (*header.layer && beyond_ffmpeg(&header))
        return error_set(error, "%s: a layer (%s) cannot be read from a file with %s; save it as plain RGB",
                         name, header.layer, beyond_ffmpeg(&header));
    if (input->is_pipe && file.size > OPENING_SIZE &&
        memmem(file.data + 1, file.size - 1, file.data, OPENING_SIZE))
        return error_set(error, "%s: a pipe can carry only one EXR; send frames as NUT", name);
    if (!avframe_check_size(name, width_of(header.display), height_of(header.display), error) ||
        !avframe_check_size(name, width_of(header.data), height_of(header.data), error))
        return false;
    note_losses(name, &header, notes);
    info->deep = info->floats = true;
    info->alpha = header.alpha;
    return true;
}

typedef int BlockDecoder(AVCodecContext *context, void *argument, int number, int thread);

// The decoder ignores the results of its blocks, and leaves those that fail black.
// NOLINTNEXTLINE(readability-non-const-parameter): the signature is FFmpeg's
static int run_blocks(AVCodecContext *context, BlockDecoder *block, void *argument, int *results, int count) {
    (void)results;
    int *status = context->opaque;
    for (int i = 0; i < count && *status >= 0; i++) *status = block(context, argument, i, 0);
    return 0;
}

// Returns FFmpeg's status.
static int decode(const AVCodec *codec, Bytes file, const char *layer, AVFrame *frame) {
    AVCodecContext *context = libav.avcodec_alloc_context3(codec);
    int blocks = 0, status = AVERROR(ENOMEM);
    AVPacket *packet = libav.av_packet_alloc();
    if (context && packet && file.size <= INT_MAX) {
        context->thread_count = 1;
        context->execute2 = run_blocks;
        context->opaque = &blocks;
        // A packet that owns no buffer is copied.
        packet->data = (uint8_t *)file.data;
        packet->size = (int)file.size;
        status = av_opt_set(context->priv_data, "layer", layer, 0);
    }
    if (status >= 0) status = libav.avcodec_open2(context, codec, NULL);
    if (status >= 0) status = libav.avcodec_send_packet(context, packet);
    if (status >= 0) status = libav.avcodec_receive_frame(context, frame);
    libav.av_packet_free(&packet);
    libav.avcodec_free_context(&context);
    return status < 0 ? status : blocks;
}

static AVFrame *read_through_ffmpeg(const char *name, Bytes file, const ExrHeader *header, AvframePool *pool,
                                    Error *error) {
    if (!libav_load(name, error)) return NULL;
    const AVCodec *codec = libav.avcodec_find_decoder(AV_CODEC_ID_EXR);
    if (!codec) return error_set(error, "%s: this FFmpeg has no decoder for EXR", name), NULL;
    AVFrame *frame = av_frame_alloc();
    ffmpeg_listen();
    int status = frame ? decode(codec, file, header->layer, frame) : AVERROR(ENOMEM);
    if (status < 0)
        return av_frame_free(&frame), ffmpeg_fail(error, name, "damaged or cut short", status), NULL;
    Scaler scaler = {0};
    AvframeShape shape = avframe_shape(frame);
    shape.format = samples_float_format(header->alpha);
    // Half floats, which newer versions give, are beyond samples_convert.
    bool ok = frame->format == AV_PIX_FMT_GRAYF32 || format_is_direct(frame->format)
                  ? samples_convert(pool, &frame, shape.format, error)
                  : scaler_convert(&scaler, &frame, shape, error);
    scaler_free(&scaler);
    if (ok && av_frame_make_writable(frame) < 0) ok = media_no_memory(error);
    if (!ok) av_frame_free(&frame);
    return frame;
}

#define OPENEXR_FUNCTIONS(X)  \
    X(ImfCloseInputFile)      \
    X(ImfErrorMessage)        \
    X(ImfHalfToFloat)         \
    X(ImfInputHeader)         \
    X(ImfHeaderDataWindow)    \
    X(ImfInputReadPixels)     \
    X(ImfInputSetFrameBuffer) \
    X(ImfOpenInputFile)

typedef struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is declared
#define DECLARE(name) __typeof__(name) *name;
    OPENEXR_FUNCTIONS(DECLARE)
#undef DECLARE
} OpenExr;

static OpenExr openexr;

// Its own soname changes with every version. libvips's loader would scale alpha in some versions only.
static bool load_openexr(const char *path, Error *error) {
    static const LibrarySymbol symbols[] = {
#define LIST(name) {#name, offsetof(OpenExr, name)},
        OPENEXR_FUNCTIONS(LIST)
#undef LIST
    };
    static Library library = {.title = "libvips with OpenEXR",
                              .soname = "libvips.so.42",
                              .symbols = symbols,
                              .symbol_count = sizeof symbols / sizeof *symbols,
                              .table = &openexr};
    return library_load(&library, path, error);
}

// Fills the data window.
static bool decode_halves(const char *name, ImfInputFile *file, ExrWindow data, ImfRgba *pixels,
                          Error *error) {
    int left = 0, top = 0, right = 0, bottom = 0;
    if (file) openexr.ImfHeaderDataWindow(openexr.ImfInputHeader(file), &left, &top, &right, &bottom);
    if (file && (left != data.left || top != data.top || right != data.right || bottom != data.bottom))
        return error_set(error, "%s: not a valid EXR: its header is damaged", name);
    // The library wants the address of pixel 0, 0, which may lie outside.
    uintptr_t origin =
        (uintptr_t)pixels - (uintptr_t)(data.top * width_of(data) + data.left) * sizeof *pixels;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (file && openexr.ImfInputSetFrameBuffer(file, (ImfRgba *)origin, 1, (size_t)width_of(data)) &&
        openexr.ImfInputReadPixels(file, top, bottom))
        return true;
    // It starts with the name of the copy, in quotes.
    const char *said = openexr.ImfErrorMessage(), *cause = strstr(said, "\". ");
    return error_set(error, "%s: damaged or cut short: %s", name, cause ? cause + 3 : said);
}

// What the data does not cover is clear.
static void show_window(AVFrame *frame, const ImfRgba *pixels, const ExrHeader *header) {
    ExrWindow data = header->data, shown = header->display;
    for (int c = 0; c < 3 + header->alpha; c++)
        for (int64_t y = shown.top; y <= shown.bottom; y++) {
            float *to = samples_row(frame, c, (int)(y - shown.top));
            for (int64_t x = shown.left; x <= shown.right; x++) {
                bool inside = x >= data.left && x <= data.right && y >= data.top && y <= data.bottom;
                ImfRgba pixel =
                    inside ? pixels[(y - data.top) * width_of(data) + x - data.left] : (ImfRgba){0};
                *to++ = openexr.ImfHalfToFloat((ImfHalf[]){pixel.r, pixel.g, pixel.b, pixel.a}[c]);
            }
        }
}

// The library takes only a name, and the input may have been a pipe.
static AVFrame *read_through_openexr(const char *name, Bytes file, const ExrHeader *header, AvframePool *pool,
                                     Error *error) {
    if (!load_openexr(name, error)) return NULL;
    ImfRgba *pixels = calloc((size_t)(width_of(header->data) * height_of(header->data)), sizeof *pixels);
    if (!pixels) return media_no_memory(error), NULL;
    int copy = memfd_create("exr", MFD_CLOEXEC);
    AVFrame *frame = NULL;
    if (copy >= 0 && descriptor_write(copy, file.data, file.size)) {
        char path[32];
        snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
        ImfInputFile *opened = openexr.ImfOpenInputFile(path);
        if (decode_halves(name, opened, header->data, pixels, error))
            frame = avframe_pool_get(pool, samples_float_format(header->alpha),
                                     (int)width_of(header->display), (int)height_of(header->display), error);
        if (opened) openexr.ImfCloseInputFile(opened);
    } else {
        error_set(error, "%s: cannot read: %s", name, strerror(errno));
    }
    if (frame) show_window(frame, pixels, header);
    if (copy >= 0) close(copy);
    free(pixels);
    return frame;
}

static bool take_props(AVFrame *frame, const ExrHeader *header) {
    Metadata *metadata = metadata_edit(frame);
    if (!metadata) return false;
    metadata->grey = header->grey;
    metadata->premultiplied = true;
    frame->sample_aspect_ratio =
        header->aspect > 0.01f && header->aspect < 100 ? av_d2q(header->aspect, 255) : (AVRational){1, 1};
    bool informs = false, ok = true;
    ExrAttribute attribute;
    for (Bytes rest = header->attributes; exr_header_next(&rest, &attribute);)
        informs |= !ffmpeg_listed(attribute.name, STORAGE) && !ffmpeg_listed(attribute.name, FORMALITIES);
    for (Bytes rest = header->attributes; informs && ok && exr_header_next(&rest, &attribute);)
        ok = ffmpeg_listed(attribute.name, STORAGE) || metadata_append(frame, BLOCK_EXR, attribute.whole);
    return ok;
}

AVFrame *exr_file_read(const char *name, Bytes file, AvframePool *pool, Error *error) {
    ExrHeader header = exr_header_read(file);
    AVFrame *frame = beyond_ffmpeg(&header) ? read_through_openexr(name, file, &header, pool, error)
                                            : read_through_ffmpeg(name, file, &header, pool, error);
    if (!frame) return NULL;
    if (!take_props(frame, &header)) return av_frame_free(&frame), media_no_memory(error), NULL;
    samples_unpremultiply(frame);
    return frame;
}

// After the header come the positions of the blocks, up to the first block.
bool exr_file_write(OutputFile *file, Bytes encoded, const AVFrame *props, Error *error) {
    Bytes rest = exr_header_read(encoded).attributes, kept = metadata_block(props, BLOCK_EXR);
    uint64_t start = (uint64_t)(rest.data - encoded.data), table = start + rest.size + 1;
    uint64_t blocks = bytes_number(encoded, table, 8, false);
    Text head = {0};
    text_append(&head, (const char *)encoded.data, start);
    for (ExrAttribute attribute; exr_header_next(&rest, &attribute);)
        if (ffmpeg_listed(attribute.name, STORAGE))
            text_append(&head, (const char *)attribute.whole.data, attribute.whole.size);
    if (kept.size) text_append(&head, (const char *)kept.data, kept.size);
    text_append(&head, "", 1);
    for (uint64_t at = table, shift = head.length - table; at < blocks; at += 8) {
        char position[8];
        AV_WL64(position, bytes_number(encoded, at, 8, false) + shift);
        text_append(&head, position, sizeof position);
    }
    bool ok = (!head.failed || media_no_memory(error)) &&
              output_write(file, head.chars, head.length, error) &&
              output_write(file, encoded.data + blocks, encoded.size - blocks, error);
    text_free(&head);
    return ok;
}
