// The optimised tier: the system compiler's code, loaded from memory so that the bytes that the cache checked
// are the bytes that run.
#ifndef VPI_RT_JIT_OBJECT_H
#define VPI_RT_JIT_OBJECT_H

#include "rt/jit/compiler.h"
#include "rt/jit/jit.h"

// Zeroed is empty. The entry is valid until object_free.
typedef struct {
    void *handle;
    JitEntry entry;
} SharedObject;

// From the disk cache; false when it is not there.
bool object_recall(SharedObject *object, const Compiler *compiler, const char *text);
// Waits for the compiler, as compiler_build does, and caches the result.
bool object_build(SharedObject *object, Compiler *compiler, const char *text, const atomic_int *stop,
                  Error *error);
void object_free(SharedObject *object);

#endif
