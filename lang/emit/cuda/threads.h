// Support for all CUDA kernels. Generated code has this text after integer.h. It is also C, for the test
// device.
#ifndef VPI_LANG_EMIT_CUDA_THREADS_H
#define VPI_LANG_EMIT_CUDA_THREADS_H

#ifdef __CUDACC_RTC__
#define VP_RARE static __noinline__
// A warp that takes both sides of a branch pays for both.
#define VP_ALL_NEAR(holds) __all_sync(__activemask(), holds)
#else
#define VP_RARE static
#define VP_ALL_NEAR(holds) (holds)
#endif

VP_INLINE int vp_quotient(int number, Divisor by) {
    return (int)((unsigned)((unsigned long long)(2U * number) * by.factor >> 32) >> by.shift);
}

VP_INLINE int vp_nearest(int at, int size) {
    return at < 0 ? 0 : at < size ? at : size - 1;
}

VP_RARE int vp_far_edge(int at, int size, int border) {
    return vp_edge(at, size, border);
}

// vp_edge, with no division for a position that is less than `size` outside.
VP_INLINE int vp_near_edge(int at, int size, int border) {
    const int before = border == BORDER_WRAP ? (int)((unsigned)at + size) : border == BORDER_MIRROR ? ~at : 0;
    const int past = (int)((unsigned)at - size);
    const int after = border == BORDER_WRAP     ? past
                      : border == BORDER_MIRROR ? (int)(size - 1U - past)
                                                : size - 1;
    const int near = at < 0 ? before : at < size ? at : after;
    return (unsigned)near < (unsigned)size ? near : vp_far_edge(at, size, border);
}

#endif
