// A table's rows as text. The evaluator makes JSON Lines, with NaN and Infinity as JavaScript spells them.
#ifndef VPI_RT_EVAL_TABLE_H
#define VPI_RT_EVAL_TABLE_H

#include "lang/base/text.h"
#include "lang/ir/ir.h"

// For a PRINT that goes to a table.
void table_add_row(Text *rows, const Instr *print, const Scalar *values);

#endif
