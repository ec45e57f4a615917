// The runtime's own kernels. This file is also their text, so it includes nothing.
#ifndef VPI_RT_DEVICE_CHORES_H
#define VPI_RT_DEVICE_CHORES_H

// A thread does CHORE_WORDS words of four bytes.
enum { CHORE_WORDS = 4, CHORE_THREADS = 256 };

typedef struct {
    void *to;
    const void *from;
    long long words;
} Chore;

#ifdef VP_KERNEL

#define EACH_WORD(k)                                                                                \
    _Pragma("unroll") for (long long k =                                                            \
                               (long long)blockIdx.x * (CHORE_WORDS * CHORE_THREADS) + threadIdx.x, \
                           left = CHORE_WORDS;                                                      \
                           left; left--, k += CHORE_THREADS) if (k < args.words)

VP_KERNEL(vp_zero, Chore) {
    EACH_WORD (k) ((unsigned *)args.to)[k] = 0;
}

VP_KERNEL(vp_copy, Chore) {
    EACH_WORD (k) ((unsigned *)args.to)[k] = ((const unsigned *)args.from)[k];
}

// These two do what cells_settle does on the host. The first is for floats that are all 0 and have no memory
// yet.
VP_KERNEL(vp_round_sums, Chore) {
    EACH_WORD (k) {
        float sum = (float)((const double *)args.from)[k];
        ((float *)args.to)[k] = sum != 0 ? sum : 0;
    }
}

VP_KERNEL(vp_add_sums, Chore) {
    EACH_WORD (k) {
        double sum = ((const double *)args.from)[k];
        if ((float)sum != 0) ((float *)args.to)[k] = (float)(((float *)args.to)[k] + sum);
    }
}

#endif
#endif
