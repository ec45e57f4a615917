// The vector operations of the loop IR, for gcc and clang. Generated code has this text after rows.h, and the
// row primitives are made of it too.
//
// Each is `vp_name(T, k, operands...)`: T is the type of a lane, and k counts vectors along a row, for those
// that reach memory. A mask has all of a lane's bits set or none. Most are GCC's vector extensions. Where
// those have no spelling, x86 gets an instruction, written as assembly because the two compilers name their
// built-ins differently, and every other machine a portable form.
#ifndef VPI_LANG_PRELUDE_VECTORS_H
#define VPI_LANG_PRELUDE_VECTORS_H

#if defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define VP_BYTES 64
#elif defined(__AVX2__) && defined(__FMA__)
#define VP_BYTES 32
#else
#define VP_BYTES 16
#endif

#define VP_TYPE(T, type)                                        \
    typedef type vp_##T;                                        \
    typedef type Vp_##T __attribute__((vector_size(VP_BYTES))); \
    typedef union {                                             \
        Vp all;                                                 \
        type at[VP_BYTES / sizeof(type)];                       \
    } VpLanes_##T;
typedef int Vp __attribute__((vector_size(VP_BYTES)));
typedef int VpHalf __attribute__((vector_size(16)));
typedef int VpLoose __attribute__((vector_size(VP_BYTES), aligned(1), may_alias));
typedef unsigned VpLooseU32 __attribute__((aligned(1), may_alias));
VP_TYPE(u8, unsigned char)
VP_TYPE(i8, signed char)
VP_TYPE(u16, unsigned short)
VP_TYPE(i16, short)
VP_TYPE(u32, unsigned)
VP_TYPE(i32, int)
VP_TYPE(u64, unsigned long long)
VP_TYPE(i64, long long)
VP_TYPE(f32, float)
VP_TYPE(f64, double)

// NOLINTBEGIN(performance-no-int-to-ptr, bugprone-macro-parentheses): addresses are numbers, and some
// arguments are types or operators
#define VP_AT(type, address) ((type *)(__UINTPTR_TYPE__)(address))
#define VP_LANES(T) (VP_BYTES / (int)sizeof(vp_##T))
// Unrolled first, the loop would never be vectorised.
#define VP_EACH(T) _Pragma("GCC unroll 1") for (int n = 0; n < VP_LANES(T); n++)

// Arithmetic.

#define VP_OPERATOR(T, a, sign, b) ((Vp)((Vp_##T)(a)sign(Vp_##T)(b)))
#define vp_splat(T, k, value) ((Vp)((Vp_##T){0} + (vp_##T)(value)))
#define vp_copy(T, k, a) (a)
#define vp_add(T, k, a, b) VP_OPERATOR(T, a, +, b)
#define vp_sub(T, k, a, b) VP_OPERATOR(T, a, -, b)
#define vp_mul(T, k, a, b) vp_mul_##T(a, b)
#define vp_mul_u8(a, b) VP_OPERATOR(u8, a, *, b)
#define vp_mul_u32(a, b) VP_OPERATOR(u32, a, *, b)
#define vp_mul_u64(a, b) VP_OPERATOR(u64, a, *, b)
#define vp_mul_f32(a, b) VP_OPERATOR(f32, a, *, b)
#define vp_divide(T, k, a, b) VP_OPERATOR(T, a, /, b)
#define vp_and(T, k, a, b) ((a) & (b))
#define vp_or(T, k, a, b) ((a) | (b))
#define vp_xor(T, k, a, b) ((a) ^ (b))
#define vp_without(T, k, a, b) ((a) & ~(b))
#define vp_eq(T, k, a, b) VP_OPERATOR(T, a, ==, b)
#define vp_lt(T, k, a, b) VP_OPERATOR(T, a, <, b)
#define vp_le(T, k, a, b) VP_OPERATOR(T, a, <=, b)
#define vp_shl(T, k, a, b) VP_OPERATOR(T, a, <<, b)
#define vp_shr(T, k, a, b) VP_OPERATOR(T, a, >>, b)
#define vp_shl_by(T, k, a, count) ((Vp)((Vp_##T)(a) << (int)(count)))
#define vp_shr_by(T, k, a, count) ((Vp)((Vp_##T)(a) >> (int)(count)))
#define vp_select(T, k, mask, a, b) vp_blend(mask, a, b)
// As in the language, `b` wins only when it is beyond `a`.
#define vp_min(T, k, a, b) vp_min_##T(b, a)
#define vp_max(T, k, a, b) vp_max_##T(b, a)
#define vp_abs(T, k, a) vp_abs_##T(a)
// The upper half of a product, and (a + b + 1) / 2.
#define vp_high_product(T, k, a, b) vp_high_product_##T(a, b)
#define vp_average(T, k, a, b) vp_average_##T(a, b)
// In each lane, the sum of the products of its two halves. Bytes are unsigned in `a`; all else is signed.
#define vp_dot_bytes(T, k, a, b) vp_dot_##T(a, b)
#define vp_dot_shorts(T, k, a, b) vp_dot_##T(a, b)
// For estimates only: it may round once or twice.
#define vp_multiply_add(T, k, a, b, c) vp_fused(a, b, c)
#define vp_any(T, k, mask) vp_any_set(mask)

// clang, given the choice of memory, always takes it.
#ifdef __clang__
#define VP_EITHER "v"
#else
#define VP_EITHER "vm"
#endif

#if VP_BYTES > 16
#define VP_UNARY(name, instruction, portable)              \
    VP_INLINE Vp name(Vp a) {                              \
        Vp r;                                              \
        __asm__(instruction " %1, %0" : "=v"(r) : "v"(a)); \
        return r;                                          \
    }
#define VP_BINARY(name, instruction, portable)                               \
    VP_INLINE Vp name(Vp a, Vp b) {                                          \
        Vp r;                                                                \
        __asm__(instruction " %2, %1, %0" : "=v"(r) : "v"(a), VP_EITHER(b)); \
        return r;                                                            \
    }
#else
#define VP_UNARY(name, instruction, portable) \
    VP_INLINE Vp name(Vp a) {                 \
        return portable;                      \
    }
#define VP_BINARY(name, instruction, portable) \
    VP_INLINE Vp name(Vp a, Vp b) {            \
        return portable;                       \
    }
#endif

// A function of scalars in every lane. The compiler's own vectoriser does these well, and the language's
// functions then have one definition.
#define VP_LANEWISE(name, Out, In, formula)                              \
    static inline __attribute__((unused)) Vp name(Vp va, Vp vb, Vp vc) { \
        const VpLanes_##In x = {va}, y = {vb}, z = {vc};                 \
        VpLanes_##Out r;                                                 \
        VP_EACH(In) {                                                    \
            const vp_##In a = x.at[n], b = y.at[n], c = z.at[n];         \
            (void)b, (void)c;                                            \
            r.at[n] = (vp_##Out)(formula);                               \
        }                                                                \
        return r.all;                                                    \
    }

VP_INLINE Vp vp_blend(Vp mask, Vp a, Vp b) {
#if VP_BYTES == 32
    Vp r;
    __asm__("vpblendvb %1, %2, %3, %0" : "=x"(r) : "x"(mask), "x"(a), "x"(b));
    return r;
#else
    return (mask & a) | (~mask & b);
#endif
}

// One bit for each 32-bit lane of a mask.
VP_INLINE unsigned vp_mask_bits(Vp mask) {
    unsigned bits = 0;
#if VP_BYTES == 64
    unsigned short some;
    __asm__("vpmovd2m %1, %0" : "=k"(some) : "v"(mask));
    bits = some;
#elif VP_BYTES == 32
    __asm__("vmovmskps %1, %0" : "=r"(bits) : "x"(mask));
#else
    for (int n = 0; n < 4; n++) bits |= (unsigned)mask[n] & 1U << n;
#endif
    return bits;
}

// Whether any bit is set.
VP_INLINE int vp_any_set(Vp a) {
#if VP_BYTES == 64
    unsigned short some;
    __asm__("vptestmd %1, %1, %0" : "=k"(some) : "v"(a));
    return some != 0;
#elif VP_BYTES == 32
    int some;
    __asm__("vptest %1, %1" : "=@ccnz"(some) : "x"(a));
    return some;
#else
    return (((Vp_u64)a)[0] | ((Vp_u64)a)[1]) != 0;
#endif
}

#define VP_ORDER(T, least, most)                                    \
    VP_BINARY(vp_min_##T, least, vp_blend(vp_lt(T, 0, a, b), a, b)) \
    VP_BINARY(vp_max_##T, most, vp_blend(vp_lt(T, 0, b, a), a, b))
VP_ORDER(u8, "vpminub", "vpmaxub")
VP_ORDER(i8, "vpminsb", "vpmaxsb")
VP_ORDER(u16, "vpminuw", "vpmaxuw")
VP_ORDER(i16, "vpminsw", "vpmaxsw")
VP_ORDER(u32, "vpminud", "vpmaxud")
VP_ORDER(i32, "vpminsd", "vpmaxsd")
VP_ORDER(f32, "vminps", "vmaxps")
#define vp_min_u64(a, b) vp_blend(vp_lt(u64, 0, a, b), a, b)
#define vp_max_u64(a, b) vp_blend(vp_lt(u64, 0, b, a), a, b)
#define vp_min_i64(a, b) vp_blend(vp_lt(i64, 0, a, b), a, b)
#define vp_max_i64(a, b) vp_blend(vp_lt(i64, 0, b, a), a, b)

#define VP_MAGNITUDE(T, U, a) vp_sub(U, 0, (a) ^ vp_lt(T, 0, a, (Vp){0}), vp_lt(T, 0, a, (Vp){0}))
VP_UNARY(vp_abs_i8, "vpabsb", VP_MAGNITUDE(i8, u8, a))
VP_UNARY(vp_abs_i16, "vpabsw", VP_MAGNITUDE(i16, u16, a))
VP_UNARY(vp_abs_i32, "vpabsd", VP_MAGNITUDE(i32, u32, a))
#define vp_abs_i64(a) VP_MAGNITUDE(i64, u64, a)

// gcc would make several shifts and additions of a constant factor.
VP_BINARY(vp_mul_u16, "vpmullw", VP_OPERATOR(u16, a, *, b))
VP_BINARY(vp_high_product_u16, "vpmulhuw",
          (Vp)(((Vp_u32)a & 0xFFFF) * ((Vp_u32)b & 0xFFFF) >> 16 |
               (((Vp_u32)a >> 16) * ((Vp_u32)b >> 16) & 0xFFFF0000)))
VP_BINARY(vp_average_u8, "vpavgb", vp_sub(u8, 0, a | b, vp_shr_by(u8, 0, a ^ b, 1)))
VP_BINARY(vp_average_u16, "vpavgw", vp_sub(u16, 0, a | b, vp_shr_by(u16, 0, a ^ b, 1)))
#define VP_LOW_HALF(I, U, a, bits) ((Vp_##U)((Vp_##I)((Vp_##U)(a) << bits) >> bits))
VP_BINARY(vp_dot_u16, "vpmaddubsw",
          (Vp)(((Vp_u16)a & 255) * VP_LOW_HALF(i16, u16, b, 8) + ((Vp_u16)a >> 8) * (Vp_u16)((Vp_i16)b >> 8)))
VP_BINARY(vp_dot_u32, "vpmaddwd",
          (Vp)(VP_LOW_HALF(i32, u32, a, 16) * VP_LOW_HALF(i32, u32, b, 16) +
               (Vp_u32)(a >> 16) * (Vp_u32)(b >> 16)))

VP_INLINE Vp vp_fused(Vp a, Vp b, Vp c) {
#if VP_BYTES > 16
    __asm__("vfmadd213ps %2, %1, %0" : "+v"(a) : "v"(b), VP_EITHER(c));
    return a;
#else
    return (Vp)((Vp_f32)a * (Vp_f32)b + (Vp_f32)c);
#endif
}

// Conversions and functions. A float in a 64-bit lane is in its low half.

// An integer below 2^51 as a double, without the instruction that AVX2 lacks.
VP_INLINE double vp_exact(long long whole) {
    const VpWideWord word = {.bits = (unsigned long long)whole + 0x4338000000000000ULL};
    return word.real - VP_WIDE_ROUNDER;
}

VP_INLINE long long vp_small_quotient(long long a, long long b) {
    const double top = vp_exact(a < 0 ? -a : a), bottom = vp_exact(b < 0 ? -b : b);
    const VpWideWord nearest = {.real = top / bottom + VP_WIDE_ROUNDER};
    const long long size =
        (long long)(nearest.bits - 0x4338000000000000ULL) - ((nearest.real - VP_WIDE_ROUNDER) * bottom > top);
    return (a ^ b) < 0 ? -size : size;
}

VP_LANEWISE(vp_each_sqrt, f32, f32, vp_sqrt(a))
VP_LANEWISE(vp_each_floor, f32, f32, vp_ffloor(a))
VP_LANEWISE(vp_each_exp, f32, f32, vp_exp(a))
VP_LANEWISE(vp_each_log, f32, f32, vp_log(a))
VP_LANEWISE(vp_each_sin, f32, f32, vp_sin(a))
VP_LANEWISE(vp_each_cos, f32, f32, vp_cos(a))
VP_LANEWISE(vp_each_tan, f32, f32, vp_tan(a))
VP_LANEWISE(vp_each_pow, f32, f32, vp_pow(a, b))
VP_LANEWISE(vp_each_atan2, f32, f32, vp_atan2(a, b))
VP_LANEWISE(vp_each_hypot, f32, f32, vp_hypot(a, b))
VP_LANEWISE(vp_each_fmod, f32, f32, vp_fmod(a, b))
VP_LANEWISE(vp_each_hash_i32, u32, i32, vp_hash((unsigned)a, b))
VP_LANEWISE(vp_each_hash_i64, u64, i64, vp_hash((unsigned)a, b))
VP_LANEWISE(vp_each_quotient_i32, i32, i32, (double)a / (double)b)
VP_LANEWISE(vp_each_quotient_i64, i64, i64, vp_small_quotient(a, b))
VP_LANEWISE(vp_each_div, i64, i64, vp_div(a, b))
VP_LANEWISE(vp_each_mod, i64, i64, vp_mod(a, b))
VP_LANEWISE(vp_each_span, i64, i64, vp_span(a, b))
VP_LANEWISE(vp_each_edge, i64, i64, vp_edge(a, (int)b, (int)c))
VP_LANEWISE(vp_each_small_float, u64, i64, vp_bits((float)vp_exact(a)))
VP_LANEWISE(vp_each_float, u64, i64, vp_bits((float)a))
VP_LANEWISE(vp_each_trunc, i64, u64, vp_trunc(vp_from_bits((unsigned)a)))

// gcc 12 turns (float)(int)x into truncf(x), which gives -0 for -0.5.
VP_INLINE Vp vp_hidden(Vp a) {
    __asm__("" : "+m"(a));
    return a;
}

VP_UNARY(vp_sqrt_f32, "vsqrtps", vp_each_sqrt(a, a, a))
VP_UNARY(vp_trunc_f32, "vcvttps2dq", vp_hidden(__builtin_convertvector((Vp_f32)a, Vp)))
#if VP_BYTES == 64
VP_UNARY(vp_floor_f32, "vrndscaleps $9,", a)
#else
VP_UNARY(vp_floor_f32, "vroundps $9,", vp_each_floor(a, a, a))
#endif

#define vp_root(T, k, a) vp_sqrt_f32(a)
#define vp_floor(T, k, a) vp_floor_f32(a)
#define vp_exponential(T, k, a) vp_each_exp(a, a, a)
#define vp_logarithm(T, k, a) vp_each_log(a, a, a)
#define vp_sine(T, k, a) vp_each_sin(a, a, a)
#define vp_cosine(T, k, a) vp_each_cos(a, a, a)
#define vp_tangent(T, k, a) vp_each_tan(a, a, a)
#define vp_power(T, k, a, b) vp_each_pow(a, b, b)
#define vp_angle(T, k, a, b) vp_each_atan2(a, b, b)
#define vp_length(T, k, a, b) vp_each_hypot(a, b, b)
#define vp_remainder(T, k, a, b) vp_each_fmod(a, b, b)
#define vp_mix(T, k, a, b) vp_each_hash_##T(a, b, b)
// By a divisor that is not 0. 64-bit operands are below 2^50.
#define vp_quotient(T, k, a, b) vp_each_quotient_##T(a, b, b)
#define vp_long_divide(T, k, a, b) vp_each_div(a, b, b)
#define vp_long_modulo(T, k, a, b) vp_each_mod(a, b, b)
#define vp_count(T, k, a, b) vp_each_span(a, b, b)
#define vp_border(T, k, at, size, rule) vp_border_##T(at, size, rule)
#define vp_border_i64(at, size, rule) vp_each_edge(at, size, rule)
#define vp_to_float(T, k, a) vp_to_float_##T(a)
#define vp_to_float_i32(a) ((Vp) __builtin_convertvector(a, Vp_f32))
#define vp_to_float_i64(a) vp_each_small_float(a, a, a)
#define vp_long_to_float(T, k, a) vp_each_float(a, a, a)
#define vp_to_int(T, k, a) vp_trunc_f32(a)
#define vp_to_long(T, k, a) vp_each_trunc(a, a, a)

// vp_edge, for places and sizes below 2^30.
VP_CALLED Vp vp_beyond(Vp at, Vp size, Vp rule) {
    const Vp mirrors = rule == BORDER_MIRROR, cells = vp_max_i32(size, (Vp){0} + 1);
    const Vp period = cells + (cells & mirrors);
    Vp phase = at - vp_each_quotient_i32(at, period, period) * period;
    phase += (phase < 0) & period;
    phase = vp_blend(phase < cells, phase, period - 1 - phase);
    return vp_blend(mirrors | (rule == BORDER_WRAP), phase, vp_max_i32(vp_min_i32(at, cells - 1), (Vp){0}));
}
VP_INLINE Vp vp_border_i32(Vp at, Vp size, Vp rule) {
    return __builtin_expect(vp_any_set((at < 0) | (at >= size)), 0) ? vp_beyond(at, size, rule) : at;
}

// Moving lanes.

#define VP_4(F, n, s) F(n, s), F(n + 1, s), F(n + 2, s), F(n + 3, s)
#define VP_8(F, n, s) VP_4(F, n, s), VP_4(F, n + 4, s)
#define VP_16(F, n, s) VP_8(F, n, s), VP_8(F, n + 8, s)
#define VP_32(F, n, s) VP_16(F, n, s), VP_16(F, n + 16, s)
#define VP_64(F, n, s) VP_32(F, n, s), VP_32(F, n + 32, s)
#if VP_BYTES == 64
#define VP_LIST_u8 VP_64
#define VP_LIST_u16 VP_32
#define VP_LIST_u32 VP_16
#define VP_LIST_u64 VP_8
#elif VP_BYTES == 32
#define VP_LIST_u8 VP_32
#define VP_LIST_u16 VP_16
#define VP_LIST_u32 VP_8
#define VP_LIST_u64 VP_4
#else
#define VP_LIST_u8 VP_16
#define VP_LIST_u16 VP_8
#define VP_LIST_u32 VP_4
#define VP_LIST_u64(F, n, s) F(0, s), F(1, s)
#endif
// Lane n of the result is lane F(n, lanes) of `a` followed by `b`.
#ifdef __clang__
#define VP_SHUFFLE(T, a, b, F) \
    ((Vp)__builtin_shufflevector((Vp_##T)(a), (Vp_##T)(b), VP_LIST_##T(F, 0, VP_LANES(T))))
#else
#define VP_SHUFFLE(T, a, b, F) \
    ((Vp)__builtin_shuffle((Vp_##T)(a), (Vp_##T)(b), (Vp_##T){VP_LIST_##T(F, 0, VP_LANES(T))}))
#endif
#define VP_SAME(n, lanes) (n)
#define VP_EVEN(n, lanes) (2 * (n))
#define VP_ZIP_LOW(n, lanes) ((n) / 2 + (n) % 2 * lanes)
#define VP_ZIP_HIGH(n, lanes) (VP_ZIP_LOW(n, lanes) + lanes / 2)
#define VP_PAIRS_LOW(n, lanes) ((n) / 4 * 4 + (n) % 4 / 2 + (n) % 2 * lanes)
#define VP_PAIRS_HIGH(n, lanes) (VP_PAIRS_LOW(n, lanes) + 2)
#define VP_ZIPS(T)                                                                        \
    VP_INLINE Vp vp_evens_##T(Vp a, Vp b) {                                               \
        return VP_SHUFFLE(T, a, b, VP_EVEN);                                              \
    }                                                                                     \
    VP_INLINE Vp vp_zip_##T(Vp a, Vp b, int high) {                                       \
        return high ? VP_SHUFFLE(T, a, b, VP_ZIP_HIGH) : VP_SHUFFLE(T, a, b, VP_ZIP_LOW); \
    }
VP_ZIPS(u8)
VP_ZIPS(u16)
VP_ZIPS(u32)

// `b` has the values of `a` from four 32-bit lanes on. These have them from one, two or three lanes on.
#define VP_ON(n, lanes, by) ((n) % 4 + by < 4 ? (n) + by : (n) + by - 4 + lanes)
#define VP_ONE_ON(n, lanes) VP_ON(n, lanes, 1)
#define VP_TWO_ON(n, lanes) VP_ON(n, lanes, 2)
#define VP_THREE_ON(n, lanes) VP_ON(n, lanes, 3)
VP_BINARY(vp_one_on_u32, "vpalignr $4,", VP_SHUFFLE(u32, b, a, VP_ONE_ON))
VP_BINARY(vp_two_on_u32, "vpalignr $8,", VP_SHUFFLE(u32, b, a, VP_TWO_ON))
VP_BINARY(vp_three_on_u32, "vpalignr $12,", VP_SHUFFLE(u32, b, a, VP_THREE_ON))
#define vp_one_on(T, k, a, b) vp_one_on_##T(b, a)
#define vp_two_on(T, k, a, b) vp_two_on_##T(b, a)
#define vp_three_on(T, k, a, b) vp_three_on_##T(b, a)

#define vp_iota(T, k) ((Vp)((Vp_##T){VP_LIST_##T(VP_SAME, 0, 0)} + (vp_##T)((k)*VP_LANES(T))))

// Picks 32-bit lanes by the low bits of `index`.
#define vp_picked(T, k, index, from) vp_permute(index, from)
#if VP_BYTES > 16
VP_BINARY(vp_permute, "vpermd", a)
#else
VP_INLINE Vp vp_permute(Vp index, Vp from) {
    index &= 3;
    return (Vp){from[index[0]], from[index[1]], from[index[2]], from[index[3]]};
}
#endif

// Memory. `at` is an address.

#define vp_load(T, k, at) (VP_AT(const VpLoose, at)[k])
#define vp_store(T, k, at, a) (VP_AT(VpLoose, at)[k] = (a))
// Asks for vectors that will soon be needed.
VP_INLINE void vp_fetch(long long at, int vectors) {
#pragma GCC unroll 16
    for (int n = 0; n < vectors * VP_BYTES; n += 64) __builtin_prefetch(VP_AT(const char, at + n), 0, 2);
}
// Every second, fourth or eighth element.
#define vp_load_2nd(T, k, at) vp_evens_##T(vp_load(T, 2 * (k), at), vp_load(T, 2 * (k) + 1, at))
#define vp_load_4th(T, k, at) vp_evens_##T(vp_load_2nd(T, 2 * (k), at), vp_load_2nd(T, 2 * (k) + 1, at))
#define vp_load_8th(T, k, at) vp_evens_##T(vp_load_4th(T, 2 * (k), at), vp_load_4th(T, 2 * (k) + 1, at))
// The lanes of two or four vectors in turn.
#define vp_store_2(T, k, at, a, b) \
    (vp_store(T, 2 * (k), at, vp_zip_##T(a, b, 0)), vp_store(T, 2 * (k) + 1, at, vp_zip_##T(a, b, 1)))
#define vp_store_4(T, k, at, a, b, c, d)                                   \
    (vp_store_2(T, 2 * (k), at, vp_zip_##T(a, c, 0), vp_zip_##T(b, d, 0)), \
     vp_store_2(T, 2 * (k) + 1, at, vp_zip_##T(a, c, 1), vp_zip_##T(b, d, 1)))
// Elements of a half or a quarter of a lane's size. What is stored fits them.
#define vp_load_half(T, k, at) vp_load_half_##T((at) + (k) * (VP_BYTES / 2))
#define vp_load_quarter(T, k, at) vp_load_quarter_##T((at) + (k) * (VP_BYTES / 4))
#define vp_store_half(T, k, at, a) vp_store_half_##T((at) + (k) * (VP_BYTES / 2), a)
#define vp_store_quarter(T, k, at, a) vp_store_quarter_##T((at) + (k) * (VP_BYTES / 4), a)

// gcc widens badly through __builtin_convertvector, and narrows badly without AVX-512.
#if VP_BYTES > 16
#define VP_WIDEN(instruction, T, from, to) __asm__(instruction " %1, %0" : "=v"(to) : "m"(from))
#else
#define VP_WIDEN(instruction, T, from, to) to = (Vp) __builtin_convertvector(from, Vp_##T)
#endif
#if VP_BYTES == 64
#define VP_NARROW(instruction, T, Part, from, to) __asm__(instruction " %1, %0" : "=m"(to) : "v"(from))
#elif VP_BYTES == 32
VP_INLINE VpHalf vp_packed(Vp a, int from, int to) {
    VpHalf low, high;
    __asm__("vextracti128 $1, %1, %0" : "=x"(high) : "x"(a));
    if (from == 2)
        __asm__("vpackuswb %2, %x1, %0" : "=x"(low) : "x"(a), "x"(high));
    else
        __asm__("vpackusdw %2, %x1, %0" : "=x"(low) : "x"(a), "x"(high));
    if (from == 4 * to) __asm__("vpackuswb %0, %0, %0" : "+x"(low));
    return low;
}
#define VP_NARROW(instruction, T, Part, from, to)                         \
    const VpHalf packed = vp_packed(from, sizeof(vp_##T), sizeof(to)[0]); \
    __builtin_memcpy(&to, &packed, sizeof to)
#else
#define VP_NARROW(instruction, T, Part, from, to) to = __builtin_convertvector((Vp_##T)from, Part)
#endif
#define VP_PART(name, T, Element, widen, narrow)                                                 \
    typedef vp_##Element VpPart_##name                                                           \
        __attribute__((vector_size(VP_LANES(T) * sizeof(vp_##Element)), aligned(1), may_alias)); \
    VP_INLINE Vp vp_load_##name(long long at) {                                                  \
        Vp r;                                                                                    \
        VP_WIDEN(widen, T, *VP_AT(const VpPart_##name, at), r);                                  \
        return r;                                                                                \
    }                                                                                            \
    VP_INLINE void vp_store_##name(long long at, Vp a) {                                         \
        VP_NARROW(narrow, T, VpPart_##name, a, (*VP_AT(VpPart_##name, at)));                     \
    }
VP_PART(half_u16, u16, u8, "vpmovzxbw", "vpmovwb")
VP_PART(half_u32, u32, u16, "vpmovzxwd", "vpmovdw")
VP_PART(quarter_u32, u32, u8, "vpmovzxbd", "vpmovdb")

// In each 32-bit lane, the four bytes that start at an element.
#define vp_gather(T, k, at, index) vp_gather_words(at, index, sizeof(vp_##T))
// A 32-bit element and the next, for the lower or the upper two of each four indexes. Of those two results,
// vp_firsts gives the elements in the order of their indexes, and vp_seconds the next ones.
#define vp_low_pairs(T, k, at, index) vp_gather_pairs(at, index, 0)
#define vp_high_pairs(T, k, at, index) vp_gather_pairs(at, index, 2)
#define VP_FIRSTS(n, lanes) ((n) / 4 * 4 + (n) % 2 * 2 + (n) % 4 / 2 * lanes)
#define VP_SECONDS(n, lanes) (VP_FIRSTS(n, lanes) + 1)
VP_BINARY(vp_firsts_u32, "vshufps $0x88,", VP_SHUFFLE(u32, a, b, VP_FIRSTS))
VP_BINARY(vp_seconds_u32, "vshufps $0xDD,", VP_SHUFFLE(u32, a, b, VP_SECONDS))
#define vp_firsts(T, k, low, high) vp_firsts_##T(low, high)
#define vp_seconds(T, k, low, high) vp_seconds_##T(low, high)
// For indexes that are likely to lie within one vector from the first. Of bytes it gives only one.
#define vp_gather_near(T, k, at, index) vp_gather_window(at, index, sizeof(vp_##T))

// Lanes are quicker to take from memory than from a register. Skylake stalls on a load from the upper half of
// a 64-byte store.
VP_INLINE void vp_spill(Vp *to, Vp lanes) {
#if VP_BYTES == 64
    __asm__("vmovdqu32 %t2, (%1); vextracti64x4 $1, %2, 32(%1)" : "=m"(*to) : "r"(to), "v"(lanes));
#else
    *to = lanes;
    __asm__("" : "+m"(*to));
#endif
}

// Gathers with the same indexes share this work.
VP_INLINE long long vp_index(Vp index, int n) {
    const long long both = ((Vp_i64)index)[n / 2];
    return n % 2 ? both >> 32 : (int)both;
}

// The gather instructions take 30 cycles or more on AMD's processors, and on Intel's before 2021. There a
// load for each lane is quicker. That is assembly too, since it takes a compiler long.
typedef char VpCells[1 << 30];
#define VP_CELLS(at) "m"(*VP_AT(const VpCells, at))
#if VP_BYTES > 16 && defined(__AVXVNNI__) && !defined(__SSE4A__)
#if VP_BYTES == 64
#define VP_GATHER(size, scale)                                      \
    do {                                                            \
        unsigned short mask = 0xFFFF;                               \
        __asm__("vpgather" size size " (%2,%3," scale "), %0%{%1%}" \
                : "+&v"(r), "+Yk"(mask)                             \
                : "r"(at), "v"(index), VP_CELLS(at));               \
    } while (0)
#else
#define VP_GATHER(size, scale)                                    \
    do {                                                          \
        Vp mask = ~r;                                             \
        __asm__("vpgather" size size " %1, (%2,%3," scale "), %0" \
                : "+&x"(r), "+&x"(mask)                           \
                : "r"(at), "x"(index), VP_CELLS(at));             \
    } while (0)
#endif
#define VP_GATHER_WORDS(scale) VP_GATHER("d", #scale)
#define VP_GATHER_PAIRS                                                \
    index = first ? VP_SHUFFLE(u32, index, index >> 31, VP_PAIRS_HIGH) \
                  : VP_SHUFFLE(u32, index, index >> 31, VP_PAIRS_LOW); \
    VP_GATHER("q", "4")
#elif VP_BYTES > 16
#define VP_FETCH(instruction, lane, scale, bits) \
    instruction " (%[at],%" #lane "," #scale "), %1; vpblendd $" #bits ", %1, %0, %0; "
#define VP_FETCH_FOUR(to, text, a, b, c, d)                                              \
    __asm__(text                                                                         \
            : "=&x"(to), "=&x"(spare)                                                    \
            : "r"(vp_index(index, a)), "r"(vp_index(index, b)), "r"(vp_index(index, c)), \
              "r"(vp_index(index, d)), [at] "r"(at), VP_CELLS(at))
#define VP_FOUR_WORDS(to, n, scale)                                                                \
    VP_FETCH_FOUR(to,                                                                              \
                  "vmovd (%[at],%2," #scale "), %0; " VP_FETCH("vpbroadcastd", 3, scale, 2)        \
                      VP_FETCH("vpbroadcastd", 4, scale, 4) VP_FETCH("vpbroadcastd", 5, scale, 8), \
                  n, n + 1, n + 2, n + 3)
#define VP_TWO_PAIRS(to, n, scale)                                                                \
    __asm__("vmovq (%[at],%2,4), %0; " VP_FETCH("vmovddup", 3, 4, 12)                             \
            : "=&x"(to), "=&x"(spare)                                                             \
            : "r"(vp_index(index, n + first)), "r"(vp_index(index, n + first + 1)), [at] "r"(at), \
              VP_CELLS(at))
#if VP_BYTES == 64
#define VP_QUARTER(F, n, scale) \
    F(part, 4 * n, scale);      \
    __asm__("vinserti32x4 $" #n ", %1, %0, %0" : "+v"(r) : "v"(part))
#define VP_GATHER(F, scale)                                 \
    do {                                                    \
        VpHalf part, spare;                                 \
        F(part, 0, scale);                                  \
        __asm__("vmovdqa32 %1, %x0" : "=v"(r) : "v"(part)); \
        VP_QUARTER(F, 1, scale);                            \
        VP_QUARTER(F, 2, scale);                            \
        VP_QUARTER(F, 3, scale);                            \
    } while (0)
#else
#define VP_GATHER(F, scale)                                                     \
    do {                                                                        \
        VpHalf low, high, spare;                                                \
        F(low, 0, scale);                                                       \
        F(high, 4, scale);                                                      \
        __asm__("vinserti128 $1, %2, %t1, %0" : "=x"(r) : "x"(low), "x"(high)); \
    } while (0)
#endif
#define VP_GATHER_WORDS(scale) VP_GATHER(VP_FOUR_WORDS, scale)
#define VP_GATHER_PAIRS VP_GATHER(VP_TWO_PAIRS, 4)
#else
#define VP_GATHER_WORDS(scale) \
    for (int n = 0; n < 4; n++) r[n] = (int)*VP_AT(const VpLooseU32, at + (long long)index[n] * scale)
#define VP_GATHER_PAIRS \
    for (int n = 0; n < 4; n++) r[n] = (int)VP_AT(const VpLooseU32, at + 4LL * index[first + n / 2])[n & 1]
#endif

VP_INLINE Vp vp_gather_words(long long at, Vp index, int size) {
    Vp r = {0};
    if (size == 1)
        VP_GATHER_WORDS(1);
    else
        VP_GATHER_WORDS(4);
    return r;
}

VP_INLINE Vp vp_gather_pairs(long long at, Vp index, int first) {
    Vp r = {0};
    VP_GATHER_PAIRS;
    return r;
}

VP_INLINE Vp vp_gather_window(long long at, Vp index, int size) {
    const Vp ahead = (Vp)((Vp_u32)index - (unsigned)index[0]);
    if (__builtin_expect(vp_any_set(ahead & -VP_LANES(u32)), 0)) return vp_gather_words(at, index, size);
    at += (long long)index[0] * size;
    return vp_permute(ahead, size == 1 ? vp_load_quarter_u32(at) : (Vp)vp_load(u32, 0, at));
}

// The entry of a table of 256 words. AVX-512 picks among 32 at once.
#define vp_gather_table(T, k, at, index) vp_one_of_256(at, index)
VP_INLINE Vp vp_one_of_256(long long at, Vp index) {
#if VP_BYTES == 64
    Vp picked[8];
#pragma GCC unroll 8
    for (int n = 0; n < 8; n++) {
        picked[n] = vp_load(u32, 2 * n, at);
        __asm__("vpermt2d %2, %1, %0" : "+v"(picked[n]) : "v"(index), "m"(vp_load(u32, 2 * n + 1, at)));
    }
#pragma GCC unroll 3
    for (int half = 4; half; half /= 2) {
        unsigned short upper;
        __asm__("vptestmd %2, %1, %0" : "=k"(upper) : "v"(index), "v"(vp_splat(u32, 0, 32 * half)));
#pragma GCC unroll 4
        for (int n = 0; n < half; n++)
            __asm__("vmovdqa32 %1, %0%{%2%}" : "+v"(picked[n]) : "v"(picked[n + half]), "Yk"(upper));
    }
    return picked[0];
#else
    return vp_gather_words(at, index, 4);
#endif
}

// The entry of a table of eight words, which is there twice over, at the low three bits of each lane.
#define vp_eight(T, k, at, index) vp_one_of_eight(at, index)
VP_INLINE Vp vp_one_of_eight(long long at, Vp index) {
    return VP_BYTES > 16 ? vp_permute(index, vp_load(u32, 0, at)) : vp_gather_words(at, index & 7, 4);
}

// Each byte's entry in a table of 256, as vp_shuffles has arranged it.
#define vp_look_up(T, k, at, index) vp_entries(at, index)
#if VP_BYTES > 16
VP_BINARY(vp_pick, "vpshufb", a)
#endif
VP_INLINE Vp vp_entries(long long at, Vp bytes) {
#if VP_BYTES > 16
    Vp index = bytes & 0x7F7F7F7F, lower = {0}, upper = {0};
#pragma GCC unroll 8
    for (int n = 0; n < 8; n++, index = (Vp)((Vp_u8)index - 16)) {
        lower ^= vp_pick(vp_load(u32, n, at), index);
        upper ^= vp_pick(vp_load(u32, 8 + n, at), index);
    }
    return vp_blend(vp_lt(i8, 0, bytes, (Vp){0}), upper, lower);
#else
    VpLanes_u8 r = {bytes};
    for (int n = 0; n < 16; n++) r.at[n] = VP_AT(const vp_u8, at)[r.at[n]];
    return r.all;
#endif
}

// Fills 16 vectors at `room`. A shuffle picks among 16 entries by an index's low bits, and gives 0 for a
// negative index. So an index, less 16 each time, picks from every row up to its own, and each row holds its
// difference from the one before.
VP_CALLED long long vp_shuffles(long long room, long long at) {
    const vp_u8 *table = VP_AT(const vp_u8, at);
    for (int row = 0; row < 16; row++)
        for (int n = 0; n < VP_BYTES; n++) VP_AT(vp_u8, room)
    [row * VP_BYTES + n] =
        table[16 * row + n % 16] ^ (VP_BYTES > 16 && row % 8 ? table[16 * row - 16 + n % 16] : 0);
    return room;
}

// Stores or folds the lanes of a mask into the elements at their indexes. Floats are summed as doubles.
// Neighbours often fold into one element, and would wait for each other, so the two halves take turns.
#define VP_SCATTER_LANE(Element, T, formula, n)                  \
    {                                                            \
        vp_##Element *a = VP_AT(vp_##Element, at) + where.at[n]; \
        const vp_##T b = what.at[n];                             \
        *a = (vp_##Element)(formula);                            \
    }
#define VP_SCATTER(name, Element, T, formula)                                                    \
    VP_CALLED void name(long long at, Vp index, Vp value, Vp mask) {                             \
        VpLanes_i32 where;                                                                       \
        VpLanes_##T what;                                                                        \
        vp_spill(&where.all, index), vp_spill(&what.all, value);                                 \
        unsigned bits = vp_mask_bits(mask);                                                      \
        if (bits + 1 == 1U << VP_LANES(u32)) {                                                   \
            _Pragma("GCC unroll 16") for (int n = 0; n < VP_LANES(u32); n++)                     \
                VP_SCATTER_LANE(Element, T, formula, n / 2 + n % 2 * VP_LANES(u64)) return;      \
        }                                                                                        \
        for (; bits; bits &= bits - 1) VP_SCATTER_LANE(Element, T, formula, __builtin_ctz(bits)) \
    }
VP_SCATTER(vp_scatter_u8, u8, u32, b)
VP_SCATTER(vp_scatter_u32, u32, u32, b)
VP_SCATTER(vp_scatter_add_u32, u32, u32, *a + b)
VP_SCATTER(vp_scatter_add_f32, f64, f32, *a + (double)b)
VP_SCATTER(vp_scatter_min_i32, i32, i32, b < *a ? b : *a)
VP_SCATTER(vp_scatter_max_i32, i32, i32, b > *a ? b : *a)
VP_SCATTER(vp_scatter_and_i32, i32, i32, (*a & b))
VP_SCATTER(vp_scatter_or_i32, i32, i32, *a | b)
// The same sums where every lane takes part.
#define VP_ADD_EACH(name, Element, T)                                                        \
    VP_INLINE void name(long long at, Vp index, Vp value) {                                  \
        _Pragma("GCC unroll 16") for (int k = 0; k < VP_LANES(u32); k++) {                   \
            const int n = k / 2 + k % 2 * VP_LANES(u64);                                     \
            VP_AT(vp_##Element, at)[vp_index(index, n)] += (vp_##Element)((Vp_##T)value)[n]; \
        }                                                                                    \
    }
VP_ADD_EACH(vp_add_each_u32, u32, u32)
VP_ADD_EACH(vp_add_each_f32, f64, f32)
#define vp_add_each(T, k, at, index, value) vp_add_each_##T(at, index, value)
#define vp_scatter(T, k, at, index, value, mask) vp_scatter_##T(at, index, value, mask)
#define vp_scatter_add(T, k, at, index, value, mask) vp_scatter_add_##T(at, index, value, mask)
#define vp_scatter_min(T, k, at, index, value, mask) vp_scatter_min_##T(at, index, value, mask)
#define vp_scatter_max(T, k, at, index, value, mask) vp_scatter_max_##T(at, index, value, mask)
#define vp_scatter_and(T, k, at, index, value, mask) vp_scatter_and_##T(at, index, value, mask)
#define vp_scatter_or(T, k, at, index, value, mask) vp_scatter_or_##T(at, index, value, mask)

// Folds all lanes into a 64-bit integer. For a minimum or a maximum, the far end of a narrower type stands
// for no value.
#define VP_FOLD(T, address, value, formula)             \
    do {                                                \
        const VpLanes_##T lanes = {value};              \
        long long a = *VP_AT(long long, address);       \
        VP_EACH(T) {                                    \
            const long long b = (long long)lanes.at[n]; \
            a = formula;                                \
        }                                               \
        *VP_AT(long long, address) = a;                 \
    } while (0)
#define VP_IS_SIGNED(T) ((vp_##T) - 1 < 1)
#define VP_MOST(T) ((long long)(~0ULL >> (64 - 8 * sizeof(vp_##T) + VP_IS_SIGNED(T))))
#define VP_LEAST(T) (VP_IS_SIGNED(T) ? ~VP_MOST(T) : 0)
#define vp_fold_add(T, k, at, v) VP_FOLD(T, at, v, (long long)((vp_u64)a + (vp_u64)b))
#define vp_fold_min(T, k, at, v) VP_FOLD(T, at, v, b < a && b != VP_MOST(T) ? b : a)
#define vp_fold_max(T, k, at, v) VP_FOLD(T, at, v, b > a && b != VP_LEAST(T) ? b : a)
#define vp_fold_and(T, k, at, v) VP_FOLD(T, at, v, (a & b))
#define vp_fold_or(T, k, at, v) VP_FOLD(T, at, v, a | b)

// Adds all the floats of `b` to the doubles of `a`, and those to the double at an address.
#define vp_add_doubles(T, k, a, b) vp_sum_floats(a, b)
#define vp_fold_doubles(T, k, at, a) vp_sum_doubles(at, a)
VP_INLINE Vp vp_sum_floats(Vp a, Vp b) {
    const VpLanes_f32 from = {b};
    VpLanes_f64 sum = {a};
    VP_EACH(f64) sum.at[n] += (double)from.at[n] + (double)from.at[n + VP_LANES(f64)];
    return sum.all;
}
VP_INLINE void vp_sum_doubles(long long at, Vp a) {
    for (int n = 0; n < VP_LANES(f64); n++) *VP_AT(double, at) += ((Vp_f64)a)[n];
}

// The slow half of vp_padded. Room is a whole vector longer than the cells need.
VP_CALLED long long vp_pad(long long room, long long row, long long from, long long count, long long size,
                           int border, int bytes) {
    for (long long n = 0, run; n < count; n += run) {
        const long long at = from + n, to = room + n * bytes;
        const long long cell = row + (long long)vp_edge(at, (int)size, border) * bytes;
        const int inside = at >= 0 && at < size, flat = border == BORDER_CLAMP || border >= BORDER_CONSTANT;
        const long long phase = (cell - row) / bytes;
        run = inside || (border == BORDER_WRAP && size > 0) ? size - phase : !flat ? 1 : at < 0 ? -at : count;
        run = run < count - n ? run : count - n;
        if (inside || (border == BORDER_WRAP && size > 0)) {
            for (int k = 0; k * VP_BYTES < run * bytes; k++) vp_store(u32, k, to, vp_load(u32, k, cell));
            continue;
        }
        const unsigned word = border > BORDER_CONSTANT ? 0
                              : bytes == 1             ? *VP_AT(const vp_u8, cell) * 0x01010101U
                                                       : *VP_AT(const vp_u32, cell);
        for (int k = 0; k * VP_BYTES < run * bytes; k++) vp_store(u32, k, to, vp_splat(u32, 0, word));
    }
    return room;
}

// The address of `count` cells of a row from cell `from` on: the row's own, or a copy in `room` that follows
// the border rule beyond its ends. A rule past the language's gives zeros.
VP_INLINE long long vp_padded(long long room, long long row, long long from, long long count, long long size,
                              long long border, long long bytes) {
    if (from >= 0 && from <= size - count) return row + from * bytes;
    return vp_pad(room, row, from, count, size, (int)border, (int)bytes);
}

// Tiles for scans along rows. A tile has `unroll` vectors for each column, with a row in each 32-bit lane.

typedef int VpFour __attribute__((vector_size(16), aligned(1), may_alias));
#define vp_tile(room) (room)
#define VP_HALVES_LOW(n, lanes) ((n) / 4 * 4 + (n) % 2 + (n) % 4 / 2 * lanes)
#define VP_HALVES_HIGH(n, lanes) (VP_HALVES_LOW(n, lanes) + 2)

// Transposes each 4x4 square of four vectors, which needs no lane to leave its 16 bytes.
VP_INLINE void vp_turn_squares(Vp *v) {
    const Vp a = VP_SHUFFLE(u32, v[0], v[1], VP_PAIRS_LOW), b = VP_SHUFFLE(u32, v[2], v[3], VP_PAIRS_LOW);
    const Vp c = VP_SHUFFLE(u32, v[0], v[1], VP_PAIRS_HIGH), d = VP_SHUFFLE(u32, v[2], v[3], VP_PAIRS_HIGH);
    v[0] = VP_SHUFFLE(u32, a, b, VP_HALVES_LOW), v[1] = VP_SHUFFLE(u32, a, b, VP_HALVES_HIGH);
    v[2] = VP_SHUFFLE(u32, c, d, VP_HALVES_LOW), v[3] = VP_SHUFFLE(u32, c, d, VP_HALVES_HIGH);
}

// Four cells from each of the rows that are `step` bytes apart.
VP_INLINE Vp vp_load_fours(long long at, long long step) {
    Vp r;
#define VP_FOUR(n) (*VP_AT(VpFour, at + (n)*step))
#if VP_BYTES == 64
    __asm__("vmovdqu32 %1, %x0; vinserti32x4 $1, %2, %0, %0; vinserti32x4 $2, %3, %0, %0; vinserti32x4 $3, "
            "%4, %0, %0"
            : "=&v"(r)
            : "m"(VP_FOUR(0)), "m"(VP_FOUR(1)), "m"(VP_FOUR(2)), "m"(VP_FOUR(3)));
#elif VP_BYTES == 32
    __asm__("vmovdqu %1, %x0; vinserti128 $1, %2, %0, %0" : "=&x"(r) : "m"(VP_FOUR(0)), "m"(VP_FOUR(1)));
#else
    r = VP_FOUR(0);
#endif
    return r;
}

VP_INLINE void vp_store_fours(long long at, long long step, Vp a) {
#pragma GCC unroll 4
    for (int n = 0; n < VP_BYTES / 16; n++)
        VP_FOUR(n) = (VpFour){a[4 * n], a[4 * n + 1], a[4 * n + 2], a[4 * n + 3]};
}

// `ahead` is how many columns on the next run starts. A processor cannot follow so many rows by itself.
VP_INLINE void vp_transpose(long long tile, long long at, long long stride, long long count, int unroll,
                            int bytes, long long ahead, int back) {
    for (int k = 0; k < unroll; k++, at += VP_LANES(u32) * stride) {
        Vp *columns = VP_AT(Vp, tile) + k;
        long long x = 0;
        for (; bytes == 4 && x + 4 <= count; x += 4) {
            Vp v[4];
#pragma GCC unroll 4
            for (int n = 0; n < 4; n++)
                v[n] = back ? columns[(x + n) * unroll] : vp_load_fours(at + n * stride + 4 * x, 4 * stride);
            vp_turn_squares(v);
#pragma GCC unroll 4
            for (int n = 0; n < 4; n++)
                if (back)
                    vp_store_fours(at + n * stride + 4 * x, 4 * stride, v[n]);
                else
                    columns[(x + n) * unroll] = v[n];
#pragma GCC unroll 4
            for (int n = 0; n < VP_LANES(u32) / 4; n++)
                __builtin_prefetch(
                    VP_AT(char, at + (x % 16 / 4 * (VP_LANES(u32) / 4) + n) * stride + 4 * (x + ahead)));
        }
#pragma GCC unroll 1
        for (int row = 0; x < count && row < VP_LANES(u32); row++) {
            vp_u32 *lane = (vp_u32 *)columns + row, *words = VP_AT(vp_u32, at + row * stride);
            vp_u8 *cells = VP_AT(vp_u8, at + row * stride);
            const long long step = (long long)unroll * VP_LANES(u32);
            for (long long n = x; n < count; n++) {
                VP_NOT_VECTOR;
                if (!back)
                    lane[n * step] = bytes == 1 ? cells[n] : words[n];
                else if (bytes == 1)
                    cells[n] = (vp_u8)lane[n * step];
                else
                    words[n] = lane[n * step];
            }
        }
    }
}

VP_CALLED void vp_transpose_in(long long tile, long long at, long long stride, long long count, int unroll,
                               int bytes, long long ahead) {
    vp_transpose(tile, at, stride, count, unroll, bytes, ahead, 0);
}
VP_CALLED void vp_transpose_out(long long tile, long long at, long long stride, long long count, int unroll,
                                int bytes, long long ahead) {
    vp_transpose(tile, at, stride, count, unroll, bytes, ahead, 1);
}
// NOLINTEND(performance-no-int-to-ptr, bugprone-macro-parentheses)

#endif
