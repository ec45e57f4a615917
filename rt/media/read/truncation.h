// Tells a container that is cut short from one that has simply ended.
#ifndef VPI_RT_MEDIA_READ_TRUNCATION_H
#define VPI_RT_MEDIA_READ_TRUNCATION_H

#include "rt/media/read/input.h"

typedef struct {
    int status;                     // of the latest read
    int64_t end_position, last_dts; // of the video's latest packet
} ReadProgress;

// Whether the packets that were read stop short of the input's true end.
bool input_ended_early(const MediaInput *input, const AVStream *video, ReadProgress progress);

#endif
