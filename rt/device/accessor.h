// Taking memory, and queueing launches and transfers, on behalf of one thread.
#ifndef VPI_RT_DEVICE_ACCESSOR_H
#define VPI_RT_DEVICE_ACCESSOR_H

#include "rt/device/memory.h"
#include "rt/profiler.h"

// One thread's way to memory and to the GPU. Failures leave their cause in `error`, and fail the GPU if they
// are its.
typedef struct {
    Memory *memory;
    Gpu *gpu;
    Profiler *profiler;
    Error *error;
    GpuQueue *queue; // taken at first need
    bool on_cpu;     // its frame was dispatched to the CPU
} Accessor;

// SIDE_PINNED may give plain host memory.
bool accessor_take(Accessor *accessor, Side side, size_t size, Allocation *allocation);
// On the GPU, for what can be done without. That it has no room is no failure of the GPU's.
bool accessor_try(Accessor *accessor, size_t size, Allocation *allocation);
// For an allocation that work in the accessor's queue may still use.
void accessor_give(Accessor *accessor, Allocation *allocation);

// Takes a queue if the accessor has none.
bool accessor_open(Accessor *accessor);
// For a device call that is to follow the accessor's launches. NULL after a failure.
DeviceQueue *accessor_queue(Accessor *accessor);
// Passes on the result of a device call.
bool accessor_check(Accessor *accessor, bool succeeded);
// Waits for the queue, if there is one.
bool accessor_finish(Accessor *accessor);
// These return at once. Offsets and sizes are whole words of four bytes.
bool accessor_launch(Accessor *accessor, const KernelCall *call);
// Runs a kernel of utility_kernels.h from `offset` bytes into both allocations. `from` may be NULL.
bool accessor_run_utility(Accessor *accessor, const char *kernel, const Allocation *to,
                          const Allocation *from, size_t offset, size_t size);
bool accessor_zero(Accessor *accessor, const Allocation *allocation, size_t offset, size_t size);
// The start of an allocation on the device, to one on the device or on the host.
bool accessor_copy(Accessor *accessor, const Allocation *to, const Allocation *from, size_t size);
// From `offset` bytes into an allocation on the device, to the start of another there.
bool accessor_pick(Accessor *accessor, const Allocation *to, const Allocation *from, size_t offset,
                   size_t size);
// Transfers from `offset` bytes into both allocations, after which the host may use its own at once.
bool accessor_send(Accessor *accessor, const Allocation *to, const Allocation *from, size_t offset,
                   size_t size);
bool accessor_fetch(Accessor *accessor, const Allocation *to, const Allocation *from, size_t offset,
                    size_t size);
// These wait only where they must: a download always, an upload when its time is being recorded.
bool accessor_upload(Accessor *accessor, void *to, const void *from, size_t size);
bool accessor_download(Accessor *accessor, void *to, const void *from, size_t size);
// Waits for the queue, and gives it back.
void accessor_close(Accessor *accessor);
// Downloads finished work from whichever GPU the allocation is on.
bool allocation_download(Memory *memory, const Allocation *to, const Allocation *from, size_t offset,
                         size_t size, Error *error);

#endif
