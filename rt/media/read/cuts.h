// Where a stream of packets can be cut, so that a new decoder gives the same frames from there on.
#ifndef VPI_RT_MEDIA_READ_CUTS_H
#define VPI_RT_MEDIA_READ_CUTS_H

#include "rt/media/read/input.h"

// Zeroed is the start of a stream.
typedef struct {
    bool in_band;  // parameter sets have come among the packets, so the container's may be out of date
    bool replaced; // the container has given new ones
} Cuts;

// Whether the standard fixes every bit of the decoded frames, for a profile that NVDEC may have.
bool codec_is_exact(const AVCodecParameters *codec);
// Is shown every packet. Says whether a closed group of pictures starts with it.
bool cuts_before(Cuts *cuts, const AVCodecParameters *codec, const AVPacket *packet);
// Looks ahead in the file: whether the stream opens with a closed group of a usual length, with valid times.
bool cuts_come_soon(const MediaInput *input, const AVStream *stream);

#endif
