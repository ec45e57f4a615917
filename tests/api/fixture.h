// What the library's tests share: each has a context, and makes its programs in it.
#ifndef VPI_TESTS_API_FIXTURE_H
#define VPI_TESTS_API_FIXTURE_H

#include "rt/api/vplang.h"
#include "tests/unit/check.h"

typedef struct {
    vplang_context *context;
    vplang_program *program;
    vplang_instance *instance;
    vplang_error *error;
} Fixture;

static inline int fixture_open(void **state) {
    Fixture *f = *state = must(calloc(1, sizeof *f), "no memory");
    f->context = vplang_context_create(&(vplang_options){.threads = 2}, NULL);
    return !f->context;
}

// The context goes first, since the others must keep it alive.
static inline int fixture_close(void **state) {
    Fixture *f = *state;
    vplang_context_release(f->context);
    vplang_program_release(f->program);
    vplang_instance_release(f->instance);
    vplang_error_release(f->error);
    free(f);
    return 0;
}

#define API_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_open, fixture_close)

static inline void succeed(Fixture *f, vplang_status status) {
    if (status != VPLANG_OK) fail_msg("status %d: %s", status, f->error ? f->error->report : "");
}

static inline void expect_error(Fixture *f, vplang_status status, const char *part) {
    const vplang_error *error = must(f->error, "there is no error");
    assert_int_equal(error->status, status);
    assert_contains(error->report, part);
    vplang_error_release(f->error);
    f->error = NULL;
}

static inline void compile(Fixture *f, const char *text, const char *function) {
    vplang_instance_release(f->instance);
    vplang_program_release(f->program);
    f->instance = NULL;
    f->program = vplang_compile(f->context, "t.vp", text, strlen(text), function, &f->error);
    if (f->program) f->instance = vplang_instance_create(f->program, &f->error);
}

// Takes the value.
static inline vplang_status set(Fixture *f, const char *name, vplang_value *value) {
    vplang_status status =
        value ? vplang_set(f->instance, vplang_find(f->program, name), value, &f->error) : VPLANG_FAILED;
    vplang_value_release(value);
    return status;
}

static inline vplang_value *output(const Fixture *f, int index) {
    int port = 0;
    while (vplang_port_at(f->program, port)->role != VPLANG_OUTPUT) port++;
    return vplang_output(f->instance, port + index);
}

static inline bool give_view(void *wanted, int port, const vplang_type *type, vplang_view *view) {
    (void)port, (void)type;
    if (wanted) *view = *(const vplang_view *)wanted;
    return wanted != NULL;
}

// Lends the first input, and has the run write its image.
static inline vplang_status run_between(Fixture *f, const vplang_view *from, vplang_view *to) {
    vplang_set_target(f->instance, give_view, to);
    vplang_status status = vplang_lend(f->instance, 0, from, &f->error);
    return status == VPLANG_OK ? vplang_run(f->instance, &f->error) : status;
}

// One grey pixel.
static inline vplang_value *dot(Fixture *f, uint8_t level) {
    vplang_view view = vplang_interleaved(&level, VPLANG_UINT8, 1, 1, 1, 0);
    return must(vplang_image(f->context, &view, &f->error), "no image");
}

static inline int level_of(Fixture *f, const vplang_value *image) {
    uint8_t level = 0;
    vplang_view view = vplang_interleaved(&level, VPLANG_UINT8, 1, 1, 1, 0);
    succeed(f, vplang_read(image, &view, &f->error));
    return level;
}

#endif
