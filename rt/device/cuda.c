// device.h on the CUDA driver API.
#include "rt/device/cuda_api.h"
#include "rt/device/device.h"
#include "rt/device/nvrtc.h"
#include "rt/thread.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// A sleeping wait frees a core for CPU work but wakes late, so short waits poll first. Where several threads
// wait, the others' work hides that delay, and polling would only take cores and the driver's lock.
static const double poll_seconds = 1e-3, crowded_poll_seconds = 50e-6;
enum { FEW_WAITING = 2 };

struct Device {
    CudaApi api;
    int card;
    CudaContext context;
    Nvrtc *nvrtc;
    DeviceInfo info;
    atomic_int waiting; // threads
};

struct DeviceQueue {
    Device *device;
    CudaStream stream;
};

struct DeviceEvent {
    Device *device;
    CudaEvent event;
};

struct DeviceGraph {
    Device *device;
    CudaGraph graph;
    CudaGraphExec ready;
    CudaGraphNode nodes[DEVICE_GRAPH_CALLS];
};

typedef struct CudaKernel {
    struct CudaKernel *next;
    CudaFunction function;
    char name[];
} CudaKernel;

struct DeviceModule {
    CudaModule module;
    pthread_mutex_t lock;
    CudaKernel *kernels; // those looked up so far
};

static bool check(const Device *device, CudaResult result, const char *action, Error *error) {
    if (result == CUDA_OK) return true;
    const char *cause = NULL;
    device->api.cuGetErrorString(result, &cause);
    return error_set(error, "the GPU failed to %s: %s (CUDA error %d)", action,
                     cause ? cause : "unknown cause", result);
}

// The current context belongs to the thread, and any thread may call. Should this fail, so does the next
// call.
static const CudaApi *enter(const Device *device) {
    device->api.cuCtxSetCurrent(device->context);
    return &device->api;
}

static void *allocate(size_t size, Error *error) {
    void *memory = calloc(1, size);
    if (!memory) error_set(error, "out of memory");
    return memory;
}

static CudaAddress address_of(const void *memory) {
    return (CudaAddress)(uintptr_t)memory;
}

bool device_may_exist(void) {
    return cuda_api_installed();
}

static bool find_card(Device *device, int index, Error *error) {
    const CudaApi *api = &device->api;
    int count = 0;
    if (!check(device, api->cuInit(0), "start", error) ||
        !check(device, api->cuDeviceGetCount(&count), "start", error))
        return false;
    if (index < 0 || index >= count)
        return error_set(error, "there is no GPU %d: this machine has %d, numbered from 0", index, count);
    device->info.cards = count;
    return check(device, api->cuDeviceGet(&device->card, index), "start", error);
}

static bool examine_card(Device *device, Error *error) {
    const CudaApi *api = &device->api;
    DeviceInfo *info = &device->info;
    int card = device->card, driver = 0, major = 0, minor = 0, unified = 0, timeout = 0;
    CudaResult result = api->cuDriverGetVersion(&driver);
    if (!result) result = api->cuDeviceGetName(info->name, sizeof info->name - 1, card);
    if (!result) result = api->cuDeviceTotalMem_v2(&info->memory, card);
    if (!result) result = api->cuDeviceGetAttribute(&info->processors, CUDA_ATTRIBUTE_PROCESSORS, card);
    if (!result) result = api->cuDeviceGetAttribute(&major, CUDA_ATTRIBUTE_MAJOR, card);
    if (!result) result = api->cuDeviceGetAttribute(&minor, CUDA_ATTRIBUTE_MINOR, card);
    if (!result) result = api->cuDeviceGetAttribute(&unified, CUDA_ATTRIBUTE_UNIFIED_ADDRESSING, card);
    if (!result) result = api->cuDeviceGetAttribute(&timeout, CUDA_ATTRIBUTE_KERNEL_TIMEOUT, card);
    if (!check(device, result, "describe itself", error)) return false;
    info->watchdog = timeout;
    // Atomic addition of doubles came with sm_60.
    if (major < 6 || !unified)
        return error_set(error, "the GPU %s (sm_%d%d) is too old: sm_60 or later is needed", info->name,
                         major, minor);
    device->nvrtc = nvrtc_open(driver, 10 * major + minor, error);
    return device->nvrtc != NULL;
}

static bool open_context(Device *device, Error *error) {
    // FFmpeg can share the primary context only with this flag. One that is in use is the host's, and
    // stays as it is; waits then merely spin.
    unsigned flags = 0;
    int active = 0;
    device->api.cuDevicePrimaryCtxGetState(device->card, &flags, &active);
    if (!active) device->api.cuDevicePrimaryCtxSetFlags_v2(device->card, CUDA_CONTEXT_BLOCKING_SYNC);
    CudaContext context;
    if (!check(device, device->api.cuDevicePrimaryCtxRetain(&context, device->card), "start", error))
        return false;
    device->context = context;
    return check(device, device->api.cuCtxSetCurrent(context), "start", error);
}

Device *device_open(int index, Error *error) {
    Device *device = allocate(sizeof *device, error);
    if (device && cuda_api_load(&device->api, error) && find_card(device, index, error) &&
        examine_card(device, error) && open_context(device, error))
        return device;
    device_close(device);
    return NULL;
}

const DeviceInfo *device_info(const Device *device) {
    return &device->info;
}

void device_close(Device *device) {
    if (!device) return;
    if (device->context) {
        device->api.cuCtxSetCurrent(NULL);
        device->api.cuDevicePrimaryCtxRelease_v2(device->card);
    }
    nvrtc_close(device->nvrtc);
    free(device);
}

void *device_context(Device *device) {
    return device->context;
}

void *device_stream(DeviceQueue *queue) {
    return queue->stream;
}

void *device_save_thread(Device *device) {
    CudaContext current = NULL;
    device->api.cuCtxGetCurrent(&current);
    return current;
}

void device_restore_thread(Device *device, void *saved) {
    device->api.cuCtxSetCurrent(saved);
}

bool device_await_stream(Device *device, void *stream, Error *error) {
    return check(device, enter(device)->cuStreamSynchronize(stream), "finish the caller's work", error);
}

void *device_alloc(Device *device, size_t size, Error *error) {
    CudaAddress address = 0;
    CudaResult result = enter(device)->cuMemAlloc_v2(&address, size ? size : 1);
    return check(device, result, "allocate memory", error) ? (void *)(uintptr_t)address : NULL;
}

void device_free(Device *device, void *memory) {
    if (memory) enter(device)->cuMemFree_v2(address_of(memory));
}

void *device_alloc_pinned(Device *device, size_t size, Error *error) {
    void *memory = NULL;
    CudaResult result =
        enter(device)->cuMemHostAlloc(&memory, size ? size : 1, CUDA_HOST_PORTABLE | CUDA_HOST_MAPPED);
    return check(device, result, "pin host memory", error) ? memory : NULL;
}

void device_free_pinned(Device *device, void *memory) {
    if (memory) enter(device)->cuMemFreeHost(memory);
}

DeviceModule *device_compile(Device *device, const char *text, Error *error) {
    void *image = nvrtc_compile(device->nvrtc, text, error);
    DeviceModule *module = image ? allocate(sizeof *module, error) : NULL;
    if (module &&
        check(device, enter(device)->cuModuleLoadData(&module->module, image), "load code", error)) {
        pthread_mutex_init(&module->lock, NULL);
    } else {
        free(module);
        module = NULL;
    }
    free(image);
    return module;
}

void device_unload(Device *device, DeviceModule *module) {
    if (!module) return;
    enter(device)->cuCtxSynchronize();
    while (module->kernels) {
        CudaKernel *kernel = module->kernels;
        module->kernels = kernel->next;
        free(kernel);
    }
    device->api.cuModuleUnload(module->module);
    pthread_mutex_destroy(&module->lock);
    free(module);
}

DeviceQueue *device_queue_create(Device *device, Error *error) {
    DeviceQueue *queue = allocate(sizeof *queue, error);
    if (!queue) return NULL;
    queue->device = device;
    CudaResult result = enter(device)->cuStreamCreate(&queue->stream, CUDA_STREAM_NON_BLOCKING);
    if (check(device, result, "make a queue", error)) return queue;
    free(queue);
    return NULL;
}

void device_queue_destroy(DeviceQueue *queue) {
    if (!queue) return;
    const CudaApi *api = enter(queue->device);
    // Left to itself, the driver would go on copying to memory that the caller is about to free.
    api->cuStreamSynchronize(queue->stream);
    api->cuStreamDestroy_v2(queue->stream);
    free(queue);
}

bool device_upload(DeviceQueue *queue, void *to, const void *from, size_t size, Error *error) {
    if (size == 0) return true;
    CudaResult result = enter(queue->device)->cuMemcpyHtoDAsync_v2(address_of(to), from, size, queue->stream);
    return check(queue->device, result, "upload", error);
}

bool device_download(DeviceQueue *queue, void *to, const void *from, size_t size, Error *error) {
    if (size == 0) return true;
    CudaResult result = enter(queue->device)->cuMemcpyDtoHAsync_v2(to, address_of(from), size, queue->stream);
    return check(queue->device, result, "download", error);
}

// Under the module's lock.
static CudaKernel *find_kernel(Device *device, DeviceModule *module, const char *name, Error *error) {
    for (CudaKernel *known = module->kernels; known; known = known->next)
        if (strcmp(known->name, name) == 0) return known;
    CudaFunction function;
    if (!check(device, device->api.cuModuleGetFunction(&function, module->module, name), "find a kernel",
               error))
        return NULL;
    size_t name_size = strlen(name) + 1;
    CudaKernel *kernel = allocate(sizeof *kernel + name_size, error);
    if (!kernel) return NULL;
    memcpy(kernel->name, name, name_size);
    kernel->function = function;
    kernel->next = module->kernels;
    module->kernels = kernel;
    return kernel;
}

// The node points to the call's own pointer to its argument.
static bool describe_call(Device *device, const DeviceCall *call, CudaKernelNode *node, Error *error) {
    if (call->size > DEVICE_ARGUMENT_BYTES)
        return error_set(error, "a kernel's arguments take %zu bytes, and the GPU allows %d", call->size,
                         DEVICE_ARGUMENT_BYTES);
    pthread_mutex_lock(&call->module->lock);
    const CudaKernel *found = find_kernel(device, call->module, call->kernel, error);
    pthread_mutex_unlock(&call->module->lock);
    if (found)
        *node = (CudaKernelNode){
            found->function, {call->blocks, 1, 1}, {call->threads, 1, 1}, 0, (void **)&call->argument, NULL};
    return found;
}

bool device_launch(DeviceQueue *queue, const DeviceCall *call, Error *error) {
    const CudaApi *api = enter(queue->device);
    CudaKernelNode node = {0};
    return describe_call(queue->device, call, &node, error) &&
           check(queue->device,
                 api->cuLaunchKernel(node.function, call->blocks, 1, 1, call->threads, 1, 1, 0, queue->stream,
                                     node.parameters, NULL),
                 "start a kernel", error);
}

static bool add_node(DeviceGraph *graph, int index, const DeviceCall *call, Error *error) {
    CudaGraphNode after[DEVICE_GRAPH_CALLS];
    size_t count = 0;
    for (int k = 0; k < index; k++)
        if (call->after >> k & 1) after[count++] = graph->nodes[k];
    Device *device = graph->device;
    CudaGraphNode *added = &graph->nodes[index];
    // The kernel may then start while those before it end, and waits for them itself.
    bool early = device->api.cuGraphAddDependencies_v2 && nvrtc_kernels_wait(device->nvrtc);
    CudaKernelNode node = {0};
    if (!describe_call(device, call, &node, error)) return false;
    CudaResult result = device->api.cuGraphAddKernelNode(added, graph->graph, count && !early ? after : NULL,
                                                         early ? 0 : count, &node);
    const CudaEdge edge = {.from_port = CUDA_PROGRAMMATIC, .type = CUDA_PROGRAMMATIC};
    for (size_t k = 0; early && !result && k < count; k++)
        result = device->api.cuGraphAddDependencies_v2(graph->graph, &after[k], added, &edge, 1);
    return check(device, result, "make a graph", error);
}

DeviceGraph *device_graph_create(Device *device, const DeviceCall *calls, int count, Error *error) {
    DeviceGraph *graph = allocate(sizeof *graph, error);
    if (!graph) return NULL;
    const CudaApi *api = enter(graph->device = device);
    bool made = check(device, api->cuGraphCreate(&graph->graph, 0), "make a graph", error);
    for (int k = 0; made && k < count; k++) made = add_node(graph, k, &calls[k], error);
    if (made && check(device, api->cuGraphInstantiate_v2(&graph->ready, graph->graph, NULL, NULL, 0),
                      "make a graph", error))
        return graph;
    device_graph_destroy(graph);
    return NULL;
}

bool device_graph_update(DeviceGraph *graph, int index, const DeviceCall *call, Error *error) {
    const CudaApi *api = enter(graph->device);
    CudaKernelNode node = {0};
    return describe_call(graph->device, call, &node, error) &&
           check(graph->device, api->cuGraphExecKernelNodeSetParams(graph->ready, graph->nodes[index], &node),
                 "change a graph", error);
}

void device_graph_destroy(DeviceGraph *graph) {
    const CudaApi *api = enter(graph->device);
    if (graph->ready) api->cuGraphExecDestroy(graph->ready);
    if (graph->graph) api->cuGraphDestroy(graph->graph);
    free(graph);
}

bool device_graph_launch(DeviceQueue *queue, DeviceGraph *graph, Error *error) {
    return check(queue->device, enter(queue->device)->cuGraphLaunch(graph->ready, queue->stream),
                 "start a kernel", error);
}

bool device_finish(DeviceQueue *queue, Error *error) {
    const CudaApi *api = enter(queue->device);
    CudaResult result = CUDA_NOT_READY;
    atomic_int *waiting = &queue->device->waiting;
    ++*waiting;
    for (double start = thread_clock(); result == CUDA_NOT_READY;) {
        bool polls = thread_clock() - start < (*waiting > FEW_WAITING ? crowded_poll_seconds : poll_seconds);
        result = polls ? api->cuStreamQuery(queue->stream) : api->cuStreamSynchronize(queue->stream);
    }
    --*waiting;
    return check(queue->device, result, "finish its work", error);
}

DeviceEvent *device_event_create(Device *device, Error *error) {
    DeviceEvent *event = allocate(sizeof *event, error);
    if (!event) return NULL;
    event->device = device;
    CudaResult result = enter(device)->cuEventCreate(&event->event, CUDA_EVENT_BLOCKING_SYNC);
    if (check(device, result, "make an event", error)) return event;
    free(event);
    return NULL;
}

void device_event_destroy(DeviceEvent *event) {
    if (event) enter(event->device)->cuEventDestroy_v2(event->event);
    free(event);
}

bool device_event_record(DeviceQueue *queue, DeviceEvent *event, Error *error) {
    CudaResult result = enter(queue->device)->cuEventRecord(event->event, queue->stream);
    return check(queue->device, result, "record an event", error);
}

static CudaResult await_event(const CudaApi *api, CudaEvent event) {
    CudaResult result = CUDA_NOT_READY;
    for (double end = thread_clock() + poll_seconds; result == CUDA_NOT_READY;)
        result = thread_clock() < end ? api->cuEventQuery(event) : api->cuEventSynchronize(event);
    return result;
}

bool device_event_seconds(DeviceEvent *start, DeviceEvent *end, double *seconds, Error *error) {
    const CudaApi *api = enter(end->device);
    float milliseconds = 0;
    CudaResult result = await_event(api, end->event);
    if (!result) result = api->cuEventElapsedTime(&milliseconds, start->event, end->event);
    *seconds = milliseconds * 1e-3;
    return check(end->device, result, "finish its work", error);
}
