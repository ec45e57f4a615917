// The parts of NumPy's file format that arrays and images share.
#ifndef VPI_RT_MEDIA_ARRAYS_ARRAY_NPY_H
#define VPI_RT_MEDIA_ARRAYS_ARRAY_NPY_H

#include "rt/media/arrays/array_file.h"

#include <stdio.h>

// A written header is always this long, so that the count of a stack can be put right at the end.
enum { NPY_HEADER_SIZE = 192 };

typedef struct {
    char kind; // b, i, u or f
    int size;
    bool big_endian, fortran_order;
} NpyType;

// Fills in all of the array but its cells, and leaves the file at the first of them.
bool npy_read_header(FILE *file, const char *name, NpyType *type, ArrayData *array, Error *error);
// To an integer or a float, as the type is, of 32 bits unless `wide`. False when an integer does not fit.
bool npy_convert_cell(const unsigned char *bytes, NpyType type, bool wide, void *cell);

// The bytes of each cell that is written.
int npy_cell_bytes(const ArrayData *array);
// `stacked` is the size of one more, slowest dimension, or negative for none.
void npy_make_header(char header[NPY_HEADER_SIZE], const ArrayData *array, int64_t stacked);

#endif
