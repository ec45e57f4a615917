// A quick power for pass_near. Unlike maths.h it differs between back ends, each within vp_near_pow_error.
// Generated code has this text after maths.h. A CPU's vectors have their own; see lang/loop/vector/powers.c.
#ifndef VPI_LANG_PRELUDE_NEAR_H
#define VPI_LANG_PRELUDE_NEAR_H

// The powers that it takes, and the bounds on its greatest result.
#define VP_NEAR_LEAST_POWER 0.4F
#define VP_NEAR_MOST_POWER 8.0F
#define VP_NEAR_LEAST_TOP 1e-4F
#define VP_NEAR_MOST_TOP 1e12F

// How far from vp_pow it can be, for results up to `top`. A logarithm far from 0 has fewer digits left.
VP_INLINE float vp_near_pow_error(float y, float top) {
    return top * (2e-6F + 2e-7F * y + 4e-7F * vp_fabs(vp_log(top)));
}

// For x from 0 up.
VP_INLINE float vp_near_pow(float x, float y) {
#if defined(__CUDACC_RTC__)
    float power;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(y * power));
    return power;
#else
    return vp_pow(x, y);
#endif
}

#endif
