// PNG through libpng. Samples are never gamma-corrected; the chunks that say how to show them are carried in
// the frame's `opaque_ref`, and the ICC profile in its side data.
#ifndef VPI_RT_MEDIA_STILLS_PNG_FILE_H
#define VPI_RT_MEDIA_STILLS_PNG_FILE_H

#include "rt/media/frame.h"
#include "rt/media/read/input.h"
#include "rt/media/write/output_file.h"

// Whether the input starts as a PNG does, even a damaged one, and is not animated.
bool png_file_matches(Input *input);
// With no pool, only the header is read, and the frame has no pixels.
AVFrame *png_file_read(Input *input, FramePool *pool, Error *error);

typedef struct {
    int level;        // zlib's, or -1 for a quick default
    bool may_be_grey; // store one channel if all three are the same
} PngOptions;

// The frame's format is one of format_interleaved. `tags` may be NULL.
bool png_file_write(OutputFile *file, const AVFrame *frame, const AVFrame *tags, PngOptions options,
                    Error *error);

enum { PNG_CHUNK_COUNT = 7, PNG_CHUNK_MOST = 32 };

// The layout of `opaque_ref`. An unused entry has no name.
typedef struct {
    struct {
        char name[5];
        uint8_t size;
        uint8_t data[PNG_CHUNK_MOST];
    } chunk[PNG_CHUNK_COUNT];
} PngChunks;

#endif
