// Where a session's lines come from: readline on a terminal, and plain reads elsewhere.
#include "lang/base/encoding.h"
#include "repl/session/commands.h"
#include "repl/session/complete.h"
#include "repl/session/lines.h"
#include "rt/folders.h"
#include "rt/job/context.h"
#include "rt/path.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <readline/history.h>
#include <readline/readline.h>

enum { HISTORY_ENTRIES = 2000, POLL_MILLISECONDS = 100, CHUNK = 1 << 16 };

// Readline's callbacks take no context.
static struct {
    Path history; // empty when there is none
    char *line;
    bool returned;
} reading;

static bool input_ready(int milliseconds) {
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, milliseconds) > 0;
}

// The time stamps between entries are what lets readline keep an entry of several lines whole.
static void load_history(void) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    char *path = reading.history.text;
    bool named = state && *state == '/'
                     ? path_format(&reading.history, "%s/vpi/history", state)
                     : home && *home && path_format(&reading.history, "%s/.local/state/vpi/history", home);
    if (!named) *path = '\0';
    folders_make_parents(path);
    history_comment_char = '#';
    history_write_timestamps = 1;
    using_history();
    stifle_history(HISTORY_ENTRIES);
    int file = named ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR) : -1;
    if (file < 0) return;
    close(file);
    history_truncate_file(path, HISTORY_ENTRIES);
    read_history(path);
}

// At once, so that sessions side by side, or one that is killed, lose nothing.
static void remember(const char *entry) {
    const HIST_ENTRY *last = history_length ? history_get(history_base + history_length - 1) : NULL;
    if (last && strcmp(last->line, entry) == 0) return;
    add_history(entry);
    if (*reading.history.text) append_history(1, reading.history.text);
}

static void take_line(char *line) {
    rl_callback_handler_remove();
    reading.line = line;
    reading.returned = true;
}

// NULL at the end of the input. Ctrl-C forgets the entry so far, and gives an empty line.
static char *read_line(Lines *lines) {
    Interrupts *interrupts = lines->session->interrupts;
    reading.returned = false;
    rl_callback_handler_install(lines->pending.length ? "...> " : "vpi> ", take_line);
    while (!reading.returned && !interrupts->stop) {
        if (atomic_exchange(&interrupts->resized, 0)) rl_resize_terminal();
        if (input_ready(POLL_MILLISECONDS) && !interrupts->stop) rl_callback_read_char();
    }
    if (reading.returned) return reading.line;
    rl_free_line_state();
    rl_callback_sigcleanup();
    rl_callback_handler_remove();
    text_free(&lines->pending);
    interrupts->stop = 0;
    if (interrupts->leaving) return NULL;
    fputs("^C\n", rl_outstream);
    return strdup("");
}

static void converse(Lines *lines) {
    Session *session = lines->session;
    rl_readline_name = "vpi";
    rl_outstream = isatty(STDOUT_FILENO) ? stdout : stderr;
    rl_catch_signals = rl_catch_sigwinch = rl_change_environment = 0;
    complete_install(session);
    load_history();
    lines->entered = remember;
    fputs("Type :help for the commands, and Ctrl-D to leave.\n", rl_outstream);
    for (char *line = NULL; !session->leaving && (line = read_line(lines)); free(line)) {
        fflush(rl_outstream);
        lines_feed(lines, *line ? line : "\n");
    }
    if (!session->leaving) fputs("\n", rl_outstream);
    fflush(rl_outstream);
    text_free(&lines->pending);
}

// Gives the whole lines in `text`, and keeps the rest.
static void feed_lines(Lines *lines, Text *text) {
    char *end = text->length ? memrchr(text->chars, '\n', text->length) : NULL;
    if (!end) return;
    size_t used = (size_t)(end + 1 - text->chars);
    char next = end[1];
    end[1] = '\0';
    lines_feed(lines, text->chars);
    end[1] = next;
    memmove(text->chars, end + 1, text->length - used + 1);
    text->length -= used;
}

// Reads all that is ready before any of it is entered, so that a line is judged with the next in sight.
static void read_piped(Lines *lines) {
    Session *session = lines->session;
    Text text = {0};
    TextDecoder decoder = {0};
    size_t undecoded = 0;
    static char bytes[CHUNK], chunk[CHUNK * TEXT_DECODER_GROWTH];
    for (ssize_t size = 1; size != 0 && !session->leaving && !session->interrupts->stop;) {
        if (!input_ready(POLL_MILLISECONDS)) continue;
        size = read(STDIN_FILENO, bytes + undecoded, sizeof bytes - undecoded);
        if (size < 0 && errno != EINTR && errno != EAGAIN) break;
        if (size > 0) undecoded += (size_t)size;
        ptrdiff_t length = text_decoder_run(&decoder, bytes, &undecoded, size == 0, chunk);
        if (length < 0 || memchr(chunk, '\0', (size_t)length)) {
            session->failed = !session_fail(session, "standard input is not text that can be read");
            text_free(&text);
            break;
        }
        text_append(&text, chunk, (size_t)length);
        if (text.length > SOURCE_MAX_BYTES || !input_ready(0)) feed_lines(lines, &text);
        if (text.length + lines->pending.length > SOURCE_MAX_BYTES)
            session->leaving = session->failed = !session_fail(session, "an entry passes the limit of 4 MiB");
    }
    if (!session->interrupts->stop) lines_feed(lines, text_string(&text)), lines_finish(lines);
    text_free(&lines->pending);
    text_free(&text);
}

JobStatus repl_run(const JobOptions *options, const JobConsole *console, OptionSetter *set_option,
                   const StartFile *files, int count) {
    Session session = {.options = *options,
                       .console = console,
                       .set_option = set_option,
                       .interrupts = interrupts_install(CTRL_C_STAYS)};
    Lines lines = {.session = &session};
    Error error;
    bool interactive = isatty(STDIN_FILENO);
    bool ready = (session_open(&session, &error) &&
                  job_context_require_gpu(session.context, &session.options, &error)) ||
                 session_fail(&session, "%s", error.message);
    for (int k = 0; ready && k < count; k++)
        ready = session_do(&session, files[k].is_script ? entry_load : command_open_path, files[k].path);
    if (ready) (interactive ? converse : read_piped)(&lines);
    bool signalled = session.interrupts->leaving || session.interrupts->stop;
    session_close(&session);
    return signalled ? JOB_INTERRUPTED : !ready || (session.failed && !interactive) ? JOB_FAULT : JOB_DONE;
}
