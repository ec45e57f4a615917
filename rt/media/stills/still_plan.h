// What each format of still image can hold, and how an output in one is made.
#ifndef VPI_RT_MEDIA_STILLS_STILL_PLAN_H
#define VPI_RT_MEDIA_STILLS_STILL_PLAN_H

#include "rt/media/write/encoder.h"

typedef enum {
    SAVER_PNG,
    SAVER_PFM,
    SAVER_NPY,
    SAVER_JPEG,
    SAVER_TIFF,
    SAVER_WEBP,
    SAVER_AVIF,
    SAVER_HEIC,
    SAVER_JXL
} Saver;

// What a still image has, or its format has a place for.
enum {
    STILL_HAS_ALPHA = 1 << 0,
    STILL_HAS_DEPTH = 1 << 1,
    STILL_HAS_PROFILE = 1 << 2,
    STILL_HAS_COLOUR_TAGS = 1 << 3, // a gamma, or the primaries and transfer of video
    STILL_HAS_EXIF = 1 << 4,
    STILL_HAS_XMP = 1 << 5,
    STILL_HAS_JPEG_IPTC = 1 << 6, // the two wrap it differently
    STILL_HAS_TIFF_IPTC = 1 << 7,
    STILL_HAS_TEXT = 1 << 8,
    STILL_HAS_RESOLUTION = 1 << 9,
    STILL_HAS_GREY = 1 << 10, // as one channel
    STILL_HAS_EXR_HEADER = 1 << 11,
    STILL_HAS_DPX_HEADER = 1 << 12,
};

// What writers put when they know no resolution.
enum { USUAL_DPI = 72 };

struct StillFormat {
    const char *extension; // the first of its OutputFormat
    const char *title;
    const char *operation; // of libvips
    Saver saver;
    int bits; // at most; 32 for floats
    unsigned holds;
    int quality; // the default, or 0 if it is always lossless
};

// Whether the plan, which has only its name, format, options and source, is for still_plan to complete. If
// not, FFmpeg's encoder is chosen, and then still_plan_adjust is called.
bool still_plan_takes(const EncoderPlan *plan);
bool still_plan(EncoderPlan *plan, Error *error);
bool still_plan_adjust(EncoderPlan *plan, Error *error);

// The bits of each sample that is written for a picture with these props, which may be NULL.
int still_plan_bits(const EncoderPlan *plan, const AVFrame *props);
// What the props have, as STILL_HAS flags other than alpha, depth and grey.
unsigned still_plan_contents(const AVFrame *props);
// Names the alpha, the depth and the profile among the `lost` flags. The output has `bits` of depth.
void still_plan_note_pixel_losses(const EncoderPlan *plan, unsigned lost, int bits);
// Names what a picture has, of `contents`, that its output cannot hold, unless that is in `noted`, which it
// adds to. Any thread.
void still_plan_note_losses(const EncoderPlan *plan, const AVFrame *props, unsigned contents,
                            atomic_uint *noted);

#endif
