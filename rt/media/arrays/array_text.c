// Arrays as text: CSV and .cube colour tables.
#include "lang/limits.h"
#include "rt/media/arrays/array_formats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WORD = 400, MOST_CUBE_SIDE = 256 };

// Reads by the word, so that no line has to fit in memory.
typedef struct {
    FILE *file;
    const char *name;
    Error *error;
    int next; // the character after the word; every kind of line end is '\n'
    long long line;
    char word[MOST_WORD + 1];
} Scanner;

static void advance(Scanner *scanner) {
    if (scanner->next == '\n') scanner->line++;
    scanner->next = getc_unlocked(scanner->file);
    if (scanner->next != '\r') return;
    int after = getc_unlocked(scanner->file);
    if (after != '\n' && after != EOF) ungetc(after, scanner->file);
    scanner->next = '\n';
}

static Scanner scanner_start(FILE *file, const char *name, Error *error) {
    Scanner scanner = {.file = file, .name = name, .error = error, .line = 1};
    advance(&scanner);
    for (const char *mark = "\xef\xbb\xbf"; *mark && scanner.next == (unsigned char)*mark; mark++)
        advance(&scanner);
    return scanner;
}

static void skip_blanks(Scanner *scanner) {
    while (scanner->next == ' ' || scanner->next == '\t') advance(scanner);
}

static bool at_line_end(Scanner *scanner) {
    skip_blanks(scanner);
    return scanner->next == '\n' || scanner->next == EOF || scanner->next == '#';
}

static void skip_line(Scanner *scanner) {
    while (scanner->next != '\n' && scanner->next != EOF) advance(scanner);
}

// Passes blank lines and comments. False at the end of the file.
static bool find_line(Scanner *scanner) {
    while (at_line_end(scanner) && scanner->next != EOF) {
        skip_line(scanner);
        advance(scanner);
    }
    return scanner->next != EOF;
}

static bool complain(const Scanner *scanner, const char *what) {
    return error_set(scanner->error, "%s:%lld: %s", scanner->name, scanner->line, what);
}

static bool read_word(Scanner *scanner) {
    skip_blanks(scanner);
    size_t length = 0;
    for (bool quoted = false; scanner->next != EOF && scanner->next != '\n'; advance(scanner)) {
        if (scanner->next < ' ' && scanner->next != '\t') return complain(scanner, "this is not UTF-8 text");
        if (!quoted && strchr(" \t,;#", scanner->next)) break;
        if (length == MOST_WORD) return complain(scanner, "a value is too long");
        if (scanner->next == '"')
            quoted = !quoted;
        else
            scanner->word[length++] = (char)scanner->next;
    }
    scanner->word[length] = '\0';
    return true;
}

static bool parse_float(const char *word, float *value) {
    char *end;
    *value = strtof(word, &end);
    return end != word && !*end;
}

static bool not_a_number(const Scanner *scanner) {
    if (!scanner->word[0]) return complain(scanner, "a number is missing");
    return error_set(scanner->error, "%s:%lld: `%.40s` is not a number", scanner->name, scanner->line,
                     scanner->word);
}

typedef union {
    int32_t whole;
    float real;
} Cell;

typedef struct {
    ArrayData *array;
    int64_t count, capacity;
    long long too_large_line; // of the first integer that needs more than 32 bits
    bool has_fraction;
    int separator;
} Table;

static bool add_cell(Table *table, const Scanner *scanner, float value) {
    ArrayData *array = table->array;
    if (table->count == LIMIT_ARRAY_CELLS) return complain(scanner, "too many numbers for an array");
    if (table->count == table->capacity) {
        table->capacity = table->capacity ? table->capacity * 2 : 256;
        void *grown = realloc(array->cells, (size_t)table->capacity * sizeof(Cell));
        if (!grown) return complain(scanner, "out of memory");
        array->cells = grown;
    }
    Cell *cells = array->cells;
    char *end;
    long long whole = strtoll(scanner->word, &end, 10);
    bool too_large = !*end && (whole < INT32_MIN || whole > INT32_MAX);
    if (too_large && !table->too_large_line) table->too_large_line = scanner->line;
    table->has_fraction |= *end != '\0';
    if ((*end || too_large) && !array->is_float) {
        for (int64_t i = 0; i < table->count; i++) cells[i].real = (float)cells[i].whole;
        array->is_float = true;
    }
    cells[table->count++] = array->is_float ? (Cell){.real = value} : (Cell){.whole = (int32_t)whole};
    return true;
}

// A file keeps to one separator, so that `1,5;2,5` is not taken for four numbers.
static bool pass_separator(Table *table, Scanner *scanner) {
    int separator = scanner->next == ',' || scanner->next == ';' ? scanner->next : ' ';
    if (table->separator && separator != table->separator)
        return complain(scanner, "the separators are mixed; write decimals with a point");
    table->separator = separator;
    if (separator != ' ') advance(scanner);
    return true;
}

static bool read_row(Table *table, Scanner *scanner, bool first) {
    for (int64_t start = table->count;;) {
        float value;
        if (!read_word(scanner)) return false;
        if (!parse_float(scanner->word, &value)) {
            // A first line that starts with a name is a heading.
            bool heading = first && table->count == start && scanner->word[0] &&
                           !strchr("+-.0123456789", scanner->word[0]);
            if (heading) skip_line(scanner);
            return heading || not_a_number(scanner);
        }
        if (!add_cell(table, scanner, value)) return false;
        if (at_line_end(scanner)) return true;
        if (!pass_separator(table, scanner)) return false;
    }
}

bool array_read_csv(FILE *file, const char *name, ArrayData *array, Error *error) {
    *array = (ArrayData){.size = {1, 1, 1, 1}};
    Scanner scanner = scanner_start(file, name, error);
    Table table = {.array = array};
    int64_t columns = 0;
    for (bool first = true; find_line(&scanner); first = false) {
        int64_t before = table.count;
        if (!read_row(&table, &scanner, first)) return false;
        if (!columns) columns = table.count;
        if (table.count - before != columns)
            return error_set(error, "%s:%lld: expected %lld numbers as in the rows above, and found %lld",
                             name, scanner.line, (long long)columns, (long long)(table.count - before));
    }
    if (!columns) return error_set(error, "%s: it holds no numbers", name);
    if (table.too_large_line && !table.has_fraction)
        return error_set(error, "%s:%lld: a number does not fit a 32-bit integer", name,
                         table.too_large_line);
    array->rank = columns == 1 || columns == table.count ? 1 : 2;
    array->size[0] = array->rank == 1 ? table.count : columns;
    array->size[1] = table.count / array->size[0];
    return true;
}

static bool read_numbers(Scanner *scanner, float *values, int count) {
    for (int i = 0; i < count; i++) {
        if (!read_word(scanner)) return false;
        if (!parse_float(scanner->word, &values[i]) || !isfinite(values[i])) return not_a_number(scanner);
    }
    return at_line_end(scanner) || complain(scanner, "there is too much on this line");
}

static bool read_cube_keyword(Scanner *scanner, ArrayData *array) {
    if (!read_word(scanner)) return false;
    const char *word = scanner->word;
    float values[3] = {0};
    if (strcmp(word, "LUT_1D_SIZE") == 0) return complain(scanner, "only 3-D tables are supported");
    if (strcmp(word, "LUT_3D_SIZE") == 0) {
        if (array->cells) return complain(scanner, "LUT_3D_SIZE is given twice");
        if (!read_numbers(scanner, values, 1)) return false;
        if (values[0] < 2 || values[0] > MOST_CUBE_SIDE || values[0] != floorf(values[0]))
            return complain(scanner, "LUT_3D_SIZE must be a whole number from 2 to 256");
        int64_t side = (int64_t)values[0];
        *array = (ArrayData){
            4, {side, side, side, 3}, true, malloc((size_t)(side * side * side * 3) * sizeof(float))};
        return array->cells || complain(scanner, "out of memory");
    }
    bool range = strcmp(word, "LUT_3D_INPUT_RANGE") == 0, top = strcmp(word, "DOMAIN_MAX") == 0;
    if (!range && !top && strcmp(word, "DOMAIN_MIN") != 0) {
        skip_line(scanner);
        return true;
    }
    if (!read_numbers(scanner, values, range ? 2 : 3)) return false;
    for (int i = 0; i < 3; i++)
        if (values[i] != (top || (range && i == 1) ? 1.0f : 0.0f))
            return complain(scanner, "only tables for inputs from 0 to 1 are supported");
    return true;
}

bool array_read_cube(FILE *file, const char *name, ArrayData *array, Error *error) {
    *array = (ArrayData){0};
    Scanner scanner = scanner_start(file, name, error);
    int64_t count = 0;
    while (find_line(&scanner)) {
        if (scanner.next >= 'A' && scanner.next <= 'Z' && count == 0) {
            if (!read_cube_keyword(&scanner, array)) return false;
            continue;
        }
        int64_t colours = array_cell_count(array) / 3;
        float colour[3];
        if (!array->cells) return complain(&scanner, "expected LUT_3D_SIZE before the colours");
        if (count == colours) return complain(&scanner, "there are more colours than LUT_3D_SIZE calls for");
        if (!read_numbers(&scanner, colour, 3)) return false;
        for (int c = 0; c < 3; c++) ((float *)array->cells)[c * colours + count] = colour[c];
        count++;
    }
    if (!array->cells) return error_set(error, "%s: it has no LUT_3D_SIZE", name);
    return count * 3 == array_cell_count(array) ||
           error_set(error, "%s: cut short: it has %lld of %lld colours", name, (long long)count,
                     (long long)array_cell_count(array) / 3);
}
