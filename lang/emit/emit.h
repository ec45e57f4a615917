// A kernel as C or CUDA text. Scheduling narrows the ranges of its values to the classes, so one thread at a
// time may emit from a program; others may run it meanwhile.
#ifndef VPI_LANG_EMIT_EMIT_H
#define VPI_LANG_EMIT_EMIT_H

#include "lang/base/text.h"
#include "lang/loop/gpu/schedule.h"

typedef enum { DIALECT_C, DIALECT_CUDA } Dialect;

// A kernel's text stands after this.
void emit_prelude(Text *out);
// Defines `vp_kernel(slots, chunk)`, and returns the most lanes that a trip has.
int emit_c(const Kernel *kernel, const SizeClass *classes, Text *out);
// Defines the kernels of one of the GpuSchedules; see schedule_for_gpu.
Tile emit_cuda(const Kernel *kernel, const SizeClass *classes, const YuvFusion *fusion, int choice,
               Text *out);

#endif
