// Arrays as files: .npy and .csv both ways, and .cube colour tables for reading.
#ifndef VPI_RT_MEDIA_ARRAYS_ARRAY_FILE_H
#define VPI_RT_MEDIA_ARRAYS_ARRAY_FILE_H

#include "lang/dtype.h"
#include "rt/media/write/writer.h"

// Dense, with the first index running fastest.
typedef struct {
    int rank;        // 1 to 4
    int64_t size[4]; // 1 past the rank
    bool is_float;
    bool wide;   // the cells have 64 bits, rather than 32
    Dtype dtype; // for writing: what the file holds, where it has a choice
    void *cells;
} ArrayData;

// Whether the name ends as an array file's does.
bool array_path(const char *path);
// Of those, a .npy.
bool array_path_may_be_image(const char *path);
// The path is one that array_path accepts. The caller frees `cells`, which are `wide` if that is asked for
// and the format has such numbers.
bool array_read(const char *path, bool wide, ArrayData *array, const Notes *notes, Error *error);

typedef struct ArrayWriter ArrayWriter;

// When `stacked`, each array put is one more entry of a new, slowest dimension, and is not kept in memory.
ArrayWriter *array_writer_open(const char *path, bool stacked, const WriterOptions *options, Error *error);
bool array_writer_put(ArrayWriter *writer, const ArrayData *array, Error *error);
// As writer_finish and writer_close.
bool array_writer_finish(ArrayWriter *writer, Error *error);
bool array_writer_close(ArrayWriter *writer, WriteEnding ending, Error *error);

#endif
