// The frames of a clock that --frames, --from, --to and --shard ask for. Times become frame numbers at once,
// except in a pipe, where they are met as it is read.
#ifndef VPI_RT_CLIP_SELECTION_H
#define VPI_RT_CLIP_SELECTION_H

#include "rt/clip/stream.h"

typedef struct {
    _Atomic int64_t first; // INT64_MAX until `from` is met
    int64_t end;
    double from, to; // in seconds, for a pipe; otherwise NAN
} FrameSelection;

FrameSelection selection_of_all(void);
// Narrows a selection of all frames to those that the task's run asks for. False after a failure.
bool selection_narrow(FrameSelection *selection, Task *task, const Stream *root);
// Takes each frame's time, in order and on one thread at a time. False once `to` is met.
bool selection_advance(FrameSelection *selection, FrameTime time);

#endif
