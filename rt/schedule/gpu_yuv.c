// A frame that is decoded, filtered by two kernels and encoded takes four launches, or two:
//
//     apart   YUV > unpack > R G B > first > ... > last > R G B > pack > YUV
//     fused   YUV > first > ... > last > YUV
//
// The input's planes stand empty behind an Unpacking. The last launch is *held* until the frame's end, when
// it is known whether a sink alone wants its planes. Each conversion is fused only if the kernel's schedule
// then costs less than it did with the conversion's own kernel added.
#include "rt/schedule/gpu_yuv.h"

#include "rt/schedule/parts.h"

#include <math.h>
#include <stdlib.h>

// Of the conversions' own kernels, for a pixel, in the units of lang/loop/gpu/cost.c. Fitted on an H100.
enum { UNPACK_COST = 140, PACK_COST = 250 };
enum { TASK_SLOTS = sizeof(YuvTask) / sizeof(Scalar) };

struct HeldLaunch {
    Launch launch;
    CodeNeed need;
};

static bool has_room_for_tasks(const Kernel *kernel) {
    return kernel->slot_count + 2 * TASK_SLOTS <= GRID_NEAR_SLOTS;
}

static YuvLayout layout_of(const YuvTask *task) {
    return (YuvLayout){(uint8_t)task->shift_x,     (uint8_t)task->shift_y, (uint8_t)task->fields,
                       (uint8_t)task->sample_type, (uint8_t)task->deep,    (uint8_t)task->origin_deep};
}

// Whether the plane is of the launch's unpacking, which is the first that is met.
static bool joins_unpacking(Launch *launch, Buffer *plane, int *channel, bool *mixed) {
    Unpacking *found = unpacking_of(plane, launch_gpu(launch), channel);
    if (!found) return false;
    if (!launch->unpacking) return launch->unpacking = found, true;
    bool same = found == launch->unpacking;
    filler_release(&found->filler);
    *mixed |= !same;
    return same;
}

// A kernel that reads several frames is left to read planes for good, or it would be compiled again for each
// frame that happens to have them already.
static void find_input(Launch *launch, YuvFusion *fusion) {
    const Kernel *kernel = launch->kernel;
    bool mixed = launch->code->reads_frames;
    for (int k = 0, channel = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (!is_shared_buffer(use) || use->var->cell > CELL_LEVEL ||
            (use->written && launch_covers(launch, use)) ||
            !joins_unpacking(launch, launch_buffer(launch, use), &channel, &mixed))
            continue;
        mixed |= use->written || fusion->unpacked[channel];
        fusion->unpacked[channel] = use;
    }
    for (int k = 0, channel = 0; fusion->packs && k < 3; k++)
        if (!fusion->packed[k] &&
            !(joins_unpacking(launch, launch->packing->planes[k], &channel, &mixed) && channel == k))
            fusion->packs = false;
    if (mixed) launch->code->reads_frames = true;
    fusion->unpacks = launch->unpacking && !mixed;
    if (fusion->unpacks) fusion->input = layout_of(&launch->unpacking->task);
}

// Everything that the launch stores must be a plane that only the packing wants.
static void find_output(const Launch *launch, YuvFusion *fusion) {
    const GpuPacking *packing = launch->packing;
    const YuvTask *task = &packing->task;
    if (task->width != launch->slots[0].i || task->height != launch->slots[1].i) return;
    for (int k = 0; k < launch->kernel->uses.count; k++) {
        const Use *use = launch->kernel->uses.items[k];
        if (!is_shared_buffer(use) || !use->written) continue;
        const Buffer *plane = launch_buffer(launch, use);
        int channels = 0;
        for (int channel = 0; channel < 3; channel++)
            if (packing->planes[channel] == plane) fusion->packed[channel] = use, channels++;
        if (plane->references != 1 + channels || !channels) return;
    }
    fusion->packs = fusion->packed[0] || fusion->packed[1] || fusion->packed[2];
    fusion->output = layout_of(task);
}

// The part of `all` that does these conversions. False if there is none.
static bool take_part(const YuvFusion *all, bool unpacks, bool packs, YuvFusion *part) {
    bool passes_on = !all->packed[0] || !all->packed[1] || !all->packed[2];
    bool loads = all->unpacked[0] || all->unpacked[1] || all->unpacked[2];
    *part = (YuvFusion){.unpacks = unpacks, .packs = packs};
    for (int k = 0; k < 3; k++)
        part->unpacked[k] = unpacks ? all->unpacked[k] : NULL,
        part->packed[k] = packs ? all->packed[k] : NULL;
    if (unpacks) part->input = all->input;
    if (packs) part->output = all->output;
    return unpacks <= all->unpacks && packs <= all->packs &&
           (packs && passes_on ? unpacks : unpacks <= loads);
}

// Kernels that each pay a little to do without the planes stop once they have paid what those cost.
static YuvFusion cheapest_part(const Launch *launch, const YuvFusion *all) {
    YuvFusion best = {0}, part;
    Unpacking *input = launch->unpacking;
    double pixels = all->unpacks ? (double)input->task.width * input->task.height / (double)launch->total : 0;
    double plain = code_gpu_cost(launch->code, launch->slots, &best), least = plain, extra = 0;
    for (int way = 1; way < 4; way++) {
        if (!take_part(all, way & 1, way & 2, &part)) continue;
        double own = code_gpu_cost(launch->code, launch->slots, &part);
        double cost =
            own - (part.unpacks ? (UNPACK_COST - input->spent) * pixels : 0) - part.packs * PACK_COST;
        if (code_is_forced(launch->code) ? isfinite(own) : cost < least)
            best = part, least = cost, extra = own - plain;
    }
    if (best.unpacks && !best.packs) input->spent += (int)fmin(fmax(extra / pixels, 0), UNPACK_COST);
    return best;
}

GpuKernel gpu_yuv_code(Launch *launch, CodeNeed need) {
    YuvFusion all = {0};
    GpuKernel code = {0};
    if (has_room_for_tasks(launch->kernel)) {
        if (launch->packing) find_output(launch, &all);
        find_input(launch, &all);
    }
    YuvFusion best = all.unpacks || all.packs ? cheapest_part(launch, &all) : (YuvFusion){0};
    // A kernel that has run without conversions does not wait for more code.
    if (best.unpacks || best.packs)
        code = code_fused_for_gpu(launch->code, launch_gpu(launch), launch->slots, &best,
                                  launch->code->ran_unfused && !code_is_forced(launch->code) ? CODE_IF_READY
                                                                                             : need);
    if (launch->unpacking && !(code.code && best.unpacks))
        filler_release(&launch->unpacking->filler), launch->unpacking = NULL;
    if (code.code) return code;
    launch->code->ran_unfused = true;
    return code_for_gpu(launch->code, launch_gpu(launch), launch->slots, need);
}

static bool can_pack(KernelCode *code) {
    if (!code->can_pack) code->can_pack = fusion_can_pack(code->kernel) ? 1 : -1;
    return code->can_pack > 0;
}

bool gpu_yuv_may_hold(const Launch *launch) {
    const Caller *caller = launch->caller;
    if (!caller->may_hold || caller->postponed || caller->pipeline || launch->stand_in ||
        !gpu_is_ready(launch_gpu(launch)) || !can_pack(launch->code) || launch->total > parts_slice(launch))
        return false;
    for (int k = 0; k < launch->kernel->uses.count; k++) {
        const Use *use = launch->kernel->uses.items[k];
        if (is_shared_buffer(use) && use->written && !launch_covers(launch, use)) return false;
    }
    return true;
}

bool gpu_yuv_hold(Launch *launch, CodeNeed need) {
    HeldLaunch *held = malloc(sizeof *held);
    if (!held) return error_set(launch->caller->accessor->error, "out of memory");
    *held = (HeldLaunch){*launch, need};
    for (int k = 0; k < launch->kernel->uses.count; k++) {
        const Use *use = launch->kernel->uses.items[k];
        if (is_shared_buffer(use)) buffer_share(launch_buffer(launch, use));
    }
    launch->caller->held = held, launch->slots = NULL;
    return true;
}

static bool run_held(Launch *launch, CodeNeed need) {
    GpuKernel code = gpu_yuv_code(launch, need);
    placer_code_state(launch->placer, launch->kernel, code.code);
    return (code.code || parts_give_up_gpu(launch)) &&
           parts_run(launch, code, code.code ? launch->total : 0, false);
}

bool gpu_yuv_release(Caller *caller, bool keep) {
    HeldLaunch *held = caller->held;
    if (!held) return true;
    Launch *launch = &held->launch;
    caller->held = NULL;
    keep = keep && run_held(launch, held->need);
    for (int k = 0; k < launch->kernel->uses.count; k++) {
        const Use *use = launch->kernel->uses.items[k];
        if (is_shared_buffer(use)) buffer_release(launch_buffer(launch, use));
    }
    launch_free(launch);
    free(held);
    return keep;
}

bool gpu_yuv_awaits(const Caller *caller, const Buffer *buffer) {
    const Launch *launch = caller->held ? &caller->held->launch : NULL;
    for (int k = 0; launch && k < launch->kernel->uses.count; k++) {
        const Use *use = launch->kernel->uses.items[k];
        if (is_shared_buffer(use) && use->written && launch_buffer(launch, use) == buffer) return true;
    }
    return false;
}

void gpu_yuv_offer(Caller *caller, GpuPacking *packing) {
    if (caller->held) caller->held->launch.packing = packing;
}
