#include "rt/descriptor.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

char *descriptor_read(int descriptor, size_t limit, size_t *size) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) || (size_t)status.st_size > limit)
        return NULL;
    size_t total = (size_t)status.st_size;
    char *bytes = malloc(total + 1);
    if (!bytes) return NULL;
    for (size_t done = 0; done < total;) {
        ssize_t got = read(descriptor, bytes + done, total - done);
        if (got > 0) {
            done += (size_t)got;
        } else if (got == 0 || errno != EINTR) {
            free(bytes);
            return NULL;
        }
    }
    bytes[total] = '\0';
    *size = total;
    return bytes;
}

bool descriptor_write(int descriptor, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t put = write(descriptor, (const char *)data + done, size - done);
        if (put < 0 && errno != EINTR) return false;
        if (put > 0) done += (size_t)put;
    }
    return true;
}
