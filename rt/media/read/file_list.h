// The images that a folder, a numbered name or a glob stands for.
#ifndef VPI_RT_MEDIA_READ_FILE_LIST_H
#define VPI_RT_MEDIA_READ_FILE_LIST_H

#include "rt/error.h"

#include <stdint.h>

typedef struct {
    char **paths;
    int64_t count, capacity;
} FileList;

// In natural order. Leaves the list empty when `name` is one file or no pattern; fails when nothing matches.
bool file_list_expand(FileList *list, const char *name, const Notes *notes, Error *error);
void file_list_free(FileList *list);

#endif
