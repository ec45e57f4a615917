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
#define VP_SPLAT(T, value) ((Vp)((Vp_##T){0} + (vp_##T)(value)))
// gcc would make a constant anew at each use, in three instructions.
#if VP_BYTES > 16
#define vp_splat(T, k, value)                                                                    \
    (__builtin_constant_p(value) && (vp_##T)((value) + 1ULL) > 1 ? vp_opaque(VP_SPLAT(T, value)) \
                                                                 : VP_SPLAT(T, value))
VP_INLINE Vp vp_opaque(Vp a) {
    __asm__("" : "+v"(a));
    return a;
}
#else
#define vp_splat(T, k, value) VP_SPLAT(T, value)
#define vp_opaque(a) (a)
#endif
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
// For an operand that is also named at another width, by %x or %t. clang 19 misnames registers 16 to 31
// there, sometimes as others that assemble.
#ifdef __clang__
#define VP_RESIZED "x"
#else
#define VP_RESIZED "v"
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
// functions then have one definition. It is not `inline`, since many copies would take long to compile.
#define VP_LANEWISE(name, Out, In, formula)                       \
    static __attribute__((unused)) Vp name(Vp va, Vp vb, Vp vc) { \
        const VpLanes_##In x = {va}, y = {vb}, z = {vc};          \
        VpLanes_##Out r;                                          \
        VP_EACH(In) {                                             \
            const vp_##In a = x.at[n], b = y.at[n], c = z.at[n];  \
            (void)b, (void)c;                                     \
            r.at[n] = (vp_##Out)(formula);                        \
        }                                                         \
        return r.all;                                             \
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
// Of the low halves of 64-bit lanes.
VP_BINARY(vp_long_product_u64, "vpmuludq", (Vp)(((Vp_u64)a & 0xFFFFFFFF) * ((Vp_u64)b & 0xFFFFFFFF)))
VP_BINARY(vp_long_product_i64, "vpmuldq",
          (Vp)(((Vp_i64)((Vp_u64)a << 32) >> 32) * ((Vp_i64)((Vp_u64)b << 32) >> 32)))
#define vp_long_product(T, k, a, b) vp_long_product_##T(a, b)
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

VP_LANEWISE(vp_each_float, u64, i64, vp_bits((float)a))
VP_LANEWISE(vp_each_trunc, i64, u64, vp_trunc(vp_from_bits((unsigned)a)))

// gcc would pass the halves through memory, and stall on loading them whole.
#if VP_BYTES > 16
VP_INLINE Vp vp_to_float_i64(Vp a) {
    Vp r = (Vp)((Vp_f64)((Vp_u64)a + 0x4338000000000000ULL) - VP_WIDE_ROUNDER);
#if VP_BYTES == 64
    __asm__("vcvtpd2ps %0, %t0; vpmovzxdq %t0, %0" : "+" VP_RESIZED(r));
#else
    __asm__("vcvtpd2ps %0, %x0; vpmovzxdq %x0, %0" : "+x"(r));
#endif
    return r;
}
#else
VP_LANEWISE(vp_each_small_float, u64, i64, vp_bits((float)vp_exact(a)))
#define vp_to_float_i64(a) vp_each_small_float(a, a, a)
#endif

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
#define vp_hashed(T, k, a, b) vp_each_hash_##T(a, b, b)
// By a divisor that is not 0. 64-bit operands are below 2^50.
#define vp_quotient(T, k, a, b) vp_each_quotient_##T(a, b, b)
#define vp_long_divide(T, k, a, b) vp_each_div(a, b, b)
#define vp_long_modulo(T, k, a, b) vp_each_mod(a, b, b)
#define vp_count(T, k, a, b) vp_each_span(a, b, b)
#define vp_border(T, k, at, size, rule) vp_border_##T(at, size, rule)
#define vp_border_i64(at, size, rule) vp_each_edge(at, size, rule)
#define vp_to_float(T, k, a) vp_to_float_##T(a)
#define vp_to_float_i32(a) ((Vp) __builtin_convertvector(a, Vp_f32))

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
#if VP_BYTES == 32
// gcc would cross the halves of each operand, and this crosses only those of the result.
VP_INLINE Vp vp_two_shuffles(Vp a, Vp b) {
    Vp r;
    __asm__("vshufps $0x88, %2, %1, %0; vpermq $0xD8, %0, %0" : "=x"(r) : "x"(a), VP_EITHER(b));
    return r;
}
#define vp_evens_u32 vp_two_shuffles
#endif
#define vp_evens(T, k, a, b) vp_evens_##T(a, b)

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
// NOLINTEND(performance-no-int-to-ptr, bugprone-macro-parentheses)

#endif
