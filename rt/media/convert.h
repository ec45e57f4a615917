// A frame's way from and to a codec's picture, on the CPU or the GPU.
#ifndef VPI_RT_MEDIA_CONVERT_H
#define VPI_RT_MEDIA_CONVERT_H

#include "rt/eval/frame.h"
#include "rt/media/picture.h"
#include "rt/schedule/scheduler.h"

// Converts on the Side in `*first_use`, where the planes then note the side that needs them first. So each
// frame of a video is converted where the frame before was wanted.
bool frame_unpack(const Engine *engine, Link *link, const Picture *picture, const Port *type,
                  atomic_int *first_use, Frame *frame);
// Converts on the GPU if the planes are there.
bool frame_pack(const Engine *engine, Link *link, const Frame *frame, bool deep, Picture *picture);

#endif
