#include "repl/watcher.h"

#include "rt/thread.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// All zero for a missing file.
typedef struct {
    int64_t inode, size, seconds, nanoseconds;
} Stamp;

struct Watched {
    struct Watched *next;
    Stamp stamp;
    char path[];
};

static Stamp stamp_of(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return (Stamp){0};
    return (Stamp){(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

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
    for (int k = 0; script->module && k < script->module->visible.count; k++) {
        const Module *module = script->module->visible.items[k];
        for (int n = 0; n < module->paths.count; n++) watcher_add(watcher, module->paths.items[n]);
    }
}

bool watcher_changed(Watcher *watcher) {
    double now = thread_clock();
    if (now - watcher->looked < WATCH_MILLISECONDS / 1e3) return false;
    watcher->looked = now;
    bool moved = false, before = watcher->unsettled;
    for (struct Watched *file = watcher->files; file; file = file->next) {
        Stamp stamp = stamp_of(file->path);
        moved |= memcmp(&stamp, &file->stamp, sizeof stamp) != 0;
        file->stamp = stamp;
    }
    watcher->unsettled = moved;
    return before && !moved;
}

void watcher_free(Watcher *watcher) {
    while (watcher->files) {
        struct Watched *next = watcher->files->next;
        free(watcher->files);
        watcher->files = next;
    }
}
