// Starting and stopping what programs are computed with.
#include "rt/api/context.h"

#include "rt/api/error.h"
#include "rt/thread.h"
#include "rt/version.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 1024 };

static atomic_int forks;

static void count_fork(void) {
    forks++;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, count_fork);
}

const char *vplang_version(void) {
    return VPI_VERSION;
}

bool context_is_inherited(const vplang_context *context) {
    return context->forks != forks;
}

bool context_is_usable(const vplang_context *context, vplang_error **error) {
    if (context && !context_is_inherited(context)) return true;
    fail_with(error, VPLANG_MISUSE, "%s",
              context ? "this was made before a fork; the child needs a context of its own"
                      : "there is no context");
    return false;
}

bool context_require_gpu(const vplang_context *context, vplang_error **error) {
    Gpu *gpu = context->engine.gpu;
    if (gpu_start(gpu, true)) return true;
    fail_with(error, VPLANG_FAILED, "the GPU cannot be used: %s",
              gpu_failure(gpu) ? gpu_failure(gpu) : "interrupted");
    return false;
}

ThreadState context_enter(const vplang_context *context) {
    Device *device = context->host.owns_threads ? NULL : gpu_device(context->engine.gpu);
    ThreadState caller = {thread_use_c_locale(), .device = device,
                          .saved = device ? device_save_thread(device) : NULL};
    // A host may round otherwise, or flush denormals.
    fegetmode(&caller.arithmetic);
    fesetmode(FE_DFL_MODE);
    return caller;
}

void context_leave(ThreadState caller) {
    if (caller.device) device_restore_thread(caller.device, caller.saved);
    fesetmode(&caller.arithmetic);
    uselocale(caller.locale);
}

typedef struct {
    const vplang_context *context;
    void (*work)(void *);
    void *argument;
} DeepCall;

static void *run_deep_call(void *argument) {
    const DeepCall *deep = argument;
    ThreadState caller = context_enter(deep->context);
    deep->work(deep->argument);
    context_leave(caller);
    return NULL;
}

bool context_call_deep(const vplang_context *context, void (*work)(void *), void *argument,
                       vplang_error **error) {
    int problem = thread_call_with_stack(run_deep_call, &(DeepCall){context, work, argument});
    if (problem) fail_with(error, VPLANG_FAILED, "cannot start a thread: %s", strerror(problem));
    return !problem;
}

bool context_adjust(vplang_context *context, const HostOptions *host, Error *error) {
    static const JitMode tiers[] = {JIT_AUTO, JIT_TCC, JIT_CC, JIT_OFF};
    static const PlaceMode places[] = {PLACE_CPU, PLACE_AUTO, PLACE_CPU, PLACE_GPU};
    const vplang_options *options = &host->options;
    Engine *engine = &context->engine;
    JitMode tier = tiers[options->jit];
    Jit *jit = tier == JIT_OFF ? NULL : jit_create(tier, &engine->notes, error);
    if (!jit && tier != JIT_OFF) return false;
    Pool *pool = pool_create(options->threads ? options->threads : thread_available_cores(), error);
    if (!pool) return jit_destroy(jit), false;
    pool_destroy(engine->pool), jit_destroy(engine->jit);
    engine->pool = pool, engine->jit = jit;
    engine->place = places[options->device], engine->split = host->split;
    context->host = *host;
    return true;
}

static void destroy(vplang_context *context) {
    Engine *engine = &context->engine;
    memory_destroy(engine->memory);
    for (int k = 0; k < engine->gpu_count; k++) gpu_destroy(engine->gpus[k], context->host.abandoning);
    pool_destroy(engine->pool), jit_destroy(engine->jit);
    free(context);
}

static bool create_gpus(Engine *engine, const HostOptions *host) {
    const GpuList *list = &host->gpus;
    engine->every_gpu = list->all;
    engine->gpu_count = list->all ? MOST_GPUS : list->count ? list->count : 1;
    for (int k = 0; k < engine->gpu_count; k++) {
        int index = list->all ? k : list->count ? list->indexes[k] : host->options.gpu;
        if (!(engine->gpus[k] = gpu_create(index, k, engine->stop))) return false;
    }
    engine->gpu = engine->gpus[0];
    return true;
}

vplang_context *context_create(const HostOptions *host, Error *error) {
    vplang_context *context = malloc(sizeof *context);
    if (!context) return error_set(error, "out of memory"), NULL;
    *context = (vplang_context){.references = 1, .forks = forks};
    Engine *engine = &context->engine;
    *engine = (Engine){.profiler = host->profiler,
                       .stop = host->stop ? host->stop : &context->never_stop,
                       .notes = {host->options.note, host->options.user}};
    if (!create_gpus(engine, host) || !(engine->memory = memory_create()))
        error_set(error, "out of memory");
    else if (context_adjust(context, host, error))
        return context;
    destroy(context);
    return NULL;
}

vplang_context *vplang_context_create(const vplang_options *options, vplang_error **error) {
    HostOptions host = {.options = options ? *options : (vplang_options){0}, .split = -1};
    if (host.options.threads < 0 || host.options.threads > MOST_THREADS)
        return fail_with(error, VPLANG_MISUSE, "threads is from 0 to %d, not %d", MOST_THREADS,
                         host.options.threads),
               NULL;
    if ((unsigned)host.options.jit > VPLANG_JIT_OFF || (unsigned)host.options.device > VPLANG_DEVICE_GPU)
        return fail_with(error, VPLANG_MISUSE, "the options name no tier or device that there is"), NULL;
    Error cause;
    vplang_context *context = context_create(&host, &cause);
    if (!context) fail_with(error, VPLANG_FAILED, "%s", cause.message);
    return context;
}

vplang_context *context_retain(vplang_context *context) {
    if (context) context->references++;
    return context;
}

void vplang_context_release(vplang_context *context) {
    if (context && !context_is_inherited(context) && --context->references == 0) destroy(context);
}

void vplang_context_settle(vplang_context *context) {
    if (context && !context_is_inherited(context) && context->engine.jit) jit_stop(context->engine.jit);
}

const Engine *context_engine(const vplang_context *context) {
    return &context->engine;
}

bool context_start_gpus(const vplang_context *context, bool wait, Error *error) {
    const Engine *engine = &context->engine;
    for (int k = 0; k < engine_gpu_count(engine); k++) {
        Gpu *gpu = engine->gpus[k];
        if (!gpu_start(gpu, wait) && wait)
            return error_set(error, "%s", gpu_failure(gpu) ? gpu_failure(gpu) : "interrupted");
    }
    return true;
}

int context_gpu_index(const vplang_context *context) {
    const Gpu *working = engine_working_gpu(&context->engine);
    return gpu_index(working ? working : context->engine.gpu);
}

bool context_lost_gpu(const vplang_context *context) {
    return engine_lost_gpu(&context->engine);
}

bool context_has_working_gpu(const vplang_context *context) {
    return engine_working_gpu(&context->engine);
}

void context_unload_gpu_code(const vplang_context *context) {
    for (int k = 0; k < context->engine.gpu_count; k++) gpu_unload_code(context->engine.gpus[k]);
}

void context_postpone_compiling(const vplang_context *context, double seconds) {
    if (context->engine.jit) jit_postpone(context->engine.jit, seconds);
}
