// Any frame of a clip that can only be read forwards. A spool keeps the frames near those that are asked for,
// still packed, and a few open feeds, its heads. Going backwards, it reads a group of pictures at a
// time.
#ifndef VPI_RT_CLIP_SPOOL_H
#define VPI_RT_CLIP_SPOOL_H

#include "rt/eval/ports.h"

typedef struct Spool Spool;
typedef struct Head Head;

// What the spools and the caches of a run may keep, beyond the few frames that each always has.
typedef struct {
    int64_t bytes;
    _Atomic int64_t used;
} Budget;

// Raises `*count` toward `wanted`, as far as frames of this size fit.
void budget_grow(Budget *budget, int64_t frame_bytes, int64_t *count, int64_t wanted);

typedef struct {
    FrameTime time;
    void *feed, *packed; // for the clip's `unpack`
    Head *head;
    int users;
} Spooled;

// It keeps `least` frames in any case, and with `keeps_all` as many as it may from a clip that is read once.
// NULL when memory runs out.
Spool *spool_create(Clip *clip, Budget *budget, int64_t least, bool keeps_all);
// Nothing may still be taken.
void spool_destroy(Spool *spool);

// The rest may be called on any thread.
// A head for a traversal that starts at this frame. Its feed is one that a writer may follow, until it is
// left.
Head *spool_lead(Spool *spool, int64_t first, void **feed, Error *error);
void spool_leave(Spool *spool, Head *head);
// After CLIP_END, `*count` is at most `index`, and no frame from there on exists.
ClipStatus spool_take(Spool *spool, int64_t index, Accessor *accessor, Spooled **frame, int64_t *count);
void spool_give_back(Spool *spool, Spooled *frame);
// Of a clip that is read once: reads up to the frame if need be. Its time is known even if it is gone.
ClipStatus spool_seconds(Spool *spool, int64_t index, Accessor *accessor, double *seconds);

#endif
