// The library on device memory. With the test device, this checks the copies, the order and the bytes.
#include "rt/api/host.h"
#include "tests/api/fixture.h"

enum { WIDTH = 70, HEIGHT = 9, BYTES = WIDTH * HEIGHT * 4 * 4 };

// What a host that uses the GPU itself would have.
typedef struct {
    Device *device;
    DeviceQueue *queue;
    char *pinned, *memory;
    Error error;
} HostProgram;

static HostProgram host_open(const Fixture *f) {
    Gpu *gpu = context_engine(f->context)->gpu;
    assert_true(gpu_start(gpu, true));
    HostProgram host = {.device = gpu_device(gpu)};
    host.queue = must(device_queue_create(host.device, &host.error), host.error.message);
    host.pinned = must(device_alloc_pinned(host.device, BYTES, &host.error), host.error.message);
    host.memory = must(device_alloc(host.device, BYTES, &host.error), host.error.message);
    return host;
}

static void host_close(const HostProgram *host) {
    device_queue_destroy(host->queue);
    device_free(host->device, host->memory);
    device_free_pinned(host->device, host->pinned);
}

static void filter(Fixture *f, const vplang_view *view) {
    succeed(f, set(f, "img", vplang_image(f->context, view, &f->error)));
    succeed(f, vplang_run(f->instance, &f->error));
    assert_int_equal(buffer_needs_download(value_frame(output(f, 0))->plane[0]), view->cuda);
    succeed(f, vplang_read(output(f, 0), view, &f->error));
    assert_int_equal(buffer_needs_download(value_frame(output(f, 0))->plane[0]), view->cuda);
}

static void gives_the_bytes_of_the_cpu(void **state) {
    Fixture *f = *state;
    HostProgram host = host_open(f);
    compile(f, "img > main > img { p@img { p = rgb(p.R, p.G / 2, <1,1>p.B); } }", NULL);
    static const struct {
        vplang_cell cell;
        int channels;
    } forms[] = {{VPLANG_UINT8, 3}, {VPLANG_UINT8, 1}, {VPLANG_UINT16, 4}, {VPLANG_FLOAT32, 4}};
    for (size_t k = 0; k < sizeof forms / sizeof *forms; k++) {
        static float wanted[BYTES / sizeof(float)];
        for (size_t n = 0; n < BYTES / sizeof(float); n++) wanted[n] = (float)(n * n % 1201) / 1000 - 0.1F;
        memcpy(host.pinned, wanted, BYTES);
        vplang_view here = vplang_interleaved(wanted, forms[k].cell, WIDTH, HEIGHT, forms[k].channels, 0);
        vplang_view there =
            vplang_interleaved(host.memory, forms[k].cell, WIDTH, HEIGHT, forms[k].channels, 0);
        there.cuda = true, there.stream = host.queue;
        filter(f, &here);
        // Left under way, so that the library must wait for it.
        assert_true(device_upload(host.queue, host.memory, host.pinned, BYTES, &host.error));
        filter(f, &there);
        assert_true(device_download(host.queue, host.pinned, host.memory, BYTES, &host.error) &&
                    device_finish(host.queue, &host.error));
        assert_memory_equal(host.pinned, wanted, BYTES);
    }
    host_close(&host);
}

static void runs_there_between_lent_memory_and_a_target(void **state) {
    Fixture *f = *state;
    enum { SIDE = 100 };
    static uint8_t in[SIDE][SIDE], out[SIDE][SIDE];
    vplang_context_release(f->context);
    f->context = vplang_context_create(&(vplang_options){.device = VPLANG_DEVICE_GPU}, NULL);
    compile(f, "img > main > img { p@img { p = <1,1>p + 1; } }", NULL);
    vplang_view from = vplang_interleaved(in, VPLANG_UINT8, SIDE, SIDE, 1, 0),
                to = vplang_interleaved(out, VPLANG_UINT8, SIDE, SIDE, 1, 0);
    in[60][71] = 8;
    succeed(f, run_between(f, &from, &to));
    assert_memory_equal(&out[59][69], ((uint8_t[]){1, 9, 1}), 3);
}

// Planes of this size are pinned once the context has launched on its GPU.
enum { PINNED_SIDE = 256 };
typedef uint8_t PinnedPlanes[4][PINNED_SIDE][PINNED_SIDE];

static void view_planes(PinnedPlanes memory, vplang_view *planes, int count) {
    for (int k = 0; k < count; k++)
        planes[k] = vplang_interleaved(memory[k], VPLANG_UINT8, PINNED_SIDE, PINNED_SIDE, 1, 0);
}

static void halve_luma_there(Fixture *f) {
    vplang_context_release(f->context);
    f->context = vplang_context_create(&(vplang_options){.device = VPLANG_DEVICE_GPU}, NULL);
    compile(f, "(yuv)img > main > img { y@img.Y { y /= 2; } }", NULL);
}

static void makes_alpha_after_a_launch(void **state) {
    Fixture *f = *state;
    static PinnedPlanes memory;
    vplang_view planes[4];
    view_planes(memset(memory, 80, sizeof memory), planes, 4);
    halve_luma_there(f);
    succeed(f, set(f, "img", vplang_yuv(f->context, planes, 3, NULL, &f->error)));
    succeed(f, vplang_run(f->instance, &f->error));
    succeed(f, vplang_read_yuv(output(f, 0), planes, 4, &f->error));
    assert_true(memory[0][9][9] == 40 && memory[3][9][9] == 255);
}

static bool give_planes(void *user, int port, const vplang_type *type, const int origins[4],
                        vplang_view planes[4]) {
    (void)port, (void)type, (void)origins;
    return view_planes(user, planes, 3), true;
}

static void fills_an_idle_plane_after_a_launch(void **state) {
    Fixture *f = *state;
    static PinnedPlanes given, made;
    vplang_view planes[3];
    view_planes(memset(given, 80, sizeof given), planes, 3);
    halve_luma_there(f);
    succeed(f, vplang_lend_yuv(f->instance, 0, planes, 3, NULL, &f->error));
    vplang_set_yuv_target(f->instance, give_planes, made);
    succeed(f, vplang_run(f->instance, &f->error));
    assert_true(made[0][9][9] == 40 && made[1][9][9] == 80);
}

static void checks_integers_there(void **state) {
    Fixture *f = *state;
    HostProgram host = host_open(f);
    compile(f, "(array)a > main > sum { c@a { sum += c * (c.y + 1); } }", NULL);
    vplang_view view = {VPLANG_INT64, 2, {2, 2}, 1, .plane = {{host.memory, {16, 8}}}, true, host.queue};
    memcpy(host.pinned, (int64_t[]){1, 20, -300, 4000, INT64_C(1) << 40}, 5 * sizeof(int64_t));
    assert_true(device_upload(host.queue, host.memory, host.pinned, 5 * sizeof(int64_t), &host.error));
    succeed(f, set(f, "a", vplang_array(f->context, &view, &f->error)));
    succeed(f, vplang_run(f->instance, &f->error));
    assert_int_equal(vplang_get_integer(output(f, 0), 0), 1 - 300 + 2 * (20 + 4000));
    view.plane[0].data = host.memory + sizeof(int64_t);
    assert_int_equal(set(f, "a", vplang_array(f->context, &view, &f->error)), VPLANG_MISUSE);
    expect_error(f, VPLANG_MISUSE, "fit in 32 bits");
    compile(f, "(int64 array)a > main > n { n = a[1, 1]; }", NULL);
    succeed(f, set(f, "a", vplang_array(f->context, &view, &f->error)));
    succeed(f, vplang_run(f->instance, &f->error));
    assert_int_equal(vplang_get_integer(output(f, 0), 0), INT64_C(1) << 40);
    host_close(&host);
}

static void converts_yuv_codes_there(void **state) {
    Fixture *f = *state;
    HostProgram host = host_open(f);
    compile(f, "(yuv)img > main > img { y@img.Y { y += 0.25; } }", NULL);
    const uint16_t codes[] = {1, 2, 3, 1023, 500, 600}, wanted[] = {2, 3, 4, 1023, 500, 600};
    vplang_view planes[3];
    for (int k = 0; k < 3; k++) {
        planes[k] =
            vplang_interleaved(host.memory + (k ? 6 + 2 * k : 0), VPLANG_UINT16, k ? 1 : 2, k ? 1 : 2, 1, 0);
        planes[k].cuda = true, planes[k].stream = host.queue;
    }
    memcpy(host.pinned, codes, sizeof codes);
    assert_true(device_upload(host.queue, host.memory, host.pinned, sizeof codes, &host.error));
    assert_null(vplang_yuv(f->context, planes, 3, &(vplang_tags){.depth = 9}, &f->error));
    expect_error(f, VPLANG_MISUSE, "more than 9 bits");
    succeed(f, set(f, "img", vplang_yuv(f->context, planes, 3, &(vplang_tags){.depth = 10}, &f->error)));
    succeed(f, vplang_run(f->instance, &f->error));
    succeed(f, vplang_read_yuv(output(f, 0), planes, 3, &f->error));
    assert_true(device_download(host.queue, host.pinned, host.memory, sizeof codes, &host.error) &&
                device_finish(host.queue, &host.error));
    assert_memory_equal(host.pinned, wanted, sizeof wanted);
    host_close(&host);
}

static void says_when_there_is_no_gpu(void **state) {
    Fixture *f = *state;
    vplang_context *context = vplang_context_create(&(vplang_options){.gpu = 5}, NULL);
    vplang_view view = vplang_interleaved(f, VPLANG_UINT8, 1, 1, 1, 0);
    view.cuda = true;
    assert_null(vplang_image(context, &view, &f->error));
    expect_error(f, VPLANG_FAILED, "there is no GPU 5");
    vplang_context_release(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        API_TEST(gives_the_bytes_of_the_cpu), API_TEST(runs_there_between_lent_memory_and_a_target),
        API_TEST(makes_alpha_after_a_launch), API_TEST(fills_an_idle_plane_after_a_launch),
        API_TEST(checks_integers_there),      API_TEST(converts_yuv_codes_there),
        API_TEST(says_when_there_is_no_gpu)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
