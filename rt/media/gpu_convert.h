// A picture's way to a GPU and back as YUV, and its conversions there. Each `planes` lacks only its
// addresses.
#ifndef VPI_RT_MEDIA_GPU_CONVERT_H
#define VPI_RT_MEDIA_GPU_CONVERT_H

#include "rt/api/host.h"
#include "rt/media/picture.h"

// These two are false when they were not done, whatever the reason: the CPU can then convert, or fail in its
// turn. The first converts `planes.rows` rows in a kernel of its own.
bool gpu_convert(const Engine *engine, Accessor *accessor, const Frame *frame, const Picture *picture,
                 bool packing, Planes planes);
// Sends a whole picture without alpha, and leaves its conversion to whatever reads the frame's new planes.
bool gpu_defer_unpacking(const Engine *engine, Accessor *accessor, const Frame *frame, const Picture *picture,
                         Planes planes);
// Offers the packing to the caller's held launch. False after a failure.
bool gpu_offer_packing(Caller *caller, const Frame *frame, const Picture *picture, Planes planes,
                       bool *taken);
// What was sent stays until then. Returns whether deferred planes had to be made after all.
bool gpu_forget_upload(Picture *picture);

#endif
