#include "rt/eval/table.h"

#include "lang/ir/format.h"

#include <math.h>

static void add_string(Text *rows, const char *string) {
    text_add(rows, "\"");
    for (const char *at = string ? string : ""; *at; at++) {
        if ((unsigned char)*at < ' ' || *at == '"' || *at == '\\')
            text_format(rows, "\\u%04x", *at);
        else
            text_append(rows, at, 1);
    }
    text_add(rows, "\"");
}

static void add_value(Text *rows, IrType type, Scalar value) {
    double real = type == TYPE_FLOAT ? (double)value.f : type == TYPE_DOUBLE ? value.d : 0;
    size_t start = rows->length;
    if (type == TYPE_STRING)
        add_string(rows, value.s);
    else if (!isfinite(real))
        text_add(rows, isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity");
    else
        format_plainly(rows, type, value);
    if (type == TYPE_FLOAT || type == TYPE_DOUBLE) text_keep_fraction(rows, start);
}

void table_add_row(Text *rows, const Instr *print, const Scalar *values) {
    if (print->count == 1) {
        text_add(rows, values[print->args[0]->id].s);
        return;
    }
    for (int k = 0; k < print->count; k += 2) {
        text_format(rows, "%s\"%s\": ", k ? ", " : "{", values[print->args[k]->id].s);
        add_value(rows, print->args[k + 1]->type, values[print->args[k + 1]->id]);
    }
    text_add(rows, "}\n");
}
