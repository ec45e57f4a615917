#include "rt/clip/traversal.h"

#include "rt/clip/fused_rows.h"
#include "rt/clip/pull.h"
#include "rt/clip/sampler.h"
#include "rt/clip/timeline.h"

#include <stdlib.h>
#include <string.h>

// What the workers of a traversal share about one stream.
struct StreamCursor {
    StreamCursor *next;
    Stream *stream;
    int64_t turn;
    Scalar *carried;
    bool prints;
    int64_t printed, reached; // frame indexes: prints start at the first, and have been made up to the second
    Sampler *sampler;
};

// What one worker has of one stream.
struct StreamState {
    StreamState *next;
    Stream *stream;
    StreamCursor *cursor;
    int64_t ordinal;
    Frame frame;
    Machine *machine;
    // So that a frame can be computed again: the ordinals for which it began to carry and for which it was
    // done, and the numbers that it was given, with room for a copy after them.
    int64_t entered, passed;
    Scalar given[];
};

static bool pulls(const Program *program) {
    return program->indexes || program->look_ahead;
}

static bool traversal_start(Traversal *traversal, Task *task, const Stream *root) {
    *traversal = (Traversal){.run = task->run,
                             .root = root,
                             .wanted = selection_of_all(),
                             .count = root->length,
                             .reading = PTHREAD_MUTEX_INITIALIZER,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .changed = PTHREAD_COND_INITIALIZER};
    return !root->clip || !pulls(task->run->program) || (traversal->spool = pull_spool(task, root));
}

static bool open_feed(Traversal *traversal, Error *error) {
    Clip *clip = traversal->root->clip;
    if (traversal->spool)
        return (traversal->head =
                    spool_lead(traversal->spool, traversal->next_index, &traversal->feed, error)) != NULL;
    return !clip || (traversal->feed = clip->open(clip, traversal->next_index, traversal->wanted.end, error));
}

bool traversal_open(Traversal *traversal, Task *task, const Stream *root, TraversalKind kind) {
    if (!traversal_start(traversal, task, root) ||
        (kind != TRAVERSAL_WHOLE && !selection_narrow(&traversal->wanted, task, root)))
        return false;
    const FrameSelection *wanted = &traversal->wanted;
    int64_t look_back = traversal->run->program->look_back;
    traversal->next_index = wanted->first > look_back && !(wanted->from > 0) ? wanted->first - look_back : 0;
    traversal->exact = traversal->next_index ? wanted->first : 0;
    Checkpoints *checkpoints = traversal->run->options.checkpoints;
    if (kind == TRAVERSAL_FIRST_SELECTED && checkpoints && checkpoints_suit(traversal->run->program)) {
        int64_t resumed = checkpoints_resume(traversal->checkpoints = checkpoints, wanted->first);
        if (resumed < traversal->next_index)
            checkpoints_resume(checkpoints, 0);
        else
            traversal->exact = traversal->next_index = resumed;
    }
    return open_feed(traversal, task->accessor.error);
}

bool traversal_open_at(Traversal *traversal, Task *task, const Stream *root, int64_t number) {
    bool opened = traversal_start(traversal, task, root);
    traversal->quiet = true, traversal->wanted.first = traversal->next_index = number;
    return opened;
}

static void release_carried(const Stream *recipe, Scalar *carried) {
    const VarList *vars = &recipe->frames->loop->carried;
    for (int k = 0; carried && k < vars->count; k++) held_release(vars->items[k]->type, carried[k]);
    free(carried);
}

static void close_recipe(StreamCursor *cursor, bool whole) {
    Stream *recipe = cursor->stream;
    pthread_mutex_lock(&recipe->lock);
    if (cursor->prints) recipe->printing = false;
    if (cursor->prints && cursor->reached > recipe->printed) recipe->printed = cursor->reached;
    bool kept = whole && cursor->prints && !recipe->final;
    if (kept) recipe->final = cursor->carried;
    pthread_mutex_unlock(&recipe->lock);
    if (!kept) release_carried(recipe, cursor->carried);
}

void traversal_close(Traversal *traversal, bool whole) {
    for (StreamCursor *cursor = traversal->cursors, *next = NULL; cursor; cursor = next) {
        next = cursor->next;
        if (cursor->carried) close_recipe(cursor, whole);
        sampler_destroy(cursor->sampler);
        stream_release(cursor->stream);
        free(cursor);
    }
    if (traversal->head) spool_leave(traversal->spool, traversal->head);
    if (traversal->feed && !traversal->head) traversal->root->clip->close(traversal->feed);
    traversal->head = NULL;
    traversal->cursors = NULL;
    traversal->feed = NULL;
}

const Scalar *recipe_final(Stream *recipe) {
    pthread_mutex_lock(&recipe->lock);
    const Scalar *final = recipe->final;
    pthread_mutex_unlock(&recipe->lock);
    return final;
}

void traversal_fail(Traversal *traversal) {
    pthread_mutex_lock(&traversal->lock);
    traversal->failed = true;
    pthread_cond_broadcast(&traversal->changed);
    pthread_mutex_unlock(&traversal->lock);
}

static bool await_turn(Worker *worker, const int64_t *turn) {
    Traversal *traversal = worker->traversal;
    pthread_mutex_lock(&traversal->lock);
    while (*turn != worker->ordinal && !traversal->failed)
        pthread_cond_wait(&traversal->changed, &traversal->lock);
    bool going = !traversal->failed;
    pthread_mutex_unlock(&traversal->lock);
    return going;
}

static void end_turn(Worker *worker, int64_t *turn) {
    pthread_mutex_lock(&worker->traversal->lock);
    ++*turn;
    pthread_cond_broadcast(&worker->traversal->changed);
    pthread_mutex_unlock(&worker->traversal->lock);
}

bool worker_await_turn(Worker *worker) {
    worker->awaited = worker->ordinal + 1;
    return await_turn(worker, &worker->traversal->turn);
}
void worker_end_turn(Worker *worker) {
    end_turn(worker, &worker->traversal->turn);
}

static void forget_frame(Worker *worker) {
    if (worker->spooled)
        spool_give_back(worker->spool, worker->spooled);
    else if (worker->packed)
        worker->traversal->root->clip->release(worker->traversal->feed, worker->packed);
    worker->spooled = NULL;
    free(worker->row_conversion);
    worker->packed = worker->row_conversion = NULL;
    for (StreamState *state = worker->states; state; state = state->next) {
        frame_release(&state->frame);
        if (state->machine) machine_forget_given(state->machine);
    }
}

void worker_close(Worker *worker) {
    forget_frame(worker);
    for (StreamState *state = worker->states, *next = NULL; state; state = next) {
        next = state->next;
        machine_destroy(state->machine);
        free(state);
    }
    worker->states = NULL;
}

static ClipStatus read_frame(Worker *worker) {
    Traversal *traversal = worker->traversal;
    if (traversal->exhausted) return CLIP_END;
    if (*traversal->run->engine->stop) return CLIP_FAILED;
    if (traversal->feed && !traversal->spool)
        return traversal->root->clip->next(traversal->feed, &worker->packed, &worker->time,
                                           &worker->task->accessor);
    int64_t index = traversal->next_index++;
    if (index >= traversal->wanted.end || (!traversal->spool && index >= traversal->root->length))
        return CLIP_END;
    if (!traversal->spool) return worker->time = root_time(traversal->root, index), CLIP_FRAME;
    ClipStatus status = spool_take(worker->spool = traversal->spool, index, &worker->task->accessor,
                                   &worker->spooled, &traversal->count);
    if (status == CLIP_FRAME) worker->packed = worker->spooled->packed, worker->time = worker->spooled->time;
    return status;
}

ClipStatus worker_advance(Worker *worker) {
    Traversal *traversal = worker->traversal;
    forget_frame(worker);
    pthread_mutex_lock(&traversal->reading);
    worker->ordinal = traversal->next_ordinal++;
    ClipStatus status = read_frame(worker);
    if (status == CLIP_FRAME && !selection_advance(&traversal->wanted, worker->time)) status = CLIP_END;
    traversal->exhausted = status != CLIP_FRAME;
    pthread_mutex_unlock(&traversal->reading);
    return status;
}

static bool start_recipe(const Traversal *traversal, StreamCursor *cursor) {
    Stream *recipe = cursor->stream;
    const VarList *vars = &recipe->frames->loop->carried;
    if (!(cursor->carried = calloc((size_t)vars->count + 1, sizeof *cursor->carried))) return false;
    for (int k = 0; k < vars->count; k++)
        cursor->carried[k] = held_share(vars->items[k]->type, recipe->start->caller.vars[vars->items[k]->id]);
    if (traversal->checkpoints) checkpoints_restore(traversal->checkpoints, recipe->frames, cursor->carried);
    pthread_mutex_lock(&recipe->lock);
    cursor->prints = !traversal->quiet && !recipe->printing;
    recipe->printing |= cursor->prints;
    cursor->printed = recipe->printed;
    pthread_mutex_unlock(&recipe->lock);
    return true;
}

static StreamCursor *cursor_for(Traversal *traversal, Stream *stream) {
    pthread_mutex_lock(&traversal->lock);
    StreamCursor *cursor = traversal->cursors;
    while (cursor && cursor->stream != stream) cursor = cursor->next;
    if (!cursor && (cursor = calloc(1, sizeof *cursor))) {
        *cursor = (StreamCursor){.next = traversal->cursors,
                                 .stream = held_share(TYPE_STREAM, (Scalar){.p = stream}).p};
        traversal->cursors = cursor;
    }
    bool ready =
        cursor && (stream->kind != STREAM_RECIPE || cursor->carried || start_recipe(traversal, cursor));
    pthread_mutex_unlock(&traversal->lock);
    return ready ? cursor : NULL;
}

static StreamState *state_for(Worker *worker, Stream *stream) {
    StreamState *state = worker->states;
    while (state && state->stream != stream) state = state->next;
    if (state) return state;
    StreamCursor *cursor = cursor_for(worker->traversal, stream);
    size_t carried = stream->kind == STREAM_RECIPE ? (size_t)stream->frames->loop->carried.count : 0;
    if (!cursor || !(state = malloc(sizeof *state + 2 * carried * sizeof(Scalar))))
        return error_set(worker->task->accessor.error, "out of memory"), NULL;
    *state = (StreamState){.next = worker->states,
                           .stream = stream,
                           .cursor = cursor,
                           .ordinal = -1,
                           .entered = -1,
                           .passed = -1};
    return worker->states = state;
}

// Frames before the first wanted one add nothing to the totals.
static bool run_carrying(Worker *worker, StreamState *state) {
    const Loop *loop = state->stream->frames->loop;
    bool early = worker->time.index < worker->traversal->wanted.first,
         again = state->passed == worker->ordinal;
    Scalar *vars = state->machine->caller.vars;
    Scalar *carried = again ? state->given + loop->carried.count : state->cursor->carried;
    size_t size = (size_t)loop->carried.count * sizeof *carried;
    if (!again && !await_turn(worker, &state->cursor->turn)) return false;
    if (state->entered == worker->ordinal)
        memcpy(carried, state->given, size);
    else
        memcpy(state->given, carried, size);
    state->entered = worker->ordinal;
    for (int k = 0; k < loop->carried.count; k++) {
        const Var *var = loop->carried.items[k];
        bool stays = early && var_is_total(loop, var);
        machine_set(state->machine, var, stays ? held_share(var->type, carried[k]) : carried[k]);
        if (!stays) carried[k].p = NULL;
    }
    if (eval_range(state->machine, loop->first_carrying, loop->last_carrying->next) == FLOW_FAULT)
        return false;
    for (int k = 0; k < loop->carried.count; k++) {
        const Var *var = loop->carried.items[k];
        if (early && var_is_total(loop, var)) continue;
        carried[k] = vars[var->id];
        vars[var->id].p = NULL;
    }
    if (again) return true;
    state->passed = worker->ordinal;
    if (worker->traversal->checkpoints && worker->time.index + 1 >= worker->traversal->exact)
        checkpoints_keep(worker->traversal->checkpoints, worker->time.index + 1, state->stream->frames,
                         carried);
    end_turn(worker, &state->cursor->turn);
    return true;
}

// The pictures that it carries are changed in place, or lost with the GPU. Another clock's recipe has moved
// on.
static bool can_rewind(const Worker *worker, const StreamState *state) {
    const Stream *stream = state->stream;
    if (stream->root != worker->traversal->root) {
        while (stream->kind == STREAM_REPEAT) stream = stream->base;
        return stream == stream->root;
    }
    const VarList *carried = stream->kind == STREAM_RECIPE ? &stream->frames->loop->carried : NULL;
    for (int k = 0; carried && state->entered == worker->ordinal && k < carried->count; k++)
        if (carried->items[k]->type == TYPE_BUFFER || carried->items[k]->type == TYPE_STREAM) return false;
    return true;
}

bool worker_rewind(Worker *worker) {
    if (worker->awaited > worker->ordinal || pulls(worker->traversal->run->program)) return false;
    for (const StreamState *state = worker->states; state; state = state->next)
        if (!can_rewind(worker, state)) return false;
    for (StreamState *state = worker->states; state; state = state->next) {
        if (state->stream->root != worker->traversal->root) continue;
        frame_release(&state->frame);
        machine_destroy(state->machine);
        state->machine = NULL, state->ordinal = -1;
    }
    return true;
}

static bool run_to_end(Worker *worker, const StreamState *state, const Instr *first) {
    Machine *machine = state->machine;
    bool direct = worker->direct && worker->direct->base == state->stream;
    machine->caller.may_hold = direct && worker->sink->pack_held;
    bool going = eval_queued(machine, first) != FLOW_FAULT &&
                 (!direct || machine->dropped || fused_rows_pack(worker, machine));
    machine->caller.may_hold = false;
    return scheduler_finish(&machine->caller, going) && going;
}

// The stream has been computed, unless it is a root that nothing has read yet.
static bool is_dropped(const Worker *worker, const Stream *stream) {
    while (stream->kind == STREAM_PORT || stream->kind == STREAM_REPEAT) stream = stream->base;
    for (const StreamState *state = worker->states; state; state = state->next)
        if (state->stream == stream && state->ordinal == worker->ordinal)
            return state->machine ? state->machine->dropped : state->frame.dropped;
    return false;
}

static bool run_recipe(Worker *worker, StreamState *state) {
    Stream *recipe = state->stream;
    const Loop *loop = recipe->frames->loop;
    StreamCursor *cursor = state->cursor;
    if (!worker_compute(worker, recipe->base, NULL)) return false;
    if (!state->machine && !(state->machine = machine_create(worker->task, recipe->start, loop->live_in)))
        return false;
    Machine *machine = state->machine;
    machine->worker = worker, machine->task = worker->task,
    machine->caller.accessor = &worker->task->accessor;
    machine->prints = recipe->start->prints && cursor->prints && worker->time.index >= cursor->printed &&
                      worker->time.index >= worker->traversal->wanted.first;
    machine->recipe = recipe->probed ? recipe->probed : recipe;
    machine->until = recipe->offer ? (int)recipe->offer->imm.i : 0;
    machine->dropped = is_dropped(worker, recipe->base);
    const Instr *first = recipe->frames->body->first;
    const Frame *offered = &machine->offered;
    if (loop->first_carrying && (eval_range(machine, first, loop->first_carrying) == FLOW_FAULT ||
                                 (!offered->plane[0] && !run_carrying(worker, state))))
        return false;
    if (!offered->plane[0] &&
        !run_to_end(worker, state, loop->first_carrying ? loop->last_carrying->next : first))
        return false;
    if (recipe->offer && !offered->plane[0])
        return task_fault(
                   worker->task, recipe->offer->span,
                   "a block that reads later frames must run on every frame, but frame %lld skips this one",
                   (long long)worker->time.index),
               false;
    state->frame = frame_share(offered);
    pthread_mutex_lock(&worker->traversal->lock);
    if (worker->time.index >= cursor->reached) cursor->reached = worker->time.index + 1;
    pthread_mutex_unlock(&worker->traversal->lock);
    return true;
}

static bool sample(Worker *worker, StreamState *state) {
    StreamCursor *cursor = state->cursor;
    if (!await_turn(worker, &cursor->turn) ||
        !sampler_take(&cursor->sampler, worker, state->stream, &state->frame))
        return false;
    end_turn(worker, &cursor->turn);
    return true;
}

bool worker_find_origin(Worker *worker) {
    const Stream *root = worker->traversal->root;
    if (root->kind != STREAM_EDIT || worker->spooled) return true;
    if (!pull_origin(worker->task, root, worker->time.index, &worker->spool, &worker->spooled)) return false;
    if (worker->spooled) worker->packed = worker->spooled->packed;
    return true;
}

static bool fill_state(Worker *worker, StreamState *state) {
    const Stream *stream = state->stream;
    Accessor *accessor = &worker->task->accessor;
    if (stream->root != worker->traversal->root) return sample(worker, state);
    if (stream->kind == STREAM_RECIPE) return run_recipe(worker, state);
    if (stream->kind == STREAM_BLANK) {
        state->frame.tags = stream->tags;
        return frame_black(accessor, stream->width, stream->height, &state->frame);
    }
    if (stream->kind == STREAM_EDIT)
        return pull_pick(worker->task, stream, worker->time.index, &state->frame);
    if (worker->spooled) return pull_unpacked(worker->task, stream, worker->spooled, &state->frame);
    return stream->clip->unpack(worker->traversal->feed, worker->traversal->run->engine, accessor,
                                worker->packed, &state->frame);
}

bool worker_compute(Worker *worker, Stream *stream, Frame *frame) {
    bool own_clock = stream->root == worker->traversal->root;
    if (own_clock && stream->kind == STREAM_REPEAT) return worker_compute(worker, stream->base, frame);
    // An edit's frame may have been dropped before it.
    if (stream == worker->traversal->root && !frame && stream->kind != STREAM_EDIT) return true;
    bool port = own_clock && stream->kind == STREAM_PORT;
    StreamState *state = state_for(worker, port ? stream->base : stream);
    if (!state || (state->ordinal != worker->ordinal && !fill_state(worker, state))) return false;
    state->ordinal = worker->ordinal;
    for (int k = 0; frame && k < 4; k++)
        frame->plane[k] = port ? state->machine->given[4 * stream->port + k].p : state->frame.plane[k];
    if (frame) frame->tags = port ? state->machine->given_tags[stream->port] : state->frame.tags;
    if (frame) frame->dropped = port ? state->machine->dropped : state->frame.dropped;
    return true;
}

static bool takes_with(Worker *worker, const Stream *stream, const Instr *other, const Instr *take) {
    return other && other->op == OP_TAKE && other->from == take->from &&
           fused_rows_can_take(worker, stream, other);
}

// The first of a frame's planes is taken with all that follow it, so that one conversion serves them.
static Flow take_rows(Machine *machine, const Stream *stream, const Instr *take) {
    Worker *worker = machine->worker;
    if (take->op == OP_TAGS) return machine->caller.values[take->id].i = worker->tags, FLOW_ON;
    if (takes_with(worker, stream, take->prev, take)) return FLOW_ON;
    Frame frame = {0};
    bool queued = fused_rows_unpack(worker, machine, &frame);
    for (const Instr *at = take; queued && takes_with(worker, stream, at, take); at = at->next)
        machine_set(machine, at->var, (Scalar){.p = buffer_share(frame.plane[at->imm.i])});
    frame_release(&frame);
    return queued ? FLOW_ON : FLOW_FAULT;
}

Flow worker_take(Machine *machine, const Instr *take) {
    Stream *stream = stream_in(machine, take);
    if (stream && fused_rows_can_take(machine->worker, stream, take)) return take_rows(machine, stream, take);
    Frame frame;
    if (!stream || !worker_compute(machine->worker, stream, &frame)) return FLOW_FAULT;
    if (take->op == OP_TAGS) return machine->caller.values[take->id].i = frame.tags, FLOW_ON;
    Buffer *plane = frame_plane(machine->caller.accessor, &frame, (int)take->imm.i, take->var->cell);
    machine_set(machine, take->var, (Scalar){.p = plane});
    return plane ? FLOW_ON : FLOW_FAULT;
}
