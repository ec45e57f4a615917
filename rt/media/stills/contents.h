// The whole of an input in memory: a file is mapped, and a pipe is read to its end.
#ifndef VPI_RT_MEDIA_STILLS_CONTENTS_H
#define VPI_RT_MEDIA_STILLS_CONTENTS_H

#include "rt/media/bytes.h"
#include "rt/media/read/input.h"

// Zeroed is closed.
typedef struct {
    Bytes bytes;
    bool mapped;
} Contents;

// After a failure it must still be closed. A `copy` may be written to.
bool contents_open(Contents *contents, MediaInput *input, bool copy, Error *error);
void contents_close(Contents *contents);

#endif
