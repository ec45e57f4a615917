// A job's output files. None takes its name before outlet_close.
#ifndef VPI_RT_EVAL_OUTLET_H
#define VPI_RT_EVAL_OUTLET_H

#include "rt/eval/frame.h"
#include "rt/media/array_file.h"

typedef struct {
    const char *path;
    const Port *port;
    WriterOptions options; // `follow`, `fps`, `still` and `trimmed` are set before outlet_open
    Writer *writer;
    ArrayWriter *arrays;
    int64_t given, written; // pictures in this attempt at the job, and in all attempts
} Outlet;

bool outlet_open(Outlet *output, Error *error);
// Any thread.
Picture *outlet_pack(Outlet *output, const Engine *engine, Link *link, const Frame *frame);
// Takes the picture. Calls come in frame order.
bool outlet_put(Outlet *output, Link *link, Picture *picture, FrameTime time);
bool outlet_put_array(Outlet *output, Link *link, Buffer *array);
// For another attempt at the job: forgets a file, and skips what a pipe has been sent.
void outlet_rewind(Outlet *output);
bool outlet_finish(Outlet *output, Error *error);
bool outlet_close(Outlet *output, WriteEnding ending, Error *error);

#endif
