#include "rt/frame_range.h"

#include "lang/base/integer.h"

#include <inttypes.h>

bool frame_range_shard(int64_t *first, int64_t *end, int shard, int count, Error *error) {
    int64_t frames = *end > *first ? *end - *first : 0;
    if (frames < count)
        return error_set(error, "--shard: %" PRId64 " frames are too few for %d parts", frames, count);
    int64_t size = frames / count, larger = frames % count, before = shard - 1;
    *first += before * size + lesser(before, larger);
    *end = *first + size + (before < larger);
    return true;
}
