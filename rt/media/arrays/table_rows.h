// Reads a table's rows, which are as in rt/eval/table.h, and writes them in other forms. A heading is the
// names of the columns, with commas between.
#ifndef VPI_RT_MEDIA_ARRAYS_TABLE_ROWS_H
#define VPI_RT_MEDIA_ARRAYS_TABLE_ROWS_H

#include "lang/base/text.h"

// Adds the columns that the heading lacks.
void table_find_columns(Text *heading, const char *rows);
// A value for each row: NaN where it lacks the column, or has text in it. False if all do.
bool table_read_column(const char *rows, const char *column, double *values);
// A cell that a row lacks is empty.
void table_as_csv(Text *out, const char *heading, const char *rows);
// With null for what JSON has no number for.
void table_as_json(Text *out, const char *rows);

#endif
