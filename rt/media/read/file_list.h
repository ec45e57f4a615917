// The images or clips that a folder, a numbered name or a glob stands for.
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
// Likewise the clips, by their endings. False unless the name stands for some, and for no image.
bool file_list_clips(FileList *list, const char *name);
bool file_list_add(FileList *list, const char *path, Error *error);
void file_list_free(FileList *list);

#endif
