#include "rt/media/stills/metadata.h"

#include "rt/media/pixel_format.h"
#include "rt/media/props.h"

#include <libexif/exif-data.h>
#include <stdlib.h>

static const char EXIF_MARK[6] = "Exif\0";

const Metadata *metadata_of(const AVFrame *props) {
    static const Metadata none;
    return props && props->opaque_ref ? (const Metadata *)props->opaque_ref->data : &none;
}

static size_t block_offset(const Metadata *metadata, MetadataBlock block) {
    size_t offset = 0;
    for (MetadataBlock earlier = 0; earlier < block; earlier++) offset += metadata->size[earlier];
    return offset;
}

Bytes metadata_block(const AVFrame *props, MetadataBlock block) {
    const Metadata *metadata = metadata_of(props);
    return (Bytes){metadata->blocks + block_offset(metadata, block), metadata->size[block]};
}

Bytes metadata_chunk(const AVFrame *props, const char *name) {
    const Metadata *metadata = metadata_of(props);
    for (int i = 0; i < PNG_CHUNK_COUNT; i++)
        if (strcmp(metadata->chunk[i].name, name) == 0)
            return (Bytes){metadata->chunk[i].data, metadata->chunk[i].size};
    return (Bytes){0};
}

bool metadata_is_grey(const AVFrame *props) {
    return props && (format_is_grey(props->format) || metadata_of(props)->grey);
}

int metadata_bits(const AVFrame *props) {
    return !props ? 0 : metadata_of(props)->bits ? metadata_of(props)->bits : format_depth(props->format);
}

Metadata *metadata_edit(AVFrame *frame) {
    if (!frame->opaque_ref) frame->opaque_ref = av_buffer_allocz(sizeof(Metadata));
    return frame->opaque_ref ? (Metadata *)frame->opaque_ref->data : NULL;
}

bool metadata_append(AVFrame *frame, MetadataBlock block, Bytes bytes) {
    if (!bytes.size) return true;
    if (!metadata_edit(frame) ||
        av_buffer_realloc(&frame->opaque_ref, frame->opaque_ref->size + bytes.size) < 0)
        return false;
    Metadata *metadata = metadata_edit(frame);
    if (!metadata) return false;
    size_t at = block_offset(metadata, block + 1), end = block_offset(metadata, BLOCK_COUNT);
    memmove(metadata->blocks + at + bytes.size, metadata->blocks + at, end - at);
    memcpy(metadata->blocks + at, bytes.data, bytes.size);
    metadata->size[block] += bytes.size;
    return true;
}

static double exif_number(ExifData *exif, ExifTag tag) {
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], tag);
    ExifByteOrder order = exif_data_get_byte_order(exif);
    if (!entry || !entry->data || entry->size < exif_format_get_size(entry->format)) return 0;
    if (entry->format == EXIF_FORMAT_SHORT) return exif_get_short(entry->data, order);
    if (entry->format == EXIF_FORMAT_LONG) return exif_get_long(entry->data, order);
    ExifRational ratio =
        entry->format == EXIF_FORMAT_RATIONAL ? exif_get_rational(entry->data, order) : (ExifRational){0, 0};
    return ratio.denominator ? (double)ratio.numerator / ratio.denominator : 0;
}

static bool describes_storage(ExifTag tag) {
    return (tag >= EXIF_TAG_NEW_SUBFILE_TYPE && tag <= EXIF_TAG_FILL_ORDER) ||
           (tag >= EXIF_TAG_STRIP_OFFSETS && tag <= EXIF_TAG_PLANAR_CONFIGURATION) ||
           tag == EXIF_TAG_RESOLUTION_UNIT || tag == EXIF_TAG_PIXEL_X_DIMENSION ||
           tag == EXIF_TAG_PIXEL_Y_DIMENSION;
}

// Writers add these to every block.
static bool is_formality(ExifTag tag) {
    return tag == EXIF_TAG_YCBCR_POSITIONING || tag == EXIF_TAG_EXIF_VERSION || tag == EXIF_TAG_COLOR_SPACE ||
           tag == EXIF_TAG_COMPONENTS_CONFIGURATION || tag == EXIF_TAG_FLASH_PIX_VERSION;
}

// Returns whether anything worth keeping is left.
static bool prune_exif(ExifData *exif) {
    bool informs = false;
    exif->size = 0; // of the thumbnail
    for (ExifIfd ifd = 0; ifd < EXIF_IFD_COUNT; ifd++) {
        ExifContent *content = exif->ifd[ifd];
        for (unsigned i = content->count; i-- > 0;) {
            ExifEntry *entry = content->entries[i];
            if (ifd == EXIF_IFD_1 || describes_storage(entry->tag))
                exif_content_remove_entry(content, entry);
            else
                informs |= ifd != EXIF_IFD_INTEROPERABILITY && !is_formality(entry->tag);
        }
    }
    return informs;
}

static ExifData *parse_exif(Bytes bytes) {
    if (BYTES_HAVE(bytes, 0, "Exif\0\0")) bytes = bytes_from(bytes, sizeof EXIF_MARK);
    ExifData *exif = exif_data_new();
    uint8_t *marked = malloc(sizeof EXIF_MARK + bytes.size);
    if (exif && marked) {
        memcpy(marked, EXIF_MARK, sizeof EXIF_MARK);
        if (bytes.size) memcpy(marked + sizeof EXIF_MARK, bytes.data, bytes.size);
        exif_data_unset_option(exif, EXIF_DATA_OPTION_IGNORE_UNKNOWN_TAGS);
        exif_data_unset_option(exif, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
        exif_data_load_data(exif, marked, (unsigned)(sizeof EXIF_MARK + bytes.size));
    }
    free(marked);
    return exif;
}

bool metadata_take_exif(AVFrame *frame, Bytes bytes, bool obey_orientation) {
    if (!bytes.size) return true;
    Metadata *metadata = metadata_edit(frame);
    ExifData *exif = metadata ? parse_exif(bytes) : NULL;
    if (!exif) return false;
    double unit = exif_number(exif, EXIF_TAG_RESOLUTION_UNIT), inch = unit == 3 ? 2.54 : unit == 1 ? 0 : 1;
    if (!metadata->x_dpi) {
        metadata->x_dpi = inch * exif_number(exif, EXIF_TAG_X_RESOLUTION);
        metadata->y_dpi = inch * exif_number(exif, EXIF_TAG_Y_RESOLUTION);
    }
    int64_t orientation = (int64_t)exif_number(exif, EXIF_TAG_ORIENTATION);
    bool ok = !obey_orientation || av_dict_set_int(&frame->metadata, "Orientation", orientation, 0) >= 0;
    uint8_t *saved = NULL;
    unsigned size = 0;
    if (prune_exif(exif)) exif_data_save_data(exif, &saved, &size);
    ok = ok && metadata_append(frame, BLOCK_EXIF, bytes_from((Bytes){saved, size}, sizeof EXIF_MARK));
    free(saved);
    exif_data_unref(exif);
    return ok;
}

// It is an attribute or an element, and either way its digit follows within two characters.
static void reset_xmp_orientation(Metadata *metadata) {
    static const char name[] = "tiff:Orientation";
    uint8_t *xmp = metadata->blocks + block_offset(metadata, BLOCK_XMP),
            *end = xmp + metadata->size[BLOCK_XMP];
    uint8_t *at = memmem(xmp, metadata->size[BLOCK_XMP], name, strlen(name));
    for (size_t i = strlen(name); at && at + i < end && i < strlen(name) + 3; i++)
        if (at[i] >= '2' && at[i] <= '8') at[i] = '1';
}

void metadata_finish(AVFrame *frame) {
    if (!frame->opaque_ref) return;
    Metadata *metadata = metadata_edit(frame);
    reset_xmp_orientation(metadata);
    if (!(FFMIN(metadata->x_dpi, metadata->y_dpi) >= 2 && FFMAX(metadata->x_dpi, metadata->y_dpi) <= 1e7))
        metadata->x_dpi = metadata->y_dpi = 0;
    if (metadata->x_dpi != metadata->y_dpi && !frame->sample_aspect_ratio.num)
        frame->sample_aspect_ratio = av_d2q(metadata->y_dpi / metadata->x_dpi, 1000);
    const AVDictionaryEntry *entry = av_dict_get(frame->metadata, "Orientation", NULL, 0);
    long orientation = entry ? strtol(entry->value, NULL, 10) : 0;
    if (orientation < 5 || orientation > 8) return;
    FFSWAP(double, metadata->x_dpi, metadata->y_dpi);
    for (int i = 0; i < PNG_CHUNK_COUNT; i++)
        for (int k = 0; k < 4 && strcmp(metadata->chunk[i].name, "pHYs") == 0; k++)
            FFSWAP(uint8_t, metadata->chunk[i].data[k], metadata->chunk[i].data[4 + k]);
}

bool metadata_drop_chunks(AVFrame *props, const char *names) {
    if (!props->opaque_ref) return true;
    if (av_buffer_make_writable(&props->opaque_ref) < 0) return false;
    Metadata *metadata = (Metadata *)props->opaque_ref->data;
    for (int i = 0; i < PNG_CHUNK_COUNT; i++)
        if (ffmpeg_listed(metadata->chunk[i].name, names)) metadata->chunk[i].name[0] = '\0';
    return true;
}

AVFrame *metadata_strip(const AVFrame *props) {
    AVFrame *stripped = props_extract(props);
    if (!stripped) return NULL;
    av_frame_remove_side_data(stripped, AV_FRAME_DATA_ICC_PROFILE);
    av_buffer_unref(&stripped->opaque_ref);
    Metadata *metadata = metadata_edit(stripped);
    if (!metadata) return av_frame_free(&stripped), NULL;
    *metadata = *metadata_of(props);
    metadata->x_dpi = metadata->y_dpi = 0;
    memset(metadata->size, 0, sizeof metadata->size);
    if (!metadata_drop_chunks(stripped, "pHYs")) av_frame_free(&stripped);
    return stripped;
}
