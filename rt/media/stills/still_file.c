#include "rt/media/stills/still_file.h"

#include "rt/media/pixel_format.h"
#include "rt/media/samples.h"
#include "rt/media/stills/contents.h"
#include "rt/media/stills/exr_file.h"
#include "rt/media/stills/exr_header.h"
#include "rt/media/stills/headers.h"
#include "rt/media/stills/jpeg_faults.h"
#include "rt/media/stills/metadata.h"
#include "rt/media/stills/npy_file.h"
#include "rt/media/stills/pfm_file.h"
#include "rt/media/stills/png_file.h"
#include "rt/media/stills/tiff_read.h"
#include "rt/media/stills/vips_read.h"

#include <stdlib.h>

typedef enum {
    KIND_FFMPEG,
    KIND_PNG,
    KIND_PFM,
    KIND_NPY,
    KIND_EXR,
    KIND_TIFF,
    KIND_JPEG,
    KIND_WEBP,
    KIND_HEIF,
    KIND_JXL
} StillKind;

static const char *const LOADERS[] = {[KIND_TIFF] = "tiffload_buffer",
                                      [KIND_JPEG] = "jpegload_buffer",
                                      [KIND_WEBP] = "webpload_buffer",
                                      [KIND_HEIF] = "heifload_buffer",
                                      [KIND_JXL] = "jxlload_buffer"};

struct StillFile {
    MediaInput *input;
    StillKind kind;
    StillInfo info;
    Contents contents;
    TiffFile *tiff;
    HeifHeader heif;
    VipsImage *image; // an animation's frames are stacked in it
    int64_t *starts;  // of each of them, and the end
};

// PNG, JPEG and plain WebP on a pipe may be a stream of frames, which FFmpeg splits.
static StillKind kind_by_signature(MediaInput *input) {
    enum { WEBP_ANIMATED = 2 };
    Bytes head = {input->head, (size_t)input->head_size};
    if (png_file_matches(input)) return KIND_PNG;
    if (pfm_file_matches(head)) return KIND_PFM;
    if (npy_file_matches(head)) return KIND_NPY;
    if (exr_header_matches(head)) return KIND_EXR;
    if (tiff_read_matches(head)) return KIND_TIFF;
    if (headers_is_heif(head)) return KIND_HEIF;
    if (BYTES_HAVE(head, 0, "\xff\x0a") || BYTES_HAVE(head, 0, "\0\0\0\x0cJXL ")) return KIND_JXL;
    bool animated = BYTES_HAVE(head, 12, "VP8X") && (bytes_number(head, 20, 1, true) & WEBP_ANIMATED);
    if (BYTES_HAVE(head, 0, "RIFF") && BYTES_HAVE(head, 8, "WEBP") && (animated || !input->is_pipe))
        return KIND_WEBP;
    return BYTES_HAVE(head, 0, "\xff\xd8\xff") && !input_may_be_image_stream(input) ? KIND_JPEG : KIND_FFMPEG;
}

static bool suits_ffmpeg_after_all(const StillFile *file) {
    return (file->kind == KIND_JPEG && headers_jpeg(file->contents.bytes).exotic) ||
           (file->kind == KIND_TIFF && !file->input->is_pipe && tiff_read_is_dng(file->contents.bytes));
}

static bool load(StillFile *file, VipsFailOn strictness, Error *error) {
    void *data = (void *)file->contents.bytes.data;
    size_t size = file->contents.bytes.size;
    VipsImage **image = &file->image;
    libvips_release(*image);
    *image = NULL;
#define COMMON "access", VIPS_ACCESS_SEQUENTIAL, "fail_on", strictness, NULL
    int status = file->kind == KIND_JPEG   ? libvips.vips_jpegload_buffer(data, size, image, COMMON)
                 : file->kind == KIND_WEBP ? libvips.vips_webpload_buffer(data, size, image, "n", -1, COMMON)
                 : file->kind == KIND_HEIF
                     ? libvips.vips_heifload_buffer(data, size, image, "unlimited", TRUE, COMMON)
                     : libvips.vips_jxlload_buffer(data, size, image, COMMON);
#undef COMMON
    return status == 0 || libvips_fail(error, file->input->name, "cannot read");
}

static VipsPart part_for(const StillFile *file, int64_t index) {
    int height = file->image->Ysize / (int)file->info.count;
    return (VipsPart){.top = (int)index * height,
                      .height = height,
                      .ignores_alpha = file->info.animated && !file->info.alpha,
                      .bits = vips_read_number(file->image, "heif-bitdepth", 0)};
}

// Encoders use transparency for what has not changed, so only the finished frames tell.
static bool find_transparency(StillFile *file, Error *error) {
    AvframePool pool = {0};
    bool opaque = true, ok = true;
    for (int64_t i = 0; ok && opaque && i < file->info.count; i++) {
        AVFrame *frame = vips_read_frame(file->input, file->image, part_for(file, i), &pool, error);
        ok = frame != NULL;
        opaque = ok && samples_look_opaque(frame);
        av_frame_free(&frame);
    }
    avframe_pool_free(&pool);
    file->info.alpha = !opaque;
    return ok && load(file, VIPS_FAIL_ON_WARNING, error);
}

static bool open_animation(StillFile *file, Error *error) {
    StillInfo *info = &file->info;
    int *delays = NULL, count = 0, shortest = INT_MAX;
    if (libvips.vips_image_get_array_int(file->image, "delay", &delays, &count) != 0 || count < 1)
        return libvips_fail(error, file->input->name, "cannot read");
    free(file->starts);
    if (!(file->starts = calloc((size_t)count + 1, sizeof *file->starts))) return media_no_memory(error);
    for (int i = 0; i < count; i++) {
        int delay = FFMAX(delays[i], 1);
        file->starts[i + 1] = file->starts[i] + delay;
        info->uneven |= abs(delay - delays[0]) > 1;
        shortest = FFMIN(shortest, delay);
    }
    // Whole milliseconds only come near most rates.
    info->rate = info->uneven ? (AVRational){1000, shortest}
                              : av_d2q(1000.0 * count / (double)file->starts[count], 120);
    if (info->rate.num <= 0) info->rate = (AVRational){1000, shortest};
    av_reduce(&info->rate.num, &info->rate.den, info->rate.num, info->rate.den, INT_MAX);
    info->count = count;
    info->animated = true;
    info->plays = vips_read_number(file->image, "loop", 0);
    return !info->alpha || find_transparency(file, error);
}

static void take_format(StillInfo *info, enum AVPixelFormat format) {
    info->deep = format_depth(format) > 8;
    info->floats = samples_are_float(format);
    info->alpha = format_has_alpha(format);
}

static bool open_png(StillFile *file, Error *error) {
    AVFrame *frame = png_file_read(file->input, NULL, error);
    if (!frame) return false;
    take_format(&file->info, frame->format);
    av_frame_free(&frame);
    return true;
}

static bool open_through_libvips(StillFile *file, const Notes *notes, Error *error) {
    const char *name = file->input->name;
    if (!load(file, VIPS_FAIL_ON_WARNING, error)) return false;
    take_format(&file->info, vips_read_format(file->image));
    int pages = vips_read_number(file->image, VIPS_META_N_PAGES, 1);
    if (file->kind == KIND_WEBP && pages > 1) return open_animation(file, error);
    if (pages > 1) notes_say(notes, "%s: of its %d pictures, only the main one is read", name, pages);
    return avframe_check_size(name, file->image->Xsize, file->image->Ysize, error);
}

static void describe_pfm(const char *name, Bytes bytes, StillInfo *info) {
    size_t size = pfm_file_size(bytes);
    info->deep = info->floats = true;
    if (!size) return;
    info->count = (int64_t)(bytes.size / size);
    if (pfm_file_matches(bytes_from(bytes, (uint64_t)info->count * size)))
        error_set(&info->shortfall,
                  "%s: what comes after picture %lld is cut short, or smaller than the first", name,
                  (long long)info->count);
}

static bool read_header(StillFile *file, const Notes *notes, Error *error) {
    StillInfo *info = &file->info;
    Bytes bytes = file->contents.bytes;
    if (file->kind == KIND_PNG) return open_png(file, error);
    if (file->kind == KIND_EXR) return exr_file_open(file->input, bytes, notes, info, error);
    if (file->kind == KIND_NPY) return npy_file_open(file->input->name, bytes, info, error);
    if (file->kind == KIND_PFM) return describe_pfm(file->input->name, bytes, info), true;
    if (!libvips_load(file->input->name, LOADERS[file->kind], error)) return false;
    if (file->kind == KIND_HEIF) file->heif = headers_heif(bytes);
    bool opened = false;
    for (int alone = 0; !opened && alone < 2; alone++) {
        libvips_enter(alone);
        opened = file->kind == KIND_TIFF
                     ? (file->tiff = tiff_read_open(file->input, bytes, notes, info, error)) != NULL
                     : open_through_libvips(file, notes, error);
        libvips_leave();
    }
    return opened;
}

bool still_open(StillFile **result, MediaInput *input, const Notes *notes, Error *error) {
    StillKind kind = kind_by_signature(input);
    *result = NULL;
    if (kind == KIND_FFMPEG) return true;
    StillFile *file = calloc(1, sizeof *file);
    if (!file) return media_no_memory(error);
    *file = (StillFile){.input = input, .kind = kind, .info = {.count = 1}};
    bool ok = kind == KIND_PNG || contents_open(&file->contents, input, kind == KIND_HEIF, error);
    if (ok && !suits_ffmpeg_after_all(file) && (ok = read_header(file, notes, error)))
        *result = file;
    else
        still_close(file);
    return ok;
}

const StillInfo *still_info(const StillFile *file) {
    return &file->info;
}

FrameTime still_time(const StillFile *file, int64_t index) {
    int64_t start = file->starts[index];
    return (FrameTime){index, (double)start / 1000, start, file->starts[index + 1] - start};
}

static void take_jpeg_header(AVFrame *frame, JpegHeader header) {
    double inch = header.unit == 1 ? 1 : header.unit == 2 ? 2.54 : 0;
    metadata_edit(frame)->x_dpi = header.x_density * inch;
    metadata_edit(frame)->y_dpi = header.y_density * inch;
    AVRational *aspect = &frame->sample_aspect_ratio;
    if (!header.unit && header.x_density && header.y_density)
        av_reduce(&aspect->num, &aspect->den, header.x_density, header.y_density, UINT16_MAX);
}

static void take_heif_header(AVFrame *frame, HeifHeader header) {
    if (header.premultiplied) samples_unpremultiply(frame);
    // Most files say sRGB, which is what every untagged image means.
    if (header.primaries <= AVCOL_PRI_UNSPECIFIED && !format_is_hdr(header.transfer)) return;
    frame->color_primaries = header.primaries;
    frame->color_trc = header.transfer;
}

static AVFrame *decode(StillFile *file, int64_t index, AvframePool *pool, Error *error) {
    return file->tiff ? tiff_read_page(file->tiff, index, pool, error)
                      : vips_read_frame(file->input, file->image, part_for(file, index), pool, error);
}

static AVFrame *decode_again(StillFile *file, int64_t index, AvframePool *pool, const Notes *notes,
                             Error *error) {
    if (!file->tiff && !load(file, VIPS_FAIL_ON_WARNING, error)) return NULL;
    if (file->kind == KIND_HEIF) libvips.vips_error_clear(); // it complains on finding the file's end
    AVFrame *frame = decode(file, index, pool, error);
    if (frame || file->kind != KIND_JPEG) return frame;
    Error warning;
    if (jpeg_is_only_sloppy(file->input, file->contents.bytes, &warning, error) &&
        load(file, VIPS_FAIL_ON_NONE, error) && (frame = decode(file, index, pool, error)))
        notes_say(notes, "%s: it is read in spite of a fault: %s", file->input->name, warning.message);
    return frame;
}

static AVFrame *read_through_libvips(StillFile *file, int64_t index, AvframePool *pool, const Notes *notes,
                                     Error *error) {
    AVFrame *frame = NULL;
    for (int alone = 0; !frame && alone < 2; alone++) {
        libvips_enter(alone);
        frame = alone ? decode_again(file, index, pool, notes, error) : decode(file, index, pool, error);
        libvips_leave();
    }
    if (file->tiff) return frame;
    if (!frame) return NULL;
    if (file->kind == KIND_JPEG) take_jpeg_header(frame, headers_jpeg(file->contents.bytes));
    if (file->kind == KIND_HEIF) take_heif_header(frame, file->heif);
    // HEIF and JPEG XL have orientations of their own, and libjxl applies that one.
    bool ok =
        metadata_take_exif(frame, vips_read_blob(file->image, VIPS_META_EXIF_NAME), file->kind != KIND_JXL) &&
        (file->kind != KIND_HEIF ||
         av_dict_set_int(&frame->metadata, "Orientation", file->heif.orientation, 0) >= 0);
    if (!ok) av_frame_free(&frame), media_no_memory(error);
    return frame;
}

static AVFrame *read_stored(StillFile *file, int64_t index, AvframePool *pool, const Notes *notes,
                            Error *error) {
    Bytes bytes = file->contents.bytes;
    switch (file->kind) {
    case KIND_PNG: return file->input->position = 0, png_file_read(file->input, pool, error);
    case KIND_PFM:
        return pfm_file_read(file->input->name, bytes_from(bytes, (uint64_t)index * pfm_file_size(bytes)),
                             pool, error);
    case KIND_NPY: return npy_file_read(file->input->name, bytes, pool, error);
    case KIND_EXR: return exr_file_read(file->input->name, bytes, pool, error);
    default: return read_through_libvips(file, index, pool, notes, error);
    }
}

AVFrame *still_read(StillFile *file, int64_t index, AvframePool *pool, const Notes *notes, Error *error) {
    AVFrame *frame = read_stored(file, index, pool, notes, error);
    if (frame) metadata_finish(frame);
    return frame;
}

void still_close(StillFile *file) {
    if (!file) return;
    libvips_release(file->image);
    tiff_read_close(file->tiff);
    contents_close(&file->contents);
    free(file->starts);
    free(file);
}
