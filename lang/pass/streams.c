// A frame block only makes a recipe for a stream; it runs when that stream is consumed, or at its JOIN. This
// pass adds the JOINs and moves each, with all that depends on it, past the consumers. One traversal of the
// frames then serves both. Where that cannot be done, the consumer computes the stream again, silently.
//
//     f@video { n += 1; ... }          f@video { n += 1; ... }
//     print(n);                  ->    write video;
//     write video;                     JOIN; print(n);
#include "lang/pass/passes.h"

#include "lang/ir/build.h"
#include "lang/ir/side_table.h"

typedef VECTOR(const Turn *) TurnList;

// The instructions that are being moved later, and what they touch.
typedef struct {
    Program *program;
    InstrList instrs;
    TurnList turns;
    char *touched;    // by variable
    SideTable values; // the set of `instrs` and all that is inside them
} Pending;

enum { TOUCH_READ = 1, TOUCH_WRITE = 2 };

static bool has_output(const Instr *instr) {
    return instr->op == OP_PRINT || instr->op == OP_OUTPUT || instr->op == OP_RESULT;
}

// Whether some frames may pass over it: it is in a branch, or after a `continue` or a `return`.
static bool may_be_skipped(const Instr *instr) {
    for (const Instr *at = instr; at->op != OP_FRAMES; at = at->parent->owner) {
        if (at->op == OP_IF) return true;
        for (Instr *earlier = at->prev; earlier; earlier = earlier->prev)
            if (ir_escapes(earlier)) return true;
    }
    return false;
}

// To find what a block is given on a later frame, the body runs only that far.
static void describe_offer(const Program *program, const Instr *frames, const SideTable *carried,
                           Instr *offer) {
    SideTable read_before = side_table(program);
    bool passed = false;
    EACH_NESTED (instr, frames->body) {
        passed |= instr == offer;
        Var *read = instr->from ? instr->from : ir_is(instr, IS_DEFINING) ? NULL : instr->var;
        if (!passed && read && side_get(carried, read) && var_in(frames->loop->live_in, read))
            side_add(&read_before, read), offer->flags |= FLAG_ORDERED;
        if (passed && side_get(&read_before, instr->var) && instr->op != OP_DROP)
            offer->flags |= FLAG_CIRCULAR;
    }
}

static void describe(Program *program, Instr *frames) {
    Loop *loop = frames->loop;
    SideTable carried = side_table(program);
    EACH_NESTED (instr, frames->body) {
        Var *var = instr->var;
        if (!var || !(var_in(loop->live_in, var) || var_in(loop->live_out, var)) || !side_add(&carried, var))
            continue;
        VECTOR_PUSH(program->arena, loop->carried, var);
        if (var->history && var->type == TYPE_INT && program->look_back < LOOK_BACK_UNKNOWN &&
            may_be_skipped(instr))
            program->look_back = LOOK_BACK_UNKNOWN;
        if (var_is_total(loop, var))
            VECTOR_PUSH(program->arena, loop->delivered, var);
        else if (!var->history)
            program->look_back = INT64_MAX;
    }
    Instr *top = NULL;
    EACH_NESTED (instr, frames->body) {
        if (instr->parent == frames->body) top = instr;
        if (!side_get(&carried, instr->var) && !side_get(&carried, instr->from)) continue;
        if (!loop->first_carrying) loop->first_carrying = top;
        loop->last_carrying = top;
    }
    EACH_NESTED (instr, frames->body)
        if (instr->op == OP_OFFER) describe_offer(program, frames, &carried, instr);
}

static bool take_turns(const Turn *a, const Turn *b) {
    for (; a; a = a->outer)
        for (const Turn *other = b; other; other = other->outer)
            if (a->pipe == other->pipe) return a != other;
    return false;
}

static bool touch(Pending *pending, const Var *var, int how, bool add) {
    if (!var) return false;
    char *before = &pending->touched[var->id];
    if (add) *before = (char)(*before | how);
    return how == TOUCH_WRITE ? *before != 0 : (*before & TOUCH_WRITE) != 0;
}

static bool note_output(Pending *pending, const Instr *instr, bool add) {
    bool conflict = false, known = false;
    for (int k = 0; k < pending->turns.count; k++) {
        conflict |= !take_turns(pending->turns.items[k], instr->turn);
        known |= pending->turns.items[k] == instr->turn;
    }
    if (add && !known) VECTOR_PUSH(pending->program->arena, pending->turns, instr->turn);
    return conflict;
}

// Whether `instr` must stay after the pending instructions. With `add`, it becomes one of them.
static bool visit(Pending *pending, Instr *instr, bool add, bool in_recipe) {
    bool conflict = touch(pending, instr->from, instr->flags & FLAG_MOVE ? TOUCH_WRITE : TOUCH_READ, add);
    // A recipe writes its own copies of the variables, until its JOIN.
    if (!in_recipe)
        conflict |= touch(pending, instr->var, TOUCH_WRITE, add);
    else if (!ir_is(instr, IS_DEFINING))
        conflict |= touch(pending, instr->var, TOUCH_READ, add);
    for (int k = 0; k < instr->count; k++) conflict |= side_get(&pending->values, instr->args[k]) != 0;
    if (has_output(instr)) conflict |= note_output(pending, instr, add);
    if (add) side_add(&pending->values, instr);

    if (instr->op == OP_JOIN) {
        const Loop *loop = instr->target->loop;
        for (int k = 0; k < loop->delivered.count; k++)
            conflict |= touch(pending, loop->delivered.items[k], TOUCH_WRITE, add);
        EACH_NESTED (inner, instr->target->body)
            if (has_output(inner)) conflict |= note_output(pending, inner, add);
    }
    for (int k = 0; instr->op == OP_FRAMES && k < instr->loop->delivered.count; k++)
        conflict |= touch(pending, instr->loop->delivered.items[k], TOUCH_READ, add);
    for (int side = 0; side < 2; side++)
        EACH_INSTR (inner, side ? instr->other : instr->body)
            conflict |= visit(pending, inner, add, in_recipe || instr->op == OP_FRAMES);
    return conflict;
}

static void flush(Pending *pending, Region *region, Instr *before) {
    for (int k = 0; k < pending->instrs.count; k++) ir_insert(region, before, pending->instrs.items[k]);
    pending->instrs.count = pending->turns.count = 0;
    pending->touched = NULL;
}

static void postpone(Pending *pending, Instr *instr) {
    if (!pending->touched) {
        pending->touched = ARENA_ARRAY(pending->program->arena, char, pending->program->vars.count);
        pending->values = side_table(pending->program);
    }
    visit(pending, instr, true, false);
    ir_remove(instr);
    VECTOR_PUSH(pending->program->arena, pending->instrs, instr);
}

static bool is_stream_work(const Instr *instr) {
    return (instr->var && instr->var->type == TYPE_STREAM) ||
           (instr->op == OP_GIVE && instr->from->type == TYPE_STREAM);
}

static bool has_stream_work(const Instr *instr) {
    for (int side = 0; side < 2; side++)
        EACH_INSTR (inner, side ? instr->other : instr->body)
            if (has_stream_work(inner)) return true;
    return is_stream_work(instr);
}

// A border does not count: it only goes along with its cells, whenever those are asked for.
static bool has_own_result(const Program *program, const Instr *frames) {
    EACH_NESTED (instr, frames->body)
        if (instr->op == OP_RESULT && program->results.items[instr->imm.i].port < 0) return true;
    return false;
}

static void add_join(Program *program, Instr *frames) {
    describe(program, frames);
    bool checks_alone = ir_contains(frames->body, OP_FAIL) && !ir_contains(frames->body, OP_GIVE);
    if (!checks_alone && !frames->loop->delivered.count && !ir_contains(frames->body, OP_PRINT) &&
        !ir_contains(frames->body, OP_OUTPUT) && !has_own_result(program, frames))
        return;
    frames->loop->joined = true;
    Builder after = builder_after(program, frames);
    build_transfer(&after, OP_JOIN, NULL, frames->var, 0)->target = frames;
}

// A JOIN does nothing where its frame block was not reached, so it may wait beyond a branch or a scope.
static bool leave_region(Pending *pending, const Region *region) {
    Instr *owner = region ? region->owner : NULL;
    if (!owner || owner->loop) return false;
    for (int k = 0; k < pending->instrs.count; k++)
        if (pending->instrs.items[k]->op != OP_JOIN && pending->instrs.items[k]->op != OP_DROP) return false;
    Instr *next = owner->next;
    for (int k = 0; k < pending->instrs.count; k++)
        if (pending->instrs.items[k]->op == OP_JOIN) ir_insert(owner->parent, next, pending->instrs.items[k]);
    return true;
}

static void order_region(Program *program, Region *region) {
    EACH_INSTR (instr, region) {
        if (instr->loop && instr->loop->kernel) continue;
        order_region(program, instr->body);
        order_region(program, instr->other);
        if (instr->loop && instr->op == OP_FRAMES) add_join(program, instr);
    }
    Pending pending = {.program = program};
    for (Instr *instr = region ? region->first : NULL, *next = NULL; instr; instr = next) {
        next = instr->next;
        if (!pending.touched && instr->op != OP_JOIN) continue;
        bool after_pending =
            instr->op == OP_JOIN || instr->op == OP_OUTPUT || visit(&pending, instr, false, false);
        if (ir_escapes(instr) || (after_pending && has_stream_work(instr)))
            flush(&pending, region, instr);
        else if (after_pending)
            postpone(&pending, instr);
    }
    if (!leave_region(&pending, region)) flush(&pending, region, NULL);
}

bool streams_need_folding(const Program *program) {
    int count = 0;
    EACH_NESTED (instr, program->top)
        if (instr->op == OP_FRAMES && (count++ || instr->parent != program->top)) return true;
    return false;
}

void pass_streams(Program *program) {
    order_region(program, program->top);
}
