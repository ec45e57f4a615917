// One thread's work for the GPU. Launches are recorded, and reach the device in batches, so the thread runs
// ahead of the device and of the compiler. Once work has been lost, every call fails until the queue is given
// back.
#ifndef VPI_RT_DEVICE_QUEUE_H
#define VPI_RT_DEVICE_QUEUE_H

#include "rt/device/gpu.h"

typedef struct GpuQueue GpuQueue;

// All the queues of one GPU. They stay until the end, since tickets point into them. Zeroed is empty.
typedef struct {
    _Atomic(GpuQueue *) first;
    atomic_int count; // spare ones too
} GpuQueues;

// The kernel's name must last as long as the GPU. The rest is copied.
typedef struct {
    GpuCode *code;
    const char *kernel;
    unsigned blocks, threads;
    const void *argument;
    size_t size;
    const AllocationUse
        *uses; // all the allocations whose addresses are in the argument; with none, it may use any
    int use_count;
    double operations; // a guess, or 0
} KernelCall;

// A queue for one thread's use, until it is given back. Any thread may call.
GpuQueue *gpu_queue_take(GpuQueues *all, Gpu *gpu, Error *error);
// Finishes the queue and forgets any loss.
void gpu_queue_give(GpuQueue *queue);
void gpu_queues_destroy(GpuQueues *all);

// Of the work that is queued from now until the next gpu_queue_finish.
Ticket gpu_queue_ticket(const GpuQueue *queue);
// May also finish the queue.
bool gpu_queue_launch(GpuQueue *queue, const KernelCall *call, Error *error);
// For work that is to follow all that has been recorded. NULL after a failure.
DeviceQueue *gpu_queue_submit(GpuQueue *queue, Error *error);
// Calls `release` at the next gpu_queue_finish. False when memory runs out.
bool gpu_queue_keep(GpuQueue *queue, void *item, void (*release)(void *item));
bool gpu_queue_keeps(const GpuQueue *queue, const void *item);
bool gpu_queue_finish(GpuQueue *queue, Error *error);

#endif
