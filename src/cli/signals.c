#include "src/cli/signals.h"

#include "repl/interrupts.h"

#include <signal.h>

const atomic_int *signals_install(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    // Inherited as ignored, it would lose the compiler's exit status.
    signal(SIGCHLD, SIG_DFL);
    return &interrupts_install(CTRL_C_LEAVES)->stop;
}
