// When frames are shown.
#ifndef VPI_RT_FRAME_TIME_H
#define VPI_RT_FRAME_TIME_H

#include <stdbool.h>
#include <stdint.h>

// When a frame is shown. A writer takes it back unchanged, so no rounding enters the timestamps.
typedef struct {
    int64_t index;           // from 0 at the start of the whole input, whatever range is read
    double seconds;          // since the first frame of the whole input
    int64_t stamp, duration; // in the reader's time base
} FrameTime;

// When each frame of a clip is shown.
typedef struct {
    int64_t count;
    double *seconds; // count + 1 of them: the last is the end
    bool *key;       // whether reading from this frame on decodes no earlier one; may be NULL
    bool cut_short;  // the clip is damaged after them
} FrameIndex;

// Containers round times, often to a millisecond.
#define TIME_SLACK 1e-3

// At most a quarter of a frame, so that neighbours are not taken for each other.
double slack_at_rate(double slack, double fps);
// Undoes the rounding of even times, which a loop would add up.
double index_seconds(const FrameIndex *index, double fps, int64_t number);
// The earliest time that --from or --to can mean, as it may be a frame's time as that was printed.
double earliest_seconds(double seconds);

#endif
