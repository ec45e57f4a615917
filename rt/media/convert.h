// A frame's way from and to a codec's picture, on the CPU or the GPU.
#ifndef VPI_RT_MEDIA_CONVERT_H
#define VPI_RT_MEDIA_CONVERT_H

#include "rt/eval/yuv.h"

// Converts on the Side in `*first_use`, where the planes then note the side that needs them first. So each
// frame of a video is converted where the frame before was wanted. `labels` are the tags of its file.
bool frame_unpack(const Engine *engine, Link *link, const Picture *picture, const Port *type, Tags labels,
                  atomic_int *first_use, Frame *frame);

typedef struct {
    const Port *type;
    bool dither;
    Origin origin; // its picture may be NULL, or of any form
} Packing;

// Converts on the GPU if the planes are there.
bool frame_pack(const Engine *engine, Link *link, const Frame *frame, Packing packing, Picture *picture);

#endif
