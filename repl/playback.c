#include "repl/playback.h"

#include "rt/engine.h"
#include "rt/eval/yuv.h"
#include "rt/files.h"
#include "rt/thread.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct Playback {
    Sink monitor; // first, as the evaluator passes its address back
    Sink no_table;
    JobOptions options;
    const JobConsole *console;
    bool prints, started;
    atomic_int stop;
    Script script;
    vplang_context *context;
    Files files;
    vplang_instance *instance;
    int dial_ports[MOST_DIALS];
    Reel reel;
    pthread_t thread;
    // The worker's own.
    const Input *input; // the first image or video, or NULL
    const Port *input_port;
    int shown_port; // -1 when the input itself is shown
    int serving;
    double served[MOST_DIALS]; // the values that the checkpoints are for
    Checkpoints *checkpoints;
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
    Text fault;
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

// A video's frame comes after its result, so a result waits for it, or for the next result.
static bool take_output(void *user, int port, vplang_value *value) {
    Playback *p = user;
    if (port != p->shown_port) return true;
    if (!publish(p)) return false;
    const vplang_type *type = vplang_type_of(value);
    p->next = (Shot){.time = {.index = type->frame, .seconds = type->seconds}};
    Error ignored;
    return value_as_rgb(value, &p->next.result, &ignored) && ((p->input && p->input->clip) || publish(p));
}

// A frame of the input, as RGB on the host.
static bool keep_source(const Playback *p, Link *link, const Frame *frame, Frame *kept) {
    frame_release(kept);
    if (!frame_to_host(link, frame)) return false;
    if (!p->input_port->yuv) return *kept = frame_share(frame), true;
    return frame_to_rgb(context_engine(p->context), link, frame, frame->plane[0]->shape.cell, false, kept);
}

static bool take_source(Sink *monitor, Link *link, const Frame *frame, void *packed, FrameTime time) {
    (void)packed;
    Playback *p = (Playback *)monitor;
    if (!keep_source(p, link, frame, p->shown_port < 0 ? &p->next.result : &p->source)) return false;
    if (p->shown_port < 0) p->next.time = time;
    return publish(p);
}

static bool drop_rows(Sink *sink, const char *rows, Error *error) {
    (void)sink, (void)rows, (void)error;
    return true;
}

static bool print(void *context, const char *text, size_t length, Error *error) {
    const Playback *p = context;
    return !p->prints || p->console->print(p->console->context, text, length) ||
           error_set(error, "cannot write to standard output");
}

static bool set_dials(Playback *p, const double *values, vplang_error **failure) {
    bool done = true;
    for (int k = 0; done && k < p->reel.dial_count; k++) {
        bool wide = vplang_port_at(instance_program(p->instance), p->dial_ports[k])->typed;
        vplang_value *value = wide                    ? vplang_double(values[k])
                              : p->reel.dials[k].real ? vplang_float((float)values[k])
                                                      : vplang_integer((int64_t)values[k]);
        done = vplang_set(p->instance, p->dial_ports[k], value, failure) == VPLANG_OK;
        vplang_value_release(value);
    }
    return done;
}

// After a failure of the library, the cause is in `*failure`; otherwise in `error`.
static bool play_once(Playback *p, const double *values, vplang_error **failure, Error *error) {
    bool still = p->input && !p->input->clip;
    const Engine *engine = context_engine(p->context);
    bool done = set_dials(p, values, failure) && files_start(&p->files, engine, error);
    Link link = {engine->memory, engine->gpu, NULL, .error = error};
    done = done && (!still || keep_source(p, &link, &p->input->frame, &p->source));
    link_close(&link);
    done = done && vplang_run(p->instance, failure) == VPLANG_OK;
    if (still && p->shown_port < 0) p->next.result = p->source, p->source = (Frame){0};
    done = done && publish(p);
    shot_release(&p->next);
    frame_release(&p->source);
    for (int k = 0; k < p->files.input_count; k++) inlet_forget_passes(p->files.inputs[k]);
    return done;
}

static void describe_failure(const vplang_error *failure, const Error *error, Text *out) {
    if (failure || *error->message)
        job_describe_error(failure ? failure : &(vplang_error){.report = error->message}, out);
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
        vplang_error *failure = NULL;
        Error error = {""};
        memcpy(values, p->values, sizeof values);
        p->serving = p->request;
        instance_run(p->instance)->first_frame = p->first;
        pthread_mutex_unlock(&p->lock);
        for (int k = 0; k < MOST_DIALS; k++)
            if (values[k] != p->served[k]) p->served[k] = values[k], checkpoints_clear(p->checkpoints);
        bool done = play_once(p, values, &failure, &error);
        pthread_mutex_lock(&p->lock);
        if (await_room(p)) {
            p->status = done ? SHOT_ENDED : SHOT_FAILED;
            text_clear(&p->fault);
            describe_failure(failure, &error, &p->fault);
        }
        vplang_error_release(failure);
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
    if (status == SHOT_FAILED) text_add(messages, text_string(&p->fault)), p->status = SHOT_ENDED;
    pthread_cond_broadcast(&p->changed);
    pthread_mutex_unlock(&p->lock);
    return status;
}

// A dial is a parameter whose default is a plain number, and which need not be a constant, as a depth of
// history must.
static bool find_dials(Playback *p, vplang_error **failure) {
    const vplang_program *program = instance_program(p->instance);
    Reel *reel = &p->reel;
    const vplang_port *port = NULL;
    int count = 0;
    for (int k = 0; count < MOST_DIALS && (port = vplang_port_at(program, k)); k++)
        if (port->initial && port->kind == VPLANG_NUMBER &&
            (vplang_type_of(port->initial)->real ||
             fabsf(vplang_get_float(port->initial, 0)) < (float)INT32_MAX))
            vplang_set(p->instance, p->dial_ports[count++] = k, NULL, NULL);
    if (vplang_prepare(p->instance, failure) != VPLANG_OK) return false;
    for (int k = 0; k < count; k++) {
        if (vplang_is_constant(p->instance, p->dial_ports[k])) continue;
        port = vplang_port_at(program, p->dial_ports[reel->dial_count] = p->dial_ports[k]);
        bool real = vplang_type_of(port->initial)->real;
        double value = vplang_get_double(port->initial, 0);
        reel->dials[reel->dial_count++] = (Dial){port->name, real, value, value};
    }
    return true;
}

// The first picture, or else the first array. A script that only measures has its input shown.
static bool choose_ports(Playback *p, Error *error) {
    const Program *program = instance_run(p->instance)->program;
    for (int k = p->files.input_count - 1; k >= 0; k--) {
        const ReaderInfo *info = inlet_info(p->files.inputs[k]);
        if (info) p->input = inlet_input(p->files.inputs[k]), p->input_port = &p->files.ports[k];
        if (info && info->once) return error_set(error, "a preview seeks, so it cannot read a pipe");
        if (info && !info->still) p->reel.frames = info->frames, p->reel.fps = info->fps;
    }
    const Port *shown = NULL;
    p->shown_port = -1;
    for (int k = 0; k < program->results.count; k++) {
        const Port *type = &program->results.items[k].type;
        if (!port_has_cells(type->kind) || (shown && (shown->kind != PORT_ARRAY || type->kind == PORT_ARRAY)))
            continue;
        shown = type;
        p->shown_port = p->script.entry->inputs.count + p->script.entry->parameters.count + k;
    }
    p->reel.moving = shown ? shown->moving || shown->kind == PORT_STREAM : p->input && p->input->clip;
    return shown || p->input ||
           error_set(error, "there is nothing to preview: the script has no image or array");
}

static bool start(Playback *p, Error *error) {
    if (!choose_ports(p, error)) return false;
    Run *run = instance_run(p->instance);
    run->end_frame = p->options.end_frame;
    run->cache_bytes = (int64_t)p->options.cache_mebibytes << 20;
    run->checkpoints = p->checkpoints = checkpoints_create();
    run->context = p, run->print = print;
    run->lines = job_standard_input();
    if (p->input && p->input->clip) run->monitor = &p->monitor, run->monitored = p->input->clip;
    for (int k = 0; k < run->program->outputs.count; k++)
        if (run->program->outputs.items[k].kind == PORT_TABLE) run->outputs[k] = &p->no_table;
    instance_receive(p->instance, take_output, p);
    int problem = thread_start(&p->thread, work, p);
    return (p->started = !problem) || error_set(error, "cannot start a thread: %s", strerror(problem));
}

static JobStatus prepare(Playback *p, Watcher *watcher, Text *messages) {
    JobStatus status = files_read_script(&p->script, &p->options);
    if (watcher) watcher_add_imports(watcher, &p->script);
    if (status != JOB_DONE) return script_report(&p->script, messages), status;
    if (!files_suit(&p->options, p->script.program, messages)) return JOB_USAGE;
    Error error = {""};
    vplang_error *failure = NULL;
    bool done = (p->context = engine_start(&p->options, console_notes(p->console), NULL, &error)) &&
                engine_require_gpu(p->context, &p->options, &error) &&
                files_open_inputs(&p->files, &p->options, context_engine(p->context), &p->script, &error) &&
                (p->instance = files_connect(&p->files, p->context, &p->script, &failure)) &&
                find_dials(p, &failure);
    if (done) text_add(messages, vplang_warnings(p->instance));
    done = done && start(p, &error);
    if (done && p->options.file_count > p->script.entry->inputs.count)
        text_add(messages, "vpi: a preview writes no files\n");
    describe_failure(failure, &error, messages);
    vplang_error_release(failure);
    return done ? JOB_DONE : JOB_FAULT;
}

Playback *playback_open(const JobOptions *options, const JobConsole *console, bool prints, Watcher *watcher,
                        Text *messages, JobStatus *status) {
    Playback *p = malloc(sizeof *p);
    *status = JOB_FAULT;
    if (!p) return text_add(messages, "vpi: out of memory\n"), NULL;
    *p = (Playback){.monitor.put = take_source,
                    .no_table.add_rows = drop_rows,
                    .options = *options,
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
    if (!p) return;
    pthread_mutex_lock(&p->lock);
    p->stop = 1;
    pthread_cond_broadcast(&p->changed);
    pthread_mutex_unlock(&p->lock);
    if (p->started) pthread_join(p->thread, NULL);
    shot_release(&p->ready);
    checkpoints_destroy(p->checkpoints);
    vplang_instance_release(p->instance);
    files_close(&p->files);
    vplang_context_release(p->context);
    script_free(&p->script);
    text_free(&p->fault);
    free(p);
}
