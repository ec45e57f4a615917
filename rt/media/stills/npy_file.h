// NumPy arrays as images: (height, width) is grey, and (height, width, 3 or 4) is RGB or RGBA.
#ifndef VPI_RT_MEDIA_STILLS_NPY_FILE_H
#define VPI_RT_MEDIA_STILLS_NPY_FILE_H

#include "rt/media/bytes.h"
#include "rt/media/stills/still_file.h"
#include "rt/media/write/output_file.h"

bool npy_file_matches(Bytes head);
bool npy_file_open(const char *name, Bytes file, StillInfo *info, Error *error);
AVFrame *npy_file_read(const char *name, Bytes file, AvframePool *pool, Error *error);
// The frame is in a format of samples.h, or in grey floats.
bool npy_file_write(OutputFile *file, const AVFrame *frame, Error *error);

#endif
