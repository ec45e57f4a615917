// A job's input files. Images and arrays are read once; a video may be read through several feeds.
#ifndef VPI_RT_MEDIA_FILE_SOURCE_H
#define VPI_RT_MEDIA_FILE_SOURCE_H

#include "rt/api/host.h"
#include "rt/media/read/reader.h"

typedef struct FileSource FileSource;
typedef struct Feed Feed;

// Opens the file as the kind that `port` has, and fills in the rest of the port. With `keep`, a video's
// pictures stay in memory for later feeds.
FileSource *file_source_open(const char *path, Port *port, const ReaderOptions *options, bool keep,
                             Error *error);
// Close the writers that follow its readers first. NULL is ignored.
void file_source_close(FileSource *input);

// NULL for an array.
const ReaderInfo *file_source_info(const FileSource *input);
// The reader of a still image, for a writer to follow, until file_source_load.
Reader *file_source_still_reader(const FileSource *input);
// Reads an input that is not walked as a stream, once; then file_source_get has it.
bool file_source_load(FileSource *input, const Engine *engine, Accessor *accessor);
// It lasts as long as the input. A damaged end of a clip is its end, with a shortfall.
const Input *file_source_get(const FileSource *input);
// Why a video ended early, or NULL.
const char *file_source_shortfall(const FileSource *input);

// What its clip's `unpack` and `unpack_rows` do, for a picture that has outlived its feed.
bool file_source_unpack(FileSource *input, const Engine *engine, Accessor *accessor, const Picture *picture,
                        Frame *frame);
RowConversion *file_source_unpack_rows(const FileSource *input, const Picture *picture, Shape *shape,
                                       Tags *tags);

// For a writer to follow, before the feed reads a frame. It then lasts as long as the input.
Reader *feed_follow(Feed *feed);
// What its pictures are unpacked to.
const Port *feed_type(const Feed *feed);

#endif
