#include "rt/jit/jit.h"

#include "rt/jit/grace.h"
#include "rt/jit/object.h"
#include "rt/jit/quick.h"
#include "rt/thread.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_BUILDERS = 4, MOST_RELEASED = 8 };

typedef enum { BUILD_UNASKED, BUILD_QUEUED, BUILD_RUNNING, BUILD_ENDED } BuildState;

struct JitCode {
    Jit *jit;
    char *text;
    QuickCode quick;
    SharedObject library;
    _Atomic(JitEntry) optimised;
    _Atomic(BuildState) state; // changed under the lock
    // Released code stays pending, since its result is still worth caching.
    bool released;
    double asked_at, grace;
    JitCode *next;
};

struct Jit {
    JitMode mode;
    Notes notes;
    pthread_mutex_t lock;
    pthread_mutex_t stopping; // held throughout jit_stop, and taken before the lock
    pthread_cond_t changed;
    Compiler *compiler;
    JitCode *pending; // queued or building, oldest first
    pthread_t builders[MAX_BUILDERS];
    int builder_count;
    bool closing;
    double postponed_until;
    atomic_bool noted;
};

Jit *jit_create(JitMode mode, const Notes *notes, Error *error) {
    Jit *jit = calloc(1, sizeof *jit);
    if (!jit) {
        error_set(error, "out of memory");
        return NULL;
    }
    jit->mode = mode;
    if (notes) jit->notes = *notes;
    pthread_mutex_init(&jit->lock, NULL);
    pthread_mutex_init(&jit->stopping, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&jit->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    return jit;
}

static void free_code(JitCode *code) {
    quick_free(&code->quick);
    object_free(&code->library);
    free(code->text);
    free(code);
}

static void note_fallback(Jit *jit, const char *cause) {
    if (!atomic_exchange(&jit->noted, true))
        notes_say(&jit->notes, "%s; running on libtcc, which is much slower", cause);
}

static bool find_compiler(Jit *jit, Error *error) {
    pthread_mutex_lock(&jit->lock);
    if (!jit->compiler) jit->compiler = compiler_create(thread_getenv("CC"), NULL, &jit->notes, error);
    bool found = jit->compiler != NULL;
    pthread_mutex_unlock(&jit->lock);
    return found;
}

static bool adopt_cached(JitCode *code) {
    if (!object_recall(&code->library, code->jit->compiler, code->text)) return false;
    atomic_store(&code->optimised, code->library.entry);
    return true;
}

static bool build(JitCode *code, const atomic_int *stop, Error *error) {
    if (!object_build(&code->library, code->jit->compiler, code->text, stop, error)) return false;
    atomic_store(&code->optimised, code->library.entry);
    return true;
}

static bool prepare(JitCode *code, const atomic_int *stop, Error *error) {
    Jit *jit = code->jit;
    switch (jit->mode) {
    case JIT_TCC: return quick_compile(&code->quick, code->text, error);
    case JIT_CC: return find_compiler(jit, error) && (adopt_cached(code) || build(code, stop, error));
    case JIT_AUTO:
        if (!find_compiler(jit, error))
            note_fallback(jit, error->message);
        else if (adopt_cached(code))
            return true;
        else
            atomic_store(&code->state, BUILD_UNASKED);
        return quick_compile(&code->quick, code->text, error);
    case JIT_OFF: break;
    }
    return error_set(error, "no code is compiled with --jit off");
}

JitCode *jit_compile(Jit *jit, const char *text, const atomic_int *stop, Error *error) {
    JitCode *code = calloc(1, sizeof *code);
    if (!code) {
        error_set(error, "out of memory");
        return NULL;
    }
    code->jit = jit;
    code->text = strdup(text);
    atomic_init(&code->state, BUILD_ENDED);
    if (code->text ? prepare(code, stop, error) : error_set(error, "out of memory")) return code;
    free_code(code);
    return NULL;
}

// Under the lock.
static void end_build(Jit *jit, JitCode *code) {
    JitCode **link = &jit->pending;
    while (*link && *link != code) link = &(*link)->next;
    *link = code->next;
    atomic_store(&code->state, BUILD_ENDED);
    if (code->released) free_code(code);
    pthread_cond_broadcast(&jit->changed);
}

// Under the lock. Code that is still in use goes first.
static JitCode *next_to_build(const Jit *jit) {
    JitCode *chosen = NULL;
    for (JitCode *code = jit->pending; code; code = code->next)
        if (atomic_load(&code->state) == BUILD_QUEUED && (!chosen || (chosen->released && !code->released)))
            chosen = code;
    return chosen;
}

// Under the lock. A change ends it sooner.
static void wait_until(Jit *jit, double end) {
    struct timespec until = {.tv_sec = (time_t)end};
    until.tv_nsec = (long)((end - (double)until.tv_sec) * 1e9);
    pthread_cond_timedwait(&jit->changed, &jit->lock, &until);
}

void jit_postpone(Jit *jit, double seconds) {
    pthread_mutex_lock(&jit->lock);
    jit->postponed_until = thread_clock() + seconds;
    pthread_cond_broadcast(&jit->changed);
    pthread_mutex_unlock(&jit->lock);
}

static void *run_builder(void *argument) {
    Jit *jit = argument;
    pthread_mutex_lock(&jit->lock);
    while (!jit->closing) {
        JitCode *code = next_to_build(jit);
        if (!code) {
            pthread_cond_wait(&jit->changed, &jit->lock);
            continue;
        }
        if (thread_clock() < jit->postponed_until) {
            wait_until(jit, jit->postponed_until);
            continue;
        }
        atomic_store(&code->state, BUILD_RUNNING);
        pthread_mutex_unlock(&jit->lock);
        Error error;
        // The same text may have been built since this was queued, here or in another process.
        bool built = adopt_cached(code) || build(code, NULL, &error);
        pthread_mutex_lock(&jit->lock);
        if (!built && jit->closing) break;
        if (!built) {
            pthread_mutex_unlock(&jit->lock);
            note_fallback(jit, error.message);
            pthread_mutex_lock(&jit->lock);
        }
        end_build(jit, code);
    }
    pthread_mutex_unlock(&jit->lock);
    return NULL;
}

// Under the lock. False when there is no thread to do the work.
static bool enqueue(JitCode *code) {
    Jit *jit = code->jit;
    int ahead = 0;
    JitCode **link = &jit->pending;
    for (; *link; link = &(*link)->next) ahead++;
    int count = jit->builder_count;
    if (ahead >= count && count < MAX_BUILDERS && (count == 0 || count < thread_available_cores()) &&
        thread_start(&jit->builders[count], run_builder, jit) == 0)
        jit->builder_count++;
    if (jit->builder_count == 0) {
        atomic_store(&code->state, BUILD_ENDED);
        return false;
    }
    *link = code;
    code->asked_at = thread_clock();
    atomic_store(&code->state, BUILD_QUEUED);
    pthread_cond_broadcast(&jit->changed);
    return true;
}

void jit_optimise(JitCode *code) {
    if (atomic_load(&code->state) != BUILD_UNASKED) return;
    Jit *jit = code->jit;
    pthread_mutex_lock(&jit->lock);
    bool stranded = atomic_load(&code->state) == BUILD_UNASKED && !jit->closing && !enqueue(code);
    pthread_mutex_unlock(&jit->lock);
    if (stranded) note_fallback(jit, "cannot start a thread for the C compiler");
}

static bool is_pending(const JitCode *code) {
    BuildState state = atomic_load(&code->state);
    return state == BUILD_QUEUED || state == BUILD_RUNNING;
}

void jit_await(JitCode *code) {
    Jit *jit = code->jit;
    pthread_mutex_lock(&jit->lock);
    while (is_pending(code)) pthread_cond_wait(&jit->changed, &jit->lock);
    pthread_mutex_unlock(&jit->lock);
}

JitEntry jit_entry(const JitCode *code, bool *optimised) {
    JitEntry entry = atomic_load(&code->optimised);
    if (optimised) *optimised = entry != NULL;
    return entry ? entry : code->quick.entry;
}

// Under the lock. A session can make code faster than the compiler builds it.
static void trim_queue(Jit *jit) {
    JitCode *oldest = NULL;
    int count = 0;
    for (JitCode *code = jit->pending; code; code = code->next)
        if (code->released && atomic_load(&code->state) == BUILD_QUEUED && !count++) oldest = code;
    if (count > MOST_RELEASED) end_build(jit, oldest);
}

void jit_release(JitCode *code) {
    if (!code) return;
    Jit *jit = code->jit;
    pthread_mutex_lock(&jit->lock);
    bool pending = is_pending(code);
    code->released = true;
    if (pending) trim_queue(jit);
    pthread_mutex_unlock(&jit->lock);
    if (!pending) free_code(code);
}

// Under the lock.
static void wait_where_it_pays(Jit *jit, double start) {
    for (JitCode *code = jit->pending; code; code = code->next) code->grace = grace_period(code->text);
    for (;;) {
        double grace = 0;
        for (JitCode *code = jit->pending; code; code = code->next)
            if (code->grace > grace) grace = code->grace;
        double end = start + grace;
        if (thread_clock() >= end) return;
        wait_until(jit, end);
    }
}

JitMode jit_mode(const Jit *jit) {
    return jit->mode;
}

// Only the first caller joins the builders, so a second must not end their builds before that is done.
void jit_stop(Jit *jit) {
    pthread_mutex_lock(&jit->stopping);
    double start = thread_clock();
    pthread_mutex_lock(&jit->lock);
    wait_where_it_pays(jit, start);
    int builders = jit->closing ? 0 : jit->builder_count;
    Compiler *compiler = jit->compiler;
    jit->closing = true;
    pthread_cond_broadcast(&jit->changed);
    pthread_mutex_unlock(&jit->lock);

    if (compiler) compiler_cancel(compiler);
    for (int i = 0; i < builders; i++) pthread_join(jit->builders[i], NULL);
    pthread_mutex_lock(&jit->lock);
    while (jit->pending) {
        JitCode *code = jit->pending;
        grace_note_abandoned(code->text, start - code->asked_at, code->grace);
        end_build(jit, code);
    }
    pthread_mutex_unlock(&jit->lock);
    pthread_mutex_unlock(&jit->stopping);
}

void jit_destroy(Jit *jit) {
    if (!jit) return;
    jit_stop(jit);
    compiler_destroy(jit->compiler);
    pthread_cond_destroy(&jit->changed);
    pthread_mutex_destroy(&jit->lock);
    pthread_mutex_destroy(&jit->stopping);
    free(jit);
}
