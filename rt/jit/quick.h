// The quick tier: libtcc, in memory.
#ifndef VPI_RT_JIT_QUICK_H
#define VPI_RT_JIT_QUICK_H

#include "rt/jit/jit.h"

// Zeroed is empty. The entry is valid until quick_free.
typedef struct {
    struct TCCState *state;
    JitEntry entry;
} QuickCode;

bool quick_compile(QuickCode *code, const char *text, Error *error);
void quick_free(QuickCode *code);

#endif
