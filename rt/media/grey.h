// A 2-D array as the grey picture of an image file.
#ifndef VPI_RT_MEDIA_GREY_H
#define VPI_RT_MEDIA_GREY_H

#include "rt/api/host.h"

// Replaces the planes by an array of their luma: integers from bytes, and floats from deep levels.
bool grey_to_array(Accessor *accessor, Frame *frame);
// Deep planes, which nothing has clamped. Release the frame also after a failure.
bool grey_from_array(Accessor *accessor, Buffer *array, const char *path, Frame *frame);

#endif
