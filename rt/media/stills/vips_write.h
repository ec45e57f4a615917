// Encodes a frame with a saver of libvips.
#ifndef VPI_RT_MEDIA_STILLS_VIPS_WRITE_H
#define VPI_RT_MEDIA_STILLS_VIPS_WRITE_H

#include "rt/media/stills/tiff_tags.h"
#include "rt/media/write/encoder.h"

// The frame's format is one of samples.h, or grey floats. `props` may be NULL. A TIFF's page joins `pages`.
bool vips_write(const EncoderPlan *plan, OutputFile *file, TiffChain *pages, const AVFrame *frame,
                const AVFrame *props, Error *error);

#endif
