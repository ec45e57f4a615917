// The optimised tier: the system compiler's code, loaded from memory so that the bytes that the cache checked
// are the bytes that run.
#ifndef VPI_RT_JIT_LIBRARY_H
#define VPI_RT_JIT_LIBRARY_H

#include "rt/jit/compiler.h"
#include "rt/jit/jit.h"

// Zeroed is empty. The entry is valid until library_free.
typedef struct {
    void *handle;
    JitEntry entry;
} JitLibrary;

// From the disk cache; false when it is not there.
bool library_recall(JitLibrary *library, const Compiler *compiler, const char *text);
// Waits for the compiler, as compiler_build does, and caches the result.
bool library_build(JitLibrary *library, Compiler *compiler, const char *text, const atomic_int *stop,
                   Error *error);
void library_free(JitLibrary *library);

#endif
