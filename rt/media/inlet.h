// A job's input files. Images and arrays are read once; a video may be read in several traversals.
#ifndef VPI_RT_MEDIA_INLET_H
#define VPI_RT_MEDIA_INLET_H

#include "rt/eval/ports.h"
#include "rt/media/read/reader.h"

typedef struct Inlet Inlet;
typedef struct Feed Feed;

// Opens the file as the kind that `port` has, and fills in the rest of the port. With `keep`, a video's
// pictures stay in memory for later traversals.
Inlet *inlet_open(const char *path, Port *port, const ReaderOptions *options, bool keep, Error *error);
// Close the writers that follow its readers first. NULL is ignored.
void inlet_close(Inlet *input);
// Frees what ended traversals have left, once no writer follows them.
void inlet_forget_passes(Inlet *input);

// NULL for an array.
const ReaderInfo *inlet_info(const Inlet *input);
// The reader of a still image, for a writer to follow, until inlet_load.
Reader *inlet_still_reader(const Inlet *input);
// Reads an input that is not walked as a stream, once; then inlet_input has it.
bool inlet_load(Inlet *input, const Engine *engine, Accessor *accessor);
// It lasts as long as the inlet. A damaged end of a clip is its end, with a shortfall.
const Input *inlet_input(const Inlet *input);
// Why a video ended early, or NULL.
const char *inlet_shortfall(const Inlet *input);

// What its clip's `unpack` and `unpack_rows` do, for a picture that has outlived its feed.
bool inlet_unpack(Inlet *input, const Engine *engine, Accessor *accessor, const Picture *picture,
                  Frame *frame);
RowConversion *inlet_unpack_rows(const Inlet *input, const Picture *picture, Shape *shape, Tags *tags);

// For a writer to follow, before the traversal reads a frame. It then lasts as long as the input.
Reader *feed_follow(Feed *feed);
// What its pictures are unpacked to.
const Port *feed_type(const Feed *feed);

#endif
