// What each output extension means.
#ifndef VPI_RT_MEDIA_WRITE_FORMATS_H
#define VPI_RT_MEDIA_WRITE_FORMATS_H

#include "rt/error.h"

// What a container, or a codec's bitstream, has a place for.
enum {
    VIDEO_HAS_MATRIX = 1 << 0,
    VIDEO_HAS_RANGE = 1 << 1,
    VIDEO_HAS_TRANSFER = 1 << 2, // and primaries
    VIDEO_HAS_HDR = 1 << 3,      // the mastering display and the light levels
    VIDEO_HAS_FIELDS = 1 << 4,
    VIDEO_HAS_ASPECT = 1 << 5,
    VIDEO_HAS_PROJECTION = 1 << 6,
    VIDEO_HAS_CHAPTERS = 1 << 7,
    VIDEO_HAS_COLOUR = VIDEO_HAS_MATRIX | VIDEO_HAS_RANGE | VIDEO_HAS_TRANSFER,
};

typedef enum {
    TIMING_ROUNDED, // each frame's time, on a clock of the container's own
    TIMING_EXACT,   // each frame's time, on any clock
    TIMING_SPARSE,  // a rate, with slots that may be empty; sound has no times
    TIMING_FILLED,  // a rate, with a frame in every slot; sound has no times
    TIMING_NONE,    // a rate; frames are written as they come
} Timing;

// Lists are comma-separated. From a list of encoders, the first that this FFmpeg has is used.
typedef struct {
    const char *extensions;
    const char *muxer;             // NULL for an image, which is just its encoder's one packet
    const char *encoders;          // NULL for an image that only stills/still_plan.h can write
    const char *alpha_encoders;    // NULL when there is no place for alpha
    const char *lossless_encoders; // NULL when there is no exact RGB
    const char *sound_copied;      // codecs that players expect here; NULL for all that the muxer takes
    const char *sound_encoders;    // for the rest; NULL when it holds no sound
    const char *sound_layouts;     // that those encoders are given, smallest first; NULL for any
    const char *subtitle_encoder;  // for text; NULL when it holds none
    int sound_rate;                // the only one allowed, or 0
    bool keeps_chroma;             // not meant for every player, so 4:2:2 and 4:4:4 can stay
    unsigned holds;
    Timing timing;
    const char *metadata; // of the entries that people read, those that it holds; NULL for none, "*" for all
    const char *rates;    // the only frame rates allowed, rising; NULL for any
    const char *muxer_options; // NAME=VALUE:NAME=VALUE
    // Where neither the container nor the usual codec can name colours, they are written as metadata, which
    // only vpi reads. Pictures that other programs would then show wrongly go through this encoder.
    const char *tagged_encoder, *tagged_options;
} OutputFormat;

static inline bool output_format_holds_video(const OutputFormat *format) {
    return format->muxer;
}
// Whether a numbered name or a folder gets a file for each frame. GIF does both.
bool output_format_makes_stills(const OutputFormat *format);

// `named` is the format for a path whose ending gives none, and may be NULL. `animated` picks the moving form
// of WebP.
const OutputFormat *formats_choose(const char *path, const char *named, bool animated, Error *error);
const OutputFormat *formats_find(const char *path, bool animated, Error *error);

#endif
