#include "repl/interrupts.h"

#include "rt/job/job.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

// timeout(1), a closing terminal and service managers signal a process and then its group; that is one
// request, not two. A person's second Ctrl-C may come sooner than their second signal.
enum { KEY_REPEAT_MILLISECONDS = 50, REPEAT_MILLISECONDS = 1000 };

static Interrupts interrupts;
static atomic_int current_mode;

static void on_signal(int number) {
    static atomic_llong first;
    if (number == SIGTERM || number == SIGHUP || (number == SIGINT && current_mode == CTRL_C_LEAVES)) {
        struct timespec time;
        clock_gettime(CLOCK_MONOTONIC, &time);
        long long now = time.tv_sec * 1000LL + time.tv_nsec / 1000000, then = 0;
        if (!atomic_compare_exchange_strong(&first, &then, now) &&
            now - then > (number == SIGINT ? KEY_REPEAT_MILLISECONDS : REPEAT_MILLISECONDS))
            _exit(JOB_INTERRUPTED);
        interrupts.leaving = 1;
    }
    *(number == SIGWINCH ? &interrupts.resized : &interrupts.stop) = 1;
}

Interrupts *interrupts_install(InterruptMode mode) {
    // Without SA_RESTART, so that a blocked call returns and the flag is seen.
    struct sigaction action = {.sa_handler = on_signal}, hang_up;
    current_mode = (int)mode;
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    // nohup asks for this one to stay ignored.
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    action.sa_flags = SA_RESTART;
    if (mode == CTRL_C_STAYS) sigaction(SIGWINCH, &action, NULL);
    return &interrupts;
}
