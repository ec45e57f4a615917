// Support for CUDA kernels that handle bytes a word at a time. Generated code has this text after threads.h.
// It is also C, for the test device.
#ifndef VPI_LANG_EMIT_CUDA_WORDS_H
#define VPI_LANG_EMIT_CUDA_WORDS_H

#ifdef __CUDACC_RTC__
#define VP_READ(Type, at) __ldg((const Type *)(at))
#define VP_WRITE_ONCE(Type, at, value) __stcs((Type *)(at), value)
#define vp_permute __byte_perm
#define vp_pair_min __vminu2
#define vp_pair_max __vmaxu2
#else
#define VP_READ(Type, at) (*(const Type *)(at))
#define VP_WRITE_ONCE(Type, at, value) (*(Type *)(at) = (value))

// Each hexadecimal digit of `choice` names one of the eight bytes.
static unsigned vp_permute(unsigned a, unsigned b, unsigned choice) {
    unsigned long long both = (unsigned long long)b << 32 | a;
    unsigned word = 0;
    for (int k = 0; k < 4; k++) word |= (unsigned)(both >> 8 * (choice >> 4 * k & 7) & 255) << 8 * k;
    return word;
}

static unsigned vp_pair_min(unsigned a, unsigned b) {
    return ((a < b ? a : b) & 0xFFFF0000U) | ((a << 16 < b << 16 ? a : b) & 0xFFFFU);
}

static unsigned vp_pair_max(unsigned a, unsigned b) {
    return a ^ b ^ vp_pair_min(a, b);
}
#endif

// In the functions on strips, `words` points at the word of the thread's first column, and the words from
// `from` up to `to` are wanted. A row starts `offset` bytes into its buffer.
#define VP_OFFSET(row, stride) ((unsigned long long)(unsigned)(row) * (unsigned)(stride))
// With constant bounds, the loop is unrolled wholly even before its function is inlined.
#define VP_EACH_WORD(k, from, to) _Pragma("unroll") for (int k = -4; k < 8; k++) if (k >= (from) && k < (to))

VP_INLINE void vp_load_strip(unsigned *words, const unsigned char *buffer, unsigned long long offset,
                             int first, int lanes, int from, int to) {
    const unsigned char *at = buffer + (unsigned)first + offset;
    const int whole = lanes == 16 && from <= 0 && to >= 4;
    if (whole) {
        const uint4 four = VP_READ(uint4, at);
        words[0] = four.x, words[1] = four.y, words[2] = four.z, words[3] = four.w;
    }
    VP_EACH_WORD(k, from, to) {
        if (!whole || k < 0 || k >= 4) words[k] = VP_READ(unsigned, at + 4 * k);
    }
}

// The caches drop these 16 bytes first.
VP_INLINE void vp_store_streaming(unsigned char *at, const unsigned *words) {
    VP_WRITE_ONCE(uint4, at, make_uint4(words[0], words[1], words[2], words[3]));
}

VP_INLINE int vp_between(int value, int most) {
    const int capped = value < most ? value : most;
    return capped > 0 ? capped : 0;
}

// How to load rows whose end pixels repeat outwards, without a branch: where to read, and how to permute each
// word. Words on the left are read singly. The others take what they lack from the word before, so `from` is
// at most 0, and below it if the first column may be outside the row.
typedef struct {
    int column[5];
    unsigned choice[12];
} VpClamp;

VP_INLINE VpClamp vp_clamp(int first, int from, int to, int width) {
    const int last = width > 0 ? width - 1 : 0;
    const unsigned repeated = (last & 3) * 0x1111;
    VpClamp clamp = {{0}, {0}};
    clamp.column[4] = first <= last ? first : 0;
    VP_EACH_WORD(k, from, to) {
        const int at = first + 4 * k, inside = vp_between(last + 1 - at, 4);
        const unsigned kept = (1U << 4 * inside) - 1, rest = inside || k < 0 ? repeated : 0x7777;
        clamp.choice[4 + k] = k < 0 && at < 0 ? 0 : (0x3210 & kept) | (rest & ~kept);
        if (k < 0) clamp.column[4 + k] = vp_between(at, last) & ~3;
    }
    return clamp;
}

VP_INLINE void vp_load_clamped(unsigned *words, const unsigned char *buffer, unsigned long long offset,
                               const VpClamp *clamp, int lanes, int from, int to) {
    vp_load_strip(words, buffer, offset, clamp->column[4], lanes, 0, to);
    VP_EACH_WORD(k, from, to) {
        if (k < 0) words[k] = VP_READ(unsigned, buffer + (unsigned)clamp->column[4 + k] + offset);
        words[k] = vp_permute(words[k], k >= 0 && k > from ? words[k - 1] : 0, clamp->choice[4 + k]);
    }
}

VP_RARE unsigned vp_border_word(const unsigned char *row, int at, int width, int border) {
    unsigned word = 0;
#pragma unroll 1
    for (int k = 0; k < 4; k++) word |= (unsigned)row[vp_edge(at + k, width, border)] << 8 * k;
    return word;
}

// For any border rule. Only the words that are not wholly inside the row go byte by byte.
VP_INLINE void vp_load_bordered(unsigned *words, const unsigned char *buffer, unsigned long long offset,
                                int first, int from, int to, int width, int border) {
    const unsigned char *row = buffer + offset;
    VP_EACH_WORD(k, from, to) {
        const int at = first + 4 * k;
        words[k] =
            at >= 0 && at + 4 <= width ? VP_READ(unsigned, row + at) : vp_border_word(row, at, width, border);
    }
}

// A branch round the store would keep the later rows' loads from starting early.
VP_INLINE void vp_store_strip(unsigned char *at, const unsigned *words, int lanes, int wanted) {
#ifdef __CUDACC_RTC__
    if (lanes == 16)
        asm volatile("{ .reg .pred p; setp.ne.s32 p, %0, 0; @p st.global.v4.u32 [%1], {%2, %3, %4, %5}; }"
                     :
                     : "r"(wanted), "l"(at), "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]));
    else
        asm volatile("{ .reg .pred p; setp.ne.s32 p, %0, 0; @p st.global.u32 [%1], %2; }"
                     :
                     : "r"(wanted), "l"(at), "r"(words[0]));
#else
    if (wanted && lanes == 16) *(uint4 *)at = make_uint4(words[0], words[1], words[2], words[3]);
    if (wanted && lanes == 4) *(unsigned *)at = words[0];
#endif
}

// The lowest of a set of columns to store again. The barrier keeps that store after the strip's.
VP_INLINE int vp_next_lane(unsigned lanes) {
#ifdef __CUDACC_RTC__
    asm volatile("" ::: "memory");
    return __ffs((int)lanes) - 1;
#else
    return __builtin_ctz(lanes);
#endif
}

VP_INLINE int vp_strip_byte(const unsigned *words, int column) {
    return (int)(words[column >> 2] >> 8 * (column & 3) & 255);
}

// A pair holds the values a and b of two columns, two apart, as a + 65536 * b modulo 2^32. So sums,
// differences and multiples of pairs are those of their values, whatever the signs.
#define VP_BOTH(value) ((unsigned)(value)*0x10001U)
// The first column of a thread's nth pair, and the pair that a column is in.
#define VP_PAIR_COLUMN(n) ((n) / 2 * 4 + (n) % 2)
#define VP_COLUMN_PAIR(column) ((column) / 4 * 2 + (column) % 2)

VP_INLINE unsigned vp_strip_pair(const unsigned *words, int column) {
    const unsigned choice = column & 1 ? 0x4341 : 0x4240, own = vp_permute(words[column >> 2], 0, choice);
    return column & 2 ? vp_permute(own, vp_permute(words[(column >> 2) + 1], 0, choice), 0x5432) : own;
}

// One column's value, which is at most 65535 above `least`.
VP_INLINE int vp_pair_value(const unsigned *pairs, int column, int least) {
    const unsigned raised = pairs[VP_COLUMN_PAIR(column)] - VP_BOTH(least);
    return (int)(column & 2 ? raised >> 16 : raised & 0xFFFF) + least;
}

// 1 for each value that is not negative. They must fit a short.
VP_INLINE unsigned vp_pair_not_negative(unsigned pair) {
    return (pair + VP_BOTH(0x8000)) >> 15 & VP_BOTH(1);
}

// The rest are for values from 0 to 65535.

VP_INLINE unsigned vp_pair_select(unsigned truths, unsigned a, unsigned b) {
    const unsigned mask = truths * 0xFFFFU;
    return (a & mask) | (b & ~mask);
}

// value * factor / 65536
VP_INLINE unsigned vp_pair_scale(unsigned pair, unsigned factor) {
    return vp_permute((pair & 0xFFFF) * factor, (pair >> 16) * factor, 0x7632);
}

#endif
