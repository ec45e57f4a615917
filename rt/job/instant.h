// The times that --from and --to take: 90, 1:30.5, 0:01:30.5, or the timecode 10:01:30:12.
#ifndef VPI_RT_JOB_INSTANT_H
#define VPI_RT_JOB_INSTANT_H

#include "rt/error.h"

// Zeroed is not given.
typedef struct {
    const char *option, *text; // for messages; borrowed
    double seconds;            // for a timecode, those of its label
    bool timecode;
    bool drops; // a timecode was written with ';' before its frame
    int frame;
} Instant;

bool instant_parse(Instant *instant, const char *option, const char *text, Error *error);
// Seconds since the first frame of a clip, which has the rate `fps` and the timecode `start` ("" for none).
// NAN if it is not given. A timecode gives half a frame before its own, since stored times may be rounded.
bool instant_resolve(const Instant *instant, double fps, const char *start, double *seconds, Error *error);
// Says that `to` is not after `from`, which need not be given. Always returns false.
bool instant_fail_empty_range(const Instant *from, const Instant *to, Error *error);

#endif
