#include "rt/schedule/results.h"

#include "lang/base/integer.h"
#include "lang/ir/apply.h"

#include <stdatomic.h>

void results_start(const Launch *launch, Scalar *results) {
    for (int k = 0; k < launch->kernel->uses.count; k++) {
        const Use *use = launch->kernel->uses.items[k];
        if (use->result < 0) continue;
        results[use->result] = launch->slots[use->slot];
        results[use->result + 1].i = 0;
    }
}

static Scalar apply(Op op, const Use *use, Scalar a, Scalar b) {
    return op_apply(op, use->var->type, a, b, b);
}

static void merge_best(const Kernel *kernel, const Use *best, Scalar *into, const Scalar *later) {
    Scalar a = into[best->result], b = later[best->result];
    if (!apply(best->fold, best, best->greatest ? a : b, best->greatest ? b : a).i) return;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use == best || use->leader == best) into[use->result] = later[use->result];
    }
}

void results_merge(const Kernel *kernel, Scalar *into, const Scalar *later) {
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        int at = use->result;
        if (at < 0 || use->role == ROLE_COMPANION) continue;
        int64_t flag = later[at + 1].i;
        if (use->role == ROLE_CARRIED || (use->role == ROLE_LAST && flag) || (use->late && flag & LATE_NAN))
            into[at] = later[at];
        else if (use->role == ROLE_FOLD && !use->late)
            into[at] = apply(use->fold, use, into[at], later[at]);
        else if (use->late && flag)
            into[at] = apply(use->fold, use, later[at], into[at]);
        else if (use->role == ROLE_BEST && flag)
            merge_best(kernel, use, into, later);
        into[at + 1].i |= flag;
    }
}

static const Instr *keep_of(const Kernel *kernel, const Use *use) {
    const Instr *next = kernel->root->next;
    while (next && (next->op == OP_DROP || (next->op == OP_KEEP && next->from != use->var)))
        next = next->next;
    return next && next->op == OP_KEEP ? next : NULL;
}

bool results_can_stay(const Launch *launch) {
    const Kernel *kernel = launch->kernel;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->result >= 0 && (use->late || !keep_of(kernel, use) ||
                                 launch->results[use->result].i != launch->slots[use->slot].i))
            return false;
    }
    return kernel->result_count && !kernel->events.count;
}

bool results_keep(const Launch *launch, const Allocation *merged) {
    Accessor *accessor = launch->caller->accessor;
    for (int k = 0; k < launch->kernel->uses.count; k++) {
        const Use *use = launch->kernel->uses.items[k];
        if (use->result < 0) continue;
        const Var *var = keep_of(launch->kernel, use)->var;
        Scalar *held = &launch->caller->vars[var->id];
        buffer_release(held->p);
        Buffer *cell = held->p = buffer_create(accessor, shape_make(var->cell, 1, (int64_t[]){1}), false);
        if (!cell || !buffer_to_device(accessor, cell, cell->shape.rows) ||
            !buffer_keep_for_queue(accessor, cell) ||
            !accessor_pick(accessor, buffer_allocation(accessor, cell), merged,
                           (size_t)use->result * sizeof(Scalar), shape_bytes(&cell->shape)))
            return false;
        buffer_device_wrote(accessor->gpu, cell, cell->shape.rows);
    }
    launch->caller->kept = launch->kernel->root;
    return true;
}

static bool is_bounded(const Use *use) {
    return use->role == ROLE_BEST && !use->greatest && use->var->type == TYPE_INT;
}

void bounds_start(const Kernel *kernel, _Atomic int64_t *bounds) {
    for (int k = 0; k < kernel->result_count; k++) atomic_init(&bounds[k], INT64_MAX);
}

void bounds_take(const Kernel *kernel, const _Atomic int64_t *bounds, Scalar *results) {
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (is_bounded(use)) results[use->result].i = lesser(results[use->result].i, bounds[use->result]);
    }
}

bool bounds_give(const Kernel *kernel, _Atomic int64_t *bounds, const Scalar *results) {
    bool lowered = false;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (!is_bounded(use) || !results[use->result + 1].i) continue;
        // A tie must still be found, as it may come earlier in raster order.
        int64_t bound = results[use->result].i + (use->fold == OP_LT), held = bounds[use->result];
        while (bound < held && !atomic_compare_exchange_weak(&bounds[use->result], &held, bound)) {
        }
        lowered |= bound < held;
    }
    return lowered;
}
