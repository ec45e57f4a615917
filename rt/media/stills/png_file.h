// PNG through libpng. Samples are never gamma-corrected; the chunks that say how to show them are carried in
// the frame's metadata.
#ifndef VPI_RT_MEDIA_STILLS_PNG_FILE_H
#define VPI_RT_MEDIA_STILLS_PNG_FILE_H

#include "rt/media/avframe.h"
#include "rt/media/read/input.h"
#include "rt/media/write/output_file.h"

// Whether the input starts as a PNG does, even a damaged one, and is not animated.
bool png_file_matches(MediaInput *input);
// With no pool, only the header is read, and the frame has no pixels.
AVFrame *png_file_read(MediaInput *input, AvframePool *pool, Error *error);

// The frame's format is one of format_interleaved. `props` may be NULL. `level` is zlib's, or -1 for a quick
// default.
bool png_file_write(OutputFile *file, const AVFrame *frame, const AVFrame *props, int level, Error *error);

// The keyword of the text chunk that holds XMP.
#define PNG_XMP_KEY "XML:com.adobe.xmp"

#endif
