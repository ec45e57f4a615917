// The video packets of a file, in the order that they are shown. Reading them is far quicker than decoding,
// and where each is one frame they give every frame's number and time.
#ifndef VPI_RT_MEDIA_READ_PACKETS_H
#define VPI_RT_MEDIA_READ_PACKETS_H

#include "rt/media/read/decoder.h"

typedef struct {
    int64_t pts, dts, duration, position;
    bool key;
} PacketMark;

typedef struct {
    PacketMark *marks; // by frame number
    int64_t count;     // of those that can be trusted, from the first on
    bool whole;        // there are no other frames
} PacketList;

// The decoder must have given its first frame. The list holds at least `wanted` frames if so many can be
// trusted. The caller frees `marks`.
PacketList packets_scan(const VideoDecoder *decoder, int64_t wanted);
// The same for the whole file, scanned on the first call. The cache owns `marks`.
PacketList packets_cached(PacketCache *cache, const VideoDecoder *decoder);

#endif
