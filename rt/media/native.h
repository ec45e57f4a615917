// Moves a YUV picture's own samples to and from a frame's planes. Where they are laid out alike, the two
// share their memory.
#ifndef VPI_RT_MEDIA_NATIVE_H
#define VPI_RT_MEDIA_NATIVE_H

#include "rt/api/host.h"
#include "rt/media/picture.h"

// The frame has its tags already. Release it also after a failure.
bool native_unpack(const Engine *engine, Accessor *accessor, const Picture *picture, CellType cell,
                   bool alpha, Frame *frame);
// For bytes without alpha. False, with no planes made, unless the picture is resident on the accessor's GPU.
bool native_unpack_on_gpu(Accessor *accessor, const Picture *picture, Frame *frame);
// The picture suits the frame.
bool native_pack(const Engine *engine, Accessor *accessor, const Frame *frame, bool dither, Picture *picture);

#endif
