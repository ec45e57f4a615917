// What the schedulers decide for a kernel, in words, for --explain and --emit loops.
#ifndef VPI_LANG_LOOP_DESCRIBE_H
#define VPI_LANG_LOOP_DESCRIBE_H

#include "lang/base/text.h"
#include "lang/ir/kernel.h"
#include "lang/loop/loop.h"

// Writes what was decided for arguments of a typical size, and then shows the nest to `list`, which may be
// NULL. A GPU's is described if it is wanted and the kernel is parallel.
void schedule_describe(const Kernel *kernel, bool for_gpu, const char *indent,
                       void (*list)(const Nest *nest, Text *out), Text *out);

#endif
