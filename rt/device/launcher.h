// Starts one kernel, again and again. The driver starts a graph of one kernel 2 or 3 microseconds sooner than
// the kernel itself, and soonest when its arguments stay. Buffers are recycled, so the same arguments do come
// back. A graph takes longer to make than many launches, so they are made only as launches go by.
#ifndef VPI_RT_DEVICE_LAUNCHER_H
#define VPI_RT_DEVICE_LAUNCHER_H

#include "rt/device/cuda_api.h"

enum { LAUNCHER_GRAPHS = 16 };

typedef struct {
    unsigned blocks, threads;
    const void *argument;
    size_t size; // the same in every call of a kernel
} KernelCall;

typedef struct KernelGraph KernelGraph;

// Zeroed, with `function` set, is new.
typedef struct {
    CudaFunction function;
    KernelGraph *graphs[LAUNCHER_GRAPHS];
    int count;
    unsigned misses; // calls that no graph was ready for
    bool refused;    // the driver would not make one
} Launcher;

// The context must be current for all of these.
CudaResult launcher_run(Launcher *launcher, const CudaApi *api, CudaStream stream, KernelCall call);
// Without a graph. Any number of threads may call.
CudaResult launcher_run_plainly(const Launcher *launcher, const CudaApi *api, CudaStream stream,
                                KernelCall call);
void launcher_free(Launcher *launcher, const CudaApi *api);

#endif
