#include "rt/jit/quick.h"

#include "rt/jit/primitives.h"
#include "rt/thread.h"

#include <libtcc.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// libtcc keeps global state, and older versions set up their own lock without a guard.
static pthread_mutex_t tcc_lock = PTHREAD_MUTEX_INITIALIZER;

// What a static libtcc has in place of libc's variables; see meson.build.
__attribute__((visibility("hidden"))) FILE *quick_stdout, *quick_stderr;
__attribute__((visibility("hidden"))) char **quick_environ;

static void lock_tcc(void) {
    pthread_mutex_lock(&tcc_lock);
}

static void unlock_tcc(void) {
    pthread_mutex_unlock(&tcc_lock);
}

// A fork waits for the compilation that is under way, so that the child finds libtcc whole and free.
__attribute__((constructor)) static void guard_forks(void) {
    pthread_atfork(lock_tcc, unlock_tcc, unlock_tcc);
}

static float float_from_u64(uint64_t value) {
    return (float)value;
}

static double double_from_u64(uint64_t value) {
    return (double)value;
}

static uint64_t u64_from_float(float value) {
    return (uint64_t)value;
}

static uint64_t u64_from_double(double value) {
    return (uint64_t)value;
}

// What the text may call, then what libtcc itself emits references to.
static void add_symbols(TCCState *state) {
    typedef void (*Function)(void);
    static const struct {
        const char *name;
        Function function;
    } functions[] = {
        {"memcpy", (Function)memcpy},
        {"memmove", (Function)memmove},
        {"memset", (Function)memset},
        {"sqrt", (Function)sqrt},
        {"sqrtf", (Function)sqrtf},
        {"__floatundisf", (Function)float_from_u64},
        {"__floatundidf", (Function)double_from_u64},
        {"__fixunssfdi", (Function)u64_from_float},
        {"__fixunsdfdi", (Function)u64_from_double},
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        tcc_add_symbol(state, functions[i].name, (const void *)(uintptr_t)functions[i].function);
    for (const Primitive *primitive = primitives_for_this_cpu(); primitive->name; primitive++)
        tcc_add_symbol(state, primitive->name, (const void *)(uintptr_t)primitive->function);
    static const float minus_zero_float = -0.0F;
    static const double minus_zero_double = -0.0;
    tcc_add_symbol(state, "__mzerosf", &minus_zero_float);
    tcc_add_symbol(state, "__mzerodf", &minus_zero_double);
}

static void keep_first_message(void *context, const char *message) {
    Error *first = context;
    if (!first->message[0]) error_set(first, "%s", message);
}

static bool relocate(TCCState *state) {
#ifdef TCC_RELOCATE_AUTO
    return tcc_relocate(state, TCC_RELOCATE_AUTO) >= 0;
#else
    return tcc_relocate(state) >= 0;
#endif
}

static JitEntry translate(TCCState *state, const char *text, Error *cause) {
    tcc_set_error_func(state, cause, keep_first_message);
    tcc_set_options(state, "-nostdlib -nostdinc -Wall -Werror");
    tcc_set_output_type(state, TCC_OUTPUT_MEMORY);
    if (tcc_compile_string(state, text) < 0) return NULL;
    add_symbols(state);
    if (!relocate(state)) return NULL;
    JitEntry entry = (JitEntry)(uintptr_t)tcc_get_symbol(state, "vp_kernel");
    if (!entry) error_set(cause, "it defines no vp_kernel");
    return entry;
}

bool quick_compile(QuickCode *code, const char *text, Error *error) {
    Error cause = {""};
    pthread_mutex_lock(&tcc_lock);
    quick_stdout = stdout, quick_stderr = stderr, quick_environ = thread_environment();
    *code = (QuickCode){.state = tcc_new()};
    if (code->state) {
        code->entry = translate(code->state, text, &cause);
        tcc_set_error_func(code->state, NULL, NULL);
    }
    pthread_mutex_unlock(&tcc_lock);
    if (code->entry) return true;
    quick_free(code);
    return error_set(error, "libtcc cannot compile the generated code: %s",
                     cause.message[0] ? cause.message : "out of memory");
}

void quick_free(QuickCode *code) {
    if (!code->state) return;
    pthread_mutex_lock(&tcc_lock);
    tcc_delete(code->state);
    pthread_mutex_unlock(&tcc_lock);
    *code = (QuickCode){0};
}
