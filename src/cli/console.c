#include "src/cli/console.h"

#include "rt/thread.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

// Unbuffered, so that a reader that has gone is noticed before any output file takes its name.
static bool put(int descriptor, const char *text, size_t length) {
    while (length > 0) {
        ssize_t written = write(descriptor, text, length);
        if (written >= 0) {
            text += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

static void hide_bar(Console *console) {
    if (console->bar_shown) put(STDERR_FILENO, ERASE_LINE, strlen(ERASE_LINE));
    console->bar_shown = false;
}

static void draw_bar(Console *console) {
    // A job in the background must not write over the shell's prompt.
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp()) return;
    struct winsize window;
    int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    char line[PROGRESS_LINE_BYTES], drawn[PROGRESS_LINE_BYTES + sizeof ERASE_LINE];
    progress_format(&console->progress, columns, line);
    put(STDERR_FILENO, drawn, (size_t)snprintf(drawn, sizeof drawn, "\r%s\033[K", line));
    console->bar_shown = true;
}

static bool print(void *context, const char *text, size_t length) {
    Console *console = context;
    pthread_mutex_lock(&console->lock);
    // The pipe's reader may show these lines on the terminal at any moment, so the bar gives way for good.
    if (console->prints_to_pipe) console->bar_allowed = false;
    if (console->prints_to_pipe || console->prints_to_terminal) hide_bar(console);
    bool written = put(STDOUT_FILENO, text, length);
    int cause = errno;
    pthread_mutex_unlock(&console->lock);
    errno = cause;
    return written;
}

static void report(void *context, const char *text) {
    Console *console = context;
    size_t length = strlen(text);
    pthread_mutex_lock(&console->lock);
    hide_bar(console);
    put(STDERR_FILENO, text, length);
    if (length && text[length - 1] != '\n') put(STDERR_FILENO, "\n", 1);
    pthread_mutex_unlock(&console->lock);
}

static void show_progress(void *context, int64_t done, int64_t total) {
    Console *console = context;
    pthread_mutex_lock(&console->lock);
    if (console->bar_allowed && progress_advance(&console->progress, thread_clock(), done, total))
        draw_bar(console);
    pthread_mutex_unlock(&console->lock);
}

JobConsole console_open(Console *console) {
    const char *terminal = getenv("TERM");
    struct stat out;
    *console = (Console){
        .bar_allowed = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
        .prints_to_terminal = isatty(STDOUT_FILENO),
        .prints_to_pipe = fstat(STDOUT_FILENO, &out) == 0 && (S_ISFIFO(out.st_mode) || S_ISSOCK(out.st_mode)),
    };
    pthread_mutex_init(&console->lock, NULL);
    return (JobConsole){.context = console, .print = print, .report = report, .progress = show_progress};
}

void console_close(Console *console) {
    hide_bar(console);
    pthread_mutex_destroy(&console->lock);
}
