// The sum of absolute differences between two rectangles of bytes, with the instructions that CPUs and GPUs
// have for it. Generated code has this text after maths.h. Strides are multiples of 64, and the width
// is at least 1.
#ifndef VPI_LANG_PRELUDE_DIFFERENCES_H
#define VPI_LANG_PRELUDE_DIFFERENCES_H

#if defined(__CUDACC_RTC__)

VP_INLINE unsigned vp_add_differences(unsigned a, unsigned b, unsigned sum) {
    asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
}

// Loads are aligned words, shifted into place. No word is loaded unless it holds a byte of the rectangle.
VP_INLINE long long vp_differences(const unsigned char *__restrict__ a, long long a_stride,
                                   const unsigned char *__restrict__ b, long long b_stride, int width,
                                   int height) {
    const int a_skip = (int)((unsigned long long)a % 4), b_skip = (int)((unsigned long long)b % 4);
    const bool b_aligned = (unsigned long long)b % 16 == 0;
    long long total = 0;
    for (int y = 0; y < height; y++, a += a_stride, b += b_stride) {
        const unsigned *p = (const unsigned *)(a - a_skip), *q = (const unsigned *)(b - b_skip);
        unsigned sum = 0, p0 = p[0];
        int x = 0;
        for (; b_aligned && x + 16 < width; x += 16, p += 4, q += 4) {
            const uint4 t = *(const uint4 *)q;
            const unsigned p1 = p[1], p2 = p[2], p3 = p[3], p4 = p[4];
            sum = vp_add_differences(__funnelshift_r(p0, p1, 8 * a_skip), t.x, sum);
            sum = vp_add_differences(__funnelshift_r(p1, p2, 8 * a_skip), t.y, sum);
            sum = vp_add_differences(__funnelshift_r(p2, p3, 8 * a_skip), t.z, sum);
            sum = vp_add_differences(__funnelshift_r(p3, p4, 8 * a_skip), t.w, sum);
            p0 = p4;
        }
        for (unsigned q0 = *q; x < width; x += 4) {
            const int left = width - x;
            const unsigned p1 = a_skip + left > 4 ? *++p : 0, q1 = b_skip + left > 4 ? *++q : 0;
            const unsigned mask = left < 4 ? (1U << 8 * left) - 1 : ~0U;
            sum = vp_add_differences(__funnelshift_r(p0, p1, 8 * a_skip) & mask,
                                     __funnelshift_r(q0, q1, 8 * b_skip) & mask, sum);
            p0 = p1, q0 = q1;
        }
        total += sum;
    }
    return total;
}

// For the four rectangles that start at `a` and at the three bytes after it. `a` is on a 4-byte boundary and
// `b` on a 16-byte one. Up to 8 bytes past the last of them are loaded.
VP_INLINE void vp_differences4(const unsigned char *__restrict__ a, long long a_stride,
                               const unsigned char *__restrict__ b, long long b_stride, int width, int height,
                               long long *totals) {
    for (int k = 0; k < 4; k++) totals[k] = 0;
    for (int y = 0; y < height; y++, a += a_stride, b += b_stride) {
        const unsigned *p = (const unsigned *)a, *q = (const unsigned *)b;
        unsigned sums[4] = {0, 0, 0, 0}, p0 = *p;
        int x = 0;
        for (; x + 16 <= width; x += 16, p += 4, q += 4) {
            const uint4 t = *(const uint4 *)q;
            const unsigned wanted[4] = {t.x, t.y, t.z, t.w}, words[5] = {p0, p[1], p[2], p[3], p[4]};
#pragma unroll
            for (int n = 0; n < 16; n++)
                sums[n % 4] = vp_add_differences(__funnelshift_r(words[n / 4], words[n / 4 + 1], n % 4 * 8),
                                                 wanted[n / 4], sums[n % 4]);
            p0 = words[4];
        }
        for (; x < width; x += 4) {
            const unsigned mask = width - x < 4 ? (1U << 8 * (width - x)) - 1 : ~0U, p1 = *++p,
                           wanted = *q++ & mask;
#pragma unroll
            for (int k = 0; k < 4; k++)
                sums[k] = vp_add_differences(__funnelshift_r(p0, p1, 8 * k) & mask, wanted, sums[k]);
            p0 = p1;
        }
        for (int k = 0; k < 4; k++) totals[k] += sums[k];
    }
}

#elif defined(__AVX512BW__) && !defined(__TINYC__)

typedef char VpBytes __attribute__((vector_size(64)));
typedef long long VpSums __attribute__((vector_size(64)));

VP_INLINE VpSums vp_masked_differences(const unsigned char *a, const unsigned char *b,
                                       unsigned long long mask) {
    const VpBytes none = {0};
    return (VpSums)__builtin_ia32_psadbw512(__builtin_ia32_loaddquqi512_mask((const void *)a, none, mask),
                                            __builtin_ia32_loaddquqi512_mask((const void *)b, none, mask));
}

VP_INLINE long long vp_differences(const unsigned char *a, long long a_stride, const unsigned char *b,
                                   long long b_stride, int width, int height) {
    const int last = (width - 1) / 64 * 64;
    const unsigned long long mask = ~0ULL >> (last + 64 - width);
    VpSums sums = {0}, ends = {0};
    for (int y = 0; y < height; y++, a += a_stride, b += b_stride) {
        for (int x = 0; x < last; x += 64) sums += vp_masked_differences(a + x, b + x, ~0ULL);
        ends += vp_masked_differences(a + last, b + last, mask);
    }
    sums += ends;
    return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
}

#else

// Compilers recognise exactly this form of a row.
VP_INLINE long long vp_differences(const unsigned char *a, long long a_stride, const unsigned char *b,
                                   long long b_stride, int width, int height) {
    long long total = 0;
    for (int y = 0; y < height; y++, a += a_stride, b += b_stride) {
        int sum = 0;
        for (int x = 0; x < width; x++) {
            int difference = a[x] - b[x];
            sum += difference < 0 ? -difference : difference;
        }
        total += sum;
    }
    return total;
}

#endif

#if !defined(__CUDACC_RTC__)
VP_INLINE void vp_differences4(const unsigned char *a, long long a_stride, const unsigned char *b,
                               long long b_stride, int width, int height, long long *totals) {
    for (int k = 0; k < 4; k++) totals[k] = vp_differences(a + k, a_stride, b, b_stride, width, height);
}
#endif

#endif
