// A session's life, and the one place where its entries begin and end.
#include "repl/session/session.h"

#include "rt/job/context.h"

#include <errno.h>
#include <stdlib.h>

static bool start_empty(Session *session, const char *text) {
    (void)text;
    return session->undo.changed = true;
}

bool session_open(Session *session, Error *error) {
    session->undo.on_full = session->scratch.on_full = session->settings.on_full = &session->full;
    session->options.stop = &session->interrupts->stop;
    session->pictures = terminal_default_mode();
    return (session->context =
                job_context_create(&session->options, console_notes(session->console), NULL, error)) &&
           (session_do(session, start_empty, "") || error_set(error, "out of memory"));
}

static void drop_script(Script **script) {
    if (*script) script_free(*script);
    free(*script);
    *script = NULL;
}

void session_close(Session *session) {
    drop_script(&session->latest);
    undo_free(&session->undo);
    checkpoints_destroy(session->checkpoints);
    text_free(&session->checkpointed);
    vplang_context_release(session->context);
    arena_free(&session->settings);
    text_free(&session->reply);
    text_free(&session->previous);
}

Script *session_script(Session *session) {
    drop_script(&session->working);
    Script *script = session->working = calloc(1, sizeof *script);
    if (!script) longjmp(session->full, 1);
    script->syntax.on_full = &session->full;
    script->diag.arena = &script->syntax;
    script->stop = session->options.stop;
    script->options.bounds = session->options.bounds;
    script->options.floats = session->options.floats;
    return script;
}

void session_say(Session *session, const char *format, ...) {
    va_list args;
    va_start(args, format);
    text_vformat(&session->reply, format, args);
    va_end(args);
}

void session_flush(Session *session) {
    const JobConsole *console = session->console;
    Text *reply = &session->reply;
    if (reply->length && !console->print(console->context, reply->chars, reply->length) &&
        !session->leaving) {
        console_note(session->console,
                     errno == EPIPE ? "standard output is closed" : "cannot write to standard output");
        session->leaving = session->failed = true;
    }
    text_free(reply);
}

bool session_fail(Session *session, const char *format, ...) {
    Text text = {0};
    va_list args;
    va_start(args, format);
    text_vformat(&text, format, args);
    va_end(args);
    session_flush(session);
    if (!session->interrupts->stop) console_note(session->console, text_string(&text));
    text_free(&text);
    return false;
}

void session_report(Session *session) {
    Text text = {0};
    session_flush(session);
    script_report(session->working, &text);
    if (text.length && !session->interrupts->stop)
        session->console->report(session->console->context, text_string(&text));
    text_free(&text);
}

bool session_fail_script(Session *session) {
    session_report(session);
    return false;
}

static bool attempt(Session *session, Action *action, const char *text) {
    if (setjmp(session->full)) return console_note(session->console, "out of memory"), false;
    undo_begin(&session->undo);
    session->stepping = false;
    return action(session, text);
}

bool session_do(Session *session, Action *action, const char *text) {
    const State *before = session->undo.state;
    bool done = attempt(session, action, text);
    if (session->undo.state != before) undo_end(&session->undo, done);
    session_flush(session);
    drop_script(&session->working);
    arena_free(&session->scratch);
    session->timing = false;
    session->interrupted = atomic_exchange(&session->interrupts->stop, 0);
    if (session->interrupted && !done) console_note(session->console, "interrupted");
    context_unload_gpu_code(session->context);
    session->failed |= !done;
    session->leaving |= session->interrupts->leaving;
    return done;
}
