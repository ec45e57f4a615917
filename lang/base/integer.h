// The lesser and the greater of two integers.
#ifndef VPI_LANG_BASE_INTEGER_H
#define VPI_LANG_BASE_INTEGER_H

#include <stdint.h>

static inline int64_t lesser(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t greater(int64_t a, int64_t b) {
    return a > b ? a : b;
}

#endif
