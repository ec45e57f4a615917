// Support for all CUDA kernels. Generated code has this text after integer.h. It is also C, for the test
// device.
#ifndef VPI_LANG_PRELUDE_CUDA_THREADS_H
#define VPI_LANG_PRELUDE_CUDA_THREADS_H

#ifdef __CUDACC_RTC__
#define VP_RARE static __noinline__
// A warp that takes both sides of a branch pays for both.
#define vp_all_near(holds) __all_sync(__activemask(), holds)
#else
#define VP_RARE static
#define vp_all_near(holds) (holds)
#endif

#define VP_THREAD (blockIdx.x * blockDim.x + threadIdx.x)
#define VP_SCRATCH (args.grid.scratch + VP_THREAD * args.grid.scratch_bytes)
#define vp_cell_at(cells, offset) ((cells) + (offset))
#define vp_count_event(count) ((long long)atomicAdd((unsigned long long *)(count), 1ULL))

// By a Divisor.
VP_INLINE int vp_quotient(int number, unsigned factor, int shift) {
    return (int)((unsigned)((unsigned long long)(2U * number) * factor >> 32) >> shift);
}

#define vp_scalar_of_float(value) ((long long)vp_bits(value))
#define vp_float_of_scalar(bits) vp_from_bits((unsigned)(bits))

VP_INLINE long long vp_scalar_of_double(double value) {
    Scalar both;
    both.d = value;
    return both.i;
}

VP_INLINE double vp_double_of_scalar(long long bits) {
    Scalar both;
    both.i = bits;
    return both.d;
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
