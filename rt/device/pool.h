// CPU threads that share numbered items of work.
#ifndef VPI_RT_DEVICE_POOL_H
#define VPI_RT_DEVICE_POOL_H

#include "rt/error.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct Pool Pool;
typedef struct PoolItems PoolItems;

// `thread` is below the call's `threads`, and no two items of one call run with the same one at the same
// time.
typedef void (*PoolItemWork)(void *context, int64_t item, int thread);
// Is called once by each thread that takes part, and must go on until pool_next is false.
typedef void (*PoolThreadWork)(void *context, PoolItems *items, int thread);

// `threads` counts the caller. They start at the first call that needs them.
Pool *pool_create(int threads, Error *error);
int pool_threads(const Pool *pool);
// Runs items 0 to count - 1, of which there are under 2^31, on at most `threads` threads, and returns when
// all are done. The caller is thread 0. Several threads may be in this call at once.
void pool_run(Pool *pool, int64_t count, int threads, PoolItemWork work, void *context);
// The same, for work that keeps something from one item to the next. A thread's items mostly follow each
// other.
void pool_share(Pool *pool, int64_t count, int threads, PoolThreadWork work, void *context);
bool pool_next(PoolItems *items, int64_t *item);
void pool_destroy(Pool *pool);

// Cuts the rows into bands of this height, and shares those between all threads.
typedef void BandWork(void *context, int64_t top, int64_t bottom);
void pool_run_bands(Pool *pool, int64_t rows, int64_t band, BandWork *work, void *context);

#endif
