// Integer operations that C leaves undefined or does not have. Generated code has this text after abi.h and
// maths.h.
#ifndef VPI_LANG_PRELUDE_INTEGER_H
#define VPI_LANG_PRELUDE_INTEGER_H

#if defined(__GNUC__) && !defined(__TINYC__) && !defined(__CUDACC_RTC__)
#define VP_NOT_VECTOR __asm__ volatile("")
#else
#define VP_NOT_VECTOR
#endif

VP_INLINE long long vp_div(long long a, long long b) {
    if (b == -1) return (long long)(0 - (unsigned long long)a);
    return b ? a / b : 0;
}

VP_INLINE long long vp_mod(long long a, long long b) {
    if (b == 0 || b == -1) return 0;
    return a % b;
}

// How many integers there are from `start` up to `end`, saturating.
VP_INLINE long long vp_span(long long start, long long end) {
    if (end <= start) return 0;
    long long count = (long long)((unsigned long long)end - (unsigned long long)start);
    return count < 0 ? 0x7fffffffffffffffLL : count;
}

// The position from 0 to size - 1 that stands for `at`; 0 when there is none.
VP_INLINE int vp_edge(long long at, int size, int border) {
    if (at >= 0 && at < size) return (int)at;
    if (size <= 0) return 0;
    if (border != BORDER_MIRROR && border != BORDER_WRAP) return at < 0 ? 0 : size - 1;
    int period = border == BORDER_MIRROR ? 2 * size : size;
    int phase = (int)(at % period);
    if (phase < 0) phase += period;
    return phase < size ? phase : period - 1 - phase;
}

// Adding a half to the float just below a half would round up to 1, hence the first test.
VP_INLINE int vp_byte(float value) {
    float kept = value >= 0.5f ? value : 0.0f;
    float capped = kept < 255.0f ? kept : 255.0f;
    return (int)(capped + 0.5f);
}

#endif
