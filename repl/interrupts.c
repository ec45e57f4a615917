#include "repl/interrupts.h"

#include "rt/job/job.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

static Interrupts interrupts;

static void on_signal(int number) {
    static atomic_llong first;
    if (number == SIGTERM || number == SIGHUP) {
        // A signal to the process and then to its group is one request.
        long long now = time(NULL), none = 0;
        if (!atomic_compare_exchange_strong(&first, &none, now) && now > none + 1) _exit(JOB_INTERRUPTED);
        interrupts.leaving = 1;
    }
    *(number == SIGWINCH ? &interrupts.resized : &interrupts.stop) = 1;
}

Interrupts *interrupts_install(void) {
    struct sigaction action = {.sa_handler = on_signal}, hang_up;
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    action.sa_flags = SA_RESTART;
    sigaction(SIGWINCH, &action, NULL);
    return &interrupts;
}
