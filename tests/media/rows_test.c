// The vector loops against the one-sample code that a GPU runs, and both against the standards' formulas.
#include "rt/api/cells.h"
#include "rt/convert/rows.h"
#include "rt/convert/yuv.h"
#include "rt/device/device.h"
#include "rt/media/avframe.h"
#include "rt/media/pixel_format.h"
#include "rt/media/planes.h"
#include "tests/unit/check.h"

#include <math.h>
#include <stdio.h>

enum {
    EXIT_SKIP = 77,
    WIDTH = 299,
    HEIGHT = 5,
    STRIDE = 320,
    PLANE_BYTES = STRIDE * 4 * (HEIGHT + 1),
    GUARD = 0x5a
};

static Error error;
static Device *device;
static DeviceQueue *queue;
static DeviceModule *module;

typedef struct {
    _Alignas(64) uint8_t bytes[4][PLANE_BYTES];
} TestMemory;

typedef struct {
    enum AVPixelFormat format;
    enum AVColorSpace matrix;
    double red, blue;
    bool full, deep, alpha, interlaced;
} Case;

// A third of the values are extreme.
static int pick(int most) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (state >> 28) < 5 ? (int)(state >> 27 & 1) * most : (int)(state >> 8 & 0xfffff) % (most + 1);
}

static Planes planes_in(TestMemory *memory, const Case *test) {
    Planes planes = {.stride = STRIDE, .rows = HEIGHT, .deep = test->deep};
    for (int i = 0; i < 3 + test->alpha; i++) planes.plane[i] = memory->bytes[i];
    return planes;
}

static Picture *picture_in(TestMemory *memory, const Case *test) {
    AVFrame *frame = must(av_frame_alloc(), "no memory");
    frame->format = test->format;
    frame->width = WIDTH;
    frame->height = HEIGHT;
    frame->colorspace = test->matrix;
    if (test->interlaced) ffmpeg_set_frame_fields(frame, AV_FIELD_TT);
    frame->color_range = test->full ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    for (int i = 0; i < av_pix_fmt_count_planes(test->format); i++) {
        frame->data[i] = memory->bytes[i];
        frame->linesize[i] = STRIDE * 2;
    }
    return must(picture_wrap(frame, &error), error.message);
}

static void fill(TestMemory *native, TestMemory *planes, const Case *test) {
    int depth = format_depth(test->format);
    for (int i = 0; i < 4; i++) {
        for (int at = 0; at < STRIDE * HEIGHT; at++)
            yuv_set_plane(planes->bytes[i], at, test->deep, (float)pick(65535) / 257);
        for (int at = 0; at < STRIDE * 2 * HEIGHT; at++)
            yuv_set_native(native->bytes[i], at, depth > 8, (float)pick((1 << depth) - 1));
    }
}

static YuvTask task_for(TestMemory *native, TestMemory *planes, const Case *test) {
    Picture *picture = picture_in(native, test);
    Planes layout = planes_in(planes, test);
    YuvTask task = picture_device_task(picture, (void *const *)picture->frame->data, &layout);
    picture_release(picture);
    return task;
}

extern const char embedded_yuv_pixel_h[];

static void run_on_device(TestMemory *native, TestMemory *planes, const Case *test, bool packing) {
    enum { THREADS = 256 };
    TestMemory *staged = must(device_alloc_pinned(device, 2 * sizeof *staged, &error), error.message);
    TestMemory *there = must(device_alloc(device, 2 * sizeof *there, &error), error.message);
    staged[0] = *native;
    staged[1] = *planes;
    Picture *picture = picture_in(native, test);
    Planes layout = planes_in(&there[1], test);
    void *const addresses[4] = {there->bytes[0], there->bytes[1], there->bytes[2], there->bytes[3]};
    YuvTask task = picture_device_task(picture, addresses, &layout);
    if (!module) module = must(device_compile(device, embedded_yuv_pixel_h, &error), error.message);
    if (!device_upload(queue, there, staged, 2 * sizeof *there, &error) ||
        !device_launch(queue,
                       &(DeviceCall){module, packing ? "vp_yuv_pack" : "vp_yuv_unpack",
                                     (unsigned)yuv_square_count(&task) / THREADS + 1, THREADS, &task,
                                     sizeof task, 0},
                       &error) ||
        !device_download(queue, staged, there, 2 * sizeof *there, &error) || !device_finish(queue, &error))
        fail_msg("%s", error.message);
    *native = staged[0];
    *planes = staged[1];
    picture_release(picture);
    device_free(device, there);
    device_free_pinned(device, staged);
}

static void check_same_bytes(const Case *test) {
    static TestMemory start[2], expected[2], got[2];
    for (int packing = 0; packing < 2; packing++) {
        fill(&start[0], &start[1], test);
        memset(&start[!packing], GUARD, sizeof *start);
        memcpy(expected, start, sizeof start);
        run_on_device(&expected[0], &expected[1], test, packing);
        assert_memory_not_equal(expected, start, sizeof start);
        for (int level = VECTORS_BASE; level <= (int)rows_best_level(); level++) {
            memcpy(got, start, sizeof start);
            YuvTask task = task_for(&got[0], &got[1], test);
            rows_convert_yuv(&task, packing, 2, HEIGHT, (VectorLevel)level);
            rows_convert_yuv(&task, packing, 0, 2, (VectorLevel)level);
            assert_true(memcmp(got, expected, sizeof got) == 0);
        }
    }
}

// The planes are those of the origin but for a cell here and there, so some blocks are kept and some not.
static void check_kept_samples(const Case *test) {
    static TestMemory origin, planes, expected, got;
    // Deep files are never read as bytes.
    if (format_depth(test->format) > 8 && !test->deep) return;
    fill(&origin, &planes, test);
    YuvTask source = task_for(&origin, &planes, test);
    rows_convert_yuv(&source, false, 0, HEIGHT, VECTORS_BASE);
    for (int n = 0; n < WIDTH; n++)
        yuv_set_plane(planes.bytes[n % 3], n % HEIGHT * STRIDE + pick(WIDTH - 1), test->deep, 77);
    for (int level = -1; level <= (int)rows_best_level(); level++) {
        TestMemory *target = level < 0 ? &expected : &got;
        memset(target, GUARD, sizeof *target);
        YuvTask task = task_for(target, &planes, test);
        yuv_prepare_origin(&task, test->deep, false);
        for (int k = 0; k < 3; k++)
            task.origin[k] = source.native[k], task.origin_stride[k] = source.native_stride[k];
        for (int k = 0; level < 0 && k < yuv_square_count(&task); k++) yuv_convert_square(&task, k, true);
        if (level < 0) continue;
        rows_convert_yuv(&task, true, 0, HEIGHT, (VectorLevel)level);
        assert_true(memcmp(&got, &expected, sizeof got) == 0);
    }
}

static void assert_close(double got, double exact, double most, double tolerance) {
    exact = fmin(fmax(exact, 0), most);
    if (fabs(got - exact) > tolerance) fail_msg("got %g, expected %g", got, exact);
}

static void check_formulas(const Case *test) {
    static TestMemory native, planes;
    YuvTask task = task_for(&native, &planes, test);
    double unit = 1 << (format_depth(test->format) - 8), most = 256 * unit - 1;
    double luma_span = test->full ? most : 219 * unit, chroma_span = test->full ? most : 224 * unit;
    double black = test->full ? 0 : 16 * unit, green = 1 - test->red - test->blue;
    for (int packing = 0; packing < 2; packing++) {
        fill(&native, &planes, test);
        rows_convert_yuv(&task, packing, 0, HEIGHT, rows_best_level());
        for (int at = 0; at < WIDTH * HEIGHT; at++) {
            int x = at % WIDTH, y = at / WIDTH;
            double yuv[3], rgb[3];
            for (int c = 0; c < 3; c++) {
                yuv[c] = yuv_get_native(yuv_row(&task, c, c ? y >> task.shift_y : y),
                                        c ? x >> task.shift_x : x, task.sample_type);
                rgb[c] = yuv_get_plane(task.plane[c], y * STRIDE + x, task.deep);
            }
            if (packing) {
                double luma = (test->red * rgb[0] + green * rgb[1] + test->blue * rgb[2]) / 255;
                assert_close(yuv[0], black + luma * luma_span, most, 0.52);
                if (task.shift_x || task.shift_y) continue;
                assert_close(yuv[1], 128 * unit + (rgb[2] / 255 - luma) / (2 - 2 * test->blue) * chroma_span,
                             most, 0.55);
                assert_close(yuv[2], 128 * unit + (rgb[0] / 255 - luma) / (2 - 2 * test->red) * chroma_span,
                             most, 0.55);
                continue;
            }
            double luma = (yuv[0] - black) / luma_span, tolerance = test->deep ? 0.001 : 0.6;
            double r = luma + (yuv[2] - 128 * unit) / chroma_span * (2 - 2 * test->red);
            double b = luma + (yuv[1] - 128 * unit) / chroma_span * (2 - 2 * test->blue);
            assert_close(rgb[0], 255 * r, 255, tolerance);
            assert_close(rgb[1], 255 * (luma - test->red * r - test->blue * b) / green, 255, tolerance);
            assert_close(rgb[2], 255 * b, 255, tolerance);
        }
    }
}

static void for_each_case(void (*check)(const Case *)) {
    static const enum AVPixelFormat formats[] = {
        AV_PIX_FMT_YUV420P,   AV_PIX_FMT_YUV422P,   AV_PIX_FMT_YUV444P,
        AV_PIX_FMT_YUV440P,   AV_PIX_FMT_YUVA420P,  AV_PIX_FMT_YUV420P10,
        AV_PIX_FMT_YUV422P10, AV_PIX_FMT_YUV444P10, AV_PIX_FMT_YUVA444P12,
    };
    static const Case matrices[] = {
        {.matrix = AVCOL_SPC_SMPTE170M, .red = 0.299, .blue = 0.114},
        {.matrix = AVCOL_SPC_BT709, .red = 0.2126, .blue = 0.0722},
        {.matrix = AVCOL_SPC_BT2020_NCL, .red = 0.2627, .blue = 0.0593},
    };
    for (size_t f = 0; f < sizeof formats / sizeof *formats; f++) {
        for (int variant = 0; variant < 24; variant++) {
            Case test = matrices[variant / 8];
            test.format = formats[f];
            test.full = variant & 1;
            test.deep = variant & 2;
            test.alpha = variant & 4;
            check(&test);
        }
    }
}

static void check_same_bytes_by_fields(const Case *test) {
    Case interlaced = *test;
    interlaced.interlaced = true;
    if (av_pix_fmt_desc_get(test->format)->log2_chroma_h) check_same_bytes(&interlaced);
}

static void every_vector_width_writes_what_the_device_does(void **state) {
    (void)state;
    for_each_case(check_same_bytes);
    for_each_case(check_same_bytes_by_fields);
}

static void check_kept_samples_by_fields(const Case *test) {
    Case interlaced = *test;
    interlaced.interlaced = true;
    check_kept_samples(&interlaced);
}

static void every_vector_width_keeps_the_same_untouched_samples(void **state) {
    (void)state;
    for_each_case(check_kept_samples);
    for_each_case(check_kept_samples_by_fields);
}

static void results_are_those_of_the_standards(void **state) {
    (void)state;
    for_each_case(check_formulas);
}

static void chroma_is_the_mean_of_its_pixels(void **state) {
    (void)state;
    static TestMemory native, planes;
    Case test = {.format = AV_PIX_FMT_YUV420P, .matrix = AVCOL_SPC_BT709, .full = true};
    YuvTask task = task_for(&native, &planes, &test);
    planes.bytes[2][0] = 8;
    planes.bytes[2][1] = 16;
    planes.bytes[2][STRIDE] = 32;
    planes.bytes[2][STRIDE + 1] = 64;
    planes.bytes[2][STRIDE * (HEIGHT - 1) + WIDTH - 1] = 100;
    rows_convert_yuv(&task, true, 0, HEIGHT, rows_best_level());
    assert_int_equal(yuv_row(&task, 1, 0)[0], 128 + 15);
    assert_int_equal(yuv_row(&task, 1, 0)[1], 128);
    assert_int_equal(yuv_row(&task, 1, HEIGHT / 2)[WIDTH / 2], 128 + 50);
}

static void rgb_survives_any_depth_of_planes(void **state) {
    (void)state;
    static TestMemory from, to, planes;
    for (int variant = 0; variant < 8; variant++) {
        Case test = {.deep = variant & 1, .alpha = true};
        bool wide = variant == 3 || variant == 7;
        int channels = variant & 4 ? 4 : 3;
        for (int level = VECTORS_BASE; level <= (int)rows_best_level(); level++) {
            size_t size = (size_t)WIDTH * (size_t)channels * (wide ? 2 : 1);
            memset(&from, GUARD, sizeof from);
            memset(&to, GUARD, sizeof to);
            for (size_t i = 0; i < size; i++) from.bytes[0][i] = (uint8_t)pick(255);
            Planes cells = planes_in(&planes, &test);
            RgbTask task = {from.bytes[0],     0, WIDTH, channels, wide, .stride = cells.stride,
                            .deep = cells.deep};
            memcpy(task.plane, cells.plane, sizeof task.plane);
            rows_convert_rgb(&task, false, 0, 1, (VectorLevel)level);
            assert_close(yuv_get_plane(planes.bytes[2], 1, test.deep),
                         yuv_get_native(from.bytes[0], channels + 2, wide) / (wide ? 257.0 : 1), 255, 1e-4);
            task.pixels = to.bytes[0];
            rows_convert_rgb(&task, true, 0, 1, (VectorLevel)level);
            assert_memory_equal(&from, &to, sizeof from);
        }
    }
}

static CodeTask codes_in(TestMemory *codes, TestMemory *levels, int bits, bool alpha) {
    float most = (float)((1 << bits) - 1);
    return (CodeTask){.codes = codes->bytes[0],
                      .cells = levels->bytes[0],
                      .width = WIDTH,
                      .wide = bits > 8,
                      .deep = true,
                      .scale = alpha ? most / 255 : (float)(1 << (bits - 8)),
                      .most = most};
}

static void codes_are_read_as_the_device_does(void **state) {
    (void)state;
    static TestMemory codes, levels, expected;
    for (int variant = 0; variant < 32; variant++) {
        int bits = 9 + variant / 4, misfit = 0;
        CodeTask task = codes_in(&codes, &levels, bits, variant & 1);
        uint16_t *words = (uint16_t *)codes.bytes[0];
        for (int x = 0; x < WIDTH; x++) words[x] = (uint16_t)pick((int)task.most);
        if (variant & 2 && bits < 16) words[pick(WIDTH - 1)] = (uint16_t)(1 << bits);
        memset(&expected, GUARD, sizeof expected);
        for (int x = 0; x < WIDTH; x++)
            misfit |=
                cells_take_code((char *)&words[x], (float *)expected.bytes[0] + x, task.scale, task.most);
        for (int level = VECTORS_BASE; level <= (int)rows_best_level(); level++) {
            memset(&levels, GUARD, sizeof levels);
            assert_int_equal(rows_convert_codes(&task, false, 0, 1, (VectorLevel)level), !misfit);
            assert_memory_equal(&levels, &expected, sizeof levels);
        }
    }
}

static void codes_are_written_as_the_device_does(void **state) {
    (void)state;
    static TestMemory codes, levels, expected;
    const float extremes[] = {NAN, -NAN, INFINITY, -INFINITY, -0.0F, 1e30F, -1e30F, 256};
    float *cells = (float *)levels.bytes[0];
    for (int variant = 0; variant < 18; variant++) {
        CodeTask task = codes_in(&codes, &levels, 8 + variant / 2, variant & 1);
        memset(&expected, GUARD, sizeof expected);
        for (size_t x = 0; x < WIDTH; x++) {
            cells[x] = x % 5 ? (float)pick(300 * 512) / 512 - 20 : extremes[x % 8];
            cells_give_code((char *)&expected.bytes[0][x << task.wide],
                            task.wide ? THEIR_UINT16 : THEIR_UINT8, cells[x], task.scale, task.most);
        }
        for (int level = VECTORS_BASE; level <= (int)rows_best_level(); level++) {
            memset(&codes, GUARD, sizeof codes);
            rows_convert_codes(&task, true, 0, 1, (VectorLevel)level);
            assert_memory_equal(&codes, &expected, sizeof codes);
        }
    }
}

int main(void) {
    device = device_open(0, &error);
    if (!device) {
        puts(error.message);
        return EXIT_SKIP;
    }
    queue = must(device_queue_create(device, &error), error.message);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_vector_width_writes_what_the_device_does),
        cmocka_unit_test(every_vector_width_keeps_the_same_untouched_samples),
        cmocka_unit_test(results_are_those_of_the_standards),
        cmocka_unit_test(chroma_is_the_mean_of_its_pixels),
        cmocka_unit_test(rgb_survives_any_depth_of_planes),
        cmocka_unit_test(codes_are_read_as_the_device_does),
        cmocka_unit_test(codes_are_written_as_the_device_does),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    if (module) device_unload(device, module);
    device_queue_destroy(queue);
    device_close(device);
    return failed;
}
