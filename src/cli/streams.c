#include "src/cli/streams.h"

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

static void hide_bar(StandardStreams *streams) {
    if (streams->bar_shown) put(STDERR_FILENO, ERASE_LINE, strlen(ERASE_LINE));
    streams->bar_shown = false;
}

static void draw_bar(StandardStreams *streams) {
    // A job in the background must not write over the shell's prompt.
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp()) return;
    struct winsize window;
    int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    char line[PROGRESS_LINE_BYTES], drawn[PROGRESS_LINE_BYTES + sizeof ERASE_LINE];
    progress_format(&streams->progress, columns, line);
    put(STDERR_FILENO, drawn, (size_t)snprintf(drawn, sizeof drawn, "\r%s\033[K", line));
    streams->bar_shown = true;
}

static bool print(void *context, const char *text, size_t length) {
    StandardStreams *streams = context;
    pthread_mutex_lock(&streams->lock);
    // The pipe's reader may show these lines on the terminal at any moment, so the bar gives way for good.
    if (streams->prints_to_pipe) streams->bar_allowed = false;
    if (streams->prints_to_pipe || streams->prints_to_terminal) hide_bar(streams);
    bool written = put(STDOUT_FILENO, text, length);
    int cause = errno;
    pthread_mutex_unlock(&streams->lock);
    errno = cause;
    return written;
}

static void report(void *context, const char *text) {
    StandardStreams *streams = context;
    size_t length = strlen(text);
    pthread_mutex_lock(&streams->lock);
    hide_bar(streams);
    put(STDERR_FILENO, text, length);
    if (length && text[length - 1] != '\n') put(STDERR_FILENO, "\n", 1);
    pthread_mutex_unlock(&streams->lock);
}

static void show_progress(void *context, int64_t done, int64_t total) {
    StandardStreams *streams = context;
    pthread_mutex_lock(&streams->lock);
    if (streams->bar_allowed && progress_advance(&streams->progress, thread_clock(), done, total))
        draw_bar(streams);
    pthread_mutex_unlock(&streams->lock);
}

JobConsole streams_open(StandardStreams *streams) {
    const char *terminal = getenv("TERM");
    struct stat out;
    *streams = (StandardStreams){
        .bar_allowed = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
        .prints_to_terminal = isatty(STDOUT_FILENO),
        .prints_to_pipe = fstat(STDOUT_FILENO, &out) == 0 && (S_ISFIFO(out.st_mode) || S_ISSOCK(out.st_mode)),
    };
    pthread_mutex_init(&streams->lock, NULL);
    return (JobConsole){.context = streams, .print = print, .report = report, .progress = show_progress};
}

void streams_close(StandardStreams *streams) {
    hide_bar(streams);
    pthread_mutex_destroy(&streams->lock);
}
