// What signals do to the command.
#ifndef VPI_SRC_CLI_SIGNALS_H
#define VPI_SRC_CLI_SIGNALS_H

#include <stdatomic.h>

// Returns the flag that SIGINT, SIGTERM and SIGHUP set; a second of them ends the process at once. A closed
// pipe and a file-size limit become failed writes.
const atomic_int *signals_install(void);

#endif
