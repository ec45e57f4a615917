#include "repl/stamp.h"

#include <sys/stat.h>

Stamp stamp_of(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return (Stamp){0};
    return (Stamp){(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                   status.st_ctim.tv_nsec, true,           S_ISREG(status.st_mode),
                   S_ISDIR(status.st_mode)};
}

bool stamps_equal(Stamp a, Stamp b) {
    return a.inode == b.inode && a.size == b.size && a.seconds == b.seconds && a.nanoseconds == b.nanoseconds;
}
