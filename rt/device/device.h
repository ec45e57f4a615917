// A GPU: memory, queues of asynchronous work, and kernels compiled from text. Any thread may call, but a
// queue is for one at a time.
#ifndef VPI_RT_DEVICE_DEVICE_H
#define VPI_RT_DEVICE_DEVICE_H

#include "rt/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Device Device;
typedef struct DeviceQueue DeviceQueue;
typedef struct DeviceEvent DeviceEvent;
typedef struct DeviceModule DeviceModule;
typedef struct DeviceGraph DeviceGraph;

enum { DEVICE_ARGUMENT_BYTES = 4096 }; // the most that a kernel may take
enum { DEVICE_GRAPH_CALLS = 64 };

// The grid is one-dimensional, and not empty. The argument is copied by whatever takes the call.
typedef struct {
    DeviceModule *module;
    const char *kernel;
    unsigned blocks, threads;
    const void *argument;
    size_t size;
    uint64_t after; // in a graph: a bit for each earlier call that must end before this one starts
} DeviceCall;

typedef struct {
    char name[128];
    int processors;
    int cards; // in the machine
    size_t memory;
    bool watchdog; // it drives a display, and a kernel that runs for seconds makes it unusable
} DeviceInfo;

// Whether a driver is installed at all; quick, unlike device_open.
bool device_may_exist(void);
// Fails with the cause when there is no driver, card or NVRTC, or they do not fit together.
Device *device_open(int index, Error *error);
const DeviceInfo *device_info(const Device *device);
// Everything made from the device must have been freed.
void device_close(Device *device);

// Calls make the device current for their thread. A library puts back what its host had there.
void *device_save_thread(Device *device);
void device_restore_thread(Device *device, void *saved);
// Waits for the work that the host has queued in a CUDA stream of its own.
bool device_await_stream(Device *device, void *stream, Error *error);

// Device memory is 256-byte aligned. Pinned memory is on the host, and kernels can read it at the same
// address.
void *device_alloc(Device *device, size_t size, Error *error);
void device_free(Device *device, void *memory);
void *device_alloc_pinned(Device *device, size_t size, Error *error);
void device_free_pinned(Device *device, void *memory);

// The text is CUDA, and C where __CUDACC__ is not defined. It starts each kernel with `VP_KERNEL(name,
// Type)`, which the device defines, and whose body sees `const Type args`. Helpers are plain static
// functions. Results are cached on disk.
DeviceModule *device_compile(Device *device, const char *text, Error *error);
void device_unload(Device *device, DeviceModule *module);

DeviceQueue *device_queue_create(Device *device, Error *error);
void device_queue_destroy(DeviceQueue *queue);

// CUDA's own handles, for a library that works in the same context and stream.
void *device_context(Device *device);
void *device_stream(DeviceQueue *queue);

// These return at once and run in order. Host memory should be pinned, and must stay until the work is done.
bool device_upload(DeviceQueue *queue, void *to, const void *from, size_t size, Error *error);
bool device_download(DeviceQueue *queue, void *to, const void *from, size_t size, Error *error);
bool device_launch(DeviceQueue *queue, const DeviceCall *call, Error *error);
// The graph as a whole keeps its place in the queue's order.
bool device_graph_launch(DeviceQueue *queue, DeviceGraph *graph, Error *error);
// Waits for all work queued so far.
bool device_finish(DeviceQueue *queue, Error *error);

// A graph is for one thread at a time, and must go before its modules do.
DeviceGraph *device_graph_create(Device *device, const DeviceCall *calls, int count, Error *error);
// Gives one call another argument. Launches that are already queued keep the old one.
bool device_graph_update(DeviceGraph *graph, int index, const DeviceCall *call, Error *error);
void device_graph_destroy(DeviceGraph *graph);

DeviceEvent *device_event_create(Device *device, Error *error);
void device_event_destroy(DeviceEvent *event);
bool device_event_record(DeviceQueue *queue, DeviceEvent *event, Error *error);
// Waits for `end`, and gives the time since `start`, which is earlier in the same queue.
bool device_event_seconds(DeviceEvent *start, DeviceEvent *end, double *seconds, Error *error);

#endif
