// Decides whether, and from which packet on, a GPU's sessions stand in for a video's codec.
#ifndef VPI_RT_MEDIA_READ_OFFLOAD_H
#define VPI_RT_MEDIA_READ_OFFLOAD_H

#include "rt/media/read/decoder.h"

// Starts the driver, without waiting, if a video of about so many `frames` is sure to want it.
void offload_prepare(const Offload *offload, const AVCodecParameters *codec, int64_t frames);
// The sessions that take over from this packet, or NULL. The decoder has a GPU, which it loses, with a note,
// if that was demanded and cannot be had.
Sessions *offload_start(VideoDecoder *decoder, const AVPacket *packet, bool starts_group);

#endif
