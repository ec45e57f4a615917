// Opening the test device, its injected faults, and compiling for it.
#include "tests/device/internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const char embedded_launch_h[], embedded_shim_h[];

#define NAME(kind, name) name,
static const char *const call_names[] = {CALL_KINDS(NAME)};
#undef NAME

// Without traps, gcc 12 turns (float)(int)x into truncf(x), which gives -0 for -0.5.
static const char instrumentation[] = "-O1 -ftrapping-math -fsanitize=kernel-address,alignment "
                                      "--param asan-instrumentation-with-call-threshold=0";

#define USUAL_MEMORY (1LL << 31)

void misuse(const char *format, ...) {
    char message[512];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    fprintf(stderr, "test device: %s\n", message);
    abort();
}

void *host_alloc(size_t size) {
    void *memory = calloc(1, size);
    if (!memory) misuse("the host is out of memory");
    return memory;
}

static long long *find_setting(Faults *faults, const char *name) {
    if (strcmp(name, "absent") == 0) return &faults->absent;
    if (strcmp(name, "old") == 0) return &faults->old;
    if (strcmp(name, "watchdog") == 0) return &faults->watchdog;
    if (strcmp(name, "report") == 0) return &faults->report;
    if (strcmp(name, "memory") == 0) return &faults->memory;
    if (strcmp(name, "delay") == 0) return &faults->delay;
    if (strcmp(name, "cards") == 0) return &faults->cards;
    if (strcmp(name, "only") == 0) return &faults->only;
    if (strcmp(name, "sessions") == 0) return &faults->sessions;
    if (strcmp(name, "inexact") == 0) return &faults->inexact;
    if (strcmp(name, "glitch") == 0) return &faults->glitch;
    for (int kind = 0; kind < CALL_KIND_COUNT; kind++)
        if (strcmp(name, call_names[kind]) == 0) return &faults->failing_call[kind];
    misuse("VPI_TEST_DEVICE_FAULTS has the unknown word '%s'", name);
}

static Faults read_faults(void) {
    Faults faults = {.memory = USUAL_MEMORY, .delay = 100, .cards = 1, .only = -1, .sessions = INT32_MAX};
    const char *variable = getenv("VPI_TEST_DEVICE_FAULTS");
    char list[256], *rest;
    if (snprintf(list, sizeof list, "%s", variable ? variable : "") >= (int)sizeof list)
        misuse("VPI_TEST_DEVICE_FAULTS is too long");
    for (char *item = strtok_r(list, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
        char *equals = strchr(item, '='), *end;
        long long number = 1;
        if (equals) {
            number = strtoll(equals + 1, &end, 10);
            if (end == equals + 1 || *end || number < 0)
                misuse("VPI_TEST_DEVICE_FAULTS has a bad '%s'", item);
            *equals = '\0';
        }
        *find_setting(&faults, item) = number;
    }
    return faults;
}

bool still_working(Device *device, Error *error) {
    pthread_mutex_lock(&device->lock);
    bool failed = device->failed;
    pthread_mutex_unlock(&device->lock);
    return !failed || error_set(error, "the GPU failed: injected fault");
}

bool admit(Device *device, DeviceCallKind kind, Error *error) {
    const long long *failing = device->faults.failing_call;
    pthread_mutex_lock(&device->lock);
    device->calls[kind]++;
    device->calls[CALL_ANY]++;
    if (device->calls[kind] == failing[kind] || device->calls[CALL_ANY] == failing[CALL_ANY])
        device->failed = true;
    pthread_mutex_unlock(&device->lock);
    return still_working(device, error);
}

void count_objects(Device *device, int change) {
    pthread_mutex_lock(&device->lock);
    device->objects += change;
    pthread_mutex_unlock(&device->lock);
}

bool device_may_exist(void) {
    return !read_faults().absent;
}

static bool can_open(const Faults *faults, int index, Error *error) {
    if (faults->absent) return error_set(error, "no NVIDIA driver is installed");
    if (index < 0 || index >= faults->cards)
        return error_set(error, "there is no GPU %d: this machine has %lld, numbered from 0", index,
                         faults->cards);
    return !faults->old || error_set(error, "the GPU is too old");
}

Device *device_open(int index, Error *error) {
    Faults faults = read_faults();
    // A run that ends while the device is opening or compiling never closes it, and so has no other report.
    if (faults.report) fputs("test device: opened\n", stderr);
    Compiler *compiler =
        can_open(&faults, index, error) ? compiler_create("gcc", instrumentation, NULL, error) : NULL;
    if (!compiler) return NULL;
    if (faults.only >= 0 && faults.only != index) {
        memset(faults.failing_call, 0, sizeof faults.failing_call);
        faults.memory = USUAL_MEMORY;
    }
    Device *device = host_alloc(sizeof *device);
    device->info = (DeviceInfo){.name = "test device",
                                .processors = 2,
                                .cards = (int)faults.cards,
                                .memory = (size_t)faults.memory,
                                .watchdog = faults.watchdog};
    device->faults = faults;
    device->compiler = compiler;
    pthread_mutex_init(&device->lock, NULL);
    pthread_cond_init(&device->changed, NULL);
    return device;
}

const DeviceInfo *device_info(const Device *device) {
    return &device->info;
}

void *device_context(Device *device) {
    return device;
}

void *device_stream(DeviceQueue *queue) {
    return queue;
}

void *device_save_thread(Device *device) {
    return device;
}

void device_restore_thread(Device *device, void *saved) {
    if (saved != device) misuse("a thread was restored that had not been saved");
}

// A host's stream is one of this device's queues.
bool device_await_stream(Device *device, void *stream, Error *error) {
    return stream ? device_finish(stream, error) : still_working(device, error);
}

static void report(const Device *device) {
    fprintf(stderr, "test device: uploaded=%zu downloaded=%zu", device->uploaded, device->downloaded);
    for (int kind = 0; kind < CALL_KIND_COUNT; kind++)
        fprintf(stderr, " %s=%lld", call_names[kind], device->calls[kind]);
    fprintf(stderr, " sessions=%lld decoded=%lld\n", device->sessions, device->decoded);
}

void device_close(Device *device) {
    if (!device) return;
    if (device->objects) misuse("closed with %d objects not freed", device->objects);
    if (device->faults.report) report(device);
    compiler_destroy(device->compiler);
    pthread_cond_destroy(&device->changed);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

DeviceModule *device_compile(Device *device, const char *text, Error *error) {
    if (!admit(device, CALL_COMPILE, error)) return NULL;
    bool cooperates = strstr(text, "__syncthreads") || strstr(text, "__shfl");
    char *source;
    if (asprintf(&source, "%s%s%s#line 1\n%s", cooperates ? "#define VP_TEST_COOPERATES\n" : "",
                 embedded_launch_h, embedded_shim_h, text) < 0)
        misuse("the host is out of memory");
    DeviceModule *module = host_alloc(sizeof *module);
    bool loaded = object_recall(&module->library, device->compiler, source) ||
                  object_build(&module->library, device->compiler, source, NULL, error);
    free(source);
    if (!loaded) {
        free(module);
        return NULL;
    }
    count_objects(device, 1);
    return module;
}

void device_unload(Device *device, DeviceModule *module) {
    if (!module) return;
    queues_drain(device);
    object_free(&module->library);
    free(module);
    count_objects(device, -1);
}
