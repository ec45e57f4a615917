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

enum { INPUT_HEAD_SIZE = 32 };

// Zeroed is closed. It must not move while it is open.
typedef struct {
    const char *path; // borrowed
    const char *name; // for messages
    StopFlags stop;
    int descriptor;
    bool is_pipe;
    bool prompt;      // probing and decoding hold back as few frames as they can
    int64_t size;     // 0 for a pipe
    int64_t position; // of the next read; that of a file may be moved
    uint8_t head[INPUT_HEAD_SIZE];
    int head_size;
    // Set by input_demux.
    AVIOContext *bytes;
    AVFormatContext *format;
    DemuxerFaults faults;
    uint8_t *opening; // the first bytes that the demuxer read, for what it does not report
    int opening_size;
} MediaInput;

// After a failure of either, the input must still be closed.
bool input_open(MediaInput *input, const char *path, StopFlags stop, Error *error);
// Loads FFmpeg, finds the format from the content, and reads the streams' parameters.
bool input_demux(MediaInput *input, Error *error);
// The same in two steps. The second may decode a few frames.
bool input_read_header(MediaInput *input, Error *error);
bool input_find_parameters(MediaInput *input, Error *error);
// Opens and demuxes a file that has been read before, and must still have the stream `video`.
bool input_reopen(MediaInput *input, const char *path, int video, StopFlags stop, Error *error);
// For a reader other than the demuxer. Returns fewer bytes only at the end or on an error.
size_t input_read(MediaInput *input, uint8_t *bytes, size_t count);
// Whether the demuxer is one of a comma-separated list; each goes by its first name.
bool input_format_is(const MediaInput *input, const char *names);
// Whether tracks may begin, or change their form, anywhere in it.
bool input_may_gain_streams(const MediaInput *input);
// Whether more images may follow the first, as the frames of a video.
bool input_may_be_image_stream(const MediaInput *input);
// Whether the format is that of a single image.
bool input_is_image(const MediaInput *input);
void input_close(MediaInput *input);

#endif
