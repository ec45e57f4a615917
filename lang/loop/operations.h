// The vector operations of the loop IR. Each is a macro of lang/prelude/vectors.h or vector_memory.h, which
// say what it does, and a row primitive for libtcc.
#ifndef VPI_LANG_LOOP_OPERATIONS_H
#define VPI_LANG_LOOP_OPERATIONS_H

// name, spelling, operands and result, the lane types that it takes, and rough cost in instructions.
// V is a vector, S a number or an address, and N no result.
#define VECTOR_OPS(X)                             \
    X(SPLAT, splat, S_V, UNSIGNED, 2)             \
    X(IOTA, iota, N_V, UNSIGNED, 1)               \
    X(COPY, copy, V_V, U32, 0)                    \
    X(ADD, add, VV_V, RING, 1)                    \
    X(SUB, sub, VV_V, RING, 1)                    \
    X(MUL, mul, VV_V, RING, 1)                    \
    X(AND, and, VV_V, U32, 1)                     \
    X(OR, or, VV_V, U32, 1)                       \
    X(XOR, xor, VV_V, U32, 1)                     \
    X(WITHOUT, without, VV_V, U32, 1)             \
    X(SELECT, select, VVV_V, U32, 2)              \
    X(MIN, min, VV_V, ALL, 1)                     \
    X(MAX, max, VV_V, ALL, 1)                     \
    X(EQ, eq, VV_V, RING, 1)                      \
    X(LT, lt, VV_V, ALL, 1)                       \
    X(LE, le, VV_V, F32, 1)                       \
    X(ABS, abs, V_V, SIGNED, 1)                   \
    X(SHL_BY, shl_by, VS_V, UNSIGNED, 1)          \
    X(SHR_BY, shr_by, VS_V, INTEGER, 1)           \
    X(SHL, shl, VV_V, UNSIGNED, 1)                \
    X(SHR, shr, VV_V, INTEGER, 1)                 \
    X(HIGH_PRODUCT, high_product, VV_V, U16, 1)   \
    X(LONG_PRODUCT, long_product, VV_V, LONG, 1)  \
    X(AVERAGE, average, VV_V, NARROW, 1)          \
    X(DOT_BYTES, dot_bytes, VV_V, U16, 1)         \
    X(DOT_SHORTS, dot_shorts, VV_V, U32, 1)       \
    X(ONE_ON, one_on, VV_V, U32, 1)               \
    X(TWO_ON, two_on, VV_V, U32, 1)               \
    X(THREE_ON, three_on, VV_V, U32, 1)           \
    X(FIRSTS, firsts, VV_V, U32, 1)               \
    X(SECONDS, seconds, VV_V, U32, 1)             \
    X(EVENS, evens, VV_V, U32, 2)                 \
    X(PICK, picked, VV_V, U32, 1)                 \
    X(DIVIDE, divide, VV_V, F32, 8)               \
    X(QUOTIENT, quotient, VV_V, WIDE, 24)         \
    X(LONG_DIVIDE, long_divide, VV_V, I64, 100)   \
    X(LONG_MODULO, long_modulo, VV_V, I64, 100)   \
    X(TO_FLOAT, to_float, V_V, WIDE, 1)           \
    X(LONG_TO_FLOAT, long_to_float, V_V, I64, 20) \
    X(TO_INT, to_int, V_V, I32, 1)                \
    X(TO_LONG, to_long, V_V, I64, 40)             \
    X(SQRT, root, V_V, F32, 12)                   \
    X(FLOOR, floor, V_V, F32, 1)                  \
    X(EXP, exponential, V_V, F32, 25)             \
    X(LOG, logarithm, V_V, F32, 35)               \
    X(SIN, sine, V_V, F32, 45)                    \
    X(COS, cosine, V_V, F32, 45)                  \
    X(TAN, tangent, V_V, F32, 60)                 \
    X(POW, power, VV_V, F32, 130)                 \
    X(ATAN2, angle, VV_V, F32, 50)                \
    X(HYPOT, length, VV_V, F32, 30)               \
    X(FMOD, remainder, VV_V, F32, 100)            \
    X(HASH, hashed, VV_V, WIDE, 14)               \
    X(SPAN, count, VV_V, I64, 8)                  \
    X(EDGE, border, VVV_V, WIDE, 6)               \
    X(EIGHT, eight, SV_V, U32, 2)                 \
    X(MULTIPLY_ADD, multiply_add, VVV_V, F32, 1)  \
    X(ADD_DOUBLES, add_doubles, VV_V, F32, 6)     \
    X(LOOK_UP, look_up, SV_V, U8, 50)             \
    X(LOAD, load, S_V, U32, 1)                    \
    X(LOAD_HALF, load_half, S_V, HALVED, 2)       \
    X(LOAD_QUARTER, load_quarter, S_V, U32, 2)    \
    X(LOAD_2ND, load_2nd, S_V, CELL, 4)           \
    X(LOAD_4TH, load_4th, S_V, CELL, 10)          \
    X(LOAD_8TH, load_8th, S_V, CELL, 22)          \
    X(GATHER, gather, SV_V, STORED, 24)           \
    X(LOW_PAIRS, low_pairs, SV_V, U32, 10)        \
    X(HIGH_PAIRS, high_pairs, SV_V, U32, 10)      \
    X(GATHER_TABLE, gather_table, SV_V, U32, 22)  \
    X(ENTRIES, entries_at, SS_V, U32, 16)         \
    X(GATHER_NEAR, gather_near, SV_V, STORED, 12) \
    X(STORE, store, SV_N, U32, 2)                 \
    X(STORE_HALF, store_half, SV_N, HALVED, 5)    \
    X(STORE_QUARTER, store_quarter, SV_N, U32, 5) \
    X(STORE_2, store_2, SVV_N, CELL, 8)           \
    X(STORE_4, store_4, SVVVV_N, CELL, 24)        \
    X(SCATTER, scatter, SVVV_N, STORED, 40)       \
    X(SCATTER_ADD, scatter_add, SVVV_N, SUMS, 48) \
    X(ADD_EACH, add_each, SVV_N, SUMS, 48)        \
    X(SCATTER_MIN, scatter_min, SVVV_N, I32, 48)  \
    X(SCATTER_MAX, scatter_max, SVVV_N, I32, 48)  \
    X(SCATTER_AND, scatter_and, SVVV_N, I32, 48)  \
    X(SCATTER_OR, scatter_or, SVVV_N, I32, 48)    \
    X(FOLD_ADD, fold_add, SV_N, INTEGER, 16)      \
    X(FOLD_MIN, fold_min, SV_N, INTEGER, 16)      \
    X(FOLD_MAX, fold_max, SV_N, INTEGER, 16)      \
    X(FOLD_AND, fold_and, SV_N, INTEGER, 16)      \
    X(FOLD_OR, fold_or, SV_N, INTEGER, 16)        \
    X(FOLD_DOUBLES, fold_doubles, SV_N, F32, 16)  \
    X(ANY, any, V_S, U32, 2)

// Only for libtcc: two operations in one call. sum_times is (a + b) * c, and product_from is c - a * b.
#define PAIRED_OPS(X)                                       \
    X(SUM_PLUS, sum_plus, VVV_V, PAIRED, 1)                 \
    X(SUM_MINUS, sum_minus, VVV_V, PAIRED, 1)               \
    X(SUM_FROM, sum_from, VVV_V, PAIRED, 1)                 \
    X(SUM_TIMES, sum_times, VVV_V, PAIRED, 1)               \
    X(DIFFERENCE_PLUS, difference_plus, VVV_V, PAIRED, 1)   \
    X(DIFFERENCE_MINUS, difference_minus, VVV_V, PAIRED, 1) \
    X(DIFFERENCE_FROM, difference_from, VVV_V, PAIRED, 1)   \
    X(DIFFERENCE_TIMES, difference_times, VVV_V, PAIRED, 1) \
    X(PRODUCT_PLUS, product_plus, VVV_V, PAIRED, 1)         \
    X(PRODUCT_MINUS, product_minus, VVV_V, PAIRED, 1)       \
    X(PRODUCT_FROM, product_from, VVV_V, PAIRED, 1)         \
    X(PRODUCT_TIMES, product_times, VVV_V, PAIRED, 1)       \
    X(DISTANCE, distance, VV_V, MAGNITUDE, 1)

typedef enum {
#define X(name, spelling, shape, types, cost) VECTOR_##name,
    VECTOR_OPS(X) PAIRED_OPS(X)
#undef X
        VECTOR_OP_COUNT
} VectorOp;

#endif
