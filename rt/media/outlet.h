// A job's outputs. No file takes its name before outlet_close.
#ifndef VPI_RT_MEDIA_OUTLET_H
#define VPI_RT_MEDIA_OUTLET_H

#include "rt/eval/ports.h"
#include "rt/media/arrays/array_file.h"
#include "rt/media/arrays/table_file.h"

typedef struct {
    Sink sink; // first, as the evaluator passes its address back
    const char *path;
    const Port *port;
    const Engine *engine;
    WriterOptions options; // `follow`, `fps`, `still` and `trimmed` are set before outlet_open
    Writer *writer;
    atomic_bool settled; // the writer knows the tags, or needs none
    const Port *fed;     // the input that is followed, or NULL
    ArrayWriter *arrays;
    TableWriter *table;
    int64_t given, written; // pictures, or bytes of rows, in this attempt at the job, and in all attempts
} Outlet;

// For one picture, until the options say otherwise. Nothing is opened yet.
Outlet outlet_for(const char *path, const Port *port, const EncoderOptions *encoder, const Engine *engine);
// Whether the file is of the kind that the port gives.
bool outlet_check_name(const Outlet *output, Error *error);
bool outlet_open(Outlet *output, Error *error);
// For an open outlet: one image or array, which is borrowed.
bool outlet_write(Outlet *output, const Engine *engine, Accessor *accessor, const Frame *frame);
// For another attempt at the job: forgets a file, and skips what a pipe has been sent.
void outlet_rewind(Outlet *output);
bool outlet_finish(Outlet *output, Error *error);
bool outlet_close(Outlet *output, WriteEnding ending, Error *error);

#endif
