// A frame's way from and to a codec's picture, on the CPU or the GPU.
#ifndef VPI_RT_MEDIA_CONVERT_H
#define VPI_RT_MEDIA_CONVERT_H

#include "rt/eval/yuv.h"

// The GPU converts as many rows as `*first_use` says, where the planes then note how many it needs first. So
// each frame of a video is converted where the frame before was wanted. `labels` are the tags of its file.
bool frame_unpack(const Engine *engine, Accessor *accessor, const Picture *picture, const Port *type,
                  Tags labels, atomic_int *first_use, Frame *frame);

// A video's picture that was unpacked on the GPU stays there until this is called, in case it is an origin.
void frame_forget_upload(Picture *picture);

typedef struct {
    const Port *type;
    bool dither;
    Origin origin; // its picture may be NULL, or of any form
} Packing;

// The GPU converts the rows that only it has.
bool frame_pack(const Engine *engine, Accessor *accessor, const Frame *frame, Packing packing,
                Picture *picture);

#endif
