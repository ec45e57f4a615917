#include "repl/playback.h"

#include "repl/bitmap.h"
#include "rt/engine.h"
#include "rt/eval/run.h"
#include "rt/files.h"
#include "rt/thread.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct Playback {
    JobOptions options;
    const JobConsole *console;
    bool prints, started;
    atomic_int stop;
    Script script;
    Engine engine;
    Files files;
    Knob knobs[MOST_DIALS];
    Reel reel;
    Run run;
    pthread_t thread;
    // The worker's own.
    int shown_port, source_port, serving;
    int64_t counted;
    Shot next;
    Frame source;
    // Guarded by the lock.
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int request; // counts the seeks
    int64_t first;
    double values[MOST_DIALS];
    ShotStatus status;
    Shot ready;
    Fault fault;
};

void shot_release(Shot *shot) {
    frame_release(&shot->result);
    frame_release(&shot->source);
}

Reel *playback_reel(Playback *playback) {
    return &playback->reel;
}

// Under the lock. False when what is being computed is no longer wanted.
static bool await_room(Playback *p) {
    while (p->status == SHOT_READY && p->request == p->serving && !p->stop)
        pthread_cond_wait(&p->changed, &p->lock);
    return p->request == p->serving && !p->stop;
}

static bool publish(Playback *p) {
    if (!p->next.result.plane[0]) return true;
    p->next.source = frame_share(&p->source);
    pthread_mutex_lock(&p->lock);
    bool wanted = await_room(p);
    if (wanted) p->ready = p->next, p->next = (Shot){0}, p->status = SHOT_READY;
    pthread_mutex_unlock(&p->lock);
    shot_release(&p->next);
    return wanted;
}

static bool fetch(const Frame *frame, Link *link, Frame *copy) {
    if (!frame_to_host(link, frame)) return false;
    frame_release(copy);
    *copy = frame_share(frame);
    return true;
}

// A frame's source comes after its result, so a result waits for it, or for the next result.
static bool take_result(void *context, const Frame *frame, FrameTime time, Link *link) {
    Playback *p = context;
    if (!publish(p) || !fetch(frame, link, &p->next.result)) return false;
    // An array comes without a time, so arrays are counted.
    if (frame_is_array(frame))
        time = (FrameTime){.index = p->counted, .seconds = (double)p->counted / p->reel.fps};
    p->counted++;
    p->next.time = time;
    return p->source_port >= 0 || publish(p);
}

static bool take_source(void *context, const Frame *frame, FrameTime time, Link *link) {
    Playback *p = context;
    if (!fetch(frame, link, &p->source)) return false;
    if (p->next.result.plane[0] && frame_is_array(&p->next.result)) p->next.time = time;
    return publish(p);
}

static bool take_other(void *context, const Frame *frame, FrameTime time, Link *link) {
    (void)context, (void)frame, (void)time, (void)link;
    return true;
}

static bool print(void *context, const char *text, size_t length, Error *error) {
    const Playback *p = context;
    return !p->prints || p->console->print(p->console->context, text, length) ||
           error_set(error, "cannot write to standard output");
}

static void progress(void *context, int64_t done, int64_t total) {
    (void)context, (void)done, (void)total;
}

static bool set_knobs(Playback *p, const double *values, Error *error) {
    Link link = {p->engine.memory, p->engine.gpu, NULL, error, NULL};
    Inlet **knobs = p->files.inputs + p->script.entry->inputs.count;
    bool made = true;
    for (int k = 0; made && k < p->reel.dial_count; k++) {
        bool real = p->knobs[k].real;
        Frame cell = {
            {buffer_create(&link, shape_make(real ? CELL_FLOAT : CELL_INT, 1, (int64_t[]){1}), false)}};
        made = cell.plane[0] && buffer_to_host(&link, cell.plane[0], 0);
        if (made && real) *(float *)cell.plane[0]->host.bytes = (float)values[k];
        if (made && !real) *(int32_t *)cell.plane[0]->host.bytes = (int32_t)values[k];
        inlet_close(knobs[k]);
        knobs[k] = made ? inlet_hold(&cell, error) : NULL;
        made = knobs[k] != NULL;
        frame_release(&cell);
    }
    link_close(&link);
    return made;
}

static bool play_once(Playback *p, const double *values, Fault *fault) {
    bool done = set_knobs(p, values, &fault->error) && files_start(&p->files, &p->engine, &fault->error) &&
                run_program(&p->run, fault) && publish(p);
    shot_release(&p->next);
    frame_release(&p->source);
    for (int k = 0; k < p->script.entry->inputs.count; k++) inlet_forget_passes(p->files.inputs[k]);
    return done;
}

static void *work(void *argument) {
    Playback *p = argument;
    pthread_mutex_lock(&p->lock);
    while (!p->stop) {
        if (p->serving == p->request) {
            pthread_cond_wait(&p->changed, &p->lock);
            continue;
        }
        double values[MOST_DIALS];
        Fault fault = {0};
        memcpy(values, p->values, sizeof values);
        p->serving = p->request;
        p->run.first_frame = p->counted = p->first;
        pthread_mutex_unlock(&p->lock);
        bool done = play_once(p, values, &fault);
        pthread_mutex_lock(&p->lock);
        if (await_room(p)) p->status = done ? SHOT_ENDED : SHOT_FAILED, p->fault = fault;
    }
    pthread_mutex_unlock(&p->lock);
    return NULL;
}

void playback_seek(Playback *p, int64_t frame) {
    pthread_mutex_lock(&p->lock);
    p->request++;
    p->first = frame;
    for (int k = 0; k < p->reel.dial_count; k++) p->values[k] = p->reel.dials[k].value;
    p->status = SHOT_PENDING;
    shot_release(&p->ready);
    pthread_cond_broadcast(&p->changed);
    pthread_mutex_unlock(&p->lock);
}

ShotStatus playback_take(Playback *p, Shot *shot, Text *messages) {
    pthread_mutex_lock(&p->lock);
    ShotStatus status = p->status;
    if (status == SHOT_READY) *shot = p->ready, p->ready = (Shot){0}, p->status = SHOT_PENDING;
    if (status == SHOT_FAILED)
        job_describe_fault(p->fault.span, &p->fault.error, messages), p->status = SHOT_ENDED;
    pthread_cond_broadcast(&p->changed);
    pthread_mutex_unlock(&p->lock);
    return status;
}

// Only a plain number has a value that is known before the program runs.
static bool dial_for(const Script *script, const Binding *parameter, Dial *dial) {
    const Expr *value = parameter->value;
    for (int k = 0; k < script->options.settings.count; k++)
        if (strcmp(script->options.settings.items[k].name, parameter->name) == 0)
            value = script->options.settings.items[k].value;
    if (!value) return false;
    double sign = value->kind == EXPR_UNARY && value->op == OPERATOR_SUB ? -1 : 1;
    if (sign < 0) value = value->left;
    if (value->kind != EXPR_FLOAT && value->kind != EXPR_INT) return false;
    double number = sign * (value->kind == EXPR_FLOAT ? (double)value->real : (double)value->integer);
    *dial = (Dial){parameter->name, value->kind == EXPR_FLOAT, number, number};
    return dial->real || fabs(number) < INT32_MAX;
}

static bool lower_with(Playback *p, int knobs) {
    p->script.options.knob_count = knobs;
    p->script.diag = p->script.parsed;
    return script_lower(&p->script);
}

// A parameter that must be a constant, such as a depth of history, stays one.
static bool lower(Playback *p) {
    const BindingList *parameters = &p->script.entry->parameters;
    Reel *reel = &p->reel;
    p->script.options.knobs = p->knobs;
    p->script.options.gives_source = true;
    for (int k = 0; k < parameters->count && reel->dial_count < MOST_DIALS; k++) {
        Dial *dial = &reel->dials[reel->dial_count];
        if (!dial_for(&p->script, &parameters->items[k], dial)) continue;
        p->knobs[reel->dial_count] = (Knob){dial->name, dial->real};
        reel->dial_count += lower_with(p, reel->dial_count + 1);
    }
    return lower_with(p, reel->dial_count) &&
           script_prepare(&p->script, p->engine.jit != NULL, engine_demands_gpu(&p->engine));
}

static bool choose_ports(Playback *p, Error *error) {
    const Program *program = p->script.program;
    int own = program->outputs.count;
    p->shown_port = p->source_port = -1;
    for (int k = p->script.entry->inputs.count - 1; k >= 0; k--) {
        const ReaderInfo *info = inlet_info(p->files.inputs[k]);
        if (info) p->source_port = (own = program->outputs.count - 1);
        if (info && info->once) return error_set(error, "a preview seeks, so it cannot read a pipe");
        if (info && !info->still) p->reel.frames = info->frames, p->reel.fps = info->fps;
    }
    for (int k = 0; k < own; k++)
        if (p->shown_port < 0 || (program->outputs.items[p->shown_port].kind == PORT_ARRAY &&
                                  program->outputs.items[k].kind != PORT_ARRAY))
            p->shown_port = k;
    // A script that only measures has its input shown.
    if (p->shown_port < 0) p->shown_port = p->source_port, p->source_port = -1;
    if (p->shown_port < 0)
        return error_set(error, "there is nothing to preview: the script has no image or array");
    const Port *shown = &program->outputs.items[p->shown_port];
    p->reel.moving = shown->moving || shown->kind == PORT_STREAM;
    return true;
}

static bool start(Playback *p, Error *error) {
    const Program *program = p->script.program;
    if (!choose_ports(p, error) || !files_reserve(&p->files, program->inputs.count, error)) return false;
    p->files.input_count = program->inputs.count;
    if (!(p->run.outputs = calloc((size_t)program->outputs.count, sizeof(Outlet))))
        return error_set(error, "out of memory");
    for (int k = 0; k < program->outputs.count; k++)
        p->run.outputs[k] = (Outlet){.receiver = {k == p->shown_port    ? take_result
                                                  : k == p->source_port ? take_source
                                                                        : take_other,
                                                  p},
                                     .port = &program->outputs.items[k]};
    p->run = (Run){.program = program,
                   .engine = &p->engine,
                   .scheduler = scheduler_create(&p->engine, program, error),
                   .inputs = p->files.inputs,
                   .outputs = p->run.outputs,
                   .end_frame = p->options.end_frame,
                   .context = p,
                   .print = print,
                   .progress = progress};
    if (!p->run.scheduler) return false;
    int problem = thread_start(&p->thread, work, p);
    return (p->started = !problem) || error_set(error, "cannot start a thread: %s", strerror(problem));
}

static JobStatus prepare(Playback *p, Watcher *watcher, Text *messages) {
    Error error = {""};
    JobStatus status = files_read_script(&p->script, &p->options);
    if (watcher) watcher_add_imports(watcher, &p->script);
    if (status == JOB_DONE && !files_suit(&p->options, p->script.program, messages)) return JOB_USAGE;
    if (status == JOB_DONE && !(engine_start(&p->engine, &p->options, console_notes(p->console), &error) &&
                                engine_require_gpu(&p->engine, &error) &&
                                files_open_inputs(&p->files, &p->options, &p->engine, &p->script, &error) &&
                                lower(p) && start(p, &error)))
        status = JOB_FAULT;
    script_report(&p->script, messages);
    if (status == JOB_DONE && p->options.file_count > p->script.entry->inputs.count)
        text_add(messages, "vpi: a preview writes no files\n");
    if (status != JOB_DONE && *error.message) job_describe_fault((Span){0}, &error, messages);
    return status;
}

Playback *playback_open(const JobOptions *options, const JobConsole *console, bool prints, Watcher *watcher,
                        Text *messages, JobStatus *status) {
    Playback *p = malloc(sizeof *p);
    *status = JOB_FAULT;
    if (!p) return text_add(messages, "vpi: out of memory\n"), NULL;
    *p = (Playback){.options = *options,
                    .console = console,
                    .prints = prints,
                    .reel.fps = 25,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .changed = PTHREAD_COND_INITIALIZER,
                    .status = SHOT_PENDING};
    p->options.action = JOB_PREVIEW;
    p->options.stop = &p->stop;
    p->options.repeat = 0, p->options.stats = false, p->options.trace = NULL;
    if ((*status = prepare(p, watcher, messages)) == JOB_DONE) return p;
    playback_close(p);
    return NULL;
}

void playback_close(Playback *p) {
    Error ignored;
    if (!p) return;
    pthread_mutex_lock(&p->lock);
    p->stop = 1;
    pthread_cond_broadcast(&p->changed);
    pthread_mutex_unlock(&p->lock);
    if (p->started) pthread_join(p->thread, NULL);
    shot_release(&p->ready);
    scheduler_destroy(p->run.scheduler);
    files_close(&p->files);
    engine_stop(&p->engine, &ignored);
    script_free(&p->script);
    free(p->run.outputs), free(p);
}
