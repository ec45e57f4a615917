#include "rt/schedule/engine.h"

bool engine_may_find_gpu(const Engine *engine) {
    return engine_may_use_gpu(engine) && device_may_exist();
}

int engine_threads(const Engine *engine) {
    return pool_threads(engine->pool);
}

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
