// A GPU's records of deferred work come in any order, and are sorted into raster order here. Work that only
// changes variables is postponed until something else uses them:
//
//     for (each level) { ...; s@scores { if (s > 0) hits[n++] = scale * s.x; } }
//     count = n;
//
// waits for the GPU once, at `n`, and each level's records are then replayed with the `scale` of that level.
#include "rt/schedule/gpu_events.h"

#include "lang/base/integer.h"
#include "rt/schedule/events.h"

#include <stdlib.h>

enum { FIRST_ROOM = 1 << 14, HEAD_BYTES = 8 << 10, MOST_LAUNCHES = 128, MOST_VALUES = 32, MOST_VARS = 32 };
enum { RADIX_BITS = 8, RADIX = 1 << RADIX_BITS, FEW = 32 };
// Postponed records must have room for the worst case, since the kernel cannot run again.
static const size_t most_postponed_bytes = (size_t)64 << 20;

// What deferred work uses from outside its kernel.
typedef struct {
    int ids[MOST_VALUES], id_count;
    const Var *vars[MOST_VARS];
    int var_count;
} OuterUses;

typedef struct {
    const Kernel *kernel;
    GpuEvents events;
    int ids[MOST_VALUES], id_count;
    Scalar values[MOST_VALUES];
} Waiting;

struct Postponed {
    OuterUses outer; // only the variables
    size_t bytes;
    int count;
    Waiting launches[MOST_LAUNCHES];
};

static size_t event_bytes(const Kernel *kernel, int64_t count) {
    return (size_t)(1 + count * (kernel->record_size + 1)) * sizeof(Scalar);
}

static bool has_var(const OuterUses *outer, const Var *var) {
    for (int k = 0; k < outer->var_count; k++)
        if (outer->vars[k] == var) return true;
    return false;
}

// These two are false when there is no room.
static bool add_var(OuterUses *outer, const Var *var) {
    if (!var || has_var(outer, var)) return true;
    if (outer->var_count == MOST_VARS) return false;
    outer->vars[outer->var_count++] = var;
    return true;
}

static bool add_values(OuterUses *outer, const Kernel *kernel, const Instr *instr) {
    for (int k = 0; k < instr->count; k++) {
        const Instr *value = instr->args[k];
        int known = 0;
        if (value->op == OP_CONST || ir_within(value, kernel->root)) continue;
        while (known < outer->id_count && outer->ids[known] != value->id) known++;
        if (known == MOST_VALUES) return false;
        if (known == outer->id_count) outer->ids[outer->id_count++] = value->id;
    }
    return true;
}

static bool only_computes(const Instr *instr) {
    switch (instr->op) {
    case OP_GET:
    case OP_SET:
    case OP_FOLD:
    case OP_LOAD:
    case OP_STORE:
    case OP_UPDATE:
    case OP_IF: return true;
    default: return ir_is(instr, IS_PURE);
    }
}

// Adds to `outer`. False when the work cannot be postponed.
static bool find_outer_uses(const Kernel *kernel, OuterUses *outer) {
    for (int k = 0; k < kernel->events.count; k++) {
        if (!add_values(outer, kernel, kernel->events.items[k])) return false;
        EACH_NESTED (instr, kernel->events.items[k]->body)
            if (!only_computes(instr) || !add_var(outer, instr->var) || !add_var(outer, instr->from) ||
                !add_values(outer, kernel, instr))
                return false;
    }
    return true;
}

static int64_t worst_case(const Launch *launch) {
    return lesser(launch->total, INT32_MAX) * launch->kernel->events.count;
}

bool gpu_events_can_wait(const Launch *launch) {
    const Kernel *kernel = launch->kernel;
    const Postponed *postponed = launch->caller->postponed;
    if (!kernel->events.count || kernel->loops || kernel->result_count || launch->caller->replaying ||
        (postponed && postponed->count == MOST_LAUNCHES))
        return false;
    OuterUses outer = postponed ? postponed->outer : (OuterUses){0};
    return event_bytes(kernel, worst_case(launch)) + (postponed ? postponed->bytes : 0) <=
               most_postponed_bytes &&
           find_outer_uses(kernel, &outer);
}

bool gpu_events_prepare(const Launch *launch, GpuEvents *events) {
    Accessor *accessor = launch->caller->accessor;
    int64_t wanted = greater(events->room, launch->code->most_events);
    // Powers of two give allocations that can be used again.
    for (events->room = FIRST_ROOM; events->room < wanted;) events->room *= 2;
    if (launch->postpones) events->room = worst_case(launch);
    return accessor_take(accessor, SIDE_DEVICE,
                         greater((int64_t)event_bytes(launch->kernel, events->room), HEAD_BYTES),
                         &events->device) &&
           accessor_take(accessor, SIDE_PINNED, HEAD_BYTES, &events->head);
}

bool gpu_events_start(const Launch *launch, const GpuEvents *events) {
    return accessor_zero(launch->caller->accessor, &events->device, 0, sizeof(Scalar));
}

bool gpu_events_fetch(const Launch *launch, const GpuEvents *events) {
    return accessor_copy(launch->caller->accessor, &events->head, &events->device, HEAD_BYTES);
}

int64_t gpu_events_count(const GpuEvents *events) {
    return ((const Scalar *)events->head.bytes)->i;
}

void gpu_events_free(Accessor *accessor, GpuEvents *events) {
    accessor_give(accessor, &events->device);
    memory_give(accessor->memory, &events->head);
}

typedef struct {
    uint64_t group;
    const Scalar *record;
} GpuEvent;

static void sort_few(GpuEvent *events, int64_t count) {
    for (int64_t k = 1; k < count; k++) {
        GpuEvent event = events[k];
        int64_t at = k;
        for (; at && events[at - 1].group > event.group; at--) events[at] = events[at - 1];
        events[at] = event;
    }
}

// A thread's own events are already in order, so the sort is stable. Returns whichever array has the result.
static GpuEvent *sort_by_group(GpuEvent *events, GpuEvent *spare, int64_t count) {
    if (count <= FEW) return sort_few(events, count), events;
    uint64_t all = 0;
    for (int64_t k = 0; k < count; k++) all |= events[k].group;
    for (int shift = 0; all >> shift; shift += RADIX_BITS) {
        int64_t starts[RADIX + 1] = {0};
        for (int64_t k = 0; k < count; k++) starts[(events[k].group >> shift) % RADIX + 1]++;
        for (int digit = 0; digit < RADIX; digit++) starts[digit + 1] += starts[digit];
        for (int64_t k = 0; k < count; k++) spare[starts[(events[k].group >> shift) % RADIX]++] = events[k];
        GpuEvent *sorted = spare;
        spare = events, events = sorted;
    }
    return events;
}

bool gpu_events_replay(Caller *caller, const Kernel *kernel, const GpuEvents *events) {
    Accessor *accessor = caller->accessor;
    int64_t count = gpu_events_count(events);
    if (!count) return true;
    size_t size = event_bytes(kernel, count), room = HEAD_BYTES;
    while (room < size) room *= 2;
    Allocation copy = {0};
    GpuEvent *found = malloc(2 * (size_t)count * sizeof *found);
    if (!found) return error_set(accessor->error, "out of memory");
    bool going =
        !*caller->engine->stop &&
        (size <= HEAD_BYTES || (accessor_take(accessor, SIDE_HOST, room, &copy) &&
                                accessor_download(accessor, copy.bytes, events->device.bytes, size)));
    for (int64_t k = 0; going && k < count; k++) {
        const Scalar *at =
            (const Scalar *)((copy.bytes ? copy.bytes : events->head.bytes) + event_bytes(kernel, k));
        found[k] = (GpuEvent){(uint64_t)at->i, at + 1};
    }
    const GpuEvent *sorted = going ? sort_by_group(found, found + count, count) : NULL;
    for (int64_t k = 0; going && k < count; k++) going = event_replay(caller, kernel, sorted[k].record);
    memory_give(accessor->memory, &copy);
    free(found);
    return going;
}

bool gpu_events_postpone(const Launch *launch, GpuEvents *events) {
    Caller *caller = launch->caller;
    Postponed *postponed = caller->postponed;
    if (!postponed) {
        if (!(postponed = caller->postponed = malloc(sizeof *postponed)))
            return error_set(caller->accessor->error, "out of memory");
        postponed->outer = (OuterUses){0};
        postponed->bytes = 0, postponed->count = 0;
    }
    OuterUses *outer = &postponed->outer;
    Waiting *waiting = &postponed->launches[postponed->count++];
    find_outer_uses(launch->kernel, outer);
    waiting->kernel = launch->kernel, waiting->events = *events, waiting->id_count = outer->id_count;
    for (int k = 0; k < outer->id_count; k++)
        waiting->values[k] = caller->values[waiting->ids[k] = outer->ids[k]];
    outer->id_count = 0;
    postponed->bytes += events->device.size;
    *events = (GpuEvents){0};
    return true;
}

bool gpu_events_use(const Caller *caller, const Var *var) {
    return var && caller->postponed && has_var(&caller->postponed->outer, var);
}

static void swap_values(Caller *caller, Waiting *waiting) {
    for (int k = 0; k < waiting->id_count; k++) {
        Scalar held = caller->values[waiting->ids[k]];
        caller->values[waiting->ids[k]] = waiting->values[k];
        waiting->values[k] = held;
    }
}

bool gpu_events_end_postponed(Caller *caller, bool keep) {
    Postponed *postponed = caller->postponed;
    caller->postponed = NULL;
    Accessor accessor = *caller->accessor;
    // The first cause of a failure is the one to tell.
    Error ignored;
    if (!keep) accessor.error = &ignored;
    keep = accessor_finish(&accessor) && keep;
    for (int k = 0; postponed && k < postponed->count; k++) {
        Waiting *waiting = &postponed->launches[k];
        swap_values(caller, waiting);
        keep = keep && gpu_events_replay(caller, waiting->kernel, &waiting->events);
        swap_values(caller, waiting);
        gpu_events_free(caller->accessor, &waiting->events);
    }
    free(postponed);
    return keep;
}

bool gpu_events_make_way(Caller *caller, const Kernel *kernel, bool ordered) {
    for (int k = 0; caller->postponed && k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if ((ordered || use->role != ROLE_ORDERED) && gpu_events_use(caller, use->var))
            return gpu_events_end_postponed(caller, true);
    }
    return true;
}
