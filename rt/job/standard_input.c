#include "rt/job/standard_input.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

static bool read_standard_input(void *bytes, size_t room, size_t *count, const atomic_int *stop,
                                Error *error) {
    enum { STOP_CHECK_MILLISECONDS = 100 };
    while (!*stop) {
        if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, STOP_CHECK_MILLISECONDS) == 0)
            continue;
        ssize_t got = *stop ? -1 : read(STDIN_FILENO, bytes, room);
        if (got >= 0) return *count = (size_t)got, true;
        if (errno != EINTR && errno != EAGAIN)
            return error_set(error, "cannot read standard input: %s", strerror(errno));
    }
    return false;
}

TickText *standard_input_lines(void) {
    static TickText lines;
    lines.read = read_standard_input;
    return &lines;
}
