#include "repl/session/commands.h"

#include "repl/preview/player.h"
#include "repl/session/words.h"
#include "rt/job/choices.h"
#include "rt/job/listing.h"
#include "rt/thread.h"

#include <string.h>

static const Variable *one_picture(Session *session, const char *command, const char *text) {
    const char *name = command_word(session, &text);
    if (name && *text) return command_misused(session), NULL;
    const Variable *variable = command_variable(session, name);
    if (!variable || variable_is_picture(variable)) return variable;
    return session_fail(session, ":%s takes an image or an array, and '%s' is neither", command, name), NULL;
}

static bool show(Session *session, const char *text) {
    const char *first = command_word(session, &text), *second = command_word(session, &text);
    if (second && *text) return command_misused(session);
    const Variable *variable = command_variable(session, first);
    const Variable *other = variable && second ? command_variable(session, second) : NULL;
    return variable && (other || !second) && show_values(session, variable, other);
}

static bool histogram(Session *session, const char *text) {
    const Variable *variable = one_picture(session, "hist", text);
    return variable && show_histogram(session, variable);
}

static bool play(Session *session, const char *text) {
    const Variable *variable = one_picture(session, "play", text);
    JobOptions job;
    if (!variable || !compute_job(session, variable, &job)) return false;
    Preview preview = {&job,
                       session->console,
                       session->interrupts,
                       session->pictures,
                       variable->name,
                       .position = variable->moving ? session->undo.state->position.index : 0};
    JobStatus status = player_run(&preview);
    return status == JOB_DONE || status == JOB_INTERRUPTED;
}

static bool load(Session *session, const char *text) {
    const char *path = command_path(session, text);
    return path ? entry_load(session, path) : command_misused(session);
}

static bool list_names(Session *session, const char *text) {
    (void)text;
    const State *state = session->undo.state;
    for (int k = 0; k < state->definitions.count; k++) {
        const Defined *definition = state->definitions.items[k];
        if (definition->kind == ITEM_FUNCTION)
            session_say(session, "%s: function\n", definition->name);
        else
            session_say(session, "%s\n", definition->source.text);
    }
    for (int k = 0; k < state->variables.count; k++) show_summary(session, &state->variables.items[k]);
    return true;
}

static bool measure(Session *session, const char *text) {
    double start = thread_clock();
    session->timing = true;
    session->repeats = 0;
    if (!*text) return session_say(session, "the last entry took %.2f ms\n", 1e3 * session->took), true;
    if (!entry_evaluate(session, text)) return false;
    if (session->repeats) session->took = session->first_result - start;
    session_say(session, "first result in %.2f ms", 1e3 * session->took);
    if (session->repeats)
        session_say(session, "; then %.3f ms, the best of %d", 1e3 * session->best_repeat, session->repeats);
    session_say(session, "\n");
    return true;
}

static bool describe(Session *session, JobAction action, const char *code) {
    if (*code && !entry_compile(session, code)) return false;
    Script *script = session->latest;
    if (!script) return session_fail(session, "no block has run yet; give the command some code");
    if (!script_lower(script) ||
        !script_prepare(script, true, engine_demands_gpu(context_engine(session->context))))
        return session_fail(session, "out of memory");
    listing_write(script->program, action, &session->reply);
    return true;
}

static bool explain(Session *session, const char *text) {
    return describe(session, JOB_EXPLAIN, text);
}

static bool emit(Session *session, const char *text) {
    const char *rest = text, *word = command_word(session, &rest);
    // A form's name may also be a variable that starts the code.
    bool code = *rest && strchr(">@=[", *rest) && word && strcmp(word, "cuda") != 0;
    int form = word && !code ? choice_find(EMIT_CHOICES, word) : -1;
    // A session keeps no log of the passes.
    if (form < 0 || JOB_EMIT_C + form == JOB_EMIT_PASSES) return describe(session, JOB_EMIT_C, text);
    return describe(session, (JobAction)(JOB_EMIT_C + form), rest);
}

static bool command_undo(Session *session, const char *text) {
    (void)text;
    checkpoints_clear(session->checkpoints);
    return undo_step_back(&session->undo) || session_fail(session, "there is nothing more to undo");
}

static bool quit(Session *session, const char *text) {
    (void)text;
    return session->leaving = true;
}

static Action help;

static const ReplCommand commands[] = {
    {"open", "[NAME] FILE", command_open, TAKES_NAME_AND_PATH,
     "read an image, a video or an array; NAME may have a type"},
    {"save", "NAME FILE", command_save, TAKES_NAME_AND_PATH,
     "write one, or a table; a video file gets every frame"},
    {"load", "FILE", load, TAKES_PATH, "take a script's definitions, and run its statements"},
    {"show", "[NAME [NAME]]", show, TAKES_NAMES, "show a value, or two side by side"},
    {"play", "[NAME]", play, TAKES_NAMES, "play a video; ? lists the keys"},
    {"frame", "[N]", command_frame, TAKES_NOTHING, "move every video, and all made from one, to frame N"},
    {"set", "[NAME VALUE]", command_set, TAKES_SETTING, "change a number and all made from it, or a setting"},
    {"hist", "[NAME]", histogram, TAKES_NAMES, "draw a histogram"},
    {"plot", "NAME [COLUMN...]", command_plot, TAKES_NAMES,
     "plot an array, a table, or a number over a clip's frames"},
    {"vars", "", list_names, TAKES_NOTHING, "list the definitions and variables"},
    {"time", "[CODE]", measure, TAKES_NAMES, "time the code, or say what the last entry took"},
    {"explain", "[CODE]", explain, TAKES_NAMES, "say how its blocks run, or the last that ran"},
    {"emit", "[FORM] [CODE]", emit, TAKES_NAMES, "print their c, cuda, ir or loops"},
    {"device", "[auto|cpu|gpu]", command_device, TAKES_DEVICE, "show or choose where blocks run"},
    {"undo", "", command_undo, TAKES_NOTHING, "take back the last change"},
    {"edit", "[FUNCTION|FILE]", command_edit, TAKES_NAMES,
     "edit it, or the last entry, and enter the result"},
    {"export", "FILE [NAME...]", command_export, TAKES_PATH,
     "write a script that computes them, or the last image"},
    {"help", "[NAME]", help, TAKES_NAMES, "explain a command, a function or a built-in"},
    {"quit", "", quit, TAKES_NOTHING, "leave; so does Ctrl-D"},
};

const ReplCommand *command_at(int index) {
    return index < COUNT_OF(commands) ? &commands[index] : NULL;
}

const ReplCommand *command_named(const char *name, size_t length) {
    const ReplCommand *found = NULL;
    int count = 0;
    for (int k = 0; k < COUNT_OF(commands); k++) {
        // :p and :pl are :play.
        if (commands[k].run == command_plot && length < strlen("plo")) continue;
        if (strncmp(commands[k].name, name, length) == 0) found = &commands[k], count++;
    }
    return count == 1 ? found : NULL;
}

static bool help(Session *session, const char *text) {
    const char *name = command_word(session, &text);
    if (!name) return help_overview(session, commands, COUNT_OF(commands));
    const char *bare = name + (*name == ':');
    return help_explain(session, name, command_named(bare, strlen(bare)));
}

bool command_run(Session *session, const char *text) {
    size_t length = strcspn(text, SPACES);
    const ReplCommand *command = command_named(text, length);
    const char *rest = text + length + strspn(text + length, SPACES);
    if (command) session->command = command->name, session->usage = command->usage;
    if (command) return *rest && !*command->usage ? command_misused(session) : command->run(session, rest);
    Suggestion suggestion = {.wanted = arena_copy(&session->scratch, text, length)};
    for (int k = 0; k < COUNT_OF(commands); k++) suggestion_offer(&suggestion, commands[k].name);
    return session_fail(session, "there is no command ':%s'%s", suggestion.wanted,
                        suggestion.best
                            ? arena_format(&session->scratch, "; did you mean ':%s'?", suggestion.best)
                            : "; :help lists them");
}
