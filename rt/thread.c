#include "rt/thread.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { STACK_BYTES = 8 << 20, ENOUGH_STACK_BYTES = 6 << 20 };

typedef struct {
    void *(*run)(void *);
    void *argument;
    char *environment[]; // and then its strings
} Start;

static _Thread_local char **own_environment;

static locale_t c_locale;

static void make_c_locale(void) {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t thread_use_c_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    return uselocale(c_locale);
}

char **thread_environment(void) {
    return own_environment ? own_environment : environ;
}

const char *thread_getenv(const char *name) {
    size_t length = strlen(name);
    for (char **each = thread_environment(); each && *each; each++)
        if (strncmp(*each, name, length) == 0 && (*each)[length] == '=') return *each + length + 1;
    return NULL;
}

static Start *start_create(void *(*run)(void *), void *argument) {
    char **variables = thread_environment();
    size_t count = 0, bytes = 0;
    for (; variables && variables[count]; count++) bytes += strlen(variables[count]) + 1;
    Start *start = calloc(1, sizeof *start + (count + 1) * sizeof(char *) + bytes);
    if (!start) return NULL;
    start->run = run, start->argument = argument;
    char *room = (char *)(start->environment + count + 1), *end = room + bytes;
    for (size_t k = 0; k < count && room && variables[k]; k++) {
        char *next = memccpy(room, variables[k], 0, (size_t)(end - room));
        if (next) start->environment[k] = room;
        room = next;
    }
    return start;
}

static void *begin(void *allocated) {
    Start *start = allocated;
    thread_use_c_locale();
    own_environment = start->environment;
    void *result = start->run(start->argument);
    own_environment = NULL;
    free(start);
    return result;
}

int thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    int failure = pthread_attr_init(&attributes);
    if (failure) return failure;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);

    sigset_t blocked, before;
    sigfillset(&blocked);
    // A blocked fault would bypass debuggers' and sanitizers' handlers.
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    Start *start = start_create(run, argument);
    failure = start ? pthread_create(thread, &attributes, begin, start) : ENOMEM;
    if (failure) free(start);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return failure;
}

// 0 on a stack that is not the thread's own, such as a coroutine's.
static size_t stack_left(void) {
    static _Thread_local void *bottom;
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (!size && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom;
    return left < size ? left : 0;
}

int thread_call_with_stack(void *(*run)(void *), void *argument) {
    if (stack_left() >= ENOUGH_STACK_BYTES) return run(argument), 0;
    pthread_t thread;
    int failure = thread_start(&thread, run, argument);
    return failure ? failure : pthread_join(thread, NULL);
}

unsigned thread_ordinal(void) {
    static atomic_uint count;
    static _Thread_local unsigned ordinal;
    return ordinal ? ordinal : (ordinal = ++count);
}

double thread_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void thread_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock, long nanoseconds) {
    enum { SECOND = 1000000000 };
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += nanoseconds;
    until.tv_sec += until.tv_nsec / SECOND, until.tv_nsec %= SECOND;
    pthread_cond_timedwait(condition, lock, &until);
}
