// The maths prelude against libm, to the errors that docs/language.md states.
#include "lang/base/arena.h"
#include "lang/prelude/maths.h"
#include "tests/unit/check.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

// Every float is tried when STRIDE is 1.
#ifndef STRIDE
#define STRIDE 4099
#endif

enum { PAIRS = 1000000 };

static const float TRIG_RANGE = 1e8F;
static const float SPECIAL[] = {0,    1,     2,     3,       0.5F,    2.5F,         16777215, 16777216,
                                1e9F, 1e30F, 1e-9F, FLT_MIN, FLT_MAX, FLT_TRUE_MIN, INFINITY, NAN};

static uint64_t seed = 1;

static unsigned draw(void) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(seed >> 32);
}

static float between(double low, double high) {
    return (float)(low + (high - low) * draw() / 4294967296.0);
}

// In units of the last place of `want`. Signs must agree, and so must NaNs and infinities.
static double error_of(float got, double want) {
    if (isnan(want) || isnan(got)) return isnan(want) && isnan(got) ? 0 : INFINITY;
    if (!signbit(got) != !signbit(want)) return INFINITY;
    if (isinf(got) || isinf((float)want)) return got == (float)want ? 0 : INFINITY;
    return fabs(got - want) / ldexp(1, ilogb(fmax(fabs(want), FLT_MIN)) - 23);
}

static void check(const char *name, float x, float y, float got, double want, double limit) {
    double error = error_of(got, want);
    if (error > limit) fail_msg("%s(%.9g, %.9g) is %.9g, not %.12g: %.3f ulp", name, x, y, got, want, error);
}

static void check_one(float x) {
    double wide = x;
    check("exp", x, 0, vp_exp(x), exp(wide), 1.5);
    check("log", x, 0, vp_log(x), log(wide), 1.5);
    check("sqrt", x, 0, vp_sqrt(x), sqrtf(x), 0);
    check("fabs", x, 0, vp_fabs(x), fabs(wide), 0);
    check("floor", x, 0, vp_ffloor(x), floor(wide), 0);
    check("ceil", x, 0, vp_fceil(x), ceil(wide), 0);
    if (isfinite(x) && fabsf(x) > TRIG_RANGE) {
        assert_true(fabsf(vp_sin(x)) <= 1 && fabsf(vp_cos(x)) <= 1 && !isnan(vp_tan(x)));
        return;
    }
    check("sin", x, 0, vp_sin(x), sin(wide), 2);
    check("cos", x, 0, vp_cos(x), cos(wide), 2);
    check("tan", x, 0, vp_tan(x), tan(wide), 3);
}

static void check_two(float x, float y) {
    double wide = x;
    check("pow", x, y, vp_pow(x, y), pow(wide, y), 1);
    check("atan2", x, y, vp_atan2(x, y), atan2(wide, y), 2.5);
    check("hypot", x, y, vp_hypot(x, y), hypot(wide, y), 1.5);
    check("fmod", x, y, vp_fmod(x, y), fmod(wide, y), 0);
}

static void one_argument(void **state) {
    (void)state;
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += STRIDE) check_one(vp_from_bits((unsigned)bits));
    for (int i = 0; i < 20000; i++) check_one((float)(i * M_PI_2));
}

static void two_arguments(void **state) {
    (void)state;
    for (int i = 0; i < PAIRS / 4; i++) {
        check_two(vp_from_bits(draw()), vp_from_bits(draw()));
        check_two(between(-300, 300), between(-300, 300));
        check_two(between(0, 1), between(0, 4));
        float x = between(0.5, 2);
        check_two(x, (float)(between(-150, 128) / log2((double)x)));
    }
}

static void special_values(void **state) {
    (void)state;
    for (int i = 0; i < 2 * COUNT_OF(SPECIAL); i++) {
        float x = vp_flip(SPECIAL[i / 2], (unsigned)i << 31);
        check_one(x);
        for (int j = 0; j < 2 * COUNT_OF(SPECIAL); j++)
            check_two(x, vp_flip(SPECIAL[j / 2], (unsigned)j << 31));
    }
}

static void exact_results(void **state) {
    (void)state;
    const float pi = (float)M_PI;
    assert_true(vp_exp(0) == 1 && vp_log(1) == 0 && vp_sin(0) == 0 && vp_cos(0) == 1 && vp_tan(0) == 0);
    assert_true(vp_sin(pi / 2) == 1 && vp_cos(pi) == -1 && vp_tan(pi / 4) == 1);
    assert_true(vp_hypot(3, 4) == 5 && vp_hypot(-5, 12) == 13);
    assert_true(vp_atan2(1, 1) == pi / 4 && vp_atan2(1, 0) == pi / 2 && vp_atan2(0, -1) == pi);
    for (int base = -4096; base <= 4096; base++) {
        double power = 1;
        for (int n = 0; n < 25 && fabs(power) <= 16777216; n++) {
            assert_true(vp_pow((float)base, (float)n) == power);
            power *= base;
        }
        assert_true(vp_pow((float)(base * base), 0.5F) == (float)abs(base));
    }
    for (int n = -149; n < 128; n++) assert_true(vp_pow(2, (float)n) == ldexpf(1, n));
    for (unsigned bits = 0; bits < 0x7F800000U; bits += 9973)
        assert_int_equal(vp_bits(vp_pow(vp_from_bits(bits), 1)), bits);
}

static void truncation(void **state) {
    (void)state;
    assert_true(vp_trunc(2.9F) == 2 && vp_trunc(-2.9F) == -2 && vp_trunc(3e9F) == 3000000000);
    assert_true(vp_trunc(NAN) == 0 && vp_trunc(-NAN) == 0);
    assert_true(vp_trunc(0x1p63F) == INT64_MAX && vp_trunc(INFINITY) == INT64_MAX);
    assert_true(vp_trunc(-0x1p63F) == INT64_MIN && vp_trunc(-INFINITY) == INT64_MIN);
    assert_true(vp_trunc(0x1.fffffep62F) == 0x7FFFFF8000000000);
}

static void each_key_bit_flips_half_the_hash(void **state) {
    (void)state;
    enum { TRIALS = 4000 };
    for (int in = 0; in < 64; in++) {
        int flips[32] = {0};
        for (long long key = 0; key < TRIALS; key++) {
            unsigned change =
                vp_hash(0, key << 12) ^ vp_hash(0, (long long)((uint64_t)key << 12 ^ 1ULL << in));
            for (int out = 0; out < 32; out++) flips[out] += (int)(change >> out & 1);
        }
        for (int out = 0; out < 32; out++) assert_in_range(flips[out], TRIALS * 44 / 100, TRIALS * 56 / 100);
    }
}

static void neighbouring_pixels_draw_independently(void **state) {
    (void)state;
    int cells[4][4][4] = {0};
    for (int x = 0; x < 512; x += 2) {
        for (int y = 0; y < 512; y += 2) {
            int here = (int)(4 * vp_unit(vp_hash(vp_hash(0, x), y)));
            int right = (int)(4 * vp_unit(vp_hash(vp_hash(0, x + 1), y)));
            int below = (int)(4 * vp_unit(vp_hash(vp_hash(0, x), y + 1)));
            cells[here][right][below]++;
        }
    }
    for (int i = 0; i < 64; i++) assert_in_range(cells[i / 16][i / 4 % 4][i % 4], 1024 - 130, 1024 + 130);
    assert_true(vp_unit(0) == 0 && vp_unit(UINT32_MAX) < 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_argument),
        cmocka_unit_test(two_arguments),
        cmocka_unit_test(special_values),
        cmocka_unit_test(exact_results),
        cmocka_unit_test(truncation),
        cmocka_unit_test(each_key_bit_flips_half_the_hash),
        cmocka_unit_test(neighbouring_pixels_draw_independently),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
