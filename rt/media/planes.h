// The planes that scripts see, as a conversion takes them.
#ifndef VPI_RT_MEDIA_PLANES_H
#define VPI_RT_MEDIA_PLANES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Origin Origin;

// R, G, B and A from 0 to 255: bytes, or floats when deep. Two entries may be the same memory when packing.
typedef struct {
    void *plane[4]; // plane[3] is NULL without alpha
    int64_t stride; // in elements, a multiple of 64; rows start on 64-byte boundaries
    int rows;       // that the GPU converts, from the first on; the CPU has the rest
    bool deep;
    bool unclamped;       // keeps a file's floats outside 0 to 1, and YUV outside RGB
    const Origin *origin; // may be NULL; with one, rows that share chroma are packed together
} Planes;

#endif
