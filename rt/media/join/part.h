// One file that --shard or --frames wrote, read as packets.
#ifndef VPI_RT_MEDIA_JOIN_PART_H
#define VPI_RT_MEDIA_JOIN_PART_H

#include "rt/frame_time.h"
#include "rt/media/read/input.h"
#include "rt/media/write/manifest.h"

// Zeroed is closed. It must not move while it is open.
typedef struct {
    MediaInput input;
    AVStream *stream;
    PartManifest manifest;
    int status; // of the latest read
} PartFile;

// After a failure it must still be closed.
bool part_open(PartFile *file, const char *path, const atomic_int *stop, Error *error);
// The next packet of its video. False at the end, or on a fault, with the cause in `status`.
bool part_read(PartFile *file, AVPacket *packet);
// Reads it to its end, and checks that it holds the frames from its manifest's first to `end` - 1, at the
// index's times. `frames` receives the number of each packet's frame, in stored order.
bool part_verify(PartFile *file, const FrameIndex *index, int64_t end, int64_t *frames, Error *error);
// What keeps the two from being one stream, such as "size"; or NULL.
const char *part_difference(const PartFile *one, const PartFile *other);
void part_close(PartFile *file);

#endif
