// An image as the evaluator holds it, and its way from and to a codec's picture.
#ifndef VPI_RT_EVAL_FRAME_H
#define VPI_RT_EVAL_FRAME_H

#include "rt/media/picture.h"
#include "rt/schedule/scheduler.h"

// Holds a reference to each plane. Zeroed is empty, and the alpha plane may be missing.
typedef struct {
    Buffer *plane[4];
} Frame;

void frame_release(Frame *frame);
Frame frame_share(const Frame *frame);
bool frame_to_host(Link *link, const Frame *frame);
// A new reference to one plane, with deep cells if asked; a missing alpha plane is opaque.
Buffer *frame_plane(Link *link, const Frame *frame, int plane, CellType cell);
bool frame_black(Link *link, int64_t width, int64_t height, CellType cell, Frame *frame);

// Converts on the Side in `*first_use`, where the planes then note the side that needs them first. So each
// frame of a video is converted where the frame before was wanted.
bool frame_unpack(const Engine *engine, Link *link, const Picture *picture, bool deep, bool alpha,
                  atomic_int *first_use, Frame *frame);
// Converts on the GPU if the planes are there.
bool frame_pack(const Engine *engine, Link *link, const Frame *frame, bool deep, Picture *picture);

#endif
