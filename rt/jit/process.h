// Runs a program with no shell, apart from the terminal and from this process's standard streams.
#ifndef VPI_RT_JIT_PROCESS_H
#define VPI_RT_JIT_PROCESS_H

#include "rt/error.h"

#include <limits.h>
#include <stdatomic.h>

typedef enum {
    PROCESS_SUCCEEDED,
    PROCESS_REFUSED, // it ran to its end, and gave a failing status
    PROCESS_BROKEN,  // it did not start, or was killed
    PROCESS_UNSEEN,  // it ended, but this process ignores SIGCHLD or reaps every child, so there is no status
} ProcessEnd;

// Looks for an executable file as the shell would.
bool process_find(const char *name, char path[PATH_MAX]);
// `arguments` ends with NULL. `scratch` becomes the program's TMPDIR. When the descriptor `cancel` turns
// readable, or `stop` is raised, the program and its children are killed. `stop` may be NULL. On failure,
// `said` has the program's first complaint.
ProcessEnd process_run(const char *path, const char *const *arguments, const char *scratch, int cancel,
                       const atomic_int *stop, Error *said);

#endif
