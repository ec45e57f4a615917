// CUDA text to code for one kind of card, through NVRTC and the disk cache. Any thread may call.
#ifndef VPI_RT_DEVICE_NVRTC_H
#define VPI_RT_DEVICE_NVRTC_H

#include "rt/error.h"

typedef struct Nvrtc Nvrtc;

typedef struct {
    int architecture; // 0 when the card is older than all
    bool native;      // a CUBIN rather than PTX
} NvrtcTarget;

// What to compile for, among the architectures that an NVRTC supports.
NvrtcTarget nvrtc_target(const int *supported, int count, int architecture);
// Finds the newest NVRTC that suits both the driver (12040 is CUDA 12.4) and the card (90 is sm_90).
Nvrtc *nvrtc_open(int driver_version, int architecture, Error *error);
// Defines VP_KERNEL for the text. Returns an image for cuModuleLoadData, to free.
void *nvrtc_compile(const Nvrtc *nvrtc, const char *text, Error *error);
// Whether its kernels wait for those that they follow, and so may be started early.
bool nvrtc_kernels_wait(const Nvrtc *nvrtc);
void nvrtc_close(Nvrtc *nvrtc);

#endif
