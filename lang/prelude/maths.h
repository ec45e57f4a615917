// The maths functions of the language, for the evaluator, libtcc, the system compiler and NVRTC alike.
//
// They use only + - * /, sqrt and bit operations, so with contraction off every back end gives the same
// bits. They have no tables and choose between values instead of branching, so loops around them vectorise.
// Polynomials are minimax fits. docs/language.md states the errors.
#ifndef VPI_LANG_PRELUDE_MATHS_H
#define VPI_LANG_PRELUDE_MATHS_H

#if defined(__CUDACC_RTC__)
#define VP_INLINE __forceinline__ __device__
#define VP_SQRT sqrtf
#define VP_FLOOR floorf
#elif defined(__GNUC__) && !defined(__TINYC__)
#define VP_INLINE static inline __attribute__((always_inline, unused))
#define VP_SQRT __builtin_sqrtf
#if defined(__OPTIMIZE__) && (defined(__SSE4_1__) || defined(__aarch64__))
#define VP_FLOOR __builtin_floorf
#endif
#else
#define VP_INLINE static inline
#define VP_SQRT sqrtf
float sqrtf(float x);
#endif

#define VP_SIGN 0x80000000U
#define VP_INFINITY vp_from_bits(0x7F800000U)
#define VP_NAN vp_from_bits(0x7FC00000U)
// Adding 1.5 * 2^23, or 1.5 * 2^52, rounds to an integer and leaves it in the low bits of the sum.
#define VP_ROUNDER 12582912.0F
#define VP_WIDE_ROUNDER 6755399441055744.0

// These are assigned, not initialised: libtcc would call memset.
typedef union {
    float real;
    unsigned bits;
} VpWord;

typedef union {
    double real;
    unsigned long long bits;
} VpWideWord;

VP_INLINE unsigned vp_bits(float x) {
    VpWord word;
    word.real = x;
    return word.bits;
}

VP_INLINE float vp_from_bits(unsigned bits) {
    VpWord word;
    word.bits = bits;
    return word.real;
}

VP_INLINE float vp_fabs(float x) {
    return vp_from_bits(vp_bits(x) & ~VP_SIGN);
}

// x, negated if the top bit of `bits` is set.
VP_INLINE float vp_flip(float x, unsigned bits) {
    return vp_from_bits(vp_bits(x) ^ (bits & VP_SIGN));
}

VP_INLINE float vp_sqrt(float x) {
    return VP_SQRT(x);
}

VP_INLINE float vp_ffloor(float x) {
#ifdef VP_FLOOR
    return VP_FLOOR(x);
#else
    float size = vp_fabs(x);
    float shifted = size + 8388608.0F;
    float nearest = vp_flip(size < 8388608.0F ? shifted - 8388608.0F : size, vp_bits(x));
    return nearest > x ? nearest - 1.0F : nearest;
#endif
}

VP_INLINE float vp_fceil(float x) {
    return vp_flip(vp_ffloor(vp_flip(x, VP_SIGN)), VP_SIGN);
}

VP_INLINE long long vp_trunc(float x) {
    const float limit = 9223372036854775808.0F;
    long long whole = (long long)(vp_fabs(x) < limit ? x : 0.0F);
    whole = x >= limit ? 0x7FFFFFFFFFFFFFFFLL : whole;
    return x <= -9223372036854775808.0F ? -0x7FFFFFFFFFFFFFFFLL - 1 : whole;
}

// |x| less its nearest multiple of pi / 2, whose count goes to `quarters`. The first part of pi / 2 has 25
// bits, so its product is exact up to a count of 2^28. From 2^48 on no digit is left, and the angle is taken
// as 0.
VP_INLINE double vp_reduce(float x, unsigned *quarters) {
    float size = vp_fabs(x);
    double angle = size * (size < 281474976710656.0F ? 1.0F : 0.0F);
    VpWideWord rounded;
    rounded.real = angle * 0.63661977236758134 + VP_WIDE_ROUNDER;
    *quarters = (unsigned)rounded.bits;
    double count = rounded.real - VP_WIDE_ROUNDER;
    return angle - count * 1.5707963109016418 - count * 1.5893254773528196e-08;
}

// sin(r + quarters * pi / 2). A sine and a cosine of one angle share all but the last line.
VP_INLINE float vp_wave(float r, unsigned quarters) {
    float z = r * r;
    float sine = r + r * z * (z * (0.00833219104F - z * 0.000195186003F) - 0.166666552F);
    float cosine = 1.0F - z * (0.5F - z * (0.0416666456F + z * (z * 2.44306611e-05F - 0.00138873013F)));
    return vp_flip(quarters & 1 ? cosine : sine, quarters << 30);
}

VP_INLINE float vp_sin(float x) {
    unsigned quarters;
    float r = (float)vp_reduce(x, &quarters);
    return vp_flip(vp_wave(r, quarters), vp_bits(x));
}

VP_INLINE float vp_cos(float x) {
    unsigned quarters;
    float r = (float)vp_reduce(x, &quarters);
    return vp_wave(r, quarters + 1);
}

// Five terms of Lambert's continued fraction.
VP_INLINE float vp_tan(float x) {
    unsigned quarters;
    double r = vp_reduce(x, &quarters);
    double z = r * r;
    float rise = (float)(r + r * z * (z - 105.0) * 0.0010582010582010583);
    float run = (float)(1.0 + z * (z - 28.0) * 0.015873015873015872);
    float ratio = (quarters & 1 ? run : rise) / (quarters & 1 ? rise : run);
    return vp_flip(ratio, vp_bits(x) ^ (quarters << 31));
}

VP_INLINE float vp_exp(float x) {
    x = x > 89.0F ? 89.0F : x;
    x = x < -104.0F ? -104.0F : x;
    float rounded = x * 1.44269504F + VP_ROUNDER;
    float count = rounded - VP_ROUNDER;
    float r = x - count * 0.693359375F + count * 0.000212194440F;
    float tail = 0.166665211F + r * (0.0416682623F + r * (0.00836867187F + r * 0.00138209667F));
    float near_one = 1.0F + (r + r * r * (0.49999994F + r * tail));
    // Two factors reach the denormals and infinity, which one exponent field cannot.
    unsigned both = (vp_bits(rounded) + 254) & 0x1FF;
    return near_one * vp_from_bits(both >> 1 << 23) * vp_from_bits((both - (both >> 1)) << 23);
}

// A positive x as m * 2^exponent, with m from sqrt(1/2) to sqrt(2). Zero, infinity and NaN show in the
// exponent alone.
VP_INLINE float vp_split(float x, float *exponent) {
    int tiny = x < 1.17549435e-38F;
    unsigned bits = vp_bits(x * (tiny ? 16777216.0F : 1.0F)) + (0x3F800000U - 0x3F3504F3U);
    float count = (float)(int)(bits >> 23) - (tiny ? 151.0F : 127.0F);
    count = x < VP_INFINITY ? count : x;
    *exponent = x == 0.0F ? vp_from_bits(0xFF800000U) : count;
    return vp_from_bits((bits & 0x7FFFFFU) + 0x3F3504F3U);
}

// log(1 + f) = 2 atanh(s) for s = f / (2 + f), arranged so that f, the largest term, is exact.
VP_INLINE float vp_log(float x) {
    float exponent;
    float f = vp_split(x, &exponent) - 1.0F;
    float s = f / (2.0F + f);
    float z = s * s;
    float excess = s * (f - z * (0.666667759F + z * (0.399775833F + z * 0.298708081F)));
    float result = exponent * 0.693145752F + (f - (excess - exponent * 1.42860677e-06F));
    return x < 0.0F ? VP_NAN : result;
}

// In double precision, so that a result which a float can hold is exact.
VP_INLINE float vp_pow_size(float size, float y) {
    float exponent;
    double m = vp_split(size, &exponent);
    double s = (m - 1.0) / (m + 1.0);
    double z = s * s;
    double series = 0.57708359620712735 + z * (0.41167211058331454 + z * 0.34074040669465294);
    double power = y * (exponent + s * (2.885390081790149 + z * (0.96179667327514184 + z * series)));
    power = power > 130.0 ? 130.0 : power;
    power = power < -160.0 ? -160.0 : power;
    VpWideWord scale;
    scale.real = power + VP_WIDE_ROUNDER;
    double r = power - (scale.real - VP_WIDE_ROUNDER);
    scale.bits = (scale.bits + 1023) << 52;
    double rr = r * r;
    double tail = 0.055503324710454431 + r * 0.0096184373564070034 +
                  rr * (0.0013398874437119974 + r * 0.00015353362252873025);
    return (float)((1.0 + r * 0.69314720285512887 + rr * (0.24022647913639539 + r * tail)) * scale.real);
}

VP_INLINE float vp_pow(float x, float y) {
    float size = vp_fabs(x);
    float result = vp_pow_size(size, y);
    result = ((size == 1.0F) & (vp_fabs(y) == VP_INFINITY)) ? 1.0F : result;
    int whole = vp_ffloor(y) == y;
    int odd = whole & (vp_ffloor(0.5F * y) != 0.5F * y);
    result = vp_flip(result, odd ? vp_bits(x) : 0U);
    result = ((x < 0.0F) & (size < VP_INFINITY) & !whole) ? VP_NAN : result;
    result = ((x == 1.0F) | (y == 0.0F)) ? 1.0F : result;
    return y == 2.0F ? x * x : result;
}

VP_INLINE float vp_atan2(float y, float x) {
    float across = vp_fabs(x);
    float up = vp_fabs(y);
    int steep = up > across;
    float t = (steep ? across : up) / (steep ? up : across);
    float z = t * t;
    float tail = z * (0.0435600914F + z * (z * 0.00297553698F - 0.0165850837F)) - 0.0758115426F;
    tail = z * (0.199941471F + z * (z * (0.106792226F + z * tail) - 0.142142847F)) - 0.333331674F;
    float angle = t + t * z * tail;
    angle = up == across ? 0.785398163F : angle;
    angle = up + across == 0.0F ? 0.0F : angle;
    // The angle is measured from the nearest axis, which lies 0, 1 or 2 quarter turns round.
    float quarters = vp_bits(x) & VP_SIGN ? 2.0F : 0.0F;
    quarters = steep ? 1.0F : quarters;
    angle = vp_flip(angle, vp_bits(x) ^ (steep ? VP_SIGN : 0U));
    return vp_flip(quarters * 1.57079637F + (angle - quarters * 4.37113901e-08F), vp_bits(y));
}

// Scaling by 2^-80 or 2^100 keeps the squares in range.
VP_INLINE float vp_hypot(float x, float y) {
    float across = vp_fabs(x);
    float up = vp_fabs(y);
    float sum = across + up;
    unsigned shift = sum > 1e18F ? 127 - 80 : 127;
    shift = sum < 1e-12F ? 127 + 100 : shift;
    float a = across * vp_from_bits(shift << 23);
    float b = up * vp_from_bits(shift << 23);
    float length = vp_sqrt(a * a + b * b) * vp_from_bits((254 - shift) << 23);
    return across == VP_INFINITY || up == VP_INFINITY ? VP_INFINITY : length;
}

// An integer congruent to n, of about half the modulus at most. Exact for integers below 2^50.
VP_INLINE double vp_residue(double n, double modulus, double inverse) {
    double rounded = n * inverse + VP_WIDE_ROUNDER;
    return n - (rounded - VP_WIDE_ROUNDER) * modulus;
}

// A size's 24-bit significand, and its biased exponent, which is 1 for a denormal.
VP_INLINE double vp_significand(float size, unsigned *exponent) {
    unsigned bits = vp_bits(size);
    *exponent = bits < 0x800000U ? 1U : bits >> 23;
    return (int)(bits - ((*exponent - 1) << 23));
}

// In units of y's last place |x| is n * 2^gap, and 2^gap modulo y takes only three squarings.
VP_INLINE float vp_fmod(float x, float y) {
    unsigned high;
    unsigned low;
    double n = vp_significand(vp_fabs(x), &high);
    double modulus = vp_significand(vp_fabs(y), &low);
    double inverse = 1.0 / modulus;
    unsigned gap = (high - low) & 0xFF;
    double power = vp_residue(vp_from_bits((127 + (gap >> 3)) << 23), modulus, inverse);
    power = vp_residue(power * power * (gap & 4 ? 2.0F : 1.0F), modulus, inverse);
    power = vp_residue(power * power * (gap & 2 ? 2.0F : 1.0F), modulus, inverse);
    power = vp_residue(power * power * (gap & 1 ? 2.0F : 1.0F), modulus, inverse);
    float rest = (float)vp_residue(power * n, modulus, inverse);
    rest = rest < 0.0F ? rest + (float)modulus : rest;
    rest = vp_flip(vp_fabs(rest) * 1.1920929e-07F * vp_from_bits(low << 23), vp_bits(x));
    rest = vp_fabs(x) < vp_fabs(y) ? x : rest;
    return vp_fabs(x) < VP_INFINITY && vp_fabs(y) > 0.0F ? rest : VP_NAN;
}

// Folds one key of `random` into the state, with MurmurHash3's finishing constants.
VP_INLINE unsigned vp_hash(unsigned state, long long key) {
    unsigned low = (unsigned)key;
    unsigned high = (unsigned)((unsigned long long)key >> 32);
    state += (low + 0x632BE5ABU) * 0x9E3779B9U + high * 0xB5297A4DU;
    state = (state ^ (state >> 16)) * 0x85EBCA6BU;
    state = (state ^ (state >> 13)) * 0xC2B2AE35U;
    return state ^ (state >> 16);
}

VP_INLINE float vp_unit(unsigned state) {
    return (float)(int)(state >> 8) * 5.96046448e-08F;
}

#endif
