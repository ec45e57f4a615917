// Writes a table as .csv with a heading, or as .jsonl.
#ifndef VPI_RT_MEDIA_ARRAYS_TABLE_FILE_H
#define VPI_RT_MEDIA_ARRAYS_TABLE_FILE_H

#include "rt/media/write/writer.h"

typedef struct TableWriter TableWriter;

// Whether the name ends as a table's does, or is `-`, which takes CSV.
bool table_path(const char *path);
// The path is borrowed. Without `table`, the first rows that are put decide the columns.
TableWriter *table_writer_open(const char *path, const RowTable *table, const WriterOptions *options,
                               Error *error);
// The rows are as in rt/eval/table.h.
bool table_writer_put(TableWriter *writer, const char *rows, Error *error);
// As writer_close.
bool table_writer_close(TableWriter *writer, WriteEnding ending, Error *error);

#endif
