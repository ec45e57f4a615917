// What each output extension means.
#ifndef VPI_RT_MEDIA_WRITE_FORMATS_H
#define VPI_RT_MEDIA_WRITE_FORMATS_H

#include "rt/error.h"

// Lists are comma-separated. From a list of encoders, the first that this FFmpeg has is used.
typedef struct {
    const char *extensions;
    const char *muxer;             // NULL for an image, which is just its encoder's one packet
    const char *encoders;          //
    const char *alpha_encoders;    // NULL when there is no place for alpha
    const char *lossless_encoders; // NULL when there is no exact RGB
    const char *sound_copied;      // codecs that players expect here; NULL for all that the muxer takes
    const char *sound_encoders;    // for the rest; NULL when it holds no sound
    const char *subtitle_encoder;  // for text; NULL when it holds none
    bool keeps_chroma;             // not meant for every player, so 4:2:2 and 4:4:4 can stay
    bool constant_rate;            // it stores a rate rather than times
} OutputFormat;

// `animated` picks the moving form of WebP.
const OutputFormat *formats_find(const char *path, bool animated, Error *error);

#endif
