// An edit's sound as a speaker takes it: the main track of each file, mixed to interleaved floats. One thread
// at a time may call.
#ifndef VPI_RT_MEDIA_TRACKS_PLAYOUT_H
#define VPI_RT_MEDIA_TRACKS_PLAYOUT_H

#include "rt/edit.h"
#include "rt/error.h"

#include <stdatomic.h>
#include <stddef.h>

enum { PLAYOUT_RATE = 48000, PLAYOUT_CHANNELS = 2 };

typedef struct Playout Playout;

// Opens no file yet. The edit is copied. NULL when memory runs out.
Playout *playout_create(Edit edit);
// Opens each file to find its track. The rest may be called only if this gives true: there is one to hear.
bool playout_find_tracks(Playout *playout, const atomic_int *stop);
double playout_end(const Playout *playout);
// When the next samples start, or the end after the last; -INFINITY before the first seek.
double playout_time(const Playout *playout);
bool playout_seek(Playout *playout, double seconds, Error *error);
// The samples last until the next read, and `*size` is in bytes.
bool playout_read(Playout *playout, const void **samples, size_t *size, Error *error);
// NULL is ignored.
void playout_destroy(Playout *playout);

#endif
