// The readers behind array_read. Each reads from the start of `file`, calls it `name` in messages, and leaves
// `cells` for the caller to free even when it fails. The array is zeroed but for `wide`.
#ifndef VPI_RT_MEDIA_ARRAYS_ARRAY_FORMATS_H
#define VPI_RT_MEDIA_ARRAYS_ARRAY_FORMATS_H

#include "rt/media/arrays/array_file.h"

#include <stdio.h>

bool array_read_npy(FILE *file, const char *name, ArrayData *array, Error *error);
bool array_read_csv(FILE *file, const char *name, ArrayData *array, const Notes *notes, Error *error);
bool array_read_cube(FILE *file, const char *name, ArrayData *array, const Notes *notes, Error *error);

static inline int64_t array_cell_count(const ArrayData *array) {
    return array->size[0] * array->size[1] * array->size[2] * array->size[3];
}

#endif
