// Runs a session's programs, and takes what they give into its variables.
#include "repl/session/session.h"

#include "rt/job/files.h"
#include "rt/job/listing.h"
#include "rt/thread.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_REPEATS = 200 };
static const double timing_seconds = 1.5;

typedef struct {
    Session *session;
    Files files;
    vplang_instance *instance;
    vplang_error *failure; // of the library; without one, the cause is in `error`
    Error error;
    int first_output, count; // among the ports
    int64_t position;
    bool every_frame;
    vplang_value **results;
} Computation;

static bool receive(void *user, int port, vplang_value *value) {
    Computation *c = user;
    vplang_value **result = &c->results[port - c->first_output];
    if (vplang_type_of(value)->frame > c->position) return true;
    vplang_value_release(*result);
    *result = vplang_value_retain(value);
    return true;
}

// The system compiler's code arrives during the repeats, so the best is what a video would get.
static bool repeat(Computation *c) {
    Session *session = c->session;
    double begun = session->first_result = thread_clock();
    instance_run_options(c->instance)->silent = true;
    for (session->repeats = 0; session->repeats < MOST_REPEATS && thread_clock() - begun < timing_seconds;) {
        double start = thread_clock();
        if (vplang_run(c->instance, &c->failure) != VPLANG_OK) return false;
        double took = thread_clock() - start;
        if (!session->repeats++ || took < session->best_repeat) session->best_repeat = took;
    }
    return true;
}

static bool fail(Computation *c) {
    Text text = {0};
    const JobConsole *console = c->session->console;
    session_flush(c->session);
    if (!c->session->interrupts->stop) console_describe_error(c->failure, &c->error, &text);
    console->report(console->context, text_string(&text));
    text_free(&text);
    return false;
}

// Makes an instance of the working script, with the files that have been opened.
static bool connect(Computation *c) {
    Session *session = c->session;
    const Function *entry = session->working->entry;
    FrameTime position = session->undo.state->position;
    c->first_output = entry->inputs.count + entry->parameters.count;
    c->results = ARENA_ARRAY(&session->scratch, vplang_value *, entry->outputs.count);
    c->count = entry->outputs.count;
    c->position = position.index;
    if (!(c->instance = files_connect(&c->files, session->context, session->working, &c->failure)))
        return false;
    vplang_set_time(c->instance, position.index, position.seconds);
    instance_receive(c->instance, receive, c);
    return true;
}

// Each step to another frame makes the program anew, so it is known again by its text.
static Checkpoints *find_checkpoints(const Computation *c, const Program *program) {
    Session *session = c->session;
    Text text = {0};
    listing_write(program, JOB_EMIT_IR, &text);

    if (!session->checkpoints) session->checkpoints = checkpoints_create();
    if (text.failed || strcmp(text_string(&text), text_string(&session->checkpointed)) != 0)
        checkpoints_clear(session->checkpoints);
    text_free(&session->checkpointed);
    session->checkpointed = text;
    return session->checkpoints;
}

// A run over some frames has only their totals, so a program that gathers over a stream gets them all.
static bool run(Computation *c, bool streaming) {
    Session *session = c->session;
    if (vplang_prepare(c->instance, &c->failure) != VPLANG_OK) return false;
    const Program *program = instance_program(c->instance);
    RunOptions *run = instance_run_options(c->instance);
    if (!c->every_frame && (!streaming || !ir_contains(program->top, OP_JOIN)))
        run->first_frame = c->position, run->end_frame = c->position + 1;
    run->must_end = c->every_frame, run->endless_stop = c->every_frame ? 0 : c->position + 1;
    if (session->stepping && checkpoints_suit(program)) run->checkpoints = find_checkpoints(c, program);
    job_configure_run(run, &session->options, session->console);
    session_flush(session);
    bool done = files_start(&c->files, context_engine(session->context), &c->error) &&
                vplang_run(c->instance, &c->failure) == VPLANG_OK && (!session->timing || repeat(c));
    // An empty report takes the progress bar away.
    session->console->report(session->console->context, "");
    return done;
}

static bool assign(Computation *c, int index, Variable variable) {
    const Port *port = &instance_program(c->instance)->results.items[index].type;
    bool timed = port->kind == PORT_STREAM || (port->kind == PORT_IMAGE && port->moving);
    variable.value = c->results[index];
    if (variable.value) variable.type = *vplang_type_of(variable.value);
    if (!variable.value || (timed && variable.type.frame != c->position))
        return session_fail(c->session, "'%s' has no frame %" PRId64, variable.name, c->position);
    if (timed) c->session->undo.state->position.seconds = variable.type.seconds;
    if (!c->session->stepping && strcmp(variable.name, "_") != 0) checkpoints_clear(c->session->checkpoints);
    undo_assign(&c->session->undo, &variable);
    return true;
}

static void finish(Computation *c) {
    for (int k = 0; k < c->count; k++) vplang_value_release(c->results[k]);
    vplang_instance_release(c->instance);
    vplang_error_release(c->failure);
    files_close(&c->files);
}

bool compute_step(Session *session, Step *step, const Variable *inputs) {
    Computation c = {.session = session};
    bool done = connect(&c);
    for (int k = 0, input = 0, parameter = session->working->entry->inputs.count;
         done && k < step->input_count; k++)
        done = vplang_fix(c.instance, inputs[k].type.kind >= VPLANG_IMAGE ? input++ : parameter++,
                          inputs[k].value, &c.failure) == VPLANG_OK;
    done = (done && run(&c, false)) || fail(&c);
    for (int k = 0, output = 0; done && k < c.count; k++)
        if (vplang_output_type(c.instance, c.first_output + k).kind != VPLANG_UNKNOWN)
            done = assign(&c, k, step->outputs[output++]);
    finish(&c);
    return done;
}

static JobOptions job_of(Session *session, Chain chain) {
    JobOptions options = session->options;
    VECTOR_PUSH(&session->working->syntax, chain.files, NULL);
    options.script = NULL;
    options.parsed = session->working;
    options.files = chain.files.items;
    options.file_count = chain.files.count - 1;
    return options;
}

bool compute_job(Session *session, const Variable *variable, JobOptions *job) {
    Chain chain;
    if (!chain_steps(session, variable, 1, 0, false, &chain)) return false;
    *job = job_of(session, chain);
    return true;
}

bool compute_again(Session *session, const Variable *variables, int count, bool prints) {
    Chain chain;
    if (!chain_steps(session, variables, count, session->undo.state->position.index, prints, &chain))
        return false;
    JobOptions options = job_of(session, chain);
    if (!script_lower(session->working)) return session_fail_script(session);
    Computation c = {.session = session};
    bool done =
        files_open_inputs(&c.files, &options, context_engine(session->context), session->working, &c.error);
    // A later entry may ask for them.
    for (int k = 0; k < c.files.input_count; k++)
        c.files.ports[k].tagged = c.files.ports[k].kind != PORT_ARRAY;
    done = (done && connect(&c) && run(&c, chain.streaming)) || fail(&c);
    for (int k = 0; done && k < c.count; k++) done = assign(&c, k, variables[k]);
    finish(&c);
    return done;
}

bool compute_each_frame(Session *session, const Variable *variable,
                        bool (*take)(void *user, int port, vplang_value *value), void *user) {
    Chain chain;
    if (!chain_steps(session, variable, 1, 0, false, &chain)) return false;
    if (chain.streaming && variable->type.kind != VPLANG_TABLE)
        return session_fail(session,
                            "'%s' comes after a step over a whole stream, so only its last value is "
                            "known; emit it into a table",
                            variable->name);
    JobOptions options = job_of(session, chain);
    if (!script_lower(session->working)) return session_fail_script(session);
    Computation c = {.session = session, .every_frame = true};
    bool done =
        files_open_inputs(&c.files, &options, context_engine(session->context), session->working, &c.error) &&
        connect(&c);
    if (done) instance_receive(c.instance, take, user);
    done = (done && run(&c, false)) || fail(&c);
    finish(&c);
    return done;
}
