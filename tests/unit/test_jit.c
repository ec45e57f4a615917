#include "rt/jit/grace.h"
#include "rt/jit/jit.h"
#include "tests/unit/check.h"
#include "tests/unit/scratch.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define KERNEL(body) "void vp_kernel(const void *arguments, void *chunk) { " body " }"

static const char doubler[] = KERNEL("*(int *)chunk = 2 * *(const int *)arguments;");

static Error error, last_note;
static int note_count;

static void keep_note(void *context, const char *message) {
    (void)context;
    note_count++;
    error_set(&last_note, "%s", message);
}

static int set_up(void **state) {
    note_count = 0;
    unsetenv("CC");
    if (scratch_open(state) != 0 || mkdir(scratch_path("tmp").text, 0700) != 0) return -1;
    return setenv("TMPDIR", scratch_path("tmp").text, 1);
}

static Jit *create(JitMode mode) {
    return must(jit_create(mode, &(Notes){.say = keep_note}, &error), error.message);
}

static JitCode *compile(Jit *jit, const char *text) {
    return must(jit_compile(jit, text, NULL, &error), error.message);
}

static int call(const JitCode *code, int argument) {
    int result = -1;
    jit_entry(code, NULL)(&argument, &result);
    return result;
}

static bool is_optimised(const JitCode *code) {
    bool optimised;
    jit_entry(code, &optimised);
    return optimised;
}

// Whether a whole short job, which asks for optimisation and does not wait, begins on optimised code.
static bool starts_optimised(JitMode mode) {
    Jit *jit = create(mode);
    JitCode *code = compile(jit, doubler);
    bool optimised = is_optimised(code);
    jit_optimise(code);
    assert_int_equal(call(code, 21), 42);
    jit_release(code);
    jit_destroy(jit);
    return optimised;
}

static void use_compiler_script(const char *script) {
    ScratchPath path = scratch_path("compiler");
    FILE *file = must(fopen(path.text, "w"), path.text);
    fprintf(file, "#!/bin/sh\ncd '%s'\n%s\n", scratch_path("").text, script);
    fclose(file);
    chmod(path.text, 0700);
    setenv("CC", path.text, 1);
}

static void swaps_in_optimised_code_and_caches_it(void **state) {
    (void)state;
    Jit *jit = create(JIT_AUTO);
    JitCode *code = compile(jit, doubler);
    JitEntry first = jit_entry(code, NULL);
    jit_await(code);
    assert_false(is_optimised(code));
    jit_optimise(code);
    jit_optimise(code);
    while (!is_optimised(code)) assert_int_equal(call(code, 4), 8);
    jit_await(code);
    int result = 0;
    first(&(int){5}, &result);
    assert_int_equal(result, 10);
    assert_int_equal(call(code, 6), 12);
    jit_release(code);
    jit_destroy(jit);
    assert_true(starts_optimised(JIT_AUTO));
    assert_false(starts_optimised(JIT_TCC));
    assert_int_equal(note_count, 0);
    assert_int_equal(rmdir(scratch_path("tmp").text), 0);
}

static void both_tiers_have_the_helpers_and_round_alike(void **state) {
    (void)state;
    static const char text[] =
        "void *memcpy(void *, const void *, unsigned long); float sqrtf(float);\n"
        "typedef struct { float v[40]; } Many;\n" KERNEL(
            "const float *in = arguments; Many a = {{1}}, b; unsigned long long big = in[2];"
            "a.v[1] = in[0] * in[0] + in[1]; a.v[2] = big; a.v[3] = (unsigned long long)(double)big >> 60;"
            "a.v[4] = -sqrtf(in[3]); b = a; memcpy(chunk, &b, 6 * sizeof(float));");
    // Fused, the second result would be 0x1p-24.
    const float in[] = {0x1.001p0F, -0x1.002p0F, 0x1p63F, 2.25F}, expected[] = {1, 0, 0x1p63F, 8, -1.5F, 0};
    for (JitMode mode = JIT_TCC; mode <= JIT_CC; mode++) {
        Jit *jit = create(mode);
        JitCode *code = compile(jit, text);
        float out[6];
        jit_entry(code, NULL)(in, out);
        assert_memory_equal(out, expected, sizeof out);
        assert_int_equal(is_optimised(code), mode == JIT_CC);
        jit_release(code);
        jit_destroy(jit);
    }
}

static void bad_text_is_an_error(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {KERNEL("undeclared(1);"), "undeclared"},
        {"int elsewhere(void);" KERNEL("elsewhere();"), "elsewhere"},
        {"int other;", "no vp_kernel"},
    };
    for (JitMode mode = JIT_AUTO; mode <= JIT_CC; mode++) {
        Jit *jit = create(mode);
        for (int i = 0; i < 3; i++) {
            assert_null(jit_compile(jit, cases[i][0], NULL, &error));
            assert_contains(error.message, cases[i][1]);
        }
        jit_destroy(jit);
    }
    assert_int_equal(scratch_files("cache", NULL), 0);
}

static void a_missing_compiler_gives_one_note(void **state) {
    (void)state;
    setenv("CC", scratch_path("missing").text, 1);
    Jit *jit = create(JIT_AUTO);
    for (int i = 0; i < 3; i++) {
        JitCode *code = compile(jit, doubler);
        jit_optimise(code);
        jit_await(code);
        assert_int_equal(call(code, i), 2 * i);
        jit_release(code);
    }
    jit_destroy(jit);
    assert_int_equal(note_count, 1);
    assert_contains(last_note.message, "missing' was not found");
}

static void a_broken_compiler_is_named_with_its_complaint(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"echo noise; echo 'x: error: no luck' >&2; exit 1", "failed: x: error: no luck"},
        {"yes | head -c 300000; exit 1", "failed: y"},
        {"exit 3", "exit status 3"},
        {"kill -9 $$", "signal 9"},
        {"true", "wrote no output"},
        {"while [ $1 != -o ]; do shift; done; echo junk > $2", "cannot load"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        use_compiler_script(cases[i][0]);
        Jit *jit = create(JIT_CC);
        assert_null(jit_compile(jit, doubler, NULL, &error));
        assert_contains(error.message, cases[i][1]);
        jit_destroy(jit);
    }
}

static void does_without_tuning_flags_that_are_refused(void **state) {
    (void)state;
    use_compiler_script("case \"$*\" in *-march=*) exit 1;; esac; exec cc \"$@\"");
    assert_true(starts_optimised(JIT_CC));
    assert_int_equal(note_count, 0);
}

static void an_error_in_the_code_is_not_taken_for_a_refused_flag(void **state) {
    (void)state;
    use_compiler_script("case \"$*\" in *-march=*) exec cc -DTUNED \"$@\";; esac; exec cc \"$@\"");
    Jit *jit = create(JIT_CC);
    char text[512];
    snprintf(text, sizeof text, "#ifdef TUNED\n#error no such builtin\n#endif\n%s", doubler);
    jit_release(compile(jit, text));
    assert_int_equal(note_count, 1);
    assert_contains(last_note.message, "without -march=native");
    assert_contains(last_note.message, "no such builtin");
    snprintf(text, sizeof text, "#ifndef TUNED\n#error the flag was given up\n#endif\n%s", doubler);
    jit_release(compile(jit, text));
    jit_destroy(jit);
}

static void the_cache_is_keyed_on_the_compiler(void **state) {
    (void)state;
    use_compiler_script("exec cc \"$@\"");
    assert_true(starts_optimised(JIT_CC));
    assert_true(starts_optimised(JIT_AUTO));
    use_compiler_script("exec cc \"$@\" # upgraded");
    assert_false(starts_optimised(JIT_AUTO));
    setenv("CC", " cc  -g ", 1);
    assert_false(starts_optimised(JIT_AUTO));
    assert_true(starts_optimised(JIT_CC));
}

static void cut_in_half(const char *path, size_t size) {
    assert_int_equal(truncate(path, (off_t)size / 2), 0);
}

static void damaged_code_is_compiled_again(void **state) {
    (void)state;
    assert_true(starts_optimised(JIT_CC));
    assert_int_equal(scratch_files("cache", cut_in_half), 1);
    setenv("TMPDIR", scratch_path("nowhere").text, 1);
    assert_false(starts_optimised(JIT_AUTO));
    assert_true(starts_optimised(JIT_CC));
    assert_true(starts_optimised(JIT_AUTO));
}

static void ending_kills_the_compiler_and_its_children(void **state) {
    (void)state;
    // The child holds the pipe open for as long as it lives, which is longer than the test may take.
    ScratchPath pipe = scratch_path("alive");
    assert_int_equal(mkfifo(pipe.text, 0600), 0);
    use_compiler_script("touch $TMPDIR/litter; sleep 1000 > alive; true");
    Jit *jit = create(JIT_AUTO);
    JitCode *code = compile(jit, doubler);
    jit_optimise(code);
    FILE *alive = must(fopen(pipe.text, "re"), pipe.text);
    assert_int_equal(call(code, 1), 2);
    jit_release(code);
    jit_destroy(jit);
    assert_int_equal(fgetc(alive), EOF);
    fclose(alive);
    assert_int_equal(note_count, 0);
    assert_int_equal(rmdir(scratch_path("tmp").text), 0);
}

static atomic_bool note_begun, note_ended;

// Keeps a builder at work, outside the lock, on code that is still pending.
static void linger(void *context, const char *message) {
    (void)context, (void)message;
    atomic_store(&note_begun, true);
    usleep(200000);
    atomic_store(&note_ended, true);
}

static void *stop(void *jit) {
    jit_stop(jit);
    return atomic_load(&note_ended) ? jit : NULL;
}

static void each_thread_that_stops_waits_for_the_builders(void **state) {
    (void)state;
    use_compiler_script("false");
    Jit *jit = must(jit_create(JIT_AUTO, &(Notes){.say = linger}, &error), error.message);
    JitCode *code = compile(jit, doubler);
    jit_optimise(code);
    jit_release(code);
    while (!atomic_load(&note_begun)) usleep(1000);
    pthread_t threads[2];
    void *waited[2];
    for (int i = 0; i < 2; i++) assert_int_equal(pthread_create(&threads[i], NULL, stop, jit), 0);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], &waited[i]);
    assert_true(waited[0] && waited[1]);
    jit_destroy(jit);
}

static void a_job_waits_only_once_waiting_would_have_paid(void **state) {
    (void)state;
    assert_true(grace_period(doubler) == 0);
    grace_note_abandoned(doubler, 0.2, 0);
    assert_true(grace_period(doubler) == 0);
    grace_note_abandoned(doubler, 0.2, 0);
    assert_true(grace_period(doubler) > 0);
    // A wait in vain raises the price of the next.
    grace_note_abandoned(doubler, 0.2, 0.9);
    grace_note_abandoned(doubler, 0.4, 0);
    assert_true(grace_period(doubler) == 0);
    grace_note_abandoned(doubler, 1, 0);
    assert_true(grace_period(doubler) > 1);
    assert_false(starts_optimised(JIT_AUTO));
    assert_true(starts_optimised(JIT_AUTO));
}

typedef struct {
    Jit *jit;
    int first, right;
} Client;

// All of a client's code stays loaded at once, so a reused path would show as another's result.
static void *compile_several(void *argument) {
    Client *client = argument;
    JitCode *codes[3];
    for (int i = 0; i < 3; i++) {
        char text[128];
        Error cause;
        snprintf(text, sizeof text, KERNEL("*(int *)chunk = %d;"), client->first + i);
        codes[i] = jit_compile(client->jit, text, NULL, &cause);
        if (!codes[i]) return NULL;
        jit_optimise(codes[i]);
        client->right += call(codes[i], 0) == client->first + i;
    }
    for (int i = 0; i < 3; i++) jit_await(codes[i]);
    for (int i = 0; i < 3; i++) {
        client->right += is_optimised(codes[i]) && call(codes[i], 0) == client->first + i;
        jit_release(codes[i]);
    }
    return NULL;
}

static void threads_share_one_jit(void **state) {
    (void)state;
    Jit *jit = create(JIT_AUTO);
    pthread_t threads[4];
    Client clients[4];
    for (int i = 0; i < 4; i++) {
        clients[i] = (Client){.jit = jit, .first = 2 * i};
        pthread_create(&threads[i], NULL, compile_several, &clients[i]);
    }
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < 4; i++) assert_int_equal(clients[i].right, 6);
    jit_destroy(jit);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, scratch_close)
    const struct CMUnitTest tests[] = {
        TEST(swaps_in_optimised_code_and_caches_it),
        TEST(both_tiers_have_the_helpers_and_round_alike),
        TEST(bad_text_is_an_error),
        TEST(a_missing_compiler_gives_one_note),
        TEST(a_broken_compiler_is_named_with_its_complaint),
        TEST(does_without_tuning_flags_that_are_refused),
        TEST(an_error_in_the_code_is_not_taken_for_a_refused_flag),
        TEST(the_cache_is_keyed_on_the_compiler),
        TEST(damaged_code_is_compiled_again),
        TEST(ending_kills_the_compiler_and_its_children),
        TEST(each_thread_that_stops_waits_for_the_builders),
        TEST(a_job_waits_only_once_waiting_would_have_paid),
        TEST(threads_share_one_jit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
