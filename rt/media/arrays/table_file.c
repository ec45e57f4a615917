#include "rt/media/arrays/table_file.h"

#include "rt/media/arrays/table_rows.h"
#include "rt/media/write/output_file.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct TableWriter {
    OutputFile file;
    Notes notes;
    bool csv, headed;
    Text heading, text;
};

static bool is_csv(const char *path) {
    return strcmp(path, "-") == 0 || strcasecmp(path_extension(path), "csv") == 0;
}

bool table_path(const char *path) {
    return is_csv(path) || strcasecmp(path_extension(path), "jsonl") == 0;
}

TableWriter *table_writer_open(const char *path, const RowTable *table, const WriterOptions *options,
                               Error *error) {
    TableWriter *writer = calloc(1, sizeof *writer);
    if (!writer) return error_set(error, "out of memory"), NULL;
    writer->notes = options->notes, writer->csv = is_csv(path);
    for (int k = 0; table && k < table->columns.count; k++)
        text_format(&writer->heading, "%s%s", k ? "," : "", table->columns.items[k]);
    if (output_open(&writer->file, path, options->stop, error)) return writer;
    table_writer_close(writer, WRITE_DISCARD, error);
    return NULL;
}

bool table_writer_put(TableWriter *writer, const char *rows, Error *error) {
    Text *text = &writer->text, *heading = &writer->heading;
    text_clear(text);
    if (writer->csv && !writer->headed) {
        table_find_columns(heading, rows);
        if (heading->length) text_format(text, "%s\n", text_string(heading));
        writer->headed = true;
    }
    if (writer->csv)
        table_as_csv(text, text_string(heading), rows);
    else
        table_as_json(text, rows);
    if (text->failed || heading->failed) return error_set(error, "out of memory");
    return output_write(&writer->file, text_string(text), text->length, error);
}

bool table_writer_close(TableWriter *writer, WriteEnding ending, Error *error) {
    bool ok = ending == WRITE_DISCARD || table_writer_put(writer, "", error);
    ok = output_close(&writer->file, ok ? ending : WRITE_DISCARD, &writer->notes, error) && ok;
    text_free(&writer->heading), text_free(&writer->text), free(writer);
    return ok;
}
