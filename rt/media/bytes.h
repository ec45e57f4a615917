// A stretch of a file that is in memory. Reads past its end give zeros, so a walk over a damaged header
// stops.
#ifndef VPI_RT_MEDIA_BYTES_H
#define VPI_RT_MEDIA_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

// Empty unless all of it is there.
static inline Bytes bytes_part(Bytes bytes, uint64_t at, uint64_t size) {
    return size && at <= bytes.size && size <= bytes.size - at ? (Bytes){bytes.data + at, size} : (Bytes){0};
}

static inline Bytes bytes_from(Bytes bytes, uint64_t at) {
    return bytes_part(bytes, at, bytes.size - at);
}

static inline uint64_t bytes_number(Bytes bytes, uint64_t at, int size, bool big_endian) {
    Bytes part = bytes_part(bytes, at, (uint64_t)size);
    uint64_t number = 0;
    for (size_t i = 0; part.data && i < part.size; i++)
        number = number << 8 | part.data[big_endian ? i : part.size - 1 - i];
    return number;
}

static inline void bytes_store(uint8_t *to, uint64_t number, int size, bool big_endian) {
    for (int i = 0; i < size; i++) to[big_endian ? size - 1 - i : i] = (uint8_t)(number >> 8 * i);
}

static inline bool bytes_match(Bytes bytes, uint64_t at, const char *text, size_t size) {
    Bytes part = bytes_part(bytes, at, size);
    return part.data && memcmp(part.data, text, size) == 0;
}
#define BYTES_HAVE(bytes, at, literal) bytes_match(bytes, at, literal, sizeof(literal) - 1)

#endif
