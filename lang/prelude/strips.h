// What the stages of a CPU kernel call on a whole strip. Arrays have room for whole vectors.
#ifndef VPI_LANG_PRELUDE_STRIPS_H
#define VPI_LANG_PRELUDE_STRIPS_H

// The first place from `from` that holds 1, or `count`.
VP_INLINE int vp_next_set(const unsigned char *flags, int from, int count) {
#if defined(__GNUC__) && !defined(__TINYC__)
    const unsigned char *found = __builtin_memchr(flags + from, 1, (unsigned)(count - from));
    return found ? (int)(found - flags) : count;
#else
    while (from < count && !flags[from]) from++;
    return from;
#endif
}

// vp_look_up gives each byte's entry in a table of 256. vp_near_powers is explained in lang/emit/c/powers.c.
#if defined(__AVX2__) && defined(__FMA__) && !defined(__TINYC__)

typedef char VpRun __attribute__((vector_size(32), aligned(1)));
typedef long long VpHalves __attribute__((vector_size(32)));

// A shuffle picks among 16 entries by an index's low bits, and gives 0 for a negative index. So an index,
// less 16 each time, picks from every row up to its own, and each row holds its difference from the one
// before.
static __attribute__((unused, noinline)) void vp_look_up(unsigned char *to, const unsigned char *from,
                                                         int count, const unsigned char *table) {
    typedef long long Entries __attribute__((aligned(1)));
    VpRun rows[16], before = {0};
    for (int k = 0; k < 16; k++, table += 16) {
        const Entries *entries = (const Entries *)table;
        VpRun row = (VpRun)(VpHalves){entries[0], entries[1], entries[0], entries[1]};
        rows[k] = k % 8 ? row ^ before : row;
        before = row;
    }
    for (int at = 0; at < count; at += 32) {
        VpRun bytes = *(const VpRun *)(from + at), index = bytes & 127, lower = {0}, upper = {0};
        for (int k = 0; k < 8; k++, index -= 16) {
            lower ^= __builtin_ia32_pshufb256(rows[k], index);
            upper ^= __builtin_ia32_pshufb256(rows[8 + k], index);
        }
        *(VpRun *)(to + at) = __builtin_ia32_pblendvb256(lower, upper, bytes);
    }
}

VP_INLINE void vp_near_powers(float *to, const float *from, int count, const float *terms, int degree,
                              float least) {
    typedef float Reals __attribute__((vector_size(32), aligned(4)));
    typedef int Bits __attribute__((vector_size(32)));
    const Reals none = {0}, lows = *(const Reals *)terms, highs = *(const Reals *)(terms + 8);
#pragma GCC unroll 2
    for (int at = 0; at < count; at += 8) {
        Bits x = (Bits)__builtin_ia32_maxps256(*(const Reals *)(from + at), none + least);
        Reals u = (Reals)((x & 0x7FFFFF) | 0x3F800000) - 1.0F, sum = none + terms[16 + degree];
        for (int k = degree - 1; k >= 0; k--) sum = __builtin_ia32_vfmaddps256(sum, u, none + terms[16 + k]);
        *(Reals *)(to + at) =
            sum * (__builtin_ia32_permvarsf256(lows, x >> 23) * __builtin_ia32_permvarsf256(highs, x >> 26));
    }
}

#else

VP_INLINE void vp_look_up(unsigned char *to, const unsigned char *from, int count,
                          const unsigned char *table) {
    for (int at = 0; at < count; at++) to[at] = table[from[at]];
}

VP_INLINE void vp_near_powers(float *to, const float *from, int count, const float *terms, int degree,
                              float least) {
    for (int at = 0; at < count; at++) {
        unsigned x = vp_bits(from[at] > least ? from[at] : least);
        float u = vp_from_bits((x & 0x7FFFFFU) | 0x3F800000U) - 1.0F, sum = terms[16 + degree];
        for (int k = degree - 1; k >= 0; k--) sum = sum * u + terms[16 + k];
        to[at] = sum * (terms[x >> 23 & 7] * terms[8 + (x >> 26 & 7)]);
    }
}

#endif

#endif
