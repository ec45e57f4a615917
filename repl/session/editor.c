// :edit
#include "repl/session/commands.h"

#include "repl/session/words.h"
#include "rt/path.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *variable_or(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && value[strspn(value, " \t\r\n")] ? value : otherwise;
}

// The editor's command is split into words, and no shell sees it.
static bool run_editor(Session *session, const char *path) {
    const char *command = variable_or("VISUAL", variable_or("EDITOR", "vi"));
    VECTOR(const char *) words = {0};
    for (const char *word = NULL; (word = command_word(session, &command));)
        VECTOR_PUSH(&session->scratch, words, word);
    VECTOR_PUSH(&session->scratch, words,
                *path == '-' ? arena_format(&session->scratch, "./%s", path) : path);
    VECTOR_PUSH(&session->scratch, words, NULL);
    pid_t editor = 0;
    int status = 0,
        problem = posix_spawnp(&editor, words.items[0], NULL, NULL, (char *const *)words.items, environ);
    if (problem)
        return session_fail(session, "cannot run the editor '%s': %s; set EDITOR", words.items[0],
                            strerror(problem));
    while (waitpid(editor, &status, 0) < 0 && errno == EINTR)
        if (session->interrupts->leaving) kill(editor, SIGHUP);
    // A Ctrl-C was meant for the editor.
    session->interrupts->stop = session->interrupts->leaving;
    return (WIFEXITED(status) && WEXITSTATUS(status) == 0) ||
           session_fail(session, "the editor failed, so nothing is entered");
}

static bool edit_text(Session *session, const char *text) {
    char *path = arena_format(&session->scratch, "%s/vpi-XXXXXX.vp", variable_or("TMPDIR", "/tmp"));
    int file = mkstemps(path, (int)strlen(".vp"));
    if (file < 0) return session_fail(session, "%s: %s", path, strerror(errno));
    bool written = dprintf(file, "%s%s", text, *text && text[strlen(text) - 1] != '\n' ? "\n" : "") >= 0;
    const char *problem = close(file) == 0 && written ? NULL : strerror(errno);
    const Source *edited =
        !problem && run_editor(session, path) ? source_read(&session->scratch, path, &problem) : NULL;
    unlink(path);
    if (problem) session_fail(session, "%s: %s", path, problem);
    return edited && entry_evaluate(session, edited->text);
}

bool command_edit(Session *session, const char *text) {
    const char *name = command_path(session, text);
    if (!name) return edit_text(session, text_string(&session->previous));
    const Defined *definition = state_definition(session->undo.state, ITEM_FUNCTION, name);
    if (!definition) definition = state_definition(session->undo.state, ITEM_CONSTANT, name);
    if (definition) return edit_text(session, definition->source.text);
    if (!*path_extension(name) && !path_exists(name))
        return session_fail(session, "there is no function or file '%s'", name);
    return run_editor(session, name) && entry_load(session, name);
}
