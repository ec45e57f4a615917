// A table's rows as text. The evaluator makes JSON Lines, with NaN and Infinity as JavaScript spells them.
#ifndef VPI_RT_EVAL_TABLE_H
#define VPI_RT_EVAL_TABLE_H

#include "lang/base/text.h"
#include "lang/ir/ir.h"

// For a PRINT that goes to a table.
void table_add_row(Text *rows, const Instr *print, const Scalar *values);

// The rest take such rows. A heading is the names of the columns, with commas between.
// Adds the columns that the heading lacks.
void table_find_columns(Text *heading, const char *rows);
// A value for each row: NaN where it lacks the column, or has text in it. False if all do.
bool table_read_column(const char *rows, const char *column, double *values);
// A cell that a row lacks is empty.
void table_as_csv(Text *out, const char *heading, const char *rows);
// With null for what JSON has no number for.
void table_as_json(Text *out, const char *rows);

#endif
