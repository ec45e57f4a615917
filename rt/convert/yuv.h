// Sets up the conversions of yuv_pixel.h, for codecs' pictures and for scripts' planes alike.
#ifndef VPI_RT_CONVERT_YUV_H
#define VPI_RT_CONVERT_YUV_H

#include "lang/prelude/yuv_pixel.h"
#include "lang/tags.h"

// The task has its size, its shifts and the types of its samples. This adds the arithmetic that the tags call
// for. Floats in `unclamped` planes, and `unrounded` native floats, may be anything.
void yuv_prepare(YuvTask *task, Tags tags, bool unclamped, bool unrounded);
// For a prepared task: the origin's samples became planes of this kind.
void yuv_prepare_origin(YuvTask *task, bool deep, bool unclamped);

#endif
