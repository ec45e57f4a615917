// Compiled once for each instruction set, with PRIMITIVES as the name of its table. Each primitive takes the
// address of its result's strip, the bytes of a strip, and then its operands.
#include "rt/jit/primitives.h"

#include "lang/loop/operations.h"
#include "lang/prelude/abi.h"
#include "lang/prelude/maths.h"

#include "lang/prelude/integer.h"
#include "lang/prelude/rows.h"
#include "lang/prelude/sums_cpu.h"
#include "lang/prelude/vectors.h"

#include "lang/prelude/vector_memory.h"

#include <stddef.h>

typedef long long Word;

// NOLINTBEGIN(performance-no-int-to-ptr, bugprone-macro-parentheses): addresses are numbers
#define V(address) ((Vp)vp_load(u32, k, address))
#define EACH_VECTOR _Pragma("GCC unroll 2") for (Word k = 0; k < bytes / VP_BYTES; k++)
#define GIVING(name, T, parameters, operation)    \
    static Word row_##name##_##T parameters {     \
        EACH_VECTOR VP_AT(Vp, to)[k] = operation; \
        return 0;                                 \
    }
#define DOING(name, T, parameters, operation) \
    static Word row_##name##_##T parameters { \
        (void)to;                             \
        EACH_VECTOR operation;                \
        return 0;                             \
    }
#define WITH(...) (Word to, Word bytes, __VA_ARGS__)

#define N_V(name, T) GIVING(name, T, (Word to, Word bytes), vp_##name(T, k))
#define S_V(name, T) GIVING(name, T, WITH(Word s), vp_##name(T, k, s))
#define SS_V(name, T) GIVING(name, T, WITH(Word s, Word other), vp_##name(T, k, s, other))
#define V_V(name, T) GIVING(name, T, WITH(Word a), vp_##name(T, k, V(a)))
#define SV_V(name, T) GIVING(name, T, WITH(Word s, Word a), vp_##name(T, k, s, V(a)))
#define VS_V(name, T) GIVING(name, T, WITH(Word a, Word s), vp_##name(T, k, V(a), s))
#define VV_V(name, T) GIVING(name, T, WITH(Word x, Word y), vp_##name(T, k, V(x), V(y)))
#define VVV_V(name, T) GIVING(name, T, WITH(Word x, Word y, Word z), vp_##name(T, k, V(x), V(y), V(z)))
#define SV_N(name, T) DOING(name, T, WITH(Word s, Word x), vp_##name(T, k, s, V(x)))
#define SVV_N(name, T) DOING(name, T, WITH(Word s, Word x, Word y), vp_##name(T, k, s, V(x), V(y)))
#define SVVV_N(name, T) \
    DOING(name, T, WITH(Word s, Word x, Word y, Word z), vp_##name(T, k, s, V(x), V(y), V(z)))
#define SVVVV_N(name, T) \
    DOING(name, T, WITH(Word s, Word w, Word x, Word y, Word z), vp_##name(T, k, s, V(w), V(x), V(y), V(z)))
#define V_S(name, T)                            \
    static Word row_##name##_##T WITH(Word a) { \
        Vp all = {0};                           \
        (void)to;                               \
        EACH_VECTOR all |= V(a);                \
        return vp_##name(T, 0, all);            \
    }
// NOLINTEND(performance-no-int-to-ptr, bugprone-macro-parentheses)

// The sets of lane types in VECTOR_OPS.
#define U8(F, name) F(name, u8)
#define U16(F, name) F(name, u16)
#define U32(F, name) F(name, u32)
#define I32(F, name) F(name, i32)
#define I64(F, name) F(name, i64)
#define F32(F, name) F(name, f32)
#define NARROW(F, name) U8(F, name) U16(F, name)
#define HALVED(F, name) U16(F, name) U32(F, name)
#define STORED(F, name) U8(F, name) U32(F, name)
#define SUMS(F, name) U32(F, name) F32(F, name)
#define WIDE(F, name) I32(F, name) I64(F, name)
#define LONG(F, name) F(name, u64) I64(F, name)
#define CELL(F, name) NARROW(F, name) U32(F, name)
#define UNSIGNED(F, name) CELL(F, name) F(name, u64)
#define SIGNED(F, name) F(name, i8) F(name, i16) WIDE(F, name)
#define INTEGER(F, name) UNSIGNED(F, name) SIGNED(F, name)
#define RING(F, name) UNSIGNED(F, name) F32(F, name)
#define ALL(F, name) INTEGER(F, name) F32(F, name)

#define PAIRED(F, name) HALVED(F, name) F32(F, name)
#define MAGNITUDE(F, name) F(name, i16) I32(F, name)

#define vp_sum_plus(T, k, a, b, c) vp_add(T, k, vp_add(T, k, a, b), c)
#define vp_sum_minus(T, k, a, b, c) vp_sub(T, k, vp_add(T, k, a, b), c)
#define vp_sum_from(T, k, a, b, c) vp_sub(T, k, c, vp_add(T, k, a, b))
#define vp_sum_times(T, k, a, b, c) vp_mul(T, k, vp_add(T, k, a, b), c)
#define vp_difference_plus(T, k, a, b, c) vp_add(T, k, vp_sub(T, k, a, b), c)
#define vp_difference_minus(T, k, a, b, c) vp_sub(T, k, vp_sub(T, k, a, b), c)
#define vp_difference_from(T, k, a, b, c) vp_sub(T, k, c, vp_sub(T, k, a, b))
#define vp_difference_times(T, k, a, b, c) vp_mul(T, k, vp_sub(T, k, a, b), c)
#define vp_product_plus(T, k, a, b, c) vp_add(T, k, vp_mul(T, k, a, b), c)
#define vp_product_minus(T, k, a, b, c) vp_sub(T, k, vp_mul(T, k, a, b), c)
#define vp_product_from(T, k, a, b, c) vp_sub(T, k, c, vp_mul(T, k, a, b))
#define vp_product_times(T, k, a, b, c) vp_mul(T, k, vp_mul(T, k, a, b), c)
#define vp_distance(T, k, a, b) vp_distance_##T(k, a, b)
#define vp_distance_i16(k, a, b) vp_abs(i16, k, vp_sub(u16, k, a, b))
#define vp_distance_i32(k, a, b) vp_abs(i32, k, vp_sub(u32, k, a, b))

#define X(name, spelling, shape, types, cost) types(shape, spelling)
VECTOR_OPS(X)
PAIRED_OPS(X)
#undef X

#define ENTRY(name, function) {name, (void (*)(void))(function)},
#define ROW_ENTRY(name, T) ENTRY("vp_row_" #name "_" #T, row_##name##_##T)
#define X(name, spelling, shape, types, cost) types(ROW_ENTRY, spelling)
#define OWN_ENTRY(function) ENTRY(#function, function)
#define HELPERS(F) F(vp_shuffles) F(vp_padded) F(vp_differences) F(vp_sum_window) F(vp_sum_strip)

const Primitive PRIMITIVES[] = {VECTOR_OPS(X) PAIRED_OPS(X) HELPERS(OWN_ENTRY){NULL, NULL}};
