#include "lang/pass/defer.h"

#include "lang/ir/build.h"
#include "lang/pass/uses.h"

static bool is_ordered(const Kernel *kernel, const Var *var) {
    return var && use_of(kernel, var)->role == ROLE_ORDERED;
}

static bool must_defer(const Kernel *kernel, const Instr *instr, int mark) {
    if (instr->op == OP_PRINT || instr->op == OP_FAIL || instr->op == OP_FORMAT ||
        instr->parent->owner->mark == mark)
        return true;
    for (int k = 0; k < instr->count; k++)
        if (instr->args[k]->mark == mark) return true;
    if (instr->op == OP_SCOPE && instr->flags & FLAG_DRAWING)
        EACH_NESTED (inner, instr->body)
            if (is_ordered(kernel, inner->var)) return true;
    return is_ordered(kernel, instr->var) || is_ordered(kernel, instr->from);
}

// Deferring a store to each pixel's own place would be slower than running the block in order.
static bool is_append(const Instr *store, int mark) {
    for (int k = 1; k <= ir_index_count(store); k++)
        if (store->args[k]->mark == mark) return true;
    return false;
}

static bool can_join(const Use *use, const Instr *site, int mark) {
    if (use->var->type != TYPE_BUFFER) return use->role == ROLE_PRIVATE || use->role == ROLE_LAST;
    return site->op == OP_TEXT || (!use->read && !use->defined && is_append(site, mark));
}

static const Var *first_ordered(const Kernel *kernel) {
    for (int k = 0; k < kernel->uses.count; k++)
        if (kernel->uses.items[k]->role == ROLE_ORDERED) return kernel->uses.items[k]->var;
    return NULL;
}

static bool is_self_contained(const Kernel *kernel, int mark) {
    EACH_NESTED (instr, kernel->root->body) {
        if (instr->mark != mark) continue;
        if (instr->op == OP_EXIT && instr->target->mark != mark) return false;
        if (instr->var && !is_ordered(kernel, instr->var)) return false;
        if (instr->from && !is_ordered(kernel, instr->from) && use_of(kernel, instr->from)->written)
            return false;
    }
    return true;
}

int defer_mark(Program *program, Kernel *kernel, const Var **cause) {
    *cause = first_ordered(kernel);
    int mark = ir_fresh_mark(program);
    for (bool grew = true; grew;) {
        grew = false;
        EACH_NESTED (instr, kernel->root->body) {
            if (!must_defer(kernel, instr, mark)) continue;
            instr->mark = mark;
            Use *use = instr->var ? use_of(kernel, instr->var) : NULL;
            if (!use || use->role == ROLE_ORDERED || !can_join(use, instr, mark)) continue;
            use->role = ROLE_ORDERED;
            grew = true;
        }
    }
    return is_self_contained(kernel, mark) ? mark : 0;
}

static void capture(Program *program, Kernel *kernel, Instr *defer, int mark) {
    InstrList values = {0};
    EACH_NESTED (instr, defer->body)
        for (int k = 0; k < instr->count; k++) {
            Instr *value = instr->args[k];
            bool deferred = (value->op == OP_IV ? value->target : value)->mark == mark;
            if (deferred || value->replacement == defer || !ir_within(value, kernel->root)) continue;
            value->replacement = defer;
            VECTOR_PUSH(program->arena, values, value);
        }
    defer->args = values.items;
    defer->count = values.count;
    defer->imm.i = kernel->events.count;
    VECTOR_PUSH(program->arena, kernel->events, defer);
    if (kernel->record_size < 1 + values.count) kernel->record_size = 1 + values.count;
}

static void wrap(Program *program, Kernel *kernel, Region *region, int mark) {
    for (Instr *instr = region ? region->first : NULL; instr; instr = instr->next) {
        if (instr->mark != mark) {
            wrap(program, kernel, instr->body, mark);
            wrap(program, kernel, instr->other, mark);
            continue;
        }
        Builder before = builder_before(program, instr);
        instr = build_nest(&before, OP_DEFER);
        while (instr->next && instr->next->mark == mark) {
            Instr *moved = instr->next;
            ir_remove(moved);
            ir_insert(instr->body, NULL, moved);
        }
        capture(program, kernel, instr, mark);
    }
}

void defer_wrap(Program *program, Kernel *kernel, int mark) {
    wrap(program, kernel, kernel->root->body, mark);
}
