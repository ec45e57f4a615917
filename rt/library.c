#include "rt/library.h"

#include <dlfcn.h>
#include <pthread.h>

// It is never unloaded, since such libraries leave threads and exit handlers behind.
static bool bind(const Library *library, const char *path, Error *error) {
    void *handle = dlopen(library->soname, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        return error_set(error, "%s: it needs %s, which cannot be loaded: %s", path, library->title,
                         dlerror());
    const char *missing = symbols_bind(handle, library->symbols, library->symbol_count, library->table);
    return !missing || error_set(error, "%s: it needs a newer %s: %s has no %s", path, library->title,
                                 library->soname, missing);
}

bool library_load(Library *library, const char *path, Error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!library->loaded) library->loaded = bind(library, path, error);
    bool loaded = library->loaded;
    pthread_mutex_unlock(&lock);
    return loaded;
}
