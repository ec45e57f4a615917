// Notices when a script or one of its imports is saved. It asks about the names, rather than having the
// kernel watch the files, so saving by rename, links and network folders all work.
#ifndef VPI_REPL_WATCHER_H
#define VPI_REPL_WATCHER_H

#include "lang/compile.h"

// Zeroed is empty.
typedef struct {
    struct Watched *files;
    double looked, moved;
    bool unsettled;
} Watcher;

// Call it before the file is read, where that is possible. Files stay watched.
void watcher_add(Watcher *watcher, const char *path);
// Adds what the script imports or tries to, as far as it could be read.
void watcher_add_imports(Watcher *watcher, const Script *script);
// True once for each change, when the writing has paused for that long. Cheap to repeat.
bool watcher_changed(Watcher *watcher, int milliseconds);
void watcher_free(Watcher *watcher);

#endif
