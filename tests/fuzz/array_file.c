// libFuzzer: any bytes are refused with a message, or give an array of a sound shape.
// The first byte picks the format, and whether cells of 64 bits are asked for.
#include "lang/limits.h"
#include "rt/media/arrays/array_formats.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_array(const ArrayData *array, size_t file_size) {
    if (array->rank < 1 || array->rank > LIMIT_ARRAY_RANK) abort();
    for (int d = 0; d < LIMIT_ARRAY_RANK; d++)
        if (array->size[d] < 1 || (d >= array->rank && array->size[d] != 1)) abort();
    if ((size_t)array_cell_count(array) > file_size) abort();
    volatile char last = ((const char *)array->cells)[array_cell_count(array) * (array->wide ? 8 : 4) - 1];
    (void)last;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    FILE *file = size > 1 ? fmemopen((void *)(bytes + 1), size - 1, "rb") : NULL;
    if (!file) return 0;
    ArrayData array = {.wide = bytes[0] / 3 % 2};
    Error error = {""};
    if (bytes[0] % 3 == 0   ? array_read_npy(file, "name", &array, &error)
        : bytes[0] % 3 == 1 ? array_read_csv(file, "name", &array, &(Notes){0}, &error)
                            : array_read_cube(file, "name", &array, &(Notes){0}, &error))
        check_array(&array, size);
    else if (!error.message[0])
        abort();
    free(array.cells);
    fclose(file);
    return 0;
}
