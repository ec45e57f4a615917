#include "rt/media/stills/contents.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { FIRST_CAPACITY = 1 << 16, MOST_GIB = 4 };

static bool read_all(Bytes *bytes, MediaInput *input, Error *error) {
    for (size_t capacity = FIRST_CAPACITY; capacity <= (size_t)MOST_GIB << 30; capacity *= 2) {
        uint8_t *data = realloc((void *)bytes->data, capacity);
        if (!data) return media_no_memory(error);
        bytes->data = data;
        bytes->size += input_read(input, data + bytes->size, capacity - bytes->size);
        if (stop_requested(input->stop)) return error_set(error, "%s: interrupted", input->name);
        if (bytes->size < capacity) return true;
    }
    return error_set(error, "%s: it is too large: the limit is %d GiB", input->name, MOST_GIB);
}

bool contents_open(Contents *contents, MediaInput *input, bool copy, Error *error) {
    *contents = (Contents){0};
    if (input->is_pipe || copy) return read_all(&contents->bytes, input, error);
    void *data = mmap(NULL, (size_t)input->size, PROT_READ, MAP_PRIVATE, input->descriptor, 0);
    if (data == MAP_FAILED) return error_set(error, "%s: cannot read: %s", input->name, strerror(errno));
    *contents = (Contents){{data, (size_t)input->size}, true};
    return true;
}

void contents_close(Contents *contents) {
    if (contents->mapped)
        munmap((void *)contents->bytes.data, contents->bytes.size);
    else
        free((void *)contents->bytes.data);
    *contents = (Contents){0};
}
