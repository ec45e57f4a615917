#include "rt/eval/run.h"

#include "rt/clip/stream.h"

enum { USUAL_CACHE_BYTES = 1 << 30 };

bool run_program(const Run *run, Fault *fault) {
    Task task;
    KeptStrings kept = {.lock = PTHREAD_MUTEX_INITIALIZER};
    FrameCaches caches = {.lock = PTHREAD_MUTEX_INITIALIZER,
                          .budget.bytes =
                              run->options.cache_bytes ? run->options.cache_bytes : USUAL_CACHE_BYTES};
    task_start(&task, run, &kept, &caches);
    Machine *machine = machine_create(&task, NULL, NULL);
    bool done = machine && eval_range(machine, run->program->top->first, NULL) == FLOW_ON &&
                stream_monitor(machine) == FLOW_ON;
    *fault = task.fault;
    // What was printed before a fault is still shown.
    if (!task_flush(&task) && done) *fault = task.fault, done = false;
    frame_caches_clear(&caches);
    machine_destroy(machine);
    task_end(&task);
    strings_free(&kept);
    for (int k = 0; k < run->engine->gpu_count; k++) gpu_forget_stop(run->engine->gpus[k], run->engine->stop);
    return done;
}
