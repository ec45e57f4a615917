// Any frame of any stream. One that depends on no earlier frame's variables is computed by the thread that
// asks, so such frames come in parallel and in any order. Others are computed by traversals, behind a spool.
#ifndef VPI_RT_CLIP_PULL_H
#define VPI_RT_CLIP_PULL_H

#include "rt/clip/stream.h"

// The run's, for the clip of a root. NULL after a failure.
Spool *pull_spool(Task *task, const Stream *root);
// Of a root whose clip's frame the caller has already.
bool pull_unpacked(Task *task, const Stream *root, const Spooled *spooled, Frame *frame);
// The frame of its sources that an edit has at this index, which is in range. Release it also after a
// failure.
bool pull_pick(Task *task, const Stream *edit, int64_t index, Frame *frame);
// Follows a root's frame through all edits to a file's, and takes that from its spool if there is one. False
// after a failure.
bool pull_origin(Task *task, const Stream *root, int64_t number, Spool **spool, Spooled **spooled);

#endif
