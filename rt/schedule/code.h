// The compiled forms of a program's kernels. Code is made again when an argument outgrows its size class.
// Any thread may call.
#ifndef VPI_RT_SCHEDULE_CODE_H
#define VPI_RT_SCHEDULE_CODE_H

#include "lang/loop/gpu/schedule.h"
#include "rt/schedule/engine.h"

typedef struct CodeVariant CodeVariant;
typedef struct CodeStore CodeStore;

typedef struct {
    CodeStore *store;
    const Kernel *kernel;
    char name[96];         // its place in the script
    CodeVariant *variants; // the latest first
    // Seconds of one thread for one iteration, on libtcc's code and on optimised code; 0 until measured.
    _Atomic double pace[2];
    atomic_int grain;                 // iterations of a CPU's longest trip
    atomic_uint cells;                // the class of the integer cells that it has met
    atomic_bool stops_early;          // see sums_stop_early
    _Atomic int64_t slow_nanoseconds; // spent in libtcc's code
    _Atomic int64_t watched_slice;    // iterations in one launch under a GPU's watchdog; 0 until measured
    _Atomic int64_t most_events;      // that a launch on the GPU has recorded
    atomic_int can_pack;              // what fusion_can_pack says, as 1 or -1; 0 until a GPU asks
    atomic_bool ran_unfused;          // on a GPU, with no conversion inside
    atomic_bool reads_frames;         // it has met the planes of several, or a plane by two names
} KernelCode;

// What to do about code that is still being compiled: go without, wait, or record its launches meanwhile.
typedef enum { CODE_IF_READY, CODE_AWAITED, CODE_PROMISED } CodeNeed;

// One of a kernel's schedules for the GPU, and the shape of its launch. What is 0 is left to the launch.
typedef struct {
    int choice, threads, rows;
} GpuSetting;

enum { MOST_BLOCK_THREADS = 256 };

// The search for the best setting, for a variant's launches of 2^size iterations or up to twice that.
typedef struct {
    CodeVariant *variant;
    const char *text; // of the model's choice
    int size;
    _Atomic int64_t launches;
    atomic_bool taken; // by the thread that runs the trial
    GpuSetting best;   // these two are under the store's lock
    bool settled;
} GpuTuning;

typedef struct {
    GpuCode *code; // NULL when it cannot be launched
    Tile tile;
    GpuSetting setting;
    GpuTuning *tuning; // NULL once that is settled
    const YuvFusion *fusion;
} GpuKernel;

CodeStore *code_store_create(const Engine *engine, const Program *program);
void code_store_destroy(CodeStore *store);
KernelCode *code_of(CodeStore *store, const Kernel *kernel);
bool code_exists(KernelCode *code);
// Both are for arguments such as `slots`, and last as long as the store.
JitCode *code_for_cpu(KernelCode *code, const Scalar *slots, const atomic_int *stop, Error *error);
// What to go on with once `jit` has left this in a chunk.
JitCode *code_after(KernelCode *code, JitCode *jit, const Scalar *slots, const atomic_int *stop,
                    int64_t beyond);
GpuKernel code_for_gpu(KernelCode *code, Gpu *gpu, const Scalar *slots, CodeNeed need);
// The fusion's cost must be finite.
GpuKernel code_fused_for_gpu(KernelCode *code, Gpu *gpu, const Scalar *slots, const YuvFusion *fusion,
                             CodeNeed need);
// The model's, for an iteration of such code; infinite if there can be none. It compiles nothing.
double code_gpu_cost(KernelCode *code, const Scalar *slots, const YuvFusion *fusion);
// Whether a test has chosen the schedule, and so wants every fusion that can be done.
bool code_is_forced(const KernelCode *code);
// Has one of the schedules compiled, without waiting.
GpuKernel code_rival(KernelCode *code, Gpu *gpu, GpuTuning *tuning, int choice);
// With a `card`, the setting is also cached on disk for that one.
void code_keep_tuning(KernelCode *code, GpuTuning *tuning, GpuSetting best, const Gpu *card);
// The schedules that ran on the GPU, for --stats.
void code_report(CodeStore *store, Text *out);

#endif
