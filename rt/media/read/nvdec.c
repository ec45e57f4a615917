#include "rt/media/read/nvdec.h"

#include "rt/device/cuda_api.h"

// With these, FFmpeg's header does without the toolkit's.
#define CUDA_VERSION 11020
typedef CudaContext CUcontext;
typedef CudaStream CUstream;
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>

static enum AVPixelFormat choose_cuda(AVCodecContext *codec, const enum AVPixelFormat *offered) {
    (void)codec;
    while (*offered != AV_PIX_FMT_NONE && *offered != AV_PIX_FMT_CUDA) offered++;
    return *offered;
}

bool nvdec_attach(AVCodecContext *codec, Accessor *accessor) {
    DeviceQueue *queue = accessor_queue(accessor);
    if (!queue) return false;
    if (!(codec->hw_device_ctx = av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA)))
        return error_set(accessor->error, "this FFmpeg was built without CUDA");
    AVCUDADeviceContext *cuda = ((AVHWDeviceContext *)codec->hw_device_ctx->data)->hwctx;
    cuda->cuda_ctx = device_context(gpu_device(accessor->gpu));
    cuda->stream = device_stream(queue);
    codec->get_format = choose_cuda;
    int status = av_hwdevice_ctx_init(codec->hw_device_ctx);
    return status >= 0 || ffmpeg_fail(accessor->error, "NVDEC", "cannot start", status);
}

bool nvdec_surface(const AVCodecContext *codec, AVFrame *frame, Accessor *accessor, Surface *surface) {
    if (frame->format != AV_PIX_FMT_CUDA) return error_set(accessor->error, "NVDEC does not take this codec");
    enum AVPixelFormat stored = ((const AVHWFramesContext *)frame->hw_frames_ctx->data)->sw_format;
    *surface = (Surface){frame->data[0], frame->data[1], frame->linesize[0], codec->sw_pix_fmt};
    return stored == AV_PIX_FMT_NV12 || stored == AV_PIX_FMT_P010 || stored == AV_PIX_FMT_P016 ||
           error_set(accessor->error, "NVDEC gives %s, not 4:2:0", av_get_pix_fmt_name(stored));
}
