#include "rt/device/gpu.h"

#include "rt/thread.h"

#include <stdlib.h>
#include <string.h>

extern const char embedded_utility_kernels_h[];

enum { MOST_COMPILERS = 16, STOP_FLAGS = 256, POLL_NANOSECONDS = 50000000 };

struct GpuCode {
    GpuCode *next;
    DeviceModule *_Atomic module;
    bool taken; // by a compiler's thread
    char text[];
};

struct Gpu {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    int index, ordinal;
    const atomic_int *stop;
    const atomic_int *stops[STOP_FLAGS];
    int stops_used;          // those after these have always been NULL
    atomic_int *stop_copies; // and one more that is never set, for runs that find no place
    bool started, opening, closing;
    Device *_Atomic device;
    atomic_bool failed;
    Error cause;
    GpuCode *codes;
    GpuCode *_Atomic utility_kernels;
    pthread_t compilers[MOST_COMPILERS];
    int compiler_count, compiling;
    Graphs *graphs;
    _Atomic double last_stall;
};

Gpu *gpu_create(int index, int ordinal, const atomic_int *stop) {
    Gpu *gpu = calloc(1, sizeof *gpu);
    Graphs *graphs = gpu ? graphs_create() : NULL;
    if (!graphs) return free(gpu), NULL;
    *gpu = (Gpu){.lock = PTHREAD_MUTEX_INITIALIZER,
                 .changed = PTHREAD_COND_INITIALIZER,
                 .index = index,
                 .ordinal = ordinal,
                 .stop = stop,
                 .graphs = graphs};
    return gpu;
}

int gpu_index(const Gpu *gpu) {
    return gpu->index;
}
int gpu_ordinal(const Gpu *gpu) {
    return gpu->ordinal;
}

bool gpu_fail(Gpu *gpu, const Error *cause) {
    pthread_mutex_lock(&gpu->lock);
    if (!gpu->failed) gpu->cause = *cause;
    gpu->failed = true;
    pthread_cond_broadcast(&gpu->changed);
    pthread_mutex_unlock(&gpu->lock);
    return false;
}

static void open_device(Gpu *gpu) {
    Error error;
    Device *device = device_open(gpu->index, &error);
    if (device &&
        (gpu->stop_copies = device_alloc_pinned(device, (STOP_FLAGS + 1) * sizeof(atomic_int), &error))) {
        gpu->stop_copies[STOP_FLAGS] = 0;
        gpu->device = device;
        return;
    }
    if (device) device_close(device);
    gpu_fail(gpu, &error);
}

static void release(Gpu *gpu) {
    Device *device = gpu->device;
    graphs_destroy(gpu->graphs);
    for (GpuCode *code = gpu->codes, *next = NULL; code; code = next) {
        next = code->next;
        if (code->module) device_unload(device, code->module);
        free(code);
    }
    if (device) device_free_pinned(device, gpu->stop_copies);
    if (device) device_close(device);
    free(gpu);
}

// Under the lock: how many codes wait for a compiler.
static int untaken(const Gpu *gpu) {
    int count = 0;
    for (const GpuCode *code = gpu->codes; code && !gpu->failed; code = code->next) count += !code->taken;
    return count;
}

static void *compile(void *argument) {
    Gpu *gpu = argument;
    pthread_mutex_lock(&gpu->lock);
    while (!gpu->closing) {
        GpuCode *code = gpu->failed ? NULL : gpu->codes;
        while (code && code->taken) code = code->next;
        if (!code) {
            pthread_cond_wait(&gpu->changed, &gpu->lock);
            continue;
        }
        code->taken = true;
        gpu->compiling++;
        pthread_mutex_unlock(&gpu->lock);
        Error error;
        DeviceModule *module = device_compile(gpu->device, code->text, &error);
        if (!module) gpu_fail(gpu, &error);
        pthread_mutex_lock(&gpu->lock);
        code->module = module;
        gpu->compiling--;
        pthread_cond_broadcast(&gpu->changed);
    }
    pthread_mutex_unlock(&gpu->lock);
    return NULL;
}

// Under the lock.
static void add_compilers(Gpu *gpu, int most) {
    while (gpu->compiler_count < most && gpu->compiler_count < gpu->compiling + untaken(gpu)) {
        int problem = thread_start(&gpu->compilers[gpu->compiler_count], compile, gpu);
        if (problem && !gpu->compiler_count) {
            error_set(&gpu->cause, "cannot start a thread for the GPU: %s", strerror(problem));
            gpu->failed = true;
        }
        if (problem) return;
        gpu->compiler_count++;
    }
}

static void *serve(void *argument) {
    Gpu *gpu = argument;
    int cores = thread_available_cores();
    open_device(gpu);
    pthread_mutex_lock(&gpu->lock);
    gpu->opening = false;
    pthread_cond_broadcast(&gpu->changed);
    for (; !gpu->closing; thread_wait_briefly(&gpu->changed, &gpu->lock, POLL_NANOSECONDS)) {
        add_compilers(gpu, cores < MOST_COMPILERS ? cores : MOST_COMPILERS);
        for (int k = 0; k < gpu->stops_used; k++)
            if (gpu->stops[k] && *gpu->stops[k]) gpu->stop_copies[k] = 1;
    }
    pthread_mutex_unlock(&gpu->lock);
    for (int k = 0; k < gpu->compiler_count; k++) pthread_join(gpu->compilers[k], NULL);
    pthread_mutex_lock(&gpu->lock);
    bool abandoned = !gpu->started;
    pthread_mutex_unlock(&gpu->lock);
    if (abandoned) release(gpu);
    return NULL;
}

void gpu_destroy(Gpu *gpu, void (*abandoning)(void)) {
    if (!gpu) return;
    pthread_mutex_lock(&gpu->lock);
    bool abandon = abandoning && (gpu->opening || gpu->compiling || untaken(gpu)) && !gpu->failed,
         started = gpu->started;
    pthread_t thread = gpu->thread;
    gpu->closing = true;
    gpu->started &= !abandon;
    pthread_cond_broadcast(&gpu->changed);
    pthread_mutex_unlock(&gpu->lock);
    if (abandon) {
        pthread_detach(thread);
        abandoning();
        return;
    }
    if (started) pthread_join(thread, NULL);
    release(gpu);
}

bool gpu_start(Gpu *gpu, bool wait) {
    if (gpu->device || gpu->failed) return gpu_is_ready(gpu);
    pthread_mutex_lock(&gpu->lock);
    int problem = gpu->started ? 0 : thread_start(&gpu->thread, serve, gpu);
    if (!gpu->started) gpu->started = gpu->opening = !problem;
    while (wait && !problem && !gpu->device && !gpu->failed && !*gpu->stop)
        thread_wait_briefly(&gpu->changed, &gpu->lock, POLL_NANOSECONDS);
    pthread_mutex_unlock(&gpu->lock);
    Error error;
    if (problem)
        error_set(&error, "cannot start a thread for the GPU: %s", strerror(problem)), gpu_fail(gpu, &error);
    return gpu_is_ready(gpu);
}

Device *gpu_device(const Gpu *gpu) {
    return gpu->device;
}
bool gpu_is_ready(const Gpu *gpu) {
    return gpu->device && !gpu->failed;
}
const char *gpu_failure(const Gpu *gpu) {
    return gpu->failed ? gpu->cause.message : NULL;
}

void gpu_note_stall(Gpu *gpu) {
    gpu->last_stall = thread_clock();
}
double gpu_last_stall(const Gpu *gpu) {
    return gpu->last_stall;
}

// Under the lock. STOP_FLAGS when there is no such place.
static int find_stop(const Gpu *gpu, const atomic_int *stop) {
    for (int place = 0; place < gpu->stops_used; place++)
        if (gpu->stops[place] == stop) return place;
    return stop ? STOP_FLAGS : gpu->stops_used;
}

const volatile int *gpu_stop_flag(Gpu *gpu, const atomic_int *stop) {
    pthread_mutex_lock(&gpu->lock);
    int place = find_stop(gpu, stop);
    if (place == STOP_FLAGS && (place = find_stop(gpu, NULL)) < STOP_FLAGS) {
        gpu->stops[place] = stop, gpu->stop_copies[place] = 0;
        gpu->stops_used += place == gpu->stops_used;
    }
    pthread_mutex_unlock(&gpu->lock);
    return (const volatile int *)&gpu->stop_copies[place];
}

void gpu_forget_stop(Gpu *gpu, const atomic_int *stop) {
    if (!gpu->device) return;
    pthread_mutex_lock(&gpu->lock);
    int place = find_stop(gpu, stop);
    if (place < STOP_FLAGS) gpu->stops[place] = NULL;
    pthread_mutex_unlock(&gpu->lock);
}

void gpu_unload_code(Gpu *gpu) {
    graphs_clear(gpu->graphs);
    pthread_mutex_lock(&gpu->lock);
    for (GpuCode **link = &gpu->codes; *link;) {
        GpuCode *code = *link;
        if (!code->module || code == gpu->utility_kernels) {
            link = &code->next;
            continue;
        }
        *link = code->next;
        device_unload(gpu->device, code->module);
        free(code);
    }
    pthread_mutex_unlock(&gpu->lock);
}

GpuCode *gpu_request(Gpu *gpu, const char *text) {
    size_t size = strlen(text) + 1;
    gpu_start(gpu, false);
    pthread_mutex_lock(&gpu->lock);
    GpuCode **link = &gpu->codes;
    while (*link && strcmp((*link)->text, text) != 0) link = &(*link)->next;
    if (!*link && (*link = calloc(1, sizeof **link + size))) {
        memcpy((*link)->text, text, size);
        pthread_cond_broadcast(&gpu->changed);
    }
    GpuCode *code = *link;
    pthread_mutex_unlock(&gpu->lock);
    if (!code) gpu_fail(gpu, &(Error){"out of memory"});
    return code;
}

GpuCode *gpu_utility_kernels(Gpu *gpu) {
    if (!gpu->utility_kernels) gpu->utility_kernels = gpu_request(gpu, embedded_utility_kernels_h);
    return gpu->utility_kernels;
}

DeviceModule *gpu_module(Gpu *gpu, GpuCode *code, bool wait) {
    if (code && !code->module && wait) {
        pthread_mutex_lock(&gpu->lock);
        while (!code->module && !gpu->failed && !*gpu->stop)
            thread_wait_briefly(&gpu->changed, &gpu->lock, POLL_NANOSECONDS);
        pthread_mutex_unlock(&gpu->lock);
    }
    return code ? code->module : NULL;
}

Graphs *gpu_graphs(const Gpu *gpu) {
    return gpu->graphs;
}
