// A job's words on the standard streams, with a progress bar below them when standard error is a terminal.
#ifndef VPI_SRC_CLI_STREAMS_H
#define VPI_SRC_CLI_STREAMS_H

#include "rt/job/console.h"
#include "src/cli/progress.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    Progress progress;
    bool bar_allowed, bar_shown;
    bool prints_to_terminal, prints_to_pipe;
} StandardStreams;

// The result points to `streams`.
JobConsole streams_open(StandardStreams *streams);
// Takes the bar away.
void streams_close(StandardStreams *streams);

#endif
