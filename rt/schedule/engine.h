// The threads, compilers, GPUs and memory that a job computes with.
#ifndef VPI_RT_SCHEDULE_ENGINE_H
#define VPI_RT_SCHEDULE_ENGINE_H

#include "rt/device/accessor.h"
#include "rt/device/pool.h"
#include "rt/jit/jit.h"

typedef enum { PLACE_AUTO, PLACE_CPU, PLACE_GPU } PlaceMode;

// The scheduler borrows all of it.
typedef struct {
    Jit *jit; // NULL for the evaluator alone
    Pool *pool;
    Gpu *gpu; // the first of `gpus`, which is the one for values that the library's caller holds
    Gpu *gpus[MOST_GPUS];
    int gpu_count;
    bool every_gpu; // those past the machine's count are not there
    Memory *memory;
    Profiler *profiler;
    PlaceMode place;
    int split; // the GPU's percentage of every parallel block, or -1
    const atomic_int *stop;
    Notes notes;
} Engine;

static inline bool engine_may_use_gpu(const Engine *engine) {
    return engine->place != PLACE_CPU && engine->split != 0;
}
static inline bool engine_demands_gpu(const Engine *engine) {
    return engine->place != PLACE_CPU && (engine->split < 0 ? engine->place == PLACE_GPU : engine->split > 0);
}

// For work outside a run, on the first GPU and with no profiler. Close it if it may have used that GPU.
static inline Accessor engine_accessor(const Engine *engine, Error *error) {
    return (Accessor){engine->memory, engine->gpu, .error = error};
}

// Whether it may use a GPU, and there is a driver.
bool engine_may_find_gpu(const Engine *engine);
int engine_threads(const Engine *engine);
// How many GPUs there are to use; with `every_gpu`, one until the first has started.
int engine_gpu_count(const Engine *engine);
// The first that has not failed, or NULL.
Gpu *engine_working_gpu(const Engine *engine);
// Whether one has failed after it started, and so may have taken results with it.
bool engine_lost_gpu(const Engine *engine);

#endif
