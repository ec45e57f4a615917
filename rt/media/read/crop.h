// The edges that a container asks players to hide.
#ifndef VPI_RT_MEDIA_READ_CROP_H
#define VPI_RT_MEDIA_READ_CROP_H

#include "rt/media/read/input.h"

typedef struct {
    size_t top, bottom, left, right;
} Crop;

// Also mends the stream's pixel aspect, where the demuxer worked it out without the crop.
Crop crop_find(const MediaInput *input, AVStream *stream);
// Does nothing to a frame that the crop does not fit.
void crop_apply(Crop crop, AVFrame *frame);

#endif
