// The entries of a container or a track that an output inherits from its input.
#ifndef VPI_RT_MEDIA_WRITE_CONTAINER_METADATA_H
#define VPI_RT_MEDIA_WRITE_CONTAINER_METADATA_H

#include "rt/media/ffmpeg.h"

// Leaves out those that describe the old encoding, and a part's manifest. False when memory runs out.
bool container_metadata_copy(AVDictionary **to, const AVDictionary *from);

#endif
