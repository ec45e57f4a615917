#include "rt/schedule/parts.h"

#include "lang/base/integer.h"
#include "rt/schedule/cpu_part.h"
#include "rt/schedule/gpu_part.h"
#include "rt/schedule/tuning.h"
#include "rt/thread.h"

#include <math.h>

// A watchdog allows two seconds or more. The margin, and the small limit, are for pictures whose cost is
// uneven.
static const double watched_seconds = 0.2, watched_growth = 4;
enum { WATCHED_SLICE = 1 << 21, FEWEST_FOR_A_PROCESSOR = 128 };

static bool run_on_cpu(Launch *launch, int64_t *position) {
    CpuPart part = {.position = *position};
    launch->splitting = false;
    bool ran = cpu_prepare(launch, &part) && cpu_run(launch, &part);
    *position = part.position;
    return cpu_conclude(launch, &part, ran);
}

// Runs the iterations from `*position` to `to` on the GPU, with the rest on the CPU if the launch is split.
// Where the GPU fails before it has changed anything, the position stays and the result is true.
static bool run_on_gpu(Launch *launch, GpuKernel code, int64_t *position, int64_t to, bool split) {
    if (!*position && to == launch->total && !tuning_improve(launch, &code))
        return gpu_failure(launch_gpu(launch)) != NULL;
    GpuPart gpu = {.from = *position, .to = to, .code = code};
    CpuPart cpu = {.position = to, .beside_gpu = true};
    Accessor *accessor = launch->caller->accessor;
    memory_prefer_pinned(accessor->memory);
    if (!gpu_part_prepare(launch, &gpu) || (split && !cpu_prepare(launch, &cpu))) {
        gpu_part_conclude(launch, &gpu, false);
        return gpu_failure(accessor->gpu) != NULL;
    }
    bool going =
        gpu_part_begin(launch, &gpu) && (!split || (accessor_queue(accessor) && cpu_run(launch, &cpu)));
    going = gpu_part_conclude(launch, &gpu, going);
    *position = split ? launch->total : to;
    return split ? cpu_conclude(launch, &cpu, going) : going;
}

bool parts_give_up_gpu(const Launch *launch) {
    const Engine *engine = launch->engine;
    const char *cause = gpu_failure(launch_gpu(launch));
    if (*engine->stop) return false;
    if (engine->place == PLACE_GPU) return error_set(launch->caller->accessor->error, "%s", cause);
    dispatcher_note_gpu_failure(launch->dispatcher);
    return true;
}

// A GPU's threads count columns and rows in ints.
bool parts_suit_gpu(const Launch *launch) {
    return !launch->in_order &&
           (launch->kernel->root->loop->rank == 1 ||
            (launch->width <= INT32_MAX / 2 && launch->total / launch->width <= INT32_MAX / 2));
}

int64_t parts_unit(const Launch *launch) {
    const Instr *root = launch->kernel->root;
    return root->op == OP_BLOCK && root->loop->rank > 1 ? launch->width : 1;
}

// In whole rows. Under a watchdog a kernel starts with so few iterations that fewer would end no sooner.
int64_t parts_slice(const Launch *launch) {
    const DeviceInfo *card = device_info(gpu_device(launch_gpu(launch)));
    int64_t unit = parts_unit(launch), fewest = (int64_t)card->processors * FEWEST_FOR_A_PROCESSOR;
    int64_t slice =
        card->watchdog ? clamped(launch->code->watched_slice, fewest, WATCHED_SLICE) : MOST_IN_A_SLICE;
    return slice > unit ? slice / unit * unit : unit;
}

// A quick slice never shortens the next, since it may have been a launch's small remainder.
static void resize_slice(const Launch *launch, int64_t iterations, double seconds) {
    int64_t fitting = (int64_t)((double)iterations * fmin(watched_seconds / seconds, watched_growth));
    if (seconds > watched_seconds || fitting > launch->code->watched_slice)
        launch->code->watched_slice = fitting;
}

// The CPU's share of a split launch runs beside the last slice. A launch that packs was short enough when it
// was held, and a cut could part rows that share chroma.
static bool run_slice(Launch *launch, GpuKernel code, int64_t *position, int64_t gpu_end, bool split) {
    int64_t from = *position, to = code.fusion && code.fusion->packs
                                       ? gpu_end
                                       : clamped(from + parts_slice(launch), from, gpu_end);
    double start = thread_clock();
    bool going = run_on_gpu(launch, code, position, to, split && to == gpu_end);
    if (device_info(gpu_device(launch_gpu(launch)))->watchdog)
        resize_slice(launch, to - from, thread_clock() - start);
    return going;
}

bool parts_run(Launch *launch, GpuKernel code, int64_t gpu_end, bool split) {
    int64_t position = 0;
    while (position < launch->total) {
        int64_t before = position;
        if (position >= gpu_end) {
            if (!run_on_cpu(launch, &position)) return false;
            code = (GpuKernel){0};
            if (position < launch->total && parts_suit_gpu(launch))
                code = code_for_gpu(launch->code, launch_gpu(launch), launch->slots, CODE_IF_READY);
            gpu_end = code.code ? launch->total : 0;
            split = false;
        } else if (!run_slice(launch, code, &position, gpu_end, split)) {
            return false;
        } else if (position == before) {
            if (!parts_give_up_gpu(launch)) return false;
            gpu_end = 0;
        }
    }
    return true;
}
