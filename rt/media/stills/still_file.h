// Reads the image files that are not FFmpeg's: PNG, PFM, NumPy's, EXR, and through libvips JPEG, TIFF, WebP,
// AVIF, HEIC and JPEG XL. The content decides, here and once. A file may hold several pictures: pages, or an
// animation.
#ifndef VPI_RT_MEDIA_STILLS_STILL_FILE_H
#define VPI_RT_MEDIA_STILLS_STILL_FILE_H

#include "rt/media/avframe.h"
#include "rt/media/read/input.h"

typedef struct StillFile StillFile;

typedef struct {
    int64_t count;
    bool deep, floats, alpha; // of any picture
    Error shortfall;          // why there are no more pictures, if the file promised some
    // Of an animation, whose times are in milliseconds.
    bool animated, uneven;
    int plays; // 0 for ever
    AVRational rate;
} StillInfo;

// Reads the header. It succeeds with `*file` NULL, and the input unread, when the file is for FFmpeg. The
// input is borrowed.
bool still_open(StillFile **file, MediaInput *input, const Notes *notes, Error *error);
const StillInfo *still_info(const StillFile *file);
// One thread at a time, with rising indexes. The frame is as stored, with its props.
AVFrame *still_read(StillFile *file, int64_t index, AvframePool *pool, const Notes *notes, Error *error);
// When a frame of an animation is shown.
FrameTime still_time(const StillFile *file, int64_t index);
// NULL is ignored.
void still_close(StillFile *file);

#endif
