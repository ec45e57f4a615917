#include "repl/preview/playback.h"

#include "repl/preview/parameters.h"
#include "rt/api/host.h"
#include "rt/job/context.h"
#include "rt/job/files.h"
#include "rt/job/standard_input.h"
#include "rt/thread.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A history of up to so many frames is computed again after a change, so that a paused picture is exact.
enum { SHORT_HISTORY = 8 };

typedef struct {
    Sink sink; // first, as the evaluator passes its address back
    Playback *playback;
} Tap;

// What the latest traversal says of the result.
typedef struct {
    bool known;
    int64_t frames;
    double fps;
    EditPiece *pieces;
    int piece_count;
} Clock;

struct Playback {
    Workspace *workspace;
    pthread_t thread;
    atomic_bool opening;
    // Constant once it is open.
    JobStatus outcome;
    Text messages;
    Script script;
    Files files; // its inputs are those of the footage
    Footage **footage;
    FootageClip *clips;
    vplang_instance *instance;
    int input;         // the first image or video, or -1
    PlaybackInfo info; // the caller's
    // The thread's own.
    Tap result, monitor;
    Sink no_table;
    const Port *shown; // NULL when the input itself is shown
    int serving;
    ControlValue *served;
    const Program *program; // that the checkpoints are of
    bool unproven;          // they have been kept over a change, and no frame has been made from them since
    Checkpoints *set_aside; // such ones, while a run without them is tried
    bool changed;           // the script or a value has, since the last run
    bool diverged;          // they are not what a run from the start would now give
    PreviewFrame next;
    Frame source;
    // Guarded by the lock.
    pthread_mutex_t lock;
    pthread_cond_t signal;
    Checkpoints *checkpoints;
    bool closing, wanted, endless;
    int request; // counts the cues
    Cue cue;
    ControlValue *values;
    float mouse[4];
    bool clicked[2]; // since the last frame began
    PreviewStatus status;
    PreviewFrame ready;
    Clock clock;
    Text fault;
};

void preview_frame_release(PreviewFrame *frame) {
    frame_release(&frame->result);
    frame_release(&frame->source);
}

// Under the lock.
static bool is_served(const Playback *p) {
    return p->request == p->serving && !p->closing;
}

// Waits until the next frame is asked for, so that it is made from the newest picture and pointer.
static bool publish(Playback *p) {
    if (!p->next.result.plane[0]) return true;
    if (checkpoints_misfit(p->checkpoints)) return false;
    RunOptions *run = instance_run_options(p->instance);
    p->next.source = frame_share(&p->source);
    p->unproven = false;
    checkpoints_destroy(p->set_aside), p->set_aside = NULL;
    pthread_mutex_lock(&p->lock);
    if (is_served(p))
        p->ready = p->next, p->next = (PreviewFrame){0}, p->status = PREVIEW_READY, p->wanted = false;
    while (is_served(p) && !p->wanted) pthread_cond_wait(&p->signal, &p->lock);
    for (int k = 0; run->in_order && k < 4; k++)
        run->mouse[k] = k >= 2 && p->clicked[k - 2] ? 1 : p->mouse[k];
    p->clicked[0] = p->clicked[1] = false;
    bool going = is_served(p);
    pthread_mutex_unlock(&p->lock);
    preview_frame_release(&p->next);
    return going;
}

// As RGB on the host.
static bool keep_frame(const Playback *p, Accessor *accessor, const Port *port, const Frame *frame,
                       Frame *kept) {
    frame_release(kept);
    if (!frame_to_host(accessor, frame)) return false;
    if (!port->yuv) return *kept = frame_share(frame), true;
    const Engine *engine = context_engine(p->workspace->context);
    return frame_to_rgb(engine, accessor, frame, frame->plane[0]->shape.cell, false, kept);
}

static bool keep_result(Playback *p, Accessor *accessor, const Port *port, const Frame *frame,
                        FrameTime time) {
    p->next.time = time;
    p->next.type = (Port){.name = "the preview",
                          .kind = port->kind == PORT_ARRAY ? PORT_ARRAY : PORT_IMAGE,
                          .real = port->real,
                          .shallow = port->shallow,
                          .alpha = port->alpha,
                          .unclamped = port->unclamped,
                          .wide = port->wide};
    return keep_frame(p, accessor, port, frame, &p->next.result);
}

// A video's frame comes after its result, so a result waits for it, or for the next result.
static bool take_result(Sink *sink, Accessor *accessor, const Frame *frame, void *packed, FrameTime time) {
    (void)packed;
    Playback *p = ((Tap *)sink)->playback;
    return publish(p) && keep_result(p, accessor, p->shown, frame, time) &&
           (instance_run_options(p->instance)->monitor || publish(p));
}

static bool take_source(Sink *sink, Accessor *accessor, const Frame *frame, void *packed, FrameTime time) {
    (void)packed;
    Playback *p = ((Tap *)sink)->playback;
    const Port *port = &p->files.ports[p->input];
    return (p->shown ? keep_frame(p, accessor, port, frame, &p->source)
                     : keep_result(p, accessor, port, frame, time)) &&
           publish(p);
}

static bool note_clock(Sink *sink, const SinkStart *start, Error *error) {
    Playback *p = ((Tap *)sink)->playback;
    if (sink == &p->monitor.sink && p->shown) return true;
    const char *path = start->feed && !start->retimed ? footage_path_of(start->feed) : NULL;
    EditPiece whole = {path, 0, INFINITY, 0, INFINITY, {1, 1}};
    Edit edit = start->retimed ? start->edit : (Edit){&whole, path != NULL};
    EditPiece *pieces = calloc((size_t)edit.count + 1, sizeof *pieces);
    if (!pieces) return error_set(error, "out of memory");
    for (int k = 0; k < edit.count; k++) pieces[k] = edit.pieces[k];
    pthread_mutex_lock(&p->lock);
    free(p->clock.pieces);
    p->clock = (Clock){true, start->frames, start->fps, pieces, edit.count};
    p->endless = length_is_endless(start->frames);
    pthread_mutex_unlock(&p->lock);
    return true;
}

static bool drop_rows(Sink *sink, const char *rows, Error *error) {
    (void)sink, (void)rows, (void)error;
    return true;
}

static bool drop_prints(void *context, const char *text, size_t length, Error *error) {
    (void)context, (void)text, (void)length, (void)error;
    return true;
}

// The first picture, or else the first array; -1 for a script that only measures, which has its input shown.
static int shown_output(const Program *program) {
    int shown = -1;
    for (int k = program->outputs.count - 1; k >= 0; k--) {
        PortKind kind = program->outputs.items[k].kind;
        if (kind < PORT_ARRAY ||
            (kind == PORT_ARRAY && (shown < 0 || program->outputs.items[shown].kind == PORT_ARRAY)))
            shown = k;
    }
    return shown;
}

// A control that is compiled in gives another program for each value.
static void connect_outputs(Playback *p, Cue cue) {
    RunOptions *run = instance_run_options(p->instance);
    const PortList *outputs = &instance_program(p->instance)->outputs;
    int shown = shown_output(instance_program(p->instance));
    for (int k = 0; k < outputs->count; k++)
        if (outputs->items[k].kind == PORT_TABLE) instance_set_sink(p->instance, k, &p->no_table);
    p->shown = shown < 0 ? NULL : &outputs->items[shown];
    if (p->shown) instance_set_sink(p->instance, shown, &p->result.sink);
    bool monitors = p->input >= 0 && p->clips[p->input].footage && (cue.with_source || !p->shown);
    run->monitor = monitors ? &p->monitor.sink : NULL;
    run->monitored = monitors ? &p->clips[p->input].clip : NULL;
    run->in_order = !cue.overlaps || p->info.live || p->info.reads_mouse;
}

// Returns the former ones. A newer version may be reading them until then.
static Checkpoints *exchange_checkpoints(Playback *p, Checkpoints *others) {
    pthread_mutex_lock(&p->lock);
    Checkpoints *former = p->checkpoints;
    p->checkpoints = others, p->changed = true;
    pthread_mutex_unlock(&p->lock);
    return former;
}

static bool inherit(Playback *p, Checkpoints *from, int64_t frame) {
    Checkpoints *fresh = checkpoints_create();
    if (!fresh) return false;
    p->program = instance_program(p->instance);
    checkpoints_inherit(fresh, p->program, from, frame);
    checkpoints_destroy(exchange_checkpoints(p, fresh));
    return true;
}

// State that is missing is computed from the first frame on. A clock that has no end may have gone too far
// for that, and a live one cannot go back, so they start again instead.
static int64_t prepare_state(Playback *p, Cue cue, bool endless) {
    const Program *program = p->program;
    bool remembers = program->look_back > SHORT_HISTORY;
    p->diverged |= p->changed || p->info.reads_mouse || p->info.live;
    if (cue.resets || (p->changed && !remembers)) checkpoints_clear(p->checkpoints);
    if (p->diverged) checkpoints_forget_after(p->checkpoints, cue.frame);
    int64_t resumed = checkpoints_resume(p->checkpoints, cue.frame);
    p->diverged &= resumed > 0;
    p->unproven = resumed > 0 && (p->unproven || p->changed);
    bool restarts =
        p->info.live
            ? cue.resets || program->indexes || program->look_ahead || (remembers && resumed != cue.frame)
            : endless && p->changed && program->look_back >= LOOK_BACK_UNKNOWN && !resumed;
    p->changed = false;
    if (!restarts) return cue.frame;
    checkpoints_clear(p->checkpoints);
    for (int k = 0; k < p->files.input_count; k++)
        if (footage_is_live(p->footage[k])) footage_rewind(p->footage[k]);
    return p->workspace->options.first_frame;
}

static bool keep_still(Playback *p, Cue cue, Error *error) {
    if (p->input < 0 || p->clips[p->input].footage || (p->shown && !cue.with_source)) return true;
    const Engine *engine = context_engine(p->workspace->context);
    const Port *port = &p->files.ports[p->input];
    const Frame *frame = &file_source_get(p->files.inputs[p->input])->frame;
    Accessor accessor = engine_accessor(engine, error);
    bool kept = p->shown ? keep_frame(p, &accessor, port, frame, &p->source)
                         : keep_result(p, &accessor, port, frame, (FrameTime){0});
    accessor_close(&accessor);
    return kept;
}

// After a failure of the library, the cause is in `*failure`; otherwise in `error`.
static bool play_once(Playback *p, Cue cue, bool endless, vplang_error **failure, Error *error) {
    RunOptions *run = instance_run_options(p->instance);
    run->first_frame = prepare_state(p, cue, endless);
    run->checkpoints = p->checkpoints;
    bool done = keep_still(p, cue, error) && vplang_run(p->instance, failure) == VPLANG_OK && publish(p);
    preview_frame_release(&p->next);
    frame_release(&p->source);
    return done;
}

static bool serve(Playback *p, Cue cue, bool endless, vplang_error **failure, Error *error) {
    if (!parameters_set(&p->script, p->instance, &p->info.controls, p->served, failure, error)) return false;
    if (instance_program(p->instance) != p->program && !inherit(p, p->checkpoints, cue.frame))
        return error_set(error, "out of memory");
    connect_outputs(p, cue);
    if (play_once(p, cue, endless, failure, error)) return true;
    bool cancelled = *failure && (*failure)->status == VPLANG_CANCELLED;
    bool suspect = checkpoints_misfit(p->checkpoints) || (p->unproven && !cancelled);
    Checkpoints *fresh = suspect ? checkpoints_create() : NULL;
    if (!fresh) return false;
    // The state may be at fault. If the script fails without it too, it is kept for a better value.
    p->set_aside = exchange_checkpoints(p, fresh);
    vplang_error_release(*failure);
    *failure = NULL;
    bool done = play_once(p, cue, endless, failure, error);
    if (p->set_aside) checkpoints_destroy(exchange_checkpoints(p, p->set_aside)), p->set_aside = NULL;
    return done;
}

static void describe_failure(const vplang_error *failure, const Error *error, Text *out) {
    if (failure || *error->message) console_describe_error(failure, error, out);
}

static void serve_cues(Playback *p) {
    pthread_mutex_lock(&p->lock);
    while (!p->closing) {
        if (p->serving == p->request) {
            pthread_cond_wait(&p->signal, &p->lock);
            continue;
        }
        for (int k = 0; k < p->info.controls.count; k++)
            if (!control_values_equal(&p->served[k], &p->values[k]))
                p->served[k] = p->values[k], p->changed = true;
        memcpy(instance_run_options(p->instance)->mouse, p->mouse, sizeof p->mouse);
        Cue cue = p->cue;
        bool endless = p->endless;
        p->serving = p->request, p->cue.resets = false;
        instance_resume(p->instance);
        pthread_mutex_unlock(&p->lock);
        vplang_error *failure = NULL;
        Error error = {""};
        bool done = serve(p, cue, endless, &failure, &error);
        pthread_mutex_lock(&p->lock);
        if (is_served(p)) {
            p->status = done ? PREVIEW_ENDED : PREVIEW_FAILED;
            text_clear(&p->fault);
            describe_failure(failure, &error, &p->fault);
        }
        vplang_error_release(failure);
    }
    pthread_mutex_unlock(&p->lock);
}

static bool open_inputs(Playback *p, Error *error) {
    Workspace *workspace = p->workspace;
    const JobOptions *options = &workspace->options;
    const Engine *engine = context_engine(workspace->context);
    const PortList *declared = &p->script.program->inputs;
    Files *files = &p->files;
    size_t room = (size_t)declared->count + 1;
    if (!files_expect_inputs(files, options, declared, error)) return false;
    if (!(p->footage = calloc(room, sizeof(Footage *))) || !(p->clips = calloc(room, sizeof *p->clips)))
        return error_set(error, "out of memory");
    for (int k = 0; k < declared->count && options->file_count; k++, files->input_count++) {
        ReaderOptions reading = files_reader_options(options, engine, k);
        p->footage[k] =
            footage_open(workspace->footage[k], options->files[k], &files->ports[k], &reading, engine, error);
        if (!p->footage[k]) return false;
        footage_release(workspace->footage[k]);
        workspace->footage[k] = footage_share(p->footage[k]);
        files->inputs[k] = footage_file(p->footage[k]);
    }
    return true;
}

// The script was lowered for plain images, and that program is kept for its parameters.
static bool connect_inputs(Playback *p, vplang_error **failure) {
    vplang_context *context = p->workspace->context;
    bool done = (p->instance = files_connect(&p->files, context, &p->script, failure)) != NULL;
    for (int k = p->files.input_count - 1; done && k >= 0; k--) {
        const ReaderInfo *info = file_source_info(p->files.inputs[k]);
        if (info) p->input = k;
        if (info && !info->still) p->info.frames = info->frames, p->info.fps = info->fps;
        if (!file_source_get(p->files.inputs[k])->clip) continue;
        p->info.live |= footage_is_live(p->footage[k]);
        footage_connect(&p->clips[k], p->footage[k], instance_engine(p->instance));
        vplang_value *value = value_of_input(context, &p->files.ports[k], &p->clips[k].input);
        done = vplang_set(p->instance, k, value, failure) == VPLANG_OK;
        vplang_value_release(value);
    }
    return done;
}

static bool prepare_run(Playback *p, Error *error) {
    const JobOptions *options = &p->workspace->options;
    RunOptions *run = instance_run_options(p->instance);
    int shown = shown_output(p->program = instance_program(p->instance));
    const Port *port = shown < 0 ? NULL : &p->program->outputs.items[shown];
    if (!port && p->input < 0)
        return error_set(error, "there is nothing to preview: the script has no image or array");
    p->info.moving = port ? port->moving || port->kind == PORT_STREAM : p->clips[p->input].footage != NULL;
    p->info.reads_mouse = ir_contains(p->program->top, OP_MOUSE);
    job_configure_run(run, options, p->workspace->console);
    run->end_frame = options->end_frame, run->progress = NULL, run->result_line = files_result_line;
    if (!p->workspace->prints) run->print = drop_prints;
    run->lines = standard_input_lines();
    size_t room = (size_t)p->info.controls.count + 1;
    return ((p->values = calloc(room, sizeof *p->values)) && (p->served = calloc(room, sizeof *p->served)) &&
            (p->checkpoints = checkpoints_create())) ||
           error_set(error, "out of memory");
}

static JobStatus prepare(Playback *p) {
    const JobOptions *options = &p->workspace->options;
    JobStatus status = files_read_script(&p->script, options);
    if (status != JOB_DONE) return script_report(&p->script, &p->messages), status;
    if (!files_suit(options, p->script.program, &p->messages)) return JOB_USAGE;
    Error error = {""};
    vplang_error *failure = NULL;
    bool done = job_context_require_gpu(p->workspace->context, options, &error) && open_inputs(p, &error) &&
                connect_inputs(p, &failure) &&
                parameters_find(&p->script, p->instance, &p->info.controls, &failure, &error);
    if (done) text_add(&p->messages, vplang_warnings(p->instance));
    done = done && prepare_run(p, &error);
    if (done && options->file_count > p->script.entry->inputs.count)
        text_add(&p->messages, "vpi: a preview writes no files\n");
    describe_failure(failure, &error, &p->messages);
    vplang_error_release(failure);
    return done ? JOB_DONE : JOB_FAULT;
}

static void *work(void *argument) {
    Playback *p = argument;
    p->outcome = prepare(p);
    p->opening = false;
    if (p->outcome == JOB_DONE) serve_cues(p);
    return NULL;
}

Playback *playback_open(Workspace *workspace) {
    Playback *p = malloc(sizeof *p);
    if (!p) return NULL;
    *p = (Playback){.workspace = workspace,
                    .opening = true,
                    .input = -1,
                    .info.fps = 25,
                    .result = {{.put = take_result, .start = note_clock}, p},
                    .monitor = {{.put = take_source, .start = note_clock}, p},
                    .no_table.add_rows = drop_rows,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .signal = PTHREAD_COND_INITIALIZER,
                    .status = PREVIEW_PENDING};
    if (thread_start(&p->thread, work, p) == 0) return p;
    free(p);
    return NULL;
}

void playback_close(Playback *p) {
    if (!p) return;
    pthread_mutex_lock(&p->lock);
    p->closing = true;
    if (p->request) vplang_cancel(p->instance);
    pthread_cond_broadcast(&p->signal);
    pthread_mutex_unlock(&p->lock);
    pthread_join(p->thread, NULL);
    preview_frame_release(&p->ready);
    checkpoints_destroy(p->checkpoints);
    vplang_instance_release(p->instance);
    for (int k = 0; k < p->files.input_count; k++) footage_release(p->footage[k]);
    script_free(&p->script);
    text_free(&p->messages), text_free(&p->fault);
    free(p->files.ports), free(p->files.inputs), free(p->footage), free(p->clips);
    free(p->info.controls.items), free(p->values), free(p->served);
    free(p->clock.pieces), free((EditPiece *)p->info.sound.pieces), free(p);
}

bool playback_is_opening(const Playback *p) {
    return p->opening;
}

JobStatus playback_outcome(const Playback *p, Text *messages) {
    text_add(messages, text_string(&p->messages));
    return p->outcome;
}

const Script *playback_script(const Playback *p) {
    return &p->script;
}

PlaybackInfo *playback_info(Playback *p) {
    return &p->info;
}

// A file may have been replaced between two versions.
static bool has_same_sizes(const Playback *p, const Playback *older) {
    for (int k = 0; k < p->files.input_count && k < older->files.input_count; k++) {
        const ReaderInfo *now = file_source_info(p->files.inputs[k]),
                         *before = file_source_info(older->files.inputs[k]);
        if (now && before && (now->width != before->width || now->height != before->height)) return false;
    }
    return true;
}

// The thread has had no cue, so it touches nothing of its own.
void playback_inherit(Playback *p, Playback *older, int64_t frame) {
    controls_carry(&older->info.controls, &p->info.controls);
    pthread_mutex_lock(&older->lock);
    if (has_same_sizes(p, older)) inherit(p, older->checkpoints, frame);
    p->changed = true;
    p->endless = older->endless;
    pthread_mutex_unlock(&older->lock);
}

void playback_cue(Playback *p, Cue cue) {
    pthread_mutex_lock(&p->lock);
    cue.resets |= p->cue.resets;
    p->request++, p->cue = cue;
    for (int k = 0; k < p->info.controls.count; k++) p->values[k] = p->info.controls.items[k].value;
    p->status = PREVIEW_PENDING;
    preview_frame_release(&p->ready);
    vplang_cancel(p->instance);
    pthread_cond_broadcast(&p->signal);
    pthread_mutex_unlock(&p->lock);
}

void playback_go_on(Playback *p) {
    pthread_mutex_lock(&p->lock);
    p->wanted |= p->status == PREVIEW_PENDING;
    pthread_cond_broadcast(&p->signal);
    pthread_mutex_unlock(&p->lock);
}

void playback_point(Playback *p, const float mouse[4]) {
    pthread_mutex_lock(&p->lock);
    for (int k = 0; k < 2; k++) p->clicked[k] |= mouse[2 + k] > p->mouse[2 + k];
    memcpy(p->mouse, mouse, sizeof p->mouse);
    pthread_mutex_unlock(&p->lock);
}

// Under the lock.
static void adopt_clock(PlaybackInfo *info, Clock *clock) {
    free((EditPiece *)info->sound.pieces);
    info->frames = length_is_endless(clock->frames) || info->live ? 0 : clock->frames, info->fps = clock->fps;
    info->sound = (Edit){clock->pieces, info->live ? 0 : clock->piece_count};
    *clock = (Clock){0};
}

PreviewStatus playback_take(Playback *p, PreviewFrame *frame, Text *messages) {
    pthread_mutex_lock(&p->lock);
    PreviewStatus status = p->status;
    if (status == PREVIEW_READY) *frame = p->ready, p->ready = (PreviewFrame){0}, p->status = PREVIEW_PENDING;
    if (status == PREVIEW_READY && p->clock.known) adopt_clock(&p->info, &p->clock);
    if (status == PREVIEW_FAILED) text_add(messages, text_string(&p->fault)), p->status = PREVIEW_ENDED;
    pthread_mutex_unlock(&p->lock);
    return status;
}
