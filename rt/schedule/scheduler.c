// Gathers a kernel's arguments, and divides its iterations between the GPU and the CPU.
#include "rt/schedule/scheduler.h"

#include "lang/base/integer.h"
#include "lang/ir/apply.h"
#include "rt/schedule/dispatcher.h"
#include "rt/schedule/gpu_events.h"
#include "rt/schedule/gpu_yuv.h"
#include "rt/schedule/launch.h"
#include "rt/schedule/parts.h"
#include "rt/schedule/pipeline.h"

#include <math.h>
#include <stdlib.h>

struct Scheduler {
    const Engine *engine;
    CodeStore *codes;
    Placer *placer;
    Fuser *fuser;
    Dispatcher *dispatcher;
    atomic_bool reached[]; // by instruction
};

Scheduler *scheduler_create(const Engine *engine, const Program *program) {
    Scheduler *scheduler = calloc(1, sizeof *scheduler + (size_t)program->value_count * sizeof(atomic_bool));
    if (scheduler)
        *scheduler = (Scheduler){engine, code_store_create(engine, program), placer_create(engine, program),
                                 fuser_create(), dispatcher_create(engine)};
    if (scheduler && scheduler->codes && scheduler->placer && scheduler->fuser && scheduler->dispatcher)
        return scheduler;
    scheduler_destroy(scheduler);
    return NULL;
}

void scheduler_destroy(Scheduler *scheduler) {
    if (!scheduler) return;
    dispatcher_destroy(scheduler->dispatcher);
    fuser_destroy(scheduler->fuser);
    placer_destroy(scheduler->placer);
    code_store_destroy(scheduler->codes);
    free(scheduler);
}

void scheduler_tick(Scheduler *scheduler) {
    placer_tick(scheduler->placer);
}
bool scheduler_may_use_gpu(const Scheduler *scheduler) {
    return placer_may_use_gpu(scheduler->placer);
}
void scheduler_report(Scheduler *scheduler, Text *out) {
    placer_report(scheduler->placer, scheduler->codes, out);
    dispatcher_report(scheduler->dispatcher, out);
    code_report(scheduler->codes, out);
}

int scheduler_workers(Scheduler *scheduler, int usual) {
    return dispatcher_workers(scheduler->dispatcher, placer_frame_plan(scheduler->placer), usual);
}
void scheduler_acquire_device(Scheduler *scheduler, int usual, Accessor *accessor) {
    dispatcher_acquire(scheduler->dispatcher, placer_frame_plan(scheduler->placer), usual, accessor);
}
void scheduler_release_device(Scheduler *scheduler, const Accessor *accessor) {
    dispatcher_release(scheduler->dispatcher, accessor);
}

// The two sides must store to different rows.
static bool can_split(Launch *launch) {
    launch->splitting = true;
    for (int k = 0; k < launch->kernel->uses.count; k++) {
        const Use *use = launch->kernel->uses.items[k];
        if (use->role == ROLE_STORE && !reach_is_disjoint(launch_split_reach(launch, use)))
            return launch->splitting = false;
    }
    return true;
}

static bool private_shape(const Launch *launch, const Use *use, Shape *shape) {
    const Instr *maker = use->shape;
    int64_t size[4] = {0};
    if (maker->op == OP_COPY) {
        const Buffer *like = launch->caller->vars[maker->from->id].p;
        return *shape = (like ? like : launch->stand_in)->shape, like != NULL;
    }
    for (int d = 0; d < maker->count; d++) size[d] = launch_derived(launch, maker->args[d]);
    if (ir_shape_problem(use->var->cell, maker->count, size)) return false;
    *shape = shape_make(use->var->cell, maker->count, size);
    return !shape_is_empty(shape);
}

static bool describe_buffer(Launch *launch, const Use *use) {
    Scalar *slots = launch->slots + use->slot;
    launch->buffers[use->slot] = launch->caller->vars[use->var->id];
    Shape shape = launch_buffer(launch, use)->shape;
    if (use->role == ROLE_PRIVATE) {
        if (!private_shape(launch, use, &shape)) return false;
        slots[SLOT_ADDRESS].i = (int64_t)launch->scratch_bytes;
        if (!use->stack_cells)
            launch->scratch_bytes +=
                (shape_bytes(&shape) + 63) / 64 * 64 + (shape.cell == CELL_BYTE ? OVERREAD : 0);
    }
    for (int d = 0; d < 4; d++) slots[SLOT_STRIDES + d].i = shape.stride[d];
    slots[SLOT_RING].i = -1;
    return true;
}

// A reduction's parts start from nothing, and the variable's own value comes first when they are merged.
static Scalar starting_value(const Use *use, Scalar held) {
    if (use->role != ROLE_FOLD) return held;
    if (use->fold == OP_ADD) return use->var->type == TYPE_INT ? scalar_int(0) : (Scalar){.d = -0.0};
    return !use->late ? held : use->var->type == TYPE_DOUBLE ? scalar_double(NAN) : scalar_float(NAN);
}

static bool fill_slots(Launch *launch) {
    const Kernel *kernel = launch->kernel;
    Scalar *slots = launch->slots;
    for (int k = 0; k < 4; k++)
        slots[SLOT_LEFT + k].i = kernel->interior[k] ? launch_derived(launch, kernel->interior[k]) : 0;
    for (int k = 0; k < kernel->inputs.count; k++)
        slots[FIXED_SLOTS + k] = launch->caller->values[kernel->inputs.items[k]->id];
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        Scalar held = launch->caller->vars[use->var->id];
        if (use->slot < 0) continue;
        if (use->var->type != TYPE_BUFFER)
            slots[use->slot] = starting_value(use, held);
        else if (!describe_buffer(launch, use))
            return false;
        if (use->result >= 0) launch->results[use->result] = held;
    }
    return true;
}

static bool own_written(const Launch *launch, Side side) {
    for (int k = 0; k < launch->kernel->uses.count; k++) {
        const Use *use = launch->kernel->uses.items[k];
        Scalar *var = &launch->caller->vars[use->var->id];
        Buffer *buffer = var->p;
        if (!is_shared_buffer(use) || !use->written || !buffer) continue;
        Accessor *accessor = launch->caller->accessor;
        if (!(launch_covers(launch, use) ? buffer_renew(accessor, &buffer)
                                         : buffer_own(accessor, &buffer, side)))
            return false;
        launch->buffers[use->slot].p = var->p = buffer;
    }
    return true;
}

// When a failure to compile is the job's in any case, the evaluator runs ahead, and so finds more to compile.
static CodeNeed code_need(const Launch *launch, KernelPlacement placement) {
    const Engine *engine = launch->engine;
    if (!placement.wait) return CODE_IF_READY;
    return engine->place == PLACE_GPU && !engine->profiler && gpu_is_ready(launch_gpu(launch)) ? CODE_PROMISED
                                                                                               : CODE_AWAITED;
}

static bool run(Launch *launch) {
    KernelPlacement placement = {0};
    if (parts_suit_gpu(launch)) {
        launch->asked = launch_value(launch, launch->kernel->root->args[BLOCK_SHARE]);
        placement = placer_choose(launch->placer, launch->kernel, launch->asked, launch->total,
                                  launch->caller->accessor->on_cpu);
    }
    bool whole = placement.wanted && placement.share == 100;
    if (whole && gpu_yuv_may_hold(launch))
        return own_written(launch, SIDE_DEVICE) && gpu_yuv_hold(launch, code_need(launch, placement));
    GpuKernel code = {0};
    if (whole)
        code = gpu_yuv_code(launch, code_need(launch, placement));
    else if (placement.wanted)
        code = code_for_gpu(launch->code, launch_gpu(launch), launch->slots, code_need(launch, placement));
    if (placement.wanted) placer_code_state(launch->placer, launch->kernel, code.code);
    if (placement.wanted && !code.code && !parts_give_up_gpu(launch)) return false;
    int64_t unit = parts_unit(launch), units = launch->total / unit;
    int64_t gpu_end =
        code.code ? (units / 100 * placement.share + (units % 100 * placement.share + 50) / 100) * unit : 0;
    bool split = gpu_end > 0 && gpu_end < launch->total;
    if (split && (gpu_end > MOST_IN_A_SLICE || !can_split(launch)))
        split = false, gpu_end = placement.share >= 50 ? launch->total : 0;
    launch->postpones =
        gpu_end == launch->total && gpu_events_can_wait(launch) && gpu_end <= parts_slice(launch);
    if (!launch->postpones && !gpu_events_make_way(launch->caller, launch->kernel, true)) return false;
    if (!gpu_end && pipeline_accepts(launch)) return own_written(launch, SIDE_HOST) && pipeline_add(launch);
    return pipeline_make_way(launch) && own_written(launch, gpu_end ? SIDE_DEVICE : SIDE_HOST) &&
           parts_run(launch, code, gpu_end, split);
}

static int64_t count_along(const Launch *launch, int d) {
    const Instr *root = launch->kernel->root;
    return root->op == OP_BLOCK ? launch_value(launch, root->args[d]) : d ? 1 : INT64_MAX;
}

static LaunchStatus launch_with_room(Launch *launch) {
    const Kernel *kernel = launch->kernel;
    launch->total = 1;
    for (int d = 0; d < 4; d++) {
        int64_t count = count_along(launch, d);
        if (count <= 0) return LAUNCH_DONE;
        launch->total *= launch->slots[d].i = count;
    }
    launch->width = launch->slots[0].i;
    launch->in_order = !kernel->parallel || !launch_derived(launch, kernel->distinct);
    if (!fill_slots(launch)) return LAUNCH_DECLINED;
    if (!run(launch)) return LAUNCH_FAILED;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->result >= 0) launch->caller->vars[use->var->id] = launch->results[use->result];
    }
    return LAUNCH_DONE;
}

bool scheduler_convert(Scheduler *scheduler, const RowConversion *conversion, Buffer *const planes[4],
                       Caller *caller) {
    Launch launch = {.engine = caller->engine,
                     .dispatcher = scheduler->dispatcher,
                     .placer = scheduler->placer,
                     .fuser = scheduler->fuser,
                     .caller = caller};
    return pipeline_convert(&launch, conversion, planes);
}

static bool lacks_a_buffer(const Kernel *kernel, const Caller *caller) {
    for (int k = 0; k < kernel->uses.count; k++) {
        const Var *var = kernel->uses.items[k]->var;
        if (var->type == TYPE_BUFFER && !var_is_constant(var) && !caller->vars[var->id].p) return true;
    }
    return false;
}

// The results and the buffers follow the slots, and are freed with them.
static bool allocate_slots(Launch *launch) {
    const Kernel *kernel = launch->kernel;
    launch->slots =
        calloc(2 * (size_t)kernel->slot_count + (size_t)kernel->result_count, sizeof *launch->slots);
    if (!launch->slots) return false;
    launch->results = launch->slots + kernel->slot_count;
    launch->buffers = launch->results + kernel->result_count;
    return true;
}

bool scheduler_is_first_at(Scheduler *scheduler, const Instr *instr) {
    return !scheduler->reached[instr->id] && !atomic_exchange(&scheduler->reached[instr->id], true);
}

void scheduler_anticipate(Scheduler *scheduler, const Kernel *kernel, Caller *caller) {
    Launch launch = {.kernel = kernel, .code = code_of(scheduler->codes, kernel), .caller = caller};
    if (caller->engine->place == PLACE_GPU || code_exists(launch.code) || lacks_a_buffer(kernel, caller))
        return;
    if (!allocate_slots(&launch)) return;
    launch.stand_in = &(Buffer){.shape = shape_make(CELL_DOUBLE, 1, (int64_t[]){0})};
    for (int d = 0; d < 4; d++) launch.slots[d].i = greater(count_along(&launch, d), 1);
    // A failure shows again if the kernel is ever launched.
    if (fill_slots(&launch)) code_for_cpu(launch.code, launch.slots, caller->engine->stop, &(Error){0});
    free(launch.slots);
}

LaunchStatus scheduler_launch(Scheduler *scheduler, const Kernel *kernel, Caller *caller) {
    if (!gpu_yuv_release(caller, true) || !gpu_events_make_way(caller, kernel, false)) return LAUNCH_FAILED;
    Launch launch = {.engine = caller->engine,
                     .kernel = kernel,
                     .code = code_of(scheduler->codes, kernel),
                     .dispatcher = scheduler->dispatcher,
                     .placer = scheduler->placer,
                     .fuser = scheduler->fuser,
                     .caller = caller};
    bool allocated = allocate_slots(&launch), lacking = lacks_a_buffer(kernel, caller);
    if (lacking)
        launch.stand_in = buffer_create(caller->accessor, shape_make(CELL_DOUBLE, 1, (int64_t[]){0}), true);
    LaunchStatus status = LAUNCH_FAILED;
    if (allocated && (launch.stand_in || !lacking)) {
        status = launch_with_room(&launch);
    } else {
        error_set(caller->accessor->error, "out of memory");
    }
    caller->exit = launch.exit;
    launch_free(&launch);
    return status;
}

bool scheduler_awaits(const Caller *caller, const Buffer *buffer) {
    return pipeline_awaits(caller, buffer);
}
bool scheduler_flush(Caller *caller) {
    return pipeline_flush(caller);
}
bool scheduler_pack(Caller *caller, GpuPacking *packing) {
    gpu_yuv_offer(caller, packing);
    return pipeline_flush(caller);
}
void scheduler_discard(Caller *caller) {
    pipeline_discard(caller);
}

bool scheduler_postpones(const Caller *caller, const Var *var) {
    return gpu_events_use(caller, var);
}
bool scheduler_catch_up(Caller *caller) {
    return gpu_events_end_postponed(caller, true);
}

bool scheduler_finish(Caller *caller, bool keep) {
    if (!keep) pipeline_discard(caller);
    bool replays = caller->postponed;
    keep = gpu_events_end_postponed(caller, keep && pipeline_flush(caller));
    // What was replayed may have left work for the GPU, such as copying a shared buffer.
    return replays ? gpu_events_end_postponed(caller, keep) : keep;
}

void scheduler_note_gpu_failure(Scheduler *scheduler) {
    dispatcher_note_gpu_failure(scheduler->dispatcher);
}
