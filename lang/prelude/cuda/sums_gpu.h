// Sums of absolute differences between rectangles of bytes on a GPU. Generated code has this text after
// maths.h. Strides are multiples of 64, and the width is at least 1.
#ifndef VPI_LANG_PRELUDE_CUDA_SUMS_GPU_H
#define VPI_LANG_PRELUDE_CUDA_SUMS_GPU_H

enum { VP_WINDOWS = 8, VP_ROWS = 4 };

VP_INLINE unsigned vp_add_differences(unsigned a, unsigned b, unsigned sum) {
#ifdef __CUDACC_RTC__
    asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#else
    for (int bit = 0; bit < 32; bit += 8) {
        const unsigned p = a >> bit & 255, q = b >> bit & 255;
        sum += p < q ? q - p : p - q;
    }
#endif
    return sum;
}

// The word that starts `skip` bytes into `low` and goes on in `high`.
VP_INLINE unsigned vp_word_at(unsigned low, unsigned high, int skip) {
#ifdef __CUDACC_RTC__
    return __funnelshift_r(low, high, 8 * skip);
#else
    return (unsigned)(((unsigned long long)high << 32 | low) >> 8 * skip);
#endif
}

VP_INLINE unsigned vp_first_bytes(int count) {
    return count < 4 ? (1U << 8 * count) - 1 : ~0U;
}

VP_INLINE int vp_past_boundary(const unsigned char *at, unsigned boundary) {
    return (int)((unsigned long long)at % boundary);
}

// Loads are aligned words, shifted into place. No word is loaded unless it holds a byte of the rectangle.
VP_INLINE long long vp_differences(const unsigned char *__restrict__ a, long long a_stride,
                                   const unsigned char *__restrict__ b, long long b_stride, int width,
                                   int height) {
    const int a_skip = vp_past_boundary(a, 4), b_skip = vp_past_boundary(b, 4);
    const int b_aligned = !vp_past_boundary(b, 16);
    long long total = 0;
    for (int y = 0; y < height; y++, a += a_stride, b += b_stride) {
        const unsigned *p = (const unsigned *)(a - a_skip), *q = (const unsigned *)(b - b_skip);
        unsigned sum = 0, p0 = p[0];
        int x = 0;
        for (; b_aligned && x + 16 < width; x += 16, p += 4, q += 4) {
            const uint4 t = *(const uint4 *)q;
            const unsigned p1 = p[1], p2 = p[2], p3 = p[3], p4 = p[4];
            sum = vp_add_differences(vp_word_at(p0, p1, a_skip), t.x, sum);
            sum = vp_add_differences(vp_word_at(p1, p2, a_skip), t.y, sum);
            sum = vp_add_differences(vp_word_at(p2, p3, a_skip), t.z, sum);
            sum = vp_add_differences(vp_word_at(p3, p4, a_skip), t.w, sum);
            p0 = p4;
        }
        for (unsigned q0 = *q; x < width; x += 4) {
            const int left = width - x;
            const unsigned p1 = a_skip + left > 4 ? *++p : 0, q1 = b_skip + left > 4 ? *++q : 0;
            const unsigned mask = vp_first_bytes(left);
            sum =
                vp_add_differences(vp_word_at(p0, p1, a_skip) & mask, vp_word_at(q0, q1, b_skip) & mask, sum);
            p0 = p1, q0 = q1;
        }
        total += sum;
    }
    return total;
}

// A strip's way along a row. `words` start at each of four bytes, and `ahead` follows the first of them.
typedef struct {
    unsigned words[4], ahead;
} VpSlide;

VP_INLINE void vp_slide_start(VpSlide *slide, unsigned first, unsigned second) {
#pragma unroll
    for (int k = 0; k < 4; k++) slide->words[k] = vp_word_at(first, second, k);
    slide->ahead = second;
}

// What the last four windows compare now, the first four compare next, so each shift serves twice.
VP_INLINE void vp_slide_on(VpSlide *slide, unsigned *sums, unsigned next, unsigned wanted, unsigned mask) {
#pragma unroll
    for (int k = 0; k < 4; k++) {
        sums[k] = vp_add_differences(slide->words[k] & mask, wanted & mask, sums[k]);
        slide->words[k] = vp_word_at(slide->ahead, next, k);
        sums[k + 4] = vp_add_differences(slide->words[k] & mask, wanted & mask, sums[k + 4]);
    }
    slide->ahead = next;
}

// Several rows go side by side, as there are too few threads to hide the wait for one row's loads.
VP_INLINE void vp_slide_aligned(unsigned *sums, const uint2 *a, long long a_stride, const uint2 *b,
                                long long b_stride, int width) {
    VpSlide slides[VP_ROWS];
#pragma unroll
    for (int y = 0; y < VP_ROWS; y++) {
        const uint2 head = a[y * a_stride];
        vp_slide_start(&slides[y], head.x, head.y);
    }
#pragma unroll 4
    for (int k = 0; k < width / 8; k++, a++, b++) {
#pragma unroll
        for (int y = 0; y < VP_ROWS; y++) {
            const uint2 next = a[y * a_stride + 1], wanted = b[y * b_stride];
            vp_slide_on(&slides[y], sums, next.x, wanted.x, ~0U);
            vp_slide_on(&slides[y], sums, next.y, wanted.y, ~0U);
        }
    }
    if (width % 8 == 0) return;
#pragma unroll
    for (int y = 0; y < VP_ROWS; y++) {
        const uint2 next = a[y * a_stride + 1], wanted = b[y * b_stride];
        vp_slide_on(&slides[y], sums, next.x, wanted.x, vp_first_bytes(width % 8));
        if (width % 8 > 4) vp_slide_on(&slides[y], sums, next.y, wanted.y, vp_first_bytes(width % 4));
    }
}

VP_INLINE void vp_slide_anywhere(unsigned *sums, const unsigned char *a, const unsigned char *b, int width) {
    const int a_skip = vp_past_boundary(a, 4), b_skip = vp_past_boundary(b, 4);
    const unsigned *p = (const unsigned *)(a - a_skip), *q = (const unsigned *)(b - b_skip);
    VpSlide slide;
    vp_slide_start(&slide, vp_word_at(p[0], p[1], a_skip), vp_word_at(p[1], p[2], a_skip));
#pragma unroll 4
    for (int k = 0; k < width / 4; k++, p++, q++)
        vp_slide_on(&slide, sums, vp_word_at(p[2], p[3], a_skip), vp_word_at(q[0], q[1], b_skip), ~0U);
    if (width % 4)
        vp_slide_on(&slide, sums, vp_word_at(p[2], p[3], a_skip), vp_word_at(q[0], q[1], b_skip),
                    vp_first_bytes(width % 4));
}

// Adds to `totals` for the VP_WINDOWS windows from `a` on. Up to 16 bytes past a row of either are loaded.
VP_INLINE void vp_add_strip(const unsigned char *__restrict__ a, long long a_stride,
                            const unsigned char *__restrict__ b, long long b_stride, int width, int height,
                            long long *totals) {
    const int aligned = !vp_past_boundary(a, 8) && !vp_past_boundary(b, 8);
    // As many rows as 32 bits can sum.
    const int band = (1 << 24) / width;
    for (; height > 0; height -= band) {
        int rows = height < band ? height : band;
        unsigned sums[VP_WINDOWS] = {0};
        for (; aligned && rows >= VP_ROWS; rows -= VP_ROWS, a += VP_ROWS * a_stride, b += VP_ROWS * b_stride)
            vp_slide_aligned(sums, (const uint2 *)a, a_stride / 8, (const uint2 *)b, b_stride / 8, width);
        for (; rows; rows--, a += a_stride, b += b_stride) vp_slide_anywhere(sums, a, b, width);
#pragma unroll
        for (int k = 0; k < VP_WINDOWS; k++) totals[k] += sums[k];
    }
}

#endif
