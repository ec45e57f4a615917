// Starting background threads, the cores that they have, and the clock that they time things by.
#ifndef VPI_RT_THREAD_H
#define VPI_RT_THREAD_H

#include <locale.h>
#include <pthread.h>

// Like pthread_create, with a known stack size, the C locale, and signals left to the main thread.
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
// Calls `run` with about that much stack: on this thread if it has the room, or else on one that it waits
// for. Returns 0 or an errno value.
int thread_call_with_stack(void *(*run)(void *), void *argument);
// Waits on the condition for at most this long, which is under a second.
void thread_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock, long nanoseconds);
// The environment, for code that may run on such a thread. There it is a copy from the thread's start, since
// a host may change its own at any time, and free the old one.
char **thread_environment(void);
const char *thread_getenv(const char *name);
// Numbers threads in the order in which they first ask.
unsigned thread_ordinal(void);
// Numbers in scripts and in generated code have a decimal point, whatever the host's locale. Returns the
// thread's former locale, for uselocale.
locale_t thread_use_c_locale(void);
// The cores that this process may use, by affinity and by control group.
int thread_available_cores(void);
// The least quota of the control groups in a listing like /proc/self/cgroup, or INT_MAX.
int thread_quota_cores(const char *listing, const char *mount);
// Seconds on CLOCK_MONOTONIC.
double thread_clock(void);

#endif
