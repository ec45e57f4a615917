// Rewrites of PTX that keep it clear of the assembler's faults. Each returns whether it has written anything.
#ifndef VPI_RT_DEVICE_PTX_PATCHES_H
#define VPI_RT_DEVICE_PTX_PATCHES_H

#include "lang/base/text.h"

// Some assemblers lose a negation that feeds an integer minimum or maximum. If the PTX has any, writes it
// with each as a product by a -1 that the assembler cannot see.
bool ptx_hide_negations(const char *ptx, Text *out);
// The same for minima and maxima of 16 bits, which it writes in 32.
bool ptx_widen_extremes(const char *ptx, Text *out);

#endif
