// Python only notes a signal, and acts on it between bytecodes. So for the length of a call, SIGINT goes to a
// handler that cancels the run and then calls Python's.
#include "src/python/vplang/native.h"

#include <signal.h>

static vplang_instance *_Atomic running;
static struct sigaction before;

static void on_interrupt(int number, siginfo_t *info, void *place) {
    vplang_instance *instance = running;
    if (instance) vplang_cancel(instance);
    if (before.sa_flags & SA_SIGINFO)
        before.sa_sigaction(number, info, place);
    else if (before.sa_handler != SIG_IGN && before.sa_handler != SIG_DFL)
        before.sa_handler(number);
}

// An ignored signal stays ignored, and a fatal one fatal.
bool interrupt_arm(vplang_instance *instance) {
    if (PyThread_get_thread_ident() != package.main_thread || running) return false;
    sigaction(SIGINT, &(struct sigaction){.sa_sigaction = on_interrupt, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              &before);
    if (before.sa_handler == SIG_IGN || before.sa_handler == SIG_DFL) return interrupt_disarm(true), false;
    running = instance;
    return true;
}

// A thread may fork while the main one is in a call, which the child never finishes.
void interrupt_forget(void) {
    struct sigaction now;
    sigaction(SIGINT, NULL, &now);
    interrupt_disarm(now.sa_sigaction == on_interrupt);
    running = NULL;
}

void interrupt_disarm(bool armed) {
    if (!armed) return;
    running = NULL;
    sigaction(SIGINT, &before, NULL);
}
