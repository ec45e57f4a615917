// An image as the evaluator holds it.
#ifndef VPI_RT_EVAL_FRAME_H
#define VPI_RT_EVAL_FRAME_H

#include "rt/device/buffer.h"

// Holds a reference to each plane. Zeroed is empty, and the alpha plane may be missing.
typedef struct {
    Buffer *plane[4];
} Frame;

void frame_release(Frame *frame);
Frame frame_share(const Frame *frame);
bool frame_to_host(Link *link, const Frame *frame);
// A new reference to one plane, with deep cells if asked; a missing alpha plane is opaque.
Buffer *frame_plane(Link *link, const Frame *frame, int plane, CellType cell);
// Release the frame also after a failure.
bool frame_create(Link *link, Shape shape, int planes, bool zeroed, Frame *frame);
bool frame_black(Link *link, int64_t width, int64_t height, CellType cell, Frame *frame);

#endif
