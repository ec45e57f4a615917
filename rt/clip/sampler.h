// Samples a stream on another clock than a traversal's, by a traversal of its own. Each frame gets the
// stream's latest at or before its time:
//
//     the traversal, at 30 fps   0  1  2  3  4  5  6
//     the stream, at 10 fps      0  0  0  1  1  1  2
//
// After its end, a stream starts again if it loops, and otherwise holds its last frame.
#ifndef VPI_RT_CLIP_SAMPLER_H
#define VPI_RT_CLIP_SAMPLER_H

#include "rt/clip/traversal.h"

typedef struct Sampler Sampler;

// Gives the frame for the worker's time, to release. Workers call one at a time, in frame order. `*kept`
// starts as NULL, and is to be destroyed also after a failure.
bool sampler_take(Sampler **kept, const Worker *worker, Stream *stream, Frame *frame);
// NULL is ignored.
void sampler_destroy(Sampler *sampler);

#endif
