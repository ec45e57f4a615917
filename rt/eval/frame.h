// An image as the evaluator holds it.
#ifndef VPI_RT_EVAL_FRAME_H
#define VPI_RT_EVAL_FRAME_H

#include "lang/tags.h"
#include "rt/device/buffer.h"

// Holds a reference to each plane. Zeroed is empty, and the alpha plane may be missing. Its port or its
// variable says whether the first three are R, G and B, or Y, U and V.
typedef struct {
    Buffer *plane[4];
    Tags tags;
    bool dropped; // it is not to be written
} Frame;

void frame_release(Frame *frame);
Frame frame_share(const Frame *frame);
int64_t frame_bytes(const Frame *frame);
bool frame_to_host(Accessor *accessor, const Frame *frame);
// A new reference to one plane, with deep cells if asked; a missing alpha plane is opaque.
Buffer *frame_plane(Accessor *accessor, const Frame *frame, int plane, CellType cell);
// Adds an image's tags to its bundle of planes, as buffer_put does.
bool bundle_put_tags(Accessor *accessor, Buffer **bundle, Tags tags);
// Release the frame also after a failure.
bool frame_create(Accessor *accessor, Shape shape, int planes, bool zeroed, Frame *frame);
// Three planes, subsampled as the frame's tags say.
bool frame_create_yuv(Accessor *accessor, CellType cell, int64_t width, int64_t height, Frame *frame);
bool frame_black(Accessor *accessor, int64_t width, int64_t height, Frame *frame);

#endif
