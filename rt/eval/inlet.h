// A job's input files. Images and arrays are read once; a video may be read in several passes.
#ifndef VPI_RT_EVAL_INLET_H
#define VPI_RT_EVAL_INLET_H

#include "rt/eval/frame.h"
#include "rt/media/read/reader.h"

typedef struct Inlet Inlet;
typedef struct Feed Feed;

// Opens the file as the kind that `port` has, and fills in the rest of the port. With `keep`, a video's
// pictures stay in memory for later passes.
Inlet *inlet_open(const char *path, Port *port, const ReaderOptions *options, bool keep, Error *error);
// An image or an array that is in memory already. It shares the planes.
Inlet *inlet_hold(const Frame *frame, Error *error);
// Close the writers that follow its readers first. NULL is ignored.
void inlet_close(Inlet *input);
// Frees what ended passes have left, once no writer follows them.
void inlet_forget_passes(Inlet *input);
// NULL for an array.
const ReaderInfo *inlet_info(const Inlet *input);
// The reader of a still image, for a writer to follow, until inlet_load.
Reader *inlet_still_reader(const Inlet *input);
// Reads an input that is not walked as a stream, once; then inlet_frame has it. An array is the first plane.
bool inlet_load(Inlet *input, const Engine *engine, Link *link);
const Frame *inlet_frame(const Inlet *input);
// Why a video ended early, or NULL.
const char *inlet_shortfall(const Inlet *input);

// One pass over the frames from `first` to `end` - 1. Passes may be opened on several threads at once.
Feed *feed_open(Inlet *input, int64_t first, int64_t end, Error *error);
// For a writer to follow, before the first feed_next. It then lasts as long as the input.
Reader *feed_follow(Feed *feed);
// A damaged end is READ_END, with a shortfall. One thread at a time.
ReadStatus feed_next(Feed *feed, Picture **picture, Link *link);
// These two may be called on any thread.
bool feed_unpack(Feed *feed, const Engine *engine, Link *link, const Picture *picture, Frame *frame);
void feed_release(const Feed *feed, Picture *picture);
void feed_close(Feed *feed);

#endif
