// The test device's queues, a thread each, and the events that order them.
#include "rt/thread.h"
#include "tests/device/internal.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_THREADS = 1024 };

// One record of an event, shared by the event and by the work that refers to it.
typedef struct {
    int references;
    bool reached;
    double time;
} Mark;

typedef enum { WORK_COPY, WORK_LAUNCH, WORK_RECORD } WorkKind;

typedef struct Work {
    struct Work *next;
    WorkKind kind;
    long long serial; // across all queues
    void *to;
    const void *from;
    size_t size;
    JitEntry runner;
    VpTestLaunch launch;
    char name[128];
    void *argument;
    Mark *mark;
} Work;

struct DeviceQueue {
    Device *device;
    DeviceQueue *next;
    pthread_t thread;
    Work *first, *last; // work stays here until it is done
    bool closing;
};

struct DeviceEvent {
    Device *device;
    Mark *latest;
};

struct DeviceGraph {
    Device *device;
    int count;
    DeviceCall calls[DEVICE_GRAPH_CALLS];
};

static Mark *hold(Mark *mark) {
    if (mark) mark->references++;
    return mark;
}

static void drop(Mark *mark) {
    if (mark && --mark->references == 0) free(mark);
}

static void await_mark(Device *device, const Mark *mark) {
    while (mark && !mark->reached) pthread_cond_wait(&device->changed, &device->lock);
}

// Called with the lock, which it lets go while it works.
static void touch_memory(Device *device, Work *work) {
    // Starting late gives a missing wait the time to show.
    pthread_mutex_unlock(&device->lock);
    if (device->faults.delay) usleep((useconds_t)device->faults.delay);
    pthread_mutex_lock(&device->lock);
    if (device->failed) return;
    if (device->running++ == 0) memory_expose(device, true);
    pthread_mutex_unlock(&device->lock);
    if (work->kind == WORK_COPY) memcpy(work->to, work->from, work->size);
    if (work->kind == WORK_LAUNCH) work->runner(work->argument, &work->launch);
    pthread_mutex_lock(&device->lock);
    if (--device->running == 0) memory_expose(device, false);
}

static void *run_queue(void *argument) {
    DeviceQueue *queue = argument;
    Device *device = queue->device;
    pthread_mutex_lock(&device->lock);
    while (queue->first || !queue->closing) {
        Work *work = queue->first;
        if (!work) {
            pthread_cond_wait(&device->changed, &device->lock);
            continue;
        }
        if (work->kind == WORK_RECORD) {
            work->mark->reached = true;
            work->mark->time = thread_clock();
        } else {
            touch_memory(device, work);
        }
        queue->first = work->next;
        drop(work->mark);
        free(work->argument);
        free(work);
        pthread_cond_broadcast(&device->changed);
    }
    pthread_mutex_unlock(&device->lock);
    return NULL;
}

// The lock is held, and the work cannot start until it is let go.
static Work *append(DeviceQueue *queue, WorkKind kind) {
    Work *work = host_alloc(sizeof *work);
    work->kind = kind;
    work->serial = ++queue->device->queued;
    *(queue->first ? &queue->last->next : &queue->first) = work;
    queue->last = work;
    pthread_cond_broadcast(&queue->device->changed);
    return work;
}

// Waits for what is queued now, in one queue or, given NULL, in all.
static void drain(Device *device, const DeviceQueue *only) {
    pthread_mutex_lock(&device->lock);
    long long newest = device->queued;
    for (const DeviceQueue *queue = device->queues; queue;) {
        if ((!only || queue == only) && queue->first && queue->first->serial <= newest) {
            pthread_cond_wait(&device->changed, &device->lock);
            queue = device->queues;
        } else {
            queue = queue->next;
        }
    }
    pthread_mutex_unlock(&device->lock);
}

void queues_drain(Device *device) {
    drain(device, NULL);
}

DeviceQueue *device_queue_create(Device *device, Error *error) {
    if (!admit(device, CALL_QUEUE, error)) return NULL;
    DeviceQueue *queue = host_alloc(sizeof *queue);
    queue->device = device;
    if (thread_start(&queue->thread, run_queue, queue) != 0) misuse("cannot start a thread");
    pthread_mutex_lock(&device->lock);
    queue->next = device->queues;
    device->queues = queue;
    device->objects++;
    pthread_mutex_unlock(&device->lock);
    return queue;
}

void device_queue_destroy(DeviceQueue *queue) {
    if (!queue) return;
    Device *device = queue->device;
    drain(device, queue);
    pthread_mutex_lock(&device->lock);
    DeviceQueue **link = &device->queues;
    while (*link != queue) link = &(*link)->next;
    *link = queue->next;
    queue->closing = true;
    device->objects--;
    pthread_cond_broadcast(&device->changed);
    pthread_mutex_unlock(&device->lock);
    pthread_join(queue->thread, NULL);
    free(queue);
}

static void expect_side(const Device *device, const void *start, size_t size, bool on_device,
                        const char *role) {
    if ((memory_space(device, start, size, NULL) == SPACE_DEVICE) != on_device)
        misuse("the %s of a transfer must be %s memory", role, on_device ? "device" : "host");
}

static bool transfer(DeviceQueue *queue, DeviceCallKind call, void *to, const void *from, size_t size,
                     Error *error) {
    Device *device = queue->device;
    if (!admit(device, call, error)) return false;
    if (size == 0) return true;
    pthread_mutex_lock(&device->lock);
    expect_side(device, to, size, call == CALL_UPLOAD, "target");
    expect_side(device, from, size, call != CALL_UPLOAD, "source");
    device->uploaded += call == CALL_UPLOAD ? size : 0;
    device->downloaded += call == CALL_DOWNLOAD ? size : 0;
    Work *work = append(queue, WORK_COPY);
    work->to = to;
    work->from = from;
    work->size = size;
    pthread_mutex_unlock(&device->lock);
    return true;
}

bool device_upload(DeviceQueue *queue, void *to, const void *from, size_t size, Error *error) {
    return transfer(queue, CALL_UPLOAD, to, from, size, error);
}

bool device_download(DeviceQueue *queue, void *to, const void *from, size_t size, Error *error) {
    return transfer(queue, CALL_DOWNLOAD, to, from, size, error);
}

static VpTestRange locate(const VpTestLaunch *launch, unsigned long address, unsigned long size) {
    Device *device = launch->context;
    VpTestRange whole;
    pthread_mutex_lock(&device->lock);
    if (memory_space(device, (const void *)address, size, &whole) == SPACE_HOST)
        misuse("kernel %s touched %#lx, which is neither device nor pinned memory", launch->name, address);
    pthread_mutex_unlock(&device->lock);
    return whole;
}

static void misaligned(const VpTestLaunch *launch, unsigned long address) {
    misuse("kernel %s made a misaligned access at %#lx", launch->name, address);
}

static void stuck(const VpTestLaunch *launch) {
    misuse("kernel %s has threads that wait for others that never come", launch->name);
}

bool device_launch(DeviceQueue *queue, const DeviceCall *call, Error *error) {
    Device *device = queue->device;
    if (!admit(device, CALL_LAUNCH, error)) return false;
    if (call->size > DEVICE_ARGUMENT_BYTES)
        return error_set(error, "a kernel's arguments take %zu bytes, and the GPU allows %d", call->size,
                         DEVICE_ARGUMENT_BYTES);
    char symbol[256];
    snprintf(symbol, sizeof symbol, "vp_test_kernel_%s", call->kernel);
    const VpTestKernel *found = dlsym(call->module->library.handle, symbol);
    if (!found) misuse("there is no kernel %s", call->kernel);
    if (call->size < found->argument_size)
        misuse("kernel %s takes %lu bytes, and was given %zu", call->kernel, found->argument_size,
               call->size);
    if (!call->threads || call->threads > MAX_THREADS || !call->blocks || call->blocks > INT32_MAX)
        misuse("kernel %s was given %u blocks of %u threads", call->kernel, call->blocks, call->threads);

    pthread_mutex_lock(&device->lock);
    Work *work = append(queue, WORK_LAUNCH);
    snprintf(work->name, sizeof work->name, "%s", call->kernel);
    work->runner = call->module->library.entry;
    work->launch =
        (VpTestLaunch){found, work->name, call->blocks, call->threads, device, locate, misaligned, stuck};
    work->argument = memcpy(host_alloc(call->size + 1), call->argument, call->size);
    pthread_mutex_unlock(&device->lock);
    return true;
}

DeviceGraph *device_graph_create(Device *device, const DeviceCall *calls, int count, Error *error) {
    if (count < 1 || count > DEVICE_GRAPH_CALLS) misuse("a graph was given %d calls", count);
    if (!admit(device, CALL_GRAPH, error)) return NULL;
    DeviceGraph *graph = host_alloc(sizeof *graph);
    graph->device = device, graph->count = count;
    for (int k = 0; k < count; k++) {
        if (calls[k].after >> k) misuse("a call of a graph follows one that is not before it");
        graph->calls[k] = calls[k];
        graph->calls[k].argument = memcpy(host_alloc(calls[k].size + 1), calls[k].argument, calls[k].size);
    }
    count_objects(device, 1);
    return graph;
}

bool device_graph_update(DeviceGraph *graph, int index, const DeviceCall *call, Error *error) {
    const DeviceCall *old = &graph->calls[index];
    if (old->module != call->module || strcmp(old->kernel, call->kernel) != 0 || old->size != call->size)
        misuse("a call of a graph was given another kernel");
    if (!admit(graph->device, CALL_UPDATE, error)) return false;
    memcpy((void *)old->argument, call->argument, call->size);
    return true;
}

void device_graph_destroy(DeviceGraph *graph) {
    for (int k = 0; k < graph->count; k++) free((void *)graph->calls[k].argument);
    count_objects(graph->device, -1);
    free(graph);
}

// The last call that may start goes first, so that a missing edge gives a wrong result.
bool device_graph_launch(DeviceQueue *queue, DeviceGraph *graph, Error *error) {
    if (!admit(queue->device, CALL_REPLAY, error)) return false;
    uint64_t started = 0;
    for (int n = 0; n < graph->count; n++) {
        int k = graph->count - 1;
        while (started >> k & 1 || graph->calls[k].after & ~started) k--;
        if (!device_launch(queue, &graph->calls[k], error)) return false;
        started |= UINT64_C(1) << k;
    }
    return true;
}

bool device_finish(DeviceQueue *queue, Error *error) {
    admit(queue->device, CALL_FINISH, error);
    drain(queue->device, queue);
    return still_working(queue->device, error);
}

DeviceEvent *device_event_create(Device *device, Error *error) {
    if (!admit(device, CALL_EVENT, error)) return NULL;
    DeviceEvent *event = host_alloc(sizeof *event);
    event->device = device;
    count_objects(device, 1);
    return event;
}

void device_event_destroy(DeviceEvent *event) {
    if (!event) return;
    pthread_mutex_lock(&event->device->lock);
    drop(event->latest);
    event->device->objects--;
    pthread_mutex_unlock(&event->device->lock);
    free(event);
}

bool device_event_record(DeviceQueue *queue, DeviceEvent *event, Error *error) {
    if (!admit(queue->device, CALL_RECORD, error)) return false;
    pthread_mutex_lock(&queue->device->lock);
    drop(event->latest);
    event->latest = hold(host_alloc(sizeof(Mark)));
    append(queue, WORK_RECORD)->mark = hold(event->latest);
    pthread_mutex_unlock(&queue->device->lock);
    return true;
}

bool device_event_seconds(DeviceEvent *start, DeviceEvent *end, double *seconds, Error *error) {
    Device *device = end->device;
    if (!admit(device, CALL_SECONDS, error)) return false;
    pthread_mutex_lock(&device->lock);
    Mark *from = hold(start->latest), *to = hold(end->latest);
    if (!from || !to) misuse("an event that was never recorded has no time");
    await_mark(device, from);
    await_mark(device, to);
    *seconds = to->time - from->time;
    drop(from);
    drop(to);
    pthread_mutex_unlock(&device->lock);
    return still_working(device, error);
}
