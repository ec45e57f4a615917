// Loads a shared object from memory, so that the bytes that were checked are the bytes that run.
#ifndef VPI_RT_JIT_LIBRARY_H
#define VPI_RT_JIT_LIBRARY_H

#include "rt/jit/jit.h"

#include <stddef.h>

// Zeroed is empty. The entry is valid until library_free.
typedef struct {
    void *handle;
    JitEntry entry;
} Library;

bool library_load(Library *library, const void *image, size_t size, Error *error);
void library_free(Library *library);

#endif
