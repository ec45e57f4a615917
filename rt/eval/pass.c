#include "rt/eval/pass.h"

#include "rt/eval/pull.h"
#include "rt/eval/timeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// --from and --to may be a frame's time as it was printed.
static const double time_rounding = 1e-9;

// A stream on another clock, which gives its latest frame at or before a time.
typedef struct {
    Pass pass;
    Lane lane;
    Frame current;
    double offset, last_time; // a looping stream's times start again at `offset`
    bool ahead;               // the lane is at a frame that has not been shown
} Sampler;

// What the lanes of a pass share about one stream.
struct Cursor {
    Cursor *next;
    Stream *stream;
    int64_t turn;
    Scalar *carried;
    bool speaks;
    int64_t spoken, reached; // frame indexes: prints start at the first, and have been made up to the second
    Sampler *sampler;
};

// What one lane has of one stream.
struct View {
    View *next;
    Stream *stream;
    Cursor *cursor;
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

static bool pass_start(Pass *pass, Strand *strand, const Stream *root) {
    *pass = (Pass){.run = strand->run,
                   .root = root,
                   .end = INT64_MAX,
                   .from = NAN,
                   .to = NAN,
                   .count = root->length,
                   .reading = PTHREAD_MUTEX_INITIALIZER,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .changed = PTHREAD_COND_INITIALIZER};
    return !root->clip || !pulls(strand->run->program) || (pass->spool = pull_spool(strand, root));
}

static bool open_feed(Pass *pass, Error *error) {
    Clip *clip = pass->root->clip;
    if (pass->spool)
        return (pass->head = spool_lead(pass->spool, pass->next_index, &pass->feed, error)) != NULL;
    return !clip || (pass->feed = clip->open(clip, pass->next_index, pass->end, error));
}

static bool select_frames(Pass *pass, Strand *strand) {
    const Run *run = pass->run;
    int64_t first = run->first_frame;
    pass->end = run->end_frame;
    if (pass->root->clip && !pass->root->clip->index) {
        pass->from = run->from_seconds, pass->to = run->to_seconds;
        pass->first = pass->from > 0 ? INT64_MAX : first;
        return true;
    }
    bool found = (isnan(run->from_seconds) ||
                  root_frames_before(strand, pass->root, run->from_seconds - time_rounding, &first)) &&
                 (isnan(run->to_seconds) ||
                  root_frames_before(strand, pass->root, run->to_seconds - time_rounding, &pass->end));
    int64_t length = 0, parts = run->shard_count;
    pass->first = first;
    if (!found || !parts) return found;
    if (!root_count(strand, pass->root, &length)) return false;
    if ((length = (length < pass->end ? length : pass->end) - first) < parts)
        return error_set(strand->link.error, "--shard: %lld frames are too few for %d parts",
                         (long long)(length > 0 ? length : 0), run->shard_count);
    pass->first = first + length * (run->shard - 1) / parts;
    pass->end = first + length * run->shard / parts;
    return true;
}

bool pass_open(Pass *pass, Strand *strand, const Stream *root, PassKind kind) {
    if (!pass_start(pass, strand, root) || (kind != PASS_WHOLE && !select_frames(pass, strand))) return false;
    int64_t look_back = pass->run->program->look_back;
    pass->next_index = pass->first > look_back && !(pass->from > 0) ? pass->first - look_back : 0;
    pass->exact = pass->next_index ? pass->first : 0;
    Checkpoints *checkpoints = pass->run->checkpoints;
    if (kind == PASS_FIRST_SELECTED && checkpoints && checkpoints_suit(pass->run->program)) {
        int64_t resumed = checkpoints_resume(pass->checkpoints = checkpoints, pass->first);
        if (resumed < pass->next_index)
            checkpoints_resume(checkpoints, 0);
        else
            pass->exact = pass->next_index = resumed;
    }
    return open_feed(pass, strand->link.error);
}

bool pass_open_at(Pass *pass, Strand *strand, const Stream *root, int64_t number) {
    bool opened = pass_start(pass, strand, root);
    pass->quiet = true, pass->first = pass->next_index = number;
    return opened;
}

static void release_carried(const Stream *recipe, Scalar *carried) {
    const VarList *vars = &recipe->frames->loop->carried;
    for (int k = 0; carried && k < vars->count; k++) held_release(vars->items[k]->type, carried[k]);
    free(carried);
}

static void close_sampler(Sampler *sampler) {
    lane_close(&sampler->lane);
    pass_close(&sampler->pass, sampler->pass.exhausted && !sampler->pass.failed);
}

static void close_recipe(Cursor *cursor, bool whole) {
    Stream *recipe = cursor->stream;
    pthread_mutex_lock(&recipe->lock);
    if (cursor->speaks) recipe->speaking = false;
    if (cursor->speaks && cursor->reached > recipe->spoken) recipe->spoken = cursor->reached;
    bool kept = whole && cursor->speaks && !recipe->final;
    if (kept) recipe->final = cursor->carried;
    pthread_mutex_unlock(&recipe->lock);
    if (!kept) release_carried(recipe, cursor->carried);
}

void pass_close(Pass *pass, bool whole) {
    for (Cursor *cursor = pass->cursors, *next = NULL; cursor; cursor = next) {
        next = cursor->next;
        if (cursor->carried) close_recipe(cursor, whole);
        if (cursor->sampler) close_sampler(cursor->sampler), frame_release(&cursor->sampler->current);
        stream_release(cursor->stream);
        free(cursor->sampler), free(cursor);
    }
    if (pass->head) spool_leave(pass->spool, pass->head);
    if (pass->feed && !pass->head) pass->root->clip->close(pass->feed);
    pass->head = NULL;
    pass->cursors = NULL;
    pass->feed = NULL;
}

const Scalar *recipe_final(Stream *recipe) {
    pthread_mutex_lock(&recipe->lock);
    const Scalar *final = recipe->final;
    pthread_mutex_unlock(&recipe->lock);
    return final;
}

void pass_fail(Pass *pass) {
    pthread_mutex_lock(&pass->lock);
    pass->failed = true;
    pthread_cond_broadcast(&pass->changed);
    pthread_mutex_unlock(&pass->lock);
}

static bool await_turn(Lane *lane, const int64_t *turn) {
    Pass *pass = lane->pass;
    pthread_mutex_lock(&pass->lock);
    while (*turn != lane->ordinal && !pass->failed) pthread_cond_wait(&pass->changed, &pass->lock);
    bool going = !pass->failed;
    pthread_mutex_unlock(&pass->lock);
    return going;
}

static void end_turn(Lane *lane, int64_t *turn) {
    pthread_mutex_lock(&lane->pass->lock);
    ++*turn;
    pthread_cond_broadcast(&lane->pass->changed);
    pthread_mutex_unlock(&lane->pass->lock);
}

bool lane_await_turn(Lane *lane) {
    lane->awaited = lane->ordinal + 1;
    return await_turn(lane, &lane->pass->turn);
}
void lane_end_turn(Lane *lane) {
    end_turn(lane, &lane->pass->turn);
}
FrameTime lane_time(const Lane *lane) {
    return lane->time;
}

static void forget_frame(Lane *lane) {
    if (lane->spooled)
        spool_give_back(lane->spool, lane->spooled);
    else if (lane->packed)
        lane->pass->root->clip->release(lane->pass->feed, lane->packed);
    lane->spooled = NULL;
    free(lane->unpacking);
    lane->packed = lane->unpacking = NULL;
    for (View *view = lane->views; view; view = view->next) {
        frame_release(&view->frame);
        if (view->machine) machine_forget_given(view->machine);
    }
}

void lane_close(Lane *lane) {
    forget_frame(lane);
    for (View *view = lane->views, *next = NULL; view; view = next) {
        next = view->next;
        machine_destroy(view->machine);
        free(view);
    }
    lane->views = NULL;
}

static ClipStatus read_frame(Lane *lane) {
    Pass *pass = lane->pass;
    if (pass->exhausted) return CLIP_END;
    if (*pass->run->engine->stop) return CLIP_FAILED;
    if (pass->feed && !pass->spool)
        return pass->root->clip->next(pass->feed, &lane->packed, &lane->time, &lane->strand->link);
    int64_t index = pass->next_index++;
    if (index >= pass->end || (!pass->spool && index >= pass->root->length)) return CLIP_END;
    if (!pass->spool) return lane->time = root_time(pass->root, index), CLIP_FRAME;
    ClipStatus status =
        spool_take(lane->spool = pass->spool, index, &lane->strand->link, &lane->spooled, &pass->count);
    if (status == CLIP_FRAME) lane->packed = lane->spooled->packed, lane->time = lane->spooled->time;
    return status;
}

ClipStatus lane_advance(Lane *lane) {
    Pass *pass = lane->pass;
    forget_frame(lane);
    pthread_mutex_lock(&pass->reading);
    lane->ordinal = pass->next_ordinal++;
    ClipStatus status = read_frame(lane);
    if (status == CLIP_FRAME && lane->time.seconds >= pass->to - time_rounding) status = CLIP_END;
    if (status == CLIP_FRAME && pass->first == INT64_MAX && lane->time.seconds >= pass->from - time_rounding)
        pass->first = lane->time.index;
    pass->exhausted = status != CLIP_FRAME;
    pthread_mutex_unlock(&pass->reading);
    return status;
}

static bool start_recipe(const Pass *pass, Cursor *cursor) {
    Stream *recipe = cursor->stream;
    const VarList *vars = &recipe->frames->loop->carried;
    if (!(cursor->carried = calloc((size_t)vars->count + 1, sizeof *cursor->carried))) return false;
    for (int k = 0; k < vars->count; k++)
        cursor->carried[k] = held_share(vars->items[k]->type, recipe->start->caller.vars[vars->items[k]->id]);
    if (pass->checkpoints) checkpoints_restore(pass->checkpoints, recipe->frames, cursor->carried);
    pthread_mutex_lock(&recipe->lock);
    cursor->speaks = !pass->quiet && !recipe->speaking;
    recipe->speaking |= cursor->speaks;
    cursor->spoken = recipe->spoken;
    pthread_mutex_unlock(&recipe->lock);
    return true;
}

static Cursor *cursor_for(Pass *pass, Stream *stream) {
    pthread_mutex_lock(&pass->lock);
    Cursor *cursor = pass->cursors;
    while (cursor && cursor->stream != stream) cursor = cursor->next;
    if (!cursor && (cursor = calloc(1, sizeof *cursor))) {
        *cursor = (Cursor){.next = pass->cursors, .stream = held_share(TYPE_STREAM, (Scalar){.p = stream}).p};
        pass->cursors = cursor;
    }
    bool ready = cursor && (stream->kind != STREAM_RECIPE || cursor->carried || start_recipe(pass, cursor));
    pthread_mutex_unlock(&pass->lock);
    return ready ? cursor : NULL;
}

static View *view_for(Lane *lane, Stream *stream) {
    View *view = lane->views;
    while (view && view->stream != stream) view = view->next;
    if (view) return view;
    Cursor *cursor = cursor_for(lane->pass, stream);
    size_t carried = stream->kind == STREAM_RECIPE ? (size_t)stream->frames->loop->carried.count : 0;
    if (!cursor || !(view = malloc(sizeof *view + 2 * carried * sizeof(Scalar))))
        return error_set(lane->strand->link.error, "out of memory"), NULL;
    *view = (View){
        .next = lane->views, .stream = stream, .cursor = cursor, .ordinal = -1, .entered = -1, .passed = -1};
    return lane->views = view;
}

// Frames before the first wanted one add nothing to the totals.
static bool run_carrying(Lane *lane, View *view) {
    const Loop *loop = view->stream->frames->loop;
    bool early = lane->time.index < lane->pass->first, again = view->passed == lane->ordinal;
    Scalar *vars = view->machine->caller.vars;
    Scalar *carried = again ? view->given + loop->carried.count : view->cursor->carried;
    size_t size = (size_t)loop->carried.count * sizeof *carried;
    if (!again && !await_turn(lane, &view->cursor->turn)) return false;
    if (view->entered == lane->ordinal)
        memcpy(carried, view->given, size);
    else
        memcpy(view->given, carried, size);
    view->entered = lane->ordinal;
    for (int k = 0; k < loop->carried.count; k++) {
        const Var *var = loop->carried.items[k];
        bool stays = early && var_is_total(loop, var);
        machine_set(view->machine, var, stays ? held_share(var->type, carried[k]) : carried[k]);
        if (!stays) carried[k].p = NULL;
    }
    if (eval_range(view->machine, loop->first_carrying, loop->last_carrying->next) == FLOW_FAULT)
        return false;
    for (int k = 0; k < loop->carried.count; k++) {
        const Var *var = loop->carried.items[k];
        if (early && var_is_total(loop, var)) continue;
        carried[k] = vars[var->id];
        vars[var->id].p = NULL;
    }
    if (again) return true;
    view->passed = lane->ordinal;
    if (lane->pass->checkpoints && lane->time.index + 1 >= lane->pass->exact)
        checkpoints_keep(lane->pass->checkpoints, lane->time.index + 1, view->stream->frames, carried);
    end_turn(lane, &view->cursor->turn);
    return true;
}

// The pictures that it carries are changed in place, or lost with the GPU. Another clock's recipe has moved
// on.
static bool can_rewind(const Lane *lane, const View *view) {
    const Stream *stream = view->stream;
    if (stream->root != lane->pass->root) {
        while (stream->kind == STREAM_REPEAT) stream = stream->base;
        return stream == stream->root;
    }
    const VarList *carried = stream->kind == STREAM_RECIPE ? &stream->frames->loop->carried : NULL;
    for (int k = 0; carried && view->entered == lane->ordinal && k < carried->count; k++)
        if (carried->items[k]->type == TYPE_BUFFER || carried->items[k]->type == TYPE_STREAM) return false;
    return true;
}

bool lane_rewind(Lane *lane) {
    if (lane->awaited > lane->ordinal || pulls(lane->pass->run->program)) return false;
    for (const View *view = lane->views; view; view = view->next)
        if (!can_rewind(lane, view)) return false;
    for (View *view = lane->views; view; view = view->next) {
        if (view->stream->root != lane->pass->root) continue;
        frame_release(&view->frame);
        machine_destroy(view->machine);
        view->machine = NULL, view->ordinal = -1;
    }
    return true;
}

bool lane_fuses(const Lane *lane) {
    const Run *run = lane->pass->run;
    return run->engine->jit && (lane->strand->link.on_cpu || !scheduler_may_use_gpu(run->scheduler));
}

// The queue keeps whole only what someone else still holds, so the given planes are let go.
static bool queue_packing(Lane *lane, Machine *machine) {
    Scalar *given = machine->given + 4 * (size_t)lane->direct->port;
    Frame frame = {.tags = machine->given_tags[lane->direct->port]};
    const RowConversion *conversion = NULL;
    for (int k = 0; k < 4; k++) frame.plane[k] = given[k].p;
    if (!(lane->product = lane->sink->pack_rows(lane->sink, &frame, lane->packed, &conversion))) return true;
    bool queued = scheduler_convert(lane->pass->run->scheduler, conversion, frame.plane, &machine->caller);
    for (int k = 0; k < 4; k++) buffer_release(given[k].p), given[k].p = NULL;
    return queued;
}

static bool run_to_end(Lane *lane, const View *view, const Instr *first) {
    bool going = eval_queued(view->machine, first) != FLOW_FAULT &&
                 (!lane->direct || view->machine->dropped || lane->direct->base != view->stream ||
                  queue_packing(lane, view->machine));
    return scheduler_finish(&view->machine->caller, going) && going;
}

// The stream has been computed, unless it is a root that nothing has read yet.
static bool is_dropped(const Lane *lane, const Stream *stream) {
    while (stream->kind == STREAM_PORT || stream->kind == STREAM_REPEAT) stream = stream->base;
    for (const View *view = lane->views; view; view = view->next)
        if (view->stream == stream && view->ordinal == lane->ordinal)
            return view->machine ? view->machine->dropped : view->frame.dropped;
    return false;
}

static bool run_recipe(Lane *lane, View *view) {
    Stream *recipe = view->stream;
    const Loop *loop = recipe->frames->loop;
    Cursor *cursor = view->cursor;
    if (!lane_compute(lane, recipe->base, NULL)) return false;
    if (!view->machine && !(view->machine = machine_create(lane->strand, recipe->start, loop->live_in)))
        return false;
    Machine *machine = view->machine;
    machine->lane = lane, machine->strand = lane->strand, machine->caller.link = &lane->strand->link;
    machine->loud = recipe->start->loud && cursor->speaks && lane->time.index >= cursor->spoken &&
                    lane->time.index >= lane->pass->first;
    machine->recipe = recipe->probed ? recipe->probed : recipe;
    machine->until = recipe->offer ? (int)recipe->offer->imm.i : 0;
    machine->dropped = is_dropped(lane, recipe->base);
    const Instr *first = recipe->frames->body->first;
    const Frame *offered = &machine->offered;
    if (loop->first_carrying && (eval_range(machine, first, loop->first_carrying) == FLOW_FAULT ||
                                 (!offered->plane[0] && !run_carrying(lane, view))))
        return false;
    if (!offered->plane[0] &&
        !run_to_end(lane, view, loop->first_carrying ? loop->last_carrying->next : first))
        return false;
    if (recipe->offer && !offered->plane[0])
        return strand_fault(
                   lane->strand, recipe->offer->span,
                   "a block that reads later frames must run on every frame, but frame %lld skips this one",
                   (long long)lane->time.index),
               false;
    view->frame = frame_share(offered);
    pthread_mutex_lock(&lane->pass->lock);
    if (lane->time.index >= cursor->reached) cursor->reached = lane->time.index + 1;
    pthread_mutex_unlock(&lane->pass->lock);
    return true;
}

static ClipStatus sampler_advance(Sampler *sampler, const Stream *stream) {
    if (sampler->ahead) return CLIP_FRAME;
    ClipStatus status = lane_advance(&sampler->lane);
    if (status == CLIP_END && stream->loops && sampler->lane.ordinal > 0) {
        bool quiet = sampler->pass.quiet;
        sampler->offset += sampler->last_time + 1 / stream->root->fps;
        close_sampler(sampler);
        if (!pass_open(&sampler->pass, sampler->lane.strand, stream->root, PASS_WHOLE)) return CLIP_FAILED;
        sampler->pass.quiet = quiet;
        status = lane_advance(&sampler->lane);
    }
    sampler->ahead = status == CLIP_FRAME;
    return status;
}

// The frames of a caller's clip are evenly spaced, so one that nothing will show need not be asked for.
static bool is_overtaken(const Sampler *sampler, const Stream *stream, double time) {
    const Stream *root = stream->root;
    int64_t next = sampler->lane.time.index + 1;
    return root->clip && root->clip->nimble && !stream->ordered && next < root->length &&
           sampler->offset + (double)next / root->fps <= time + fmin(TIME_SLACK, 0.25 / root->fps);
}

static bool sampler_reach(Sampler *sampler, Stream *stream, double time) {
    bool live = stream->root->clip && stream->root->clip->live;
    for (;;) {
        if (live && sampler->current.plane[0] && sampler->last_time >= time - TIME_SLACK) return true;
        ClipStatus status = sampler_advance(sampler, stream);
        if (status == CLIP_FAILED) return false;
        if (status == CLIP_END)
            return sampler->current.plane[0] ||
                   error_set(sampler->lane.strand->link.error, "one of the streams has no frames");
        if (sampler->current.plane[0] && sampler->offset + sampler->lane.time.seconds > time + TIME_SLACK)
            return true;
        if (is_overtaken(sampler, stream, time)) {
            sampler->ahead = false;
            continue;
        }
        Frame frame;
        if (!lane_compute(&sampler->lane, stream, &frame)) return false;
        frame_release(&sampler->current);
        sampler->current = frame_share(&frame);
        sampler->last_time = sampler->lane.time.seconds;
        sampler->ahead = false;
    }
}

static bool sample(Lane *lane, View *view) {
    Cursor *cursor = view->cursor;
    if (!await_turn(lane, &cursor->turn)) return false;
    Sampler *sampler = cursor->sampler;
    if (!sampler) {
        if (!(sampler = cursor->sampler = calloc(1, sizeof *sampler)))
            return error_set(lane->strand->link.error, "out of memory");
        sampler->lane.pass = &sampler->pass;
        if (!pass_open(&sampler->pass, lane->strand, view->stream->root, PASS_WHOLE)) return false;
        sampler->pass.quiet = lane->pass->quiet;
    }
    sampler->lane.strand = lane->strand;
    if (!sampler_reach(sampler, view->stream, lane->time.seconds)) return pass_fail(&sampler->pass), false;
    view->frame = frame_share(&sampler->current);
    end_turn(lane, &cursor->turn);
    return true;
}

bool lane_find_origin(Lane *lane) {
    const Stream *root = lane->pass->root;
    int64_t number = lane->time.index, count = 0;
    if (root->kind != STREAM_EDIT || lane->spooled) return true;
    while (root->kind == STREAM_EDIT && number >= 0 && number < root->length) {
        const Stream *source = root->sources[number >= root->split];
        number = root->picks[number], root = source->root;
    }
    if (!root->clip || !root->clip->path || number < 0) return true;
    if (!(lane->spool = pull_spool(lane->strand, root))) return false;
    ClipStatus status = spool_take(lane->spool, number, &lane->strand->link, &lane->spooled, &count);
    if (status == CLIP_FRAME) lane->packed = lane->spooled->packed;
    return status != CLIP_FAILED;
}

static bool pick_frame(Lane *lane, const Stream *edit, Frame *frame) {
    int64_t index = lane->time.index;
    for (int64_t number = edit->picks[index];; number--) {
        if (!pull_frame(lane->strand, edit->sources[index >= edit->split], number, frame)) return false;
        if (!frame->dropped || !edit->fills || number <= 0) return true;
        frame_release(frame);
    }
}

static bool fill_view(Lane *lane, View *view) {
    const Stream *stream = view->stream;
    Link *link = &lane->strand->link;
    if (stream->root != lane->pass->root) return sample(lane, view);
    if (stream->kind == STREAM_RECIPE) return run_recipe(lane, view);
    if (stream->kind == STREAM_BLANK) {
        view->frame.tags = stream->tags;
        return frame_black(link, stream->width, stream->height, CELL_BYTE, &view->frame);
    }
    if (stream->kind == STREAM_EDIT) return pick_frame(lane, stream, &view->frame);
    if (lane->spooled) return pull_unpacked(lane->strand, stream, lane->spooled, &view->frame);
    return stream->clip->unpack(lane->pass->feed, lane->pass->run->engine, link, lane->packed, &view->frame);
}

bool lane_compute(Lane *lane, Stream *stream, Frame *frame) {
    bool own_clock = stream->root == lane->pass->root;
    if (own_clock && stream->kind == STREAM_REPEAT) return lane_compute(lane, stream->base, frame);
    // An edit's frame may have been dropped before it.
    if (stream == lane->pass->root && !frame && stream->kind != STREAM_EDIT) return true;
    bool port = own_clock && stream->kind == STREAM_PORT;
    View *view = view_for(lane, port ? stream->base : stream);
    if (!view || (view->ordinal != lane->ordinal && !fill_view(lane, view))) return false;
    view->ordinal = lane->ordinal;
    for (int k = 0; frame && k < 4; k++)
        frame->plane[k] = port ? view->machine->given[4 * stream->port + k].p : view->frame.plane[k];
    if (frame) frame->tags = port ? view->machine->given_tags[stream->port] : view->frame.tags;
    if (frame) frame->dropped = port ? view->machine->dropped : view->frame.dropped;
    return true;
}

static bool takes_rows(Lane *lane, const Stream *stream, const Instr *take) {
    if (stream != lane->pass->root || !stream->clip || !stream->clip->unpack_rows || lane->spooled ||
        !lane_fuses(lane))
        return false;
    if (!lane->unpacking)
        lane->unpacking =
            stream->clip->unpack_rows(lane->pass->feed, lane->packed, &lane->shape, &lane->tags);
    return lane->unpacking && (take->op == OP_TAGS || (take->var->cell == lane->shape.cell &&
                                                       take->imm.i < lane->unpacking->planes));
}

static bool takes_with(Lane *lane, const Stream *stream, const Instr *other, const Instr *take) {
    return other && other->op == OP_TAKE && other->from == take->from && takes_rows(lane, stream, other);
}

// The first of a frame's planes is taken with all that follow it, so that one conversion serves them.
static Flow take_rows(Machine *machine, const Stream *stream, const Instr *take) {
    Lane *lane = machine->lane;
    if (take->op == OP_TAGS) return machine->caller.values[take->id].i = lane->tags, FLOW_ON;
    if (takes_with(lane, stream, take->prev, take)) return FLOW_ON;
    Frame frame = {0};
    bool queued =
        frame_create(machine->caller.link, lane->shape, lane->unpacking->planes, false, &frame) &&
        scheduler_convert(lane->pass->run->scheduler, lane->unpacking, frame.plane, &machine->caller);
    for (const Instr *at = take; queued && takes_with(lane, stream, at, take); at = at->next)
        machine_set(machine, at->var, (Scalar){.p = buffer_share(frame.plane[at->imm.i])});
    frame_release(&frame);
    return queued ? FLOW_ON : FLOW_FAULT;
}

Flow lane_take(Machine *machine, const Instr *take) {
    Stream *stream = stream_in(machine, take);
    if (stream && takes_rows(machine->lane, stream, take)) return take_rows(machine, stream, take);
    Frame frame;
    if (!stream || !lane_compute(machine->lane, stream, &frame)) return FLOW_FAULT;
    if (take->op == OP_TAGS) return machine->caller.values[take->id].i = frame.tags, FLOW_ON;
    Buffer *plane = frame_plane(machine->caller.link, &frame, (int)take->imm.i, take->var->cell);
    machine_set(machine, take->var, (Scalar){.p = plane});
    return plane ? FLOW_ON : FLOW_FAULT;
}
