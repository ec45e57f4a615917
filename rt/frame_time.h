#ifndef VPI_RT_FRAME_TIME_H
#define VPI_RT_FRAME_TIME_H

#include <stdint.h>

// When a frame is shown. A writer takes it back unchanged, so no rounding enters the timestamps.
typedef struct {
    int64_t index;           // from 0 at the start of the whole input, whatever range is read
    double seconds;          // since the first frame of the whole input
    int64_t stamp, duration; // in the reader's time base
} FrameTime;

#endif
