#include "rt/eval/pass.h"

#include <stdlib.h>

// Containers round times, often to a millisecond.
static const double time_slack = 1e-3;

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
};

bool pass_open(Pass *pass, Strand *strand, const Stream *root, bool selected) {
    const Run *run = strand->run;
    *pass = (Pass){.run = run,
                   .root = root,
                   .end = INT64_MAX,
                   .reading = PTHREAD_MUTEX_INITIALIZER,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .changed = PTHREAD_COND_INITIALIZER};
    if (selected) pass->first = run->first_frame, pass->end = run->end_frame;
    pass->next_index = pass->first > run->program->look_back ? pass->first - run->program->look_back : 0;
    return root->kind == STREAM_BLANK ||
           (pass->feed = root->clip->open(root->clip, pass->next_index, pass->end, strand->link.error));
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
    if (pass->feed) pass->root->clip->close(pass->feed);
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
    return await_turn(lane, &lane->pass->turn);
}
void lane_end_turn(Lane *lane) {
    end_turn(lane, &lane->pass->turn);
}
FrameTime lane_time(const Lane *lane) {
    return lane->time;
}

static void forget_frame(Lane *lane) {
    if (lane->packed) lane->pass->root->clip->release(lane->pass->feed, lane->packed);
    lane->packed = NULL;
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
    if (pass->feed)
        return pass->root->clip->next(pass->feed, &lane->packed, &lane->time, &lane->strand->link);
    int64_t index = pass->next_index++;
    lane->time = (FrameTime){.index = index, .seconds = (double)index / pass->root->fps};
    return index < pass->root->length && index < pass->end ? CLIP_FRAME : CLIP_END;
}

ClipStatus lane_advance(Lane *lane) {
    Pass *pass = lane->pass;
    forget_frame(lane);
    pthread_mutex_lock(&pass->reading);
    lane->ordinal = pass->next_ordinal++;
    ClipStatus status = read_frame(lane);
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
    pthread_mutex_lock(&recipe->lock);
    cursor->speaks = !pass->quiet && !recipe->speaking;
    recipe->speaking |= cursor->speaks;
    cursor->spoken = recipe->spoken > pass->first ? recipe->spoken : pass->first;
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
    if (!cursor || !(view = malloc(sizeof *view)))
        return error_set(lane->strand->link.error, "out of memory"), NULL;
    *view = (View){.next = lane->views, .stream = stream, .cursor = cursor, .ordinal = -1};
    return lane->views = view;
}

// Frames before the first wanted one only fill the history; other carried variables start at that one.
static bool run_carrying(Lane *lane, const View *view) {
    const Loop *loop = view->stream->frames->loop;
    Scalar *vars = view->machine->caller.vars, *carried = view->cursor->carried;
    bool early = lane->time.index < lane->pass->first;
    if (!await_turn(lane, &view->cursor->turn)) return false;
    for (int k = 0; k < loop->carried.count; k++) {
        const Var *var = loop->carried.items[k];
        machine_set(view->machine, var,
                    early && !var->history ? held_share(var->type, carried[k]) : carried[k]);
        if (!early || var->history) carried[k].p = NULL;
    }
    if (eval_range(view->machine, loop->first_carrying, loop->last_carrying->next) != FLOW_ON) return false;
    for (int k = 0; k < loop->carried.count; k++) {
        const Var *var = loop->carried.items[k];
        if (early && !var->history) continue;
        carried[k] = vars[var->id];
        vars[var->id].p = NULL;
    }
    end_turn(lane, &view->cursor->turn);
    return true;
}

static bool run_recipe(Lane *lane, View *view) {
    const Stream *recipe = view->stream;
    const Loop *loop = recipe->frames->loop;
    Cursor *cursor = view->cursor;
    if (!lane_compute(lane, recipe->base, NULL)) return false;
    if (!view->machine && !(view->machine = machine_create(lane->strand, recipe->start, loop->live_in)))
        return false;
    Machine *machine = view->machine;
    machine->lane = lane, machine->strand = lane->strand, machine->caller.link = &lane->strand->link;
    machine->loud = recipe->start->loud && cursor->speaks && lane->time.index >= cursor->spoken;
    if (eval_range(machine, recipe->frames->body->first, loop->first_carrying) != FLOW_ON) return false;
    if (loop->first_carrying &&
        !(run_carrying(lane, view) && eval_range(machine, loop->last_carrying->next, NULL) == FLOW_ON))
        return false;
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
        if (!pass_open(&sampler->pass, sampler->lane.strand, stream->root, false)) return CLIP_FAILED;
        sampler->pass.quiet = quiet;
        status = lane_advance(&sampler->lane);
    }
    sampler->ahead = status == CLIP_FRAME;
    return status;
}

static bool sampler_reach(Sampler *sampler, Stream *stream, double time) {
    bool live = stream->root->clip && stream->root->clip->live;
    for (;;) {
        if (live && sampler->current.plane[0] && sampler->last_time >= time - time_slack) return true;
        ClipStatus status = sampler_advance(sampler, stream);
        if (status == CLIP_FAILED) return false;
        if (status == CLIP_END)
            return sampler->current.plane[0] ||
                   error_set(sampler->lane.strand->link.error, "one of the streams has no frames");
        if (sampler->current.plane[0] && sampler->offset + sampler->lane.time.seconds > time + time_slack)
            return true;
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
        if (!pass_open(&sampler->pass, lane->strand, view->stream->root, false)) return false;
        sampler->pass.quiet = lane->pass->quiet;
    }
    sampler->lane.strand = lane->strand;
    if (!sampler_reach(sampler, view->stream, lane->time.seconds)) return pass_fail(&sampler->pass), false;
    view->frame = frame_share(&sampler->current);
    end_turn(lane, &cursor->turn);
    return true;
}

static bool fill_view(Lane *lane, View *view) {
    const Stream *stream = view->stream;
    Link *link = &lane->strand->link;
    if (stream->root != lane->pass->root) return sample(lane, view);
    if (stream->kind == STREAM_RECIPE) return run_recipe(lane, view);
    if (stream->kind == STREAM_BLANK)
        return frame_black(link, stream->width, stream->height, CELL_BYTE, &view->frame);
    return stream->clip->unpack(lane->pass->feed, lane->pass->run->engine, link, lane->packed, &view->frame);
}

bool lane_compute(Lane *lane, Stream *stream, Frame *frame) {
    bool own_clock = stream->root == lane->pass->root;
    if (own_clock && stream->kind == STREAM_REPEAT) return lane_compute(lane, stream->base, frame);
    if (stream == lane->pass->root && !frame) return true;
    bool port = own_clock && stream->kind == STREAM_PORT;
    View *view = view_for(lane, port ? stream->base : stream);
    if (!view || (view->ordinal != lane->ordinal && !fill_view(lane, view))) return false;
    view->ordinal = lane->ordinal;
    for (int k = 0; frame && k < 4; k++)
        frame->plane[k] = port ? view->machine->given[4 * stream->port + k].p : view->frame.plane[k];
    if (frame) frame->tags = port ? view->machine->given_tags[stream->port] : view->frame.tags;
    return true;
}

Flow lane_take(Machine *machine, const Instr *take) {
    Stream *stream = stream_in(machine, take);
    Frame frame;
    if (!stream || !lane_compute(machine->lane, stream, &frame)) return FLOW_FAULT;
    if (take->op == OP_TAGS) return machine->caller.values[take->id].i = frame.tags, FLOW_ON;
    Buffer *plane = frame_plane(machine->caller.link, &frame, (int)take->imm.i, take->var->cell);
    machine_set(machine, take->var, (Scalar){.p = plane});
    return plane ? FLOW_ON : FLOW_FAULT;
}
