// The compiled forms of a program's kernels. Code is made again when an argument outgrows its size class.
// Any thread may call.
#ifndef VPI_RT_SCHEDULE_CODE_H
#define VPI_RT_SCHEDULE_CODE_H

#include "lang/emit/emit.h"
#include "rt/schedule/scheduler.h"

typedef struct Variant Variant;
typedef struct CodeStore CodeStore;

typedef struct {
    CodeStore *store;
    const Kernel *kernel;
    char name[96];     // its place in the script
    Variant *variants; // the latest first
    // Seconds of one thread for one iteration, on libtcc's code and on optimised code; 0 until measured.
    _Atomic double pace[2];
    atomic_int grain;                 // iterations of a CPU's longest trip
    atomic_uint cells;                // the class of the integer cells that it has met
    atomic_bool stops_early;          // see emit_stops_early
    _Atomic int64_t slow_nanoseconds; // spent in libtcc's code
    _Atomic int64_t watched_slice;    // iterations in one launch under a GPU's watchdog; 0 until measured
    _Atomic int64_t most_events;      // that a launch on the GPU has recorded
} KernelCode;

// What to do about code that is still being compiled: go without, wait, or record its launches meanwhile.
typedef enum { CODE_IF_READY, CODE_AWAITED, CODE_PROMISED } CodeNeed;

typedef struct {
    GpuCode *code; // NULL when it cannot be launched
    Tile tile;
} GpuKernel;

CodeStore *code_store_create(const Engine *engine, const Program *program);
void code_store_destroy(CodeStore *store);
KernelCode *code_of(CodeStore *store, const Kernel *kernel);
// Both are for arguments such as `slots`, and last as long as the store.
JitCode *code_for_cpu(KernelCode *code, const Scalar *slots, const atomic_int *stop, Error *error);
// What to go on with once `jit` has left this in a chunk.
JitCode *code_after(KernelCode *code, JitCode *jit, const Scalar *slots, const atomic_int *stop,
                    int64_t beyond);
GpuKernel code_for_gpu(KernelCode *code, const Scalar *slots, CodeNeed need);

#endif
