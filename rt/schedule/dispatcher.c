// Each device has slots for a few frames, and a frame takes the first that comes free. So each gets frames at
// its own pace, with no model of its speed:
//
//     GPU   0  1  2  4  5  6  8  9  10          frames still leave in order, so there are more workers than
//     CPU   3--------7--------11-----           slots, and the others hold frames that wait for a slow one
#include "rt/schedule/dispatcher.h"

#include <pthread.h>
#include <stdlib.h>

// One frame's blocks leave gaps on the CPU's threads, which a second fills.
enum { CPU_SLOTS = 2, CPU = MOST_GPUS };

struct Dispatcher {
    pthread_mutex_t lock;
    pthread_cond_t freed;
    const Engine *engine;
    atomic_uint noted; // a bit for each GPU whose failure has been told
    int slots_used[MOST_GPUS + 1];
    int64_t dispatched[MOST_GPUS + 1];
};

Dispatcher *dispatcher_create(const Engine *engine) {
    Dispatcher *dispatcher = malloc(sizeof *dispatcher);
    if (dispatcher)
        *dispatcher = (Dispatcher){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .engine = engine};
    return dispatcher;
}

void dispatcher_destroy(Dispatcher *dispatcher) {
    free(dispatcher);
}

static int count_ready(const Engine *engine) {
    int ready = 0;
    for (int k = 0; k < engine->gpu_count; k++) ready += gpu_is_ready(engine->gpus[k]);
    return ready;
}

// With the cores busy, a thread that has waited for the GPU wakes late, so more frames must be in flight
// there.
static int shared_slots(int usual) {
    return usual + usual / 2;
}

// While the CPU does a frame, a GPU that is three times as fast does six.
int dispatcher_workers(const Dispatcher *dispatcher, FramePlan plan, int usual) {
    int gpus =
        plan == FRAME_TO_CPU || dispatcher->engine->place == PLACE_CPU ? 0 : count_ready(dispatcher->engine);
    return usual * (gpus > 1 ? gpus : 1) +
           (plan == FRAME_TO_EITHER ? 2 * shared_slots(usual) + CPU_SLOTS : 0);
}

// Of those that are ready; the accessor's own, if none has fewer frames. The others start once one is in use.
static Gpu *least_busy(const Dispatcher *dispatcher, Gpu *own) {
    const Engine *engine = dispatcher->engine;
    Gpu *first = engine_working_gpu(engine), *best = gpu_is_ready(own) || !first ? own : first;
    for (int k = 0; gpu_is_ready(best) && k < engine_gpu_count(engine); k++)
        if (gpu_start(engine->gpus[k], false) &&
            dispatcher->slots_used[k] < dispatcher->slots_used[gpu_ordinal(best)])
            best = engine->gpus[k];
    return best;
}

void dispatcher_acquire(Dispatcher *dispatcher, FramePlan plan, int usual, Accessor *accessor) {
    pthread_mutex_lock(&dispatcher->lock);
    Gpu *gpu = NULL;
    for (;; pthread_cond_wait(&dispatcher->freed, &dispatcher->lock)) {
        gpu = least_busy(dispatcher, accessor->gpu);
        bool full =
            plan == FRAME_TO_EITHER && dispatcher->slots_used[gpu_ordinal(gpu)] >= shared_slots(usual);
        accessor->on_cpu =
            plan == FRAME_TO_CPU || (plan == FRAME_TO_EITHER && dispatcher->slots_used[CPU] < CPU_SLOTS);
        if (!full || accessor->on_cpu) break;
    }
    int slot = accessor->on_cpu ? CPU : gpu_ordinal(gpu);
    dispatcher->slots_used[slot]++, dispatcher->dispatched[slot]++;
    pthread_mutex_unlock(&dispatcher->lock);
    if (gpu != accessor->gpu) accessor_close(accessor), accessor->gpu = gpu;
}

void dispatcher_release(Dispatcher *dispatcher, const Accessor *accessor) {
    pthread_mutex_lock(&dispatcher->lock);
    dispatcher->slots_used[accessor->on_cpu ? CPU : gpu_ordinal(accessor->gpu)]--;
    pthread_cond_broadcast(&dispatcher->freed);
    pthread_mutex_unlock(&dispatcher->lock);
}

void dispatcher_report(Dispatcher *dispatcher, Text *out) {
    const Engine *engine = dispatcher->engine;
    pthread_mutex_lock(&dispatcher->lock);
    for (int k = 0; k < engine->gpu_count; k++)
        if (gpu_device(engine->gpus[k]) && dispatcher->dispatched[k])
            text_format(out, "dealt to GPU %d: %lld frames\n", gpu_index(engine->gpus[k]),
                        (long long)dispatcher->dispatched[k]);
    if (dispatcher->dispatched[CPU])
        text_format(out, "dealt to the CPU: %lld frames\n", (long long)dispatcher->dispatched[CPU]);
    pthread_mutex_unlock(&dispatcher->lock);
}

void dispatcher_note_gpu_failure(Dispatcher *dispatcher) {
    const Engine *engine = dispatcher->engine;
    for (int k = 0; k < engine_gpu_count(engine); k++) {
        const char *cause = gpu_failure(engine->gpus[k]);
        if (!cause || atomic_fetch_or(&dispatcher->noted, 1U << k) >> k & 1) continue;
        if (engine_working_gpu(engine))
            notes_say(&engine->notes, "going on without GPU %d: %s", gpu_index(engine->gpus[k]), cause);
        else
            notes_say(&engine->notes, "running on the CPU, as the GPU cannot be used: %s", cause);
    }
}
