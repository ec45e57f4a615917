// Cameras and screens, through FFmpeg's libavdevice, which is loaded only for them.
#ifndef VPI_RT_MEDIA_READ_CAPTURE_H
#define VPI_RT_MEDIA_READ_CAPTURE_H

#include "rt/media/read/input.h"
#include "rt/media/read/reader.h"

// In place of input_open and input_demux. The input is then a pipe without `bytes`.
bool capture_open(MediaInput *input, const char *device, const ReaderOptions *options, StopFlags stop,
                  Error *error);

#endif
