// Sums of absolute differences between rectangles of bytes on a CPU. Generated code has this text after
// maths.h. The width is at least 1.
#ifndef VPI_LANG_PRELUDE_SUMS_CPU_H
#define VPI_LANG_PRELUDE_SUMS_CPU_H

// Two rectangles. In a strip of neighbouring windows `a` slides along and `b` stays.
typedef struct {
    const unsigned char *a, *b;
    long long a_stride, b_stride;
} VpTerm;

// Not an initialiser, for which libtcc would call memset at every window.
VP_INLINE void vp_set_term(VpTerm *term, const unsigned char *a, long long a_stride, const unsigned char *b,
                           long long b_stride) {
    term->a = a, term->a_stride = a_stride;
    term->b = b, term->b_stride = b_stride;
}

// Each instruction set has vp_differences for one window, and for a strip VP_PARTS vectors of sums,
// vp_add_row and vp_sum_of. Up to 64 bytes past a row of a strip's first window may be loaded. gcc and clang
// name most built-ins differently, hence the assembly.
#if defined(__TINYC__)

// These are compiled into vpi.
enum { VP_WINDOWS = 32 };
long long vp_differences(const unsigned char *a, long long a_stride, const unsigned char *b,
                         long long b_stride, int width, int height);
long long vp_sum_window(const VpTerm *terms, int count, int width, int height, long long bound, int shift);
void vp_sum_strip(const VpTerm *terms, int count, int width, int height, long long bound, int windows,
                  long long *totals);

#elif defined(__AVX512BW__)

#define VP_PARTS 4
enum { VP_WINDOWS = 64 };
typedef char VpBytes __attribute__((vector_size(64), aligned(1)));
typedef unsigned short VpShorts __attribute__((vector_size(64)));
typedef unsigned VpSum;
typedef VpSum VpSums __attribute__((vector_size(64)));
typedef long long VpLongs __attribute__((vector_size(64)));
typedef unsigned VpLooseWord __attribute__((aligned(1)));

VP_INLINE VpLongs vp_masked_differences(const unsigned char *a, const unsigned char *b,
                                        unsigned long long mask) {
    const VpBytes none = {0};
    return (VpLongs)__builtin_ia32_psadbw512(__builtin_ia32_loaddquqi512_mask((const void *)a, none, mask),
                                             __builtin_ia32_loaddquqi512_mask((const void *)b, none, mask));
}

VP_INLINE long long vp_differences(const unsigned char *a, long long a_stride, const unsigned char *b,
                                   long long b_stride, int width, int height) {
    const int last = (width - 1) / 64 * 64;
    const unsigned long long mask = ~0ULL >> (last + 64 - width);
    VpLongs sums = {0}, ends = {0};
    for (int y = 0; y < height; y++, a += a_stride, b += b_stride) {
        for (int x = 0; x < last; x += 64) sums += vp_masked_differences(a + x, b + x, ~0ULL);
        ends += vp_masked_differences(a + last, b + last, mask);
    }
    sums += ends;
    return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
}

// Of each 16 windows, `low` has the first 8 and `high` the rest.
VP_INLINE void vp_widen(VpSums *sums, VpShorts low, VpShorts high) {
    sums[0] += (VpSums)low & 0xFFFF, sums[1] += (VpSums)low >> 16;
    sums[2] += (VpSums)high & 0xFFFF, sums[3] += (VpSums)high >> 16;
}

// vdbpsadbw slides 4 bytes over 32 windows, which is twice the work of vpsadbw.
VP_INLINE void vp_add_row(VpSums *sums, const unsigned char *a, const unsigned char *b, int width) {
    // With 3 more at the end, as many columns as 16 bits can sum.
    enum { RUN = 252 };
    for (; width > 0; width -= RUN, a += RUN, b += RUN) {
        const int columns = width < RUN ? width : RUN;
        VpShorts low = {0}, high = {0}, first, second;
        VpBytes here = *(const VpBytes *)a;
        int x = 0;
#pragma GCC unroll 2
        for (; x + 4 <= columns; x += 4) {
            const VpSums wanted = (VpSums){0} + *(const VpLooseWord *)(b + x);
            const VpBytes next = *(const VpBytes *)(a + x + 4);
            __asm__("vdbpsadbw $0x94, %2, %1, %0" : "=v"(first) : "v"(wanted), "v"(here));
            __asm__("vdbpsadbw $0xE9, %2, %1, %0" : "=v"(second) : "v"(wanted), "v"(next));
            low += first, high += second, here = next;
        }
        for (; x < columns; x++) {
            const VpBytes seen = *(const VpBytes *)(a + x), none = {0}, wanted = none + (char)b[x];
            VpBytes above, below;
            __asm__("vpsubusb %2, %1, %0" : "=v"(above) : "v"(seen), "v"(wanted));
            __asm__("vpsubusb %2, %1, %0" : "=v"(below) : "v"(wanted), "v"(seen));
            __asm__("vpunpcklbw %2, %1, %0" : "=v"(first) : "v"(above | below), "v"(none));
            __asm__("vpunpckhbw %2, %1, %0" : "=v"(second) : "v"(above | below), "v"(none));
            low += first, high += second;
        }
        vp_widen(sums, low, high);
    }
}

VP_INLINE VpSum vp_sum_of(const VpSums *sums, unsigned window) {
    return sums[window / 8 % 2 * 2 + window % 2][window / 16 * 4 + window % 8 / 2];
}

#elif defined(__AVX2__)

#define VP_PARTS 8
enum { VP_WINDOWS = 32 };
typedef char VpBytes __attribute__((vector_size(32)));
typedef int VpWords __attribute__((vector_size(32)));
typedef long long VpSum;
typedef VpSum VpSums __attribute__((vector_size(32)));
typedef VpSums VpLongs;
typedef VpSum VpLooseLongs __attribute__((vector_size(32), aligned(1)));
typedef VpSum VpLooseLong __attribute__((aligned(1)));
typedef int VpLooseWord __attribute__((aligned(1)));

VP_INLINE VpSums vp_eights(VpLongs a, VpLongs b) {
    return (VpSums)__builtin_ia32_psadbw256((VpBytes)a, (VpBytes)b);
}

// The empty statement keeps a compiler from loading it again for each use. Being volatile, it also keeps
// the loads in order: hoisted together, they would push sums out of the registers.
VP_INLINE VpLongs vp_loaded(const unsigned char *at) {
    VpLongs bytes = *(const VpLooseLongs *)at;
    __asm__ volatile("" : "+x"(bytes));
    return bytes;
}

VP_INLINE VpLongs vp_repeated(const unsigned char *at) {
    return (VpLongs){0} + *(const VpLooseLong *)at;
}

VP_INLINE long long vp_differences(const unsigned char *a, long long a_stride, const unsigned char *b,
                                   long long b_stride, int width, int height) {
    const int last = (width - 1) / 32 * 32;
    const VpLongs places = (VpLongs){0, 8, 16, 24} * 0x0101010101010101 + 0x0706050403020100;
    const VpLongs mask = (VpLongs)((VpBytes)places < (char)(width - last));
    VpSums sums = {0};
    for (int y = 0; y < height; y++, a += a_stride, b += b_stride) {
        for (int x = 0; x < last; x += 32) sums += vp_eights(vp_loaded(a + x), vp_loaded(b + x));
        sums += vp_eights(vp_loaded(a + last) & mask, vp_loaded(b + last) & mask);
    }
    return sums[0] + sums[1] + sums[2] + sums[3];
}

// Of each 8 bytes, the first 4 of `low` and the last 4 of `high`.
VP_INLINE VpLongs vp_halves(VpWords low, VpWords high) {
    return (VpLongs)__builtin_ia32_pblendd256(low, high, 0xAA);
}

// A vector sums 4 windows that are 8 apart. Unaligned loads are what limits the speed, so windows k and k + 4
// share theirs. That leaves the latter with half a step at each end of the row, which make one step together.
VP_INLINE void vp_add_row(VpSums *sums, const unsigned char *a, const unsigned char *b, int width) {
    const int whole = width / 8 * 8;
    if (whole) {
        const VpWords none = {0};
        const VpLongs ends =
            vp_halves(none + *(const VpLooseWord *)(b + whole - 4), none + *(const VpLooseWord *)b);
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) {
            const VpLongs seen = vp_loaded(a + k);
            sums[k] += vp_eights(seen, vp_repeated(b));
            sums[k + 4] += vp_eights(vp_halves((VpWords)vp_loaded(a + whole + k), (VpWords)seen), ends);
        }
    }
    for (long x = 8; x < whole; x += 8) {
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) {
            const VpLongs seen = vp_loaded(a + x + k);
            sums[k] += vp_eights(seen, vp_repeated(b + x));
            sums[k + 4] += vp_eights(seen, vp_repeated(b + x - 4));
        }
    }
    if (whole == width) return;
    const VpSum mask = (1LL << 8 * (width - whole)) - 1;
#pragma GCC unroll 8
    for (int k = 0; k < 8; k++)
        sums[k] += vp_eights(vp_loaded(a + whole + k) & mask, vp_repeated(b + whole) & mask);
}

VP_INLINE VpSum vp_sum_of(const VpSums *sums, unsigned window) {
    return sums[window % 8][window / 8];
}

#else

enum { VP_WINDOWS = 32 };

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

#ifndef __TINYC__
// How many rows to sum between comparisons with a bound.
VP_INLINE int vp_band(int count, int width, int bytes) {
    return 1 + bytes / (count * width);
}

// The sum of `count` terms for the window `shift` bytes along, or a part of it that has reached `bound`.
VP_INLINE long long vp_sum_window(const VpTerm *terms, int count, int width, int height, long long bound,
                                  int shift) {
    const int band = vp_band(count, width, 1024);
    long long sum = 0;
    for (int y = 0; y < height && sum < bound; y += band)
        for (const VpTerm *term = terms; term < terms + count; term++)
            sum += vp_differences(term->a + y * term->a_stride + shift, term->a_stride,
                                  term->b + y * term->b_stride, term->b_stride, width,
                                  height - y < band ? height - y : band);
    return sum;
}

#ifdef VP_PARTS
VP_INLINE void vp_add_rows(VpSums *sums, const VpTerm *term, int width, int top, int rows) {
    const unsigned char *a = term->a + top * term->a_stride, *b = term->b + top * term->b_stride;
    for (; rows; rows--, a += term->a_stride, b += term->b_stride) {
        // The rows are too short and too far apart for a processor to fetch them ahead by itself.
        for (int x = 0; x <= 128; x += 64) __builtin_prefetch(a + 2 * term->a_stride + x);
        vp_add_row(sums, a, b, width);
    }
}

VP_INLINE int vp_any_below(const VpSums *sums, VpSum bound) {
    VpLongs below = {0};
    long long any = 0;
#pragma GCC unroll 8
    for (int k = 0; k < VP_PARTS; k++) below |= (VpLongs)(sums[k] < bound);
    for (unsigned k = 0; k < sizeof below / sizeof any; k++) any |= below[k];
    return any != 0;
}

// For sums that fit in 32 bits. Not inlined, so that the caller's values do not compete for registers.
static __attribute__((noinline, unused)) void vp_sum_vectors(const VpTerm *terms, int count, int width,
                                                             int height, long long bound, long long *totals) {
    const int bounded = bound <= 255LL * count * width * height;
    const int band = bounded ? vp_band(count, width, 512) : height;
    VpSums sums[VP_PARTS] = {{0}};
    for (int y = 0; y < height && bound > 0;) {
        const int rows = height - y < band ? height - y : band;
        for (int k = 0; k < count; k++) vp_add_rows(sums, &terms[k], width, y, rows);
        y += rows;
        if (y < height && !vp_any_below(sums, (VpSum)bound)) break;
    }
#pragma GCC unroll 64
    for (unsigned k = 0; k < VP_WINDOWS; k++) totals[k] = vp_sum_of(sums, k);
}
#endif

// As vp_sum_window, for up to VP_WINDOWS neighbouring windows. `totals` has room for a whole strip.
VP_INLINE void vp_sum_strip(const VpTerm *terms, int count, int width, int height, long long bound,
                            int windows, long long *totals) {
#ifdef VP_PARTS
    // A few wide windows are quicker one by one.
    if (windows * (width + 128) >= 16 * width && (long long)count * width * height <= 1 << 24) {
        vp_sum_vectors(terms, count, width, height, bound, totals);
        return;
    }
#endif
    for (int k = 0; k < windows; k++) totals[k] = vp_sum_window(terms, count, width, height, bound, k);
}
#endif

// The least sum that cannot replace `best`.
VP_INLINE long long vp_losing(long long best, int ties_win) {
    return best + (ties_win && best < 0x7fffffffffffffffLL);
}

#endif
