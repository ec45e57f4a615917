// Fills a struct of function pointers from a library opened with dlopen.
#ifndef VPI_RT_SYMBOLS_H
#define VPI_RT_SYMBOLS_H

#include <stddef.h>

typedef struct {
    const char *name;
    size_t offset;
} LibrarySymbol;

// Returns the first name that the library lacks, or NULL.
const char *symbols_bind(void *library, const LibrarySymbol *symbols, size_t count, void *table);

#endif
