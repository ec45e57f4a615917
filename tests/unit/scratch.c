#include "tests/unit/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static char folder[PATH_MAX / 2];
static void (*visitor)(const char *path, size_t size);
static int visited;

int scratch_open(void **state) {
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/vpi-test-XXXXXX");
    return mkdtemp(folder) ? setenv("XDG_CACHE_HOME", scratch_path("cache").text, 1) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

int scratch_close(void **state) {
    (void)state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

ScratchPath scratch_path(const char *name) {
    ScratchPath path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

static int visit_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)place;
    if (type != FTW_F) return 0;
    visited++;
    if (visitor) visitor(path, (size_t)status->st_size);
    return 0;
}

int scratch_files(const char *name, void (*visit)(const char *path, size_t size)) {
    visitor = visit;
    visited = 0;
    nftw(scratch_path(name).text, visit_entry, 8, FTW_PHYS);
    return visited;
}
