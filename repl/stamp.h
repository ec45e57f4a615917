// Tells whether a file has been written or replaced.
#ifndef VPI_REPL_STAMP_H
#define VPI_REPL_STAMP_H

#include <stdbool.h>
#include <stdint.h>

// All zero for a missing file.
typedef struct {
    int64_t inode, size, seconds, nanoseconds;
    bool exists, regular, folder;
} Stamp;

Stamp stamp_of(const char *path);
bool stamps_equal(Stamp a, Stamp b);

#endif
