// The types that an array's cells can be declared to have.
#ifndef VPI_LANG_DTYPE_H
#define VPI_LANG_DTYPE_H

#include <stdbool.h>

// Those of under 32 bits are held in 32. Without one, cells are as wide as what the script stores.
typedef enum {
    DTYPE_NONE,
    DTYPE_UINT8,
    DTYPE_INT16,
    DTYPE_UINT16,
    DTYPE_INT,
    DTYPE_INT64,
    DTYPE_FLOAT,
    DTYPE_DOUBLE
} Dtype;

static inline const char *dtype_name(Dtype dtype) {
    return (const char *[]){"", "uint8", "int16", "uint16", "int", "int64", "float", "double"}[dtype];
}

static inline int dtype_bytes(Dtype dtype) {
    return (const int[]){4, 1, 2, 2, 4, 8, 4, 8}[dtype];
}

static inline bool dtype_is_real(Dtype dtype) {
    return dtype >= DTYPE_FLOAT;
}

#endif
