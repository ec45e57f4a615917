// Each device has seats for a few frames, and a frame takes the first that comes free. So each gets frames at
// its own pace, with no model of its speed:
//
//     GPU   0  1  2  4  5  6  8  9  10          frames still leave in order, so there are more workers than
//     CPU   3--------7--------11-----           seats, and the others hold frames that wait for a slow one
#include "rt/schedule/dealer.h"

#include <stdlib.h>

// One frame's blocks leave gaps on the CPU's threads, which a second fills.
enum { CPU_SEATS = 2, CPU = MOST_GPUS };

struct Dealer {
    pthread_mutex_t lock;
    pthread_cond_t freed;
    const Engine *engine;
    int seated[MOST_GPUS + 1];
    int64_t dealt[MOST_GPUS + 1];
};

int engine_gpu_count(const Engine *engine) {
    if (!engine->every_gpu) return engine->gpu_count;
    const Device *first = gpu_device(engine->gpu);
    int cards = first ? device_info(first)->cards : 1;
    return cards < engine->gpu_count ? cards : engine->gpu_count;
}

Gpu *engine_working_gpu(const Engine *engine) {
    for (int k = 0; k < engine_gpu_count(engine); k++)
        if (!gpu_failure(engine->gpus[k])) return engine->gpus[k];
    return NULL;
}

bool engine_lost_gpu(const Engine *engine) {
    for (int k = 0; k < engine->gpu_count; k++)
        if (gpu_failure(engine->gpus[k]) && gpu_device(engine->gpus[k])) return true;
    return false;
}

Dealer *dealer_create(const Engine *engine) {
    Dealer *dealer = malloc(sizeof *dealer);
    if (dealer) *dealer = (Dealer){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .engine = engine};
    return dealer;
}

void dealer_destroy(Dealer *dealer) {
    free(dealer);
}

static int count_ready(const Engine *engine) {
    int ready = 0;
    for (int k = 0; k < engine->gpu_count; k++) ready += gpu_is_ready(engine->gpus[k]);
    return ready;
}

// While the CPU does a frame, a GPU that is three times as fast does six.
int dealer_workers(const Dealer *dealer, FramePlan plan, int usual) {
    int gpus = plan == FRAME_TO_CPU || dealer->engine->place == PLACE_CPU ? 0 : count_ready(dealer->engine);
    return usual * (gpus > 1 ? gpus : 1) + (plan == FRAME_TO_EITHER ? 2 * usual + CPU_SEATS : 0);
}

// Of those that are ready; the accessor's own, if none has fewer frames. The others start once one is in use.
static Gpu *least_busy(const Dealer *dealer, Gpu *own) {
    const Engine *engine = dealer->engine;
    Gpu *first = engine_working_gpu(engine), *best = gpu_is_ready(own) || !first ? own : first;
    for (int k = 0; gpu_is_ready(best) && k < engine_gpu_count(engine); k++)
        if (gpu_start(engine->gpus[k], false) && dealer->seated[k] < dealer->seated[gpu_place(best)])
            best = engine->gpus[k];
    return best;
}

void dealer_deal(Dealer *dealer, FramePlan plan, int usual, Accessor *accessor) {
    pthread_mutex_lock(&dealer->lock);
    Gpu *gpu = NULL;
    for (;; pthread_cond_wait(&dealer->freed, &dealer->lock)) {
        gpu = least_busy(dealer, accessor->gpu);
        bool full = plan == FRAME_TO_EITHER && dealer->seated[gpu_place(gpu)] >= usual;
        accessor->on_cpu =
            plan == FRAME_TO_CPU || (plan == FRAME_TO_EITHER && dealer->seated[CPU] < CPU_SEATS);
        if (!full || accessor->on_cpu) break;
    }
    int seat = accessor->on_cpu ? CPU : gpu_place(gpu);
    dealer->seated[seat]++, dealer->dealt[seat]++;
    pthread_mutex_unlock(&dealer->lock);
    if (gpu != accessor->gpu) accessor_close(accessor), accessor->gpu = gpu;
}

void dealer_hand_back(Dealer *dealer, const Accessor *accessor) {
    pthread_mutex_lock(&dealer->lock);
    dealer->seated[accessor->on_cpu ? CPU : gpu_place(accessor->gpu)]--;
    pthread_cond_broadcast(&dealer->freed);
    pthread_mutex_unlock(&dealer->lock);
}

void dealer_report(Dealer *dealer, Text *out) {
    const Engine *engine = dealer->engine;
    pthread_mutex_lock(&dealer->lock);
    for (int k = 0; k < engine->gpu_count; k++)
        if (gpu_device(engine->gpus[k]) && dealer->dealt[k])
            text_format(out, "dealt to GPU %d: %lld frames\n", gpu_index(engine->gpus[k]),
                        (long long)dealer->dealt[k]);
    if (dealer->dealt[CPU])
        text_format(out, "dealt to the CPU: %lld frames\n", (long long)dealer->dealt[CPU]);
    pthread_mutex_unlock(&dealer->lock);
}
