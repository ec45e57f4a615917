#include "rt/device/nvrtc.h"
#include "rt/device/ptx_patches.h"
#include "tests/unit/check.h"
#include "tests/unit/scratch.h"

#include <stdio.h>

enum { EXIT_SKIP = 77, ANY_DRIVER = INT_MAX };

static const char kernel[] =
    "typedef struct { float *x; long long *sum; } Args;\n"
    "static float step(float x) { return x * x + 0x1.8p0f; }\n"
    "VP_KERNEL(work, Args) { *args.x = step(*args.x); atomicAdd(args.sum, -1LL); }\n";

static Error error;

static char *compile_for(int architecture, const char *text) {
    Nvrtc *nvrtc = must(nvrtc_open(ANY_DRIVER, architecture, &error), error.message);
    char *image = nvrtc_compile(nvrtc, text, &error);
    nvrtc_close(nvrtc);
    return image;
}

static void makes_and_caches_a_cubin_for_each_card(void **state) {
    (void)state;
    static const int architectures[] = {75, 80, 75};
    for (int i = 0; i < 3; i++) {
        char *image = must(compile_for(architectures[i], kernel), error.message);
        assert_memory_equal(image, "\177ELF", 4);
        free(image);
    }
    assert_int_equal(scratch_files("cache", NULL), 2);
}

static void a_card_from_the_future_gets_unfused_ptx(void **state) {
    (void)state;
    char *image = must(compile_for(990, kernel), error.message);
    assert_contains(image, ".entry work(");
    assert_contains(image, "mul.rn.f32");
    assert_null(strstr(image, "fma."));
    free(image);
}

static bool hides(const char *code, Text *out) {
    char ptx[200];
    snprintf(ptx, sizeof ptx, ".address_size 64\n%s", code);
    text_clear(out);
    return ptx_hide_negations(ptx, out);
}

static void only_negations_in_extremes_are_hidden(void **state) {
    (void)state;
    Text out = {0};
    assert_false(hides("\tneg.s32 \t%r4, %r1;\n\tmax.s32 \t%r5, %r2, %r41;\n", &out));
    assert_false(hides("\tneg.s32 \t%r4, %r1;\n\tadd.s32 \t%r5, %r2, %r4;\n", &out));
    assert_true(hides("\tneg.s32 \t%r4, %r1;\n\tneg.s32 \t%r6, %r1;\n\tmin.u32 \t%r5, %r4, 7;\n", &out));
    assert_contains(text_string(&out), "mul.lo.s32 %r4, %r1, vp_factor; }\n\tneg.s32 \t%r6, %r1;\n\tmin.u32");
    text_free(&out);
}

static void negations_are_hidden_for_the_cards_that_need_it(void **state) {
    (void)state;
    static const char text[] =
        "typedef struct { int *x; } Args;\n"
        "VP_KERNEL(work, Args) { *args.x = max(max(-args.x[0], -args.x[1]), args.x[2]); }";
    char *image = must(compile_for(90, text), error.message);
    assert_contains(image, "vp_minus_one");
    free(image);
    image = must(compile_for(80, text), error.message);
    assert_memory_equal(image, "\177ELF", 4);
    free(image);
}

static void extremes_of_16_bits_are_widened(void **state) {
    (void)state;
    Text out = {0};
    assert_false(ptx_widen_extremes("\tmin.u32 \t%r1, %r2, 7;\n\tmax.s16x2 \t%r1, %r2, %r3;\n", &out));
    assert_true(ptx_widen_extremes("\tmax.s16 \t%rs1, %rs2, -7;\n\tret;", &out));
    assert_contains(text_string(&out), "mov.b16 vp_half, -7; cvt.s32.s16 vp_b, vp_half; max.s32 vp_a, vp_a, "
                                       "vp_b; cvt.u16.u32 %rs1, vp_a; }\n\tret;");
    text_free(&out);
}

static void a_compiled_kernel_has_no_extremes_of_16_bits(void **state) {
    (void)state;
    static const char text[] = "typedef struct { short *x; } Args;\n"
                               "VP_KERNEL(work, Args) { short a = args.x[0] >> 5; a = a < 0 ? 0 : a; "
                               "args.x[1] = a > 255 ? 255 : a; }";
    char *image = must(compile_for(90, text), error.message);
    assert_contains(image, "vp_half");
    assert_null(strstr(image, "max.s16"));
    free(image);
}

static void errors_keep_the_texts_line_numbers(void **state) {
    (void)state;
    assert_null(compile_for(80, "\nVP_KERNEL(k, int) { missing = 1; }"));
    assert_contains(error.message, "kernel.cu(2): error");
}

static void an_old_driver_or_card_is_named(void **state) {
    (void)state;
    assert_null(nvrtc_open(10020, 75, &error));
    assert_contains(error.message, "driver (CUDA 10.2) is too old");
    assert_null(nvrtc_open(ANY_DRIVER, 20, &error));
    assert_contains(error.message, "(sm_20) is too old");
}

static void code_for_a_tegra_is_for_that_chip_alone(void **state) {
    (void)state;
    static const int supported[] = {52, 53, 70, 72, 75, 80, 86, 87, 90, 100, 101, 120};
    static const int cases[][3] = {{89, 86, true},  {103, 100, true}, {87, 87, true},    {110, 100, false},
                                   {62, 52, false}, {121, 120, true}, {130, 120, false}, {50, 0, false}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        NvrtcTarget target = nvrtc_target(supported, sizeof supported / sizeof *supported, cases[i][0]);
        assert_int_equal(target.architecture, cases[i][1]);
        assert_int_equal(target.native, cases[i][2]);
    }
    assert_false(nvrtc_target((int[]){80, 86}, 2, 87).native);
}

int main(void) {
    const struct CMUnitTest without_nvrtc[] = {
        cmocka_unit_test(only_negations_in_extremes_are_hidden),
        cmocka_unit_test(extremes_of_16_bits_are_widened),
        cmocka_unit_test(code_for_a_tegra_is_for_that_chip_alone),
    };
    if (cmocka_run_group_tests(without_nvrtc, NULL, NULL)) return 1;
    Nvrtc *nvrtc = nvrtc_open(ANY_DRIVER, 80, &error);
    if (!nvrtc) {
        puts(error.message);
        return EXIT_SKIP;
    }
    nvrtc_close(nvrtc);
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(makes_and_caches_a_cubin_for_each_card),
        SCRATCH_TEST(a_card_from_the_future_gets_unfused_ptx),
        SCRATCH_TEST(negations_are_hidden_for_the_cards_that_need_it),
        SCRATCH_TEST(a_compiled_kernel_has_no_extremes_of_16_bits),
        SCRATCH_TEST(errors_keep_the_texts_line_numbers),
        SCRATCH_TEST(an_old_driver_or_card_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
