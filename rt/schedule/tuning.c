// Where the model cannot tell a kernel's schedules for the GPU apart, they are timed on a real launch, once
// for each size of launch. code.c caches the winner on disk. A trial tries the schedules, then the threads in
// a block for the best of those, and then its rows.
#include "rt/schedule/tuning.h"

#include "rt/schedule/gpu_part.h"
#include "rt/thread.h"

#include <math.h>

// In operations. Smaller launches take as long as starting them does, whatever their schedule.
static const double least_work = 1e6, work_of_a_start = 2e7;
// A trial costs a second or so of compiling, so the kernel must have kept a card busy for some tens of
// milliseconds. Under `--jit cc`, which asks for the best code, three launches are enough.
static const double hot_work = 2e11;
enum { HOT_LAUNCHES = 64, EAGER_LAUNCHES = 3 };
static const double longest_trial = 0.5, clear_lead = 0.97;

// A trial runs the kernel again and again on copies of what it writes. One that loops on what it reads back
// might then never end.
static bool can_repeat(const Kernel *kernel) {
    for (int k = 0; kernel->loops && k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->role == ROLE_STORE && use->read) return false;
    }
    return !kernel->events.count && kernel->slot_count <= GRID_NEAR_SLOTS;
}

typedef struct {
    const Launch *launch;
    GpuKernel best;
    double seconds, deadline;
} Trial;

static bool try_kernel(Trial *trial, GpuKernel rival) {
    double seconds = 0;
    if (thread_clock() > trial->deadline || *trial->launch->engine->stop) return true;
    if (!gpu_part_time(trial->launch, rival, &seconds)) return false;
    if (!trial->best.code || seconds < clear_lead * trial->seconds)
        trial->best = rival, trial->seconds = seconds;
    return true;
}

static bool try_shapes(Trial *trial) {
    static const int threads[] = {MOST_BLOCK_THREADS / 4, MOST_BLOCK_THREADS / 2, MOST_BLOCK_THREADS};
    GpuKernel rival = trial->best;
    for (int k = 0; rival.tile.threads == 1 && k < COUNT_OF(threads); k++) {
        rival.setting.threads = threads[k];
        if (!try_kernel(trial, rival)) return false;
    }
    rival = trial->best;
    int fewest = rival.tile.layout == LAYOUT_HALOS ? FEWEST_TILE_ROWS : rival.tile.rows;
    for (int rows = rival.tile.rows; rows > 1 && rows >= fewest; rows /= 2) {
        rival.setting.rows = rows;
        if (!try_kernel(trial, rival)) return false;
    }
    return true;
}

static bool run_trial(const Launch *launch, const GpuKernel *rivals, int count, GpuKernel *code) {
    Trial trial = {launch, .deadline = thread_clock() + longest_trial};
    for (int k = 0; k < count; k++)
        if (!try_kernel(&trial, rivals[k])) return false;
    if (trial.best.code && !try_shapes(&trial)) return false;
    if (*launch->engine->stop) return true;
    code_keep_tuning(launch->code, code->tuning, trial.best.setting,
                     isfinite(trial.seconds) ? launch_gpu(launch) : NULL);
    *code = trial.best;
    return true;
}

bool tuning_improve(const Launch *launch, GpuKernel *code) {
    Gpu *gpu = launch_gpu(launch);
    GpuTuning *tuning = code->tuning;
    double work = (double)launch->total * (double)launch->kernel->weight;
    if (!tuning || work < least_work || device_info(gpu_device(gpu))->watchdog || !can_repeat(launch->kernel))
        return true;
    bool eager = jit_mode(launch->engine->jit) == JIT_CC;
    // The compilers get a launch's start on the trial, so that all the kernels of a frame share them.
    int64_t launches = ++tuning->launches, due = eager ? EAGER_LAUNCHES : HOT_LAUNCHES;
    if (launches < due - 1 || (!eager && (double)launches * (work + work_of_a_start) < hot_work)) return true;
    GpuKernel rivals[MOST_CHOICES];
    bool ready = launches >= due;
    for (int k = 0; k < code->tile.choices; k++) rivals[k] = code_rival(launch->code, gpu, tuning, k);
    for (int k = 0; k < code->tile.choices && ready; k++) ready = gpu_module(gpu, rivals[k].code, eager);
    return !ready || atomic_exchange(&tuning->taken, true) ||
           run_trial(launch, rivals, code->tile.choices, code);
}
