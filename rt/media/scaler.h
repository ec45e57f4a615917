// Converts frames between sizes and pixel formats.
#ifndef VPI_RT_MEDIA_SCALER_H
#define VPI_RT_MEDIA_SCALER_H

#include "rt/media/avframe.h"

// Zeroed is ready.
typedef struct {
    struct SwsContext *context;
    AvframeShape from, to;
    AvframePool pool;
} Scaler;

// Replaces `*frame` by one of the given shape with the same props, unless it has that shape already.
bool scaler_convert(Scaler *scaler, AVFrame **frame, AvframeShape to, Error *error);
void scaler_free(Scaler *scaler);

#endif
