// Colour tables in Adobe's .cube format, with the keywords that DaVinci Resolve adds.
#include "rt/media/arrays/array_formats.h"
#include "rt/media/arrays/cell_reader.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SIDE = 256, MOST_CURVE = 65536 };

// Black and white in video range, on 10 bits.
static const float VIDEO_BLACK = 64.0f / 1023, VIDEO_SPAN = 876.0f / 1023;

typedef struct {
    LineReader lines;
    const Notes *notes;
    int side;
    bool curves; // one for each channel, rather than a cube
    float low[3], high[3];
    bool video_in, video_out;
} Cube;

static bool complain(const Cube *cube, const char *what) {
    return lines_fail(&cube->lines, cube->lines.number, 0, "%s", what);
}

// They are the rest of the row.
static bool read_numbers(const Cube *cube, Row *row, float *values, int count) {
    for (int i = 0; i < count; i++) {
        if (!row_next(row)) return complain(cube, "a number is missing");
        if (!cell_number(row->cell, &values[i]) || !isfinite(values[i]))
            return cell_refuse(&cube->lines, cube->lines.number, row);
    }
    return !row_next(row) || complain(cube, "there is too much on this line");
}

static bool read_size(Cube *cube, Row *row, bool curves) {
    float size = 0;
    if (cube->side)
        return complain(
            cube, curves == cube->curves
                      ? "the size is given twice"
                      : "a 1-D table before a 3-D one is not supported; save each in a file of its own");
    if (!read_numbers(cube, row, &size, 1)) return false;
    if (size < 2 || size > (curves ? MOST_CURVE : MOST_SIDE) || size != floorf(size))
        return complain(cube, curves ? "LUT_1D_SIZE must be a whole number from 2 to 65536"
                                     : "LUT_3D_SIZE must be a whole number from 2 to 256");
    cube->side = (int)size, cube->curves = curves;
    return true;
}

static bool read_range(Cube *cube, Row *row) {
    float ends[2] = {0};
    if (!read_numbers(cube, row, ends, 2)) return false;
    for (int c = 0; c < 3; c++) cube->low[c] = ends[0], cube->high[c] = ends[1];
    return true;
}

static bool read_keyword(Cube *cube, Row *row) {
    row_next(row);
    const char *word = row->cell;
    if (strcmp(word, "LUT_1D_SIZE") == 0 || strcmp(word, "LUT_3D_SIZE") == 0)
        return read_size(cube, row, word[4] == '1');
    if (strcmp(word, "LUT_1D_INPUT_RANGE") == 0 || strcmp(word, "LUT_3D_INPUT_RANGE") == 0)
        return read_range(cube, row);
    if (strcmp(word, "DOMAIN_MIN") == 0) return read_numbers(cube, row, cube->low, 3);
    if (strcmp(word, "DOMAIN_MAX") == 0) return read_numbers(cube, row, cube->high, 3);
    if (strcmp(word, "LUT_IN_VIDEO_RANGE") == 0)
        cube->video_in = true;
    else if (strcmp(word, "LUT_OUT_VIDEO_RANGE") == 0)
        cube->video_out = true;
    else if (strncmp(word, "TITLE", strlen("TITLE")) != 0)
        notes_say(cube->notes, "%s:%lld: the unknown keyword `%.40s` is ignored", cube->lines.name,
                  (long long)cube->lines.number, word);
    return true;
}

static float from_video_range(float value) {
    return (value - VIDEO_BLACK) / VIDEO_SPAN;
}

// Where the inputs do not run from 0 to 1, three more channels hold the colour that each entry is for.
static bool make_array(Cube *cube, ArrayData *array) {
    bool usual = true;
    for (int c = 0; c < 3; c++) {
        if (cube->video_in)
            cube->low[c] = from_video_range(cube->low[c]), cube->high[c] = from_video_range(cube->high[c]);
        if (!(cube->low[c] < cube->high[c]) || !isfinite(cube->high[c] - cube->low[c]))
            return error_set(cube->lines.error, "%s: the domain's minimum must be below its maximum",
                             cube->lines.name);
        usual = usual && cube->low[c] == 0 && cube->high[c] == 1;
    }
    int64_t side = cube->side, depth = cube->curves ? 1 : side;
    *array = (ArrayData){.rank = 4, .size = {side, depth, depth, usual ? 3 : 6}, .is_float = true};
    array->cells = malloc((size_t)array_cell_count(array) * sizeof(float));
    return array->cells || complain(cube, "out of memory");
}

static void store(const Cube *cube, ArrayData *array, int64_t entry, const float colour[3]) {
    float *cells = array->cells;
    int64_t entries = array_cell_count(array) / array->size[3], rest = entry;
    for (int c = 0; c < 3; c++) {
        cells[c * entries + entry] = cube->video_out ? from_video_range(colour[c]) : colour[c];
        if (array->size[3] == 3) continue;
        float part = (float)(rest % cube->side) / (float)(cube->side - 1);
        cells[(3 + c) * entries + entry] = cube->low[c] * (1 - part) + cube->high[c] * part;
        if (!cube->curves) rest /= cube->side;
    }
}

static bool read_cube(Cube *cube, ArrayData *array) {
    LineReader *lines = &cube->lines;
    int64_t count = 0, entries = 0;
    while (lines_next(lines)) {
        Row row = {.at = text_string(&lines->line), .separator = ' '};
        if (!count && isupper((unsigned char)row.at[strspn(row.at, " \t")])) {
            if (!read_keyword(cube, &row)) return false;
            entries = cube->curves ? cube->side : (int64_t)cube->side * cube->side * cube->side;
            continue;
        }
        float colour[3] = {0};
        if (!entries) return complain(cube, "expected LUT_3D_SIZE or LUT_1D_SIZE before the colours");
        if (count == entries) return complain(cube, "there are more colours than the size calls for");
        if (!read_numbers(cube, &row, colour, 3) || (!count && !make_array(cube, array))) return false;
        store(cube, array, count++, colour);
    }
    if (lines->failed) return false;
    if (!entries) return error_set(lines->error, "%s: it has no LUT_3D_SIZE or LUT_1D_SIZE", lines->name);
    return count == entries || error_set(lines->error, "%s: cut short: it has %lld of %lld colours",
                                         lines->name, (long long)count, (long long)entries);
}

bool array_read_cube(FILE *file, const char *name, ArrayData *array, const Notes *notes, Error *error) {
    *array = (ArrayData){0};
    Cube cube = {.lines = {.file = file, .name = name, .error = error}, .notes = notes, .high = {1, 1, 1}};
    bool ok = read_cube(&cube, array);
    text_free(&cube.lines.line);
    return ok;
}
