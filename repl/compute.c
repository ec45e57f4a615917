// Runs a session's programs, and takes what they give into its variables.
#include "repl/session.h"

#include "repl/compose.h"
#include "rt/files.h"
#include "rt/shard.h"
#include "rt/thread.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REPEATS = 200 };
static const double timing_seconds = 1.5;

typedef struct {
    int64_t wanted;
    Frame frame;
    FrameTime time;
} Catch;

typedef struct {
    Session *session;
    Script *script;
    Files files;
    Run run;
    Fault fault;
    Catch *catches; // for each output port
    char **records; // for each output of `main`
    int count;
} Computation;

static bool take(void *context, const Frame *frame, FrameTime time, Link *link) {
    Catch *caught = context;
    if (time.index > caught->wanted) return true;
    if (!frame_to_host(link, frame)) return false;
    frame_release(&caught->frame);
    caught->frame = frame_share(frame);
    caught->time = time;
    return true;
}

static bool keep_record(Computation *c, const char *text, size_t length, Error *error) {
    long index = strtol(text, NULL, 10);
    if (index < 0 || index >= c->count) return true;
    free(c->records[index]);
    return (c->records[index] = strndup(text, length)) || error_set(error, "out of memory");
}

static bool print(void *context, const char *text, size_t length, Error *error) {
    Computation *c = context;
    const JobConsole *console = c->session->console;
    for (const char *end = text + length; text < end;) {
        const char *open = memchr(text, *HELD_MARK, (size_t)(end - text));
        const char *close = open ? memchr(open + 1, *HELD_MARK, (size_t)(end - open - 1)) : NULL;
        if (!console->print(console->context, text, (size_t)((close ? open : end) - text)))
            return error_set(error, "cannot write to standard output: %s", strerror(errno));
        if (close && !keep_record(c, open + 1, (size_t)(close - open - 1), error)) return false;
        text = close ? close + 2 : end;
    }
    return true;
}

static void progress(void *context, int64_t done, int64_t total) {
    const JobConsole *console = ((Computation *)context)->session->console;
    console->progress(console->context, done, total);
}

// The system compiler's code arrives during the repeats, so the best is what a video would get.
static bool repeat(Computation *c) {
    Session *session = c->session;
    double begun = session->first_result = thread_clock();
    c->run.silent = true;
    for (session->repeats = 0; session->repeats < MOST_REPEATS && thread_clock() - begun < timing_seconds;) {
        double start = thread_clock();
        if (!run_program(&c->run, &c->fault)) return false;
        double took = thread_clock() - start;
        if (!session->repeats++ || took < session->best_repeat) session->best_repeat = took;
        scheduler_tick(c->run.scheduler);
    }
    return true;
}

static bool fail(Computation *c) {
    Text text = {0};
    const JobConsole *console = c->session->console;
    if (!c->session->interrupts->stop) job_describe_fault(c->fault.span, &c->fault.error, &text);
    console->report(console->context, text_string(&text));
    text_free(&text);
    return false;
}

// A run over some frames knows nothing of the others, so a program that gathers over a stream gets them all.
static bool run(Computation *c, bool streaming) {
    Session *session = c->session;
    if (!script_prepare(c->script, session->engine.jit != NULL, engine_demands_gpu(&session->engine)))
        return session_fail_script(session);
    const Program *program = c->script->program;
    int64_t position = session->history.state->position.index;
    bool whole = streaming && (ir_contains(program->top, OP_JOIN) || shard_carried(program));
    Outlet *outputs = ARENA_ARRAY(&session->scratch, Outlet, program->outputs.count);
    c->catches = ARENA_ARRAY(&session->scratch, Catch, program->outputs.count);
    c->records = ARENA_ARRAY(&session->scratch, char *, c->count);
    for (int k = 0; k < program->outputs.count; k++) {
        c->catches[k].wanted = position;
        outputs[k] = (Outlet){.receiver = {take, &c->catches[k]}, .port = &program->outputs.items[k]};
    }
    c->run = (Run){.program = program,
                   .engine = &session->engine,
                   .inputs = c->files.inputs,
                   .outputs = outputs,
                   .first_frame = whole ? 0 : position,
                   .end_frame = whole ? INT64_MAX : position + 1,
                   .context = c,
                   .print = print,
                   .progress = progress};
    session_flush(session);
    bool done = files_start(&c->files, &session->engine, &c->fault.error) &&
                (c->run.scheduler = scheduler_create(&session->engine, program, &c->fault.error)) &&
                run_program(&c->run, &c->fault) && (!session->timing || repeat(c));
    scheduler_destroy(c->run.scheduler);
    // An empty report takes the progress bar away.
    session->console->report(session->console->context, "");
    return done || fail(c);
}

static bool assign(Computation *c, int index, Variable variable) {
    State *state = c->session->history.state;
    Held *kept = c->script->options.kept;
    const char *name = variable.held.name;
    if (c->records[index]) held_read(c->records[index], kept, c->count);
    variable.held = kept[index];
    variable.held.name = name;
    const Catch *caught = variable.held.port < 0 ? NULL : &c->catches[variable.held.port];
    bool timed = caught && variable.held.kind == HELD_IMAGE &&
                 (variable.held.stream || c->script->program->outputs.items[variable.held.port].moving);
    if (caught ? !caught->frame.plane[0] || (timed && caught->time.index != caught->wanted)
               : !c->records[index])
        return session_fail(c->session, "'%s' has no frame %" PRId64, name, state->position.index);
    if (timed) state->position = caught->time;
    variable.frame = caught ? caught->frame : (Frame){0};
    // That place is in an input which is about to be closed.
    for (int k = 0; k < 4 && variable.frame.plane[k]; k++) variable.frame.plane[k]->first_use = NULL;
    history_assign(&c->session->history, &variable);
    return true;
}

static void finish(Computation *c) {
    for (int k = 0; c->records && k < c->count; k++) free(c->records[k]);
    for (int k = 0; c->catches && k < c->script->program->outputs.count; k++)
        frame_release(&c->catches[k].frame);
    files_close(&c->files);
}

bool compute_step(Session *session, Step *step, const Variable *inputs) {
    Script *script = session->working;
    Computation c = {.session = session, .script = script, .count = script->entry->outputs.count};
    bool done = files_reserve(&c.files, step->input_count, &c.fault.error);
    for (int k = 0; done && k < step->input_count; k++)
        if (inputs[k].held.kind >= HELD_IMAGE)
            done = (c.files.inputs[c.files.input_count++] = inlet_hold(&inputs[k].frame, &c.fault.error)) !=
                   NULL;
    done = done ? run(&c, false) : fail(&c);
    for (int k = 0, output = 0; done && k < c.count; k++)
        if (script->options.kept[k].kind != HELD_NOTHING) done = assign(&c, k, step->outputs[output++]);
    finish(&c);
    return done;
}

static JobOptions job_of(Session *session, Composition composition) {
    JobOptions options = session->options;
    VECTOR_PUSH(&session->scratch, composition.files, NULL);
    options.script = "<session>";
    options.script_text = composition.text;
    options.files = composition.files.items;
    options.file_count = composition.files.count - 1;
    return options;
}

JobOptions compute_job(Session *session, const Variable *variables, int count) {
    return job_of(session, compose(&session->scratch, &session->history, variables, count, (Wishes){0}));
}

bool compute_again(Session *session, const Variable *variables, int count, bool heard) {
    Composition composition = compose(&session->scratch, &session->history, variables, count,
                                      (Wishes){.frame = session->history.state->position.index});
    JobOptions options = job_of(session, composition);
    Script *script = session_script(session);
    Computation c = {.session = session, .script = script, .count = variables->held.name ? count : 0};
    script->options.kept = ARENA_ARRAY(&script->syntax, Held, count + 1);
    script->options.heard_from = heard ? composition.last_step : UINT32_MAX;
    script->options.frame = session->history.state->position.index;
    script->options.time = (float)session->history.state->position.seconds;
    if (files_read_script(script, &options) != JOB_DONE) return session_fail_script(session);
    bool done =
        (files_open_inputs(&c.files, &options, &session->engine, script, &c.fault.error) || fail(&c)) &&
        (script_lower(script) || session_fail_script(session)) && run(&c, composition.streaming);
    for (int k = 0; done && k < c.count; k++) done = assign(&c, k, variables[k]);
    finish(&c);
    return done;
}
