// A job's outputs. No file takes its name before file_output_close.
#ifndef VPI_RT_MEDIA_FILE_OUTPUT_H
#define VPI_RT_MEDIA_FILE_OUTPUT_H

#include "rt/api/host.h"
#include "rt/media/arrays/array_file.h"
#include "rt/media/arrays/table_file.h"

typedef struct {
    Sink sink; // first, as the evaluator passes its address back
    const char *path;
    const Port *port;
    const Engine *engine;
    WriterOptions options; // `follow`, `fps`, `still` and `trimmed` are set before file_output_open
    Writer *writer;
    atomic_bool settled; // the writer knows the tags, or needs none
    const Port *fed;     // the input that is followed, or NULL
    ArrayWriter *arrays;
    TableWriter *table;
    int64_t given, written; // pictures, arrays or bytes of rows: in this attempt at the job, and in all
} FileOutput;

// For one picture, until the options say otherwise. Nothing is opened yet.
FileOutput file_output_for(const char *path, const Port *port, const EncoderOptions *encoder,
                           const Engine *engine);
// Whether the file is of the kind that the port gives.
bool file_output_check_name(const FileOutput *output, Error *error);
bool file_output_open(FileOutput *output, Error *error);
// For an open output: one image or array, which is borrowed.
bool file_output_write(FileOutput *output, Accessor *accessor, const Frame *frame);
// For another attempt at the job: forgets a file, and skips what a pipe has been sent.
void file_output_rewind(FileOutput *output);
bool file_output_finish(FileOutput *output, Error *error);
bool file_output_close(FileOutput *output, WriteEnding ending, Error *error);

#endif
