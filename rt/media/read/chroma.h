// Brings subsampled chroma to full size the way that JPEG viewers do.
#ifndef VPI_RT_MEDIA_READ_CHROMA_H
#define VPI_RT_MEDIA_READ_CHROMA_H

#include "rt/media/avframe.h"

// Replaces a planar YUV frame that format_is_direct accepts by a 4:4:4 one, interpolating linearly.
bool chroma_enlarge(AvframePool *pool, AVFrame **frame, Error *error);

#endif
