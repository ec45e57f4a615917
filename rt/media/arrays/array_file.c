#include "lang/base/text.h"
#include "rt/media/arrays/array_formats.h"
#include "rt/media/arrays/array_npy.h"
#include "rt/media/write/output_file.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { TEXT_BATCH = 1 << 16 };

struct ArrayWriter {
    char *path;
    Notes notes;
    OutputFile file;
    bool stacked, csv;
    ArrayData shape; // of the first array; no cells
    int64_t count;
    bool failed;
    Error error;
};

static bool ends_in(const char *path, const char *extension) {
    return strcasecmp(path_extension(path), extension) == 0;
}

bool array_path(const char *path) {
    return ends_in(path, "npy") || ends_in(path, "csv") || ends_in(path, "cube");
}

bool array_read(const char *path, bool wide, ArrayData *array, const Notes *notes, Error *error) {
    *array = (ArrayData){.wide = wide};
    FILE *file = fopen(path, "rbe");
    if (!file) return error_set(error, "%s: %s", path, strerror(errno));
    int first = getc(file);
    bool ok = false;
    if (first == EOF || ungetc(first, file) == EOF)
        error_set(error, "%s: the file is empty", path);
    else if (ends_in(path, "npy"))
        ok = array_read_npy(file, path, array, error);
    else if (ends_in(path, "cube"))
        ok = array_read_cube(file, path, array, notes, error);
    else
        ok = array_read_csv(file, path, array, notes, error);
    if (ferror(file)) ok = error_set(error, "%s: cannot read: %s", path, strerror(errno));
    fclose(file);
    if (ok) return true;
    free(array->cells);
    *array = (ArrayData){0};
    return false;
}

ArrayWriter *array_writer_open(const char *path, bool stacked, const WriterOptions *options, Error *error) {
    if (!ends_in(path, "npy") && !ends_in(path, "csv")) {
        error_set(error, "%s: an array is written as .npy or .csv", path);
        return NULL;
    }
    ArrayWriter *writer = calloc(1, sizeof *writer);
    if (writer) writer->path = strdup(path);
    if (!writer || !writer->path) {
        error_set(error, "out of memory");
    } else if (output_open(&writer->file, writer->path, options->stop, error)) {
        writer->stacked = stacked;
        writer->csv = ends_in(path, "csv");
        writer->notes = options->notes;
        if (!stacked || writer->csv || !writer->file.is_stream) return writer;
        error_set(error, "%s: a stack of arrays cannot go to a pipe as .npy; use .csv", path);
    }
    array_writer_close(writer, WRITE_DISCARD, error);
    return NULL;
}

static bool write_npy_header(ArrayWriter *writer, Error *error) {
    char header[NPY_HEADER_SIZE];
    npy_make_header(header, &writer->shape, writer->stacked ? writer->count : -1);
    return output_write(&writer->file, header, sizeof header, error);
}

static bool write_npy_cells(ArrayWriter *writer, const ArrayData *array, Error *error) {
    enum { BATCH = 4096 };
    int64_t count = array_cell_count(array);
    for (int64_t done = 0; done < count; done += BATCH) {
        union {
            float floats[BATCH];
            double doubles[BATCH];
            char bytes[BATCH * sizeof(double)];
        } batch;
        size_t length = (size_t)(count - done < BATCH ? count - done : BATCH);
        size_t held = array->wide ? 8 : 4, size = (size_t)npy_cell_bytes(array);
        memcpy(batch.bytes, (const char *)array->cells + (size_t)done * held, length * held);
        for (size_t i = 0; size < held && i < length * size; i++)
            batch.bytes[i] = batch.bytes[i / size * held + i % size];
        // Processors differ in the bits of the NaNs that they make.
        for (size_t i = 0; array->is_float && i < length; i++) {
            if (array->wide && isnan(batch.doubles[i])) batch.doubles[i] = NAN;
            if (!array->wide && isnan(batch.floats[i])) batch.floats[i] = NAN;
        }
        if (!output_write(&writer->file, batch.bytes, length * size, error)) return false;
    }
    return true;
}

static void add_cell(Text *text, const ArrayData *array, int64_t i) {
    size_t start = text->length;
    if (array->is_float && array->wide)
        text_add_double(text, ((const double *)array->cells)[i]);
    else if (array->is_float)
        text_add_float(text, ((const float *)array->cells)[i]);
    else
        text_format(text, "%lld",
                    array->wide ? ((const long long *)array->cells)[i] : ((const int32_t *)array->cells)[i]);
    if (array->is_float) text_keep_fraction(text, start);
}

static bool write_csv(ArrayWriter *writer, const ArrayData *array, Error *error) {
    Text text = {0};
    int64_t count = array_cell_count(array);
    bool ok = true;
    for (int64_t i = 0; ok && i < count; i++) {
        add_cell(&text, array, i);
        text_add(&text, (i + 1) % array->size[0] ? "," : "\n");
        if (text.length < TEXT_BATCH && i + 1 < count) continue;
        ok = text.failed ? error_set(error, "out of memory")
                         : output_write(&writer->file, text.chars, text.length, error);
        text_clear(&text);
    }
    text_free(&text);
    return ok;
}

static bool put(ArrayWriter *writer, const ArrayData *array, Error *error) {
    ArrayData *shape = &writer->shape;
    if (writer->count++ == 0) {
        *shape = *array;
        shape->cells = NULL;
        if (writer->csv && array->rank + writer->stacked > 2)
            notes_say(&writer->notes, "%s: all rows follow one another; .npy would keep the %d dimensions",
                      writer->path, array->rank + writer->stacked);
        if (!writer->csv && !write_npy_header(writer, error)) return false;
    } else if (!writer->stacked) {
        return error_set(error, "%s: it can hold only one array", writer->path);
    } else if (memcmp(shape->size, array->size, sizeof shape->size) != 0 ||
               shape->is_float != array->is_float) {
        return error_set(error, "%s: array %lld differs in size from the first, so they cannot be stacked",
                         writer->path, (long long)writer->count - 1);
    }
    return writer->csv ? write_csv(writer, array, error) : write_npy_cells(writer, array, error);
}

static bool report(const ArrayWriter *writer, Error *error) {
    if (writer->failed) *error = writer->error;
    return !writer->failed;
}

bool array_writer_put(ArrayWriter *writer, const ArrayData *array, Error *error) {
    writer->failed = writer->failed || !put(writer, array, &writer->error);
    return report(writer, error);
}

static bool finish(ArrayWriter *writer, Error *error) {
    if (!writer->count) return error_set(error, "%s: there is no array to write", writer->path);
    if (writer->csv || !writer->stacked) return true;
    if (lseek(writer->file.descriptor, 0, SEEK_SET) == 0) return write_npy_header(writer, error);
    return error_set(error, "%s: cannot write: %s", writer->path, strerror(errno));
}

bool array_writer_finish(ArrayWriter *writer, Error *error) {
    writer->failed = writer->failed || !finish(writer, &writer->error);
    return report(writer, error);
}

bool array_writer_close(ArrayWriter *writer, WriteEnding ending, Error *error) {
    if (!writer) return true;
    if (ending == WRITE_PARTIAL && !writer->count) ending = WRITE_DISCARD;
    bool ok = ending == WRITE_DISCARD || array_writer_finish(writer, error);
    ok = output_close(&writer->file, ok ? ending : WRITE_DISCARD, &writer->notes, error) && ok;
    free(writer->path);
    free(writer);
    return ok;
}

bool array_path_may_be_image(const char *path) {
    return ends_in(path, "npy");
}
