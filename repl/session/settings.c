// The commands that change how, where and for which frame things are computed.
#include "repl/session/commands.h"

#include "lang/syntax/parser.h"
#include "repl/session/words.h"
#include "rt/job/choices.h"
#include "rt/job/context.h"

#include <errno.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef struct ReplSetting ReplSetting;
struct ReplSetting {
    const char *name;
    const char *(*show)(Session *session, const ReplSetting *setting); // gives NULL when it is not set
    bool (*change)(Session *session, const ReplSetting *setting, const char *value);
    size_t field; // in JobOptions, of a flag or a text
    bool adjusts_context;
};

static const char *show_flag(Session *session, const ReplSetting *setting) {
    return *(const bool *)((const char *)&session->options + setting->field) ? "on" : "off";
}

static const char *show_text(Session *session, const ReplSetting *setting) {
    return *(const char *const *)((const char *)&session->options + setting->field);
}

static const char *show_pictures(Session *session, const ReplSetting *setting) {
    (void)setting;
    return terminal_mode_name(session->pictures);
}

static const char *show_jit(Session *session, const ReplSetting *setting) {
    (void)setting;
    return choice_word(&session->scratch, JIT_CHOICES, (int)session->options.jit);
}

static const char *show_device(Session *session, const ReplSetting *setting) {
    (void)setting;
    return choice_word(&session->scratch, DEVICE_CHOICES, (int)session->options.place);
}

static const char *show_threads(Session *session, const ReplSetting *setting) {
    (void)setting;
    return arena_format(&session->scratch, "%d", engine_threads(context_engine(session->context)));
}

static const char *show_split(Session *session, const ReplSetting *setting) {
    (void)setting;
    return session->options.split < 0 ? NULL : arena_format(&session->scratch, "%d", session->options.split);
}

static bool change_pictures(Session *session, const ReplSetting *setting, const char *value) {
    return terminal_mode_named(value, &session->pictures) ||
           session_fail(session, "%s is one of " PICTURE_MODE_NAMES ", not '%s'", setting->name, value);
}

// As the command's option of the same name does.
static bool change_option(Session *session, const ReplSetting *setting, const char *value) {
    JobOptions options = session->options;
    Error error;
    if (!session->set_option(&options, setting->name, arena_format(&session->settings, "%s", value),
                             &error) ||
        !job_context_require_gpu(session->context, &options, &error))
        return session_fail(session, "%s", error.message + strlen("--"));
    if (setting->adjusts_context && !job_context_adjust(session->context, &options, &error))
        return session_fail(session, "%s", error.message);
    session->options = options;
    return true;
}

#define FIELD(member) .field = offsetof(JobOptions, member)

static const ReplSetting settings[] = {
    {"pictures", show_pictures, .change = change_pictures},
    {"jit", show_jit, change_option, .adjusts_context = true},
    {"device", show_device, change_option, .adjusts_context = true},
    {"threads", show_threads, change_option, .adjusts_context = true},
    {"split", show_split, change_option, .adjusts_context = true},
    {"bounds", show_flag, change_option, FIELD(bounds)},
    {"codec", show_text, change_option, FIELD(encoder.codec)},
    {"crf", show_text, change_option, FIELD(encoder.crf)},
    {"preset", show_text, change_option, FIELD(encoder.preset)},
    {"pix-fmt", show_text, change_option, FIELD(encoder.pix_fmt)},
    {"fps", show_text, change_option, FIELD(encoder.fps)},
    {"lossless", show_flag, change_option, FIELD(encoder.lossless)},
};

const char *setting_name(int index) {
    return index < COUNT_OF(settings) ? settings[index].name : NULL;
}

static bool list_settings(Session *session) {
    for (const ReplSetting *setting = settings; setting < settings + COUNT_OF(settings); setting++) {
        const char *value = setting->show(session, setting);
        session_say(session, "%-9s %s\n", setting->name, value ? value : "-");
    }
    return true;
}

static bool descends(Session *session, const Variable *variable, const Step *ancestor) {
    StepList steps = undo_dependencies(&session->undo, &session->scratch, variable, 1);
    for (int k = 0; k < steps.count; k++)
        if (steps.items[k] == ancestor) return true;
    return false;
}

// Those that descend from a step, or without one those that move.
static bool compute_variables(Session *session, const Step *ancestor) {
    const State *state = session->undo.state;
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
    undo_tune(&session->undo, variable->maker, arena_copy(diag.arena, value, strlen(value)));
    const Variable *picture = state_picture(session->undo.state);
    bool shows = picture && descends(session, picture, variable->maker);
    return compute_variables(session, variable->maker) &&
           (!shows || show_values(session, state_picture(session->undo.state), NULL));
}

bool command_set(Session *session, const char *text) {
    if (!*text) return list_settings(session);
    size_t length = strcspn(text, "= \t");
    const char *name = arena_copy(&session->scratch, text, length),
               *rest = text + length + strspn(text + length, "= \t");
    const char *value = command_word(session, &rest);
    if (!value || *rest) return command_misused(session);
    const Variable *variable = state_variable(session->undo.state, name);
    Suggestion suggestion = {.wanted = name};
    for (int k = 0; k < COUNT_OF(settings) && !(variable && variable->maker->literal); k++) {
        if (strcmp(settings[k].name, name) == 0) return settings[k].change(session, &settings[k], value);
        suggestion_offer(&suggestion, settings[k].name);
    }
    return variable ? tune(session, variable, value)
                    : session_fail(session, "there is no setting or variable '%s'%s", name,
                                   suggestion_phrase(&session->scratch, &suggestion));
}

bool command_device(Session *session, const char *text) {
    if (*text) return command_set(session, arena_format(&session->scratch, "device %s", text));
    Error cause;
    session_say(session, "%s: %d CPU threads, and ", show_device(session, NULL),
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
    State *state = session->undo.state;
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
