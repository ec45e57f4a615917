// The runtime's own kernels. This file is also their text, so it includes nothing.
#ifndef VPI_RT_DEVICE_UTILITY_KERNELS_H
#define VPI_RT_DEVICE_UTILITY_KERNELS_H

// A thread does UTILITY_WORDS words of four bytes.
enum { UTILITY_WORDS = 4, UTILITY_THREADS = 256 };

typedef struct {
    void *to;
    const void *from;
    long long words;
} UtilityArgs;

// A decoder's 4:2:0 surface, and the three planes that it goes to. A thread does one of the `words` of a row.
typedef struct {
    const char *luma, *chroma;
    char *planes[3];
    int pitch, strides[3];
    int words, height;
    int shift; // of samples of 16 bits; 0 for bytes
} SplitPlanesArgs;

#ifdef VP_KERNEL

#define EACH_WORD(k)                                                                                    \
    _Pragma("unroll") for (long long k =                                                                \
                               (long long)blockIdx.x * (UTILITY_WORDS * UTILITY_THREADS) + threadIdx.x, \
                           left = UTILITY_WORDS;                                                        \
                           left; left--, k += UTILITY_THREADS) if (k < args.words)

VP_KERNEL(vp_zero, UtilityArgs) {
    EACH_WORD (k) ((unsigned *)args.to)[k] = 0;
}

VP_KERNEL(vp_copy, UtilityArgs) {
    EACH_WORD (k) ((unsigned *)args.to)[k] = ((const unsigned *)args.from)[k];
}

VP_KERNEL(vp_split_planes, SplitPlanesArgs) {
    const int thread = (int)(blockIdx.x * blockDim.x + threadIdx.x), x = thread % args.words;
    const int row = thread / args.words, is_luma = row < args.height;
    const long long y = is_luma ? row : row - args.height;
    if (!is_luma && y >= args.height / 2) return;
    unsigned word = ((const unsigned *)((is_luma ? args.luma : args.chroma) + y * args.pitch))[x];
    word = word >> args.shift & (0xFFFFU >> args.shift) * 0x10001U;
    if (is_luma) {
        ((unsigned *)(args.planes[0] + y * args.strides[0]))[x] = word;
        return;
    }
    for (int k = 0; k < 2; k++)
        ((unsigned short *)(args.planes[1 + k] + y * args.strides[1 + k]))[x] =
            (unsigned short)(args.shift ? word >> 16 * k
                                        : (word >> 8 * k & 0xFF) | (word >> 8 * (k + 1) & 0xFF00));
}

// These two do what cells_add_sums does on the host. The first is for floats that are all 0 and have no
// memory yet.
VP_KERNEL(vp_round_sums, UtilityArgs) {
    EACH_WORD (k) {
        float sum = (float)((const double *)args.from)[k];
        ((float *)args.to)[k] = sum != 0 ? sum : 0;
    }
}

VP_KERNEL(vp_add_sums, UtilityArgs) {
    EACH_WORD (k) {
        double sum = ((const double *)args.from)[k];
        if ((float)sum != 0) ((float *)args.to)[k] = (float)(((float *)args.to)[k] + sum);
    }
}

#endif
#endif
