// Turns what a loader of libvips has opened into frames.
#ifndef VPI_RT_MEDIA_STILLS_VIPS_READ_H
#define VPI_RT_MEDIA_STILLS_VIPS_READ_H

#include "rt/media/avframe.h"
#include "rt/media/bytes.h"
#include "rt/media/read/input.h"
#include "rt/media/stills/libvips.h"

typedef struct {
    int top, height; // of the rows wanted; a height of 0 for all
    bool ignores_alpha;
    int bits; // in use at the top of each 16-bit sample; 0 for all
} VipsPart;

// That of the frame that the image would give.
enum AVPixelFormat vips_read_format(const VipsImage *image);
// Decodes on this thread, from the top down; parts of one image must come in order. The frame has the
// profile, XMP and IPTC. EXIF is left to the caller, since formats differ in whether its orientation counts.
AVFrame *vips_read_frame(const MediaInput *input, VipsImage *image, VipsPart part, AvframePool *pool,
                         Error *error);

Bytes vips_read_blob(VipsImage *image, const char *name);
int vips_read_number(VipsImage *image, const char *name, int otherwise);

#endif
