#include "src/cli/signals.h"

#include "rt/job/job.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

// timeout(1) and service managers signal a process and then its group; that is one request, not two.
enum { REPEAT_MILLISECONDS = 50 };

static atomic_int stop;
static atomic_llong stopped_at;

static void on_interrupt(int number) {
    (void)number;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    long long now = time.tv_sec * 1000LL + time.tv_nsec / 1000000, first = 0;
    if (!atomic_compare_exchange_strong(&stopped_at, &first, now) && now - first > REPEAT_MILLISECONDS)
        _exit(JOB_INTERRUPTED);
    atomic_store(&stop, 1);
}

const atomic_int *signals_install(void) {
    // Without SA_RESTART, so that a blocked call returns and the flag is seen.
    struct sigaction interrupt = {.sa_handler = on_interrupt}, hang_up;
    sigfillset(&interrupt.sa_mask);
    sigaction(SIGINT, &interrupt, NULL);
    sigaction(SIGTERM, &interrupt, NULL);
    // nohup asks for this one to stay ignored.
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &interrupt, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    // Inherited as ignored, it would lose the compiler's exit status.
    signal(SIGCHLD, SIG_DFL);
    return &stop;
}
