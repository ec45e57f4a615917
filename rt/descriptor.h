// Whole reads and writes on file descriptors.
#ifndef VPI_RT_DESCRIPTOR_H
#define VPI_RT_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>

// A regular file of at most `limit` bytes, as memory to free with a NUL after it; otherwise NULL.
char *descriptor_read(int descriptor, size_t limit, size_t *size);
// Sets errno on failure.
bool descriptor_write(int descriptor, const void *data, size_t size);

#endif
