// A stream whose frames must be computed in order, as a clip, so that a spool can give any of them.
#ifndef VPI_RT_CLIP_REEL_H
#define VPI_RT_CLIP_REEL_H

#include "rt/eval/machine.h"

typedef struct {
    Clip clip; // first, as the spool passes its address back
    Stream *stream;
} Reel;

// The stream is borrowed. Each Accessor that the clip is given must be a Task's.
Clip *reel_start(Reel *reel, Stream *stream);

#endif
