#include "repl/preview/watcher.h"

#include "rt/thread.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// In seconds: how long a file may be empty or missing in the middle of a save.
static const double longest_save = 0.1;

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

bool watcher_changed(Watcher *watcher, int milliseconds) {
    double now = thread_clock();
    if (now - watcher->looked < milliseconds / 1e3) return false;
    watcher->looked = now;
    bool moved = false, empty = false;
    for (struct Watched *file = watcher->files; file; file = file->next) {
        Stamp stamp = stamp_of(file->path);
        moved |= memcmp(&stamp, &file->stamp, sizeof stamp) != 0;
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
