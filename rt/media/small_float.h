// IEEE floats of under 32 bits, as files hold them. A half has 5 bits of exponent and 10 of fraction.
#ifndef VPI_RT_MEDIA_SMALL_FLOAT_H
#define VPI_RT_MEDIA_SMALL_FLOAT_H

#include <math.h>
#include <stdint.h>

static inline float small_float(uint32_t code, int exponent_bits, int fraction_bits) {
    int most = (1 << exponent_bits) - 1, exponent = (int)(code >> fraction_bits) & most;
    uint32_t fraction = code & ((1U << fraction_bits) - 1);
    float size = exponent == most ? (fraction ? NAN : INFINITY)
                                  : ldexpf((float)(fraction | (exponent ? 1U << fraction_bits : 0)),
                                           (exponent ? exponent : 1) - most / 2 - fraction_bits);
    return code >> (exponent_bits + fraction_bits) ? -size : size;
}

#endif
