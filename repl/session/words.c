#include "repl/session/words.h"

#include <stdlib.h>
#include <string.h>

const char *command_word(Session *session, const char **text) {
    const char *at = *text + strspn(*text, SPACES);
    if (!*at) return NULL;
    char *word = arena_alloc(&session->scratch, strlen(at) + 1, 1), *out = word, quote = 0;
    for (; *at && (quote || !strchr(SPACES, *at)); at++) {
        if (*at == '\\' && at[1] && quote != '\'')
            *out++ = *++at;
        else if (*at == quote || (!quote && (*at == '"' || *at == '\'')))
            quote = quote ? 0 : *at;
        else
            *out++ = *at;
    }
    *text = at + strspn(at, SPACES);
    return word;
}

const char *command_path(Session *session, const char *text) {
    const char *rest = text, *word = command_word(session, &rest), *home = getenv("HOME");
    if (!word) return NULL;
    text += strspn(text, SPACES);
    size_t length = strlen(text);
    while (strchr(SPACES, text[length - 1])) length--;
    bool quoted = !*rest && (*text == '"' || *text == '\'' || strchr(text, '\\'));
    const char *path = quoted ? word : arena_copy(&session->scratch, text, length);
    return home && strncmp(path, "~/", 2) == 0 ? arena_format(&session->scratch, "%s%s", home, path + 1)
                                               : path;
}

const Variable *command_variable(Session *session, const char *name) {
    const State *state = session->undo.state;
    const Variable *variable = name ? state_variable(state, name) : state_picture(state);
    if (variable) return variable;
    if (!name) return session_fail(session, "there is no image yet; try :open NAME FILE"), NULL;
    Suggestion suggestion = {.wanted = name};
    for (int k = 0; k < state->variables.count; k++)
        suggestion_offer(&suggestion, state->variables.items[k].name);
    session_fail(session, "there is no variable '%s'%s", name,
                 suggestion_phrase(&session->scratch, &suggestion));
    return NULL;
}

bool command_misused(Session *session) {
    return session_fail(session, "usage: :%s %s", session->command, session->usage);
}
