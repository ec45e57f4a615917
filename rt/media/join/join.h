// Makes one video of the parts that --shard or --frames wrote, without re-encoding. The pictures come from
// the parts; their times and all other tracks come from the input, so that neither has a seam.
#ifndef VPI_RT_MEDIA_JOIN_JOIN_H
#define VPI_RT_MEDIA_JOIN_JOIN_H

#include "rt/error.h"

#include <stdatomic.h>
#include <stdint.h>

typedef struct {
    const char *output, *input;
    const char *const *parts; // at least one, in any order
    int part_count;
    const char *format; // for an output whose name does not give one; may be NULL
    // The frames that the parts must hold. With 0 and INT64_MAX, those that they say they share.
    int64_t first_frame, end_frame;
    int threads;
    const atomic_int *stop;
    Notes notes;
    void (*progress)(void *context, int64_t done, int64_t total);
    void *context;
} JoinOptions;

// Checks all the parts before it writes. After a failure or a stop, it leaves no file.
bool join_parts(const JoinOptions *options, Error *error);

#endif
