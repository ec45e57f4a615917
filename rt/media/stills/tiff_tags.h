// Moves the entries of TIFF directories, for what libvips does not do: a TIFF's EXIF, which is directories
// among its own, and pages that differ in size or are too many to hold in memory.
#ifndef VPI_RT_MEDIA_STILLS_TIFF_TAGS_H
#define VPI_RT_MEDIA_STILLS_TIFF_TAGS_H

#include "rt/media/bytes.h"
#include "rt/media/write/output_file.h"

// Memory for the caller to free. `data` is NULL when it has run out.
typedef struct {
    uint8_t *data;
    size_t size;
} TiffPiece;

// `directory` is an offset in the file.
bool tiff_has_tag(Bytes file, uint64_t directory, unsigned tag);
// The page's EXIF, as a block of metadata.h.
TiffPiece tiff_extract_exif(Bytes file, uint64_t directory);

// A TIFF that is written a page at a time. Zeroed is empty.
typedef struct {
    TiffPiece pending; // the header or the latest directory, which waits to learn where the next one is
    size_t link;       // the place in it for that offset
    size_t written;
} TiffChain;

// `page` is a whole TIFF of one page in strips, in the byte order of those before it.
bool tiff_chain_add(TiffChain *chain, OutputFile *file, Bytes page, Bytes exif, Error *error);
// Completes the file unless it is NULL, and empties the chain.
bool tiff_chain_end(TiffChain *chain, OutputFile *file, Error *error);

#endif
