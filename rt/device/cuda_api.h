// The parts of the CUDA driver API that vpi uses, declared here so that it builds with no toolkit.
#ifndef VPI_RT_DEVICE_CUDA_API_H
#define VPI_RT_DEVICE_CUDA_API_H

#include "rt/error.h"

#include <stddef.h>

typedef int CudaResult;
typedef unsigned long long CudaAddress;
typedef struct CUctx_st *CudaContext;
typedef struct CUmod_st *CudaModule;
typedef struct CUfunc_st *CudaFunction;
typedef struct CUstream_st *CudaStream;
typedef struct CUevent_st *CudaEvent;
typedef struct CUgraph_st *CudaGraph;
typedef struct CUgraphNode_st *CudaGraphNode;
typedef struct CUgraphExec_st *CudaGraphExec;

typedef struct {
    CudaFunction function;
    unsigned grid[3], block[3], shared_bytes;
    void **parameters, **extra;
} CudaKernelNode;

typedef struct {
    unsigned char from_port, to_port, type, reserved[5];
} CudaEdge;

enum {
    CUDA_PROGRAMMATIC = 1, // a port, and a type of edge
    CUDA_OK = 0,
    CUDA_NOT_READY = 600,
    CUDA_ATTRIBUTE_PROCESSORS = 16,
    CUDA_ATTRIBUTE_KERNEL_TIMEOUT = 17,
    CUDA_ATTRIBUTE_UNIFIED_ADDRESSING = 41,
    CUDA_ATTRIBUTE_MAJOR = 75,
    CUDA_ATTRIBUTE_MINOR = 76,
    CUDA_CONTEXT_BLOCKING_SYNC = 4,
    CUDA_HOST_PORTABLE = 1,
    CUDA_HOST_MAPPED = 2,
    CUDA_STREAM_NON_BLOCKING = 1,
    CUDA_EVENT_BLOCKING_SYNC = 1,
};

// Each name is the exact symbol. Where there is a _v2 here, the bare name is an older ABI; where there is
// none, a later suffix needs a recent driver.
#define CUDA_FUNCTIONS(X)                                                                                 \
    X(cuInit, unsigned)                                                                                   \
    X(cuDriverGetVersion, int *)                                                                          \
    X(cuGetErrorString, CudaResult, const char **)                                                        \
    X(cuDeviceGetCount, int *)                                                                            \
    X(cuDeviceGet, int *, int)                                                                            \
    X(cuDeviceGetName, char *, int, int)                                                                  \
    X(cuDeviceGetAttribute, int *, int, int)                                                              \
    X(cuDeviceTotalMem_v2, size_t *, int)                                                                 \
    X(cuDevicePrimaryCtxSetFlags_v2, int, unsigned)                                                       \
    X(cuDevicePrimaryCtxRetain, CudaContext *, int)                                                       \
    X(cuDevicePrimaryCtxRelease_v2, int)                                                                  \
    X(cuDevicePrimaryCtxGetState, int, unsigned *, int *)                                                 \
    X(cuCtxGetCurrent, CudaContext *)                                                                     \
    X(cuCtxSetCurrent, CudaContext)                                                                       \
    X(cuCtxSynchronize, void)                                                                             \
    X(cuMemAlloc_v2, CudaAddress *, size_t)                                                               \
    X(cuMemFree_v2, CudaAddress)                                                                          \
    X(cuMemHostAlloc, void **, size_t, unsigned)                                                          \
    X(cuMemFreeHost, void *)                                                                              \
    X(cuMemcpyHtoDAsync_v2, CudaAddress, const void *, size_t, CudaStream)                                \
    X(cuMemcpyDtoHAsync_v2, void *, CudaAddress, size_t, CudaStream)                                      \
    X(cuModuleLoadData, CudaModule *, const void *)                                                       \
    X(cuModuleUnload, CudaModule)                                                                         \
    X(cuModuleGetFunction, CudaFunction *, CudaModule, const char *)                                      \
    X(cuLaunchKernel, CudaFunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
      CudaStream, void **, void **)                                                                       \
    X(cuGraphCreate, CudaGraph *, unsigned)                                                               \
    X(cuGraphDestroy, CudaGraph)                                                                          \
    X(cuGraphAddKernelNode, CudaGraphNode *, CudaGraph, const CudaGraphNode *, size_t,                    \
      const CudaKernelNode *)                                                                             \
    X(cuGraphInstantiate_v2, CudaGraphExec *, CudaGraph, CudaGraphNode *, char *, size_t)                 \
    X(cuGraphExecKernelNodeSetParams, CudaGraphExec, CudaGraphNode, const CudaKernelNode *)               \
    X(cuGraphExecDestroy, CudaGraphExec)                                                                  \
    X(cuGraphLaunch, CudaGraphExec, CudaStream)                                                           \
    X(cuStreamCreate, CudaStream *, unsigned)                                                             \
    X(cuStreamDestroy_v2, CudaStream)                                                                     \
    X(cuStreamQuery, CudaStream)                                                                          \
    X(cuStreamSynchronize, CudaStream)                                                                    \
    X(cuEventCreate, CudaEvent *, unsigned)                                                               \
    X(cuEventDestroy_v2, CudaEvent)                                                                       \
    X(cuEventRecord, CudaEvent, CudaStream)                                                               \
    X(cuEventQuery, CudaEvent)                                                                            \
    X(cuEventSynchronize, CudaEvent)                                                                      \
    X(cuEventElapsedTime, float *, CudaEvent, CudaEvent)

typedef struct {
#define DECLARE(name, ...) CudaResult (*(name))(__VA_ARGS__);
    CUDA_FUNCTIONS(DECLARE)
#undef DECLARE
    // NULL before CUDA 12.3.
    CudaResult (*cuGraphAddDependencies_v2)(CudaGraph, const CudaGraphNode *, const CudaGraphNode *,
                                            const CudaEdge *, size_t);
} CudaApi;

bool cuda_api_installed(void);
// The driver stays loaded until the process ends.
bool cuda_api_load(CudaApi *api, Error *error);

#endif
