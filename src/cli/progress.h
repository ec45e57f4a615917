// What a progress bar says: how far, how fast and how long is left.
#ifndef VPI_SRC_CLI_PROGRESS_H
#define VPI_SRC_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

enum { PROGRESS_SAMPLES = 32, PROGRESS_LINE_BYTES = 128 };

typedef struct {
    double time;
    int64_t done;
} ProgressSample;

// Zeroed is before the first frame.
typedef struct {
    ProgressSample samples[PROGRESS_SAMPLES]; // a ring: speed is over the last few seconds
    int64_t sample_count;
    int64_t done, total;
} Progress;

// `total` is an estimate, or 0. A count that does not rise starts a new traversal. True when a new line is
// due.
bool progress_advance(Progress *progress, double time, int64_t done, int64_t total);
// The line that is due, narrower than `columns`.
void progress_format(const Progress *progress, int columns, char line[PROGRESS_LINE_BYTES]);

#endif
