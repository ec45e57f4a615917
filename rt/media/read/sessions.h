// Decodes closed groups of pictures side by side, on sessions of a GPU's decoders and on the CPU. It stands
// in for one codec, whose frames it gives in the same order. One thread at a time may call.
#ifndef VPI_RT_MEDIA_READ_SESSIONS_H
#define VPI_RT_MEDIA_READ_SESSIONS_H

#include "rt/api/host.h"
#include "rt/media/read/input.h"

typedef struct Sessions Sessions;

// All is borrowed.
typedef struct {
    const AVCodecParameters *codec;
    Gpu *gpu; // which is ready
    struct Memory *memory;
    struct Profiler *profiler;
    int threads;      // for the CPU
    bool demanded;    // the CPU only does what the GPU cannot, and `notes` says why
    bool live;        // a packet that is asked for early may be long in coming
    const char *name; // of the input
    Notes notes;
    StopFlags stop;
    int64_t frames; // about how many are to come; 0 when that is not known
} SessionOptions;

// NULL when there is no memory or thread for it.
Sessions *sessions_create(const SessionOptions *options);
// These two are like avcodec_send_packet and avcodec_receive_frame. The first packet must start a group. A
// frame may be resident. AVERROR_EXTERNAL tells that frames were lost with a GPU, and cannot be had again.
int sessions_send(Sessions *sessions, const AVPacket *packet, bool starts_group);
int sessions_receive(Sessions *sessions, AVFrame *frame);
// NULL is ignored.
void sessions_destroy(Sessions *sessions);

#endif
