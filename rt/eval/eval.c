// Runs instructions one by one. With no kernels in the program, it is the reference for every other back end.
#include "rt/eval/machine.h"

#include "lang/ir/apply.h"
#include "rt/clip/stream.h"
#include "rt/clip/traversal.h"
#include "rt/eval/convert.h"
#include "rt/eval/dry_run.h"
#include "rt/schedule/cells.h"

static Flow run_range(Machine *machine, const Instr *first, const Instr *end);

static inline Scalar argument(const Machine *m, const Instr *instr, int k) {
    return m->caller.values[instr->args[k]->id];
}
static inline Buffer *buffer_in(const Machine *m, const Var *var) {
    return m->caller.vars[var->id].p;
}
static Flow flow_of(bool succeeded) {
    return succeeded ? FLOW_ON : FLOW_FAULT;
}

static inline int64_t cell_index(const Machine *m, const Instr *access, const Buffer *buffer) {
    int64_t index = argument(m, access, 1).i;
    for (int d = 1; d < ir_index_count(access); d++)
        index += argument(m, access, 1 + d).i * buffer->shape.stride[d - 1];
    return index;
}

static inline Scalar cell_read(const Buffer *buffer, int64_t index) {
    const void *cells = buffer->host.bytes;
    switch (buffer->shape.cell) {
    case CELL_BYTE: return scalar_int(((const uint8_t *)cells)[index]);
    case CELL_INT: return scalar_int(((const int32_t *)cells)[index]);
    case CELL_LONG:
    case CELL_DOUBLE: return ((const Scalar *)cells)[index];
    default: return scalar_float(((const float *)cells)[index]);
    }
}

static inline void cell_write(const Buffer *buffer, int64_t index, Scalar value) {
    void *cells = buffer->host.bytes;
    switch (buffer->shape.cell) {
    case CELL_BYTE: ((uint8_t *)cells)[index] = (uint8_t)value.i; break;
    case CELL_INT: ((uint32_t *)cells)[index] = (uint32_t)value.i; break;
    case CELL_LONG:
    case CELL_DOUBLE: ((Scalar *)cells)[index] = value; break;
    default: ((float *)cells)[index] = value.f; break;
    }
}

static inline Flow load(Machine *m, const Instr *instr) {
    Buffer *buffer = buffer_in(m, instr->from);
    Scalar *result = &m->caller.values[instr->id];
    result->i = 0;
    if (!buffer && var_is_constant(instr->from)) *result = instr->from->table->cells[argument(m, instr, 1).i];
    if (!buffer || !argument(m, instr, 0).i) return FLOW_ON;
    if (buffer->host_from && scheduler_awaits(&m->caller, buffer) && !scheduler_flush(&m->caller))
        return FLOW_FAULT;
    if (buffer->host_from && !buffer_to_host(m->caller.accessor, buffer, 0)) return FLOW_FAULT;
    *result = cell_read(buffer, cell_index(m, instr, buffer));
    return FLOW_ON;
}

static inline Buffer *writable(Machine *m, const Var *var) {
    Buffer *buffer = buffer_in(m, var);
    if (buffer->references > 1 && !scheduler_flush(&m->caller)) return NULL;
    bool ready = buffer_to_write(m->caller.accessor, &buffer);
    m->caller.vars[var->id].p = buffer;
    return ready ? buffer : NULL;
}

static inline Flow store(Machine *m, const Instr *instr) {
    if (!argument(m, instr, 0).i) return FLOW_ON;
    const Buffer *before = buffer_in(m, instr->var);
    size_t zeros_from = before->references > 1 ? 0 : buffer_is_blank(before) ? 1 : before->zeros_from;
    Buffer *buffer = writable(m, instr->var);
    if (!buffer) return FLOW_FAULT;
    int64_t index = cell_index(m, instr, buffer);
    // No cell is longer than a double.
    size_t end =
        (size_t)(index * cell_bytes(buffer->shape.cell)) / sizeof(double) * sizeof(double) + sizeof(double);
    if (zeros_from) buffer->zeros_from = end > zeros_from ? end : zeros_from;
    Scalar value = argument(m, instr, instr->count - 1);
    if (instr->op == OP_UPDATE)
        value = op_apply(instr->fold, cell_value_type(buffer->shape.cell), cell_read(buffer, index), value,
                         value);
    cell_write(buffer, index, value);
    return FLOW_ON;
}

static Flow convert_colours(Machine *m, const Instr *instr) {
    const Engine *engine = m->task->run->engine;
    Accessor *accessor = m->caller.accessor;
    const Buffer *bundle = m->caller.vars[instr->from->id].p;
    bool unclamped = instr->imm.i & CONVERT_UNCLAMPED, deep = instr->imm.i & CONVERT_DEEP;
    Frame from = {.tags = m->caller.values[instr->args[0]->id].i}, made = {0};
    YuvOptions options = {unclamped, unclamped, .origin_deep = deep, .origin_unclamped = unclamped};
    for (int k = 0; k < 3; k++)
        from.plane[k] = buffer_item(bundle, k),
        options.origin.plane[k] = buffer_item(bundle, CONVERT_ORIGIN + k);
    // An image that was never made has no planes, and converts to none.
    bool done = !from.plane[0] || (instr->imm.i & CONVERT_TO_YUV
                                       ? frame_to_yuv(engine, accessor, &from, &options, &made)
                                       : frame_to_rgb(engine, accessor, &from, deep ? CELL_LEVEL : CELL_BYTE,
                                                      unclamped, &made));
    Buffer *list = NULL;
    for (int k = 0; done && k < 3; k++) done = buffer_put(accessor, &list, k, made.plane[k]);
    frame_release(&made);
    machine_set(m, instr->var, (Scalar){.p = list});
    return done ? FLOW_ON : FLOW_FAULT;
}

static Flow settle(Machine *m, const Instr *instr) {
    Buffer *array = buffer_in(m, instr->var);
    bool settled =
        !array || cells_add_sums(m->task->run->engine, m->caller.accessor, &array, buffer_in(m, instr->from));
    m->caller.vars[instr->var->id].p = array;
    return flow_of(settled);
}

static Flow keep(Machine *m, const Instr *instr) {
    if (m->caller.kept == instr->target) return FLOW_ON;
    Buffer *cell = buffer_create(m->caller.accessor, shape_make(instr->var->cell, 1, (int64_t[]){1}), false);
    machine_set(m, instr->var, (Scalar){.p = cell});
    if (!cell || !(cell = writable(m, instr->var))) return FLOW_FAULT;
    cell_write(cell, 0, m->caller.vars[instr->from->id]);
    return FLOW_ON;
}

static Flow make_buffer(Machine *m, const Instr *instr) {
    int64_t size[4] = {0};
    for (int d = 0; d < instr->count; d++) size[d] = argument(m, instr, d).i;
    const char *problem = ir_shape_problem(instr->var->cell, instr->count, size);
    bool bare = instr->flags & FLAG_BARE;
    // A bare buffer has another's size, so the only possible problem is an image that was never made.
    if (problem && !bare) return task_fault(m->task, instr->span, "%s", problem);
    Buffer *buffer =
        problem ? NULL
                : buffer_create(m->caller.accessor, shape_make(instr->var->cell, instr->count, size), !bare);
    machine_set(m, instr->var, (Scalar){.p = buffer});
    return flow_of(buffer || problem);
}

static Scalar take_from(Machine *m, const Instr *instr) {
    Scalar *from = &m->caller.vars[instr->from->id], value = *from;
    if (!(instr->flags & FLAG_MOVE)) return held_share(instr->from->type, value);
    from->p = NULL;
    return value;
}

static Flow put(Machine *m, const Instr *instr) {
    Buffer *list = buffer_in(m, instr->var), *item = buffer_in(m, instr->from);
    bool done = buffer_put(m->caller.accessor, &list, argument(m, instr, 0).i, item);
    m->caller.vars[instr->var->id].p = list;
    return flow_of(done);
}

static Flow give(Machine *m, const Instr *instr) {
    int64_t at = instr->imm.i;
    held_release(m->given_types[at], m->given[at]);
    m->given[at] = take_from(m, instr);
    m->given_types[at] = instr->from->type;
    if (instr->count) m->given_tags[at / 4] = argument(m, instr, 0).i;
    if (!m->given[at].p && instr->from->cell == CELL_LIST &&
        !(m->given[at].p = buffer_create(m->caller.accessor, shape_make(CELL_LIST, 1, (int64_t[]){0}), true)))
        return FLOW_FAULT;
    if (m->given[at].p) return FLOW_ON;
    return fault_never_made(m, instr, instr->from);
}

static bool is_input(const Instr *instr, int64_t port) {
    return instr && instr->op == OP_INPUT && instr->imm.i / 4 == port;
}

// The first of an image's planes is taken with all that follow it, so that one conversion serves them.
static Flow convert_input(Machine *m, const Instr *instr, const Input *given) {
    int64_t port = instr->imm.i / 4;
    if (is_input(instr->prev, port)) return FLOW_ON;
    Frame frame = {0};
    int planes = given->conversion->planes;
    bool queued = frame_create(m->caller.accessor, given->frame.plane[0]->shape, planes, false, &frame) &&
                  scheduler_convert(m->task->run->scheduler, given->conversion, frame.plane, &m->caller);
    for (; queued && is_input(instr, port); instr = instr->next)
        machine_set(m, instr->var,
                    (Scalar){.p = buffer_share(frame.plane[planes > 1 ? instr->imm.i % 4 : 0])});
    frame_release(&frame);
    return flow_of(queued);
}

static Flow convert_plane(Machine *m, const Instr *instr, const Input *given) {
    int64_t k = instr->imm.i % 4;
    Buffer *planes[4] = {buffer_create(m->caller.accessor, given->frame.plane[k]->shape, false)};
    bool queued = planes[0] && scheduler_convert(m->task->run->scheduler, given->each[k], planes, &m->caller);
    machine_set(m, instr->var, (Scalar){.p = planes[0]});
    return flow_of(queued);
}

static Flow input(Machine *m, const Instr *instr) {
    const Run *run = m->task->run;
    const Input *given = run->inputs[instr->imm.i / 4];
    if (given->each[instr->imm.i % 4] && !(run->idle && run->idle[instr->imm.i]))
        return convert_plane(m, instr, given);
    if (given->conversion) return convert_input(m, instr, given);
    void *value = instr->var->type == TYPE_STREAM ? (void *)stream_of_clip(m->task, given->clip)
                                                  : buffer_share(given->frame.plane[instr->imm.i % 4]);
    machine_set(m, instr->var, (Scalar){.p = value});
    return flow_of(value);
}

static FrameTime now(const Machine *m) {
    return m->worker ? m->worker->time : m->task->run->time;
}

static bool await_turn(const Machine *m) {
    return !m->task->worker || worker_await_turn(m->task->worker);
}

static Flow output(Machine *m, const Instr *instr) {
    const Run *run = m->task->run;
    Sink *sink = run->outputs[instr->imm.i];
    Accessor *accessor = m->caller.accessor;
    Frame frame = {.tags = m->given_tags[instr->imm.i]};
    void *packed = NULL;
    Scalar *given = m->given + 4 * instr->imm.i;
    Redirection redirection = {0};
    if (m->dropped) return FLOW_ON;
    for (int k = 0; k < 4; k++) frame.plane[k] = given[k].p;
    if (m->prints && sink->redirect && !sink->redirect(sink, &frame, &redirection, accessor->error))
        return FLOW_FAULT;
    for (int k = 0; k < 4; k++) {
        const RowConversion *conversion = redirection.conversions[k];
        Buffer *planes[4] = {0};
        for (int n = k; n < 4; n++) planes[n - k] = frame.plane[n];
        if (conversion && !scheduler_convert(run->scheduler, conversion, planes, &m->caller))
            return FLOW_FAULT;
    }
    // The queue keeps whole only what someone else still holds.
    for (int k = 0; redirection.taken && k < 4; k++) buffer_release(given[k].p), given[k].p = NULL;
    if (!scheduler_finish(&m->caller, true)) return FLOW_FAULT;
    if (redirection.taken || !m->prints) return FLOW_ON;
    if (!await_turn(m)) return FLOW_FAULT;
    if (sink->pack && run->program->outputs.items[instr->imm.i].kind != PORT_ARRAY &&
        !(packed = sink->pack(sink, run->engine, accessor, &frame, NULL)))
        return FLOW_FAULT;
    return flow_of(sink->put(sink, accessor, &frame, packed, now(m)));
}

static Flow give_result(Machine *m, const Instr *instr) {
    const Run *run = m->task->run;
    Scalar parts[PORT_PARTS] = {0};
    for (int k = 0; k < instr->count; k++) parts[k] = argument(m, instr, k);
    if (run->options.result_line) return words_result(m, instr, parts);
    return flow_of(!m->prints || m->dropped ||
                   (await_turn(m) &&
                    run->result(run->receiver, (int)instr->imm.i, parts, now(m), m->caller.accessor->error)));
}

static Flow walk(Machine *m, const Instr *block) {
    const atomic_int *stop = m->task->run->engine->stop;
    int64_t count[4], at[4] = {0};
    for (int d = 0; d < 4; d++)
        if ((count[d] = argument(m, block, d).i) <= 0) return FLOW_ON;
    for (int carry = 0; carry < 4;) {
        for (int d = 0; d < 4; d++) m->caller.values[block->loop->iv[d]->id].i = at[d];
        Flow flow = *stop ? FLOW_FAULT : run_range(m, block->body->first, NULL);
        if (flow != FLOW_ON) return flow;
        for (carry = 0; carry < 4 && ++at[carry] == count[carry]; carry++) at[carry] = 0;
    }
    return FLOW_ON;
}

static Flow loop(Machine *m, const Instr *instr) {
    const Kernel *kernel = instr->loop->kernel;
    Task *task = m->task;
    if (m->caller.kept == instr) m->caller.kept = NULL;
    if (kernel) {
        // A loop may take long, so what was printed before it is shown first.
        if (!task->worker && (kernel->loops || !kernel->parallel) && !task_flush(task)) return FLOW_FAULT;
        LaunchStatus status = scheduler_launch(task->run->scheduler, kernel, &m->caller);
        if (status != LAUNCH_DECLINED)
            return status == LAUNCH_FAILED ? FLOW_FAULT : m->caller.exit ? FLOW_EXIT : FLOW_ON;
    }
    if (instr->op == OP_BLOCK) return walk(m, instr);
    Flow flow = FLOW_ON;
    while (flow == FLOW_ON)
        flow = *task->run->engine->stop ? FLOW_FAULT : run_range(m, instr->body->first, NULL);
    return flow;
}

static Flow scope(Machine *m, const Instr *instr) {
    Flow flow = run_range(m, instr->body->first, NULL);
    return flow == FLOW_EXIT && m->caller.exit == instr ? FLOW_ON : flow;
}

static inline Flow branch(Machine *m, const Instr *instr) {
    return run_range(m, (argument(m, instr, 0).i ? instr->body : instr->other)->first, NULL);
}

static Flow tuned(Machine *m, const Instr *instr) {
    Machine *before = dry_run_begin(m, instr);
    Flow flow = instr->op == OP_IF ? branch(m, instr) : scope(m, instr);
    dry_run_end(before, instr);
    return flow;
}

// A probe ends here, as if by an exit from all scopes.
static Flow offer(Machine *m, const Instr *instr) {
    if (m->until != instr->imm.i) return FLOW_ON;
    for (int k = 0; k < 4; k++) m->offered.plane[k] = buffer_share(buffer_item(buffer_in(m, instr->from), k));
    m->caller.exit = NULL;
    return FLOW_EXIT;
}

static Flow rare(Machine *m, const Instr *instr) {
    Scalar *result = &m->caller.values[instr->id];
    if (instr->op == OP_OUTPUT) return output(m, instr);
    if (needs_whole_buffers(instr) &&
        !(instr->op == OP_SETTLE ? scheduler_flush(&m->caller) : scheduler_finish(&m->caller, true)))
        return FLOW_FAULT;
    switch (instr->op) {
    case OP_NEW: return make_buffer(m, instr);
    case OP_COPY: machine_set(m, instr->var, take_from(m, instr)); return FLOW_ON;
    case OP_DROP: machine_set(m, instr->var, (Scalar){.p = NULL}); return FLOW_ON;
    case OP_SIZE:
        if (instr->from->type == TYPE_STREAM) return stream_size(m, instr);
        result->i = buffer_in(m, instr->from) ? buffer_in(m, instr->from)->shape.size[instr->imm.i] : 0;
        return FLOW_ON;
    case OP_SETTLE: return settle(m, instr);
    case OP_KEEP: return keep(m, instr);
    case OP_PUT: return put(m, instr);
    case OP_PICK:
        machine_set(
            m, instr->var,
            (Scalar){.p = buffer_share(buffer_item(buffer_in(m, instr->from), argument(m, instr, 0).i))});
        return FLOW_ON;
    case OP_FORMAT: return strings_format(m, instr);
    case OP_TEXT: return words_draw(m, instr);
    case OP_SCAN: return lines_scan(m, instr);
    case OP_SAY:
    case OP_PRINT: return words_print(m, instr);
    case OP_FAIL: return words_fail(m, instr);
    case OP_DEFER: return run_range(m, instr->body->first, NULL);
    case OP_INPUT: return input(m, instr);
    case OP_ARGUMENT:
        *result = m->task->run->inputs[instr->imm.i / PORT_PARTS]->part[instr->imm.i % PORT_PARTS];
        return FLOW_ON;
    case OP_RESULT: return give_result(m, instr);
    case OP_GIVE: return give(m, instr);
    case OP_DRAIN: return stream_drain(m, instr);
    case OP_JOIN: return stream_join(m, instr);
    case OP_TAKE: return worker_take(m, instr);
    case OP_TAGS:
        if (instr->from) return worker_take(m, instr);
        result->i = m->task->run->inputs[instr->imm.i]->frame.tags;
        return FLOW_ON;
    case OP_FETCH: return pull_fetch(m, instr);
    case OP_OFFER: return offer(m, instr);
    case OP_SKIP: m->dropped = true; return FLOW_ON;
    case OP_FRAME_AT: return stream_frame_at(m, instr);
    case OP_CONVERT: return convert_colours(m, instr);
    case OP_FRAME: result->i = now(m).index; return FLOW_ON;
    case OP_TIME: *result = scalar_float((float)now(m).seconds); return FLOW_ON;
    case OP_MOUSE: *result = scalar_float(m->task->run->options.mouse[instr->imm.i]); return FLOW_ON;
    default: return stream_make(m, instr);
    }
}

// Postponed work changes no buffer's size.
static bool must_catch_up(const Caller *caller, const Instr *instr) {
    return scheduler_postpones(caller, instr->var) ||
           (instr->op != OP_SIZE && scheduler_postpones(caller, instr->from));
}

static Flow run_range(Machine *machine, const Instr *first, const Instr *end) {
    Scalar *values = machine->caller.values, *vars = machine->caller.vars;
    for (const Instr *instr = first; instr != end; instr = instr->next) {
        Instr *const *args = instr->args;
        if (ir_is(instr, IS_PURE)) {
            values[instr->id] =
                op_apply(instr->op, args[0]->type, values[args[0]->id], values[args[instr->count > 1]->id],
                         values[args[instr->count - 1]->id]);
            continue;
        }
        if (machine->caller.postponed && must_catch_up(&machine->caller, instr) &&
            !scheduler_catch_up(&machine->caller))
            return FLOW_FAULT;
        Flow flow = FLOW_ON;
        switch (instr->op) {
        case OP_GET: values[instr->id] = vars[instr->from->id]; break;
        case OP_SET: vars[instr->var->id] = values[args[0]->id]; break;
        case OP_FOLD: {
            Scalar *held = &vars[instr->var->id], amount = values[args[0]->id];
            bool late = instr->flags & FLAG_LATE;
            *held =
                op_apply(instr->fold, instr->var->type, late ? amount : *held, late ? *held : amount, amount);
            break;
        }
        case OP_LOAD: flow = load(machine, instr); break;
        case OP_STORE:
        case OP_UPDATE: flow = store(machine, instr); break;
        case OP_IF: flow = instr->flags & FLAG_TUNED ? tuned(machine, instr) : branch(machine, instr); break;
        case OP_SCOPE:
            flow = instr->flags & FLAG_TUNED ? tuned(machine, instr) : scope(machine, instr);
            break;
        case OP_EXIT: machine->caller.exit = instr->target; return FLOW_EXIT;
        case OP_LOOP:
        case OP_BLOCK: flow = loop(machine, instr); break;
        default: flow = rare(machine, instr); break;
        }
        if (flow != FLOW_ON) return flow;
    }
    return FLOW_ON;
}

Flow eval_range(Machine *machine, const Instr *first, const Instr *end) {
    Flow flow = run_range(machine, first, end);
    return scheduler_finish(&machine->caller, flow != FLOW_FAULT) ? flow : FLOW_FAULT;
}

Flow eval_queued(Machine *machine, const Instr *first) {
    return run_range(machine, first, NULL);
}

Flow eval_deferred(Machine *machine, const Instr *defer) {
    Flow flow = run_range(machine, defer->body->first, NULL);
    if (flow == FLOW_FAULT) scheduler_discard(&machine->caller);
    return scheduler_flush(&machine->caller) ? flow : FLOW_FAULT;
}
