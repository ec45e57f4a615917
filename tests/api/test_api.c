// libvplang as a host sees it: the shared library, through vplang.h alone.
#include "tests/api/fixture.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WIDTH = 67, HEIGHT = 5, ROW = 300 };

static const char invert[] = "img > main > img { p@img { p = 255 - p; } }";

static void lists_ports(void **state) {
    Fixture *f = *state;
    compile(f,
            "// Sums.\n{a, (array)k} > main(n = -3 in [-5, 7], c = #f80, s = \"x\", m = n + 1) > {a, t}"
            " { t = k[0] + m; }",
            NULL);
    static const struct {
        const char *name;
        vplang_role role;
        vplang_kind kind;
    } wanted[] = {{"a", VPLANG_INPUT, VPLANG_IMAGE},      {"k", VPLANG_INPUT, VPLANG_ARRAY},
                  {"n", VPLANG_PARAMETER, VPLANG_NUMBER}, {"c", VPLANG_PARAMETER, VPLANG_COLOUR},
                  {"s", VPLANG_PARAMETER, VPLANG_STRING}, {"m", VPLANG_PARAMETER, VPLANG_UNKNOWN},
                  {"a", VPLANG_OUTPUT, VPLANG_IMAGE},     {"t", VPLANG_OUTPUT, VPLANG_NUMBER}};
    for (int k = 0; k < 8; k++) {
        const vplang_port *port = vplang_port_at(f->program, k);
        assert_string_equal(port->name, wanted[k].name);
        assert_int_equal(port->role, wanted[k].role);
        assert_int_equal(port->kind, wanted[k].kind);
    }
    assert_null(vplang_port_at(f->program, 8));
    assert_int_equal(vplang_get_integer(vplang_port_at(f->program, 2)->initial, 0), -3);
    assert_int_equal(vplang_get_integer(vplang_port_at(f->program, 3)->initial, 1), 0x88);
    assert_string_equal(vplang_get_string(vplang_port_at(f->program, 4)->initial), "x");
    assert_true(vplang_port_at(f->program, 5)->optional && !vplang_port_at(f->program, 5)->initial);
    const vplang_port *ranged = vplang_port_at(f->program, 2);
    assert_true(ranged->ranged && ranged->least == -5 && ranged->most == 7);
    assert_false(vplang_port_at(f->program, 5)->ranged);
    assert_contains(vplang_comment(f->program), "Sums.");
    assert_int_equal(vplang_find(f->program, "t"), -1);
}

static void passes_vectors(void **state) {
    Fixture *f = *state;
    const float parts[] = {1, 2, 3, 4};
    compile(f, "main(m = mat2(1)) > v { v = m * vec2(1, 10); }", NULL);
    assert_int_equal(vplang_port_at(f->program, 0)->kind, VPLANG_VECTOR);
    assert_null(vplang_vector(parts, 4, 2));
    succeed(f, set(f, "m", vplang_vector(parts, 2, 2)));
    succeed(f, vplang_run(f->instance, &f->error));
    const vplang_value *v = vplang_output(f->instance, 1);
    assert_int_equal(vplang_type_of(v)->size[0], 2);
    assert_true(vplang_get_float(v, 0) == 31 && vplang_get_float(v, 1) == 42 && !vplang_get_float(v, 2));
}

static void places_errors(void **state) {
    Fixture *f = *state;
    compile(f, "img > main > img {\n  p@img { p = nope; }\n}", NULL);
    assert_null(f->program);
    assert_string_equal(f->error->file, "t.vp");
    assert_int_equal(f->error->line, 2);
    assert_int_equal(f->error->column, 15);
    expect_error(f, VPLANG_FAILED, "t.vp:2:15: error: ");
    compile(f, "main(n = 1) {\n\n if (n > 1) fail(\"too many:\", n); }", NULL);
    succeed(f, set(f, "n", vplang_integer(7)));
    assert_int_equal(vplang_run(f->instance, &f->error), VPLANG_FAILED);
    assert_int_equal(f->error->line, 3);
    assert_string_equal(f->error->message, "too many: 7");
    expect_error(f, VPLANG_FAILED, "fail(");
    succeed(f, set(f, "n", vplang_integer(1)));
    succeed(f, vplang_run(f->instance, &f->error));
    assert_null(vplang_load(f->context, "/no/such.vp", NULL, &f->error));
    expect_error(f, VPLANG_FAILED, "/no/such.vp: ");
    compile(f, "import std;", "Blurr");
    expect_error(f, VPLANG_FAILED, "did you mean 'Blur'");
}

static void refuses_misuse(void **state) {
    Fixture *f = *state;
    uint16_t cells[8] = {0};
    compile(f, invert, NULL);
    assert_int_equal(vplang_run(f->instance, &f->error), VPLANG_MISUSE);
    expect_error(f, VPLANG_MISUSE, "needs a value for 'img'");
    set(f, "img", vplang_integer(1));
    expect_error(f, VPLANG_MISUSE, "'img' takes an image, not a number");
    set(f, "nothing", vplang_integer(1));
    expect_error(f, VPLANG_MISUSE, "no input or parameter -1");
    const struct {
        vplang_view view;
        const char *problem;
    } views[] = {{vplang_interleaved(cells, VPLANG_UINT8, 1, 1, 2, 0), "1, 3 or 4 channels"},
                 {vplang_interleaved(cells, VPLANG_INT16, 1, 1, 1, 0), "uint8, uint16 or float32"},
                 {vplang_interleaved(cells, VPLANG_UINT8, 0, 1, 1, 0), "at least 1"},
                 {vplang_interleaved(cells, VPLANG_UINT8, 65537, 1, 1, 0), "too large"},
                 {vplang_interleaved(NULL, VPLANG_UINT8, 1, 1, 1, 0), "no data"},
                 {vplang_interleaved(cells, VPLANG_UINT16, 1, 2, 1, 3), "not aligned"}};
    for (size_t k = 0; k < sizeof views / sizeof *views; k++) {
        assert_null(vplang_image(f->context, &views[k].view, &f->error));
        expect_error(f, VPLANG_MISUSE, views[k].problem);
    }
    vplang_value *image = dot(f, 1);
    vplang_view wider = vplang_interleaved(cells, VPLANG_UINT8, 2, 1, 1, 0);
    vplang_read(image, &wider, &f->error);
    expect_error(f, VPLANG_MISUSE, "size[0] is 2, but the value's is 1");
    Fixture other = {.context = vplang_context_create(NULL, NULL)};
    set(f, "img", dot(&other, 1));
    expect_error(f, VPLANG_MISUSE, "another context");
    vplang_context_release(other.context);
    vplang_value_release(image);
}

static uint8_t *cell_at(const vplang_view *view, int channel, int x, int y) {
    const vplang_plane *plane = &view->plane[channel];
    return (uint8_t *)plane->data + x * plane->stride[0] + y * plane->stride[1];
}

// Interleaved, bottom-up BGR, with an unused fourth byte, planar, and transposed.
static vplang_view layout(uint8_t *bytes, int which) {
    vplang_view view = vplang_interleaved(bytes, VPLANG_UINT8, WIDTH, HEIGHT, 3, ROW);
    for (int64_t k = 0; k < 3; k++) {
        if (which == 1)
            view.plane[k] = (vplang_plane){bytes + (HEIGHT - 1) * (int64_t)ROW + 2 - k, {3, -ROW}};
        if (which == 2) view.plane[k].stride[0] = 4;
        if (which == 3) view.plane[k] = (vplang_plane){bytes + k * 400, {1, 70 + k}};
        if (which == 4) view.plane[k] = (vplang_plane){bytes + k * HEIGHT, {20, 1}};
    }
    return view;
}

static void takes_any_layout(void **state) {
    Fixture *f = *state;
    compile(f, "img > main > img { p@img { p = rgb(255 - p.R, <1,0>p.G, <0,1>p.B); } }", NULL);
    for (int trial = 0; trial < 50; trial++) {
        int pair = trial % 25;
        uint8_t in[HEIGHT * ROW], out[sizeof in], before[sizeof in], wanted[sizeof in];
        for (size_t k = 0; k < sizeof in; k++)
            in[k] = before[k] = (uint8_t)(k * k >> 3), out[k] = wanted[k] = 9;
        vplang_view from = layout(in, pair / 5), to = layout(out, pair % 5), plain = layout(wanted, pair % 5);
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++) {
                *cell_at(&plain, 0, x, y) = (uint8_t)(255 - *cell_at(&from, 0, x, y));
                *cell_at(&plain, 1, x, y) = *cell_at(&from, 1, x + (x + 1 < WIDTH), y);
                *cell_at(&plain, 2, x, y) = *cell_at(&from, 2, x, y + (y + 1 < HEIGHT));
            }
        if (trial < 25) {
            succeed(f, set(f, "img", vplang_image(f->context, &from, &f->error)));
            succeed(f, vplang_run(f->instance, &f->error));
            succeed(f, vplang_read(output(f, 0), &to, &f->error));
        } else {
            succeed(f, run_between(f, &from, &to));
            assert_null(output(f, 0));
        }
        assert_memory_equal(out, wanted, sizeof out);
        assert_memory_equal(in, before, sizeof in);
    }
}

static long peak_kilobytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

// Every row is the same memory, so the only large thing could be the planes: 192 MiB each way.
static void lent_images_are_never_whole(void **state) {
    enum { SIDE = 4096 };
    Fixture *f = *state;
    static uint16_t in[SIDE][3], out[SIDE][3];
    vplang_view from = vplang_interleaved(in, VPLANG_UINT16, SIDE, SIDE, 3, 0),
                to = vplang_interleaved(out, VPLANG_UINT16, SIDE, SIDE, 3, 0);
    for (int k = 0; k < 3; k++) from.plane[k].stride[1] = to.plane[k].stride[1] = 0;
    in[7][1] = 257;
    vplang_context_release(f->context);
    f->context = vplang_context_create(&(vplang_options){.threads = 1, .jit = VPLANG_JIT_TCC}, NULL);
    compile(f, "img > main > img { p@img { p = <1,-1>p + <1,1>p; } }", NULL);
    long before = peak_kilobytes();
    succeed(f, run_between(f, &from, &to));
    assert_in_range(peak_kilobytes() - before, 0, 64 << 10);
    assert_memory_equal(out[6], ((uint16_t[]){0, 514, 0, 0, 0, 0}), 2 * sizeof out[0]);
    to.size[1] = 1;
    run_between(f, &from, &to);
    expect_error(f, VPLANG_FAILED, "size[1] is 1, but the value's is 4096");
    run_between(f, &from, NULL);
    expect_error(f, VPLANG_FAILED, "refused");
    from.channels = 2;
    run_between(f, &from, &to);
    expect_error(f, VPLANG_MISUSE, "1, 3 or 4 channels");
}

static void converts_depths(void **state) {
    Fixture *f = *state;
    static uint16_t words[1 << 16], back[1 << 16];
    for (int k = 0; k < 1 << 16; k++) words[k] = (uint16_t)k;
    for (int channels = 1; channels <= 4; channels += 3) {
        vplang_view from = vplang_interleaved(words, VPLANG_UINT16, 256 / channels, 256, channels, 0);
        vplang_view to = vplang_interleaved(back, VPLANG_UINT16, 256 / channels, 256, channels, 0);
        vplang_value *image = vplang_image(f->context, &from, &f->error);
        succeed(f, vplang_read(image, &to, &f->error));
        assert_memory_equal(words, back, sizeof words);
        vplang_value_release(image);
    }
    float floats[] = {-1, 0.5F, 7, NAN, 1, 0};
    uint8_t bytes[8], grey[2];
    vplang_view from = vplang_interleaved(floats, VPLANG_FLOAT32, 2, 1, 3, 0);
    vplang_view rgba = vplang_interleaved(bytes, VPLANG_UINT8, 2, 1, 4, 0),
                luma = vplang_interleaved(grey, VPLANG_UINT8, 2, 1, 1, 0);
    vplang_value *image = vplang_image(f->context, &from, &f->error);
    succeed(f, vplang_read(image, &rgba, &f->error));
    succeed(f, vplang_read(image, &luma, &f->error));
    assert_memory_equal(bytes, ((uint8_t[]){0, 128, 255, 255, 0, 255, 0, 255}), 8);
    assert_memory_equal(grey, ((uint8_t[]){104, 150}), 2);
    vplang_value_release(image);
}

static void passes_arrays_and_numbers(void **state) {
    Fixture *f = *state;
    compile(f,
            "(array)a > F(by, name) > {a, big, half, c, name} { c@a { c *= by; } big = a[2, 1] << 32; half = "
            "0.5 * big; c = #red + by; }",
            "F");
    int64_t cells[2][3] = {{1, 2, 3}, {4, 5, -6}};
    vplang_view from = {VPLANG_INT64, 2, {3, 2}, 1, .plane = {{cells, {8, 24}}}};
    succeed(f, set(f, "a", vplang_array(f->context, &from, &f->error)));
    succeed(f, set(f, "by", vplang_integer(10)));
    succeed(f, set(f, "name", vplang_string("näme")));
    succeed(f, vplang_run(f->instance, &f->error));
    int32_t result[6];
    vplang_view to = {VPLANG_INT32, 2, {3, 2}, 1, .plane = {{result, {8, 4}}}};
    succeed(f, vplang_read(output(f, 0), &to, &f->error));
    assert_memory_equal(result, ((int32_t[]){10, 40, 20, 50, 30, -60}), sizeof result);
    assert_true(vplang_get_integer(output(f, 1), 0) == -60 * (INT64_C(1) << 32));
    assert_true(vplang_get_float(output(f, 2), 0) == -30 * 0x1p32F);
    assert_int_equal(vplang_get_integer(output(f, 3), 0), 265);
    assert_string_equal(vplang_get_string(output(f, 4)), "näme");
    cells[1][1] = INT64_C(1) << 31;
    assert_int_equal(set(f, "a", vplang_array(f->context, &from, &f->error)), VPLANG_MISUSE);
    expect_error(f, VPLANG_MISUSE, "'a' must fit in 32 bits");
}

static void only_some_parameters_are_constant(void **state) {
    Fixture *f = *state;
    compile(f, "img > main(gain = 1.0, back = 0) > img { p@img { p = gain * <0,0,-back>p; } }", NULL);
    succeed(f, set(f, "img", dot(f, 10)));
    for (int k = 1; k <= 70; k++) {
        succeed(f, set(f, "gain", vplang_float((float)k / 10)));
        succeed(f, set(f, "back", vplang_integer(k % 2)));
        succeed(f, vplang_run(f->instance, &f->error));
        assert_int_equal(level_of(f, output(f, 0)), k);
        assert_true(!vplang_is_constant(f->instance, 1) && vplang_is_constant(f->instance, 2));
    }
    // More than a program keeps.
    compile(f, "main(n = 0) > m { m = 3 * n + FRAME; }", NULL);
    for (int k = 0; k < 200; k++) {
        vplang_value *n = vplang_integer(k % 100);
        succeed(f, vplang_fix(f->instance, 0, n, &f->error));
        vplang_set_time(f->instance, k, 0);
        succeed(f, vplang_run(f->instance, &f->error));
        assert_int_equal(vplang_get_integer(output(f, 0), 0), k % 100 * 3 + k);
        assert_true(vplang_is_constant(f->instance, 0));
        vplang_value_release(n);
    }
}

static void feed(Fixture *f, int port, int level, double seconds) {
    vplang_value *frame = dot(f, (uint8_t)level);
    succeed(f, vplang_feed(f->instance, port, frame, seconds, &f->error));
    vplang_value_release(frame);
}

static void streams_with_history(void **state) {
    Fixture *f = *state;
    compile(f,
            "{a, b} > main(add = 0) > {a, sum, t} { sum = sum@last + b[0, 0].R; t = TIME; p@a { p = "
            "<0,0,-1>p + add; } }",
            NULL);
    for (int again = 0; again < 2; again++, vplang_reset(f->instance))
        for (int k = 0; k < 4; k++) {
            feed(f, 0, 10 * (k + 1), 0.5 * k), feed(f, 1, k, 0.5 * k);
            succeed(f, set(f, "add", vplang_integer(k)));
            succeed(f, vplang_step(f->instance, NULL, &f->error));
            assert_int_equal(level_of(f, output(f, 0)), 10 * (k ? k : 1) + k);
            assert_int_equal(vplang_type_of(output(f, 0))->frame, k);
            assert_int_equal(vplang_get_integer(output(f, 1), 0), k * (k + 1) / 2);
            assert_true(vplang_get_float(output(f, 2), 0) == 0.5F * (float)k);
        }
    int hungry = -1;
    feed(f, 0, 1, 0), feed(f, 1, 1, 0);
    succeed(f, vplang_step(f->instance, &hungry, &f->error));
    set(f, "add", vplang_float(1));
    expect_error(f, VPLANG_MISUSE, "another type");
    feed(f, 0, 1, 1);
    assert_int_equal(vplang_step(f->instance, &hungry, &f->error), VPLANG_HUNGRY);
    assert_int_equal(hungry, 1);
}

static void a_waiting_frame_keeps_its_string(void **state) {
    Fixture *f = *state;
    compile(f, "img > main(name = \"\") > {img, said} { p@img { p = <0,0,1>p; } said = name; }", NULL);
    feed(f, 0, 1, 0);
    succeed(f, set(f, "name", vplang_string("first")));
    assert_int_equal(vplang_step(f->instance, NULL, &f->error), VPLANG_HUNGRY);
    succeed(f, set(f, "name", vplang_string("other")));
    succeed(f, set(f, "name", vplang_string("later")));
    for (int k = 1; k <= 2; k++) {
        feed(f, 0, 1, k);
        succeed(f, vplang_step(f->instance, NULL, &f->error));
        assert_string_equal(vplang_get_string(output(f, 1)), k == 1 ? "first" : "later");
    }
}

static void streams_to_the_end(void **state) {
    Fixture *f = *state;
    compile(f, "(stream)s > main > {s, total} { f@s { total += f[0, 0].R; p@f { p = total; } } }", NULL);
    for (int k = 1; k <= 3; k++) {
        feed(f, 0, k, k);
        succeed(f, vplang_step(f->instance, NULL, &f->error));
        assert_int_equal(level_of(f, output(f, 0)), k * (k + 1) / 2);
        assert_null(output(f, 1));
    }
    succeed(f, vplang_feed(f->instance, 0, NULL, 0, &f->error));
    assert_int_equal(vplang_step(f->instance, NULL, &f->error), VPLANG_END);
    assert_int_equal(vplang_get_integer(output(f, 1), 0), 6);
    assert_int_equal(vplang_step(f->instance, NULL, &f->error), VPLANG_END);
    compile(f, "(stream)s > main > s { f@s { n += 1; } f@s { p@f { p = n; } } }", NULL);
    feed(f, 0, 0, 0);
    succeed(f, vplang_feed(f->instance, 0, NULL, 0, &f->error));
    assert_int_equal(vplang_step(f->instance, NULL, &f->error), VPLANG_FAILED);
    expect_error(f, VPLANG_FAILED, "second pass over 's'");
}

static bool note_start(void *started, const char *text, size_t size) {
    *(atomic_bool *)started = size == 3 && memcmp(text, "go\n", 3) == 0;
    return true;
}

static void *run_until_cancelled(void *instance) {
    return vplang_run(instance, NULL) == VPLANG_CANCELLED ? instance : NULL;
}

static void cancels_one_instance(void **state) {
    Fixture *f = *state;
    compile(f, "main(n = 1) > k { print(\"go\"); while (n) k += 1; k = 7; }", NULL);
    vplang_instance *endless = vplang_instance_create(f->program, NULL);
    atomic_bool started = false;
    pthread_t thread;
    vplang_set_printer(endless, note_start, &started);
    assert_int_equal(pthread_create(&thread, NULL, run_until_cancelled, endless), 0);
    while (!started) usleep(1000);
    vplang_cancel(endless);
    succeed(f, set(f, "n", vplang_integer(0)));
    succeed(f, vplang_run(f->instance, &f->error));
    assert_int_equal(vplang_get_integer(output(f, 0), 0), 7);
    void *cancelled = NULL;
    pthread_join(thread, &cancelled);
    assert_non_null(cancelled);
    assert_int_equal(vplang_run(endless, NULL), VPLANG_CANCELLED);
    vplang_instance_release(endless);
}

static void *invert_many(void *shared) {
    Fixture f = *(const Fixture *)shared;
    bool right = (f.instance = vplang_instance_create(f.program, NULL)) != NULL;
    for (int k = 0; k < 100 && right; k++)
        right = set(&f, "img", dot(&f, (uint8_t)k)) == VPLANG_OK &&
                vplang_run(f.instance, NULL) == VPLANG_OK && level_of(&f, output(&f, 0)) == 255 - k;
    vplang_instance_release(f.instance);
    return right ? shared : NULL;
}

static void threads_share_a_program(void **state) {
    Fixture *f = *state;
    pthread_t threads[4];
    compile(f, invert, NULL);
    for (int k = 0; k < 4; k++) assert_int_equal(pthread_create(&threads[k], NULL, invert_many, f), 0);
    for (int k = 0; k < 4; k++) {
        void *right = NULL;
        pthread_join(threads[k], &right);
        assert_non_null(right);
    }
}

static void *run_nested_text(void *fixture) {
    enum { DEPTH = 300 };
    static char text[DEPTH * 20];
    Fixture *f = fixture;
    char *end = stpcpy(text, "img > main > img { p@img { ");
    for (int k = 0; k < DEPTH; k++) end = stpcpy(end, "if (p.R > p.x) {");
    end = stpcpy(end, "p = 255 - p;");
    memset(end, '}', DEPTH + 2);
    compile(f, text, NULL);
    return f->instance && set(f, "img", dot(f, 5)) == VPLANG_OK && vplang_run(f->instance, NULL) == VPLANG_OK
               ? f
               : NULL;
}

static void needs_little_of_the_callers_stack(void **state) {
    pthread_attr_t attributes;
    pthread_t thread;
    void *done = NULL;
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstacksize(&attributes, 128 << 10), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_nested_text, *state), 0);
    pthread_join(thread, &done);
    pthread_attr_destroy(&attributes);
    assert_non_null(done);
    assert_int_equal(level_of(*state, output(*state, 0)), 250);
}

static void a_child_needs_its_own_context(void **state) {
    Fixture *f = *state;
    compile(f, invert, NULL);
    assert_non_null(invert_many(f));
    vplang_context_settle(f->context);
    pid_t child = fork();
    if (!child) {
        Fixture own = {
            .context = vplang_context_create(&(vplang_options){.threads = 1, .jit = VPLANG_JIT_OFF}, NULL)};
        compile(&own, invert, NULL);
        _exit(vplang_run(f->instance, NULL) == VPLANG_MISUSE && invert_many(&own) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_non_null(invert_many(f));
}

static void leaves_signals_and_the_locale_alone(void **state) {
    Fixture *f = *state;
    static struct sigaction before[32], after;
    sigset_t mask_before, mask_after;
    for (int k = 1; k < 32; k++) sigaction(k, NULL, &before[k]);
    pthread_sigmask(SIG_BLOCK, NULL, &mask_before);
    compile(f, "main > s { (stream)s[300, 300, 2, 1]; f@s { p@f { p = p.x; } } }", NULL);
    succeed(f, vplang_step(f->instance, NULL, &f->error));
    pthread_sigmask(SIG_BLOCK, NULL, &mask_after);
    for (int k = 1; k < 32; k++) {
        sigaction(k, NULL, &after);
        assert_true(after.sa_handler == before[k].sa_handler);
        assert_int_equal(sigismember(&mask_before, k), sigismember(&mask_after, k));
    }
    assert_true(uselocale((locale_t)0) == LC_GLOBAL_LOCALE);
}

static void compiles_in_a_host_that_ignores_its_children(void **state) {
    Fixture *f = *state;
    vplang_context_release(f->context);
    // Without a cache, the compiler has to run.
    const char *usual = getenv("XDG_CACHE_HOME");
    char *cache = usual ? strdup(usual) : NULL;
    setenv("XDG_CACHE_HOME", "/dev/null", 1);
    f->context = vplang_context_create(&(vplang_options){.jit = VPLANG_JIT_CC}, NULL);
    compile(f, invert, NULL);
    succeed(f, set(f, "img", dot(f, 9)));
    signal(SIGCHLD, SIG_IGN);
    vplang_status status = vplang_run(f->instance, &f->error);
    signal(SIGCHLD, SIG_DFL);
    if (cache)
        setenv("XDG_CACHE_HOME", cache, 1);
    else
        unsetenv("XDG_CACHE_HOME");
    free(cache);
    succeed(f, status);
    assert_int_equal(level_of(f, output(f, 0)), 255 - 9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        API_TEST(lists_ports),
        API_TEST(passes_vectors),
        API_TEST(places_errors),
        API_TEST(refuses_misuse),
        API_TEST(takes_any_layout),
        API_TEST(lent_images_are_never_whole),
        API_TEST(converts_depths),
        API_TEST(passes_arrays_and_numbers),
        API_TEST(only_some_parameters_are_constant),
        API_TEST(streams_with_history),
        API_TEST(a_waiting_frame_keeps_its_string),
        API_TEST(streams_to_the_end),
        API_TEST(cancels_one_instance),
        API_TEST(threads_share_a_program),
        API_TEST(needs_little_of_the_callers_stack),
        API_TEST(a_child_needs_its_own_context),
        API_TEST(leaves_signals_and_the_locale_alone),
        API_TEST(compiles_in_a_host_that_ignores_its_children),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
