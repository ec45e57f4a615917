// The test device's own memory: poisoned when new, and unmapped when freed.
#include "tests/device/internal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { POISON = 0xA5, ALIGNMENT = 256 };

// The bytes start ALIGNMENT into the mapping, so that they are no better aligned than is promised, and have a
// margin on both sides that belongs to nothing else.
struct DeviceAllocation {
    DeviceAllocation *next;
    char *mapping;
    size_t size;
    Space space;
};

static size_t mapped_size(const DeviceAllocation *allocation) {
    return allocation->size + 2 * (size_t)ALIGNMENT;
}

static void protect(const DeviceAllocation *allocation, bool exposed) {
    if (allocation->space == SPACE_DEVICE)
        mprotect(allocation->mapping, mapped_size(allocation), exposed ? PROT_READ | PROT_WRITE : PROT_NONE);
}

void memory_expose(const Device *device, bool exposed) {
    for (const DeviceAllocation *each = device->allocations; each; each = each->next) protect(each, exposed);
}

Space memory_space(const Device *device, const void *start, size_t size, VpTestRange *whole) {
    uintptr_t address = (uintptr_t)start;
    for (const DeviceAllocation *each = device->allocations; each; each = each->next) {
        if (address - (uintptr_t)each->mapping >= mapped_size(each)) continue;
        uintptr_t first = (uintptr_t)each->mapping + ALIGNMENT, end = first + each->size;
        if (address < first || address > end || size > end - address)
            misuse("%zu bytes at offset %td are outside an allocation of %zu", size,
                   (ptrdiff_t)(address - first), each->size);
        if (whole) *whole = (VpTestRange){first, end};
        return each->space;
    }
    return SPACE_HOST;
}

static void *allocate(Device *device, Space space, size_t size, Error *error) {
    DeviceAllocation made = {.size = size, .space = space, .mapping = MAP_FAILED};
    pthread_mutex_lock(&device->lock);
    if (size <= (space == SPACE_DEVICE ? device->info.memory - device->used : SIZE_MAX / 2))
        made.mapping =
            mmap(NULL, mapped_size(&made), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (made.mapping != MAP_FAILED) {
        memset(made.mapping, POISON, mapped_size(&made));
        protect(&made, device->running > 0);
        made.next = device->allocations;
        device->allocations = host_alloc(sizeof made);
        *device->allocations = made;
        device->used += space == SPACE_DEVICE ? size : 0;
        device->objects++;
    }
    pthread_mutex_unlock(&device->lock);
    if (made.mapping != MAP_FAILED) return made.mapping + ALIGNMENT;
    error_set(error, "the GPU failed to allocate memory: out of memory");
    return NULL;
}

static void release(Device *device, Space space, const void *memory) {
    if (!memory) return;
    queues_drain(device);
    pthread_mutex_lock(&device->lock);
    DeviceAllocation **link = &device->allocations;
    while (*link && (*link)->mapping + ALIGNMENT != memory) link = &(*link)->next;
    DeviceAllocation *found = *link;
    if (!found || found->space != space) misuse("freed %p, which is not an allocation of that kind", memory);
    *link = found->next;
    device->used -= space == SPACE_DEVICE ? found->size : 0;
    device->objects--;
    pthread_mutex_unlock(&device->lock);
    munmap(found->mapping, mapped_size(found));
    free(found);
}

void *device_alloc(Device *device, size_t size, Error *error) {
    return admit(device, CALL_ALLOC, error) ? allocate(device, SPACE_DEVICE, size, error) : NULL;
}

void device_free(Device *device, void *memory) {
    release(device, SPACE_DEVICE, memory);
}

void *device_alloc_pinned(Device *device, size_t size, Error *error) {
    return admit(device, CALL_PIN, error) ? allocate(device, SPACE_PINNED, size, error) : NULL;
}

void device_free_pinned(Device *device, void *memory) {
    release(device, SPACE_PINNED, memory);
}
