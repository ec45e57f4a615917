#include "rt/job/context.h"

#include <stdlib.h>
#include <unistd.h>

static void exit_at_once(int status, void *unused) {
    (void)unused;
    _exit(status);
}

// The driver's own exit handlers are not safe while a thread is inside it.
static void skip_exit_handlers(void) {
    on_exit(exit_at_once, NULL);
}

static HostOptions host_options(const JobOptions *options, Notes notes, Profiler *profiler) {
    static const vplang_jit tiers[] = {[JIT_AUTO] = VPLANG_JIT_AUTO,
                                       [JIT_TCC] = VPLANG_JIT_TCC,
                                       [JIT_CC] = VPLANG_JIT_CC,
                                       [JIT_OFF] = VPLANG_JIT_OFF};
    static const vplang_device devices[] = {
        [PLACE_AUTO] = VPLANG_DEVICE_AUTO, [PLACE_CPU] = VPLANG_DEVICE_CPU, [PLACE_GPU] = VPLANG_DEVICE_GPU};
    return (HostOptions){.options = {.threads = options->threads,
                                     .jit = tiers[options->jit],
                                     .device = devices[options->place],
                                     .note = notes.say,
                                     .user = notes.context},
                         .gpus = options->gpus,
                         .split = options->split,
                         .stop = options->stop,
                         .profiler = profiler,
                         .abandoning = skip_exit_handlers,
                         .owns_threads = true};
}

vplang_context *job_context_create(const JobOptions *options, Notes notes, Profiler *profiler, Error *error) {
    HostOptions host = host_options(options, notes, profiler);
    vplang_context *context = context_create(&host, error);
    if (context && options->action == JOB_RUN && options->place == PLACE_GPU)
        context_start_gpus(context, false, error);
    return context;
}

bool job_context_adjust(vplang_context *context, const JobOptions *options, Error *error) {
    const Engine *engine = context_engine(context);
    HostOptions host = host_options(options, engine->notes, engine->profiler);
    return context_adjust(context, &host, error);
}

bool job_context_require_gpu(const vplang_context *context, const JobOptions *options, Error *error) {
    Error cause;
    return options->place != PLACE_GPU || context_start_gpus(context, true, &cause) ||
           error_set(error, "--device gpu: %s", cause.message);
}
