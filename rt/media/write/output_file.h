// A file that takes its name only when it is whole, or a pipe or device that is written directly.
#ifndef VPI_RT_MEDIA_WRITE_OUTPUT_FILE_H
#define VPI_RT_MEDIA_WRITE_OUTPUT_FILE_H

#include "rt/media/write/writer.h"
#include "rt/path.h"

// Zeroed is closed.
typedef struct {
    const char *name; // for messages; borrowed
    int descriptor;
    bool is_stream;  // it cannot seek
    Path target;     // empty when it is written directly
    Path temporary;  // opens the file for as long as it is being written
    bool is_unnamed; // so that it vanishes even if the process is killed
    const atomic_int *stop;
} OutputFile;

// `-` is standard output. `stop` ends a wait for a pipe, and may be NULL.
bool output_open(OutputFile *file, const char *path, const atomic_int *stop, Error *error);
bool output_write(OutputFile *file, const void *bytes, size_t size, Error *error);
// Does nothing to a closed file.
bool output_close(OutputFile *file, WriteEnding ending, const Notes *notes, Error *error);

// The files of a sequence gather in a hidden folder, and move out together. Zeroed is closed.
typedef struct {
    const char *name; // for messages; borrowed
    Path folder;      // empty, or ends in a slash
    Path temporary;
} OutputSet;

bool output_set_open(OutputSet *set, const char *folder, const char *name, Error *error);
// Any thread. `shown` receives the file's final path, and must last as long as the file is open.
bool output_set_add(const OutputSet *set, const char *base, OutputFile *file, Path *shown, Error *error);
bool output_set_has(const OutputSet *set, const char *base);
bool output_set_close(OutputSet *set, WriteEnding ending, const Notes *notes, Error *error);

#endif
