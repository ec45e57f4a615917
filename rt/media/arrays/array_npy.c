#include "rt/media/arrays/array_npy.h"

#include "lang/limits.h"
#include "rt/media/arrays/array_formats.h"
#include "rt/media/small_float.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_HEADER = 1 << 14, CHUNK_CELLS = 1 << 12 };

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t\n");
}

// The header is a Python dictionary. Returns what follows the key and its colon, or NULL.
static const char *find_value(const char *header, const char *key) {
    const char *found = strstr(header, key);
    if (!found) return NULL;
    found += strlen(key);
    if (*found != '\'' && *found != '"') return NULL;
    found = skip_spaces(found + 1);
    return *found == ':' ? skip_spaces(found + 1) : NULL;
}

static bool parse_type(const char *text, NpyType *type) {
    if (strlen(text) < 5 || !strchr("'\"", text[0]) || text[4] != text[0] || !strchr("<>|=", text[1]))
        return false;
    type->big_endian = text[1] == '>';
    type->kind = text[2];
    type->size = text[3] - '0';
    if (type->kind == 'b') return type->size == 1;
    return strchr("iuf", type->kind) && strchr(type->kind == 'f' ? "248" : "1248", text[3]);
}

static bool parse_shape(const char *text, const char *name, ArrayData *array, Error *error) {
    int64_t sizes[LIMIT_ARRAY_RANK], cells = 1;
    int rank = 0;
    for (text = skip_spaces(text + 1); *text != ')'; text = skip_spaces(text + (*text == ','))) {
        if (*text < '0' || *text > '9')
            return error_set(error, "%s: the shape in its header is damaged", name);
        if (rank == LIMIT_ARRAY_RANK)
            return error_set(error, "%s: an array has at most %d dimensions", name, LIMIT_ARRAY_RANK);
        char *end;
        int64_t size = sizes[rank++] = strtoll(text, &end, 10);
        if (size == 0) return error_set(error, "%s: the array is empty", name);
        if (size > LIMIT_ARRAY_CELLS / cells)
            return error_set(error, "%s: too large: an array has at most %d cells", name, LIMIT_ARRAY_CELLS);
        cells *= size;
        text = skip_spaces(end + (*end == 'L'));
    }
    array->rank = rank ? rank : 1;
    for (int i = 0; i < rank; i++) array->size[i] = sizes[rank - 1 - i];
    return true;
}

bool npy_read_header(FILE *file, const char *name, NpyType *type, ArrayData *array, Error *error) {
    unsigned char start[12] = {0};
    if (fread(start, 1, 10, file) != 10 || memcmp(start, "\x93NUMPY", 6) != 0)
        return error_set(error, "%s: not a NumPy array file", name);
    if (start[6] < 1 || start[6] > 3) return error_set(error, "%s: unknown .npy version %d", name, start[6]);
    bool ok = start[6] == 1 || fread(start + 10, 1, 2, file) == 2;
    size_t length = start[8] | (size_t)start[9] << 8 | (size_t)start[10] << 16 | (size_t)start[11] << 24;
    char header[MOST_HEADER];
    if (!ok || length >= sizeof header || fread(header, 1, length, file) != length)
        return error_set(error, "%s: its header is damaged", name);
    header[length] = '\0';

    const char *descr = find_value(header, "descr"), *order = find_value(header, "fortran_order");
    const char *shape = find_value(header, "shape");
    if (!descr || !order || !shape || *shape != '(' || (*order != 'T' && *order != 'F'))
        return error_set(error, "%s: its header is damaged", name);
    if (!parse_type(descr, type))
        return error_set(error, "%s: its cells must be booleans, integers or floats of up to 64 bits", name);
    type->fortran_order = *order == 'T';
    array->is_float = type->kind == 'f';
    return parse_shape(shape, name, array, error);
}

bool npy_convert_cell(const unsigned char *bytes, NpyType type, bool wide, void *cell) {
    uint64_t bits = 0;
    for (int i = 0; i < type.size; i++) bits = bits << 8 | bytes[type.big_endian ? i : type.size - 1 - i];
    if (type.kind == 'f') {
        double real;
        float single;
        memcpy(&real, &bits, sizeof real);
        memcpy(&single, &bits, sizeof single);
        if (type.size != 4) single = type.size == 2 ? small_float((uint32_t)bits, 5, 10) : (float)real;
        if (type.size != 8) real = (double)single;
        memcpy(cell, wide ? (void *)&real : &single, wide ? sizeof real : sizeof single);
        return true;
    }
    bool negative = type.kind == 'i' && (bytes[type.big_endian ? 0 : type.size - 1] & 0x80);
    if (negative && type.size < 8) bits |= UINT64_MAX << 8 * type.size;
    memcpy(cell, &bits, wide ? sizeof(int64_t) : sizeof(int32_t));
    return (negative ? ~bits : bits) <= (wide ? INT64_MAX : INT32_MAX);
}

// In Fortran order, the last of our indexes runs fastest in the file.
static int64_t transposed_place(const ArrayData *array, int64_t number) {
    int64_t place = 0;
    for (int d = array->rank - 1; d >= 0; d--) {
        place = place * array->size[d] + number % array->size[d];
        number /= array->size[d];
    }
    return place;
}

// A pipe cannot tell, and is taken at its word.
static bool has_bytes(FILE *file, int64_t count) {
    long here = ftell(file);
    if (here < 0 || fseek(file, 0, SEEK_END) != 0) return true;
    long end = ftell(file);
    return fseek(file, here, SEEK_SET) == 0 && end - here >= count;
}

bool array_read_npy(FILE *file, const char *name, ArrayData *array, Error *error) {
    *array = (ArrayData){.size = {1, 1, 1, 1}, .wide = array->wide};
    int held = array->wide ? 8 : 4;
    NpyType type = {0};
    if (!npy_read_header(file, name, &type, array, error)) return false;
    int64_t count = array_cell_count(array), done = 0;
    if (has_bytes(file, count * type.size)) {
        array->cells = malloc((size_t)(count * held));
        if (!array->cells) return error_set(error, "%s: out of memory", name);
    }
    while (array->cells && done < count) {
        unsigned char chunk[CHUNK_CELLS * 8];
        size_t wanted = (size_t)(count - done < CHUNK_CELLS ? count - done : CHUNK_CELLS);
        if (fread(chunk, (size_t)type.size, wanted, file) != wanted) break;
        for (size_t i = 0; i < wanted; i++, done++) {
            int64_t place = type.fortran_order ? transposed_place(array, done) : done;
            if (!npy_convert_cell(chunk + i * (size_t)type.size, type, array->wide,
                                  (char *)array->cells + place * held))
                return error_set(error, "%s: cell %lld does not fit a %d-bit integer%s", name,
                                 (long long)done, 8 * held,
                                 array->wide ? "" : "; declare the input (int64 array)");
        }
    }
    return done == count ||
           error_set(error, "%s: cut short: its header promises %lld cells", name, (long long)count);
}

int npy_cell_bytes(const ArrayData *array) {
    return array->wide ? 8 : dtype_bytes(array->dtype);
}

void npy_make_header(char header[NPY_HEADER_SIZE], const ArrayData *array, int64_t stacked) {
    enum { START = 10 };
    char text[NPY_HEADER_SIZE];
    int length = snprintf(text, sizeof text, "{'descr': '%s%d', 'fortran_order': False, 'shape': (",
                          array->is_float                ? "<f"
                          : array->dtype == DTYPE_UINT8  ? "|u"
                          : array->dtype == DTYPE_UINT16 ? "<u"
                                                         : "<i",
                          npy_cell_bytes(array));
    for (int d = array->rank - (stacked < 0); d >= 0; d--)
        length += snprintf(text + length, sizeof text - (size_t)length, "%lld, ",
                           (long long)(d == array->rank ? stacked : array->size[d]));
    memcpy(header, (char[]){'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, (char)(NPY_HEADER_SIZE - START), 0},
           START);
    snprintf(header + START, NPY_HEADER_SIZE - START, "%.*s%-*s", length, text,
             NPY_HEADER_SIZE - START - 1 - length, "), }");
    header[NPY_HEADER_SIZE - 1] = '\n';
}
