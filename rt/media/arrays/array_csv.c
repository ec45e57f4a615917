// Numbers in rows, as spreadsheets, pandas and people write them. What can be read in two ways is refused, or
// the choice is named in a note.
#include "lang/limits.h"
#include "rt/media/arrays/array_formats.h"
#include "rt/media/arrays/cell_reader.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char DIGITS[] = "0123456789";

typedef union {
    int32_t whole;
    float real;
} Cell;

typedef union {
    int64_t whole;
    double real;
} WideCell;

// A line of 0 is nowhere.
typedef struct {
    int64_t line, column;
} Place;

// The first line, cut by the separator of the second.
typedef struct {
    int64_t line; // 0 when there is no heading
    int64_t first_column, last_column, names, numbers;
    int64_t gaps; // names that may stand for a missing number, such as n/a
    bool starts_with_name;
    bool counts;     // its numbers count up by one
    bool has_figure; // a number is one of its cells, or a word in one
    float first_number;
} Heading;

typedef struct {
    LineReader lines;
    const Notes *notes;
    ArrayData *array;
    int64_t count, capacity;
    char separator;
    Heading heading;
    bool labelled; // each row starts with its name
    int64_t first_column, columns;
    Place first_row_end; // its last cell, which may be empty
    // The first of each.
    Place too_large, point, comma;
    bool has_fraction;
    bool comma_is_decimal; // some comma cannot be one between thousands
    bool has_plain_row;    // some row cannot be a single number with commas in it
} CsvReader;

static void mark(Place *place, int64_t line, int64_t column) {
    if (!place->line) *place = (Place){line, column};
}

static bool add_cell(CsvReader *table, int64_t line, const Row *row, const char *word, float value) {
    ArrayData *array = table->array;
    if (table->count == LIMIT_ARRAY_CELLS)
        return lines_fail(&table->lines, line, 0, "too many numbers for an array");
    if (table->count == table->capacity) {
        table->capacity = table->capacity ? table->capacity * 2 : 256;
        void *grown =
            realloc(array->cells, (size_t)table->capacity * (array->wide ? sizeof(WideCell) : sizeof(Cell)));
        if (!grown) return lines_fail(&table->lines, line, 0, "out of memory");
        array->cells = grown;
    }
    Cell *cells = array->cells;
    WideCell *wide = array->cells;
    char *end;
    errno = 0;
    long long whole = strtoll(word, &end, 10);
    bool too_large = !*end && (array->wide ? errno == ERANGE : whole < INT32_MIN || whole > INT32_MAX);
    table->has_fraction |= *end != '\0';
    if (too_large) mark(&table->too_large, line, row->column);
    if ((*end || too_large) && !array->is_float) {
        for (int64_t i = 0; array->wide && i < table->count; i++) wide[i].real = (double)wide[i].whole;
        for (int64_t i = 0; !array->wide && i < table->count; i++) cells[i].real = (float)cells[i].whole;
        array->is_float = true;
    }
    if (array->wide)
        wide[table->count++] =
            array->is_float ? (WideCell){.real = strtod(word, NULL)} : (WideCell){.whole = whole};
    else
        cells[table->count++] = array->is_float ? (Cell){.real = value} : (Cell){.whole = (int32_t)whole};
    return true;
}

// Whether the first comma could stand between thousands.
static bool groups_thousands(const char *number) {
    number += strspn(number, "+-");
    size_t before = strspn(number, DIGITS);
    return before >= 1 && before <= 3 && *number != '0' && number[before] == ',' &&
           strspn(number + before + 1, DIGITS) == 3;
}

// A comma is a decimal mark where it cannot be the separator.
static bool read_number(CsvReader *table, int64_t line, const Row *row) {
    float value;
    if (cell_number(row->cell, &value)) {
        if (strchr(row->cell, '.')) mark(&table->point, line, row->column);
        return add_cell(table, line, row, row->cell, value);
    }
    char word[sizeof row->cell], *comma = strchr(memcpy(word, row->cell, sizeof word), ',');
    if (comma) *comma = '.';
    if (!comma || !isdigit((unsigned char)comma[1]) || !cell_number(word, &value) ||
        !(row->quoted || row->separator == ';' || row->separator == '\t'))
        return cell_refuse(&table->lines, line, row);
    mark(&table->comma, line, row->column);
    table->comma_is_decimal |= !groups_thousands(row->cell);
    return add_cell(table, line, row, word, value);
}

// As 3,25 and 1,234,567.5 are.
static bool is_one_number(const char *text) {
    text += strspn(text, " +-");
    const char *at = text + strspn(text, DIGITS);
    if (groups_thousands(text)) {
        while (*at == ',' && strspn(at + 1, DIGITS) == 3) at += 4;
        if (*at == '.') at += 1 + strspn(at + 1, DIGITS);
    } else if (*at == ',') {
        at += 1 + strspn(at + 1, DIGITS);
    }
    return !at[strspn(at, " \t")];
}

static bool refuse_hole(const CsvReader *table, int64_t line, int64_t column) {
    return lines_fail(&table->lines, line, column, "a number is missing: the cell is empty");
}

static Row start_row(CsvReader *table, const char *text) {
    // Tabs and spaces may change from line to line.
    if (table->separator != ',' && table->separator != ';') {
        char own = row_separator(text);
        table->separator = (char)(table->columns && (own == ',' || own == ';') ? ' ' : own);
    }
    return (Row){.at = text, .separator = table->separator};
}

// Empty columns to the left and the right of all the numbers are margins.
static bool read_row(CsvReader *table, int64_t line, const char *text) {
    Row row = start_row(table, text);
    int64_t before = table->count, first = table->first_column;
    while (row_next(&row)) {
        if (table->labelled && row.column < table->heading.first_column) continue;
        if (!first) first = row.column;
        if (row.column < first) return refuse_hole(table, table->first_row_end.line, row.column);
        if (row.column != first + table->count - before)
            return refuse_hole(table, line, first + table->count - before);
        if (!read_number(table, line, &row)) return false;
    }
    int64_t found = table->count - before;
    if (!table->columns) table->columns = found, table->first_column = first;
    mark(&table->first_row_end, line, row.column);
    if (!found || (found < table->columns && row.column >= first + found))
        return refuse_hole(table, line, first + found);
    if (found > table->columns && first + found - 1 <= table->first_row_end.column)
        return refuse_hole(table, table->first_row_end.line, first + table->columns);
    if (found != table->columns)
        return lines_fail(&table->lines, line, 0,
                          "expected %lld numbers as in the rows above, and found %lld",
                          (long long)table->columns, (long long)found);
    table->has_plain_row = table->has_plain_row || !is_one_number(text);
    return true;
}

static bool stands_for_a_number(const char *cell) {
    static const char *const words[] = {"-",    "--",  "?",       "na",   "n/a",   "n.a.",   "<na>",  "null",
                                        "none", "nil", "missing", "true", "false", "\u2014", "\u221E"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strcasecmp(cell, words[i]) == 0) return true;
    return *cell == '#' || strncmp(cell, "Err:", 4) == 0;
}

// 12%, (7), $5 and full-width digits are numbers in another dress. In UTF-8, what starts with 0xC2, 0xE2 or
// 0xEF is signs, punctuation and full-width forms.
static bool is_name(const char *cell) {
    for (const unsigned char *at = (const unsigned char *)cell; *at; at++)
        if (isalpha(*at) || (*at > 0xC2 && *at != 0xE2 && *at != 0xEF)) return true;
    return !strpbrk(cell, DIGITS) && !strstr(cell, "\xEF\xBC");
}

static bool has_figure(const char *name) {
    float value;
    for (Row words = {.at = name, .separator = ' '}; row_next(&words);)
        if (cell_number(words.cell, &value)) return true;
    return false;
}

static Heading parse_heading(const char *text, char separator) {
    Heading heading = {.counts = true};
    for (Row row = {.at = text, .separator = separator}; row_next(&row);) {
        float value = 0;
        bool first = !heading.first_column, number = cell_number(row.cell, &value);
        bool name = !number && is_name(row.cell) && !(first && strchr("+-.0123456789", row.cell[0]));
        if (first) heading.first_column = row.column, heading.starts_with_name = name;
        heading.last_column = row.column;
        heading.gaps += name && stands_for_a_number(row.cell);
        heading.has_figure |= !name || has_figure(row.cell);
        heading.names += name;
        if (name) continue;
        if (!heading.numbers) heading.first_number = value;
        heading.counts &= number && value == heading.first_number + (float)heading.numbers;
        heading.numbers++;
    }
    return heading;
}

// Numbers may name columns if most names are words, or if they count the columns or the years.
static bool is_plain(const Heading *heading) {
    float from = heading->first_number;
    bool series =
        heading->counts && heading->numbers > 1 && (from == 0 || from == 1 || (from >= 1900 && from < 2100));
    if (!heading->numbers) return heading->names > heading->gaps;
    return heading->starts_with_name && !heading->gaps && (heading->names > heading->numbers || series);
}

// pandas and R write each row's name first, under an empty corner. Unnamed, both count from 0.
static bool has_labels(const Heading *heading, const char *below, char separator) {
    Row row = {.at = below, .separator = separator};
    if (!row_next(&row) || row.column != heading->first_column - 1) return false;
    return is_plain(heading) ||
           (!heading->names && heading->counts && heading->first_number == 0 && strcmp(row.cell, "0") == 0);
}

// `below` is the next line, or NULL.
static bool read_first_line(CsvReader *table, int64_t line, const char *text, const char *below) {
    char separator = table->separator;
    if (!separator) separator = row_separator(below ? below : text);
    Heading heading = parse_heading(text, separator);
    table->labelled = below && has_labels(&heading, below, separator);
    if (table->labelled || is_plain(&heading)) {
        table->heading = heading;
        table->heading.line = line;
        return true;
    }
    if (read_row(table, line, text)) return true;
    if (!heading.starts_with_name) return false;
    return error_set(table->lines.error, "%s; if the line is a heading, start it with `# `",
                     table->lines.error->message);
}

static bool read_rows(CsvReader *table) {
    LineReader *lines = &table->lines;
    if (!lines_next(lines)) return !lines->failed;
    const char *text = text_string(&lines->line);
    // Excel's own way to name the separator.
    if (strncasecmp(text, "sep=", 4) == 0 && lines->line.length == 5 && strchr(",;\t", text[4])) {
        if (text[4] != '\t') table->separator = text[4];
        if (!lines_next(lines)) return !lines->failed;
    }
    Text first = lines->line;
    int64_t line = lines->number;
    lines->line = (Text){0};
    bool more = lines_next(lines);
    bool ok = !lines->failed &&
              read_first_line(table, line, text_string(&first), more ? text_string(&lines->line) : NULL);
    text_free(&first);
    for (; ok && more; more = ok && lines_next(lines)) {
        text = text_string(&lines->line);
        ok = read_row(table, lines->number, text);
        if (ok || table->columns || parse_heading(text, table->separator).numbers) continue;
        error_set(lines->error, "%s; a heading is one line, so start any others with `# `",
                  lines->error->message);
    }
    return ok && !lines->failed;
}

static bool check_commas(const CsvReader *table) {
    const LineReader *lines = &table->lines;
    Place comma = table->comma;
    if (comma.line && table->point.line)
        return lines_fail(
            lines, comma.line, comma.column,
            "this number has a comma, and one on line %lld a point; write decimals with a point, "
            "and do not group digits",
            (long long)table->point.line);
    if (comma.line && !table->comma_is_decimal)
        return lines_fail(lines, comma.line, comma.column,
                          "the comma may mark decimals or thousands; write decimals with a point, and do not "
                          "group digits");
    if (table->heading.line && table->heading.last_column == 1 && table->separator == ',' &&
        table->columns > 1 && !table->has_plain_row)
        return lines_fail(
            lines, table->heading.line, 0,
            "the heading names one column, so the commas below may be inside the numbers; write "
            "decimals with a point, or name all %lld columns",
            (long long)table->columns);
    return true;
}

static bool check_heading(const CsvReader *table) {
    const Heading *heading = &table->heading;
    const char *name = table->lines.name;
    long long line = heading->line, named = heading->names + heading->numbers;
    int64_t last = table->first_column + table->columns - 1;
    // Between blanks a name may be several words, and a lone name is a title.
    bool aligned = line && table->separator && table->separator != ' ' && named > 1;
    if (aligned && named > table->columns && table->separator != '\t')
        return lines_fail(&table->lines, line,
                          heading->first_column < table->first_column ? heading->first_column : last + 1,
                          "the heading names this column, but it has no numbers");
    if (table->labelled)
        notes_say(table->notes, "%s: the first column has no heading, so it is left out as the rows' names",
                  name);
    else if (aligned && named != table->columns)
        notes_say(table->notes, "%s:%lld: the heading has %lld names, but each row has %lld numbers", name,
                  line, named, (long long)table->columns);
    else if (heading->has_figure)
        notes_say(table->notes, "%s:%lld: this line has numbers in it, but is left out as a heading", name,
                  line);
    return true;
}

static bool conclude(const CsvReader *table) {
    const char *name = table->lines.name;
    if (!table->columns) return error_set(table->lines.error, "%s: it holds no numbers", name);
    if (table->too_large.line && !table->has_fraction)
        return lines_fail(&table->lines, table->too_large.line, table->too_large.column,
                          "a number does not fit a %d-bit integer%s", table->array->wide ? 64 : 32,
                          table->array->wide ? "" : "; declare the input (int64 array) or (double array)");
    if (!check_commas(table) || !check_heading(table)) return false;
    if (table->comma.line) notes_say(table->notes, "%s: commas are read as decimal marks", name);
    if (table->lines.latest_empty > table->heading.line && table->columns == 1)
        notes_say(table->notes, "%s:%lld: the empty line is skipped, so later numbers move up", name,
                  (long long)table->lines.latest_empty);
    ArrayData *array = table->array;
    array->rank = table->columns == 1 || table->columns == table->count ? 1 : 2;
    array->size[0] = array->rank == 1 ? table->count : table->columns;
    array->size[1] = table->count / array->size[0];
    return true;
}

bool array_read_csv(FILE *file, const char *name, ArrayData *array, const Notes *notes, Error *error) {
    *array = (ArrayData){.size = {1, 1, 1, 1}, .wide = array->wide};
    CsvReader table = {.lines = {.file = file, .name = name, .error = error}, .notes = notes, .array = array};
    bool ok = read_rows(&table) && conclude(&table);
    text_free(&table.lines.line);
    return ok;
}
