#include "lang/pass/defer.h"

#include "lang/ir/build.h"

static bool is_ordered(const Kernel *kernel, const Var *var) {
    return var && use_of(kernel, var)->role == ROLE_ORDERED;
}

static bool must_defer(const Kernel *kernel, const Instr *instr, const SideTable *deferred) {
    if (instr->op == OP_PRINT || instr->op == OP_FAIL || instr->op == OP_FORMAT ||
        side_get(deferred, instr->parent->owner))
        return true;
    for (int k = 0; k < instr->count; k++)
        if (side_get(deferred, instr->args[k])) return true;
    if (instr->op == OP_SCOPE && instr->flags & FLAG_DRAWING)
        EACH_NESTED (inner, instr->body)
            if (is_ordered(kernel, inner->var)) return true;
    return is_ordered(kernel, instr->var) || is_ordered(kernel, instr->from);
}

// Deferring a store to each pixel's own place would be slower than running the block in order.
static bool is_append(const Instr *store, const SideTable *deferred) {
    for (int k = 1; k <= ir_index_count(store); k++)
        if (side_get(deferred, store->args[k])) return true;
    return false;
}

static bool can_join(const Use *use, const Instr *site, const SideTable *deferred) {
    if (use->var->type != TYPE_BUFFER) return use->role == ROLE_PRIVATE || use->role == ROLE_LAST;
    return site->op == OP_TEXT || (!use->read && !use->defined && is_append(site, deferred));
}

static const Var *first_ordered(const Kernel *kernel) {
    for (int k = 0; k < kernel->uses.count; k++)
        if (kernel->uses.items[k]->role == ROLE_ORDERED) return kernel->uses.items[k]->var;
    return NULL;
}

static bool is_self_contained(const Kernel *kernel, const SideTable *deferred) {
    EACH_NESTED (instr, kernel->root->body) {
        if (!side_get(deferred, instr)) continue;
        if (instr->op == OP_EXIT && !side_get(deferred, instr->target)) return false;
        if (instr->var && !is_ordered(kernel, instr->var)) return false;
        if (instr->from && !is_ordered(kernel, instr->from) && use_of(kernel, instr->from)->written)
            return false;
    }
    return true;
}

bool defer_find(Program *program, Kernel *kernel, SideTable *deferred, const Var **cause) {
    *cause = first_ordered(kernel);
    *deferred = side_table(program);
    for (bool grew = true; grew;) {
        grew = false;
        EACH_NESTED (instr, kernel->root->body) {
            if (!must_defer(kernel, instr, deferred)) continue;
            side_add(deferred, instr);
            Use *use = instr->var ? use_of(kernel, instr->var) : NULL;
            if (!use || use->role == ROLE_ORDERED || !can_join(use, instr, deferred)) continue;
            use->role = ROLE_ORDERED;
            grew = true;
        }
    }
    if (is_self_contained(kernel, deferred)) return true;
    *deferred = side_table(program);
    return false;
}

static void capture(Program *program, Kernel *kernel, Instr *defer, const SideTable *deferred) {
    InstrList values = {0};
    SideTable captured = side_table(program);
    EACH_NESTED (instr, defer->body)
        for (int k = 0; k < instr->count; k++) {
            Instr *value = instr->args[k];
            if (side_get(deferred, value->op == OP_IV ? value->target : value) ||
                !ir_within(value, kernel->root) || !side_add(&captured, value))
                continue;
            VECTOR_PUSH(program->arena, values, value);
        }
    defer->args = values.items;
    defer->count = values.count;
    defer->imm.i = kernel->events.count;
    VECTOR_PUSH(program->arena, kernel->events, defer);
    if (kernel->record_size < 1 + values.count) kernel->record_size = 1 + values.count;
}

static bool only_computes(const Instr *instr) {
    return ir_is(instr, IS_PURE) || instr->op == OP_GET;
}

// Takes in the deferred work that follows. While that only computes, the kernel's own values may overtake it.
static void gather(Instr *defer, const SideTable *deferred) {
    bool computes = true;
    for (Instr *next; (next = defer->next);) {
        bool own = !side_get(deferred, next);
        if (own && !(computes && (only_computes(next) || next->op == OP_LOAD))) return;
        computes &= own || only_computes(next);
        ir_remove(next);
        ir_insert(own ? defer->parent : defer->body, own ? defer : NULL, next);
    }
}

// A part of the condition that the kernel can test by itself, or NULL.
static Instr *own_conjunct(Instr *condition, const SideTable *deferred, int depth) {
    if (!side_get(deferred, condition)) return condition;
    Instr *found = NULL;
    for (int k = 0; depth && condition->op == OP_AND && !found && k < 2; k++)
        found = own_conjunct(condition->args[k], deferred, depth - 1);
    return found;
}

// `if (edge && n < room) hits[n++] = x;` needs a record only where `edge` holds. Returns what now stands
// there.
static Instr *guard(Program *program, const Kernel *kernel, Instr *defer, const SideTable *deferred) {
    enum { DEEPEST = 4, MOST_EVENTS = 16 };
    const Instr *branch = defer->body->last;
    if (branch->op != OP_IF || branch->other->first || kernel->events.count > MOST_EVENTS) return defer;
    for (const Instr *at = defer->body->first; at != branch; at = at->next)
        if (!only_computes(at)) return defer;
    for (const Instr *at = ir_next_after(defer, kernel->root->body); at;
         at = ir_next_nested(at, kernel->root->body))
        for (int k = 0; k < at->count; k++)
            if (ir_within(at->args[k], defer)) return defer;
    Instr *test = own_conjunct(branch->args[0], deferred, DEEPEST);
    if (!test) return defer;
    Builder before = builder_before(program, defer);
    Instr *outer = build_if(&before, test);
    ir_remove(defer), ir_insert(outer->body, NULL, defer);
    return outer;
}

static void wrap(Program *program, Kernel *kernel, Region *region, const SideTable *deferred) {
    for (Instr *instr = region ? region->first : NULL; instr; instr = instr->next) {
        if (!side_get(deferred, instr)) {
            wrap(program, kernel, instr->body, deferred);
            wrap(program, kernel, instr->other, deferred);
            continue;
        }
        Builder before = builder_before(program, instr);
        instr = build_nest(&before, OP_DEFER);
        gather(instr, deferred);
        capture(program, kernel, instr, deferred);
        instr = guard(program, kernel, instr, deferred);
    }
}

void defer_wrap(Program *program, Kernel *kernel, const SideTable *deferred) {
    wrap(program, kernel, kernel->root->body, deferred);
}
