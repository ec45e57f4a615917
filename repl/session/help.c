// :help, from the tables of commands and built-ins, and from the comments above definitions.
#include "repl/session/commands.h"

#include "lang/lower/builtins/topics.h"

#include <string.h>

static const struct {
    const char *name, *help;
} words[] = {
    {"FRAME", "The number of the current frame, from 0."},
    {"TIME", "The time of the current frame, in seconds."},
    {"MOUSE", "A vec4: the pointer in a preview's pixels, then 1 or 0 for its left and right buttons."},
    {"endless", "The length of a stream that never ends: (stream)s[width, height, endless, fps];"},
    {"list", "`(list)l;` holds images or arrays of any sizes. It grows when l[l.size(0)] is assigned."},
    {"table",
     "`(table)t;` holds the rows that emit(t, name = value, ...) adds, for a .csv or a .jsonl file."},
    {"array", "`(array)a[w, h];` has 1 to 4 dimensions. Its cells may be declared, as in (uint8 array): "
              "uint8, int16, uint16, int, int64, float or double."},
    {"yuv", "`(yuv)img` has a file's own planes Y, U and V, each at its own size; try :open (yuv)v FILE."},
    {"image",
     "`(image)img[w, h];` has channels from 0 to 255. Nothing rounds or clamps those of a (float image)."},
};

static void say_command(Session *session, const ReplCommand *command) {
    session_say(session, ":%-7s %-16s %s\n", command->name, command->usage, command->help);
}

static void say_indented(Session *session, const char *text) {
    for (size_t length = 0; text && *text; text += length + (text[length] != '\0'))
        length = strcspn(text, "\n"), session_say(session, "    %.*s\n", (int)length, text);
}

// Names that start with `_` are a library's own business.
static void list_functions(Session *session, const Namespace *space) {
    size_t column = 0;
    for (int k = 0; k < space->file->functions.count; k++) {
        const char *name = space->file->functions.items[k]->name;
        if (*name == '_') continue;
        if (column && column + strlen(name) > 76) session_say(session, "\n"), column = 0;
        session_say(session, "%s%s", column ? " " : "", name);
        column += strlen(name) + 1;
    }
    if (column) session_say(session, "\n");
}

// Those that are written in vp, which even an empty script sees.
static void say_builtin_vp(Session *session) {
    Script *script = session_script(session);
    if (!script_from_text(script, "<help>", "", 0)) return;
    for (int k = 0; k < script->space->visible.count; k++) {
        const AstFile *file = script->space->visible.items[k]->file;
        for (int n = 0; n < file->functions.count; n++)
            if (*file->functions.items[n]->name != '_')
                session_say(session, " %s", file->functions.items[n]->name);
    }
}

bool help_overview(Session *session, const ReplCommand *commands, int count) {
    session_say(
        session,
        "Type vp code. An expression, or a pipe with no target, shows its value and keeps it in _.\n\n");
    for (int k = 0; k < count; k++) say_command(session, &commands[k]);
    session_say(session, "\nBuilt-ins:");
    Topic topic;
    for (int k = 0; builtin_topic(k, &topic); k++)
        session_say(session, "%s%s", k % 12 ? " " : "\n    ", topic.name);
    session_say(session, "\n   ");
    say_builtin_vp(session);
    for (int k = 0; drawing_topic(k, &topic); k++) session_say(session, " %s", topic.name);
    session_say(session, "\n:help std lists the filters that `import std;` brings.\n");
    return true;
}

static uint32_t line_start(const Source *source, uint32_t offset) {
    while (offset && source->text[offset - 1] != '\n') offset--;
    return offset;
}

static void say_function(Session *session, const Function *function) {
    const Source *source = function->span.source;
    uint32_t from = line_start(source, function->span.offset), to = function->body->span.offset;
    from += (uint32_t)strspn(source->text + from, " \t");
    while (to > from && strchr(" \n", source->text[to - 1])) to--;
    session_say(session, "%.*s\n", (int)(to - from), source->text + from);
    say_indented(session, function->doc);
}

static void say_constant(Session *session, const Binding *constant) {
    const Source *source = constant->span.source;
    uint32_t from = line_start(source, constant->span.offset);
    const char *line = source->text + from, *above = from ? source->text + line_start(source, from - 1) : "";
    session_say(session, "%.*s\n", (int)strcspn(line, "\n"), line);
    if (strncmp(above, "// ", 3) == 0)
        session_say(session, "    %.*s\n", (int)strcspn(above + 3, "\n"), above + 3);
}

static bool say_defined(Session *session, const Namespace *space, Suggestion *suggestion) {
    const Namespace *home = NULL;
    const Function *function = namespace_function(space, suggestion->wanted, &home);
    const Binding *constant = namespace_constant(space, suggestion->wanted, &home);
    if (function) say_function(session, function);
    if (constant) say_constant(session, constant);
    namespace_suggest(space, true, suggestion);
    return function || constant;
}

static bool say_built_in(Session *session, Suggestion *suggestion) {
    Topic topic;
    for (int table = 0; table < 2; table++)
        for (int k = 0; (table ? drawing_topic : builtin_topic)(k, &topic); k++) {
            suggestion_offer(suggestion, topic.name);
            if (strcmp(topic.name, suggestion->wanted) == 0)
                return session_say(session, "%s(%s)\n    %s\n", topic.name, topic.parameters, topic.help),
                       true;
        }
    for (int k = 0; k < COUNT_OF(words); k++)
        if (strcmp(words[k].name, suggestion->wanted) == 0)
            return session_say(session, "%s\n    %s\n", words[k].name, words[k].help), true;
    return false;
}

// The library is explained before it is imported, too.
static bool say_library(Session *session, Suggestion *suggestion) {
    static const char import[] = "import std;";
    Script *script = session_script(session);
    if (!script_from_text(script, "<help>", import, strlen(import))) return false;
    if (strcmp(suggestion->wanted, "std") == 0)
        return list_functions(session, script->space->imports.items[0]), true;
    if (!say_defined(session, script->space, suggestion)) return false;
    session_say(session, "It needs `import std;`.\n");
    return true;
}

bool help_explain(Session *session, const char *name, const ReplCommand *command) {
    Suggestion suggestion = {.wanted = name};
    LoadedDefinitions loaded;
    if (!definitions_load(session, &loaded)) return session_fail_script(session);
    if (say_defined(session, loaded.script->space, &suggestion) || say_built_in(session, &suggestion))
        return true;
    if (suggestion.best) suggestion.best = arena_format(&session->scratch, "%s", suggestion.best);
    const Variable *variable = state_variable(session->undo.state, name);
    if (variable) return show_summary(session, variable), true;
    if (command) return say_command(session, command), true;
    return say_library(session, &suggestion) ||
           session_fail(session, "there is no help on '%s'%s", name,
                        suggestion_phrase(&session->scratch, &suggestion));
}
