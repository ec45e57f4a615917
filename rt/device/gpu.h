// One of a job's GPUs. The driver starts, and kernels compile, on threads of their own, so no one waits who
// does not ask to. After any failure the GPU takes no new work. Any thread may call.
#ifndef VPI_RT_DEVICE_GPU_H
#define VPI_RT_DEVICE_GPU_H

#include "rt/device/device.h"
#include "rt/device/graphs.h"

#include <stdatomic.h>

typedef struct Gpu Gpu;
typedef struct GpuCode GpuCode;

enum { MOST_GPUS = 8 };

// Starts nothing yet. `index` is the driver's for the card, and `ordinal` the job's. NULL when memory runs
// out.
Gpu *gpu_create(int index, int ordinal, const atomic_int *stop);
int gpu_index(const Gpu *gpu);
int gpu_ordinal(const Gpu *gpu);
// Release all memory and queues first. Given `abandoning`, it does not wait for a driver or a compiler that
// is still busy, but calls that and leaves the thread behind.
void gpu_destroy(Gpu *gpu, void (*abandoning)(void));

// Starts the driver if need be. False until it is ready, and after a failure.
bool gpu_start(Gpu *gpu, bool wait);
// NULL until it has started. It stays after a failure, so that results can be fetched and memory freed.
Device *gpu_device(const Gpu *gpu);
bool gpu_is_ready(const Gpu *gpu);
// Records the first failure. Always returns false.
bool gpu_fail(Gpu *gpu, const Error *cause);
// The cause of that failure, or NULL.
const char *gpu_failure(const Gpu *gpu);

// For what has just held up all the card's work, so that no speed is judged by that time. The time is
// thread_clock's.
void gpu_note_stall(Gpu *gpu);
double gpu_last_stall(const Gpu *gpu);

// Asks for the text to be compiled; equal texts share their code, which lasts until gpu_unload_code.
GpuCode *gpu_request(Gpu *gpu, const char *text);
// The code of utility_kernels.h.
GpuCode *gpu_utility_kernels(Gpu *gpu);
// NULL while it compiles, and when it never will. Code that was compiled before a failure stays.
DeviceModule *gpu_module(Gpu *gpu, GpuCode *code, bool wait);

Graphs *gpu_graphs(const Gpu *gpu);

// For use between jobs, when no kernel runs and no GpuCode is held: unloads the code that has been compiled.
void gpu_unload_code(Gpu *gpu);
// A copy of a run's stop flag that kernels can read. It follows the flag until gpu_forget_stop.
const volatile int *gpu_stop_flag(Gpu *gpu, const atomic_int *stop);
void gpu_forget_stop(Gpu *gpu, const atomic_int *stop);

#endif
