// When a stream's frames are shown, and the streams that are made by editing that. All of these are about
// roots.
#ifndef VPI_RT_CLIP_TIMELINE_H
#define VPI_RT_CLIP_TIMELINE_H

#include "rt/clip/stream.h"

// NULL if a script may give a stream this rate.
static inline const char *fps_problem(double fps) {
    return fps >= 1e-3 && fps <= 1e5 ? NULL : "a stream's fps must be from 0.001 to 100000";
}

// clock.c
// False after a failure, as it is for a pipe.
bool root_count(Task *task, const Stream *root, int64_t *count);
// The same, but no more than `most`, so a pipe is read only that far.
bool root_count_up_to(Task *task, const Stream *root, int64_t most, int64_t *count);
// Of the frame, or with the count for its number, of the end.
ClipStatus root_seconds(Task *task, const Stream *root, int64_t number, double *seconds);
bool root_duration(Task *task, const Stream *root, double *seconds);
// How many frames come before the time.
bool root_frames_before(Task *task, const Stream *root, double seconds, int64_t *count);
// Of a frame that a root without a clip has.
FrameTime root_time(const Stream *root, int64_t number);

// edits.c: each fills in `made`, whose arrays are to be freed also after a failure.
bool edit_describe(Machine *machine, const Instr *edit, Stream *made);
// For a blank stream that is like another.
bool edit_inherit(Task *task, const Stream *like, Stream *made);

#endif
