// An entry is one file: a checksum, the kind and the key with their NULs, then the data. The file's name is a
// hash, but the whole key is compared, so two keys are never confused. Entries are spread over buckets
// (subfolders) so that making room reads only a small part of the cache.
#include "rt/jit/cache.h"

#include "rt/descriptor.h"
#include "rt/folders.h"
#include "rt/thread.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_BYTES = 64, BLOCK_BYTES = 4096 };

typedef struct {
    const char *kind, *key;
    size_t kind_size, key_size;
    uint64_t hash;
    char name[NAME_BYTES];
} Address;

typedef struct {
    char name[NAME_BYTES];
    struct timespec used;
    size_t size;
} CachedFile;

// FNV-1a.
static uint64_t hash_more(uint64_t hash, const void *data, size_t size) {
    const unsigned char *bytes = data;
    for (size_t i = 0; i < size; i++) hash = (hash ^ bytes[i]) * 0x100000001b3U;
    return hash;
}

static Address address_of(const char *kind, const char *key) {
    Address address = {.kind = kind, .key = key, .kind_size = strlen(kind) + 1, .key_size = strlen(key) + 1};
    address.hash = hash_more(hash_more(0xcbf29ce484222325U, kind, address.kind_size), key, address.key_size);
    snprintf(address.name, sizeof address.name, "%016" PRIx64, address.hash);
    return address;
}

static bool cache_path(char path[PATH_MAX]) {
    const char *base = thread_getenv("XDG_CACHE_HOME"), *home = thread_getenv("HOME");
    if (base && base[0] == '/') return snprintf(path, PATH_MAX, "%s/vpi", base) < PATH_MAX;
    return home && home[0] == '/' && snprintf(path, PATH_MAX, "%s/.cache/vpi", home) < PATH_MAX;
}

// The cache holds code that will run, so a folder that anyone else can write to is not used.
static int open_private(int parent, const char *name) {
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return -1;
    struct stat status;
    if (fstat(folder, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)))
        return folder;
    close(folder);
    return -1;
}

static int open_bucket(const Address *address, bool create) {
    char path[PATH_MAX], name[8];
    if (!cache_path(path)) return -1;
    if (create && access(path, F_OK) != 0) folders_make_parents(path), mkdir(path, S_IRWXU);
    int top = open_private(AT_FDCWD, path);
    if (top < 0) return -1;
    snprintf(name, sizeof name, "%x", (unsigned)(address->hash >> 32) % CACHE_BUCKETS);
    if (create) mkdirat(top, name, 0700);
    int bucket = open_private(top, name);
    close(top);
    return bucket;
}

// Moves the data to the start of `entry`, if the entry is whole and is the one asked for.
static bool unwrap(const Address *address, char *entry, size_t *size) {
    uint64_t checksum;
    size_t header = sizeof checksum + address->kind_size + address->key_size;
    if (*size < header) return false;
    const char *kind = entry + sizeof checksum, *key = kind + address->kind_size;
    if (memcmp(kind, address->kind, address->kind_size) != 0) return false;
    if (memcmp(key, address->key, address->key_size) != 0) return false;
    memcpy(&checksum, entry, sizeof checksum);
    *size -= header;
    if (checksum != hash_more(address->hash, entry + header, *size)) return false;
    memmove(entry, entry + header, *size + 1);
    return true;
}

void *cache_get(const char *kind, const char *key, size_t *size) {
    Address address = address_of(kind, key);
    int bucket = open_bucket(&address, false);
    if (bucket < 0) return NULL;
    int file = openat(bucket, address.name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    close(bucket);
    if (file < 0) return NULL;
    char *entry = descriptor_read(file, CACHE_ENTRY_BYTES, size);
    if (entry && unwrap(&address, entry, size)) {
        futimens(file, NULL);
    } else {
        free(entry);
        entry = NULL;
    }
    close(file);
    return entry;
}

static int newest_first(const void *left, const void *right) {
    const struct timespec *a = &((const CachedFile *)left)->used, *b = &((const CachedFile *)right)->used;
    if (a->tv_sec != b->tv_sec) return a->tv_sec > b->tv_sec ? -1 : 1;
    return (a->tv_nsec < b->tv_nsec) - (a->tv_nsec > b->tv_nsec);
}

static size_t size_on_disk(size_t size) {
    return (size / BLOCK_BYTES + 1) * BLOCK_BYTES;
}

// Half-written files that a killed process left behind age out like any other.
static void make_room(int bucket, size_t wanted) {
    struct dirent **names;
    int listed = scandirat(bucket, ".", &names, NULL, NULL);
    if (listed < 0) return;
    CachedFile *files = calloc((size_t)listed + 1, sizeof *files);
    size_t count = 0;
    for (int i = 0; i < listed; i++) {
        const char *name = names[i]->d_name;
        struct stat status;
        if (files && strlen(name) < NAME_BYTES && fstatat(bucket, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode)) {
            files[count] = (CachedFile){.used = status.st_mtim, .size = (size_t)status.st_size};
            snprintf(files[count++].name, NAME_BYTES, "%s", name);
        }
        free(names[i]);
    }
    free(names);
    if (!files) return;

    qsort(files, count, sizeof *files, newest_first);
    size_t total = size_on_disk(wanted);
    for (size_t i = 0; i < count; i++) {
        total += size_on_disk(files[i].size);
        if (total > CACHE_BUCKET_BYTES) unlinkat(bucket, files[i].name, 0);
    }
    free(files);
}

void cache_put(const char *kind, const char *key, const void *data, size_t size) {
    static atomic_uint serial;
    Address address = address_of(kind, key);
    size_t total = sizeof(uint64_t) + address.kind_size + address.key_size + size;
    int bucket = total <= CACHE_ENTRY_BYTES ? open_bucket(&address, true) : -1;
    if (bucket < 0) return;
    make_room(bucket, total);

    char draft[NAME_BYTES];
    snprintf(draft, sizeof draft, "%.16s.%ld.%u", address.name, (long)getpid(), atomic_fetch_add(&serial, 1));
    int file = openat(bucket, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0) {
        uint64_t checksum = hash_more(address.hash, data, size);
        bool whole = descriptor_write(file, &checksum, sizeof checksum) &&
                     descriptor_write(file, kind, address.kind_size) &&
                     descriptor_write(file, key, address.key_size) && descriptor_write(file, data, size);
        if (close(file) != 0 || !whole || renameat(bucket, draft, bucket, address.name) != 0)
            unlinkat(bucket, draft, 0);
    }
    close(bucket);
}
