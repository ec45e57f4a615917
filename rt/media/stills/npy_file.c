#include "rt/media/stills/npy_file.h"

#include "rt/media/arrays/array_npy.h"
#include "rt/media/pixel_format.h"
#include "rt/media/samples.h"
#include "rt/media/stills/metadata.h"

#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/pixdesc.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    NpyType type;
    int64_t width, height, channels;
    const uint8_t *cells;
} NpyImage;

bool npy_file_matches(Bytes head) {
    return BYTES_HAVE(head, 0, "\x93NUMPY");
}

static bool refuse_shape(const char *name, const ArrayData *array, Error *error) {
    char shape[64] = "";
    for (int d = array->rank - 1; d >= 0; d--)
        av_strlcatf(shape, sizeof shape, "%lld%s", (long long)array->size[d], d ? ", " : "");
    return error_set(error,
                     "%s: its shape is (%s), but an image's is (height, width) or (height, width, 3 or 4); "
                     "declare the input (array) to read it as it is",
                     name, shape);
}

static bool parse(const char *name, Bytes file, NpyImage *image, Error *error) {
    ArrayData array = {0};
    FILE *stream = fmemopen((void *)file.data, file.size, "rb");
    if (!stream) return media_no_memory(error), false;
    bool ok = npy_read_header(stream, name, &image->type, &array, error);
    uint64_t start = (uint64_t)ftell(stream);
    fclose(stream);
    if (!ok) return false;

    NpyType type = image->type;
    image->channels = array.rank == 3 ? array.size[0] : 1;
    if (array.rank < 2 || array.rank > 3 || image->channels == 2 || image->channels > 4)
        return refuse_shape(name, &array, error), false;
    image->width = array.size[array.rank - 2], image->height = array.size[array.rank - 1];
    if (type.kind == 'i' || (type.kind == 'u' && type.size > 2))
        return error_set(error,
                         "%s: its cells are %sint%d, but an image's are uint8, uint16, floats or booleans; "
                         "declare the input (array) to read it as it is",
                         name, type.kind == 'u' ? "u" : "", 8 * type.size),
               false;
    if (!avframe_check_size(name, image->width, image->height, error)) return false;
    int64_t count = image->width * image->height * image->channels;
    image->cells = bytes_part(file, start, (uint64_t)(count * type.size)).data;
    if (!image->cells)
        error_set(error, "%s: cut short: its header promises %lld cells", name, (long long)count);
    return image->cells != NULL;
}

bool npy_file_open(const char *name, Bytes file, StillInfo *info, Error *error) {
    NpyImage image;
    if (!parse(name, file, &image, error)) return false;
    info->deep = image.type.size > 1;
    info->floats = image.type.kind == 'f';
    info->alpha = image.channels == 4;
    return true;
}

static int sample_step(const AVFrame *frame) {
    return av_pix_fmt_desc_get(frame->format)->comp[0].step;
}

static void read_row(const NpyImage *image, const AVFrame *frame, int channel, int y) {
    const NpyType type = image->type;
    int64_t from = channel % image->channels, height = image->height, width = image->width;
    int64_t first = type.fortran_order ? from * width * height + y : y * width * image->channels + from;
    int64_t stride = (type.fortran_order ? height : image->channels) * type.size, step = sample_step(frame);
    const uint8_t *at = image->cells + first * type.size;
    uint8_t *to = samples_row(frame, channel, y);
    for (int64_t x = 0; x < width; x++, at += stride, to += step)
        if (type.size == 1)
            *to = type.kind == 'b' && *at ? UINT8_MAX : *at;
        else if (type.kind == 'u')
            AV_WN16(to, type.big_endian ? AV_RB16(at) : AV_RL16(at));
        else if (type.size == 4)
            AV_WN32(to, type.big_endian ? AV_RB32(at) : AV_RL32(at));
        else
            npy_convert_cell(at, type, false, to);
}

AVFrame *npy_file_read(const char *name, Bytes file, AvframePool *pool, Error *error) {
    NpyImage image;
    if (!parse(name, file, &image, error)) return NULL;
    bool alpha = image.channels == 4;
    enum AVPixelFormat format = image.type.kind == 'f'
                                    ? samples_float_format(alpha)
                                    : format_interleaved(false, alpha, image.type.size > 1);
    AVFrame *frame = avframe_pool_get(pool, format, (int)image.width, (int)image.height, error);
    if (!frame) return NULL;
    if (!metadata_edit(frame)) return av_frame_free(&frame), media_no_memory(error), NULL;
    metadata_edit(frame)->grey = image.channels == 1;
    for (int y = 0; y < frame->height; y++)
        for (int c = 0; c < 3 + alpha; c++) read_row(&image, frame, c, y);
    return frame;
}

static void write_row(uint8_t *to, int64_t stride, const AVFrame *frame, int channel, int y) {
    const uint8_t *at = samples_row(frame, channel, y);
    int bits = format_depth(frame->format), step = sample_step(frame);
    for (int x = 0; x < frame->width; x++, at += step, to += stride)
        if (bits == 8)
            *to = *at;
        else if (bits == 16)
            AV_WL16(to, AV_RN16(at));
        else // processors differ in the bits of the NaNs that they make
            AV_WL32(to, isnan(*(const float *)at) ? 0x7FC00000 : AV_RN32(at));
}

bool npy_file_write(OutputFile *file, const AVFrame *frame, Error *error) {
    bool grey = format_is_grey(frame->format);
    int bits = format_depth(frame->format), channels = format_has_alpha(frame->format) ? 4 : grey ? 1 : 3;
    ArrayData array = channels == 1 ? (ArrayData){.rank = 2, .size = {frame->width, frame->height}}
                                    : (ArrayData){.rank = 3, .size = {channels, frame->width, frame->height}};
    array.is_float = bits == 32;
    array.dtype = bits == 8 ? DTYPE_UINT8 : bits == 16 ? DTYPE_UINT16 : DTYPE_FLOAT;
    char header[NPY_HEADER_SIZE];
    npy_make_header(header, &array, -1);
    int64_t cell = bits / 8;
    size_t size = (size_t)(cell * channels * frame->width);
    uint8_t *row = malloc(size);
    bool ok = row ? output_write(file, header, sizeof header, error) : media_no_memory(error);
    for (int y = 0; row && ok && y < frame->height; y++) {
        // Grey with alpha has no shape of its own, so it is written as RGBA.
        for (int c = 0; c < channels; c++)
            write_row(row + c * cell, cell * channels, frame, grey ? c / 3 : c, y);
        ok = output_write(file, row, size, error);
    }
    free(row);
    return ok;
}
