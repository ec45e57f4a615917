// A job's outputs. No file takes its name before outlet_close.
#ifndef VPI_RT_EVAL_OUTLET_H
#define VPI_RT_EVAL_OUTLET_H

#include "rt/eval/frame.h"
#include "rt/media/arrays/array_file.h"

// Takes an output in place of a file. The frame is borrowed; an array is its first plane, and has no time.
// Calls come in frame order, on any thread.
typedef struct {
    bool (*take)(void *context, const Frame *frame, FrameTime time, Link *link);
    void *context;
} Receiver;

typedef struct {
    Receiver receiver;
    const char *path;
    const Port *port;
    WriterOptions options; // `follow`, `fps`, `still` and `trimmed` are set before outlet_open
    Writer *writer;
    ArrayWriter *arrays;
    int64_t given, written; // pictures in this attempt at the job, and in all attempts
} Outlet;

// For one picture, until the options say otherwise. Nothing is opened yet.
Outlet outlet_for(const char *path, const Port *port, const EncoderOptions *encoder, const Engine *engine);
// Whether the file is of the kind that the port gives.
bool outlet_check_name(const Outlet *output, Error *error);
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
