// Writes one picture in the format of a plan, with whichever library has that format.
#ifndef VPI_RT_MEDIA_STILLS_IMAGE_WRITE_H
#define VPI_RT_MEDIA_STILLS_IMAGE_WRITE_H

#include "rt/media/scaler.h"
#include "rt/media/stills/tiff_tags.h"
#include "rt/media/write/encoder.h"

typedef struct {
    const EncoderPlan *plan;
    OutputFile *file;
    TiffChain *pages;   // for the caller to end
    atomic_uint *noted; // the losses that have been named
    bool mixed;         // the picture may have alpha and depth only because others do
} ImageTarget;

// May replace the picture's frame.
bool image_write(ImageTarget target, Picture *picture, Scaler *scaler, Error *error);

#endif
