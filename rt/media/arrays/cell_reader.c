#include "rt/media/arrays/cell_reader.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

bool lines_fail(const LineReader *lines, int64_t line, int64_t column, const char *format, ...) {
    char cause[sizeof(Error) / 2], place[32] = "";
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    if (column) snprintf(place, sizeof place, "column %lld: ", (long long)column);
    return error_set(lines->error, "%s:%lld: %s%s", lines->name, (long long)line, place, cause);
}

static bool give_up(LineReader *lines, const char *cause) {
    lines->failed = true;
    return lines_fail(lines, lines->number, 0, "%s", cause);
}

static bool refill(LineReader *lines) {
    lines->at = lines->length = 0;
    while (!lines->length && !feof(lines->file) && !ferror(lines->file)) {
        lines->undecoded +=
            fread(lines->bytes + lines->undecoded, 1, sizeof lines->bytes - lines->undecoded, lines->file);
        ptrdiff_t length = text_decoder_run(&lines->decoder, lines->bytes, &lines->undecoded,
                                            feof(lines->file), lines->text);
        if (length < 0) return give_up(lines, "this system cannot convert the text; save it as UTF-8");
        lines->length = (size_t)length;
    }
    return lines->length > 0;
}

static bool read_line(LineReader *lines) {
    text_clear(&lines->line);
    lines->number++;
    while (lines->at < lines->length || refill(lines)) {
        const char *start = lines->text + lines->at, *end = memchr(start, '\n', lines->length - lines->at);
        size_t length = end ? (size_t)(end - start) : lines->length - lines->at;
        if (memchr(start, 0, length)) return give_up(lines, "this is not text: it holds binary data");
        text_append(&lines->line, start, length);
        if (lines->line.failed) return give_up(lines, "out of memory");
        lines->at += length + (end != NULL);
        if (end) return true;
    }
    return !lines->failed && lines->line.length;
}

// #N/A, #DIV/0!, #NAME?, their translations (#NV, #¡VALOR!, #Н/Д), and the ### of a narrow column.
static bool is_spreadsheet_error(const char *at) {
    size_t length = strcspn(at, " \t,;\""), hashes = strspn(at, "#");
    const char *after = at + length, *next = after + strspn(after, " \t,;\"");
    bool parted = *after == ',' || *after == ';', before_number = *next && strchr("+-.0123456789#", *next);
    if (hashes == length) return length > 2 && (parted || *after == '\t') && before_number;
    for (size_t i = 1; i < length; i++)
        if (islower((unsigned char)at[i])) return false;
    if (hashes > 1 || isdigit((unsigned char)at[1]) || ispunct((unsigned char)at[1])) return false;
    const char *slash = memchr(at, '/', length);
    bool typical = strchr("!?", after[-1]) ||
                   (slash && slash - at <= 3 && after - slash <= 3 && length % 2 == 0) ||
                   (length == 3 && memcmp(at, "#NV", 3) == 0);
    return typical ? !*next || before_number || parted : parted && before_number;
}

// A hash after a point is Visual C's 1.#INF.
static bool ends_row(const char *at, bool after_point) {
    return !*at ||
           (*at == '#' && !(after_point && isupper((unsigned char)at[1])) && !is_spreadsheet_error(at));
}

bool lines_next(LineReader *lines) {
    int64_t empty = lines->latest_empty;
    for (bool after_comment = false; read_line(lines);) {
        const char *text = text_string(&lines->line), *first = text + strspn(text, " \t,;\"");
        if (!ends_row(first, false) || (*first && first > text && first[-1] == '"'))
            return lines->latest_empty = empty, true;
        if (!*first && !after_comment) empty = lines->number;
        after_comment = *first != '\0';
    }
    return false;
}

// A comma beside a tab is a decimal mark, as in `1,5<tab>2`, unless the tab only pads it.
char row_separator(const char *line) {
    bool quoted = false, comma = false, tab = false, tab_between = false, space_between = false;
    for (const char *at = line; *at && (quoted || !ends_row(at, at > line && at[-1] == '.')); at++) {
        quoted ^= *at == '"';
        if (quoted) continue;
        if (*at == ';') return ';';
        comma |= *at == ',';
        size_t gap = strspn(at, " \t");
        if (!gap) continue;
        bool tabs = memchr(at, '\t', gap) != NULL;
        bool between = at > line && at[-1] != ',' && at[gap] != ',' && !ends_row(at + gap, false);
        tab |= tabs, tab_between |= between && tabs, space_between |= between && !tabs;
        at += gap - 1;
    }
    if (comma && !tab_between) return ',';
    return (char)(space_between ? ' ' : tab ? '\t' : 0);
}

static bool is_blank(char character) {
    return character == ' ' || character == '\t';
}

static bool parts_cells(const Row *row, char character) {
    return row->separator == ' ' ? is_blank(character) : character == row->separator;
}

static void read_cell(Row *row) {
    size_t length = 0, trimmed = 0;
    bool inside = false, cut = false;
    row->quoted = false;
    for (; *row->at; row->at++) {
        char next = *row->at;
        // Digits, points and signs are most of a table.
        if (next >= '-' && next <= '9' && length < CELL_MOST_BYTES) {
            row->cell[length++] = next, trimmed = length;
            continue;
        }
        bool in_error = length && row->cell[0] == '#';
        if (!inside &&
            (parts_cells(row, next) || (!in_error && ends_row(row->at, length && row->at[-1] == '.'))))
            break;
        if (next == '"') {
            inside = !inside, row->quoted = true;
        } else if (length >= CELL_MOST_BYTES) {
            cut |= !is_blank(next);
        } else if (length || !is_blank(next)) {
            row->cell[length++] = next;
            if (!is_blank(next)) trimmed = length;
        }
    }
    if (cut) memset(row->cell + (trimmed = length) - 3, '.', 3);
    row->cell[trimmed] = '\0';
    plain_minus(row->cell);
}

bool row_next(Row *row) {
    do {
        if (row->separator == ' ') row->at += strspn(row->at, " \t");
        if (ends_row(row->at, false)) return false;
        if (row->column && row->separator != ' ') row->at++;
        row->column++;
        read_cell(row);
    } while (!row->cell[0]);
    return true;
}

bool cell_number(const char *cell, float *value) {
    char *end;
    *value = strtof(cell, &end);
    return end != cell && !*end;
}

bool cell_refuse(const LineReader *lines, int64_t line, const Row *row) {
    enum { MOST_SHOWN = 40 };
    const char *cell = row->cell;
    for (const char *at = cell; *at; at++)
        if (iscntrl((unsigned char)*at) && *at != '\t')
            return lines_fail(lines, line, 0, "this is not text: it holds binary data");
    int shown = utf8_fit(cell, MOST_SHOWN);
    bool numeric = strpbrk(cell, DIGITS) && !cell[strspn(cell, "0123456789+-eE.,;' \t\u00A0\u202F")];
    const char *advice = *cell == '#' ? "a spreadsheet's error, not a number"
                         : numeric && strpbrk(cell, ",;' \t\u00A0\u202F")
                             ? "not a number; keep to one separator, write decimals with a point, and do not "
                               "group digits"
                             : "not a number";
    return lines_fail(lines, line, row->column, "`%.*s` is %s", shown, cell, advice);
}
