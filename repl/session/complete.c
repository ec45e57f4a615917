#include "repl/session/complete.h"

#include "lang/lower/builtins/topics.h"
#include "lang/syntax/colours.h"
#include "lang/syntax/lexer.h"
#include "repl/session/commands.h"
#include "rt/job/choices.h"

#include <stdio.h>
#include <string.h>

#include <readline/readline.h>

static char code_breaks[] = " \t\n\"'@<>=;|&{}()[],.+-*/%!~^?:#", path_breaks[] = " \t\n";

// Readline's callbacks take no context.
static struct {
    Session *session;
    const char *word;
    int start;
    Text matches; // each ends in a line feed
    size_t given;
} completion;

static void offer(const char *name) {
    if (strncmp(name, completion.word, strlen(completion.word)) == 0 && (*name != '_' || *completion.word))
        text_format(&completion.matches, "%s\n", name);
}

static void offer_words(const char *words) {
    char word[32];
    for (int length = 0; sscanf(words, "%31s%n", word, &length) == 1; words += length) offer(word);
}

static void offer_table(const Table *table) {
    for (int k = 0; k < table->capacity; k++)
        if (table->entries[k].key) offer(table->entries[k].key);
}

static void offer_variables(const State *state, bool only_literals) {
    for (int k = 0; k < state->variables.count; k++)
        if (!only_literals || state->variables.items[k].maker->literal) offer(state->variables.items[k].name);
}

static void offer_names(Session *session) {
    LoadedDefinitions loaded;
    Topic topic;
    offer_variables(session->undo.state, false);
    definitions_load(session, &loaded);
    offer_table(&loaded.functions);
    for (int k = 0; k < loaded.script->space->visible.count; k++)
        offer_table(&loaded.script->space->visible.items[k]->constants);
    for (int k = 0; builtin_topic(k, &topic); k++) offer(topic.name);
    for (Dtype dtype = DTYPE_UINT8; dtype <= DTYPE_DOUBLE; dtype++) offer(dtype_name(dtype));
    for (Annotation annotation = ANNOTATION_PIXEL; annotation <= ANNOTATION_TABLE; annotation++)
        offer(annotation_spelling(annotation));
#define OFFER(name, spelling) offer(spelling);
    TOKEN_KEYWORDS(OFFER)
#undef OFFER
    // These are known by their places, and are in no table.
    offer_words("FRAME TIME MOUSE endless AUTO import const std range step last yuv mirror wrap");
}

// NULL on a line of code.
static const ReplCommand *command_of_line(int end, int *words) {
    const char *line = rl_line_buffer, *name = line + strspn(line, " \t");
    *words = 0;
    if (*name != ':') return NULL;
    for (const char *at = name + 1; at < line + end; at++)
        *words += *at == ' ' && at[-1] != ' ' && at[-1] != '\\';
    return command_named(name + 1, strcspn(name + 1, " \t"));
}

static bool wants_path(int end) {
    int words = 0, quotes = 0;
    const ReplCommand *command = command_of_line(end, &words);
    for (int k = 0; k < end; k++) quotes += rl_line_buffer[k] == '"';
    if (!command || !words) return quotes % 2;
    return command->takes == TAKES_PATH ||
           (command->takes == TAKES_NAME_AND_PATH && (words > 1 || command->run == command_open));
}

static bool gather(Session *session, const char *word) {
    int words = 0, start = completion.start;
    const ReplCommand *command = command_of_line(start, &words);
    char before = start ? rl_line_buffer[start - 1] : ' ';
    completion.word = word;
    if (before == ':' && (size_t)start == strspn(rl_line_buffer, " \t") + 1) {
        for (int k = 0; command_at(k); k++) offer(command_at(k)->name);
        rl_completion_suppress_append = 0;
    } else if (before == '#') {
        for (int k = 0; colour_name(k); k++) offer(colour_name(k));
    } else if (before == '.') {
        members_list(offer);
    } else if (command && command->takes == TAKES_SETTING) {
        for (int k = 0; words == 1 && setting_name(k); k++) offer(setting_name(k));
        if (words == 1) offer_variables(session->undo.state, true);
    } else if (command && command->takes == TAKES_DEVICE) {
        const char *device = NULL;
        for (int k = 0; (device = choice_word(&session->scratch, DEVICE_CHOICES, k)); k++) offer(device);
    } else if (command && command->takes == TAKES_NAME_AND_PATH) {
        offer_variables(session->undo.state, false);
    } else if (!command || command->takes == TAKES_NAMES) {
        offer_names(session);
    }
    return true;
}

static char *next_match(const char *word, int state) {
    (void)word, (void)state;
    const char *match = text_string(&completion.matches) + completion.given;
    size_t length = strcspn(match, "\n");
    completion.given += length + 1;
    return length ? strndup(match, length) : NULL;
}

static char **complete(const char *word, int start, int end) {
    rl_attempted_completion_over = !wants_path(end);
    if (!rl_attempted_completion_over) return NULL;
    completion.start = start;
    completion.given = 0;
    rl_completion_suppress_append = 1;
    session_do(completion.session, gather, word);
    char **matches = rl_completion_matches(word, next_match);
    text_free(&completion.matches);
    return matches;
}

static char *choose_breaks(void) {
    return wants_path(rl_point) ? path_breaks : code_breaks;
}

// At the start of a line, Tab indents.
static int press_tab(int count, int key) {
    int start = rl_point;
    while (start && rl_line_buffer[start - 1] == ' ') start--;
    if (!start || rl_line_buffer[start - 1] == '\n') return rl_insert_text("    "), 0;
    (void)count, (void)key;
    return rl_complete_internal(rl_completion_mode(press_tab));
}

void complete_install(Session *session) {
    completion.session = session;
    rl_attempted_completion_function = complete;
    rl_completion_word_break_hook = choose_breaks;
    rl_completer_quote_characters = "\"";
    rl_filename_quote_characters = " \t";
    rl_bind_key('\t', press_tab);
}
