// A fresh folder for each test, which is also its cache.
#ifndef VPI_TESTS_UNIT_SCRATCH_H
#define VPI_TESTS_UNIT_SCRATCH_H

#include <limits.h>
#include <stddef.h>

typedef struct {
    char text[PATH_MAX];
} ScratchPath;

// A cmocka set-up and tear-down. XDG_CACHE_HOME is `cache` inside the folder.
int scratch_open(void **state);
int scratch_close(void **state);
#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_open, scratch_close)

ScratchPath scratch_path(const char *name);
// Calls `visit`, unless it is NULL, on each regular file below `name`, and returns how many there are.
int scratch_files(const char *name, void (*visit)(const char *path, size_t size));

#endif
