// A job's outputs. No file takes its name before file_sink_close.
#ifndef VPI_RT_MEDIA_FILE_SINK_H
#define VPI_RT_MEDIA_FILE_SINK_H

#include "rt/api/host.h"
#include "rt/media/arrays/array_file.h"
#include "rt/media/arrays/table_file.h"

typedef struct {
    Sink sink; // first, as the evaluator passes its address back
    const char *path;
    const Port *port;
    const Engine *engine;
    WriterOptions options; // `follow`, `fps`, `still` and `trimmed` are set before file_sink_open
    Writer *writer;
    atomic_bool planned; // the writer knows the tags, or needs none
    const Port *fed;     // the input that is followed, or NULL
    ArrayWriter *arrays;
    TableWriter *table;
    int64_t given, written; // pictures, arrays or bytes of rows: in this attempt at the job, and in all
} FileSink;

// For one picture, until the options say otherwise. Nothing is opened yet.
FileSink file_sink_for(const char *path, const Port *port, const EncoderOptions *encoder,
                       const Engine *engine);
// Whether the file is of the kind that the port gives.
bool file_sink_check_name(const FileSink *output, Error *error);
bool file_sink_open(FileSink *output, Error *error);
// For an open output: one image or array, which is borrowed.
bool file_sink_write(FileSink *output, Accessor *accessor, const Frame *frame);
// For another attempt at the job: forgets a file, and skips what a pipe has been sent.
void file_sink_rewind(FileSink *output);
bool file_sink_finish(FileSink *output, Error *error);
bool file_sink_close(FileSink *output, WriteEnding ending, Error *error);

#endif
