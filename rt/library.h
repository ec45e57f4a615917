// Large libraries that are loaded when they are first needed, so that other jobs start sooner. They go by
// their sonames, so the usual search finds them wherever vpi is put. `deferred_deps` in meson.build names
// them for packaging.
#ifndef VPI_RT_LIBRARY_H
#define VPI_RT_LIBRARY_H

#include "rt/error.h"
#include "rt/symbols.h"

// Static, with the first five members set.
typedef struct {
    const char *title; // for messages
    const char *soname;
    const LibrarySymbol *symbols; // of the library, or of those that it links
    size_t symbol_count;
    void *table;
    bool loaded;
} Library;

// Fills the table, once. Any thread. `path` names what needs it.
bool library_load(Library *library, const char *path, Error *error);

#endif
