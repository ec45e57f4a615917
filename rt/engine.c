#include "rt/engine.h"

#include "rt/thread.h"

static void release_workers(Pool *pool, Jit *jit) {
    if (pool) pool_destroy(pool);
    if (jit) jit_destroy(jit);
}

bool engine_adjust(Engine *engine, const JobOptions *options, Error *error) {
    Jit *jit = options->jit == JIT_OFF ? NULL : jit_create(options->jit, &engine->notes, error);
    if (!jit && options->jit != JIT_OFF) return false;
    Pool *pool = pool_create(options->threads ? options->threads : thread_available_cores(), error);
    if (!pool) return release_workers(NULL, jit), false;
    release_workers(engine->pool, engine->jit);
    engine->pool = pool, engine->jit = jit;
    engine->place = options->place, engine->split = options->split;
    return true;
}

bool engine_start(Engine *engine, const JobOptions *options, Notes notes, Error *error) {
    *engine = (Engine){.stop = options->stop, .notes = notes};
    if (!(engine->gpu = gpu_create(options->gpu_index, options->stop)) ||
        !(engine->memory = memory_create(engine->gpu)))
        return error_set(error, "out of memory");
    if ((options->stats || options->trace) && !(engine->ledger = ledger_create(options->trace, error)))
        return false;
    if (options->place == PLACE_GPU && options->action == JOB_RUN) gpu_start(engine->gpu, false);
    return engine_adjust(engine, options, error);
}

bool engine_require_gpu(const Engine *engine, Error *error) {
    if (engine->place != PLACE_GPU || gpu_start(engine->gpu, true)) return true;
    const char *cause = gpu_failure(engine->gpu);
    return error_set(error, "--device gpu: %s", cause ? cause : "interrupted");
}

bool engine_stop(Engine *engine, Error *error) {
    bool closed = ledger_close(engine->ledger, error);
    memory_destroy(engine->memory);
    gpu_destroy(engine->gpu);
    release_workers(engine->pool, engine->jit);
    *engine = (Engine){0};
    return closed;
}
