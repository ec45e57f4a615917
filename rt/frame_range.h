// Sharing frames out between the parts of a job.
#ifndef VPI_RT_FRAME_RANGE_H
#define VPI_RT_FRAME_RANGE_H

#include "rt/error.h"

#include <stdint.h>

// Narrows the frames from `*first` to before `*end` to part `shard`, from 1, of `count`. Where they do not
// divide evenly, the earlier parts have one more. False if some part would have none.
bool frame_range_shard(int64_t *first, int64_t *end, int shard, int count, Error *error);

#endif
