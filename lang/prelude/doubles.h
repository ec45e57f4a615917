// The maths functions of doubles. Generated code that needs them has this text after maths.h, whose rules
// they keep. The polynomials are Taylor's series.
#ifndef VPI_LANG_PRELUDE_DOUBLES_H
#define VPI_LANG_PRELUDE_DOUBLES_H

#if defined(__CUDACC_RTC__)
#define VP_WIDE_SQRT sqrt
#elif defined(__GNUC__) && !defined(__TINYC__)
#define VP_WIDE_SQRT __builtin_sqrt
#else
#define VP_WIDE_SQRT sqrt
double sqrt(double x);
#endif

#define VP_WIDE_SIGN 0x8000000000000000ULL
#define VP_WIDE_INFINITY vp_wide_from_bits(0x7FF0000000000000ULL)
#define VP_WIDE_NAN vp_wide_from_bits(0x7FF8000000000000ULL)
#define VP_WHOLE_DOUBLES 4503599627370496.0

VP_INLINE unsigned long long vp_wide_bits(double x) {
    VpWideWord word;
    word.real = x;
    return word.bits;
}

VP_INLINE double vp_wide_from_bits(unsigned long long bits) {
    VpWideWord word;
    word.bits = bits;
    return word.real;
}

// x, negated if the top bit of `bits` is set.
VP_INLINE double vp_wide_flip(double x, unsigned long long bits) {
    return vp_wide_from_bits(vp_wide_bits(x) ^ (bits & VP_WIDE_SIGN));
}

VP_INLINE double vp_wide_negate(double x) {
    return vp_wide_flip(x, VP_WIDE_SIGN);
}

VP_INLINE double vp_wide_fabs(double x) {
    return vp_wide_flip(x, vp_wide_bits(x));
}

VP_INLINE double vp_wide_sqrt(double x) {
    return VP_WIDE_SQRT(x);
}

VP_INLINE double vp_wide_nearest(double x) {
    double size = vp_wide_fabs(x);
    double shifted = size + VP_WHOLE_DOUBLES;
    return vp_wide_flip(size < VP_WHOLE_DOUBLES ? shifted - VP_WHOLE_DOUBLES : size, vp_wide_bits(x));
}

VP_INLINE double vp_wide_ffloor(double x) {
    double nearest = vp_wide_nearest(x);
    return nearest > x ? nearest - 1.0 : nearest;
}

VP_INLINE double vp_wide_fceil(double x) {
    return vp_wide_negate(vp_wide_ffloor(vp_wide_negate(x)));
}

VP_INLINE long long vp_wide_trunc(double x) {
    if (vp_wide_fabs(x) < 9223372036854775808.0) return (long long)x;
    if (x > 0.0) return 0x7FFFFFFFFFFFFFFFLL;
    return x < 0.0 ? -0x7FFFFFFFFFFFFFFFLL - 1 : 0;
}

// For exponents from -1022 to 1023.
VP_INLINE double vp_two_to(int exponent) {
    return vp_wide_from_bits((unsigned long long)(exponent + 1023) << 52);
}

// What rounding takes from a * b, by Dekker's halves.
VP_INLINE double vp_product_error(double a, double b) {
    double a_high = a * 134217729.0;
    double b_high = b * 134217729.0;
    a_high = a_high - (a_high - a);
    b_high = b_high - (b_high - b);
    double a_low = a - a_high;
    double b_low = b - b_high;
    return a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low;
}

// What rounding takes from a + b.
VP_INLINE double vp_sum_error(double a, double b) {
    double sum = a + b;
    double from_b = sum - a;
    return (a - (sum - from_b)) + (b - from_b);
}

// e^(r + rest) * 2^count, for r within half of log 2.
VP_INLINE double vp_scaled_exp(double r, double rest, int count) {
    double tail = 1.0;
    for (int k = 14; k > 2; k--) tail = 1.0 + tail * r * (1.0 / k);
    tail = vp_sum_error(1.0, r) + (rest + rest * r + 0.5 * r * r * tail);
    return (1.0 + r + tail) * vp_two_to(count / 2) * vp_two_to(count - count / 2);
}

VP_INLINE double vp_wide_exp(double x) {
    if (!(vp_wide_fabs(x) < 750.0)) return x < 0.0 ? 0.0 : x + VP_WIDE_INFINITY;
    double count = vp_wide_nearest(x * 1.4426950408889634);
    double high = x - count * 0.6931471803691238;
    double low = count * 1.9082149292705877e-10;
    return vp_scaled_exp(high - low, vp_sum_error(high, vp_wide_negate(low)), (int)count);
}

// A positive, finite x is m * 2^exponent, with m from sqrt(1/2) to sqrt(2). This gives log m = 2 atanh(s),
// and in `rest` the digits that follow.
VP_INLINE double vp_split_log(double x, double *exponent, double *rest) {
    int tiny = x < 2.2250738585072014e-308;
    unsigned long long bits = vp_wide_bits(tiny ? x * VP_WHOLE_DOUBLES : x) + 0x95F619980C433ULL;
    *exponent = (int)(bits >> 52) - 1023 - 52 * tiny;
    double f = vp_wide_from_bits((bits & 0xFFFFFFFFFFFFFULL) + 0x3FE6A09E667F3BCDULL) - 1.0;
    double d = 2.0 + f;
    double s = f / d;
    double s_rest = (f - s * d - vp_product_error(s, d) - s * vp_sum_error(2.0, f)) / d;
    double z = s * s;
    double tail = 0.0;
    for (int k = 25; k > 3; k -= 2) tail = z * (1.0 / k + tail);
    double cube = z * s;
    double third = cube / 3.0;
    double cube_rest = vp_product_error(z, s) + vp_product_error(s, s) * s;
    tail = cube * tail + (cube - third * 3.0 - vp_product_error(third, 3.0) + cube_rest) / 3.0;
    tail += vp_sum_error(s, third) + s_rest / (1.0 - z);
    *rest = 2.0 * vp_sum_error(s + third, tail);
    return 2.0 * (s + third + tail);
}

VP_INLINE double vp_wide_log(double x) {
    if (x <= 0.0) return x < 0.0 ? VP_WIDE_NAN : vp_wide_negate(VP_WIDE_INFINITY);
    if (!(x < VP_WIDE_INFINITY)) return x;
    double exponent;
    double rest;
    double near = vp_split_log(x, &exponent, &rest);
    double far = exponent * 0.6931471803691238;
    return far + near + (vp_sum_error(far, near) + rest + exponent * 1.9082149292705877e-10);
}

// In base 2 and twice the precision, so that a result which a double can hold is exact.
VP_INLINE double vp_wide_pow_size(double size, double y) {
    if (size == 1.0) return 1.0;
    if (size == 0.0 || size == VP_WIDE_INFINITY || vp_wide_fabs(y) > 1e20)
        return (size > 1.0) == (y > 0.0) ? VP_WIDE_INFINITY : 0.0;
    double exponent;
    double rest;
    double near = vp_split_log(size, &exponent, &rest);
    double part = near * 1.4426950408889634;
    rest = vp_product_error(near, 1.4426950408889634) + near * 2.0355273740931033e-17 +
           rest * 1.4426950408889634 + vp_sum_error(exponent, part);
    double power = y * (exponent + part);
    if (vp_wide_fabs(power) > 1100.0) return power > 0.0 ? VP_WIDE_INFINITY : 0.0;
    rest = y * rest + vp_product_error(y, exponent + part);
    double count = vp_wide_nearest(power);
    double r = power - count + rest;
    rest = vp_sum_error(power - count, rest) * 0.6931471805599453 + r * 2.3190468138462996e-17;
    return vp_scaled_exp(r * 0.6931471805599453, rest + vp_product_error(r, 0.6931471805599453), (int)count);
}

VP_INLINE double vp_wide_pow(double x, double y) {
    if (x == 1.0 || y == 0.0) return 1.0;
    if (x != x || y != y) return VP_WIDE_NAN;
    if (y == 1.0) return x;
    if (y == 2.0) return x * x;
    double size = vp_wide_fabs(x);
    int whole = vp_wide_nearest(y) == y;
    if (x < 0.0 && size < VP_WIDE_INFINITY && !whole) return VP_WIDE_NAN;
    double result = vp_wide_pow_size(size, y);
    if (whole && vp_wide_nearest(0.5 * y) != 0.5 * y) return vp_wide_flip(result, vp_wide_bits(x));
    return result;
}

// sin(|x| + quarters * pi / 2). The first three parts of pi / 2 have 25 bits each; see vp_reduce.
VP_INLINE double vp_wide_wave(double x, unsigned quarters) {
    double size = vp_wide_fabs(x);
    if (!(size < VP_WIDE_INFINITY)) return VP_WIDE_NAN;
    if (size >= 281474976710656.0) size = 0.0;
    double count = vp_wide_nearest(size * 0.63661977236758134);
    double r = size - count * 1.5707963109016418 - count * 1.5893254712295857e-08 -
               count * 6.123233932053594e-17 - count * 6.36831716351095e-25;
    quarters += (unsigned)(long long)count;
    double z = r * r;
    double sine = 1.0;
    double cosine = 1.0;
    for (int k = 18; k > 2; k -= 2) {
        sine = 1.0 - sine * z * (1.0 / (k * k + k));
        cosine = 1.0 - cosine * z * (1.0 / (k * k - k));
    }
    double wave = quarters & 1 ? 1.0 - 0.5 * z * cosine : r - r * z * sine / 6.0;
    return vp_wide_flip(wave, (unsigned long long)quarters << 62);
}

VP_INLINE double vp_wide_sin(double x) {
    return vp_wide_flip(vp_wide_wave(x, 0), vp_wide_bits(x));
}

VP_INLINE double vp_wide_cos(double x) {
    return vp_wide_wave(x, 1);
}

VP_INLINE double vp_wide_tan(double x) {
    return vp_wide_sin(x) / vp_wide_cos(x);
}

// The angle is measured from the nearest multiple of an eighth of a turn.
VP_INLINE double vp_wide_atan2(double y, double x) {
    double across = vp_wide_fabs(x);
    double up = vp_wide_fabs(y);
    int steep = up > across;
    double t = (steep ? across : up) / (steep ? up : across);
    if (up == across) t = up == 0.0 ? 0.0 : 1.0;
    int eighths = t > 0.5;
    if (eighths) t = (t - 1.0) / (t + 1.0);
    double tail = 0.0;
    for (int k = 53; k > 1; k -= 2) tail = t * t * (1.0 / k - tail);
    double angle = t - t * tail;
    if (steep) eighths = 2 - eighths, angle = vp_wide_negate(angle);
    if (vp_wide_bits(x) >> 63) eighths = 4 - eighths, angle = vp_wide_negate(angle);
    return vp_wide_flip(eighths * 0.7853981633974483 + (angle + eighths * 3.061616997868383e-17),
                        vp_wide_bits(y));
}

VP_INLINE double vp_wide_hypot(double x, double y) {
    double across = vp_wide_fabs(x);
    double up = vp_wide_fabs(y);
    if (across == VP_WIDE_INFINITY || up == VP_WIDE_INFINITY) return VP_WIDE_INFINITY;
    int shift = 600 * (across + up < 1e-140) - 600 * (across + up > 1e140);
    across *= vp_two_to(shift);
    up *= vp_two_to(shift);
    return vp_wide_sqrt(across * across + up * up) * vp_two_to(-shift);
}

// Long division, in which every subtraction is exact.
VP_INLINE double vp_wide_fmod(double x, double y) {
    double rest = vp_wide_fabs(x);
    double unit = vp_wide_fabs(y);
    if (!(rest < VP_WIDE_INFINITY) || !(unit > 0.0)) return VP_WIDE_NAN;
    int doublings = 0;
    for (; unit <= rest - unit; doublings++) unit += unit;
    for (; doublings >= 0; doublings--) {
        if (rest >= unit) rest -= unit;
        unit *= 0.5;
    }
    return vp_wide_flip(rest, vp_wide_bits(x));
}

#endif
