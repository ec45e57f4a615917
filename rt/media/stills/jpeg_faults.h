// Tells a camera's sloppy JPEG from a damaged one. libjpeg only warns of either, and libvips passes on just
// the text of the first warning, so a file that libvips refuses is read again with libjpeg itself.
#ifndef VPI_RT_MEDIA_STILLS_JPEG_FAULTS_H
#define VPI_RT_MEDIA_STILLS_JPEG_FAULTS_H

#include "rt/media/bytes.h"
#include "rt/media/read/input.h"

// True, with the first in `warning`, if the file has faults and they all leave every pixel right. A fault
// that does not is put in `error`, which a file with none leaves alone.
bool jpeg_is_only_sloppy(const MediaInput *input, Bytes file, Error *warning, Error *error);

#endif
