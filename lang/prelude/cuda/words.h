// Support for CUDA kernels that handle bytes a word at a time. Generated code has this text after threads.h.
// It is also C, for the test device.
#ifndef VPI_LANG_PRELUDE_CUDA_WORDS_H
#define VPI_LANG_PRELUDE_CUDA_WORDS_H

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

// The loop IR's vector operations, on one word. Those on 16-bit lanes are for pairs of unsigned values.
#define vp_add(lane, position, a, b) ((unsigned)(a) + (unsigned)(b))
#define vp_sub(lane, position, a, b) ((unsigned)(a) - (unsigned)(b))
#define vp_mul(lane, position, a, b) ((unsigned)(a) * (unsigned)(b))
#define vp_and(lane, position, a, b) ((unsigned)(a) & (unsigned)(b))
#define vp_or(lane, position, a, b) ((unsigned)(a) | (unsigned)(b))
#define vp_xor(lane, position, a, b) ((unsigned)(a) ^ (unsigned)(b))
#define vp_without(lane, position, a, b) ((unsigned)(a) & ~(unsigned)(b))
#define vp_shl_by(lane, position, a, bits) ((unsigned)(a) << (bits))
#define vp_shr_by(lane, position, a, bits) ((unsigned)(a) >> (bits))
#define vp_min(lane, position, a, b) vp_pair_min(a, b)
#define vp_max(lane, position, a, b) vp_pair_max(a, b)
#define vp_high_product(lane, position, a, b)                   \
    vp_permute(((unsigned)(a)&0xFFFF) * ((unsigned)(b)&0xFFFF), \
               ((unsigned)(a) >> 16) * ((unsigned)(b) >> 16), 0x7632)

#define vp_byte_at(bytes, column, row, stride) \
    ((bytes) + (unsigned)(column) + (unsigned long long)(unsigned)(row) * (unsigned)(stride))
#define vp_load_word(at, offset) VP_READ(unsigned, (at) + (offset))
#define vp_load_quad(at) VP_READ(uint4, at)
#define vp_quad_word(quad, k) ((k) == 0 ? (quad).x : (k) == 1 ? (quad).y : (k) == 2 ? (quad).z : (quad).w)
#define vp_byte_of(word, place) ((int)((word) >> 8 * (place)&255))

// One value of a pair, which is at most 65535 above `least`.
VP_INLINE int vp_half_of(unsigned pair, int place, int least) {
    const unsigned raised = pair - (unsigned)least * 0x10001U;
    return (int)(place ? raised >> 16 : raised & 0xFFFF) + least;
}

// How to permute the word for column `at` so that a row's end pixels repeat outwards. Past the end, one that
// is not `alone` takes the last byte of the word before it.
VP_INLINE unsigned vp_clamp_choice(int at, int last, int alone) {
    const int rest = last + 1 - at, inside = rest > 4 ? 4 : rest > 0 ? rest : 0;
    const unsigned kept = (1U << 4 * inside) - 1, others = inside || alone ? (last & 3) * 0x1111U : 0x7777;
    return alone && at < 0 ? 0 : (0x3210 & kept) | (others & ~kept);
}

VP_RARE unsigned vp_border_word(const unsigned char *row, int at, int width, int border) {
    unsigned word = 0;
#pragma unroll 1
    for (int k = 0; k < 4; k++) word |= (unsigned)row[vp_edge(at + k, width, border)] << 8 * k;
    return word;
}

// For any border rule. Only a word that is not wholly inside the row goes byte by byte.
VP_INLINE unsigned vp_load_bordered(const unsigned char *row, int at, int width, int border) {
    return at >= 0 && at + 4 <= width ? VP_READ(unsigned, row + at) : vp_border_word(row, at, width, border);
}

// A branch round these stores would keep the later rows' loads from starting early.
VP_INLINE void vp_store_word(unsigned char *at, int wanted, unsigned word) {
#ifdef __CUDACC_RTC__
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %0, 0; @p st.global.u32 [%1], %2; }"
                 :
                 : "r"(wanted), "l"(at), "r"(word));
#else
    if (wanted) *(unsigned *)at = word;
#endif
}

VP_INLINE void vp_store_quad(unsigned char *at, int wanted, unsigned a, unsigned b, unsigned c, unsigned d) {
#ifdef __CUDACC_RTC__
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %0, 0; @p st.global.v4.u32 [%1], {%2, %3, %4, %5}; }"
                 :
                 : "r"(wanted), "l"(at), "r"(a), "r"(b), "r"(c), "r"(d));
#else
    if (wanted) *(uint4 *)at = make_uint4(a, b, c, d);
#endif
}

// The caches drop these 16 bytes first.
VP_INLINE void vp_store_streaming(unsigned char *at, int wanted, unsigned a, unsigned b, unsigned c,
                                  unsigned d) {
    if (wanted) VP_WRITE_ONCE(uint4, at, make_uint4(a, b, c, d));
}

// The lowest of a set of columns to store again. The barrier keeps that store after the tile's.
VP_INLINE int vp_next_pixel(unsigned pixels) {
#ifdef __CUDACC_RTC__
    asm volatile("" ::: "memory");
    return __ffs((int)pixels) - 1;
#else
    return __builtin_ctz(pixels);
#endif
}

#endif
