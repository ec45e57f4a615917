// Conversions of YUV as kernels of their own, which a picture's unpacking puts off. Any thread may call.
#ifndef VPI_RT_SCHEDULE_UNPACKING_H
#define VPI_RT_SCHEDULE_UNPACKING_H

#include "lang/prelude/yuv_pixel.h"
#include "rt/device/buffer.h"
#include "rt/schedule/engine.h"

// The code of the conversions' own kernels; NULL until it is compiled.
GpuCode *conversion_code(const Engine *engine, Gpu *gpu);
bool conversion_launch(Accessor *accessor, GpuCode *code, const YuvTask *task, bool packing);

// A picture's YUV on a GPU, in the place of its R, G and B. A kernel may load from it directly; the planes
// are made only if something else needs them.
typedef struct {
    Filler filler; // first, as buffers pass its address back
    Gpu *gpu;
    Buffer *samples; // that the task's native planes are in
    YuvTask task;
    size_t plane_bytes;
    atomic_int spent; // instructions a pixel that kernels have paid to do without the planes
    pthread_mutex_t lock;
    atomic_bool converted;
    Allocation planes[3]; // from then until their buffers take them
} Unpacking;

// Stands for these new planes. The samples are on the accessor's GPU, and no work on them is queued. NULL
// when memory runs out; otherwise release its filler.
Unpacking *unpacking_create(Accessor *accessor, Buffer *samples, const YuvTask *task,
                            Buffer *const planes[3]);
// The one that stands for a plane and is still unconverted on this GPU, and the plane's channel; or NULL.
// Release its filler.
Unpacking *unpacking_of(Buffer *plane, const Gpu *gpu, int *channel);

#endif
