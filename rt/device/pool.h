// CPU threads that share numbered items of work.
#ifndef VPI_RT_DEVICE_POOL_H
#define VPI_RT_DEVICE_POOL_H

#include "rt/error.h"

#include <stdint.h>

typedef struct Pool Pool;

// `worker` is below the call's `workers`, and no two items of one call run with the same one at the same
// time.
typedef void (*PoolTask)(void *context, int64_t item, int worker);

// `threads` counts the caller. They start at the first call that needs them.
Pool *pool_create(int threads, Error *error);
int pool_threads(const Pool *pool);
// Runs items 0 to count - 1 on at most `workers` threads, and returns when all are done. Each thread starts
// on its own equal share of them, in order. The caller is worker 0. Several threads may be in this call at
// once.
void pool_run(Pool *pool, int64_t count, int workers, PoolTask task, void *context);
void pool_destroy(Pool *pool);

#endif
