// The commands that change how, where and for which frame things are computed.
#include "repl/session/commands.h"

#include "lang/syntax/parser.h"
#include "repl/session/words.h"
#include "rt/job/engine.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const names[] = {"pictures", "jit", "device", "threads", "split", "bounds",
                                    "codec",    "crf", "preset", "pix-fmt", "fps",   "lossless"};
enum { FIRST_OF_ENGINE = 1, LAST_OF_ENGINE = 4 };

const char *setting_name(int index) {
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static const char *place_name(PlaceMode place) {
    return (const char *[]){"auto", "cpu", "gpu"}[place];
}

static bool list_settings(Session *session) {
    const JobOptions *options = &session->options;
    const EncoderOptions *encoder = &options->encoder;
    const char *values[COUNT_OF(names)] = {
        terminal_mode_name(session->pictures),
        (const char *[]){"auto", "tcc", "cc", "off"}[options->jit],
        place_name(options->place),
        arena_format(&session->scratch, "%d", engine_threads(context_engine(session->context))),
        options->split < 0 ? NULL : arena_format(&session->scratch, "%d", options->split),
        options->bounds ? "on" : "off",
        encoder->codec,
        encoder->crf,
        encoder->preset,
        encoder->pix_fmt,
        encoder->fps,
        encoder->lossless ? "on" : "off"};
    for (int k = 0; k < COUNT_OF(names); k++)
        session_say(session, "%-9s %s\n", names[k], values[k] ? values[k] : "-");
    return true;
}

static bool change_setting(Session *session, int index, const char *value) {
    JobOptions options = session->options;
    Error error;
    if (index == 0)
        return terminal_mode_named(value, &session->pictures) ||
               session_fail(session, "pictures is one of " PICTURE_MODE_NAMES ", not '%s'", value);
    if (!session->set_option(&options, names[index], arena_format(&session->settings, "%s", value), &error))
        return session_fail(session, "%s", error.message + strlen("--"));
    if (!engine_require_gpu(session->context, &options, &error))
        return session_fail(session, "%s", error.message + strlen("--"));
    if (index >= FIRST_OF_ENGINE && index <= LAST_OF_ENGINE &&
        !engine_adjust(session->context, &options, &error))
        return session_fail(session, "%s", error.message);
    session->options = options;
    return true;
}

static bool descends(Session *session, const Variable *variable, const Step *ancestor) {
    StepList steps = history_dependencies(&session->history, &session->scratch, variable, 1);
    for (int k = 0; k < steps.count; k++)
        if (steps.items[k] == ancestor) return true;
    return false;
}

// Those that descend from a step, or without one those that move.
static bool compute_variables(Session *session, const Step *ancestor) {
    const State *state = session->history.state;
    VECTOR(Variable) chosen = {0};
    for (int k = 0; k < state->variables.count; k++) {
        const Variable *variable = &state->variables.items[k];
        if (ancestor ? descends(session, variable, ancestor) : variable->moving)
            VECTOR_PUSH(&session->scratch, chosen, *variable);
    }
    if (!chosen.count) return session_fail(session, "no video is open");
    session->stepping = !ancestor;
    return compute_again(session, chosen.items, chosen.count, false);
}

static bool tune(Session *session, const Variable *variable, const char *value) {
    Diagnostics diag = {.arena = &session->scratch};
    const char *digits = value + (*value == '-'), *problem = NULL;
    const Source *source = source_decode(diag.arena, "", digits, strlen(digits), &problem);
    const Expr *number = source ? parse_expression(diag.arena, &diag, source) : NULL;
    if (!variable->maker->literal)
        return session_fail(session,
                            ":set changes a variable that was given a plain number, and '%s' was not",
                            variable->name);
    if (!number || (number->kind != EXPR_INT && number->kind != EXPR_FLOAT) ||
        number->span.length != strlen(digits))
        return session_fail(session, "'%s' is not a plain number", value);
    // A float stays one, so that what was made from it keeps its kind of division.
    if (variable->type.real && number->kind == EXPR_INT)
        value = arena_format(diag.arena, "%s%" PRId64 ".0", *value == '-' ? "-" : "", number->integer);
    history_tune(&session->history, variable->maker, arena_copy(diag.arena, value, strlen(value)));
    const Variable *picture = state_picture(session->history.state);
    bool shows = picture && descends(session, picture, variable->maker);
    return compute_variables(session, variable->maker) &&
           (!shows || show_values(session, state_picture(session->history.state), NULL));
}

bool command_set(Session *session, const char *text) {
    if (!*text) return list_settings(session);
    size_t length = strcspn(text, "= \t");
    const char *name = arena_copy(&session->scratch, text, length),
               *rest = text + length + strspn(text + length, "= \t");
    const char *value = command_word(session, &rest);
    if (!value || *rest) return command_misused(session);
    const Variable *variable = state_variable(session->history.state, name);
    Suggestion suggestion = {.wanted = name};
    for (int k = 0; k < COUNT_OF(names) && !(variable && variable->maker->literal); k++) {
        if (strcmp(names[k], name) == 0) return change_setting(session, k, value);
        suggestion_offer(&suggestion, names[k]);
    }
    return variable ? tune(session, variable, value)
                    : session_fail(session, "there is no setting or variable '%s'%s", name,
                                   suggestion_phrase(&session->scratch, &suggestion));
}

bool command_device(Session *session, const char *text) {
    if (*text) return command_set(session, arena_format(&session->scratch, "device %s", text));
    Error cause;
    session_say(session, "%s: %d CPU threads, and ", place_name(session->options.place),
                engine_threads(context_engine(session->context)));
    bool all = context_start_gpus(session->context, true, &cause);
    if (all || context_has_working_gpu(session->context))
        session_say(session, "GPU %d", context_gpu_index(session->context));
    else
        session_say(session, "no GPU");
    if (!all) session_say(session, " (%s)", cause.message);
    session_say(session, "\n");
    return true;
}

bool command_frame(Session *session, const char *text) {
    State *state = session->history.state;
    char *end = NULL;
    if (!*text) return session_say(session, "%lld\n", (long long)state->position.index), true;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    if (errno || end == text || end[strspn(end, " \t\r\n")] || number < INT32_MIN || number > INT32_MAX)
        return command_misused(session);
    if (*text == '+' || *text == '-') number += state->position.index;
    if (number < 0) return session_fail(session, "frames are counted from 0");
    state->position = (FrameTime){.index = number};
    return compute_variables(session, NULL);
}
