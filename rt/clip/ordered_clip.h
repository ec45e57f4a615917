// A stream whose frames must be computed in order, as a clip, so that a spool can give any of them.
#ifndef VPI_RT_CLIP_ORDERED_CLIP_H
#define VPI_RT_CLIP_ORDERED_CLIP_H

#include "rt/clip/stream.h"

typedef struct {
    Clip clip; // first, as the spool passes its address back
    Stream *stream;
} OrderedClip;

// The stream is borrowed. Each Accessor that the clip is given must be a Task's.
Clip *ordered_clip_start(OrderedClip *ordered, Stream *stream);

#endif
