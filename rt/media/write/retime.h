// The clock of a stream whose timeline a script has made; see `retimed` in writer.h.
#ifndef VPI_RT_MEDIA_WRITE_RETIME_H
#define VPI_RT_MEDIA_WRITE_RETIME_H

#include "rt/media/read/source.h"
#include "rt/media/write/writer.h"

typedef struct {
    AVRational rate;
    AVRational base;    // counts whole frames, and finely enough for uneven ones
    int64_t first;      // the stamp at 0 seconds
    MediaSource source; // the followed one, if any, on this clock
} Retiming;

// False if there can be no such rate.
bool retime_start(Retiming *retiming, const WriterOptions *options);
// Gives the frame a stamp and a duration in `base`.
FrameTime retime_frame(const Retiming *retiming, FrameTime time);

#endif
