// A local file or a pipe, and FFmpeg's demuxer on it. A name is always a path, never a URL.
#ifndef VPI_RT_MEDIA_READ_INPUT_H
#define VPI_RT_MEDIA_READ_INPUT_H

#include "rt/media/ffmpeg.h"

#include <stdatomic.h>

// Reading gives up soon after either flag turns non-zero. Both may be NULL.
typedef struct {
    const atomic_int *user, *owner;
} StopFlags;

bool stop_requested(StopFlags flags);

// Zeroed is closed. It must not move while it is open.
typedef struct {
    const char *path; // borrowed
    const char *name; // for messages
    StopFlags stop;
    int descriptor;
    bool is_pipe;
    int64_t size; // 0 for a pipe
    AVIOContext *bytes;
    AVFormatContext *format; // set by input_demux
} Input;

// After a failure of either, the input must still be closed.
bool input_open(Input *input, const char *path, StopFlags stop, Error *error);
// Finds the format from the content, and reads the streams' parameters.
bool input_demux(Input *input, Error *error);
// Copies the first bytes, before anything else is read, and returns how many there are.
int input_peek(Input *input, uint8_t *bytes, int count);
// Whether the demuxer is one of a comma-separated list; each goes by its first name.
bool input_format_is(const Input *input, const char *names);
// Whether the format is that of a single image.
bool input_is_image(const Input *input);
void input_close(Input *input);

#endif
