// What an image file says besides its pixels. It travels with a frame's other props, in `opaque_ref`; the ICC
// profile is in the side data, and the orientation in the dictionary, as FFmpeg's decoders leave them.
#ifndef VPI_RT_MEDIA_STILLS_METADATA_H
#define VPI_RT_MEDIA_STILLS_METADATA_H

#include "rt/media/avframe.h"
#include "rt/media/bytes.h"

// EXIF starts with its TIFF header. Text is PNG's: for each chunk, `t` for Latin-1 or `i` for UTF-8, then
// its key and its value, each ended by a zero. The last two are parts of those formats' headers.
typedef enum {
    BLOCK_EXIF,
    BLOCK_XMP,
    BLOCK_IPTC,
    BLOCK_TEXT,
    BLOCK_EXR,
    BLOCK_DPX,
    BLOCK_COUNT
} MetadataBlock;
enum { PNG_CHUNK_COUNT = 7, PNG_CHUNK_MOST = 32 };

typedef struct {
    // Those that say how to show a PNG, byte for byte. An unused entry has no name.
    struct {
        char name[5];
        uint8_t size;
        uint8_t data[PNG_CHUNK_MOST];
    } chunk[PNG_CHUNK_COUNT];
    double x_dpi, y_dpi; // 0 when unknown
    int bits;            // of the file's samples, where the frame's format has more; else 0
    bool grey;           // likewise, where the frame's format has colour
    bool premultiplied;  // in the file
    size_t size[BLOCK_COUNT];
    uint8_t blocks[];
} Metadata;

// These take a NULL frame, and never give NULL.
const Metadata *metadata_of(const AVFrame *props);
Bytes metadata_block(const AVFrame *props, MetadataBlock block);
// The chunk of this name; empty if there is none.
Bytes metadata_chunk(const AVFrame *props, const char *name);
bool metadata_is_grey(const AVFrame *props);
// 32 for floats.
int metadata_bits(const AVFrame *props);

// For a reader to fill in. They fail only when memory runs out.
Metadata *metadata_edit(AVFrame *frame);
bool metadata_append(AVFrame *frame, MetadataBlock block, Bytes bytes);
// Takes the orientation, and the resolution if there is none yet. What is kept no longer describes the stored
// pixels, and has no thumbnail, which would show them as they were.
bool metadata_take_exif(AVFrame *frame, Bytes exif, bool obey_orientation);
// Once all else is set: makes it describe the picture as it is when upright.
void metadata_finish(AVFrame *frame);

// Drops the PNG chunks in a comma-separated list from these props alone. False when memory runs out.
bool metadata_drop_chunks(AVFrame *props, const char *names);
// The props less what --strip drops. NULL when memory runs out.
AVFrame *metadata_strip(const AVFrame *props);

#endif
