// OpenEXR. FFmpeg decodes what it gets right, since it keeps 32-bit floats and can pick a layer. The rest
// goes to the OpenEXR library that libvips links, whose C interface gives 16-bit floats.
#ifndef VPI_RT_MEDIA_STILLS_EXR_FILE_H
#define VPI_RT_MEDIA_STILLS_EXR_FILE_H

#include "rt/media/bytes.h"
#include "rt/media/stills/still_file.h"
#include "rt/media/write/output_file.h"

// Refuses what cannot be read rightly, and notes what will be left out.
bool exr_file_open(const MediaInput *input, Bytes file, const Notes *notes, StillInfo *info, Error *error);
// The display window, with straight alpha.
AVFrame *exr_file_read(const char *name, Bytes file, AvframePool *pool, Error *error);
// Writes what FFmpeg has encoded, with the attributes of the picture that it came from.
bool exr_file_write(OutputFile *file, Bytes encoded, const AVFrame *props, Error *error);

#endif
