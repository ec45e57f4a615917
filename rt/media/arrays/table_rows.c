#include "rt/media/arrays/table_rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name, *value; // the name without its quotes
    size_t name_length, value_length;
} Field;

// Moves past the next field of a row; false at the row's end.
static bool next_field(const char **at, Field *field) {
    if (**at == '}') return false;
    field->name = strchr(*at, '"') + 1;
    field->name_length = strcspn(field->name, "\"");
    const char *value = field->value = field->name + field->name_length + strlen("\": ");
    field->value_length = *value == '"' ? strcspn(value + 1, "\"") + 2 : strcspn(value, ",}");
    *at = value + field->value_length;
    return true;
}

static const char *next_row(const char *row) {
    return strchr(row, '\n') + 1;
}

static const char *next_column(const char *column) {
    column += strcspn(column, ",");
    return column + (*column == ',');
}

static bool is_named(const Field *field, const char *column) {
    return strcspn(column, ",") == field->name_length && memcmp(column, field->name, field->name_length) == 0;
}

void table_find_columns(Text *heading, const char *rows) {
    Field field;
    for (; *rows; rows = next_row(rows))
        while (next_field(&rows, &field)) {
            const char *column = text_string(heading);
            while (*column && !is_named(&field, column)) column = next_column(column);
            if (!*column)
                text_format(heading, "%s%.*s", heading->length ? "," : "", (int)field.name_length,
                            field.name);
        }
}

bool table_read_column(const char *rows, const char *column, double *values) {
    bool any = false;
    Field field;
    for (; *rows; rows = next_row(rows), values++)
        for (*values = NAN; next_field(&rows, &field);)
            if (is_named(&field, column) && *field.value != '"')
                *values = strtod(field.value, NULL), any = true;
    return any;
}

static bool is_finite(const Field *field) {
    return !strchr("NI", field->value[*field->value == '-']);
}

static void add_cell(Text *out, const Field *field) {
    if (!is_finite(field)) {
        text_add(out, *field->value == 'N' ? "nan" : *field->value == '-' ? "-inf" : "inf");
        return;
    }
    bool bare = *field->value == '"' && field->value_length > 2 &&
                strcspn(field->value + 1, ",\\\"") + 2 == field->value_length;
    for (const char *at = field->value + bare; at < field->value + field->value_length - bare; at++) {
        char letter = *at;
        if (letter == '\\') letter = (char)strtol((char[]){at[4], at[5], '\0'}, NULL, 16), at += 5;
        text_append(out, &letter, 1);
        if (letter == '"' && *at != '"') text_add(out, "\"");
    }
}

void table_as_csv(Text *out, const char *heading, const char *rows) {
    for (; *rows; rows = next_row(rows)) {
        const char *after = rows;
        for (const char *column = heading; *column; column = next_column(column)) {
            // Fields mostly come in the heading's order.
            Field field;
            const char *at = after;
            bool found = next_field(&at, &field) && is_named(&field, column);
            for (at = found ? at : rows; !found && next_field(&at, &field);) found = is_named(&field, column);
            if (column != heading) text_add(out, ",");
            if (found) add_cell(out, &field), after = at;
        }
        text_add(out, "\n");
    }
}

void table_as_json(Text *out, const char *rows) {
    const char *copied = rows;
    Field field;
    for (; *rows; rows = next_row(rows))
        while (next_field(&rows, &field)) {
            if (is_finite(&field)) continue;
            text_format(out, "%.*snull", (int)(field.value - copied), copied);
            copied = rows;
        }
    text_add(out, copied);
}
