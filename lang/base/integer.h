// The lesser and the greater of two integers, one kept between two, and their common divisor.
#ifndef VPI_LANG_BASE_INTEGER_H
#define VPI_LANG_BASE_INTEGER_H

#include <stdint.h>

static inline int64_t lesser(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t greater(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t clamped(int64_t value, int64_t lo, int64_t hi) {
    return value < lo ? lo : value > hi ? hi : value;
}

// The greatest, which is never negative, and is 0 for two zeros.
static inline int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : a < 0 ? -a : a;
}

#endif
