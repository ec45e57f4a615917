// Bytes kept between runs, in a private folder under $XDG_CACHE_HOME or ~/.cache. Any thread or process may
// call. Nothing fails: what is missing, damaged or evicted is not found, and what cannot be written is
// dropped.
#ifndef VPI_RT_JIT_CACHE_H
#define VPI_RT_JIT_CACHE_H

#include <stddef.h>

// The least recently used entries go when a bucket is full. An entry includes its key.
enum { CACHE_BUCKETS = 16, CACHE_BUCKET_BYTES = 16 << 20, CACHE_ENTRY_BYTES = CACHE_BUCKET_BYTES / 2 };

// An entry is named by both strings, each of any length: what kind of thing it is and on what it depends,
// then which one. Returns memory to free, with a NUL after its `size` bytes, or NULL.
void *cache_get(const char *kind, const char *key, size_t *size);
void cache_put(const char *kind, const char *key, const void *data, size_t size);

#endif
