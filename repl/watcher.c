#include "repl/watcher.h"

#include "repl/stamp.h"
#include "rt/thread.h"

#include <stdlib.h>
#include <string.h>

// In seconds: how long a file may be empty or missing in the middle of a save.
static const double longest_save = 0.1;

struct Watched {
    struct Watched *next;
    Stamp stamp;
    char path[];
};

void watcher_add(Watcher *watcher, const char *path) {
    for (const struct Watched *file = watcher->files; file; file = file->next)
        if (strcmp(file->path, path) == 0) return;
    size_t size = strlen(path) + 1;
    struct Watched *file = malloc(sizeof *file + size);
    if (!file) return;
    file->next = watcher->files;
    file->stamp = stamp_of(path);
    memcpy(file->path, path, size);
    watcher->files = file;
}

void watcher_add_imports(Watcher *watcher, const Script *script) {
    const char *path = NULL;
    for (int k = 0; (path = namespace_import_path(script->space, k)); k++) watcher_add(watcher, path);
}

bool watcher_changed(Watcher *watcher, int milliseconds) {
    double now = thread_clock();
    if (now - watcher->looked < milliseconds / 1e3) return false;
    watcher->looked = now;
    bool moved = false, empty = false;
    for (struct Watched *file = watcher->files; file; file = file->next) {
        Stamp stamp = stamp_of(file->path);
        moved |= !stamps_equal(stamp, file->stamp);
        empty |= !stamp.size;
        file->stamp = stamp;
    }
    if (moved) watcher->moved = now, watcher->unsettled = true;
    if (moved || !watcher->unsettled || (empty && now - watcher->moved < longest_save)) return false;
    watcher->unsettled = false;
    return true;
}

void watcher_free(Watcher *watcher) {
    while (watcher->files) {
        struct Watched *next = watcher->files->next;
        free(watcher->files);
        watcher->files = next;
    }
}
