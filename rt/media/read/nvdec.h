// FFmpeg's decoders on NVIDIA's hardware. The test device has a stand-in.
#ifndef VPI_RT_MEDIA_READ_NVDEC_H
#define VPI_RT_MEDIA_READ_NVDEC_H

#include "rt/api/host.h"
#include "rt/media/ffmpeg.h"

// 4:2:0 samples on a GPU, with the two chroma planes interleaved. Deep ones fill 16 bits from the top.
typedef struct {
    const void *luma, *chroma;
    int pitch;
    enum AVPixelFormat format; // that the CPU's decoder would give
} Surface;

// Before the codec is opened: it is to decode in the accessor's queue, or else fail.
bool nvdec_attach(AVCodecContext *codec, Accessor *accessor);
// Valid for the work that the accessor queues next, as long as the frame is.
bool nvdec_surface(const AVCodecContext *codec, AVFrame *frame, Accessor *accessor, Surface *surface);

#endif
