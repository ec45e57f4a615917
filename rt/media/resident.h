// Decoded frames whose samples are on a GPU. Such a frame also has memory on the host, with the same strides,
// which holds nothing until it is fetched.
#ifndef VPI_RT_MEDIA_RESIDENT_H
#define VPI_RT_MEDIA_RESIDENT_H

#include "rt/api/host.h"
#include "rt/media/avframe.h"
#include "rt/media/read/nvdec.h"

// How to get the frame again if its GPU fails; see record_decode.
typedef struct {
    const AVBufferRef *record; // NULL if there is no way
    int64_t packets, skipped;
} RecordPosition;

// Copies a decoder's frame, and waits for that. NULL, with the cause in the accessor, for samples of another
// form.
AVFrame *resident_create(Accessor *accessor, AvframePool *pool, const AVFrame *decoded, Surface surface,
                         RecordPosition position);
// The buffer that has its planes, borrowed, if it is on this GPU and that works; else NULL. Sets their
// offsets.
Buffer *resident_samples(const AVFrame *frame, const Gpu *gpu, size_t offsets[3]);
// Whether the CPU decodes the same samples. It is as slow as decoding the frame's group up to it.
bool resident_is_exact(const AVFrame *frame);
// Makes the samples of any frame readable on the host. Any thread may call.
bool resident_fetch(const AVFrame *frame, Error *error);

#endif
