#include "rt/media/stills/tiff_read.h"

#include "rt/media/samples.h"
#include "rt/media/small_float.h"
#include "rt/media/stills/metadata.h"
#include "rt/media/stills/tiff_tags.h"
#include "rt/media/stills/vips_read.h"

#include <libavutil/intfloat.h>
#include <stdlib.h>
#include <zlib.h>

// libvips walks every directory each time that it opens a page.
enum { LONG_STACK = 64, MOST_SAMPLES = 64, MOST_DIRECTORIES = 1 << 20 };

typedef struct {
    int directory;
    uint64_t offset;
} PagePlace;

struct TiffFile {
    const MediaInput *input;
    Bytes bytes;
    uint64_t position;
    TIFF *tiff;
    PagePlace *pages;
    int64_t count;
};

// What libtiff says of the current directory.
typedef struct {
    uint32_t width, height;
    uint16_t bits, samples, sample_format, photometric, compression, orientation;
    bool planar, tiled, reduced;
    int colours;
    bool alpha, premultiplied;
} Page;

bool tiff_read_matches(Bytes head) {
    return BYTES_HAVE(head, 0, "II*\0") || BYTES_HAVE(head, 0, "MM\0*") || BYTES_HAVE(head, 0, "II+\0") ||
           BYTES_HAVE(head, 0, "MM\0+");
}

// FFmpeg, which decodes these, reads no BigTIFF.
bool tiff_read_is_dng(Bytes file) {
    bool big_endian = BYTES_HAVE(file, 0, "MM");
    return bytes_number(file, 2, 2, big_endian) == TIFF_VERSION_CLASSIC &&
           tiff_has_tag(file, bytes_number(file, 4, 4, big_endian), TIFFTAG_DNGVERSION);
}

static tmsize_t on_read(thandle_t handle, void *to, tmsize_t size) {
    TiffFile *file = handle;
    Bytes rest = bytes_from(file->bytes, file->position);
    size_t count = FFMIN(rest.size, (size_t)size);
    if (count) memcpy(to, rest.data, count);
    file->position += count;
    return (tmsize_t)count;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence) {
    TiffFile *file = handle;
    return file->position = offset + (whence == SEEK_CUR   ? file->position
                                      : whence == SEEK_END ? file->bytes.size
                                                           : 0);
}

static toff_t on_size(thandle_t handle) {
    return ((const TiffFile *)handle)->bytes.size;
}

static int on_close(thandle_t handle) {
    (void)handle;
    return 0;
}

static uint16_t short_field(const TiffFile *file, uint32_t tag, uint16_t otherwise) {
    libvips.TIFFGetFieldDefaulted(file->tiff, tag, &otherwise);
    return otherwise;
}

static uint32_t long_field(const TiffFile *file, uint32_t tag) {
    uint32_t value = 0;
    libvips.TIFFGetFieldDefaulted(file->tiff, tag, &value);
    return value;
}

static Page describe(const TiffFile *file) {
    Page page = {.width = long_field(file, TIFFTAG_IMAGEWIDTH),
                 .height = long_field(file, TIFFTAG_IMAGELENGTH),
                 .bits = short_field(file, TIFFTAG_BITSPERSAMPLE, 1),
                 .samples = short_field(file, TIFFTAG_SAMPLESPERPIXEL, 1),
                 .sample_format = short_field(file, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
                 .photometric = short_field(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE),
                 .compression = short_field(file, TIFFTAG_COMPRESSION, COMPRESSION_NONE),
                 .orientation = short_field(file, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT),
                 .planar = short_field(file, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE,
                 .tiled = libvips.TIFFIsTiled(file->tiff),
                 .reduced = long_field(file, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)};
    bool one_colour = page.photometric <= PHOTOMETRIC_MINISBLACK || page.photometric == PHOTOMETRIC_PALETTE;
    page.colours = one_colour || page.samples < 3 ? 1 : page.photometric == PHOTOMETRIC_SEPARATED ? 4 : 3;
    uint16_t count = 0, *kinds = NULL;
    libvips.TIFFGetFieldDefaulted(file->tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    // FFmpeg writes alpha without saying what it is.
    bool declared =
        count && tiff_has_tag(file->bytes, libvips.TIFFCurrentDirOffset(file->tiff), TIFFTAG_EXTRASAMPLES);
    page.alpha = page.samples > page.colours &&
                 (declared ? kinds[0] != EXTRASAMPLE_UNSPECIFIED : page.samples == page.colours + 1);
    page.premultiplied = page.alpha && declared && kinds[0] == EXTRASAMPLE_ASSOCALPHA;
    return page;
}

static bool add_page(TiffFile *file, int directory, const Page *page, StillInfo *info, Error *error) {
    if (!avframe_check_size(file->input->name, page->width, page->height, error)) return false;
    PagePlace place = {directory, libvips.TIFFCurrentDirOffset(file->tiff)};
    PagePlace *pages = realloc(file->pages, (size_t)(file->count + 1) * sizeof place);
    if (!pages) return media_no_memory(error);
    pages[file->count++] = place;
    file->pages = pages;
    info->floats |= page->bits > 16 || page->sample_format == SAMPLEFORMAT_IEEEFP ||
                    page->sample_format == SAMPLEFORMAT_INT;
    info->deep |= page->bits > 8 || info->floats;
    info->alpha |= page->alpha;
    return true;
}

static bool list_pages(TiffFile *file, const Notes *notes, StillInfo *info, Error *error) {
    const char *name = file->input->name;
    Page first = describe(file);
    uint64_t start = libvips.TIFFCurrentDirOffset(file->tiff);
    int unused = 0;
    for (int directory = 0;; directory++) {
        Page page = describe(file);
        if (!page.reduced && !add_page(file, directory, &page, info, error)) return false;
        if (!page.reduced) unused = FFMAX(unused, page.samples - page.colours - page.alpha);
        if (libvips.TIFFLastDirectory(file->tiff)) break;
        if (stop_requested(file->input->stop)) return error_set(error, "%s: interrupted", name);
        if (directory < MOST_DIRECTORIES && libvips.TIFFReadDirectory(file->tiff)) continue;
        libvips_fail(&info->shortfall, name, "its further pages cannot be read");
        break;
    }
    if (unused)
        notes_say(notes, "%s: %d further channel%s neither colour nor alpha, and not read", name, unused,
                  unused == 1 ? " is" : "s are");
    if (file->count) return true;
    notes_say(notes, "%s: only its preview of %ux%u can be read", name, first.width, first.height);
    libvips.TIFFSetSubDirectory(file->tiff, start);
    return add_page(file, 0, &first, info, error);
}

TiffFile *tiff_read_open(const MediaInput *input, Bytes bytes, const Notes *notes, StillInfo *info,
                         Error *error) {
    TiffFile *file = calloc(1, sizeof *file);
    if (!file) return media_no_memory(error), NULL;
    *file = (TiffFile){.input = input, .bytes = bytes};
    file->tiff =
        libvips.TIFFClientOpen("TIFF", "rm", file, on_read, on_read, on_seek, on_close, on_size, NULL, NULL);
    if (file->tiff ? !list_pages(file, notes, info, error)
                   : !libvips_fail(error, input->name, "not a valid TIFF"))
        return tiff_read_close(file), NULL;
    info->count = file->count;
    return file;
}

void tiff_read_close(TiffFile *file) {
    if (!file) return;
    if (file->tiff) libvips.TIFFClose(file->tiff);
    free(file->pages);
    free(file);
}

// libtiff has put whole bytes in this machine's order. Other widths are packed from the top bit.
static double sample_in(const Page *page, const uint8_t *row, size_t index) {
    uint64_t code = 0;
    size_t size = page->bits / 8U;
    if (page->bits % 8 == 0)
        code = bytes_number((Bytes){row + index * size, size}, 0, (int)size, AV_HAVE_BIGENDIAN);
    for (size_t bit = index * page->bits; page->bits % 8 && bit < (index + 1) * page->bits; bit++)
        code = code << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
    uint64_t most = UINT64_MAX >> (64 - page->bits), half = most / 2;
    if (page->sample_format == SAMPLEFORMAT_INT)
        return (code > half ? -(double)(most - code) - 1 : (double)code) / (double)FFMAX(half, 1);
    if (page->sample_format != SAMPLEFORMAT_IEEEFP) return (double)code / (double)most;
    return page->bits == 64   ? av_int2double(code)
           : page->bits == 32 ? av_int2float((uint32_t)code)
           : page->bits == 24 ? small_float((uint32_t)code, 7, 16)
                              : small_float((uint32_t)code, 5, 10);
}

// A strip, or a tile, of all samples or of one.
typedef struct {
    uint32_t left, top, width, height;
    int first_sample, samples;
    size_t stride;
    uint8_t *bytes;
} TiffBlock;

static void spread_block(const Page *page, const TiffBlock *block, const VipsImage *image, void *pixels) {
    uint32_t width = FFMIN(block->width, page->width - block->left),
             height = FFMIN(block->height, page->height - block->top);
    for (uint32_t y = 0; y < height; y++)
        for (int s = 0, band = block->first_sample; s < block->samples && band < image->Bands; s++, band++) {
            bool inverted = page->photometric == PHOTOMETRIC_MINISWHITE && band == 0 &&
                            page->sample_format != SAMPLEFORMAT_IEEEFP;
            size_t at =
                ((size_t)(block->top + y) * page->width + block->left) * (size_t)image->Bands + (size_t)band;
            for (size_t x = 0; x < width; x++, at += (size_t)image->Bands) {
                double value =
                    sample_in(page, block->bytes + y * block->stride, x * (size_t)block->samples + (size_t)s);
                if (inverted) value = 1 - value;
                if (image->BandFmt == VIPS_FORMAT_UCHAR)
                    ((uint8_t *)pixels)[at] = (uint8_t)(value * UINT8_MAX + 0.5);
                else if (image->BandFmt == VIPS_FORMAT_USHORT)
                    ((uint16_t *)pixels)[at] = (uint16_t)(value * UINT16_MAX + 0.5);
                else
                    ((float *)pixels)[at] = (float)value;
            }
        }
}

static bool read_block(const TiffFile *file, const Page *page, const TiffBlock *block) {
    TIFF *tiff = file->tiff;
    uint16_t sample = (uint16_t)block->first_sample;
    tmsize_t size =
        (tmsize_t)(block->stride *
                   (page->tiled ? block->height : FFMIN(block->height, page->height - block->top)));
    return size == (page->tiled
                        ? libvips.TIFFReadEncodedTile(
                              tiff, libvips.TIFFComputeTile(tiff, block->left, block->top, 0, sample),
                              block->bytes, size)
                        : libvips.TIFFReadEncodedStrip(
                              tiff, libvips.TIFFComputeStrip(tiff, block->top, sample), block->bytes, size));
}

static bool read_samples(const TiffFile *file, const Page *page, const VipsImage *image, void *pixels,
                         Error *error) {
    const char *name = file->input->name;
    TiffBlock block = {.width = page->tiled ? long_field(file, TIFFTAG_TILEWIDTH) : page->width,
                       .height = page->tiled ? long_field(file, TIFFTAG_TILELENGTH)
                                             : FFMIN(long_field(file, TIFFTAG_ROWSPERSTRIP), page->height),
                       .samples = page->planar ? 1 : page->samples};
    if (!block.width || !block.height)
        return error_set(error, "%s: not a valid TIFF: it has empty tiles", name);
    if (!avframe_check_size(name, block.width, block.height, error)) return false;
    block.stride = ((size_t)block.width * (size_t)block.samples * page->bits + 7) / 8;
    if (!(block.bytes = malloc(block.stride * block.height))) return media_no_memory(error);
    bool ok = true;
    for (; ok && block.first_sample < image->Bands; block.first_sample += block.samples)
        for (block.top = 0; ok && block.top < page->height; block.top += block.height)
            for (block.left = 0; ok && block.left < page->width; block.left += block.width) {
                ok = stop_requested(file->input->stop)
                         ? error_set(error, "%s: interrupted", name)
                         : read_block(file, page, &block) || libvips_fail(error, name, "cannot decode");
                if (ok) spread_block(page, &block, image, pixels);
            }
    free(block.bytes);
    return ok;
}

// Whether read_samples gives its colours.
static bool is_plain(const Page *page) {
    bool known = page->photometric <= PHOTOMETRIC_RGB || page->photometric == PHOTOMETRIC_SEPARATED;
    bool number = page->sample_format == SAMPLEFORMAT_IEEEFP
                      ? page->bits == 16 || page->bits == 24 || page->bits == 32 || page->bits == 64
                      : page->sample_format <= SAMPLEFORMAT_VOID && page->bits >= 1 && page->bits <= 64;
    return known && number && page->samples >= page->colours && page->samples <= MOST_SAMPLES &&
           page->compression != COMPRESSION_OJPEG;
}

static bool suits_libvips(const TiffFile *file, const Page *page) {
    if (!is_plain(page))
        return page->compression != COMPRESSION_OJPEG &&
               !(page->planar && page->tiled && page->samples > 1) &&
               (page->photometric != PHOTOMETRIC_YCBCR ||
                (page->compression == COMPRESSION_JPEG && !page->planar));
    bool usual = page->sample_format == SAMPLEFORMAT_IEEEFP
                     ? page->bits == 32
                     : page->bits == 8 || page->bits == 16 || (page->bits == 1 && page->samples == 1);
    return usual && !(page->planar && page->samples > 1) && !page->premultiplied &&
           page->samples <= page->colours + 1 &&
           (page->photometric != PHOTOMETRIC_MINISWHITE || page->bits == 1) && file->count < LONG_STACK;
}

static void copy_blob(const TiffFile *file, uint32_t tag, VipsImage *image, const char *name) {
    uint32_t size = 0;
    void *data = NULL;
    if (libvips.TIFFGetField(file->tiff, tag, &size, &data) && size)
        libvips.vips_image_set_blob_copy(image, name, data, size);
}

// What is not plain is left to libtiff's own conversion to 8-bit RGBA.
static AVFrame *read_directly(const TiffFile *file, const Page *page, AvframePool *pool, Error *error) {
    bool plain = is_plain(page),
         whole = page->sample_format == SAMPLEFORMAT_UINT || page->sample_format == SAMPLEFORMAT_VOID;
    size_t depth = !plain || (whole && page->bits <= 8) ? 1 : whole && page->bits <= 16 ? 2 : 4;
    int bands = plain ? page->colours + page->alpha : 4;
    size_t size = (size_t)page->width * page->height * (size_t)bands * depth;
    void *pixels = malloc(size + 1);
    VipsImage *image =
        !pixels ? NULL
                : libvips.vips_image_new_from_memory(pixels, size, (int)page->width, (int)page->height, bands,
                                                     depth == 1   ? VIPS_FORMAT_UCHAR
                                                     : depth == 2 ? VIPS_FORMAT_USHORT
                                                                  : VIPS_FORMAT_FLOAT);
    AVFrame *frame = NULL;
    if (!image) {
        media_no_memory(error);
    } else if (plain ? read_samples(file, page, image, pixels, error)
                     : libvips.TIFFReadRGBAImageOriented(file->tiff, page->width, page->height, pixels,
                                                         page->orientation, 1) ||
                           libvips_fail(error, file->input->name, "cannot decode")) {
        if (plain && page->colours == 4) image->Type = VIPS_INTERPRETATION_CMYK;
        copy_blob(file, TIFFTAG_ICCPROFILE, image, VIPS_META_ICC_NAME);
        copy_blob(file, TIFFTAG_XMLPACKET, image, VIPS_META_XMP_NAME);
        copy_blob(file, TIFFTAG_RICHTIFFIPTC, image, VIPS_META_IPTC_NAME);
        frame = vips_read_frame(file->input, image, (VipsPart){.ignores_alpha = !page->alpha}, pool, error);
    }
    if (frame && (plain ? page->premultiplied : page->alpha)) samples_unpremultiply(frame);
    libvips_release(image);
    free(pixels);
    return frame;
}

static AVFrame *read_through_libvips(const TiffFile *file, const Page *page, int directory, AvframePool *pool,
                                     Error *error) {
    VipsImage *image = NULL;
    if (libvips.vips_tiffload_buffer((void *)file->bytes.data, file->bytes.size, &image, "page", directory,
                                     "access", VIPS_ACCESS_SEQUENTIAL, "fail_on", VIPS_FAIL_ON_WARNING,
                                     NULL) != 0)
        return libvips_fail(error, file->input->name, "cannot read"), NULL;
    AVFrame *frame =
        vips_read_frame(file->input, image, (VipsPart){.ignores_alpha = !page->alpha}, pool, error);
    libvips_release(image);
    return frame;
}

static bool read_props(const TiffFile *file, const Page *page, AVFrame *frame) {
    Metadata *metadata = metadata_edit(frame);
    float x = 0, y = 0;
    libvips.TIFFGetField(file->tiff, TIFFTAG_XRESOLUTION, &x);
    libvips.TIFFGetField(file->tiff, TIFFTAG_YRESOLUTION, &y);
    uint16_t unit = short_field(file, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    double inch = unit == RESUNIT_CENTIMETER ? 2.54 : unit == RESUNIT_INCH ? 1 : 0;
    metadata->x_dpi = x * inch, metadata->y_dpi = y * inch;
    if (page->bits > 8 && page->bits < 16 && !samples_are_float(frame->format)) metadata->bits = page->bits;
    TiffPiece exif = tiff_extract_exif(file->bytes, libvips.TIFFCurrentDirOffset(file->tiff));
    bool ok = exif.data && metadata_take_exif(frame, (Bytes){exif.data, exif.size}, false) &&
              av_dict_set_int(&frame->metadata, "Orientation", page->orientation, 0) >= 0;
    free(exif.data);
    return ok;
}

static bool inflates(Bytes bytes) {
    uint8_t waste[1 << 14];
    z_stream stream = {.next_in = (Bytef *)bytes.data, .avail_in = (uInt)FFMIN(bytes.size, UINT_MAX)};
    int status = inflateInit(&stream);
    while (status == Z_OK) {
        stream.next_out = waste;
        stream.avail_out = sizeof waste;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return status != Z_DATA_ERROR;
}

// libtiff stops when it has enough rows, short of the checksum that would show them to be wrong.
static bool check_deflate(const TiffFile *file, const Page *page, Error *error) {
    if ((page->compression != COMPRESSION_ADOBE_DEFLATE && page->compression != COMPRESSION_DEFLATE) ||
        short_field(file, TIFFTAG_FILLORDER, 0) == FILLORDER_LSB2MSB)
        return true;
    uint32_t count = (page->tiled ? libvips.TIFFNumberOfTiles : libvips.TIFFNumberOfStrips)(file->tiff);
    for (uint32_t i = 0; i < count && !stop_requested(file->input->stop); i++)
        if (!inflates(bytes_part(file->bytes, libvips.TIFFGetStrileOffset(file->tiff, i),
                                 libvips.TIFFGetStrileByteCount(file->tiff, i))))
            return error_set(error, "%s: cannot decode: %s %u of %u is damaged", file->input->name,
                             page->tiled ? "tile" : "strip", i + 1, count);
    return true;
}

AVFrame *tiff_read_page(TiffFile *file, int64_t index, AvframePool *pool, Error *error) {
    if (!libvips.TIFFSetSubDirectory(file->tiff, file->pages[index].offset))
        return libvips_fail(error, file->input->name, "cannot read"), NULL;
    Page page = describe(file);
    AVFrame *frame = suits_libvips(file, &page)
                         ? read_through_libvips(file, &page, file->pages[index].directory, pool, error)
                         : read_directly(file, &page, pool, error);
    if (frame && !check_deflate(file, &page, error)) av_frame_free(&frame);
    if (frame && !read_props(file, &page, frame)) av_frame_free(&frame), media_no_memory(error);
    return frame;
}
