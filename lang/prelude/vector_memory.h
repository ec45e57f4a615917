// The vector operations that reach memory. This text follows vectors.h, and `at` is always an address.
#ifndef VPI_LANG_PRELUDE_VECTOR_MEMORY_H
#define VPI_LANG_PRELUDE_VECTOR_MEMORY_H

// NOLINTBEGIN(performance-no-int-to-ptr, bugprone-macro-parentheses): as in vectors.h
#define vp_load(T, k, at) (VP_AT(const VpLoose, at)[k])
#define vp_store(T, k, at, a) (VP_AT(VpLoose, at)[k] = (a))
// Asks for vectors that will soon be needed.
VP_INLINE void vp_fetch(long long at, int vectors) {
#pragma GCC unroll 16
    for (int n = 0; n < vectors * VP_BYTES; n += 64) __builtin_prefetch(VP_AT(const char, at + n), 0, 2);
}
VP_INLINE void vp_fetch_lane(long long at, Vp index, long long size) {
    __builtin_prefetch(VP_AT(const char, at + index[0] * size), 0, 2);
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
    __asm__("vmovdqu32 %t2, (%1); vextracti64x4 $1, %2, 32(%1)" : "=m"(*to) : "r"(to), VP_RESIZED(lanes));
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
#define VP_LOAD_LANE(instruction, lane, scale, bits) \
    instruction " (%[at],%" #lane "," #scale "), %1; vpblendd $" #bits ", %1, %0, %0; "
#define VP_LOAD_FOUR(to, text, a, b, c, d)                                               \
    __asm__(text                                                                         \
            : "=&x"(to), "=&x"(spare)                                                    \
            : "r"(vp_index(index, a)), "r"(vp_index(index, b)), "r"(vp_index(index, c)), \
              "r"(vp_index(index, d)), [at] "r"(at), VP_CELLS(at))
#define VP_FOUR_WORDS(to, n, scale)                                                                       \
    VP_LOAD_FOUR(to,                                                                                      \
                 "vmovd (%[at],%2," #scale "), %0; " VP_LOAD_LANE("vpbroadcastd", 3, scale, 2)            \
                     VP_LOAD_LANE("vpbroadcastd", 4, scale, 4) VP_LOAD_LANE("vpbroadcastd", 5, scale, 8), \
                 n, n + 1, n + 2, n + 3)
#define VP_TWO_PAIRS(to, n, scale)                                                                \
    __asm__("vmovq (%[at],%2,4), %0; " VP_LOAD_LANE("vmovddup", 3, 4, 12)                         \
            : "=&x"(to), "=&x"(spare)                                                             \
            : "r"(vp_index(index, n + first)), "r"(vp_index(index, n + first + 1)), [at] "r"(at), \
              VP_CELLS(at))
#if VP_BYTES == 64
#define VP_QUARTER(F, n, scale) \
    F(part, 4 * n, scale);      \
    __asm__("vinserti32x4 $" #n ", %1, %0, %0" : "+v"(r) : "v"(part))
#define VP_GATHER(F, scale)                                           \
    do {                                                              \
        VpHalf part, spare;                                           \
        F(part, 0, scale);                                            \
        __asm__("vmovdqa32 %1, %x0" : "=" VP_RESIZED(r) : "v"(part)); \
        VP_QUARTER(F, 1, scale);                                      \
        VP_QUARTER(F, 2, scale);                                      \
        VP_QUARTER(F, 3, scale);                                      \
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

// The same for bytes that lie in a row, which need not pass through a vector.
#define vp_entries_at(T, k, at, row) vp_of_bytes(at, (row) + (k)*VP_LANES(u32))
VP_INLINE Vp vp_of_bytes(long long at, long long row) {
#if VP_BYTES == 32 && defined(VP_FOUR_WORDS)
    Vp r;
#define vp_index(index, n) ((long long)VP_AT(const vp_u8, row)[n])
    VP_GATHER_WORDS(4);
#undef vp_index
    return r;
#else
    return vp_one_of_256(at, vp_load_quarter_u32(row));
#endif
}

// The entry of a table of eight words, which is there twice over, at the low three bits of each lane.
#define vp_eight(T, k, at, index) vp_one_of_eight(at, index)
VP_INLINE Vp vp_one_of_eight(long long at, Vp index) {
    return VP_BYTES > 16 ? vp_permute(index, vp_load(u32, 0, at)) : vp_gather_words(at, index & 7, 4);
}

// Each byte's entry in a table of 256, as vp_shuffles has arranged it.
#define vp_look_up(T, k, at, index) vp_look_up_bytes(at, index)
#if VP_BYTES == 64 && defined(__AVX512VBMI__)
#define VP_PERMUTES_BYTES 1
#else
#define VP_PERMUTES_BYTES 0
#endif
#if VP_BYTES > 16
VP_BINARY(vp_pick, "vpshufb", a)
#endif
VP_INLINE Vp vp_look_up_bytes(long long at, Vp bytes) {
#if VP_PERMUTES_BYTES
    Vp lower = vp_load(u32, 0, at), upper = vp_load(u32, 2, at);
    __asm__("vpermt2b %2, %1, %0" : "+v"(lower) : "v"(bytes), "m"(vp_load(u32, 1, at)));
    __asm__("vpermt2b %2, %1, %0" : "+v"(upper) : "v"(bytes), "m"(vp_load(u32, 3, at)));
    return vp_blend(vp_lt(i8, 0, bytes, (Vp){0}), upper, lower);
#elif VP_BYTES > 16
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
// difference from the one before. With VBMI a shuffle picks among 128, and the table serves as it is.
VP_CALLED long long vp_shuffles(long long room, long long at) {
    if (VP_PERMUTES_BYTES) return at;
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
#if VP_BYTES == 64
    Vp_f64 low, high;
    __asm__("vextracti64x4 $1, %2, %t1; vcvtps2pd %t2, %0; vcvtps2pd %t1, %1"
            : "=v"(low), "=&" VP_RESIZED(high)
            : VP_RESIZED(b));
#elif VP_BYTES == 32
    Vp_f64 low, high;
    __asm__("vextracti128 $1, %2, %x1; vcvtps2pd %x2, %0; vcvtps2pd %x1, %1"
            : "=x"(low), "=&x"(high)
            : "x"(b));
#else
    const Vp_f32 from = (Vp_f32)b;
    const Vp_f64 low = {from[0], from[1]}, high = {from[2], from[3]};
#endif
    return (Vp)((Vp_f64)a + (low + high));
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
            : "=&" VP_RESIZED(r)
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

VP_INLINE void vp_split_bytes(Vp *columns, long long step, Vp words) {
#pragma GCC unroll 4
    for (int n = 0; n < 4; n++) columns[n * step] = (Vp)((Vp_u32)words >> 8 * n & 255);
}

VP_INLINE Vp vp_join_bytes(const Vp *columns, long long step) {
    Vp_u32 words = {0};
#pragma GCC unroll 4
    for (int n = 0; n < 4; n++) words |= ((Vp_u32)columns[n * step] & 255) << 8 * n;
    return (Vp)words;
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
        // Bytes are turned four at a time, as words.
        for (; bytes == 1 && x + 16 <= count; x += 16) {
            Vp v[4];
#pragma GCC unroll 4
            for (int n = 0; n < 4; n++)
                v[n] = back ? vp_join_bytes(columns + (x + 4LL * n) * unroll, unroll)
                            : vp_load_fours(at + n * stride + x, 4 * stride);
            vp_turn_squares(v);
#pragma GCC unroll 4
            for (int n = 0; n < 4; n++)
                if (back)
                    vp_store_fours(at + n * stride + x, 4 * stride, v[n]);
                else
                    vp_split_bytes(columns + (x + 4LL * n) * unroll, unroll, v[n]);
#pragma GCC unroll 4
            for (int n = 0; n < VP_LANES(u32) / 4; n++)
                __builtin_prefetch(
                    VP_AT(char, at + (x % 64 / 16 * (VP_LANES(u32) / 4) + n) * stride + x + ahead));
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
